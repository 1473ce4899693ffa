"""Descriptions of a node: rocminfo, rocprofv3's agent_info, and rocprof-compute's sysinfo and roofline."""

import re
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from perfsweep.errors import FormatError
from perfsweep.hardware import Ceiling, CeilingName, Cpu, Gpu, Hardware
from perfsweep.readers.delimited import HeaderTest, Table, has_header
from perfsweep.readers.records import Reader, Reading, Record
from perfsweep.readers.text import read_text

_CEILINGS: dict[str, CeilingName] = {
    "HBMBw": "memory",
    "MALLBw": "l3",
    "L2Bw": "l2",
    "L1Bw": "l1",
    "FP32Flops": "fp32",
    "FP64Flops": "fp64",
}
#: Columns of sysinfo.csv, as they are called now and in Omniperf 1.
_SYSINFO = {
    "architecture": ("gpu_arch", "gpu_soc"),
    "model": ("gpu_model", "name"),
    "units": ("cu_per_gpu", "numCU"),
    "cpu": ("cpu_model", "host_cpu"),
    "rocm": ("rocm_version", "host_rocmver"),
}


class Agent(NamedTuple):
    is_gpu: bool
    #: A GPU's is its architecture.
    name: str
    product: str
    compute_units: int | None = None
    memory_bytes: int | None = None


def describe_agents(agents: Iterable[Agent]) -> Hardware:
    """The largest GPU stands for the node's, since a processor's built-in graphics are an agent too."""
    agents = list(agents)
    gpus = [agent for agent in agents if agent.is_gpu]
    cpu = next((Cpu(agent.product or agent.name) for agent in agents if not agent.is_gpu), None)
    if not gpus:
        return Hardware(cpu)
    best = max(gpus, key=lambda agent: agent.compute_units or 0)
    count = sum(agent.name == best.name for agent in gpus)
    return Hardware(cpu, Gpu("amd", best.product, best.name, count, best.compute_units, best.memory_bytes))


def _machine_reading(tool: str, hardware: Hardware) -> Reading:
    """With the description as records too, so that `perfsweep read` shows it."""
    reading = Reading(tool, hardware=hardware)
    for part, described in (("cpu", hardware.cpu), ("gpu", hardware.gpu)):
        for name, value in vars(described).items() if described else ():
            if value and isinstance(value, int):
                unit = "bytes" if name.endswith("bytes") else "count"
                reading.records.append(Record("program", "", f"{part}_{name}", value, unit, aggregate="mean"))
            elif value:
                reading.records.append(Record("program", "", f"{part}_{name}", None, detail=value))
    return reading


def _read_rocminfo(path: Path) -> Reading:
    agents = []
    for section in re.split(r"(?m)^Agent \d+\s*$", read_text(path))[1:]:
        # Name and other keys recur further down, in the blocks on memory pools and instruction sets.
        pairs = re.findall(r"(?m)^ *(\w[\w ]*): *(.*)$", section)
        first = {key: value.strip(" \\") for key, value in reversed(pairs)}
        pool = re.search(r"Segment: +GLOBAL.*\n *Size: +(\d+)\S* KB", section)
        units = re.match(r"\d+", first.get("Compute Unit", ""))
        if first.get("Device Type") in ("CPU", "GPU"):
            agent = Agent(
                first["Device Type"] == "GPU", first.get("Name", ""), first.get("Marketing Name", "")
            )
            sizes = int(units[0]) if units else None, int(pool[1]) * 1024 if pool else None
            agents.append(agent._replace(compute_units=sizes[0], memory_bytes=sizes[1]))
    if not agents:
        raise FormatError("rocminfo lists no agent", file=path, remedy="Run it again on a GPU node.")
    return _machine_reading("rocminfo", describe_agents(agents))


def _rows(path: Path, is_header: HeaderTest) -> tuple[Table, list[tuple[int, dict[str, str]]]]:
    table = Table(path, is_header)
    if not (rows := list(table.dicts())):
        raise FormatError("the table has no rows", file=path, line=table.header_line, remedy="Copy it again.")
    return table, rows


def _is_agent_header(cells: list[str]) -> bool:
    return {"Agent_Type", "Cu_Count", "Name"} <= set(cells)


def _read_agents(path: Path) -> Reading:
    table, rows = _rows(path, _is_agent_header)
    agents = (
        Agent(
            r["Agent_Type"] == "GPU",
            r["Name"],
            r.get("Product_Name", ""),
            table.numbers.integer(r["Cu_Count"], n),
        )
        for n, r in rows
    )
    return _machine_reading("rocprofv3", describe_agents(agents))


def _is_sysinfo_header(cells: list[str]) -> bool:
    return "ip_blocks" in cells and any(name in cells for name in _SYSINFO["architecture"])


def _read_sysinfo(path: Path) -> Reading:
    table, rows = _rows(path, _is_sysinfo_header)
    line, row = rows[0]
    given = {field: row.get(new) or row.get(old, "") for field, (new, old) in _SYSINFO.items()}
    units = table.numbers.integer(given["units"], line) if given["units"] else None
    gpu = Gpu("amd", given["model"].upper(), given["architecture"], compute_units=units)
    reading = _machine_reading("rocprof-compute", Hardware(Cpu(given["cpu"]) if given["cpu"] else None, gpu))
    reading.provenance = {"ROCm version": given["rocm"]} if given["rocm"] else {}
    return reading


def _is_roofline_header(cells: list[str]) -> bool:
    return {"device", "HBMBw"} <= set(cells)


def _read_roofline(path: Path) -> Reading:
    """The file has no units: rates are in GB/s and Gflop/s. The median device gives the ceilings."""
    table, rows = _rows(path, _is_roofline_header)
    reading = Reading("rocprof-compute", warnings=table.warnings)
    for column in table.header:
        if not (rate := re.search(r"(Bw|Flops|Ops)$", column)):
            continue
        unit = {"Bw": "bytes/s", "Flops": "flop/s", "Ops": "count/s"}[rate[1]]
        values = []
        for line, row in rows:
            # Zero stands for a precision that the chip lacks.
            if value := table.numbers.optional(row[column], line):
                values.append(value * 1e9)
                device = table.numbers.integer(row["device"], line)
                reading.records.append(
                    Record("program", "", column, values[-1], unit, device=device, aggregate="mean")
                )
        if values and column in _CEILINGS:
            reading.ceilings.append(
                Ceiling("gpu", _CEILINGS[column], statistics.median(values), "rocprof-compute")
            )
    return reading


READERS = [
    Reader("rocminfo", lambda path, head: "HSA Agents" in head and "Device Type:" in head, _read_rocminfo),
    Reader(
        "rocprofv3 agents", lambda path, head: has_header(head, _is_agent_header, "Agent_Type"), _read_agents
    ),
    Reader(
        "rocprof-compute sysinfo",
        lambda path, head: has_header(head, _is_sysinfo_header, "ip_blocks"),
        _read_sysinfo,
    ),
    Reader(
        "rocprof-compute roofline",
        lambda path, head: has_header(head, _is_roofline_header, "HBMBw"),
        _read_roofline,
    ),
]
