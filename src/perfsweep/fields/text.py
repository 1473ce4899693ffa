"""The numbers in a text file. Each column is a variable, and each line that has it is a step."""

import functools
import itertools
import math
import re
import sys
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Array, Block, Sheet, held
from perfsweep.fields.numerals import CHECKSUM, long_number
from perfsweep.fields.precision import Digits

_NUMBER = re.compile(
    # A short run of hexadecimal digits may be a word or a name, as "decade" and C384 are.
    rf"(?=[\da-f]{{8}}|(?=[a-f]*\d)[\da-f]{{6}}|0x)(?P<checksum>{CHECKSUM})"
    # Cray writes three equal values as 3*0.5. Digits after a letter belong to a name, as in T2m.
    r"|(?:(?<![\w.])(?P<times>[1-9]\d{0,5})\*(?=[-+.\d]))?(?P<sign>[-+]|(?<![^\W\d])(?<!\d))"
    r"(?P<mantissa>\d+\.?\d*|\.\d+)"
    # Fortran drops the letter from a three-digit exponent: 0.1-100.
    r"(?:[edq](?P<exponent>[-+]?\d+)|(?P<bare>[-+]\d{3})(?![\d.]))?"
    r"|(?P<word>[-+]?(?<![^\W\d])(?:nan|inf(?:inity)?))(?:(?<=nan)(?:[qs]|\(\w*\)))?(?![^\W\d])"
    r"|(?P<stars>\*{3,})|(?<=[=:])\s*(?P<logical>(?-i:[TF]))(?=\s*$)",
    re.IGNORECASE,
)
#: More numbers than this after one label are a row of a field, not columns of a table.
_MOST_COLUMNS = 32
#: A double holds any number of this many characters.
_SHORT = 15


class _Column:
    def __init__(self, width: int) -> None:
        self.width, self.values, self.lines, self.digits = width, array("d"), array("q"), Digits()
        #: By index, the numbers that a double cannot hold, and how those that are not decimal were printed.
        self.long: dict[int, Decimal] = {}
        self.texts: dict[int, str] = {}
        self.words: list[str] = []
        self.is_stars = True

    def add(self, match: re.Match[str]) -> None:
        self.is_stars &= bool(match["stars"])
        if mantissa := match["mantissa"]:
            exponent = match["exponent"] or match["bare"]
            value = float(f"{match['sign']}{mantissa}e{exponent or 0}")
            if len(mantissa) > _SHORT and (long := long_number(match["sign"] + mantissa, exponent)):
                self.long[len(self.values)] = long
            self.digits.add(mantissa, bool(exponent), value)
        elif checksum := match["checksum"]:
            long = self.long[len(self.values)] = Decimal(int(checksum, 16))
            self.texts[len(self.values)], value = checksum, min(float(long), sys.float_info.max)
        elif logical := match["logical"]:
            self.texts[len(self.values)], value = logical, float(logical == "T")
        else:
            value = float(match["word"] or math.nan)
        self.values.append(value)

    def array(self) -> Array:
        is_row = self.width > 1
        block = _block(self.values, self.long, self.texts)
        block = block.cut(lambda values: values.reshape(-1, self.width) if is_row else values)
        return Array(
            block.values.shape,
            held(block),
            self.digits.precision,
            is_timed=not is_row,
            noun="line",
            numbers=self.lines,
            words=self.words,
            is_verbatim=bool(self.texts),
        )


def _block(values: Sequence[float], long: Mapping[int, Decimal], texts: Mapping[int, str]) -> Block:
    def exact(index: int, value: float) -> Decimal:
        return long.get(index, Decimal(repr(value) if math.isfinite(value) else "NaN"))

    return Block(
        np.asarray(values),
        exact=np.array([exact(*each) for each in enumerate(values)], object) if long else None,
        texts=np.array([texts.get(index, "") for index in range(len(values))], object) if texts else None,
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
            words = _words_after(line, groups)
            for title, matches in _named(groups, header):
                key = groups[0][0], title
                column = columns.get(key) or columns.setdefault(key, _Column(len(matches)))
                column.lines.append(number)
                column.words.append(words.get(matches[-1].end(), ""))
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


def _words_after(line: str, groups: list[tuple[str, list[re.Match[str]]]]) -> dict[int, str]:
    """By where a number ends, the words that follow it and are not the next label."""
    words = {}
    for (_, before), (_, after) in itertools.pairwise(groups):
        words[before[-1].end()] = " ".join(_phrases(line[before[-1].end() : after[0].start()])[:-1])
    end = groups[-1][1][-1].end()
    return words | {end: " ".join(_phrases(line[end:].rstrip()))}


def _label(gap: str) -> str:
    """The words before a number, without the unit of the number before."""
    return "".join(_phrases(gap)[-1:])


@functools.lru_cache(maxsize=4096)
def _phrases(gap: str) -> list[str]:
    pieces = [piece.strip(" \t:=([#*\"'") for piece in re.split(r"\s{2,}|\t|[,;]\s", gap.strip(" ,;"))]
    return [piece for piece in pieces if re.search(r"[^\W\d]", piece)]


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


def printed_series(
    name: str, texts: list[str], values: list[float], long: Mapping[int, Decimal], is_checksum: bool
) -> Sheet:
    """A figure's values, with the precision of the texts that they were read from."""
    digits = Digits()
    for text, value in zip(texts, values, strict=True):
        match = re.search(r"([\d.,]*\d\.?)([edq][-+]?\d|[-+]\d{3})?", text, re.IGNORECASE)
        if match and not is_checksum:
            *whole, decimals = re.split("[.,]", match[1])
            mantissa = f"{''.join(whole)}.{decimals}" if whole else decimals
            digits.add(mantissa, bool(match[2]), value)
    block = _block(values, long, dict(enumerate(map(str.strip, texts))) if is_checksum else {})
    return Sheet("", {name: Array((len(values),), held(block), digits.precision, is_verbatim=is_checksum)})
