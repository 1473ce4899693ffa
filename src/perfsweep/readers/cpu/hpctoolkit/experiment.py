"""experiment.xml, versions 2.0 to 2.2, with the threads' own values from any metric-db files beside it."""

import math
import re
import struct
from collections import defaultdict
from pathlib import Path
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.readers.cpu.hpctoolkit.tree import Tree, Values, build_reading, is_clock, too_deep
from perfsweep.readers.cpu.samples import Worker
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import ended_lines

_TABLES = ("LoadModule", "File", "Procedure")
_FRAMES = ("PF", "Pr")
#: Without summary statistics, each thread has a metric of its own.
_OF_THREAD = re.compile(r"(?P<before>.*?)\.?\[(?P<rank>\d{1,9}),(?P<thread>\d{1,9})\](?P<after>.*)")
#: Other statistics are stored as partial results, which only the viewer finishes.
_STATISTIC = re.compile(r":(?:Mean|Min|Max|StdDev|CfVar|num-src|accum)")
_METRIC_DB = re.compile(r"-(\d{6})-(\d{3,})-[0-9a-f]+-\d+-\d+\.metric-db$")
_METRIC_DB_HEADER = struct.Struct(">24xII")
_REMEDY = "Copy the file again, or rerun hpcprof."


class _Handler(ContentHandler):
    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self.tree = tree
        self.line = 0
        self.names: dict[tuple[str, str], str] = {}
        #: By id: the name, and whether the values are inclusive or belong to a statement alone.
        self.metrics: dict[str, tuple[str, bool]] = {}
        #: The clock's name and its column in the metric-db files.
        self.database_clock: tuple[str, int] | None = None
        #: Frames by their row in the metric-db files.
        self.rows = {0: 0}
        #: For each open element, its frame and whether the element is that frame's own.
        self.stack = [(0, False)]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if len(self.stack) > limits.NESTING_DEPTH:
            raise too_deep(self.tree.path, self.line)
        frame, key, text = self.stack[-1][0], attrs.get("i", ""), attrs.get("n", "")
        if name == "M":
            self._add_value(text, attrs.get("v", ""))
        elif name in _FRAMES:
            frame = self._add_frame(frame, attrs)
        elif name in _TABLES:
            self.names[name, key] = text
        elif name == "Metric" and attrs.get("t") != "exclusive" and not _STATISTIC.search(text):
            self.metrics[key] = text, attrs.get("t") == "inclusive"
        elif name == "MetricDB" and is_clock(text) and text.endswith("(I)") and not self.database_clock:
            self.database_clock = text.removesuffix(" (I)"), self._integer(attrs.get("db-id", "0"))
        self.stack.append((frame, name in _FRAMES or name == "SecCallPathProfileData"))

    def endElement(self, name: str) -> None:
        self.stack.pop()

    def _add_frame(self, parent: int, attrs: AttributesImpl) -> int:
        module, file, routine = (
            self.names.get((table, attrs.get(key, "")), "")
            for table, key in zip(_TABLES, ("lm", "f", "n"), strict=True)
        )
        line = self._integer(attrs.get("l", "0").partition("-")[0])
        location = f"{file}:{line}" if line and file and not file.startswith("<") else ""
        frame = self.tree.add_frame(parent, routine or "<unknown procedure>", module, location)
        self.rows[self._integer(attrs.get("i", "1")) - 1] = frame
        return frame

    def _add_value(self, metric: str, text: str) -> None:
        if metric not in self.metrics:
            return
        name, is_inclusive = self.metrics[metric]
        frame, is_own = self.stack[-1]
        if is_inclusive and not is_own:
            return
        value, values = self._number(text), self.tree.totals[name]
        values[frame] = values.get(frame, 0.0) + value
        while frame and not is_inclusive:
            frame = self.tree.frames[frame].parent
            values[frame] = values.get(frame, 0.0) + value

    def _number(self, text: str) -> float:
        try:
            if math.isfinite(value := float(text)):
                return value
        except ValueError:
            pass
        raise FormatError(
            f"'{text[:40]}' is not a number", file=self.tree.path, line=self.line, remedy=_REMEDY
        )

    def _integer(self, text: str) -> int:
        return int(self._number(text))


def _xml_file(path: Path) -> Path:
    return path / "experiment.xml" if path.is_dir() else path


def _recognises(path: Path, head: str) -> bool:
    return (
        _xml_file(path).is_file()
        if path.is_dir()
        else bool(re.search(r"<(?:!DOCTYPE )?HPCToolkitExperiment", head))
    )


def _read(path: Path) -> Reading:
    tree = Tree(_xml_file(path))
    handler = _parse(tree)
    if not tree.totals and tree.path.with_name("profile.db").exists():
        cause = "the database is from a development version between formats 2 and 4"
        raise FormatError(cause, file=tree.path, remedy="Run hpcprof 2022.10 or later on the measurements.")
    _gather_threads(tree)
    if handler.database_clock and not tree.workers:
        _add_metric_files(tree, *handler.database_clock, handler.rows)
    return build_reading(tree)


def _parse(tree: Tree) -> _Handler:
    handler, parser = _Handler(tree), create_parser()
    parser.setContentHandler(handler)
    try:
        for handler.line, line in ended_lines(tree.path):
            parser.feed(line)
        parser.close()
    except DefusedXmlException:
        cause = "the XML defines entities, which hpcprof never writes and which are not expanded"
        raise FormatError(
            cause, file=tree.path, line=handler.line, remedy="Use the file as hpcprof wrote it."
        ) from None
    except SAXParseException as error:
        cause = f"the XML is cut short or damaged: {error.getMessage()}"
        raise FormatError(cause, file=tree.path, line=handler.line, remedy=_REMEDY) from None
    return handler


def _gather_threads(tree: Tree) -> None:
    """Replaces the metrics of single threads by their sum, and keeps the threads' clocks."""
    sums: dict[str, Values] = defaultdict(lambda: defaultdict(float))
    for name in list(tree.totals):
        if not (found := _OF_THREAD.fullmatch(name)):
            continue
        metric, values = found["before"] + found["after"], tree.totals.pop(name)
        for frame, value in values.items():
            sums[metric][frame] += value
        if is_clock(metric) and tree.clock in ("", metric):
            tree.clock = metric
            tree.workers[Worker(int(found["rank"]), int(found["thread"]))] = values
    tree.totals.update(sums)


def _add_metric_files(tree: Tree, clock: str, column: int, rows: dict[int, int]) -> None:
    """Each is one thread's matrix of big-endian doubles: a row for each node, a column for each metric."""
    for file in sorted(tree.path.parent.glob("*.metric-db")):
        if not (name := _METRIC_DB.search(file.name)):
            continue
        data = file.read_bytes()
        nodes, metrics = _METRIC_DB_HEADER.unpack(
            data[: _METRIC_DB_HEADER.size].ljust(_METRIC_DB_HEADER.size)
        )
        if len(data) < _METRIC_DB_HEADER.size + 8 * nodes * metrics or not 0 <= column < metrics:
            raise FormatError(f"the file is cut short at byte {len(data)}", file=file, remedy=_REMEDY)
        cells = {
            frame: struct.unpack_from(">d", data, _METRIC_DB_HEADER.size + 8 * (row * metrics + column))[0]
            for row, frame in rows.items()
            if 0 <= row < nodes
        }
        if values := {frame: value for frame, value in cells.items() if value and math.isfinite(value)}:
            tree.clock = clock
            tree.workers[Worker(int(name[1]), int(name[2]))] = values


HPCTOOLKIT_XML = Reader("HPCToolkit experiment.xml", _recognises, _read)
