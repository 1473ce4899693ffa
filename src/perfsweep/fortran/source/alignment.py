"""Matches the lines of a preprocessed copy to those of its original, where no line markers were left."""

import bisect
import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from perfsweep.fortran.source.lines import Line

_DIRECTIVE = re.compile(r"\s*#\s*(\w*)")
_DEFINITION = re.compile(r"\s*#\s*define\s+(\w+)(?:\(([^)]*)\))?(.*)")
_WORD = re.compile(r"\w+|\S")
#: A gap between equal lines with more pairs than this is no work of macros, and stays unmatched.
_MOST_PAIRS = 200_000
#: Each line of such a gap is sought among this many of the original.
_REACH = 20
#: A branch may miss so many lines, and as many for each that only it has. Builds edit some by other means.
_FEW = 4
#: By name, the words of all its definitions.
Macros = dict[str, set[str]]


class _Keyed(NamedTuple):
    #: Its text without blanks.
    key: str
    line: Line


class Alignment:
    """`original` has all its `#include` lines expanded. Only the gaps that are asked for are worked out."""

    def __init__(self, copy: list[str], original: list[Line]) -> None:
        self._ours = [_Keyed(key, Line("", n, text)) for n, text in enumerate(copy, 1) if (key := _key(text))]
        self._macros = _macros(original)
        self._theirs = _plausible(original, {each.key for each in self._ours}, self._macros)
        self._anchors = [(-1, -1), *_anchors(self._ours, self._theirs), (len(self._ours), len(self._theirs))]
        self._found = {
            self._ours[one].line.number: self._theirs[other].line for one, other in self._anchors[1:-1]
        }
        self._filled: set[int] = set()

    def get(self, number: int) -> Line | None:
        """The original of the copy's line."""
        if number not in self._found:
            place = bisect.bisect_left(self._ours, number, key=lambda each: each.line.number)
            gap = bisect.bisect_left(self._anchors, (place,))
            if gap not in self._filled:
                self._filled.add(gap)
                pairs = _in_gap(
                    self._ours, self._theirs, self._anchors[gap - 1], self._anchors[gap], self._macros
                )
                self._found |= {one.line.number: other.line for one, other in pairs}
        return self._found.get(number)


def _macros(original: list[Line]) -> Macros:
    macros: Macros = defaultdict(set)
    for line in original:
        if "define" in line.text and (found := _DEFINITION.match(line.text)):
            macros[found[1]] |= set(_WORD.findall(found[3])) - set(_WORD.findall(found[2] or ""))
    return dict(macros)


def _words(text: str, macros: Macros) -> set[str]:
    """With those that its macros may stand for, in the place of their names."""
    words = set(_WORD.findall(text))
    while more := {word for name in words & macros.keys() for word in macros[name]} - words:
        words |= more
    return words - macros.keys() or {""}


@functools.lru_cache(maxsize=2**15)
def _key(text: str) -> str:
    return "".join(text.split())


def _plausible(original: list[Line], kept: set[str], macros: Macros) -> list[_Keyed]:
    """Without directives, empty lines, and the branches of an `#if` that the copy does not seem to have.

    The preprocessor keeps or drops a branch whole, and changes only those lines that hold a macro.
    """
    lines: list[tuple[_Keyed, tuple[int, ...]]] = []
    branches: tuple[int, ...] = ()
    found: Counter[int] = Counter()
    missing: Counter[int] = Counter()
    is_continued = False
    for place, line in enumerate(original):
        directive = _DIRECTIVE.match(line.text) if "#" in line.text else None
        if directive and directive[1].startswith(("if", "el", "endif")):
            branches = branches if directive[1].startswith("if") else branches[:-1]
            branches = branches if directive[1] == "endif" else (*branches, place)
        elif not (directive or is_continued) and (key := _key(line.text)):
            lines.append((_Keyed(key, line), branches))
            if branches and key in kept:
                found[branches[-1]] += 1
            elif branches and macros.keys().isdisjoint(_WORD.findall(line.text)):
                missing[branches[-1]] += 1
        is_continued = bool(directive or is_continued) and line.text.endswith("\\")
    own = _own_lines(lines, kept)
    dropped = {
        each
        for each, count in missing.items()
        if count > min(found[each] + own[each], _FEW + _FEW * own[each])
    }
    is_kept = functools.cache(dropped.isdisjoint)
    return [line for line, around in lines if is_kept(around)]


