"""Caliper's JSON: json-split's table with a tree of nodes, or a list of records, bare or with metadata."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.readers.cpu.caliper.fields import PATHS, make_row
from perfsweep.readers.cpu.caliper.profile import Row, build_reading
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import read_text

_SPLIT = re.compile(r'\s*\{\s*"data"\s*:\s*\[\s*[][]')
_RECORDS = re.compile(r'\s*(?:\{\s*"records"\s*:\s*)?\[\s*\{')
_OWN_KEY = re.compile(r'"(?:[\w#]*time(?:\.inclusive)?\.duration[.\w]*|mpi\.rank|cali\.[.\w]+)"\s*:')
_REMEDY = "Copy the file again, or check that the program ran to its end."


class _Node(msgspec.Struct):
    label: str | int | float
    parent: int | None = None


class _Split(msgspec.Struct):
    data: list[list[int | float | str | None]]
    columns: list[str]
    column_metadata: list[dict[str, Any]]
    nodes: list[_Node]


class _Listed(msgspec.Struct):
    records: list[dict[str, Any]]
    attributes: dict[str, dict[str, Any]] = {}


def _recognises(path: Path, head: str) -> bool:
    if _SPLIT.match(head) or (head.lstrip().startswith("{") and '"column_metadata"' in head):
        return True
    timed_path = re.search(r'"path"\s*:', head) and re.search(
        r'"(?:time|Time \([EI]\)|Avg time/rank)"\s*:', head
    )
    return bool(_RECORDS.match(head) and (timed_path or _OWN_KEY.search(head)))


def _read(path: Path) -> Reading:
    try:
        document = json.loads(read_text(path))
        if isinstance(document, dict) and "records" not in document:
            split = msgspec.convert(document, _Split)
            return build_reading(
                path,
                _split_rows(path, split),
                _units(zip(split.columns, split.column_metadata, strict=False)),
            )
        listed = msgspec.convert(document if isinstance(document, dict) else {"records": document}, _Listed)
    except json.JSONDecodeError as error:
        raise FormatError(
            f"the JSON is cut short or damaged: {error.msg}", file=path, line=error.lineno, remedy=_REMEDY
        ) from None
    except RecursionError:
        raise FormatError(
            "the JSON is nested too deeply for a Caliper profile", file=path, remedy=_REMEDY
        ) from None
    except ValueError as error:
        raise FormatError(f"not laid out as a Caliper profile: {error}", file=path, remedy=_REMEDY) from None
    return build_reading(path, map(_listed_row, listed.records), _units(listed.attributes.items()))


def _units(metadata: Iterable[tuple[str, dict[str, Any]]]) -> dict[str, str]:
    """By name and by alias: a column goes by either."""
    return {
        str(key): str(about["attribute.unit"])
        for name, about in metadata
        for key in (name, about.get("attribute.alias", name))
        if "attribute.unit" in about
    }


def _listed_row(record: dict[str, Any]) -> Row:
    """Paths are joined by slashes here, and with quote-all, numbers are text."""
    fields = dict(record)
    for name, value in record.items():
        if isinstance(value, str) and name in PATHS:
            fields[name] = value.split("/", limits.NESTING_DEPTH) if value else None
        elif (
            isinstance(value, str)
            and re.search(r"time|#", name)
            and re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value)
        ):
            fields[name] = float(value)
    return make_row(fields)


def _split_rows(path: Path, split: _Split) -> Iterator[Row]:
    paths = _node_paths(path, split.nodes)
    for number, cells in enumerate(split.data, 1):
        if not len(cells) == len(split.columns) == len(split.column_metadata):
            cause = f"row {number} of the data has {len(cells)} cells for {len(split.columns)} columns"
            raise FormatError(cause, file=path, remedy=_REMEDY)
        fields: dict[str, object] = {}
        for name, about, cell in zip(split.columns, split.column_metadata, cells, strict=True):
            if cell is None or about.get("is_value", True):
                fields[name] = cell
            elif isinstance(cell, int) and 0 <= cell < len(paths):
                fields[name] = paths[cell] if name in PATHS else paths[cell][-1]
            else:
                raise FormatError(f"row {number} of the data refers to no node", file=path, remedy=_REMEDY)
        yield make_row(fields)


def _node_paths(path: Path, nodes: list[_Node]) -> list[tuple[str, ...]]:
    paths: list[tuple[str, ...]] = []
    for index, node in enumerate(nodes):
        if node.parent is not None and not 0 <= node.parent < index:
            raise FormatError(f"node {index} does not follow its parent", file=path, remedy=_REMEDY)
        paths.append((*(() if node.parent is None else paths[node.parent]), str(node.label)))
        if len(paths[-1]) > limits.NESTING_DEPTH:
            cause = f"regions are nested deeper than the limit of {limits.NESTING_DEPTH}"
            raise FormatError(cause, file=path, remedy="Check that every region that begins also ends.")
    return paths


CALIPER_JSON = Reader("Caliper JSON", _recognises, _read)
