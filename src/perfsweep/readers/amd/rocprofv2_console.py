"""What rocprofv2 prints without an output file: a line of `Key(value)` pairs for each dispatch."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.amd.counters import field_of
from perfsweep.readers.amd.dispatches import Dispatch, dispatch_batches
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reading
from perfsweep.readers.text import numbered_lines
from perfsweep.readers.traces.trace import Trace, trace_reader

_START = re.compile(r"Dispatch_ID\(\d+\), GPU_ID\(")
_KERNEL = re.compile(r'Kernel_Name\("(.*)"\)')
_PAIR = re.compile(r"\b([\w\[\]]{1,80})\(([-\d.,e+]+)\)")


def _dispatches(path: Path) -> Iterator[Dispatch]:
    numbers = Numbers(path, assume=".")
    for number, line in numbered_lines(path):
        if not (start := _START.search(line)):
            continue
        if not (kernel := _KERNEL.search(line)) or not line.rstrip(" ,").endswith(")"):
            raise FormatError(
                "the dispatch is cut short", file=path, line=number, remedy="Copy the log again."
            )
        pairs = _PAIR.findall(line[start.start() : kernel.start()] + line[kernel.end() :])
        fields = {field: numbers.integer(text, number) for key, text in pairs if (field := field_of(key))}
        counters = {key: numbers.parse(text, number) for key, text in pairs if not field_of(key)}
        yield Dispatch("kernel", kernel[1], fields, counters)


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Trace]:
    counted = bool(next(_dispatches(path)).counters)
    yield Trace(Reading("rocprofv2", counted=counted), dispatch_batches(_dispatches(path)))


ROCPROFV2_CONSOLE = trace_reader("rocprofv2 console", lambda path, head: bool(_START.search(head)), _open)
