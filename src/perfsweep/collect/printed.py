"""Finds an application's own figures in what it printed."""

import itertools
import math
import os
import re
import statistics
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from perfsweep.config.answer_rules import FigureRule
from perfsweep.fields.numerals import CHECKSUM, date_number, long_number
from perfsweep.store.cache import cached, code_stamp
from perfsweep.store.layout import Store
from perfsweep.store.records import STDERR, STDOUT, Attempt, Execution

#: Fortran drops the letter from a three-digit exponent: 0.1-100.
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(?:[eEdDqQ]([-+]?\d+)|([-+]\d{3})(?!\d))?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(?![\d,eEdD])")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}(?![\d,.eEdD])")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(\.\d{3})*,\d")
_CHECKSUM = re.compile(rf"(?:[zZ]['\"])?({CHECKSUM})")
#: A longer checksum is beyond the largest double.
_MOST_HEXADECIMAL = 255
#: What clings to a number, as in 12:30 or 5km, or else the word after it.
_WORD = re.compile(r"[^\s,;()\[\]]+|\s+[^\W\d][^\s,;()\[\]]*")


@dataclass(frozen=True)
class Output:
    """What one execution printed and wrote."""

    store: Store
    folder: Path
    #: Tells it from any other execution that had this folder.
    started: str
    ranks: int = 1

    @classmethod
    def of(cls, store: Store, attempt: Attempt[Execution]) -> "Output":
        return cls(store, attempt.folder, attempt.record.started, len(attempt.record.placements) or 1)

    @property
    def key(self) -> list[str]:
        return [*self.folder.parts[-4:], self.started]

    def files(self, stream: str) -> list[Path]:
        """Of `stdout`, `stderr`, `output` (both), or a name or wildcard pattern in the run folder."""
        own = {"stdout": [STDOUT], "stderr": [STDERR], "output": [STDOUT, STDERR]}.get(stream.lower())
        run = self.folder / "run"
        paths = [self.folder / name for name in own] if own else [run / stream]
        if not own and not paths[0].exists() and not stream.startswith("/"):
            paths = sorted(run.glob(stream))
        return [path for path in paths if path.is_file()]

    def search(self, pattern: str, stream: str) -> tuple[list[re.Match[str]], str]:
        """The matches, and the file that has the first or should have had it."""
        found = {
            os.path.relpath(path, self.folder): list(
                re.finditer(pattern, path.read_text("utf-8-sig", errors="replace"), re.MULTILINE)
            )
            for path in self.files(stream)
        }
        file = next(itertools.chain((name for name in found if found[name]), found), STDOUT)
        return [match for matches in found.values() for match in matches], file


@dataclass
class Printed:
    """One figure, as one execution printed it."""

    texts: list[str]
    #: Relative to the execution's folder.
    file: str
    #: The decimal mark. Empty if neither the rule nor the matches tell it.
    decimal: str

    @property
    def values(self) -> list[float]:
        return [float(_checksum(text) or fortran_number(text, self.decimal)) for text in self.texts]

    @property
    def long(self) -> dict[int, Decimal]:
        """By index, the numbers that a double may not hold."""
        numbers = (_checksum(text) or _long_number(text, self.decimal) for text in self.texts)
        return {index: number for index, number in enumerate(numbers) if number}

    @property
    def is_checksum(self) -> bool:
        """Whether it is hexadecimal, or a whole number too large to count anything."""
        texts = (self.texts[index] for index in self.long)
        return any(_checksum(text) or re.fullmatch(r"[-+]?[\d,]+", _bare(text)) for text in texts)

    @property
    def words(self) -> list[str]:
        """What each match says beside its number: a unit, or the rest of a date or a time of day."""
        return [_words(text, self.decimal) for text in self.texts]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values) if self.texts else math.nan

    @property
    def ambiguous(self) -> str:
        """A match whose comma could be a decimal mark or part thousands, if there is one."""
        either = (match[0] for text in self.texts if (match := _EITHER_WAY.match(_bare(text))))
        return "" if self.decimal else next(either, "")


def read_figure(output: Output, rule: FigureRule) -> Printed:
    def read() -> Printed:
        matches, file = output.search(rule.pattern, rule.stream)
        found = [next((group for group in match.groups() if group is not None), "") for match in matches]
        texts = {"first": found[:1], "last": found[-1:], "all": found}[rule.match]
        return Printed(texts, file, rule.decimal or next(filter(None, map(_decimal_mark, found)), ""))

    key = [*output.key, rule.pattern, rule.stream, rule.match, rule.decimal, code_stamp("collect")]
    return cached(output.store, key, Printed, read)


def fortran_number(text: str, decimal: str = "") -> float:
    """NaN for anything but a finite number, such as a field of asterisks. A unit may follow it."""
    match = _number(text, decimal)
    value = float(f"{match[1]}e{match[2] or match[3] or 0}") if match else math.nan
    return value if math.isfinite(value) else math.nan


def _number(text: str, decimal: str) -> re.Match[str] | None:
    text = _bare(text)
    if decimal == "," and (_DECIMAL_COMMA.match(text) or re.match(r"[-+]?,\d", text)):
        text = text.replace(".", "").replace(",", ".", 1)
    elif _THOUSANDS.match(text):
        text = text.replace(",", "")
    return _NUMBER.match(text)


def _long_number(text: str, decimal: str) -> Decimal | None:
    match = _number(text, decimal)
    return long_number(match[1], match[2] or match[3]) if match else None


def _checksum(text: str) -> Decimal | None:
    match = _CHECKSUM.match(_bare(text))
    return Decimal(int(match[1], 16)) if match and len(match[1]) <= _MOST_HEXADECIMAL else None


def _words(text: str, decimal: str) -> str:
    if (date := date_number(text)) is not None:
        return str(date)
    match = _number(text, decimal)
    if not match or _checksum(text) is not None or not (word := _WORD.match(match.string, match.end())):
        return ""
    # Fortran leaves no space before the sign of a next number that fills its field.
    return "" if "." in match[0] and word[0][0] in "+-" else word[0].strip().rstrip(".")


def _bare(text: str) -> str:
    return text.strip().lstrip("([")


def _decimal_mark(text: str) -> str:
    text = _bare(text)
    if _EITHER_WAY.match(text):
        return ""
    if _THOUSANDS.match(text):
        return "."
    if re.match(r"[-+]?\d+,\d", text) or re.match(r"[-+]?[1-9]\d{0,2}(\.\d{3})+,\d+(?![\d.])", text):
        return ","
    return "." if re.match(r"[-+]?\d*\.\d", text) else ""
