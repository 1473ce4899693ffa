"""POP's efficiencies, in their multiplicative form. docs/time.md defines them."""

import statistics
from collections import defaultdict

from perfsweep.analysis.breakdown import break_down
from perfsweep.collect.run import Run


def efficiencies(run: Run) -> dict[str, float]:
    """Fractions by title, for the kinds of parallelism that the run has and its profile covers."""
    return _of_the_host(run) | _of_the_devices(run)


def _of_the_host(run: Run) -> dict[str, float]:
    """A thread that sleeps has no samples, so the run lasts as long as its busiest thread was sampled."""
    workers = run.profile.program.workers
    sampled = workers.get("sampled_time", {})
    if run.workers == 1 or not (span := max(sampled.values(), default=0)):
        return {}
    in_mpi, in_openmp = workers.get("mpi_time", {}), workers.get("openmp_wait_time", {})
    ranks: dict[str, float] = defaultdict(float)
    for worker in sampled:
        rank = worker.partition("thread")[0]
        ranks[rank] = max(ranks[rank], sampled[worker] - in_mpi.get(worker, 0))
    useful = sum(time - in_mpi.get(worker, 0) - in_openmp.get(worker, 0) for worker, time in sampled.items())
    found = {"Parallel": min(1.0, useful / (len(ranks) * (run.threads or len(sampled) / len(ranks)) * span))}
    outside_mpi = statistics.fmean(ranks.values())
    if len(ranks) > 1 and outside_mpi:
        found["MPI"] = outside_mpi / span
        found["MPI load balance"] = outside_mpi / max(ranks.values())
        found["MPI communication"] = max(ranks.values()) / span
    if (run.threads or 1) > 1 and outside_mpi:
        found["OpenMP"] = min(1.0, found["Parallel"] * span / outside_mpi)
    return found


def _of_the_devices(run: Run) -> dict[str, float]:
    breakdown = break_down(run)
    if not breakdown or not (kernels := breakdown.parts.get("kernels")):
        return {}
    loads = list(run.profile.program.workers.get("kernel_time", {}).values()) or [1.0]
    balance = statistics.fmean(loads) / max(loads)
    busiest = kernels / balance
    working = min(breakdown.loop, busiest + breakdown.parts.get("copies", 0))
    return {
        "GPU": kernels / breakdown.loop,
        **({"GPU load balance": balance} if len(loads) > 1 else {}),
        "GPU communication": min(1.0, busiest / working),
        "GPU orchestration": working / breakdown.loop,
    }
