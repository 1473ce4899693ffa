"""The numbers by which climate and weather centres compare models: SYPD, and the cost of a simulated year."""

import statistics
from dataclasses import dataclass

from perfsweep.analysis.breakdown import break_down
from perfsweep.collect.run import Run
from perfsweep.config.durations import YEAR


@dataclass(frozen=True)
class Throughput:
    #: Simulated years for each day of wall time; and the same without start-up and shut-down.
    sypd: float | None = None
    loop_sypd: float | None = None
    core_hours: float | None = None
    #: Of the whole nodes where they were its own, or else of the GPUs.
    joules: float | None = None


def throughput(run: Run) -> Throughput:
    if not (run.status == "ok" and run.timed.simulated_seconds and run.timed.times):
        return Throughput()
    years, wall = run.timed.simulated_seconds / YEAR, statistics.median(run.timed.times)
    breakdown = break_down(run) if run.calls.loop else None
    energies = own_node_energy(run) or run.timed.gpu_energy_joules
    return Throughput(
        years * 86400 / wall,
        years * 86400 / breakdown.loop if breakdown and breakdown.loop else None,
        run.workers * wall / 3600 / years,
        statistics.median(energies) / years if energies else None,
    )


def own_node_energy(run: Run) -> list[float]:
    """Empty if other jobs could share its nodes, since the counters include theirs."""
    is_shared = "job" in run.context.provenance and not run.timed.trials.exclusive
    return [] if is_shared else run.timed.node_energy_joules
