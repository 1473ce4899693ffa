"""rocprof, AMD's first profiler: a trace, then one run for each set of counters."""

from perfsweep.profilers import amd_passes
from perfsweep.profilers.caliper import forward_regions
from perfsweep.profilers.failures import AMD_ACCESS, explainer
from perfsweep.profilers.interface import Pass, Profiler, Request
from perfsweep.profilers.pmc_file import format_pmc_file
from perfsweep.profilers.quoting import shield_command


def _passes(request: Request) -> list[Pass]:
    runs = amd_passes.counter_runs(request.options, request.hardware, request.knowledge)
    return [_trace(request), *(_count(request, number, run) for number, run in enumerate(runs, 1))]


def _trace(request: Request) -> Pass:
    program, files = shield_command(request)
    api = amd_passes.traced_api(request)
    # Without an API trace, --roctx-trace would displace the library that times the kernels.
    switches = ["--stats"] if api == "stats" else [f"--{api}-trace", "--roctx-trace"]
    return Pass(
        "trace",
        ["rocprof", *switches, "-o", f"{request.out}/trace.csv", *program],
        ["trace.csv" if api == "stats" else "trace.json", "trace.sysinfo.txt"],
        forward_regions(request, "roctx"),
        files,
        native_files=["trace.json", "trace.*stats.csv"],
    )


def _count(request: Request, number: int, counters: list[str]) -> Pass:
    """One `pmc:` line to a file: given several, rocprof joins runs by position and keeps one exit status."""
    program, files = shield_command(request)
    filters = amd_passes.file_filters(request.options) | {
        "kernel": " ".join(amd_passes.kernel_parts(request))
    }
    if "range" in request.options:
        filters["range"] = request.options["range"]
    command = ["rocprof", "-i", f"{request.out}/pmc.txt", "--timestamp", "on"]
    command += ["-o", f"{request.out}/counters.csv", *program]
    files |= {"pmc.txt": format_pmc_file(counters, filters)}
    return Pass(f"counters-{number}", command, ["counters.csv"], files=files)


_CAUSES = {
    **AMD_ACCESS,
    r"rocprof\(v1\) is not supported on this device": "rocprof does not support this GPU. Use rocprofv3.",
    r"Missing rocm_agent_enumerator binary|'rocminfo' utility is not found": (
        "This ROCm lacks rocminfo or rocm_agent_enumerator, so rocprof ran nothing. Load a complete ROCm."
    ),
    r"metric '(\S+)' is not supported on this hardware": (
        r"This GPU has no counter \1. `rocprof --list-basic` and `--list-derived` name those that it has."
    ),
    r"Input metrics out of HW limit": (
        "The counters of one run exceed a hardware block's limit. Put fewer on each `pmc:` line."
    ),
    r"Profiling data corrupted": (
        "rocprof could not convert its data. It needs python3 with sqlite3, and free space in /tmp."
    ),
}

ROCPROF = Profiler(
    name="rocprof",
    programs=("rocprof",),
    targets=("amd",),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=amd_passes.most_passes,
    version_command=("rocprof", "--version"),
    if_empty="Check the filters: `range` counts the launches of all kernels, and `kernel` must match too.",
    install="Load the rocm module.",
    superseded_by="rocprofv3",
    traces=True,
    check_options=amd_passes.check_options,
)
