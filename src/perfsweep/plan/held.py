"""The allocation in which Snakemake was started, as under `salloc`, `srun --pty` or `sbatch`."""

import os
import re
from collections.abc import Mapping

from perfsweep.plan.cluster import AT_START, shown
from perfsweep.plan.launch import gpus_of
from perfsweep.plan.machine import Machine
from perfsweep.store.plan import Allocation

#: srun takes these for its own `--cpus-per-task`, and then gives a step too few cores for a site's masks.
CPUS_PER_TASK = ("SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK")


def held_allocation() -> dict[str, str]:
    """The fields of its job. Empty if there is none, or if this process is not on one of its nodes.

    `salloc` may leave the shell on a login node, whose processor and GPUs would then be recorded.
    """
    number = AT_START.get("SLURM_JOB_ID", "")
    jobs = shown("job", number) if number.isdigit() else []
    if not jobs or jobs[0].get("JobState") != "RUNNING":
        return {}
    return jobs[0] if "SLURMD_NODENAME" in AT_START or _is_here(jobs[0].get("NodeList", "")) else {}


def held_variables(at_start: Mapping[str, str]) -> dict[str, str]:
    """What a job needs in its environment to start steps in the allocation."""
    variables = {name: value for name, value in at_start.items() if name not in CPUS_PER_TASK}
    if "SLURM_STEP_ID" in variables:
        # The shell is a step itself, and may hold all the cores.
        variables["SLURM_OVERLAP"] = "1"
    return variables


def fits(request: Allocation, held: Mapping[str, str], machine: Machine) -> bool:
    nodes, cpus = (int(re.sub(r"\D.*", "", held.get(name, "")) or 1) for name in ("NumNodes", "NumCPUs"))
    kind = machine.nodes(request.partition == machine.gpu_nodes.partition)
    wanted = request.tasks * (request.cpus_per_task or 1) / request.nodes
    is_whole = _is_exclusive(held) or cpus >= nodes * kind.cores
    return (
        held.get("Partition") == request.partition
        and nodes >= request.nodes
        and _gpus_per_node(held, nodes) >= gpus_of(request)
        and (is_whole or ("--exclusive" not in request.options and cpus / nodes >= wanted))
    )


def _is_here(node_list: str) -> bool:
    names = (node.get(key, "") for node in shown("node", node_list) for key in ("NodeName", "NodeHostName"))
    return os.uname().nodename.partition(".")[0] in {name.partition(".")[0] for name in names}


def _is_exclusive(held: Mapping[str, str]) -> bool:
    """From Slurm 26.05 on, an ordinary job has OverSubscribe=NO too, and another field tells."""
    if "Exclusive" in held:
        return held["Exclusive"] in ("NODE", "TOPO")
    return held.get("OverSubscribe") == "NO"


def _gpus_per_node(held: Mapping[str, str], nodes: int) -> int:
    """A site may count them only by type, as in gres/gpu:mi250=8."""
    resources = held.get("AllocTRES", held.get("TRES", ""))
    totals = re.findall(r"gres/gpu=(\d+)", resources) or re.findall(r"gres/gpu:[^=,]+=(\d+)", resources)
    if totals:
        return sum(map(int, totals)) // nodes
    each = re.search(r"gpu\S*?[:=](\d+)$", held.get("TresPerNode", ""))
    return int(each[1]) if each else 0