def _own_lines(lines: list[tuple[_Keyed, tuple[int, ...]]], kept: set[str]) -> Counter[int]:
    """By branch, with those inside it, the lines of the copy that no other place has.

    They tell versions of a routine apart, which share most of their lines.
    """
    places = Counter(key for key, _ in {keyed for keyed, _ in lines})
    return Counter(
        branch for (key, _), around in lines if places[key] == 1 and key in kept for branch in around
    )


def _pairs(ours: list[_Keyed], theirs: list[_Keyed], macros: Macros) -> Iterator[tuple[_Keyed, _Keyed]]:
    """Lines whose text the original has in one place are matched first, and then what lies between them."""
    anchors = [*_anchors(ours, theirs)]
    if not anchors:
        yield from (pair for pair in _most_alike(ours, theirs, macros) if _may_come_from(*pair, macros))
        return
    yield from ((ours[one], theirs[other]) for one, other in anchors)
    for before, after in itertools.pairwise([(-1, -1), *anchors, (len(ours), len(theirs))]):
        yield from _in_gap(ours, theirs, before, after, macros)


def _in_gap(
    ours: list[_Keyed], theirs: list[_Keyed], before: tuple[int, int], after: tuple[int, int], macros: Macros
) -> Iterator[tuple[_Keyed, _Keyed]]:
    (a, b), (c, d) = before, after
    if c > a + 1:
        reach = _REACH * (c - a)
        # After a false match, or in a template that includes itself, `d` may come before `b`.
        is_near = 0 < d - b <= 2 * reach
        between = theirs[b + 1 : d] if is_near else theirs[b + 1 : b + reach] + theirs[max(0, d - reach) : d]
        yield from _pairs(ours[a + 1 : c], between, macros)


def _may_come_from(one: _Keyed, other: _Keyed, macros: Macros) -> bool:
    """No original is better than a wrong one."""
    ours, theirs = set(_WORD.findall(one.line.text)), _words(other.line.text, macros)
    return one.key == other.key or 2 * len(ours & theirs) >= len(ours)


def _anchors(ours: list[_Keyed], theirs: list[_Keyed]) -> Iterator[tuple[int, int]]:
    """A line that was included several times is taken where it next occurs."""
    places: dict[str, list[int]] = defaultdict(list)
    repeated = set()
    for place, (key, line) in enumerate(theirs):
        if (own := places[key]) and theirs[own[0]].line != line:
            repeated.add(key)
        own.append(place)
    single = places.keys() - repeated
    last = -1
    for one, each in enumerate(ours):
        if each.key in single:
            last = next((place for place in places[each.key] if place > last), places[each.key][0])
            yield one, last


def _most_alike(ours: list[_Keyed], theirs: list[_Keyed], macros: Macros) -> Iterator[tuple[_Keyed, _Keyed]]:
    """The pairs, in order, that share most words. A macro may leave none, so any pair beats no pair."""
    if len(ours) == len(theirs):
        yield from zip(ours, theirs, strict=True)
        return
    if len(ours) * len(theirs) > _MOST_PAIRS:
        return
    words = [_words(each.line.text, macros) for each in theirs]
    best = [[0.0] * (len(theirs) + 1)]
    for one in ours:
        own, above, row = set(_WORD.findall(one.line.text)), best[-1], [0.0]
        for column, other in enumerate(words):
            likeness = 1 + len(own & other) / len(own | other) + (one.key == theirs[column].key)
            row.append(max(row[-1], above[column + 1], above[column] + likeness))
        best.append(row)
    down, across = len(ours), len(theirs)
    while down and across:
        if best[down][across] == best[down][across - 1]:
            across -= 1
        elif best[down][across] == best[down - 1][across]:
            down -= 1
        else:
            down, across = down - 1, across - 1
            yield ours[down], theirs[across]
