"""rocprofv3's JSON output. Only the fields declared here are decoded, which saves most of the memory."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from perfsweep.errors import FormatError
from perfsweep.readers.amd.counters import describe
from perfsweep.readers.amd.dispatches import Dispatch, dispatch_batches
from perfsweep.readers.amd.machine import Agent, describe_agents
from perfsweep.readers.directions import TO_HOST, direction
from perfsweep.readers.records import Reading
from perfsweep.readers.text import open_text
from perfsweep.readers.traces.trace import Trace, trace_reader

_ROOT = "rocprofiler-sdk-tool"
_GPU_AGENT = 2


class _Id(Struct, frozen=True):
    handle: int = 0


class _Extent(Struct, frozen=True):
    x: int = 1
    y: int = 1
    z: int = 1


class _Launch(Struct, frozen=True):
    kernel_id: int = 0
    agent_id: _Id = _Id()
    queue_id: _Id = _Id()
    grid_size: _Extent = _Extent()
    workgroup_size: _Extent = _Extent()
    group_segment_size: int = 0
    private_segment_size: int = 0


class _Correlation(Struct, frozen=True):
    internal: int = 0


class _Timed(Struct):
    """A dispatch, a copy, an API call or a marker. `kind` and `operation` index the file's strings."""

    kind: int = 0
    operation: int = 0
    start_timestamp: int | None = None
    end_timestamp: int = 0
    correlation_id: _Correlation = _Correlation()
    dispatch_info: _Launch = _Launch()
    src_agent_id: _Id = _Id()
    dst_agent_id: _Id = _Id()
    bytes: int = -1


class _Value(Struct):
    counter_id: _Id
    value: float


class _Counted(Struct):
    dispatch_data: _Timed
    records: list[_Value] = []


class _Buffers(Struct):
    kernel_dispatch: list[_Timed] = []
    memory_copy: list[_Timed] = []
    hip_api: list[_Timed] = []
    hsa_api: list[_Timed] = []
    rccl_api: list[_Timed] = []
    marker_api: list[_Timed] = []


class _Callbacks(Struct):
    counter_collection: list[_Counted] = []


class _Strings(Struct):
    buffer_records: list[dict[str, Any]] = []
    marker_api: list[dict[str, Any]] = []


class _Process(Struct):
    agents: list[dict[str, Any]] = []
    counters: list[dict[str, Any]] = []
    kernel_symbols: list[dict[str, Any]] = []
    strings: _Strings = msgspec.field(default_factory=_Strings)
    buffer_records: _Buffers = msgspec.field(default_factory=_Buffers)
    callback_records: _Callbacks = msgspec.field(default_factory=_Callbacks)


class _Document(Struct):
    processes: list[_Process] | _Process = msgspec.field(name=_ROOT)


def _times(record: _Timed) -> dict[str, float]:
    return (
        {}
        if record.start_timestamp is None
        else {"start": record.start_timestamp, "end": record.end_timestamp}
    )


def _devices(process: _Process) -> dict[int, int]:
    """By handle, the numbers that the CSV files give the agents."""
    return {
        agent["id"]["handle"]: agent.get("logical_node_id", agent.get("node_id", -1))
        for agent in process.agents
    }


def _kernels(process: _Process) -> Iterator[Dispatch]:
    symbols, devices = {symbol["kernel_id"]: symbol for symbol in process.kernel_symbols}, _devices(process)
    counter_names = {counter["id"]["handle"]: counter["name"] for counter in process.counters}
    counted = process.callback_records.counter_collection
    for item in counted or (_Counted(record) for record in process.buffer_records.kernel_dispatch):
        launch = item.dispatch_data.dispatch_info
        symbol = symbols.get(launch.kernel_id, {})
        fields = _times(item.dispatch_data)
        fields |= {"device": devices.get(launch.agent_id.handle, -1), "queue": launch.queue_id.handle}
        fields |= {"shared": launch.group_segment_size, "scratch": launch.private_segment_size}
        for field, size in (("grid", launch.grid_size), ("block", launch.workgroup_size)):
            fields[field] = size.x * size.y * size.z
        if "arch_vgpr_count" in symbol:
            fields["vgpr"] = symbol["arch_vgpr_count"] + symbol.get("accum_vgpr_count", 0)
        # A counter has a record for each of its hardware instances.
        instances = defaultdict(list)
        for record in item.records:
            instances[counter_names[record.counter_id.handle]].append(record.value)
        counters = {
            n: sum(v) / (len(v) if describe(n).aggregate == "mean" else 1) for n, v in instances.items()
        }
        name = (
            symbol.get("formatted_kernel_name") or symbol.get("kernel_name") or f"kernel {launch.kernel_id}"
        )
        yield Dispatch("kernel", name, fields, counters)


def _other_operations(process: _Process) -> Iterator[Dispatch]:
    def operation(record: _Timed) -> str:
        return str(process.strings.buffer_records[record.kind]["operations"][record.operation])

    buffers, devices = process.buffer_records, _devices(process)
    for record in buffers.memory_copy:
        gpu = record.src_agent_id if direction(operation(record)) == TO_HOST else record.dst_agent_id
        fields = _times(record) | {"bytes": record.bytes, "device": devices.get(gpu.handle, -1)}
        yield Dispatch("transfer", operation(record), fields)
    for record in (*buffers.hip_api, *buffers.hsa_api, *buffers.rccl_api):
        yield Dispatch("api", operation(record), _times(record))
    messages = {entry["key"]: entry["value"] for entry in process.strings.marker_api}
    for record in buffers.marker_api:
        yield Dispatch(
            "region", messages.get(record.correlation_id.internal) or operation(record), _times(record)
        )


def _decode(path: Path) -> list[_Process]:
    with open_text(path) as file:
        text = file.read()
    try:
        processes = msgspec.json.decode(text, type=_Document, strict=False).processes
    except msgspec.DecodeError as error:
        offset = re.search(r"\(byte (\d+)\)", str(error))
        line = text.count("\n", 0, int(offset[1]) if offset else None) + 1
        raise FormatError(
            str(error), file=path, line=line, remedy="Copy it again, or use CSV output."
        ) from error
    return processes if isinstance(processes, list) else [processes]


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Trace]:
    processes = _decode(path)
    reading = Reading("rocprofv3", counted=any(p.callback_records.counter_collection for p in processes))
    reading.hardware = describe_agents(
        Agent(a.get("type") == _GPU_AGENT, a.get("name", ""), a.get("product_name", ""), a.get("cu_count"))
        for process in processes[:1]
        for a in process.agents
    )
    parts = (part(process) for process in processes for part in (_kernels, _other_operations))
    yield Trace(reading, dispatch_batches(dispatch for part in parts for dispatch in part))


ROCPROFV3_JSON = trace_reader("rocprofv3 JSON", lambda path, head: f'"{_ROOT}"' in head[:200], _open)
