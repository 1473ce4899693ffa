"""A job's allocation as the resources that Snakemake's Slurm plugin turns into sbatch arguments."""

import math
import shlex

from perfsweep.store.plan import Job

RESOURCES = (
    *("runtime", "nodes", "tasks", "tasks_per_gpu", "cpus_per_task", "mpi", "gres", "mem_mb"),
    *("slurm_partition", "slurm_account", "qos", "constraint", "slurm_extra"),
)


def minutes(job: Job) -> int:
    """Capped at the partition's limit: a job that runs out of time resumes on the next call."""
    longest = job.allocation.max_seconds if job.allocation else None
    return max(1, min(math.ceil(job.seconds / 60), int(longest // 60) if longest else 2**31))


def node_hours(job: Job) -> float:
    return (job.allocation.nodes if job.allocation else 1) * minutes(job) / 60


def resources(job: Job) -> dict[str, int | str]:
    if not (allocation := job.allocation):
        return {"runtime": minutes(job), "mem_mb": 0}
    optional = {
        "gres": allocation.gres,
        "slurm_partition": allocation.partition,
        "slurm_account": allocation.account,
        "qos": allocation.qos,
        "constraint": allocation.constraint,
        "slurm_extra": shlex.join(allocation.options),
    }
    return {
        "runtime": minutes(job),
        "nodes": allocation.nodes,
        "tasks": allocation.tasks,
        # Otherwise the plugin multiplies the tasks by the GPUs.
        "tasks_per_gpu": 0,
        "cpus_per_task": allocation.cpus_per_task or -1,
        # Without this key the job runs inside an srun that blocks ours. It must be empty for one task.
        "mpi": "srun" if allocation.tasks > 1 else "",
        "mem_mb": allocation.memory_mb,
        **{name: value for name, value in optional.items() if value},
    }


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
