"""`ncu --csv`: the details page has a row per launch and metric, the raw page a row per launch."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.delimited import Table, has_header
from perfsweep.readers.numbers import is_number
from perfsweep.readers.nvidia.ncu_messages import with_messages
from perfsweep.readers.nvidia.ncu_totals import Launch, total_launches
from perfsweep.readers.records import Reader, Reading

#: With --print-summary, the average stands for the value.
_VALUE_COLUMNS = ("Metric Value", "Average")
_LAUNCH_COLUMNS = ("ID", "Process ID", "Kernel Name", "Block Size", "Grid Size", "Device")
_DESCRIPTIVE = {*_LAUNCH_COLUMNS, "Process Name", "Host Name", "Kernel Time", "Context", "Stream", "CC"}
_MODEL = "device__attribute_display_name"
#: --print-metric-instances puts them, or their number, after the total.
INSTANCES = re.compile(r" [({].*")


def _is_header(cells: list[str]) -> bool:
    named = "Metric Name" in cells or any("__" in cell for cell in cells)
    return "Kernel Name" in cells and named and ("ID" in cells or "Invocations" in cells)


def _read(path: Path) -> Reading:
    header = Table(path, _is_header, shortest=1).header
    last = next((header.index(name) for name in _VALUE_COLUMNS if name in header), None)
    # Rows of the details page end after the value, unless they hold a rule.
    table = Table(path, _is_header, shortest=None if last is None else last + 1)
    reading = total_launches(
        _raw_launches(table) if last is None else _detailed_launches(table, header[last])
    )
    reading.warnings += table.warnings
    return with_messages(path, reading)


def _launch(row: dict[str, str]) -> Launch:
    # pandas writes a column of integers as 1.0 once it has an empty cell.
    device, invocations = (re.sub(r"[.,]0$", "", row.get(name, "")) for name in ("Device", "Invocations"))
    invocations = re.sub(r"\D", "", invocations)
    launch = Launch(row["Kernel Name"], int(device) if device.isdecimal() else None)
    launch.grid, launch.block, launch.capability = (row.get(n, "") for n in ("Grid Size", "Block Size", "CC"))
    launch.invocations = int(invocations or 1)
    return launch


def _add(launch: Launch, table: Table, line: int, name: str, unit: str, text: str) -> None:
    if name == _MODEL:
        launch.model = text
    elif is_number(text := INSTANCES.sub("", text)):
        launch.add(name, unit, table.numbers.parse(text, line))


def _detailed_launches(table: Table, value_column: str) -> Iterator[Launch]:
    named = (row for row in table.dicts() if row[1]["Kernel Name"])
    for _, group in itertools.groupby(named, lambda row: [row[1].get(n) for n in _LAUNCH_COLUMNS]):
        rows = list(group)
        launch = _launch(rows[0][1])
        for line, row in rows:
            _add(launch, table, line, row["Metric Name"], row.get("Metric Unit", ""), row[value_column])
        yield launch


def _raw_launches(table: Table) -> Iterator[Launch]:
    units = table.line_under_header()
    if units.get("Kernel Name"):
        remedy = "Export it again: the row under the header gives each column's unit."
        raise FormatError(
            "the row of units is missing", file=table.path, line=table.header_line + 1, remedy=remedy
        )
    for line, row in table.dicts():
        if row["Kernel Name"]:
            launch = _launch(row)
            for name, text in row.items():
                if name not in _DESCRIPTIVE:
                    _add(launch, table, line, name, units.get(name, ""), text)
            yield launch


NCU_CSV = Reader("ncu CSV", lambda path, head: has_header(head, _is_header, "Kernel Name"), _read)
