"""What every reader returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from perfsweep.hardware import Ceiling, Hardware
from perfsweep.readers.stacks import Stack

Kind = Literal["program", "region", "kernel", "transfer", "api", "remark"]


@dataclass(slots=True)
class Record:
    """One number, or one remark: a row of the measurements table."""

    kind: Kind
    #: The name as the tool printed it; call paths joined by " > ". Empty for the whole program.
    region: str
    #: The tool's own name for the number.
    counter: str
    #: In base units: seconds, bytes, flop, counts; ratios as fractions. None for text.
    value: float | None
    #: s, bytes, flop, count, fraction, J, Hz, or a quotient such as bytes/s.
    unit: str = ""
    #: Our name for it, from knowledge/metrics, if the reader knows it without arithmetic.
    metric: str = ""
    #: The readable name that matches a kernel across tools. Filled from `region` when left empty.
    label: str = ""
    rank: int | None = None
    thread: int | None = None
    device: int | None = None
    #: file:line
    location: str = ""
    detail: str = ""
    #: How many kernel launches stand behind the value. Counter passes often see only a few.
    launches: int | None = None
    #: Whether the value is a total over those launches, or their mean.
    aggregate: Literal["sum", "mean"] = "sum"
    #: A GPU counter's `value` is the plain mean, as in the vendors' own summaries. Metrics are derived from
    #: this one, which weights each launch by its time.
    weighted: float | None = None


@dataclass
class Reading:
    """The content of one file or database folder."""

    #: Who measured it: nsys, ncu, rocprof, rocprofv3, likwid, perf, ftn...
    tool: str
    records: list[Record] = field(default_factory=list)
    source: str = ""
    #: Doubts about the data, as sentences.
    warnings: list[str] = field(default_factory=list)
    hardware: Hardware = field(default_factory=Hardware)
    ceilings: list[Ceiling] = field(default_factory=list)
    #: Settings that a runtime displayed (OMP_DISPLAY_ENV, MPICH), and the tool's version.
    provenance: dict[str, str] = field(default_factory=dict)
    #: True if kernels ran under counters, so that their times serve only that pass's own rates.
    counted: bool = False
    #: True if the file has a start and an end for each GPU operation.
    has_timeline: bool = False
    #: Which execution of a study the file belongs to. Empty for an import.
    execution: str = ""
    #: Of the first thread of each process, if the file has call chains.
    stacks: list[Stack] = field(default_factory=list)


class Event(NamedTuple):
    """One GPU operation or marked range of a trace. Times are nanoseconds on the trace's own clock."""

    kind: Literal["kernel", "transfer", "region"]
    name: str
    start: int
    end: int
    device: int | None = None
    stream: int | None = None
    bytes: int | None = None


@dataclass(frozen=True)
class Reader:
    """One format. `recognises` gets the path and the decoded start of the file (empty for a folder)."""

    name: str
    recognises: Callable[[Path, str], bool]
    read: Callable[[Path], Reading]
    #: Streams the trace in order of start time, for formats that hold one.
    events: Callable[[Path], Iterator[Event]] | None = None
