"""Where a run's time goes: host, kernels, copies, GPU start-up and waiting."""

import statistics
from dataclasses import dataclass
from typing import Literal

from perfsweep.collect.run import Run


@dataclass(frozen=True)
class Breakdown:
    #: Seconds, for the parts that took any.
    parts: dict[str, float]
    #: What the parts cover: the whole run, the span of its GPU operations, or only those operations.
    extent: Literal["run", "span", "gpu"]

    @property
    def total(self) -> float:
        return sum(self.parts.values())


def break_down(run: Run) -> Breakdown | None:
    """The host's part is what the others leave of the wall time."""
    metrics = run.profile.program.metrics
    wall = statistics.median(run.times) if run.times else 0.0
    parts = _on_the_gpu(metrics)
    # A GPU run that was only sampled would show its kernels as host time.
    if run.status != "ok" or (not parts and (run.uses_gpu or not metrics.get("sampled_time"))):
        return None
    known = sum(parts.values())
    # A profiler slows start-up, so the parts may fit only into the profiled run's own time.
    totals = (wall, *(metrics.get(name, 0.0) for name in ("traced_time", "time", "sampled_time")))
    whole = next((total for total in totals if total > 0 and total >= known), 0.0)
    total = whole or max(known, metrics.get("gpu_span", 0.0))
    waits = metrics.get("openmp_wait_time", 0.0) + metrics.get("mpi_time", 0.0)
    waiting = (
        min(total - known, total * waits / metrics["sampled_time"]) if metrics.get("sampled_time") else 0.0
    )
    parts = {"host": total - known - waiting, **parts, "waiting": waiting}
    taken = {name: time for name, time in parts.items() if time > 0}
    return Breakdown(taken, "run" if whole else "span" if total > known else "gpu")


def _on_the_gpu(metrics: dict[str, float]) -> dict[str, float]:
    """Busy time is a union, so a copy that runs beside a kernel costs nothing."""
    kernels, copies = metrics.get("kernel_time", 0.0), metrics.get("transfer_time", 0.0)
    busy = metrics.get("gpu_busy_time", kernels + copies)
    if not busy:
        return {}
    # Kernels that overlap each other add up to more than the time they cover.
    kernels = busy * kernels / (kernels + copies) if kernels > busy else kernels
    return {"kernels": kernels, "copies": busy - kernels, "GPU start-up": metrics.get("context_time", 0.0)}
