"""HPCToolkit: call-path profiles of host and GPU code, made by hpcrun, hpcstruct and hpcprof."""

from perfsweep.profilers.failures import NVIDIA_PERMISSION, explainer
from perfsweep.profilers.interface import Pass, Profiler, Request

_GPU_EVENTS = {"nvidia": "gpu=nvidia", "amd": "gpu=amd", "intel": "gpu=level0"}


def _passes(request: Request) -> list[Pass]:
    options = request.options
    vendor = request.vendor
    gpu = [_GPU_EVENTS[vendor]] if vendor in _GPU_EVENTS else []
    events = [*options.get("events", ["CPUTIME"]), *gpu]
    passes = [_profile(request, "profile", events, trace=options.get("trace", False))]
    if vendor == "amd" and options.get("amd_counters"):
        # Counters serialise the kernels and spoil the first timestamp, so they get a run of their own.
        counters = [f"rocprof::{name.removeprefix('rocprof::')}" for name in options["amd_counters"]]
        passes.append(_profile(request, "counters", counters, trace=False))
    return passes


def _profile(request: Request, name: str, events: list[str], trace: bool) -> Pass:
    measurements = f"{request.out}/measurements"
    command = [
        *("hpcrun", "-o", measurements),
        *(word for event in dict.fromkeys(events) for word in ("-e", event)),
        *(["-t"] if trace else []),
        *("--", *request.command),
    ]
    cache = ["--cache", request.options["cache"]] if "cache" in request.options else []
    exports = [
        (["hpcstruct", *cache, measurements], ""),
        (["hpcprof", "-o", f"{request.out}/database", measurements], ""),
    ]
    return Pass(name, command, ["database"], exports=exports, native_files=["database"])


_CAUSES = {
    r"HPCToolkit was not compiled with (.+) support": (
        r"This HPCToolkit was built without \1 support. Load one that has it, or profile only CPU setups."
    ),
    r"CUPTI_ERROR_INSUFFICIENT_PRIVILEGES": (
        f"The driver denied HPCToolkit the GPU's counters. {NVIDIA_PERMISSION}"
    ),
    r"event (\S+) is (?:unknown or unsupported|not supported on this platform)": (
        r"hpcrun cannot sample \1 here. `hpcrun -L` lists the events; CPUTIME needs no counters."
    ),
    r"refusing attempt to launch static binary": "hpcrun needs a program linked without -static.",
}

HPCTOOLKIT = Profiler(
    name="hpctoolkit",
    programs=("hpcrun", "hpcstruct", "hpcprof"),
    targets=("cpu", "nvidia", "amd", "intel"),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=lambda options: 2 if options.get("amd_counters") else 1,
    version_command=("hpcrun", "--version"),
    install="Load the site's hpctoolkit module, or install it with Spack.",
    # Analysing every loaded library takes minutes.
    automatic=False,
)
