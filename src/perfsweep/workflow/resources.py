"""A job's allocation as the resources that Snakemake's Slurm plugin turns into sbatch arguments."""

import shlex

from perfsweep.jobs.registry import kind_of
from perfsweep.plan.sbatch import minutes
from perfsweep.store.plan import Job

RESOURCES = (
    *("runtime", "nodes", "tasks", "tasks_per_gpu", "cpus_per_task", "mpi", "gres", "mem_mb"),
    *("slurm_partition", "slurm_account", "qos", "constraint", "slurm_extra", "machine"),
)


def resources(job: Job) -> dict[str, int | str]:
    if not (allocation := job.allocation) or allocation.held:
        return {"runtime": minutes(job), "mem_mb": 0, "machine": kind_of(job).machine_shares}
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
        "machine": 0,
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
