"""The reports of `nsys stats`: summaries of kernels, copies, API calls and ranges, and the GPU trace."""

import contextlib
import functools
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.hardware import Gpu, Hardware
from perfsweep.readers.numbers import Numbers, is_number
from perfsweep.readers.nvidia.nsys_tables import HEADER_CLUE, Header, Row, table_rows
from perfsweep.readers.records import Kind, Reading, Record
from perfsweep.readers.tally import Tally, subject
from perfsweep.readers.traces.batches import UNKNOWN, Operation, batched
from perfsweep.readers.traces.counters import shape
from perfsweep.readers.traces.program import program_totals
from perfsweep.readers.traces.trace import Trace, trace_reader
from perfsweep.readers.units import to_base

_TITLE_UNIT = re.compile(r"\((?:.* in )?(nanoseconds|\w*i?B|bytes)\)")
_SYNONYMS = {
    **dict.fromkeys(("Instances", "Num Calls", "Operations", "Count"), "Calls"),
    **dict.fromkeys(("Operation", "Range"), "Name"),
    **{"Minimum": "Min", "Maximum": "Max", "Thru": "Throughput"},
}
_CATEGORIES: dict[str, Kind] = {"CUDA_KERNEL": "kernel", "MEMORY_OPER": "transfer", "CUDA_API": "api"}
_SKIPPED = re.compile(r"SKIPPED: .* does not contain CUDA (kernel|trace) data")
#: The rows that decide a table's decimal mark.
_SAMPLE_ROWS = 100


class _Cells:
    """One row, by the columns' present-day names, with values in base units."""

    def __init__(self, row: Row, numbers: Numbers) -> None:
        self.row, self._numbers, self.columns = row, numbers, _columns(row.header)

    def text(self, name: str) -> str:
        return self.row.cells[self.columns[name][0]] if name in self.columns else ""

    def unit(self, name: str) -> str:
        return self.columns[name][1]

    def value(self, name: str) -> float | None:
        value = self._numbers.optional(self.text(name), self.row.line)
        return None if value is None else to_base(value, self.unit(name))[0]

    def required(self, name: str) -> float:
        return to_base(self._numbers.parse(self.text(name), self.row.line), self.unit(name))[0]


@functools.lru_cache(maxsize=64)
def _columns(header: Header) -> dict[str, tuple[int, str]]:
    """Each column's position and unit."""
    found = _TITLE_UNIT.search(header.title)
    size_unit = found[1] if found and found[1] != "nanoseconds" else "KiB"
    implied = {"Total Time": "ns", "Min": "ns", "Max": "ns", "Total": size_unit}
    columns = {}
    for position, title in enumerate(header.names):
        name, _, unit = (part.strip(" )") for part in title.partition("("))
        name = _SYNONYMS.get(name, name)
        columns[name] = position, (unit or implied.get(name, "")).replace("ps", "/s")
    return columns


def _cells(path: Path) -> Iterator[_Cells]:
    for header, rows in itertools.groupby(table_rows(path), lambda row: row.header):
        sample = list(itertools.islice(rows, _SAMPLE_ROWS))
        counts = [position for name, (position, _) in _columns(header).items() if name == "Calls"]
        whole = (row.cells[position] for row in sample for position in counts)
        words = {cell for row in sample for cell in row.cells[:-1]}
        numbers = Numbers(path, words, whole=whole, assume=header.decimal or _likely_mark(sample[0]))
        yield from (_Cells(row, numbers) for row in itertools.chain(sample, rows))


def _likely_mark(row: Row) -> str | None:
    """A summary's first column is a share or a size, which nsys prints with decimals."""
    marks = re.findall("[.,]", row.cells[0]) if is_number(row.cells[0]) else []
    return marks[-1] if marks and "Start" not in _columns(row.header) else None


def _is_trace(cells: _Cells) -> bool:
    return "GrdX" in cells.columns and "Start" in cells.columns


def _kind(cells: _Cells) -> Kind | None:
    """Told by the columns, since ranks that share a log put their tables under each other's titles."""
    names, columns = set(cells.row.header.names), cells.columns
    if not {"Name", "Calls"} <= columns.keys() or not columns.keys() & {"Total Time", "Total"}:
        return None
    if "Category" in names:
        return _CATEGORIES.get(cells.text("Category"))
    if cells.text("Name").startswith("[CUDA "):
        return "transfer"
    if "Range" in names:
        return "region"
    if "Total Time" not in columns:
        return None
    is_mpi = cells.text("Name").startswith("MPI_")
    return "kernel" if "Instances" in names and not is_mpi else "api"


