"""likwid-perfctr: one run for each group of counters, of the whole program or of its marked regions."""

import shlex
from dataclasses import replace

from perfsweep.profilers.failures import CPU_PERMISSION, NVIDIA_PERMISSION, explainer
from perfsweep.profilers.interface import Pass, Profiler, Request
from perfsweep.profilers.likwid_groups import MOST_GROUPS, Group, cpu_groups, gpu_groups
from perfsweep.profilers.quoting import shield_command

#: The options that name the device and the group.
_GPU_OPTIONS = {"nvidia": ("-G", "-W"), "amd": ("-I", "-R")}

_ONE_RANK_A_SOCKET = """\
# These counters belong to a socket. The first rank to claim it reads them, or they would count many times.
cpu=$(sed -n 's/^Cpus_allowed_list:[^0-9]*\\([0-9]*\\).*/\\1/p' /proc/self/status)
socket=$(cat "/sys/devices/system/cpu/cpu$cpu/topology/physical_package_id")
if mkdir ".likwid-{name}-$(uname -n)-$socket" 2>/dev/null; then group={group}; else group={otherwise}; fi
exec likwid-perfctr -g "$group" "$@"
"""


def _passes(request: Request) -> list[Pass]:
    vendor = request.vendor
    if vendor in _GPU_OPTIONS:
        first, *rest = (_count_gpu(request, vendor, group) for group in gpu_groups(request, vendor))
    else:
        first, *rest = (_count_cpu(request, group) for group in cpu_groups(request))
    exports = [(["likwid-topology"], "topology.txt")]
    return [replace(first, outputs=[*first.outputs, "topology.txt"], exports=exports), *rest]


def _count_cpu(request: Request, group: Group) -> Pass:
    program, files = shield_command(request)
    tool = ["likwid-perfctr", "-g", group.events]
    if group.shared and request.ranks > 1:
        events, otherwise = shlex.quote(group.events), shlex.quote(group.otherwise)
        files |= {"socket.sh": _ONE_RANK_A_SOCKET.format(name=group.name, group=events, otherwise=otherwise)}
        tool = ["/bin/sh", f"{request.out}/socket.sh"]
    # N numbers the cores that this rank may use, whole cores before their second hardware threads.
    cores = "N:0" if request.threads == 1 else f"N:0-{request.threads - 1}"
    markers = ["-m"] if request.options.get("markers") else []
    command = [*tool, "-C", cores, *markers, "-O", "-o", f"{request.out}/counters.csv", *program]
    return Pass(group.name, command, ["counters.csv"], files=files)


def _count_gpu(request: Request, vendor: str, group: Group) -> Pass:
    program, files = shield_command(request)
    device_option, group_option = _GPU_OPTIONS[vendor]
    # Each rank sees its own GPU as number 0, which LIKWID requires in the list.
    options = [
        device_option,
        "0",
        group_option,
        group.events,
        "-m",
        "-O",
        "-o",
        f"{request.out}/counters.csv",
    ]
    return Pass(group.name, ["likwid-perfctr", *options, *program], ["counters.csv"], files=files)


_CAUSES = {
    r"failed with error:? (?:35\b|'CUPTI_ERROR_INSUFFICIENT_PRIVILEGES')": (
        f"The driver denied LIKWID the GPU's counters (CUPTI error 35). {NVIDIA_PERMISSION}"
    ),
    r"failed with error:? (?:999\b|'CUPTI_ERROR_UNKNOWN')": (
        "CUPTI failed without a cause (error 999). Build LIKWID against the program's CUDA version, "
        "and run no other profiler or monitor on the GPU."
    ),
    r"requires multiple passes|cannot be measured in a single pass": (
        "The group's GPU events do not fit into one pass. Split it into smaller groups in ~/.likwid/groups/."
    ),
    r"Invalid commandline option -[GIWR]\b": (
        "This LIKWID was built without GPU support. Load one built with NVIDIA_INTERFACE=true "
        "or ROCM_INTERFACE=true."
    ),
    r"Unable to init CUDA topology": (
        "LIKWID could not load the CUDA driver and runtime. Run on a node with a GPU, with CUDA_HOME set "
        "and libcudart.so on LD_LIBRARY_PATH."
    ),
    r"Unsupported (?:\S+ )*Processor": (
        "This LIKWID does not know the processor. Load a newer one, or use perf."
    ),
    r"Cannot read group file (\w+)\.txt|Cannot read performance group (\w+)": (
        r"LIKWID has no group \1\2 for this hardware. `likwid-perfctr -a` lists those that it has."
    ),
    r"performance monitoring with perf_event_paranoid|Setup of event .* failed: Permission denied": (
        f"The kernel denies LIKWID the counters. {CPU_PERMISSION}"
    ),
    r"Cannot get access to (?:MSRs|performance counters)|likwid-accessD": (
        "LIKWID is denied the processor's counter registers (MSRs). Ask the site to load the msr module and "
        "install likwid-accessD setuid root, or use a LIKWID built with ACCESSMODE=perf_event."
    ),
    r"Access to performance (?:monitoring registers|counters is) locked": (
        "The site's monitoring has locked the counters. Ask the site how a job requests them."
    ),
    r"selected register (\S+) is in use": (
        r"Another program uses the counter \1. Use an exclusive node, or set LIKWID_FORCE=1 in `env`."
    ),
    r"List of CPUs is not unique|CPUs given on commandline are not valid": (
        "LIKWID needs a CPU for each thread. Use no more threads than the job has cores."
    ),
    r"(?:GPU|ROCM) Marker API result file does not exist|No regions could be found in (?:Nv|ROCM)": (
        "LIKWID counts a GPU only inside its GPU markers. Build with -DLIKWID_NVMON or -DLIKWID_ROCMON, "
        "and close the markers before the program ends."
    ),
    r"Marker API result file does not exist|No regions could be found": (
        "The program recorded no marker region. Build it with its LIKWID markers and call "
        "likwid_markerClose, or set `markers: false`."
    ),
    r"No valid eventset|Setup of event .* failed": (
        "This machine does not offer LIKWID the group's events; virtual machines often have none. Use perf."
    ),
}

LIKWID = Profiler(
    name="likwid",
    programs=("likwid-perfctr", "likwid-topology"),
    targets=("cpu",),
    passes=_passes,
    explain=explainer(_CAUSES),
    most_passes=lambda options: len(options.get("groups", [])) or MOST_GROUPS,
    version_command=("likwid-perfctr", "--version"),
    listing_command=("sh", "-c", "likwid-perfctr -a; likwid-perfctr -i"),
    install="Load the site's LIKWID module, or install the likwid package.",
)

#: Apart from the CPU groups, because it needs markers in the program and so cannot be automatic.
LIKWID_GPU = replace(
    LIKWID, name="likwid_gpu", targets=("nvidia", "amd"), automatic=False, listing_command=()
)
