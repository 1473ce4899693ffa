"""Runs one variant's program once, in a fresh folder, and fills in the record of that execution."""

import json
import os
import re
import shlex
import signal
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep.confidential import HIDDEN, is_secret, recordable
from perfsweep.execute.energy import AmdMeter, NvidiaMeter
from perfsweep.execute.guard import Guard, check_scripts
from perfsweep.execute.logs import duration_words, exit_words, last_words, tail
from perfsweep.execute.placement import RankReport, node_energy, placement_warnings, take_reports
from perfsweep.execute.process import Ending, Limits, run_process
from perfsweep.execute.scrubbing import MARK, blot_secrets
from perfsweep.execute.staging import stage, unstage
from perfsweep.execute.watching import NOTES
from perfsweep.hardware import Hardware
from perfsweep.plan.detect import VISIBLE_GPUS, allowed_cores, detect_cpu, detect_gpu, usable_cores
from perfsweep.plan.shell import STACK, base_environment, prepare, tuning_variables
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job, VariantPlan
from perfsweep.store.records import STDERR, STDOUT, Attempt, BuildRecord, Execution, library_stamp

#: Each launcher's variables for a rank's number, and for its place on its node. Inside a Slurm job
#: mpirun's ranks inherit Slurm's, which are then wrong.
_RANK_VARIABLES = {
    "": ([], []),
    "srun": (["SLURM_PROCID"], ["SLURM_LOCALID"]),
    "mpirun": (
        ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"],
        ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"],
    ),
}
_PINNING = {"OMP_PLACES": "cores", "OMP_PROC_BIND": "close"}
_OWN_PINNING = (*_PINNING, "GOMP_CPU_AFFINITY", "KMP_AFFINITY")
_THREAD_STACK = {"OMP_STACKSIZE": "512M"}
_OWN_STACK = {"OMP_STACKSIZE", "GOMP_STACKSIZE", "KMP_STACKSIZE"}


@dataclass
class Options:
    """How one execution differs from a timed repeat."""

    #: By rank: the command that replaces the program's, and more variables.
    wrapped: Mapping[int, tuple[list[str], dict[str, str]]] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    slowdown: int = 1
    #: Looked for in the output, most of which is then dropped.
    watch: re.Pattern[str] | None = None
    #: False where something else runs in the program's place.
    needs_inputs: bool = True
    #: If there are any, the wrapping tool gets only these variables, and the program gets the rest back.
    tool_variables: tuple[str, ...] = ()
    #: The variables that have it note the files that it opens.
    watching: Mapping[str, str] = field(default_factory=dict)


