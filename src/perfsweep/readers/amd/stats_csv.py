"""The statistics files of rocprof and rocprofv3. Kernels, copies, API calls and markers share one header."""

import re
from pathlib import Path

from perfsweep.readers.delimited import Table, has_header, is_total_label
from perfsweep.readers.records import Kind, Reader, Reading
from perfsweep.readers.tally import Tally, subject
from perfsweep.readers.traces.program import program_totals

#: What every name of such a file looks like. The totals of whole domains count as API calls.
_BY_CONTENT: dict[Kind, re.Pattern[str]] = {
    "transfer": re.compile(r"async-copy|Copy(Host|Device)To\w+|FillBuffer|MEMORY_COPY_\w+"),
    "api": re.compile(
        r"(__)?hip[A-Z_]\w*|(hsa|omp|ompt)_\w+|(nccl|roctx|rocDec|rocJpeg)[A-Z]\w*|\w+_API(_EXT)?"
        r"|KERNEL_DISPATCH|MEMORY_COPY|(MEMORY_ALLOCATION|SCRATCH_MEMORY)\w*"
    ),
}
_BY_FILE_NAME: dict[Kind, str] = {
    "region": r"(marker(_api)?|roctx)_stats|markers?_summary",
    "transfer": r"copy_stats|cop(y|ies)_summary",
    "api": r"(hip|hsa|api|domain)_stats|(hip|hsa|api|domain|rccl|allocations?|scratch_memory)_summary",
    "kernel": r"kernel_stats",
}

_Row = tuple[int, dict[str, str]]


def _is_header(cells: list[str]) -> bool:
    return {"Name", "Calls", "TotalDurationNs"} <= set(cells)


def kind_of(title: str, names: list[str]) -> Kind:
    by_content = (kind for kind, pattern in _BY_CONTENT.items() if all(map(pattern.fullmatch, names)))
    by_name = (kind for kind, pattern in _BY_FILE_NAME.items() if re.search(pattern, title))
    if any(name.endswith((".kd", ".kd]", ".kd)")) for name in names):
        return "kernel"
    return next(by_content, None) or next(by_name, "kernel")


def _without_total(table: Table, rows: list[_Row]) -> list[_Row]:
    """A marked range can be called Total too, but it is not the exact sum of the rows above it."""
    if len(rows) < 2 or not is_total_label(rows[-1][1]["Name"]):
        return rows
    *parts, last = (table.numbers.parse(row["TotalDurationNs"], line) for line, row in rows)
    return rows[:-1] if last == sum(parts) else rows


def _read(path: Path) -> Reading:
    table = Table(path, _is_header)
    rows = _without_total(table, list(table.dicts()))
    kind, tally = kind_of(path.name, [row["Name"] for _, row in rows]), Tally()
    reading = Reading("rocprofv3" if "StdDev" in table.header else "rocprof", warnings=table.warnings)
    times = {"time": "TotalDurationNs"}
    if kind == "kernel" and {"MinNs", "MaxNs", "StdDev"} <= set(table.header):
        times |= {"shortest_call": "MinNs", "longest_call": "MaxNs", "call_deviation": "StdDev"}
    for line, row in rows:
        figures = {metric: table.numbers.parse(row[column], line) / 1e9 for metric, column in times.items()}
        if figures["time"] < 0:
            reading.warnings.append(f"Line {line} has a negative time, which is left out.")
            figures = {}
        tally.add(subject(kind, row["Name"]), calls=table.numbers.parse(row["Calls"], line), **figures)
    if not rows:
        reading.warnings.append("The table has no rows: nothing of its kind was traced.")
    reading.records = program_totals(tally.records()) + tally.records()
    return reading


STATS_CSV = Reader(
    "rocprof statistics", lambda path, head: has_header(head, _is_header, "TotalDurationNs"), _read
)
