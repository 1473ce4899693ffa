"""likwid-topology, as text or CSV: cores, caches, NUMA domains and GPUs."""

import re
from dataclasses import replace
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.hardware import Cpu, Gpu, Hardware
from perfsweep.readers.cpu.likwid.processor import named_processor, split_field
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading, Record
from perfsweep.readers.text import numbered_lines

_COUNTS = ("Sockets", "Cores per socket", "Threads per core", "NUMA domains", "GPU count", "Number of SPs")
_SIZE = re.compile(r"(\S+) ([kMG])B")
#: LIKWID's kB are 1024 bytes.
_POWERS = {"k": 2**10, "M": 2**20, "G": 2**30}


def _read(path: Path) -> Reading:
    fields, sizes, last = _fields(path)
    numbers = Numbers(path, [text.partition(" ")[0] for text, _ in sizes.values()], assume=".")
    counts = {
        name: int(fields[name]) for name in _COUNTS if re.fullmatch(r"[0-9]{1,6}", fields.get(name, ""))
    }
    if not {"Sockets", "Cores per socket"} <= counts.keys():
        raise FormatError(
            "the topology is cut short", file=path, line=last, remedy="Run likwid-topology again."
        )
    size_bytes = {
        name: round(numbers.parse(size[1], line) * _POWERS[size[2]])
        for name, (text, line) in sizes.items()
        if (size := _SIZE.fullmatch(text))
    }
    cpu = replace(
        named_processor(fields) or Cpu(),
        cores=counts["Sockets"] * counts["Cores per socket"],
        threads_per_core=counts.get("Threads per core"),
        sockets=counts["Sockets"],
        numa_domains=counts.get("NUMA domains"),
        cache_bytes={
            f"l{level}": size_bytes[key] for level in "123" if (key := f"L{level} size") in size_bytes
        },
    )
    records = [Record("program", "", name, float(count), "count") for name, count in counts.items()]
    records += [Record("program", "", name, float(size), "bytes") for name, size in size_bytes.items()]
    return Reading("likwid-topology", records, hardware=Hardware(cpu, _gpu(fields, counts, size_bytes)))


def _fields(path: Path) -> tuple[dict[str, str], dict[str, tuple[str, int]], int]:
    """Each field's first value; the sizes, with their lines; and the number of lines."""
    fields: dict[str, str] = {}
    sizes: dict[str, tuple[str, int]] = {}
    level, number = "", 0
    for number, line in numbered_lines(path):
        if not (found := split_field(line)):
            continue
        name, text = found
        fields.setdefault(name, text)
        if name == "Level":
            level = text
        elif name in ("Size", "Memory"):
            sizes.setdefault(f"L{level} size" if name == "Size" else "GPU memory", (text, number))
    return fields, sizes, number


def _gpu(fields: dict[str, str], counts: dict[str, int], size_bytes: dict[str, int]) -> Gpu | None:
    if not counts.get("GPU count"):
        return None
    model = fields.get("Name", "")
    is_amd = bool(re.search(r"AMD|Instinct|Radeon|gfx", model)) or "Compute capability" not in fields
    return Gpu(
        vendor="amd" if is_amd else "nvidia",
        model=model,
        architecture="" if is_amd else f"sm_{re.sub('[.,]', '', fields['Compute capability'])}",
        count=counts["GPU count"],
        compute_units=counts.get("Number of SPs"),
        memory_bytes=size_bytes.get("GPU memory"),
    )


def _recognises(path: Path, head: str) -> bool:
    # A job script often prints the topology first, and measures afterwards.
    return "Hardware Thread Topology" in head and "CPU clock:" not in head


LIKWID_TOPOLOGY = Reader("likwid-topology", _recognises, _read)
