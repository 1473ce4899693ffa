"""rocprofv3, AMD's current profiler: a trace, then counters of a few launches of the kernels that matter."""

import re

from perfsweep.profilers import amd_passes
from perfsweep.profilers.caliper import forward_regions
from perfsweep.profilers.failures import AMD_ACCESS, explainer
from perfsweep.profilers.interface import Pass, Profiler, Request
from perfsweep.profilers.kernels import any_of

LAUNCHES = 5
_APIS = {"hip": ["--hip-trace"], "hsa": ["--hsa-trace"], "sys": ["--hip-trace", "--hsa-trace"], "stats": []}
#: rocprofv3 tells its version only from ROCm 7 on. Before, a file of the installation does.
_VERSION = (
    'rocprofv3 --version 2>/dev/null | grep rocm_version || sed "s/^/rocm_version: /" '
    '"$(dirname "$(readlink -f "$(command -v rocprofv3)")")/../.info/version"'
)
_TRACE_FILES = ("kernel_trace", "memory_copy_trace", "marker_api_trace", "h??_api_stats", "agent_info")


def _passes(request: Request) -> list[Pass]:
    runs = amd_passes.counter_runs(request.options, request.hardware, request.knowledge)
    return [_trace(request), *(_count(request, number, run) for number, run in enumerate(runs, 1))]


def _release(request: Request) -> tuple[int, int]:
    """Of ROCm. If it is not known, the oldest that is supported."""
    told = re.search(r"rocm_version:\s*(\d+)\.(\d+)", request.version)
    return (int(told[1]), int(told[2])) if told else (6, 3)


def _trace(request: Request) -> Pass:
    # From ROCm 7 on it writes a database, which unlike the CSV files holds the size of each copy.
    database = _release(request) >= (7, 0)
    command = [
        *("rocprofv3", "--kernel-trace", "--memory-copy-trace", "--marker-trace"),
        *_APIS[amd_passes.traced_api(request)],
        *(["--output-format", "rocpd"] if database else ["--stats", "--output-format", "csv"]),
        *("pftrace", "-d", request.out, "-o", "trace", "--", *request.command),
    ]
    outputs = ["trace_results.db"] if database else [f"trace_{name}.csv" for name in _TRACE_FILES]
    environment = forward_regions(request, "roctx")
    return Pass("trace", command, outputs, environment, native_files=["trace_results.pftrace"])


def _count(request: Request, number: int, counters: list[str]) -> Pass:
    """All goes on the command line: it ignores the filters in a text file, and ROCm 7.13 drops such files."""
    if _release(request) <= (6, 3):
        # It lacks this counter of gfx942, and may abort over it.
        counters = [name for name in counters if name != "TCC_BUBBLE_sum"] or counters
    parts = amd_passes.kernel_parts(request)
    launches = _launches(request)
    command = [
        *("rocprofv3", "--pmc", *counters),
        *(["--kernel-include-regex", any_of(parts)] if parts else []),
        *(["--kernel-iteration-range", f"[1-{launches}]"] if launches else []),
        *("--output-format", "csv", "-d", request.out, "-o", "counters", "--", *request.command),
    ]
    return Pass(f"counters-{number}", command, ["**/counters_counter_collection.csv"])


def _launches(request: Request) -> int | None:
    """It numbers each kernel's launches apart, so a file's `range` becomes the least span that covers it."""
    span = amd_passes.file_filters(request.options).get("range")
    if "launches" in request.options or not span:
        return int(request.options.get("launches", LAUNCHES))
    first, colon, end = span.partition(":")
    return None if colon and not end else max(int(end or 0), int(first) + 1)


_CAUSES = {
    **AMD_ACCESS,
    r"Unable to find all counters .* in \[([^\]]*)\]\. Found: \[([^\]]*)\]": (
        r"rocprofv3 was asked for \1, but this GPU has only \2. `rocprofv3 -L` lists its counters."
    ),
    r"exceeds the capabilities of the hardware": (
        "The counters of one run exceed a hardware block's limit. Put fewer on each `pmc:` line."
    ),
    r"(?:unrecognized arguments:|Wrong option) \W?(--[\w-]+)": (
        r"This rocprofv3 has no option \1. Load ROCm 6.3 or later, or list rocprof under `profilers`."
    ),
}

ROCPROFV3 = Profiler(
    name="rocprofv3",
    programs=("rocprofv3",),
    targets=("amd",),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=amd_passes.most_passes,
    version_command=("sh", "-c", _VERSION),
    if_empty="No kernel was recorded. Check `focus`, and that the program uses the same ROCm as rocprofv3.",
    install="Load the rocm module, release 6.3 or later.",
    traces=True,
    check_options=amd_passes.check_options,
)
