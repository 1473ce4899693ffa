"""Times one variant, after its warm-up and the proof that it uses the GPU."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.lone_ranks import check_world
from perfsweep.execute.process import Ending
from perfsweep.execute.run_files import run_watched
from perfsweep.execute.runner import Options, Runner
from perfsweep.store.outside import READ
from perfsweep.store.records import WARM_UP, Attempt, Execution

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
    r"ACC: (?:[^:\n]{1,40}: +)?(?:Execute|Start) kernel",
    r"Launching kernel",
)
_NO_LAUNCH = (
    "It ran without launching a GPU kernel, as far as {witness} shows. Check that the GPU is visible, "
    "that the build uses $FFLAGS, and that `offload` names the program's directives. "
    "`gpu_evidence` can name other proof."
)


class Timer:
    """`traces_kernels` says whether a traced run shows a kernel; None if there is no tracer."""

    def __init__(self, runner: Runner, traces_kernels: Callable[[], bool | None]) -> None:
        self.runner, self.traces_kernels = runner, traces_kernels
        self.warm_ups_left = runner.variant.schedule.warmup
        self._has_run = False

    def time(self, folder: Path, name: str, round_id: str) -> Attempt[Execution]:
        """One timed execution, or the warm-up before it if that failed."""
        runner = self.runner
        while self.warm_ups_left:
            with attempt_in(folder, WARM_UP, Execution) as attempt:
                proving = runner.variant.gpu and self.warm_ups_left == runner.variant.schedule.warmup
                ending = self._run(attempt, _proving(runner) if proving else Options(), is_timed=False)
                if attempt.ok and proving and not ending.seen:
                    _prove_by_trace(attempt.record, self.traces_kernels)
                if attempt.ok:
                    shutil.rmtree(attempt.folder / "run", ignore_errors=True)
            if not attempt.ok:
                return attempt
            self.warm_ups_left -= 1
        with attempt_in(folder, name, Execution) as attempt:
            attempt.record.round = round_id
            self._run(attempt, Options(), is_timed=True)
        return attempt

    def _run(self, attempt: Attempt[Execution], options: Options, is_timed: bool) -> Ending:
        """The job's first execution also shows which files the program reads, and whether its ranks meet."""
        runner, is_first = self.runner, not self._has_run
        self._has_run = True
        if is_first and not (is_timed and (runner.guard.folder / READ).exists()):
            ending = run_watched(runner, attempt, options)
        else:
            ending = runner.run(attempt, options)
        if is_first and attempt.ok:
            check_world(runner, attempt)
        return ending


def _proving(runner: Runner) -> Options:
    # The user's pattern goes first, since it may begin with flags.
    patterns = filter(None, [runner.variant.answer.gpu_evidence, *_LAUNCHES])
    return Options(env=_LAUNCH_LOGS, watch=re.compile("|".join(patterns), re.MULTILINE))


def _prove_by_trace(record: Execution, traces_kernels: Callable[[], bool | None]) -> None:
    record.status = "failed"
    traced = traces_kernels()
    record.status = "ok" if traced else "not_on_gpu"
    if not traced:
        record.reason = _NO_LAUNCH.format(witness="the runtime's log" if traced is None else "a trace")
