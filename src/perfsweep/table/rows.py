"""The measurements table as CSV: one number, or one remark, in each row."""

import csv
from collections.abc import Iterable
from typing import TextIO

from perfsweep.readers.records import Reading
from perfsweep.table.cells import to_cell

_RECORD_COLUMNS = (
    *("kind", "region", "label", "rank", "thread", "device"),
    *("counter", "metric", "value", "unit", "location", "detail"),
)
COLUMNS = ("run", "tool", "source", *_RECORD_COLUMNS, "variant")


def write_rows(stream: TextIO, readings: Iterable[tuple[str, str, Reading]]) -> None:
    """Write the header, then the records of each (run, variant, reading)."""
    plain = csv.writer(stream, lineterminator="\n")
    # With this line ending, csv leaves a lone carriage return unquoted, and readers would split the row.
    quoted = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
    plain.writerow(COLUMNS)
    for run, variant, reading in readings:
        origin = [to_cell(text) for text in (run, reading.tool, reading.source)]
        last = to_cell(variant)
        for record in reading.records:
            row = [*origin, *(to_cell(getattr(record, column)) for column in _RECORD_COLUMNS), last]
            (quoted if "\r" in "".join(row) else plain).writerow(row)
