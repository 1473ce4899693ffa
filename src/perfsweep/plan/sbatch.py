"""A job's allocation as sbatch arguments."""

import math

from perfsweep.store.plan import Job


def minutes(job: Job) -> int:
    """Capped at the partition's limit: a job that runs out of time resumes on the next call."""
    longest = job.allocation.max_seconds if job.allocation else None
    return max(1, min(math.ceil(job.seconds / 60), int(longest // 60) if longest else 2**31))


def node_hours(job: Job) -> float:
    return (job.allocation.nodes if job.allocation else 1) * minutes(job) / 60


def sbatch_arguments(job: Job) -> list[str]:
    """What the plugin will ask for, to show before anything is submitted."""
    if not (allocation := job.allocation):
        return []
    named = {
        "account": allocation.account,
        "partition": allocation.partition,
        "qos": allocation.qos,
        "constraint": allocation.constraint,
        "time": minutes(job),
        "nodes": allocation.nodes,
        "ntasks": allocation.tasks,
        "cpus-per-task": allocation.cpus_per_task,
        "gres": allocation.gres,
        "mem": allocation.memory_mb,
    }
    return [*(f"--{name}={value}" for name, value in named.items() if value), *allocation.options]
