"""Linux perf: totals of the whole program, and samples on the CPU clock, which need no counters."""

from perfsweep.profilers.failures import CPU_PERMISSION, explainer
from perfsweep.profilers.interface import Pass, Profiler, Request

#: perf reports an event that the processor lacks as "not supported", and counts the rest.
EVENTS = (
    *("task-clock", "context-switches", "cpu-migrations", "page-faults"),
    *("cycles", "instructions", "branches", "branch-misses", "cache-references", "cache-misses"),
    *("L1-dcache-loads", "L1-dcache-load-misses", "L1-dcache-stores", "node-loads", "node-load-misses"),
)
#: Samples a second on each thread. Primes, so that sampling does not fall into step with the program.
FREQUENCIES = (997, 499, 251, 97, 47, 23)
#: Over all threads and ranks. An exported sample takes about 150 bytes.
SAMPLES_PER_SECOND = 4_000
FIELDS = "comm,pid,tid,period,event,ip,sym,dso"


def _totals(request: Request) -> Pass:
    events = ",".join(dict.fromkeys([*EVENTS, *request.options.get("events", [])]))
    command = ["perf", "stat", "--no-big-num", "-e", events, "-o", f"{request.out}/stat.txt"]
    return Pass("stat", [*command, "--", *request.command], ["stat.txt"])


def _samples(request: Request) -> Pass:
    allowed = SAMPLES_PER_SECOND / (request.threads * request.ranks)
    fitting = next((frequency for frequency in FREQUENCIES if frequency <= allowed), FREQUENCIES[-1])
    data = f"{request.out}/perf.data"
    command = [
        *("perf", "record", "-e", "cpu-clock", "-F", str(request.options.get("frequency", fitting))),
        # The cache would copy every binary into ~/.debug.
        "--no-buildid-cache",
        # The ranks of a node share one allowance of locked memory, which the default buffers use up.
        *(["--mmap-pages", "8"] if request.ranks > 1 else []),
        *("-o", data, "--", *request.command),
    ]
    exports = [(["perf", "script", "-i", data, "-F", FIELDS], "samples.txt")]
    return Pass("samples", command, ["samples.txt"], exports=exports, native_files=["perf.data"])


def _passes(request: Request) -> list[Pass]:
    # A host that waits for the GPU spins, so its totals would say nothing.
    return [_samples(request)] if request.uses_gpu else [_samples(request), _totals(request)]


_CAUSES = {
    r"perf not found for kernel|perf_\S+: not found": (
        "The perf on PATH is a wrapper with no program for the running kernel. "
        "Install that kernel's linux-tools."
    ),
    r"Permission error mapping pages": (
        "perf may not lock enough memory for its buffers. Profile fewer ranks with `profile_ranks`, "
        "or ask the site for a higher kernel.perf_event_mlock_kb."
    ),
    r"Access to performance monitoring and observability operations is limited|"
    r"You may not have permission to collect|No permission to enable \S+ event|"
    r"perf_event_open\(.*\) failed with unexpected error 1 ": (
        "The kernel denies perf to this user: sampling needs a paranoid level of 2 or less, "
        f"and a container must allow perf_event_open. {CPU_PERMISSION}"
    ),
    r"sys_perf_event_open\(\) syscall returned with 38|No CONFIG_PERF_EVENTS=y": (
        "This kernel or sandbox has no perf events. Run on another machine."
    ),
    r"event syntax error: '([^']*)'": r"perf does not know an event in '\1'. See `perf list`.",
    r"perf\.data (?:file|data) has no samples": (
        "The program ended before perf took a sample. Use a larger problem."
    ),
}

PERF = Profiler(
    name="perf",
    programs=("perf",),
    targets=("cpu", "nvidia", "amd", "intel"),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=lambda options: 2,
    version_command=("perf", "--version"),
    install="Install the system's package: linux-perf, linux-tools or perf.",
)
