"""The Chrome trace that rocprof writes as results.json. Each of its "processes" is a lane, such as GPU0."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.readers.amd.counters import field_of
from perfsweep.readers.amd.dispatches import Dispatch, dispatch_batches
from perfsweep.readers.records import Reading
from perfsweep.readers.text import open_text
from perfsweep.readers.traces.batches import OperationKind
from perfsweep.readers.traces.trace import Trace, trace_reader

_LANES: dict[OperationKind, str] = {
    "kernel": r"GPU ?\d*",
    "transfer": "COPY",
    "api": r"CPU( \w+ API)?",
    "region": "Markers and Ranges",
}
#: rocprof's own numbering, for a file that has lost the events that name the lanes.
_FIRST_GPU_LANE = 6
_NUMBERED_LANES = {"0": "Markers and Ranges", "1": "COPY", "2": "CPU HIP API", "3": "CPU HSA API"}
_NUMBERED_LANES |= {str(_FIRST_GPU_LANE + gpu): f"GPU{gpu}" for gpu in range(32)}
_OPENING = re.compile(r'"traceEvents"\s*:\s*\[')
_WHOLE = re.compile(r"[0-9]{1,20}")
_BETWEEN = re.compile(r"[\s,]*")
_CHUNK_CHARACTERS = 2**20
_REMEDY = "Copy it again."
_LATEST_MICROSECOND = 2**62 / 1000


class _Event(msgspec.Struct):
    ph: str = ""
    name: str = ""
    #: Other tools that write this format give their operations a category. rocprof does not.
    cat: str = ""
    pid: int | str = ""
    #: Microseconds, as numbers or as text.
    ts: float = 0.0
    dur: float = 0.0
    args: dict[str, Any] | None = None


def _integer(digits: str) -> float:
    """int() refuses thousands of digits with an error that names no place."""
    return int(digits) if _WHOLE.fullmatch(digits) else float(digits)


def _events(path: Path) -> Iterator[_Event]:
    """One at a time: these files reach gigabytes."""
    decoder = json.JSONDecoder(strict=False, parse_int=_integer)
    with open_text(path) as file:
        text, lines_before = file.read(_CHUNK_CHARACTERS), 0
        position = opening.end() if (opening := _OPENING.search(text)) else 0
        while True:
            position = gap.end() if (gap := _BETWEEN.match(text, position)) else position
            if text.startswith("]", position) or (not opening and position == len(text) < _CHUNK_CHARACTERS):
                return
            try:
                event, position = decoder.raw_decode(text, position)
                yield msgspec.convert(event, _Event, strict=False)
            except (msgspec.ValidationError, RecursionError) as error:
                line = lines_before + text.count("\n", 0, position) + 1
                raise FormatError(
                    f"not a trace event ({error})", file=path, line=line, remedy=_REMEDY
                ) from error
            except json.JSONDecodeError as error:
                if len(text) - position > limits.LINE_BYTES or not (more := file.read(_CHUNK_CHARACTERS)):
                    cause, line = (
                        f"the trace is cut short or damaged ({error.msg})",
                        lines_before + error.lineno,
                    )
                    raise FormatError(cause, file=path, line=line, remedy=_REMEDY) from error
                lines_before += text.count("\n", 0, position)
                text, position = text[position:] + more, 0


def _dispatches(path: Path) -> Iterator[Dispatch]:
    lanes, found = dict[str, str](), False
    for event in _events(path):
        arguments = event.args or {}
        if event.ph == "M" and event.name == "process_name":
            lanes[str(event.pid)] = str(arguments.get("name"))
        elif event.ph == "X":
            lane = lanes.get(str(event.pid)) or ("" if event.cat else _NUMBERED_LANES.get(str(event.pid), ""))
            if kind := next((kind for kind, pattern in _LANES.items() if re.fullmatch(pattern, lane)), None):
                found = True
                yield _dispatch(kind, lane, event, arguments)
    if not found:
        remedy = "Check that it comes from rocprof, run with --hip-trace, --hsa-trace or --sys-trace."
        raise FormatError("the trace holds no GPU operation or API call", file=path, remedy=remedy)


def _dispatch(kind: OperationKind, lane: str, event: _Event, arguments: dict[str, Any]) -> Dispatch:
    # The event's own times are cut to microseconds, so those among its arguments replace them.
    start, duration = (
        round(us * 1000) if abs(us) < _LATEST_MICROSECOND else -1 for us in (event.ts, event.dur)
    )
    fields: dict[str, float] = {"start": start, "end": start + duration}
    if gpu := re.fullmatch(r"GPU ?(\d{1,18})", lane):
        fields["device"] = int(gpu[1])
    for name, value in arguments.items():
        if (field := field_of(name)) and _WHOLE.fullmatch(str(value)):
            fields[field] = int(value)
    name = arguments.get("KernelName") or arguments.get("Name") or event.name
    return Dispatch(kind, str(name), fields)


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Trace]:
    yield Trace(Reading("rocprof"), dispatch_batches(_dispatches(path)))


def _recognises(path: Path, head: str) -> bool:
    if '"schemaVersion"' in head[:200]:
        # PyTorch's profiler, whose lanes have the names of rocprof's but other contents.
        return False
    return head.lstrip().startswith("{") and bool(_OPENING.search(head) or '"process_name"' in head[:200])


ROCPROF_JSON = trace_reader("rocprof JSON trace", _recognises, _open)
