"""The strings in a file that belong to its answer: dates, and the labels along an axis."""

import dataclasses
import hashlib
import re
from typing import Any

import numpy as np

from perfsweep.fields.arrays import Array, Block, Sheet, Values
from perfsweep.fields.numerals import date_number

#: Such strings tell of the run and not of the model, as CESM's date_written does.
_PROVENANCE = re.compile(r"(?i)writ|creat|modif|wall|history|host|user|version|compil|build|path|file_?name")
_TIME = re.compile(r"(?i)date|time")


def string_block(strings: Values) -> Block:
    """Each string gets a number, which is the same for every spelling of a date."""
    texts = np.array([plain_text(each) for each in strings.ravel()], object).reshape(strings.shape)
    return Block(np.vectorize(_number, [np.int64])(texts), texts=texts)


def without_remarks(sheet: Sheet) -> Sheet:
    """Without the strings that are neither dates nor labels."""
    axes = {axis for array in sheet.arrays.values() if not array.is_text for axis in array.axes if axis}
    arrays = {
        name: array
        for name, array in sheet.arrays.items()
        if not array.is_text or (not _PROVENANCE.search(name) and _tells_where(name, array, axes))
    }
    return dataclasses.replace(sheet, arrays=arrays)


def _tells_where(name: str, array: Array, axes: set[str]) -> bool:
    if axes & {*array.axes}:
        return True
    if not all(array.shape):
        return False
    texts = array.read(tuple(slice(0, 1) for _ in array.shape)).texts
    first = "" if texts is None else texts.item()
    return date_number(first) is not None or bool(_TIME.search(name) and re.search(r"\d", first))


def plain_text(stored: Any) -> str:
    text = stored.decode(errors="replace") if isinstance(stored, bytes) else str(stored)
    return text.partition("\0")[0].strip()


def _number(text: str) -> int:
    if (date := date_number(text)) is not None:
        return date
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:6])
