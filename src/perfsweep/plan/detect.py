"""Describes the machine on which this process runs."""

import contextlib
import ctypes
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from perfsweep.hardware import Cpu, Gpu, Hardware

_CPUS = Path("/sys/devices/system/cpu")
VISIBLE_GPUS = {"nvidia": "CUDA_VISIBLE_DEVICES", "amd": "ROCR_VISIBLE_DEVICES", "intel": "ZE_AFFINITY_MASK"}
_INTEL = {0x55: "skylakeX", 0x6A: "ICX", 0x6C: "ICX", 0x8F: "SPR", 0xCF: "EMR", 0xAD: "GNR"}
_CUDA_L2_SIZE = 38
_ARM = {"0xd4f": "nvidia_grace", "0x001": "arm64fx"}


def detect_hardware(env: Mapping[str, str]) -> Hardware:
    return Hardware(detect_cpu(), detect_gpu(env))


def detect_cpu() -> Cpu:
    info = dict(re.findall(r"(?m)^([^:\n]+?)\s*:[ \t]*(.*)$", _read(Path("/proc/cpuinfo")).split("\n\n")[0]))
    topologies = list(_CPUS.glob("cpu[0-9]*/topology"))
    cores = len({_read(folder / "thread_siblings_list") for folder in topologies}) or None
    caches = {
        f"l{_read(folder / 'level')}": int(size[1]) * {"K": 2**10, "M": 2**20}[size[2]]
        for folder in _CPUS.glob("cpu0/cache/index*")
        if _read(folder / "type") != "Instruction"
        and (size := re.match(r"(\d+)([KM])", _read(folder / "size")))
    }
    return Cpu(
        model=info.get("model name") or f"{os.uname().machine} {info.get('CPU part', '')}".strip(),
        architecture=cpu_architecture(info),
        cores=cores,
        threads_per_core=len(topologies) // cores if cores else None,
        sockets=len({_read(folder / "physical_package_id") for folder in topologies}) or None,
        numa_domains=sum(bool(_read(cpus)) for cpus in _CPUS.parent.glob("node/node[0-9]*/cpulist")) or None,
        cache_bytes=dict(sorted(caches.items())),
    )


def cpu_architecture(info: Mapping[str, str]) -> str:
    """LIKWID's name for the processor that a block of /proc/cpuinfo describes."""
    family, model = (
        int(text) if text.isdigit() else -1 for text in (info.get("cpu family", ""), info.get("model", ""))
    )
    if info.get("vendor_id") == "AuthenticAMD":
        zen4 = 0x10 <= model < 0x20 or 0x60 <= model < 0x80 or 0xA0 <= model < 0xB0
        names = {0x17: "zen2" if model >= 0x30 else "zen", 0x19: "zen4" if zen4 else "zen3", 0x1A: "zen5"}
        return names.get(family, "")
    if info.get("vendor_id") == "GenuineIntel":
        return _INTEL.get(model, "") if family == 6 else ""
    return _ARM.get(info.get("CPU part", ""), "")


def allowed_cores() -> list[list[int]]:
    """The cores that this process may use, each as its hardware threads."""
    cores: dict[str, list[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        cores.setdefault(_read(_CPUS / f"cpu{cpu}/topology/thread_siblings_list") or str(cpu), []).append(cpu)
    return list(cores.values())


def usable_cores() -> int:
    """Also within a container's share of processor time. A lone core counts its hardware threads."""
    cores = allowed_cores()
    count = len(cores) if len(cores) > 1 else len(cores[0])
    old = Path("/sys/fs/cgroup/cpu")
    limit = (
        _read(old.parent / "cpu.max")
        or f"{_read(old / 'cpu.cfs_quota_us')} {_read(old / 'cpu.cfs_period_us')}"
    )
    quota = re.fullmatch(r"(\d+) (\d+)", limit)
    return max(1, min(count, int(quota[1]) // int(quota[2]))) if quota else count


def detect_gpu(env: Mapping[str, str]) -> Gpu | None:
    return _nvidia(env) or _amd(env)


def _nvidia(env: Mapping[str, str]) -> Gpu | None:
    query = "--query-gpu=name,compute_cap,memory.total,driver_version"
    rows = re.findall(
        r"(?m)^(.+?), *(\d+)\.(\d+), *([^,]*), *(\S+)$",
        output_of(["nvidia-smi", query, "--format=csv,noheader,nounits"], env),
    )
    # nvidia-smi lists hidden devices too.
    if (visible := env.get(VISIBLE_GPUS["nvidia"])) is not None:
        names = [name for name in visible.split(",") if re.match(r"\d|GPU-|MIG-", name.strip())]
        rows = [rows[int(n) % len(rows) if n.strip().isdigit() else 0] for n in names] if rows else []
    if not rows:
        return None
    model, major, minor, mebibytes, driver = rows[0]
    memory = int(mebibytes) * 2**20 if mebibytes.isdigit() else None
    return Gpu("nvidia", model, f"sm_{major}{minor}", len(rows), memory_bytes=memory, driver=driver)


def _amd(env: Mapping[str, str]) -> Gpu | None:
    blocks = re.split(r"(?m)^Agent \d+\s*$", output_of(["rocminfo"], env))
    agents = [dict(reversed(re.findall(r"(?m)^\s*([\w ]+):[ \t]*(.*?)\s*$", block))) for block in blocks]
    gpus = [agent for agent in agents if agent.get("Name", "").startswith("gfx")]
    if not gpus:
        return None
    units = gpus[0].get("Compute Unit", "")
    model, architecture = gpus[0].get("Marketing Name", ""), gpus[0]["Name"]
    return Gpu("amd", model, architecture, len(gpus), compute_units=int(units) if units.isdigit() else None)


def gpu_cache_bytes(vendor: str, env: Mapping[str, str]) -> int:
    """The size of the first GPU's L2 cache, or 0."""
    if vendor == "amd":
        match = re.search(r"(?s)Name: +gfx.*?L2: +(\d+)\S* KB", output_of(["rocminfo"], env))
        return int(match[1]) * 1024 if match else 0
    size = ctypes.c_int(0)
    with contextlib.suppress(OSError):
        driver = ctypes.CDLL("libcuda.so.1")
        if not driver.cuInit(0):
            driver.cuDeviceGetAttribute(ctypes.byref(size), _CUDA_L2_SIZE, 0)
    return size.value


def output_of(command: Sequence[str], env: Mapping[str, str], timeout: float = 60) -> str:
    """Both streams of a short command. Empty if it is missing, fails or hangs."""
    try:
        done = subprocess.run(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