class Runner:
    def __init__(
        self, job: Job, planned: VariantPlan, build: Attempt[BuildRecord], store: Store, folder: Path
    ) -> None:
        self.planned, self.variant, self.build, self.store = planned, planned.variant, build, store
        self.folder = folder
        self.env = prepare(self.variant.invocation.steps, base_environment(planned.inherited), store.study)
        check_scripts(planned.scripts, store)
        self.guard = Guard(planned, store, (store.study / job.folder).parent)
        self.pinned = not any(name in self.env | self.variant.invocation.env for name in _OWN_PINNING)
        #: Set on each rank, since not every launcher passes variables on.
        self.settings = {
            "OMP_NUM_THREADS": str(self.variant.threads),
            **(
                _THREAD_STACK
                if self.variant.parallel and not _OWN_STACK & {*self.env, *self.variant.invocation.env}
                else {}
            ),
            **(_PINNING if self.pinned else {}),
            **_hidden_gpus(planned),
            # `perfsweep compare` runs from the stored plan, and takes a secret from the shell.
            **{name: value for name, value in self.variant.invocation.env.items() if value != HIDDEN},
            **(job.task.env if job.task else {}),
        }
        self.env |= self.settings
        if libraries := [str((build.folder / name).absolute()) for name in build.record.library_folders]:
            path = ":".join(filter(None, [*libraries, self.env.get("LD_LIBRARY_PATH")]))
            self.env["LD_LIBRARY_PATH"] = self.settings["LD_LIBRARY_PATH"] = path
        gpu = (detect_gpu(self.env) or job.hardware.gpu) if self.variant.gpu else None
        self.hardware = Hardware(detect_cpu(), gpu)
        self.gpu_variable = VISIBLE_GPUS.get(gpu.vendor, "") if gpu else ""
        self.meter: NvidiaMeter | AmdMeter | None = None
        if gpu and gpu.vendor in ("nvidia", "amd") and planned.launch.nodes == 1:
            used = self.variant.ranks if planned.launch.gpu_per_rank else gpu.count or 1
            visible = self.env.get(self.gpu_variable)
            self.meter = (
                AmdMeter(visible, used, self.env) if gpu.vendor == "amd" else NvidiaMeter(visible, used)
            )
        binary = str((build.folder / build.record.binary).absolute())
        self.command = [*self.variant.invocation.wrapper, binary, *self.variant.invocation.args]

    def run(self, attempt: Attempt[Execution], options: Options) -> Ending:
        folder, record, variant = attempt.folder, attempt.record, self.variant
        launcher = self.planned.launch.launcher
        record.hardware = self.hardware
        record.history_key, record.context = self.planned.history_key, self.planned.context
        record.provenance |= self._provenance(options)
        self.guard.before()
        inputs = self.planned.inputs if options.needs_inputs else []
        copies = stage(inputs, folder / "run", self.store, self.build.folder)
        (folder / "launch.json").write_text(json.dumps(self._launch(options)))
        starter = _starter(folder)
        cap = (
            min(variant.invocation.max_output_bytes, 2**20)
            if options.watch
            else variant.invocation.max_output_bytes
        )
        limits = Limits(variant.invocation.timeout * options.slowdown, cap, truncate=bool(options.watch))
        logs = [folder / STDOUT, folder / STDERR]

        before = self.meter.joules() if self.meter else None
        ending = run_process(
            [*launcher, *starter],
            folder / "run",
            self.env,
            logs,
            limits,
            options.watch,
            lifeline=not launcher,
        )
        if (
            self.meter
            and before is not None
            and (after := self.meter.joules()) is not None
            and after > before
        ):
            record.gpu_energy_joules = after - before

        blot_secrets(logs, self.env)
        reports = take_reports(folder)
        (folder / "launch.json").unlink()
        if reports:
            record.provenance["stack"] = f"ulimit -s {reports[0].stack}"
        record.reason = self._failure(ending, reports, limits, folder)
        record.status = "ok" if not record.reason else "timed_out" if ending.stopped == "time" else "failed"
        if attempt.ok:
            unstage(copies)
            record.seconds = max(report.seconds for report in reports)
            record.cpu_seconds = sum(report.cpu_seconds for report in reports)
            record.system_seconds = sum(report.system_seconds for report in reports)
            record.page_faults = sum(report.page_faults for report in reports)
            record.slept_seconds = reports[0].slept_seconds
            record.peak_memory_bytes = sum(report.peak_memory_bytes for report in reports)
            record.node_energy_joules = node_energy(reports)
            record.placements = [report.placement for report in reports]
            record.delayed_seconds = max(report.delayed_seconds for report in reports)
            record.exclusive = bool(
                self.planned.allocation and "--exclusive" in self.planned.allocation.options
            )
            record.threads_seen = max(report.threads for report in reports) or None
            record.left_running = sorted({name for report in reports for name in report.left_running})
            record.libraries = _outside_libraries(reports, self.store)
            available = None if self.planned.allocation else usable_cores()
            record.warnings = placement_warnings(record.placements, variant.threads, available)
            self.guard.after(record)
        return ending

    def _launch(self, options: Options) -> dict[str, object]:
        launch, variant = self.planned.launch, self.variant
        numbering, placing = _RANK_VARIABLES[launch.launcher[0] if launch.launcher else ""]
        # OpenMP's variables do not hold a serial program still. GPU runtimes and profilers have threads
        # of their own, which should not have to share the program's core.
        confined = self.pinned and not (launch.launcher or variant.gpu or options.wrapped)
        return {
            "ranks": {
                rank: {"command": command, "env": env} for rank, (command, env) in options.wrapped.items()
            },
            "others": {"command": self.command, "env": {}},
            "env": {**self.settings, **options.env, **options.watching},
            "tool_variables": options.tool_variables,
            "notes_variable": NOTES if options.watching else "",
            "stdin": variant.invocation.stdin
            if variant.invocation.stdin and options.needs_inputs
            else os.devnull,
            "rank_variables": numbering,
            "place_variables": placing,
            "gpu_variable": self.gpu_variable,
            "gpus": (self.hardware.gpu.count or 0) if self.hardware.gpu else 0,
            "gpu_per_rank": launch.gpu_per_rank and variant.gpu,
            "cpus": [cpu for core in allowed_cores()[: variant.threads] for cpu in core] if confined else [],
            "lifeline": not launch.launcher,
            "stack": self.env.get(STACK, ""),
            "near_cores": launch.near_cores if self.pinned else [],
        }

    def _failure(self, ending: Ending, reports: list[RankReport], limits: Limits, folder: Path) -> str:
        if ending.stopped == "time":
            return (
                f"Stopped after {duration_words(limits.seconds)}. Raise `timeout`, or use a smaller problem."
            )
        if ending.stopped:
            printed = f"{limits.output_bytes / 2**20:g} MB"
            return f"Stopped after printing more than {printed}. Print less, or raise `max_output_mb`."
        said = f": {words}." if (words := last_words(folder / STDERR, self.build.folder)) else "."
        # The launcher ends the other ranks once one has stopped.
        in_turn = sorted(reports, key=lambda report: report.ended)
        if crashed := next(
            (each for each in in_turn if each.status not in (0, *self._launchers_signals())), None
        ):
            who = f"Rank {crashed.rank}" if self.variant.ranks > 1 else "The program"
            return f"{who} {exit_words(crashed.status)}{said}{self._stack_advice(crashed)}"
        if ending.status and in_turn and self.variant.ranks > 1:
            first, last = in_turn[0], tail(folder / STDOUT).rpartition("\n")[2].strip()[:300]
            if first.status:
                return f"Rank {first.rank} {exit_words(first.status)}{said}"
            printed = f" The last line printed was: {last.rstrip('.')}." if last else ""
            return f"Rank {first.rank} stopped before the others, probably without MPI_Finalize.{printed}"
        if ending.status:
            return f"{(self.planned.launch.launcher or ['The program'])[0]} {exit_words(ending.status)}{said}"
        if missing := sorted(set(range(self.variant.ranks)) - {report.rank for report in reports}):
            return f"Rank {missing[0]} of {self.variant.ranks} never ran. Check the site's `mpi` settings."
        return ""

    def _launchers_signals(self) -> tuple[int, ...]:
        return (-signal.SIGTERM, -signal.SIGKILL) if self.variant.ranks > 1 else ()

    def _stack_advice(self, report: RankReport) -> str:
        limits = []
        if report.stack != "unlimited":
            limits.append(f"`ulimit -s` ({report.stack})")
        if self.variant.parallel:
            limits.append(f"OMP_STACKSIZE ({self.env.get('OMP_STACKSIZE', 'not set')})")
        if report.status != -signal.SIGSEGV or not limits:
            return ""
        return f" If large local arrays overflow the stack, raise {' and '.join(limits)}."

    def _provenance(self, options: Options) -> dict[str, str]:
        command, own = next(iter(options.wrapped.values()), (self.command, {}))
        env = self.env | dict(options.env) | own
        given = {*self.settings, *options.env, *own, *VISIBLE_GPUS.values(), "LOADEDMODULES"}
        values = {name: recordable(value) for name, value in tuning_variables(env).items()}
        values |= {name: env[name] for name in given & env.keys() if not is_secret(name)}
        shown = [f"{name}={values[name]}" for name in sorted(values)]
        facts = {
            "command": shlex.join([*self.planned.launch.launcher, *command]),
            "environment": shlex.join(shown),
            "host": os.uname().nodename,
            "system": f"{os.uname().sysname} {os.uname().release}",
            "load": f"{os.getloadavg()[0]:.2f}",
            "job": os.environ.get("SLURM_JOB_ID", ""),
            "commit": self.build.record.provenance.get("commit", ""),
        }
        # With the build's folder in it, no two commands would ever compare as equal.
        build = str(self.build.folder.absolute())
        texts = {name: value.replace(build, "$BUILD") for name, value in facts.items() if value}
        texts["BUILD"] = os.path.relpath(build, self.store.study)
        return {name: text.encode(errors="replace").decode() for name, text in texts.items()}


