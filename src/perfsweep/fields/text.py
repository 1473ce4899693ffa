"""The numbers in a text file. Each column is a variable, and each line that has it is a step."""

import functools
import math
import re
from array import array
from collections import Counter
from pathlib import Path

import numpy as np

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Array, Sheet, held
from perfsweep.fields.precision import Digits

_NUMBER = re.compile(
    # Cray writes three equal values as 3*0.5. Digits after a letter belong to a name, as in T2m.
    r"(?:(?<![\w.])(?P<times>[1-9]\d{0,5})\*(?=[-+.\d]))?(?P<sign>[-+]|(?<![^\W\d])(?<!\d))"
    r"(?P<mantissa>\d+\.?\d*|\.\d+)"
    # Fortran drops the letter from a three-digit exponent: 0.1-100.
    r"(?:[edq](?P<exponent>[-+]?\d+)|(?P<bare>[-+]\d{3})(?![\d.]))?"
    r"|(?P<word>[-+]?(?<![^\W\d])(?:nan|inf(?:inity)?))(?:(?<=nan)(?:[qs]|\(\w*\)))?(?![^\W\d])"
    r"|(?P<stars>\*{3,})",
    re.IGNORECASE,
)
#: More numbers than this after one label are a row of a field, not columns of a table.
_MOST_COLUMNS = 32


class _Column:
    def __init__(self, width: int) -> None:
        self.width, self.values, self.lines, self.digits = width, array("d"), array("q"), Digits()
        #: By index, the integers that a double cannot hold.
        self.long: dict[int, int] = {}
        self.is_stars = True

    def add(self, match: re.Match[str]) -> None:
        self.is_stars &= bool(match["stars"])
        if not (mantissa := match["mantissa"]):
            self.values.append(float(match["word"] or math.nan))
            return
        exponent = match["exponent"] or match["bare"]
        value = float(f"{match['sign']}{mantissa}e{exponent or 0}")
        if 2**53 <= abs(value) <= 2**64 and not exponent and "." not in mantissa:
            self.long[len(self.values)] = int(match["sign"] + mantissa)
        self.digits.add(mantissa, bool(exponent), value)
        self.values.append(value)

    def array(self) -> Array:
        values = np.frombuffer(self.values).astype(np.longdouble if self.long else np.float64, copy=False)
        for index, number in self.long.items():
            values[index] = np.longdouble(str(number))
        is_row = self.width > 1
        values = values.reshape(-1, self.width) if is_row else values
        precision = self.digits.precision
        return Array(
            values.shape, held(values), precision, is_timed=not is_row, noun="line", numbers=self.lines
        )


def read_text(path: Path, name: str) -> Sheet:
    if path.stat().st_size > limits.WHOLE_FILE_BYTES:
        cause = f"is text of more than {limits.WHOLE_FILE_BYTES // 2**30} GiB"
        raise FormatError(
            cause, file=path, remedy="Write it as NetCDF or binary, or compare it with a `command`."
        )
    #: By the first label of their line, and their own name.
    columns: dict[tuple[str, str], _Column] = {}
    header: list[str] = []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if not (groups := _groups(line)):
                header = _header(line) or header
                continue
            for title, matches in _named(groups, header):
                key = groups[0][0], title
                column = columns.get(key) or columns.setdefault(key, _Column(len(matches)))
                column.lines.append(number)
                for match in matches:
                    column.add(match)
    # Asterisks that never give way to a number are an ornament, not an overflow.
    columns = {key: column for key, column in columns.items() if not column.is_stars}
    uses = Counter(title for _, title in columns)
    return Sheet(
        name,
        {
            title if uses[title] == 1 or first in ("", title) else f"{first} {title}": column.array()
            for (first, title), column in columns.items()
        },
    )


def _groups(line: str) -> list[tuple[str, list[re.Match[str]]]]:
    """Each label, with the numbers that follow it."""
    groups: list[tuple[str, list[re.Match[str]]]] = []
    matches, end = list(_NUMBER.finditer(line)), 0
    if all(match["stars"] for match in matches) and not re.search(r"[:=]\s*\*{3}", line):
        return []
    for match in matches:
        if (label := _label(line[end : match.start()])) or not groups:
            groups.append((label, []))
        groups[-1][1].extend([match] * int(match["times"] or 1))
        end = match.end()
    # As in "*** step 3".
    return groups[1:] if len(groups) > 1 and not groups[0][0] and groups[0][1][0]["stars"] else groups


@functools.lru_cache(maxsize=4096)
def _label(gap: str) -> str:
    """The words before a number, without the unit of the number before."""
    pieces = [piece.strip(" \t:=([#*\"'") for piece in re.split(r"\s{2,}|\t|[,;]\s", gap.strip(" ,;"))]
    return next((piece for piece in reversed(pieces) if re.search(r"[^\W\d]", piece)), "")


def _header(line: str) -> list[str]:
    words = re.split(r"\s*[,;]\s*" if re.search("[,;]", line) else r"\s+", line.strip().lstrip("#!% "))
    return [word.strip("\"'") for word in words] if re.search(r"[^\W\d]", line) else []


def _named(
    groups: list[tuple[str, list[re.Match[str]]]], header: list[str]
) -> list[tuple[str, list[re.Match[str]]]]:
    named = []
    for label, matches in groups:
        if not label and len(groups) == 1 and len(header) == len(matches):
            named += [(title, [match]) for title, match in zip(header, matches, strict=True)]
        elif len(matches) > _MOST_COLUMNS:
            named.append((f"{label or 'rows'} of {len(matches)}", matches))
        else:
            named += [(label or f"column {index}", [match]) for index, match in enumerate(matches, 1)]
    uses: dict[str, int] = {}
    for index, (title, matches) in enumerate(named):
        uses[title] = uses.get(title, 0) + 1
        named[index] = f"{title} #{uses[title]}" if uses[title] > 1 else title, matches
    return named


def printed_series(name: str, texts: list[str], values: list[float]) -> Sheet:
    """A figure's values, with the precision of the texts that they were read from."""
    digits = Digits()
    for text, value in zip(texts, values, strict=True):
        if match := re.search(r"([\d.,]*\d\.?)([edq][-+]?\d|[-+]\d{3})?", text, re.IGNORECASE):
            *whole, decimals = re.split("[.,]", match[1])
            digits.add("".join(whole) + "." * bool(whole) + decimals, bool(match[2]), value)
    return Sheet("", {name: Array((len(values),), held(np.array(values)), digits.precision)})
