"""What ncu prints by default: a heading for each launch, then tables of name, unit and value."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfsweep.errors import FormatError
from perfsweep.readers.numbers import Numbers, is_number
from perfsweep.readers.nvidia.ncu_csv import INSTANCES
from perfsweep.readers.nvidia.ncu_messages import with_messages
from perfsweep.readers.nvidia.ncu_totals import Launch, total_launches
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import ended_lines

_HEADING_END = re.compile(r", (Context \d+, Stream \d+|(Device \d+, CC [\d.,]+, )?Invocations \d+)")
_SHAPE = re.compile(
    r"(?: (?P<grid>\([\d, ]+\))x(?P<block>\([\d, ]+\))|, \d{4}-\w+-\d\d [\d:]+"
    r"|, Block Size \d+, Grid Size \d+)$"
)
_RULER = re.compile(r"\s*-{3,}( -{3,}){2,}\s*")
_MESSAGE = re.compile(r"==(?<![,\"'`]==)((PROF|ERROR)== |WARNING== No kernels)")
_WHOLE_UNITS = ("cycle", "inst", "thread", "sector", "request")
_SAMPLE_ROWS = 5000


class _Metric(NamedTuple):
    launch: Launch
    line: int
    name: str
    unit: str
    text: str


def _heading(line: str) -> Launch | None:
    if not (end := _HEADING_END.search(line)):
        return None
    start, rest = line[: end.start()].strip(), line[end.start() :]
    launch = Launch(start)
    if found := _SHAPE.search(start):
        launch = Launch(start[: found.start()], grid=found["grid"] or "", block=found["block"] or "")
    if found := re.search(r"Device (\d{1,4}), CC (\d+[.,]\d+)", rest):
        launch.device, launch.capability = int(found[1]), found[2]
    if found := re.search(r"Invocations (\d{1,12})", rest):
        launch.invocations = int(found[1])
    return launch


def _split(line: str, starts: list[int]) -> list[str]:
    """Name, unit and values: by the ruler's columns, or by gaps if the text has been reflowed."""
    if len(line) > starts[-1] and not any(line[start - 1].strip() for start in starts[1:]):
        return [line[start:end].strip() for start, end in itertools.pairwise([0, *starts[1:], None])]
    cells = re.split(r"\s{2,}|\t", line.strip())
    return [cells[0], "", *cells[1:]] if len(cells) == len(starts) - 1 else cells


def _metrics(path: Path) -> Iterator[_Metric]:
    launch = None
    starts: list[int] = []
    for number, line in ended_lines(path):
        if heading := _heading(line):
            launch, starts = heading, []
        elif _RULER.fullmatch(line):
            starts = [found.start() for found in re.finditer("-+", line)]
        elif not line.strip() or re.match(r"\s*(Section:|(WRN|OPT|INF|ERR)  |==)", line):
            starts = []
        elif launch and starts:
            cells = _split(line.rstrip("\n"), starts)
            if not line.endswith("\n") and len(line) <= starts[-1] and line.strip(" -"):
                remedy = "The output is cut short: copy or print it again."
                raise FormatError("the row has no value", file=path, line=number, remedy=remedy)
            if len(cells) == len(starts) and cells[0] != "Metric Name":
                yield _Metric(launch, number, cells[0], cells[1], INSTANCES.sub("", cells[-1]))


def _launches(path: Path) -> Iterator[Launch]:
    sample = list(itertools.islice(_metrics(path), _SAMPLE_ROWS))
    whole = (row.text for row in sample if row.unit in _WHOLE_UNITS)
    numbers = Numbers(path, (row.text for row in sample), whole=whole)
    for _, group in itertools.groupby(_metrics(path), lambda row: id(row.launch)):
        for launch, line, name, unit, text in group:
            if name == "device__attribute_display_name":
                launch.model = text
            elif is_number(text):
                launch.add(name, unit, numbers.parse(text, line))
        yield launch


def _read(path: Path) -> Reading:
    return with_messages(path, total_launches(_launches(path)))


NCU_TEXT = Reader("ncu text", lambda path, head: bool(_HEADING_END.search(head)) and "---" in head, _read)
#: A run that printed no table: it failed, or wrote its results to a report.
NCU_LOG = Reader("ncu log", lambda path, head: bool(_MESSAGE.search(head)), _read)
