"""What an experiment asks of the profilers."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from perfsweep import limits
from perfsweep.config.inputs import home_expanded, missing_path_remedy
from perfsweep.config.study import Layer
from perfsweep.config.variant import Profiling
from perfsweep.decoding import to_text


def profiling(experiment: Layer, study: Path, known: Collection[str]) -> Profiling:
    given = experiment.values
    if given.get("debug_last_resort") and not given.get("debug"):
        cause = "the last-resort settings serve only a debug run, never a timed one"
        raise experiment.error(("debug_last_resort",), cause, "Add `debug: true`, or remove this.")
    if (highest := max(given.get("profile_ranks", [0]))) >= (most := max(given.get("ranks", [1]))):
        remedy = f"Ranks count from 0 to {most - 1}."
        raise experiment.error(("profile_ranks",), f"no variant has a rank {highest}", remedy)
    profilers = profiler_names(experiment, known)
    options = experiment.child("profiler_options")
    return Profiling(
        profilers=profilers,
        options={name: _with_files(options.child(name), study) for name in options.values},
        ranks=sorted(set(given["profile_ranks"])) if "profile_ranks" in given else None,
        focus=given.get("focus", []),
        ceilings=given.get("ceilings", profilers != []),
        debug=given.get("debug", False),
        last_resort=given.get("debug_last_resort", False),
    )


def profiler_names(layer: Layer, known: Collection[str]) -> list[str] | None:
    """None stands for `auto`."""
    written = layer.values.get("profilers")
    if written is None:
        return None
    aliases = {"likwid-perfctr": "likwid", "hpcrun": "hpctoolkit", "off": "none", "false": "none"}
    names = [
        layer.choose(("profilers", i), aliases.get(name.lower(), name), [*known, "auto", "none"], "profiler")
        for i, name in enumerate(written)
    ]
    if {"auto", "none"} & set(names) and len(names) > 1:
        raise layer.error(("profilers",), "`auto` and `none` stand alone", "List the profilers by name.")
    return None if names == ["auto"] else [name for name in dict.fromkeys(names) if name != "none"]


def _with_files(options: Layer, study: Path) -> dict[str, Any]:
    """A file's text takes the place of its path, so that editing it measures again."""
    values = dict(options.values)
    for name in (name for name in values if name.endswith("_file")):
        path = study / home_expanded(values[name])
        if not path.is_file():
            raise options.error((name,), f"'{values[name]}' does not exist", missing_path_remedy(path))
        if path.stat().st_size > limits.CONFIG_BYTES:
            raise options.error((name,), f"'{values[name]}' is too large for an option", "Check the path.")
        values[name] = to_text(path.read_bytes())
    return values
