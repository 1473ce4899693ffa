"""What a profiler is asked for one rank of a variant."""

from perfsweep.config.variant import Variant
from perfsweep.hardware import Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.interface import Request
from perfsweep.store.plan import Task, VariantPlan


def profiled_ranks(variant: Variant) -> list[int]:
    if variant.profiling.ranks is None:
        return list(range(variant.ranks))
    return [rank for rank in variant.profiling.ranks if rank < variant.ranks] or [0]


def request_for(
    planned: VariantPlan, task: Task, command: list[str], rank: int, hardware: Hardware, knowledge: Knowledge
) -> Request:
    variant = planned.variant
    return Request(
        command=command,
        out=f"../out/{rank}",
        hardware=hardware,
        knowledge=knowledge,
        uses_gpu=variant.gpu,
        offload=variant.offload,
        compiler=variant.compiler,
        threads=variant.threads,
        ranks=variant.ranks,
        rank=rank,
        mpi=planned.launch.mpi,
        options=task.options,
        focus=variant.profiling.focus,
    )
