"""rocprofv3's JSON output."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from perfsweep.errors import FormatError
from perfsweep.readers.amd.counters import describe
from perfsweep.readers.amd.dispatches import Dispatch, dispatch_batches
from perfsweep.readers.amd.machine import Agent, describe_agents
from perfsweep.readers.amd.rocprofv3_schema import ROOT, Counted, Document, Process, Symbol, Timed
from perfsweep.readers.directions import TO_HOST, direction
from perfsweep.readers.records import Reading
from perfsweep.readers.text import read_text
from perfsweep.readers.traces.batches import UNKNOWN
from perfsweep.readers.traces.trace import Trace, trace_reader

_GPU_AGENT = 2


def _times(record: Timed) -> dict[str, float]:
    return (
        {}
        if record.start_timestamp is None
        else {"start": record.start_timestamp, "end": record.end_timestamp}
    )


def _devices(process: Process) -> dict[int, int]:
    return {agent.id.handle: agent.logical_node_id for agent in process.agents}


def _kernels(process: Process) -> Iterator[Dispatch]:
    symbols, devices = {symbol.kernel_id: symbol for symbol in process.kernel_symbols}, _devices(process)
    counter_names = {counter.id.handle: counter.name for counter in process.counters}
    counted = process.callback_records.counter_collection
    for item in counted or (Counted(record) for record in process.buffer_records.kernel_dispatch):
        launch = item.dispatch_data.dispatch_info
        symbol = symbols.get(launch.kernel_id) or Symbol(launch.kernel_id)
        fields = _times(item.dispatch_data)
        fields |= {"device": devices.get(launch.agent_id.handle, UNKNOWN), "queue": launch.queue_id.handle}
        fields |= {"shared": launch.group_segment_size, "scratch": launch.private_segment_size}
        for field, size in (("grid", launch.grid_size), ("block", launch.workgroup_size)):
            fields[field] = size.x * size.y * size.z
        if symbol.arch_vgpr_count is not None:
            fields["vgpr"] = symbol.arch_vgpr_count + symbol.accum_vgpr_count
        # A counter has a record for each of its hardware instances.
        instances = defaultdict(list)
        for record in item.records:
            handle = record.counter_id.handle
            instances[counter_names.get(handle, f"COUNTER_{handle}")].append(record.value)
        counters = {
            n: sum(v) / (len(v) if describe(n).aggregate == "mean" else 1) for n, v in instances.items()
        }
        name = symbol.formatted_kernel_name or symbol.kernel_name or f"kernel {launch.kernel_id}"
        yield Dispatch("kernel", name, fields, counters)


def _other_operations(process: Process) -> Iterator[Dispatch]:
    kinds = enumerate(process.strings.buffer_records)
    names = {(number, i): name for number, kind in kinds for i, name in enumerate(kind.operations)}

    def operation(record: Timed) -> str:
        return names.get((record.kind, record.operation), f"operation {record.operation}")

    buffers, devices = process.buffer_records, _devices(process)
    for record in buffers.memory_copy:
        gpu = record.src_agent_id if direction(operation(record)) == TO_HOST else record.dst_agent_id
        fields = _times(record) | {"bytes": record.bytes, "device": devices.get(gpu.handle, UNKNOWN)}
        yield Dispatch("transfer", operation(record), fields)
    for record in (*buffers.hip_api, *buffers.hsa_api, *buffers.rccl_api):
        yield Dispatch("api", operation(record), _times(record))
    messages = {entry.key: entry.value for entry in process.strings.marker_api}
    for record in buffers.marker_api:
        yield Dispatch(
            "region", messages.get(record.correlation_id.internal) or operation(record), _times(record)
        )


def _decode(path: Path) -> list[Process]:
    text = read_text(path)
    try:
        processes = msgspec.json.decode(text, type=Document, strict=False).processes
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
        Agent(a.type == _GPU_AGENT, a.name, a.product_name, a.cu_count)
        for process in processes[:1]
        for a in process.agents
    )
    parts = (part(process) for process in processes for part in (_kernels, _other_operations))
    yield Trace(reading, dispatch_batches(dispatch for part in parts for dispatch in part))


ROCPROFV3_JSON = trace_reader("rocprofv3 JSON", lambda path, head: f'"{ROOT}"' in head[:200], _open)
