"""Caliper's own .cali format, through caliper-reader."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.readers.cpu.caliper.fields import make_row
from perfsweep.readers.cpu.caliper.profile import Row, build_reading
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import ended_lines

_RECORD = re.compile(r"^__rec=node,id=\d", re.MULTILINE)
_NODE = re.compile(r"__rec=node,id=(\d+),")
_PARENT = re.compile(r"(?<!\\),parent=(\d+)")
_PROVENANCE = ("cali.caliper.version", "cali.channel", "mpi.world.size")
_REMEDY = "Copy the file again, or check that the program ran to its end."


def _read(path: Path) -> Reading:
    from caliperreader import CaliperStreamReader

    stream = CaliperStreamReader()
    units: dict[str, str] = {}
    reading = build_reading(path, _rows(path, stream, units), units)
    reading.provenance = {name: str(stream.globals[name]) for name in _PROVENANCE if name in stream.globals}
    timed = [record for record in reading.records if record.metric == "time"]
    pooled = all(record.rank is None and not record.counter.startswith("avg#") for record in timed)
    if pooled and stream.globals.get("mpi.world.size", "1") != "1" and "mpi.rank" not in stream.globals:
        reading.warnings.append("The profile does not tell its ranks apart, so its times are sums over them.")
    return reading


def _rows(path: Path, stream: Any, units: dict[str, str]) -> Iterator[Row]:
    from caliperreader.readererror import ReaderError

    depths: dict[str, int] = {}
    for number, line in ended_lines(path):
        if not line.endswith("\n") and not line.startswith("__rec=globals"):
            raise FormatError("the record is cut short", file=path, line=number, remedy=_REMEDY)
        if not line.startswith("__rec="):
            continue
        _check_depth(path, number, line, depths)
        records: list[dict[str, Any]] = []
        try:
            stream.read([line], records.append)
            rows = [make_row(_typed(record, stream, units)) for record in records]
        except (ReaderError, LookupError, ValueError, TypeError, AttributeError, StopIteration):
            # caliper-reader checks nothing, and fails in whichever way the damage leads to.
            raise FormatError("the record is damaged", file=path, line=number, remedy=_REMEDY) from None
        yield from rows


def _check_depth(path: Path, number: int, line: str, depths: dict[str, int]) -> None:
    """caliper-reader would follow a node that is its own parent for ever."""
    if not line.startswith("__rec=node"):
        return
    node, parents = _NODE.match(line), [parent.lstrip("0") for parent in _PARENT.findall(line)]
    if (
        not node
        or len(parents) != line.count(",parent=") - line.count("\\,parent=")
        or node[1].lstrip("0") in parents
    ):
        raise FormatError("the record is damaged", file=path, line=number, remedy=_REMEDY)
    depths[node[1].lstrip("0")] = depth = 1 + max((depths.get(parent, 0) for parent in parents), default=0)
    if depth > limits.NESTING_DEPTH:
        cause = f"regions are nested deeper than the limit of {limits.NESTING_DEPTH}"
        raise FormatError(
            cause, file=path, line=number, remedy="Check that every region that begins also ends."
        )


def _typed(record: dict[str, Any], stream: Any, units: dict[str, str]) -> dict[str, object]:
    """Everything is text in the stream. The attribute tells which fields are numbers, and in what unit."""
    fields: dict[str, object] = dict(record)
    for name, text in record.items():
        if name not in stream.attributes() or not isinstance(text, str):
            continue
        attribute = stream.attribute(name)
        kind = attribute.get("cali.attribute.type")
        # The types that the library predefines are pairs of a number and a name.
        if attribute.is_value() and (kind if isinstance(kind, str) else kind[1]) in ("int", "uint", "double"):
            fields[name] = float(text)
            if name not in units:
                units[name] = attribute.get("attribute.unit") or attribute.get("time.unit") or ""
    return fields


CALIPER_STREAM = Reader("Caliper .cali", lambda path, head: bool(_RECORD.search(head)), _read)
