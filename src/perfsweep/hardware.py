"""What a machine is made of, and how fast it can go. A field that nobody reported is empty or None."""

from dataclasses import dataclass, field
from typing import Literal

Device = Literal["cpu", "gpu"]
CeilingName = Literal["l1", "l2", "l3", "memory", "fp64", "fp32", "host_device", "launch_latency"]


@dataclass(frozen=True)
class Cpu:
    model: str = ""
    #: LIKWID's short name, such as zen3, ICX, SPR or nvidia_grace.
    architecture: str = ""
    #: Physical cores in the node.
    cores: int | None = None
    threads_per_core: int | None = None
    sockets: int | None = None
    numa_domains: int | None = None
    #: The size of one instance of each data cache: l1, l2, l3.
    cache_bytes: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Gpu:
    #: nvidia, amd or intel.
    vendor: str = ""
    model: str = ""
    #: As compilers spell it: sm_90, gfx90a.
    architecture: str = ""
    count: int | None = None
    #: Compute units (AMD) or multiprocessors (NVIDIA).
    compute_units: int | None = None
    memory_bytes: int | None = None
    driver: str = ""


@dataclass(frozen=True)
class Hardware:
    cpu: Cpu | None = None
    gpu: Gpu | None = None


@dataclass(frozen=True)
class Ceiling:
    """One roof: bytes/s for a memory level or the host link, flop/s for a precision, seconds for latency."""

    device: Device
    name: CeilingName
    value: float
    #: measured, likwid-bench, rocprof-compute or data sheet.
    origin: str
    #: How many cores reached it. None for a GPU.
    cores: int | None = None
