"""The parts of rocprofv3's JSON output that are read. Decoding only these saves most of the memory."""

import msgspec
from msgspec import Struct

from perfsweep.readers.traces.batches import UNKNOWN

ROOT = "rocprofiler-sdk-tool"


class Id(Struct, frozen=True):
    handle: int = 0


class Extent(Struct, frozen=True):
    x: int = 1
    y: int = 1
    z: int = 1


class Launch(Struct, frozen=True):
    kernel_id: int = 0
    agent_id: Id = Id()
    queue_id: Id = Id()
    grid_size: Extent = Extent()
    workgroup_size: Extent = Extent()
    group_segment_size: int = 0
    private_segment_size: int = 0


class Correlation(Struct, frozen=True):
    internal: int = 0


class Timed(Struct):
    """A dispatch, a copy, an API call or a marker. `kind` and `operation` index the file's strings."""

    kind: int = 0
    operation: int = 0
    start_timestamp: int | None = None
    end_timestamp: int = 0
    correlation_id: Correlation = Correlation()
    dispatch_info: Launch = Launch()
    src_agent_id: Id = Id()
    dst_agent_id: Id = Id()
    bytes: int = UNKNOWN


class Value(Struct):
    counter_id: Id
    value: float


class Counted(Struct):
    dispatch_data: Timed
    records: list[Value] = []


class Buffers(Struct):
    kernel_dispatch: list[Timed] = []
    memory_copy: list[Timed] = []
    hip_api: list[Timed] = []
    hsa_api: list[Timed] = []
    rccl_api: list[Timed] = []
    marker_api: list[Timed] = []


class Callbacks(Struct):
    counter_collection: list[Counted] = []


class Kind(Struct):
    operations: list[str] = []


class Message(Struct):
    key: int
    value: str


class Strings(Struct):
    buffer_records: list[Kind] = []
    marker_api: list[Message] = []


class Agent(Struct):
    id: Id
    type: int = 0
    name: str = ""
    product_name: str = ""
    cu_count: int | None = None
    #: The number that the CSV files give it.
    logical_node_id: int = UNKNOWN


class Counter(Struct):
    id: Id
    name: str


class Symbol(Struct):
    kernel_id: int
    kernel_name: str = ""
    formatted_kernel_name: str = ""
    arch_vgpr_count: int | None = None
    accum_vgpr_count: int = 0


class Process(Struct):
    agents: list[Agent] = []
    counters: list[Counter] = []
    kernel_symbols: list[Symbol] = []
    strings: Strings = msgspec.field(default_factory=Strings)
    buffer_records: Buffers = msgspec.field(default_factory=Buffers)
    callback_records: Callbacks = msgspec.field(default_factory=Callbacks)


class Document(Struct):
    processes: list[Process] | Process = msgspec.field(name=ROOT)
