"""The tables that `rocprofv3 --summary` prints."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Kind, Reader, Reading, Record
from perfsweep.readers.tally import Tally, subject
from perfsweep.readers.text import numbered_lines
from perfsweep.readers.traces.program import program_totals
from perfsweep.readers.units import to_base

_HEADER = re.compile(r"\| +NAME +\| +DOMAIN +\| +CALLS +\| +DURATION \((\w+)\) +\|")
_TITLE = re.compile(r"ROCPROFV3 (.{0,200})SUMMARY")
#: Allocations are left out: the API calls that made them are listed too.
_DOMAINS: dict[Kind, str] = {
    "kernel": "KERNEL_DISPATCH",
    "transfer": "MEMORY_COPY",
    "region": "MARKER|ROCTX",
    "api": "API|OMPT|OPENMP",
}
_REMEDY = "Copy it again, or read the files that rocprofv3 wrote."


def _rows(path: Path) -> Iterator[tuple[int, str, dict[str, str] | None]]:
    """Line, title and cells by column, with the unit of time as `unit`. A table's header has no cells."""
    title, unit, columns = "", "", list[str]()
    for number, line in numbered_lines(path):
        text = line.strip()
        if found := _TITLE.search(text):
            title = found[1]
        elif found := _HEADER.search(text):
            unit, columns = found[1], re.findall(r"\| *([A-Z]+)", text)
            yield number, title, None
        elif columns and text.startswith("| "):
            # A C++ name can hold the bar.
            cells = [cell.strip() for cell in text[1:].rsplit("|", len(columns))[:-1]]
            if len(cells) < len(columns) or not text.endswith("|"):
                raise FormatError("the row is cut short", file=path, line=number, remedy=_REMEDY)
            yield number, title, dict(zip(columns, cells, strict=True), unit=unit)
        elif not text:
            columns = []


def _read(path: Path) -> Reading:
    """A domain's table repeats rows of the overall one, so the first counts. Ranks repeat whole tables."""
    rows = list(_rows(path))
    numbers = Numbers(path, (cell for *_, row in rows if row for cell in row.values()), assume=".")
    tallies: dict[str, Tally] = defaultdict(Tally)
    for line, title, row in rows:
        if row and (kind := next((k for k, d in _DOMAINS.items() if re.search(d, row["DOMAIN"])), None)):
            times = {"time": "DURATION"}
            if kind == "kernel" and {"MIN", "MAX"} <= row.keys():
                times |= {"shortest_call": "MIN", "longest_call": "MAX"}
            figures = {m: to_base(numbers.parse(row[c], line), row["unit"])[0] for m, c in times.items()}
            tallies[title].add(subject(kind, row["NAME"]), calls=numbers.parse(row["CALLS"], line), **figures)
    first: dict[tuple[str, str, str], Record] = {}
    for record in (record for tally in tallies.values() for record in tally.records()):
        first.setdefault((record.kind, record.region, record.metric), record)
    if not (records := list(first.values())):
        raise FormatError("the summary lists no kernels, copies or API calls", file=path, remedy=_REMEDY)
    reading = Reading("rocprofv3", program_totals(records) + records)
    if (tables := max(Counter(title for _, title, row in rows if not row).values())) > 1:
        reading.warnings.append(f"The file holds {tables} summaries, of ranks or runs. They are added up.")
    return reading


ROCPROFV3_SUMMARY = Reader(
    "rocprofv3 summary", lambda path, head: "DURATION (" in head and bool(_HEADER.search(head)), _read
)