def _starter(folder: Path) -> list[str]:
    """A site's script may purge the module that our Python needs, or name another Python's home."""
    ours = [f"{name}={os.environ.get(name, '')}" for name in ("LD_LIBRARY_PATH", "PYTHONHOME")]
    keep = 'export PERFSWEEP_LD_LIBRARY_PATH="$LD_LIBRARY_PATH" PERFSWEEP_PYTHONHOME="$PYTHONHOME" "$1" "$2"'
    python = [sys.executable, *(["-P", "-s"] if os.environ.get("PYTHONHOME") else ["-I"]), "-S"]
    script = [str(Path(__file__).with_name("rank.py")), str(folder.absolute())]
    return ["/bin/sh", "-c", f'{keep} {MARK}=1; shift 2; exec "$@"', "sh", *ours, *python, *script]


def _outside_libraries(reports: list[RankReport], store: Store) -> dict[str, str]:
    own = str(store.root.resolve())
    paths = sorted({path for report in reports for path in report.libraries if not path.startswith(own)})
    return {
        f"{Path(path).name.partition('.so')[0]}.so": stamp for path in paths if (stamp := library_stamp(path))
    }


def _hidden_gpus(planned: VariantPlan) -> dict[str, str]:
    """A CPU variant may share its job with one that asked for GPUs."""
    request = planned.allocation
    if (
        not request
        or planned.variant.gpu
        or request.gres
        or any("--gpus" in each for each in request.options)
    ):
        return {}
    return {name: "" for name in VISIBLE_GPUS.values() if os.environ.get(name)}
