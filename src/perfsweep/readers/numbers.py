"""Numbers in any locale. Whether 1.234 is one or a thousand is decided by the rest of its file."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from perfsweep.errors import FormatError

#: What tools print where they have no value.
MISSING = frozenset(
    {"", "-", "--", "n/a", "na", "nan", "-nan", "+nan", "none", "null", "inf", "-inf", "+inf"}
)

_SPACERS = str.maketrans({"\u2212": "-"} | dict.fromkeys("'\u2019\u00a0\u202f\u2009", " "))
#: 2**64 with its separators and a fraction.
_INTEGER_CHARACTERS = 48
_OTHER = {".": ",", ",": "."}


def _notation(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), f"[{_OTHER[decimal]} ]"
    # Indian locales group by two, except for the last three digits.
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eEdD][-+]?\d+)?", re.ASCII)


_NOTATIONS = {decimal: _notation(decimal) for decimal in _OTHER}


def _clean(text: str) -> str:
    return (text if text.isascii() and "'" not in text else text.translate(_SPACERS)).strip()


def _fitting(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    return [decimal for decimal, notation in _NOTATIONS.items() if notation.fullmatch(text)]


def is_number(text: str) -> bool:
    return bool(_fitting(_clean(text)))


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def volume(extents: str) -> int | None:
    """The size of a grid or block written as `128`, `32x4`, `(64, 64, 1)` or `<<<800,1,1>>>`."""
    sizes = re.findall(r"[0-9]{1,18}", extents)[:3]
    return math.prod(map(int, sizes)) if sizes else None


def decimal_mark(samples: Iterable[str], whole: Iterable[str] = ()) -> str | None:
    """The mark that most samples need, if any does. `whole` are samples known to be integers."""
    votes = dict.fromkeys(_OTHER, 0)
    for text in samples:
        if not text.isdigit() and len(marks := _fitting(_clean(text))) == 1:
            votes[marks[0]] += 1
    if not any(votes.values()):
        for text in whole:
            for group, decimal in _OTHER.items():
                votes[decimal] += group in text and not text.endswith("000") and is_number(text)
    return None if votes["."] == votes[","] else max(votes, key=lambda mark: votes[mark])


class Numbers:
    """Parses the numbers of one file.

    `samples` are any of its words or cells. If they leave the decimal mark open, `assume` is used, for a
    format that fixes it; without that, a value that reads both ways is refused.
    """

    def __init__(
        self, path: Path, samples: Iterable[str] = (), *, whole: Iterable[str] = (), assume: str | None = None
    ) -> None:
        self.path = path
        self.decimal = decimal_mark(samples, whole) or assume

    def parse(self, text: str, line: int | None = None) -> float:
        cleaned = _clean(text)
        plain = cleaned.isascii() and cleaned.isdigit()
        value = float(cleaned if plain else self._in_c_notation(cleaned, line))
        if not math.isfinite(value):
            raise self._error(f"'{text[:40]}' is too large for a measurement", line)
        return value

    def optional(self, text: str, line: int | None = None) -> float | None:
        """None where the tool printed that it has no value."""
        return None if is_missing(text) else self.parse(text, line)

    def integer(self, text: str, line: int | None = None) -> int:
        """Exact even beyond 2**53, as nanosecond timestamps need. Any fraction is dropped."""
        if len(text) > _INTEGER_CHARACTERS:
            raise self._error(f"'{text[:40]}' is too large for a measurement", line)
        if text.isascii() and text.isdigit():
            return int(text)
        digits = self._in_c_notation(_clean(text), line)
        whole = digits.partition(".")[0]
        return int(whole) if "e" not in digits and whole.strip("+-") else int(self.parse(text, line))

    def _in_c_notation(self, text: str, line: int | None) -> str:
        marks = _fitting(text)
        if not marks:
            raise self._error(f"'{text[:40]}' is not a number", line)
        if "." in text or "," in text:
            if self.decimal is None and len(marks) == 2:
                raise self._error(f"nothing in the file tells whether '{text}' has a decimal mark", line)
            self.decimal = self.decimal or marks[0]
            if self.decimal not in marks:
                raise self._error(f"'{text}' does not use the file's decimal mark '{self.decimal}'", line)
            text = text.replace(_OTHER[self.decimal], "").replace(",", ".")
        return text.replace(" ", "").lower().replace("d", "e")

    def _error(self, cause: str, line: int | None) -> FormatError:
        remedy = "Use the file as the tool wrote it, or export it again under LC_ALL=C."
        return FormatError(cause, file=self.path, line=line, remedy=remedy)
