"""Names of runs, and text from users and tools, cut to fit a sentence or a cell."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from perfsweep.collect.run import Run
from perfsweep.phrases import counted

_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def shortened(text: str, most: int) -> str:
    """One printable line. The middle goes, because names tend to differ at their ends."""
    line = one_line(text)
    return line if len(line) <= most else f"{line[: most // 3]}…{line[most // 3 + 1 - most :]}"


def one_line(text: str) -> str:
    if text.isprintable():
        return text
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def short_names(runs: Sequence[Run], *, with_workers: bool = True) -> dict[str, str]:
    """For each run's id, its setup and whatever else tells it from the others of its experiment."""
    experiments = defaultdict(list)
    for run in runs:
        experiments[run.variant.experiment].append(_traits(run))
    telling = {name: _telling(traits) for name, traits in experiments.items()}
    names = {}
    for run in runs:
        setup = run.variant.setup + _workers(run) if with_workers else run.variant.setup
        experiment = run.variant.experiment if len(experiments) > 1 else ""
        words = [experiment, *map(_traits(run).get, telling[run.variant.experiment])]
        rest = ", ".join(dict.fromkeys(filter(None, words)))
        if run.imported:
            names[run.id] = PurePath(run.id).name or run.id
        else:
            names[run.id] = f"{setup} ({rest})" if rest else setup
    return names if len(set(names.values())) == len(names) else {run.id: run.id for run in runs}


def _telling(traits: list[dict[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for trait in traits for key in trait)
    return [key for key in keys if len({trait.get(key) for trait in traits}) > 1]


def _traits(run: Run) -> dict[str, str]:
    parameters = {f"{{{name}}}": f"{name}={value}" for name, value in run.variant.parameters.items()}
    return {
        **parameters,
        "compiler": run.variant.compiler,
        "flags": run.variant.flag_set,
        "revision": run.variant.revision,
        "remedies": "+".join(each.name for each in run.variant.search.remedies),
    }


def _workers(run: Run) -> str:
    counts = [(run.ranks, "rank"), (run.threads, "thread")]
    several = " × ".join(counted(count, noun) for count, noun in counts if count and count > 1)
    return f" with {several}" if several else ""


def whole_of(run: Run) -> str:
    """What shares are of. An import's tools may have seen only a part of the run."""
    return "the run" if run.timed.times else "the recorded time"


def printable(text: str) -> str:
    """Without terminal colours, control characters and the stray bytes of a file name."""
    return _UNPRINTABLE.sub("", text)


def first_sentences(text: str, most: int, count: int = 1) -> str:
    """Up to `count` whole sentences, as fit into `most` characters. Only the first is ever cut."""
    kept, *others = re.split(r"(?<=[.?])\s+(?=[A-Z`])", one_line(text))[:count]
    for sentence in others:
        if len(kept) + len(sentence) >= most:
            break
        kept += f" {sentence}"
    return kept if len(kept) <= most else f"{kept[: most - 1]}…"
