"""Tables as CSV files in which a spreadsheet finds no formula."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from perfsweep.store.files import replacing
from perfsweep.table.cells import to_cell

Cell = str | float | None


def write_csv(path: Path, rows: Sequence[Mapping[str, Cell]], header: Sequence[str] = ()) -> None:
    """Without `header`, the first row's keys are the header."""
    with replacing(path) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        lines: list[Iterable[Cell]] = [*([header] if header else rows[:1]), *(row.values() for row in rows)]
        for cells in lines:
            # csv would leave a carriage return unquoted, and readers would split the row there.
            writer.writerow(to_cell(cell).replace("\r", " ") for cell in cells)
