"""Nsight Systems: the trace of an NVIDIA GPU."""

from perfsweep.profilers.caliper import forward_regions
from perfsweep.profilers.failures import explainer
from perfsweep.profilers.interface import Pass, Profiler, Request


def _domains(request: Request) -> list[str]:
    # OpenMP tracing is left to `trace`: it records every host thread's every region and barrier.
    default = ["nvtx", *(["openacc"] if request.offload == "openacc" else [])]
    mpi = ["mpi"] if request.mpi else []
    return list(dict.fromkeys(["cuda", *request.options.get("trace", default + mpi)]))


def _passes(request: Request) -> list[Pass]:
    report = f"{request.out}/trace"
    domains = _domains(request)
    command = [
        *("nsys", "profile", f"--trace={','.join(domains)}"),
        *([f"--mpi-impl={request.mpi}"] if request.mpi and "mpi" in domains else []),
        *("--sample=none", "--cpuctxsw=none"),
        # By default nsys also waits for daemons that the program left behind, such as Open MPI's.
        "--wait=primary",
        *("--force-overwrite=true", f"--output={report}"),
        *request.options.get("arguments", []),
        *request.command,
    ]
    export = ["nsys", "export", "--type=sqlite", "--force-overwrite=true", f"--output={report}.sqlite"]
    exports = [([*export, f"{report}.nsys-rep"], "")]
    environment = forward_regions(request, "nvtx")
    return [Pass("trace", command, ["trace.sqlite"], environment, {}, exports, ["trace.nsys-rep"])]


_CAUSES = {
    r"(?i)importer binary and its dependencies were not found|libdw\.so\S*: cannot open": (
        "nsys recorded the run but could not convert it to a report, because its importer or the library "
        "libdw.so.1 is missing. Install libdw (elfutils), or load a full Nsight Systems."
    ),
    r"(?i)Failed to create (?:temporary )?directory \W?([^\s\"']*nvidia[^\s\"']*)": (
        r"nsys cannot write its temporary files in \1. "
        "Set TMPDIR to a folder of your own in the site's `env`."
    ),
    r"(?:unrecognised|unrecognized) option '?(-[\w-]+)": (
        r"This nsys has no option \1. Load a newer Nsight Systems, or correct `arguments`."
    ),
    r"Illegal --trace argument '?([\w-]+)": r"This nsys cannot trace \1. Remove it from the `trace` option.",
}

NSYS = Profiler(
    name="nsys",
    programs=("nsys",),
    targets=("nvidia",),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=lambda options: 1,
    version_command=("nsys", "--version"),
    install="Load the NVIDIA HPC SDK or CUDA module, or install Nsight Systems.",
    traces=True,
    only_variables=(
        *("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "HOME", "USER", "TMPDIR", "NSYS_TMPDIR", "CUDA_HOME"),
        *("NVHPC_CUDA_HOME", "CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK"),
    ),
)
