"""A variant's warm-up and its missing repeats."""

import re
import shutil
from collections.abc import Callable

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.runner import Options, Runner
from perfsweep.store.progress import missing_repeats
from perfsweep.store.records import WARM_UP, Execution, read_attempts

#: Makes each offload runtime log its launches.
_LAUNCH_LOGS = {
    "GOMP_DEBUG": "1",
    "GCN_DEBUG": "1",
    "NVCOMPILER_ACC_NOTIFY": "1",
    "CRAY_ACC_DEBUG": "1",
    "LIBOMPTARGET_INFO": "16",
}
_LAUNCHES = (
    r"(?:nvptx_exec|GOMP_OFFLOAD_run): kernel \S+: launch",
    r"Going to dispatch kernel",
    r"launch CUDA kernel",
    r"ACC: (?:Execute|Start) kernel",
    r"Launching kernel",
)
_NO_LAUNCH = (
    "It ran without launching a GPU kernel, as far as {witness} shows. Check that the GPU is visible, "
    "that the build uses $FFLAGS, and that `offload` names the program's directives. "
    "`gpu_evidence` can name other proof."
)


def time_variant(runner: Runner, traces_kernels: Callable[[], bool | None]) -> None:
    """`traces_kernels` says whether a traced run shows a kernel; None if there is no tracer."""
    missing = missing_repeats(read_attempts(runner.folder, Execution), runner.variant.repeats)
    for number in range(runner.variant.warmup if missing else 0):
        with attempt_in(runner.folder, WARM_UP, Execution) as attempt:
            proving = runner.variant.gpu and number == 0
            ending = runner.run(attempt, _proving(runner) if proving else Options())
            if attempt.ok and proving and not ending.seen:
                _prove_by_trace(attempt.record, traces_kernels)
            if attempt.ok:
                shutil.rmtree(attempt.folder / "run", ignore_errors=True)
        if not attempt.ok:
            return
    for name in missing:
        with attempt_in(runner.folder, name, Execution) as attempt:
            runner.run(attempt, Options())
        if not attempt.ok:
            return


def _proving(runner: Runner) -> Options:
    # The user's pattern goes first, since it may begin with flags.
    patterns = filter(None, [runner.variant.gpu_evidence, *_LAUNCHES])
    return Options(env=_LAUNCH_LOGS, watch=re.compile("|".join(patterns), re.MULTILINE))


def _prove_by_trace(record: Execution, traces_kernels: Callable[[], bool | None]) -> None:
    record.status = "failed"
    traced = traces_kernels()
    record.status = "ok" if traced else "not_on_gpu"
    if not traced:
        record.reason = _NO_LAUNCH.format(witness="the runtime's log" if traced is None else "a trace")