def _summaries(path: Path, reading: Reading) -> list[Record]:
    """Different reports can list the same kernel: the first counts. Repeats of a report are added up."""
    tallies: dict[tuple[str, ...], Tally] = defaultdict(Tally)
    kernel_tables: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for cells in _cells(path):
        if not (kind := _kind(cells)):
            continue
        figures: dict[str, float | None] = {"calls": cells.required("Calls")}
        if "Total Time" in cells.columns:
            figures["time"] = cells.required("Total Time")
        else:
            figures["bytes"] = cells.required("Total")
        if kind == "kernel":
            figures |= {"shortest_call": cells.value("Min"), "longest_call": cells.value("Max")}
            kernel_tables[cells.row.header.names].add(cells.row.header.line)
        if not cells.row.is_ended:
            reading.warnings.append(f"Line {cells.row.line} has no line end, so its name may be cut short.")
        # In newer versions a range's name starts with its domain and a colon, even if the domain has no name.
        name = cells.text("Name")
        label = name.removeprefix(":") if kind == "region" else ""
        tallies[cells.row.header.names].add(subject(kind, name, label=label), **figures)
    if (tables := max(map(len, kernel_tables.values()), default=0)) > 1:
        reading.warnings.append(
            f"The file holds {tables} kernel summaries, of ranks or runs. They are added up."
        )
    records: dict[tuple[str, str, str], Record] = {}
    for record in itertools.chain.from_iterable(tally.records() for tally in tallies.values()):
        records.setdefault((record.kind, record.region, record.metric), record)
    return list(records.values())


def _operations(path: Path, reading: Reading) -> Iterator[Operation]:
    models: Counter[str] = Counter()
    for cells in filter(_is_trace, _cells(path)):
        start = round(cells.required("Start") * 1e9)
        seconds = cells.required("Duration")
        models[cells.text("Device")] += 1
        device = re.search(r"\((\d{1,4})\)$", cells.text("Device"))
        operation = Operation("kernel", cells.text("Name"), start, start + round(seconds * 1e9))
        stream = cells.value("Strm")
        operation = operation._replace(
            device=int(device[1]) if device else UNKNOWN, stream=UNKNOWN if stream is None else int(stream)
        )
        yield _copy(operation, cells, seconds) if cells.value("GrdX") is None else _launch(operation, cells)
    if models:
        model = re.sub(r" \(\d+\)$", "", models.most_common(1)[0][0])
        reading.hardware = Hardware(gpu=Gpu("nvidia", model))


def _copy(operation: Operation, cells: _Cells, seconds: float) -> Operation:
    size, rate = cells.value("Bytes"), cells.value("Throughput")
    # In megabytes with three decimals a small copy has no size left, but its rate still tells it.
    if size is not None and rate and cells.unit("Bytes") not in ("", "B"):
        half_a_digit = to_base(0.0005, cells.unit("Bytes"))[0]
        size = rate * seconds if abs(rate * seconds - size) <= half_a_digit else size
    pageable = "Pageable" in (cells.text("SrcMemKd"), cells.text("DstMemKd"))
    return operation._replace(
        kind="transfer", bytes=UNKNOWN if size is None else round(size), pageable=pageable
    )


def _launch(operation: Operation, cells: _Cells) -> Operation:
    blocks, threads = (math.prod(cells.required(part + axis) for axis in "XYZ") for part in ("Grd", "Blk"))
    values = {
        shape("grid_threads"): blocks * threads,
        shape("block_threads"): threads,
        shape("registers"): cells.value("Reg/Trd") or math.nan,
    }
    return operation._replace(values=values)


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Trace]:
    reading = Reading("nsys")
    summaries = _summaries(path, reading)
    # A printed trace may be cut or rounded, so it serves only where no summary covers the GPU.
    summarised = any(record.kind in ("kernel", "transfer") for record in summaries)
    if not (summaries or any(map(_is_trace, _cells(path)))):
        remedy = "Use the reports cuda_gpu_kern_sum or cuda_gpu_trace, or read the SQLite export."
        raise FormatError("nsys reported no kernels, copies, API calls or ranges", file=path, remedy=remedy)
    reading.records = program_totals(summaries) + summaries
    yield Trace(reading, () if summarised else batched(_operations(path, reading)))


def _recognises(path: Path, head: str) -> bool:
    if _SKIPPED.search(head) or re.search(
        r"Executing '\w+' stats report|Generating CUDA \w+ Statistics", head
    ):
        return True
    neighbours = r"Time ?\(%\)|Instances|Num Calls|CorrId|Med \(|Operations"
    nearby = (head[max(found.start() - 80, 0) : found.end() + 80] for found in HEADER_CLUE.finditer(head))
    return any(re.search(neighbours, text) for text in nearby)


NSYS_STATS = trace_reader("nsys stats", _recognises, _open)
