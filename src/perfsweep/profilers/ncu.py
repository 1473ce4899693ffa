"""Nsight Compute: counters of a few launches of the kernels that matter."""

from perfsweep.profilers.counters.nvidia import METRICS
from perfsweep.profilers.failures import NVIDIA_PERMISSION, explainer
from perfsweep.profilers.interface import Pass, Profiler, Request, TracedKernel
from perfsweep.profilers.kernels import MOST_KERNELS, any_of, choose_kernels, focus_parts, function_name

LAUNCHES = 1
#: ncu spends about 0.5 ms on each launch that it skips, so with fewer than this the program may as well end.
MANY_LAUNCHES = 2_000
#: ncu numbers the launches of each grid shape apart. This many shapes of a kernel are allowed for.
SHAPES = 4


def _passes(request: Request) -> list[Pass]:
    """A first launch is cold, so it counts only for kernels that have no other, in a pass of their own."""
    launches = request.options.get("launches", LAUNCHES)
    warm = range(2, launches + 2)
    kernels = choose_kernels(request)
    if not kernels:
        return [_untraced(request, warm)]
    groups = {
        "counters": ([kernel for kernel in kernels if kernel.calls > 1], warm),
        "counters-single": ([kernel for kernel in kernels if kernel.calls <= 1], range(1, 2)),
    }
    return [_traced(request, name, group, numbers) for name, (group, numbers) in groups.items() if group]


def _traced(request: Request, name: str, kernels: list[TracedKernel], numbers: range) -> Pass:
    names = "^" + any_of(function_name(kernel.name) for kernel in kernels)
    # nsys may have shortened a name.
    names += "" if any(kernel.name.endswith("...") for kernel in kernels) else "$"
    wanted = sum(number <= max(kernel.calls, 1) for kernel in kernels for number in numbers)
    long_run = sum(kernel.calls for kernel in request.kernels) >= MANY_LAUNCHES
    # Ending one rank would abort the others before they have written their reports.
    stop = request.ranks == 1 and request.options.get("stop_early", long_run)
    return _count(request, name, names, numbers, wanted if stop else wanted * SHAPES, stop)


def _untraced(request: Request, numbers: range) -> Pass:
    names = any_of(focus_parts(request)) if request.focus else ""
    most = request.options.get("kernels", MOST_KERNELS * SHAPES) * len(numbers)
    return _count(request, "counters", names, numbers, most, stop=False)


def _count(request: Request, name: str, names: str, numbers: range, most: int, stop: bool) -> Pass:
    options = request.options
    report = f"{request.out}/counters"
    command = [
        # By default ncu locks the clocks, for every user of the GPU.
        *("ncu", "--clock-control", "none", "--target-processes", "all"),
        *("--kernel-id", f"::{f'regex:{names}' if names else ''}:{'|'.join(map(str, numbers))}"),
        *("--launch-count", str(most)),
        *(["--kill", "yes", "--check-exit-code", "no"] if stop else []),
        *("--metrics", ",".join(dict.fromkeys([*METRICS, *options.get("metrics", [])]))),
        *(["--set", options["set"]] if "set" in options else []),
        *(["--cache-control", "none"] if options.get("warm_caches") else []),
        *("--force-overwrite", "--export", report),
        *request.command,
    ]
    export = ["ncu", "--import", f"{report}.ncu-rep", "--csv", "--page", "raw", "--print-units", "base"]
    return Pass(
        name,
        command,
        ["counters.csv"],
        # Other locales put separators into the numbers, even with base units.
        exports=[(["env", "LC_ALL=C", *export], "counters.csv")],
        native_files=["counters.ncu-rep"],
        ends_early=stop,
    )


_CAUSES = {
    r"ERR_NVGPUCTRPERM": f"The driver denied ncu the GPU's counters (ERR_NVGPUCTRPERM). {NVIDIA_PERMISSION}",
    r"(?i)driver resource was unavailable": (
        "Another program holds the GPU's counters, usually the site's DCGM monitoring. "
        "Ask the site how to pause it for a job."
    ),
    r"Failed to find metric (?:regex:\^)?(\w+)": (
        r"This GPU has no metric \1. `ncu --query-metrics` lists those that it has."
    ),
    r"failed to connect to the CUDA driver": (
        "ncu found no CUDA driver, or only its stub library. Run on a node with a GPU, "
        "and keep CUDA's stubs folder out of LD_LIBRARY_PATH."
    ),
    r"(?i)driver is not compatible with Nsight Compute|Profiling is not supported on (?:this )?device": (
        "This ncu does not support the node's GPU or driver. Load the version that matches the driver."
    ),
    r"InterprocessLockFailed|Failed to (?:open|create|open/create) lock file": (
        "ncu cannot take its lock file, which another user left in the temporary folder. "
        "Set TMPDIR to a folder of your own in the site's `env`."
    ),
    r"==ERROR== (?:Failed to profile|LaunchFailed)": (
        "ncu could not replay a kernel. Leave it out with `focus`, or use a smaller problem: "
        "replay saves a copy of the GPU's memory."
    ),
    r"(?s)\A(?!.*application returned an error code).*No kernels were profiled": (
        "ncu saw no launch of the chosen kernels. Check `focus`, and that the program launches "
        "the same kernels in every run."
    ),
}

NCU = Profiler(
    name="ncu",
    programs=("ncu",),
    targets=("nvidia",),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=lambda options: 2,
    version_command=("ncu", "--version"),
    install="Load the NVIDIA HPC SDK or CUDA module, or install Nsight Compute.",
    needs_trace="nsys",
)
