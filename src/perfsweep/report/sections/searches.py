"""What a search within a budget found, and the lines that keep it."""

import json
import math
from collections import Counter

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.searches import Tuning, effects
from perfsweep.analysis.statistics import median
from perfsweep.collect.run import Run, Status
from perfsweep.report.blocks import (
    Block,
    Heading,
    Inline,
    Listing,
    Paragraph,
    Picture,
    Section,
    Sentence,
    TextSpan,
    note,
)
from perfsweep.report.charts.chart import Chart
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.problems import STATUS_WORDS

MOST_LOSSES = 20
_KEYS = {"compiler": "compilers", "flags": "flags", "threads": "threads", "ranks": "ranks"}
_LOSSES = STATUS_WORDS | {"timed_out": "dropped as too slow"}
_FAULTS: dict[Status, str] = {
    "build_failed": "did not build",
    "failed": "failed to run",
    "not_on_gpu": "did not use the GPU",
    "unjudged": "could not be checked",
}


def search_section(report: Report) -> Section:
    blocks = [block for tuning in report.tunings for block in _blocks(tuning)]
    return Section("search", "Search", blocks, "give an experiment a `budget`.")


def search_sentences(report: Report) -> list[Sentence]:
    """For the first screen: the search with most to show."""
    if not report.tunings:
        return []
    tuning = max(
        report.tunings, key=lambda each: each.gain.value if each.gain and each.best is each.winner else 0
    )
    variant = tuning.default.variant
    whose = f" of {variant.relations.case}, {variant.setup}" if len(report.tunings) > 1 else ""
    return [[TextSpan("The search", "#search"), f"{whose} {_result(tuning)}"]]


def pasted_lines(tuning: Tuning) -> list[str]:
    best, space = tuning.best, tuning.default.variant.search.space
    assert space
    tuned = ", ".join(
        f"{_yaml(name)}: [{_yaml(best.variant.parameters[name])}]" for name in best.variant.tuned
    )
    values = best.variant.choice | {"flags": space.flags.get(best.variant.flag_set, "")}
    others = (f"{key}: [{_yaml(values[name])}]" for name, key in _KEYS.items() if name in space.axes)
    return [f"tune: {{{tuned}}}", *others] if tuned else list(others)


def _blocks(tuning: Tuning) -> list[Block]:
    default = tuning.default
    blocks: list[Block] = [
        Heading(f"{default.variant.relations.case}, {default.variant.setup}"),
        Paragraph([f"It {_result(tuning)}"]),
    ]
    if tuning.best.status == "ok":
        blocks += [note("To keep that, put these lines in the experiment:"), Listing(pasted_lines(tuning))]
    rows: list[list[Inline]] = [
        [name, TextSpan(quantities.multiple(factor), value=factor), best, worst]
        for name, (factor, worst, best) in effects(tuning).items()
    ]
    blocks += cells.table(["Setting", "Worst value over best", "Best value", "Worst value"], rows)
    if rows:
        blocks.append(note("The factors are fitted to the trials, most of which ran once."))
    if len(points := _points(tuning)) > 1:
        unit, measure = tuning.best.ranking.unit, default.rank_by or "Wall time"
        caption = "Each combination with a right answer, in the order of the search, and the best so far."
        blocks.append(
            Picture(Chart("search", default.id, points, {"unit": unit, "measure": measure}), caption)
        )
    losses: list[list[Inline]] = [
        [_settings(run, tuning), _LOSSES[run.status], _why(run)] for run in tuning.tried if run.failed
    ]
    return blocks + cells.table(["Combination", "Lost", "Why"], losses, MOST_LOSSES, "summary.csv")


def _why(run: Run) -> str:
    """The search set a dropped trial's time limit, so advice to raise it would mislead."""
    return run.reason.partition(" Raise `timeout`")[0]


def _result(tuning: Tuning) -> str:
    default, winner, gain = tuning.default, tuning.winner, tuning.gain
    assert default.variant.search.space
    count = sum(run.status not in ("pending", "skipped") for run in tuning.tried)
    statuses = Counter(run.status for run in tuning.tried)
    lost = [f"{statuses[status]:,} {words}" for status, words in _FAULTS.items() if statuses[status]]
    timed = f"tried {count:,} of {phrases.counted(default.variant.search.space.size, 'combination')}"
    timed += f", and {wrong:,} gave a wrong answer." if (wrong := statuses["wrong_answer"]) else "."
    if lost:
        timed += f" Of those tried, {phrases.listed(lost)}."
    if any(run.status == "pending" for run in tuning.tried):
        return f"is not finished, and has {timed}"
    if not winner:
        if default.status != "ok":
            return f"{timed} None gave a right answer."
        return f"{timed} None was faster than the first, {_settings(default, tuning)}."
    best = _settings(winner, tuning)
    if not gain:
        failed = "the first" if winner.status == "ok" else "it"
        return f"{timed} The best was {best}. No gain can be given, since {failed} then had no right answer."
    size = f"{quantities.multiple(gain.value)} ({quantities.interval(gain) or 'one repeat, so no interval'})"
    if tuning.best is winner:
        return f"{timed} Timed afresh, {best} is {size} as fast as the first, {_settings(default, tuning)}."
    return f"{timed} Timed afresh, the best of them shows no gain over the first: {best} is {size} as fast."


def _settings(run: Run, tuning: Tuning) -> str:
    axes = tuning.default.variant.search.space.axes if tuning.default.variant.search.space else {}
    return " ".join(f"{name}={run.variant.choice[name] or 'none'}" for name in axes)


def _points(tuning: Tuning) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    better = max if tuning.best.ranking.better == "higher" else min
    values: list[float] = []
    for number, run in enumerate(tuning.tried, 1):
        if run.status == "ok" and (middle := median(run.ranking.values)) and 0 < middle.value < math.inf:
            values.append(middle.value)
            rows.append(
                {
                    "trial": number,
                    "settings": _settings(run, tuning),
                    "median": middle.value,
                    "best": better(values),
                }
            )
    return rows


def _yaml(text: str) -> str:
    is_plain = (
        text.isascii() and text.replace("_", "").isalnum() and text.lower() not in ("null", "true", "false")
    )
    return text if is_plain else json.dumps(text, ensure_ascii=False)
