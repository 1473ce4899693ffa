"""Reasons not to trust a run's times, each with its likely cause and the next step."""

import statistics
from dataclasses import dataclass
from typing import Literal

from perfsweep.analysis.statistics import variation
from perfsweep.collect.run import Run

#: Starting a process and its runtime takes some milliseconds: several percent of anything shorter.
SHORTEST_SECONDS = 0.1
#: With five repeats this noisy, a change of 10% is no longer found reliably.
MOST_VARIATION = 0.05
#: Two repeats give an interval about ten times as wide as five do.
FEWEST_REPEATS = 3
#: For each hardware thread. The load average remembers the study's own jobs, which explain up to 1.
MOST_LOAD = 2.0


@dataclass(frozen=True)
class Doubt:
    kind: Literal["busy machine", "too short", "too noisy", "too few repeats", "not ranked"]
    text: str


def find_doubts(run: Run) -> list[Doubt]:
    if run.status != "ok" or not run.times:
        return []
    doubts = [_busy_machine(run), _too_few(run), _too_short(run), _too_noisy(run), _not_ranked(run)]
    return [doubt for doubt in doubts if doubt]


def _busy_machine(run: Run) -> Doubt | None:
    cpu, load = run.hardware.cpu, float(run.provenance.get("load", 0))
    if not cpu or not cpu.cores or load <= MOST_LOAD * cpu.cores * (cpu.threads_per_core or 1):
        return None
    return Doubt(
        "busy machine",
        f"The load was {load:.1f} on a machine with {cpu.cores} cores, so other work slowed the repeats. "
        "Run `perfsweep remeasure` and the study again when it is idle.",
    )


def _too_few(run: Run) -> Doubt | None:
    if len(run.times) >= FEWEST_REPEATS:
        return None
    effect = "One repeat gives no interval" if len(run.times) == 1 else "Two repeats give a wide interval"
    return Doubt("too few repeats", f"{effect}. Set `repeats` to 5 or more.")


def _too_short(run: Run) -> Doubt | None:
    if run.rank_by or statistics.median(run.times) >= SHORTEST_SECONDS:
        return None
    return Doubt(
        "too short",
        f"Under {SHORTEST_SECONDS:g} s, start-up weighs on the time. "
        "Use a larger problem, or `rank_by` a time that the program prints.",
    )


def _too_noisy(run: Run) -> Doubt | None:
    spread = variation(run.ranking.values)
    if spread is None or spread <= MOST_VARIATION:
        return None
    what = f"The values of {run.rank_by}" if run.rank_by else "The repeats"
    return Doubt(
        "too noisy",
        f"{what} vary by {spread:.0%}. Other work may share the machine; "
        "measure on an idle one, or add repeats.",
    )


def _not_ranked(run: Run) -> Doubt | None:
    if not run.rank_by or (run.ranking.values and min(run.ranking.values) > 0):
        return None
    return Doubt(
        "not ranked",
        f"The figure '{run.rank_by}' is missing or not positive. Check its pattern.",
    )
