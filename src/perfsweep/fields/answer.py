"""All variables that one execution wrote, with the steps of a series of files counted through."""

import bisect
import contextlib
import dataclasses
import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep.config.answer_rules import FieldRule
from perfsweep.errors import FormatError, suggest
from perfsweep.fields.arrays import Array, Block, Sheet, own_name
from perfsweep.fields.formats import read_sheet
from perfsweep.fields.handles import Handles
from perfsweep.fields.tiles import join_tiles


@dataclass(frozen=True)
class Part:
    """A variable's steps in one sheet."""

    sheet: Sheet
    array: Array
    #: How many steps come before it.
    offset: int


@dataclass
class Variable:
    name: str
    parts: list[Part] = field(default_factory=list)
    #: Whether its steps follow each other in time.
    is_timed: bool = True

    @property
    def steps(self) -> int:
        return self.parts[-1].offset + self.parts[-1].array.shape[0] if self.parts else 0

    @property
    def first(self) -> Array:
        return self.parts[0].array

    def index_of(self, step: int) -> int:
        """Of the part that holds it."""
        return bisect.bisect_right(self.parts, step, key=lambda part: part.offset) - 1

    def at(self, step: int, index: tuple[int, ...]) -> Block:
        """One point."""
        part = self.parts[self.index_of(step)]
        return part.array.read(tuple(slice(at, at + 1) for at in (step - part.offset, *index)))

    def when(self, step: int) -> str:
        """As in "step 3 (line 5)". Empty if it has only one step."""
        part = self.parts[self.index_of(step)]
        own = f"{part.array.noun} {part.array.numbers[step - part.offset]}" if part.array.noun else ""
        if self.steps == 1 or (own and not self.is_timed and len(self.parts) == 1):
            return own
        file = part.sheet.name if len(self.parts) > 1 else ""
        detail = " of ".join(filter(None, [own, file]))
        return f"step {step + 1}" + (f" ({detail})" if detail not in ("", f"line {step + 1}") else "")

    def where(self, step: int, index: tuple[int, ...]) -> str:
        """In Fortran's order and counted from 1, as in "x 3, y 4"."""
        dims = self.parts[self.index_of(step)].array.dims
        if dims:
            return ", ".join(f"{axis} {at + 1}" for axis, at in zip(dims[::-1], index[::-1], strict=True))
        return f"({', '.join(str(at + 1) for at in index[::-1])})" if index else ""


class Answer:
    """`ranks` helps to tell a file for each time from a file for each rank."""

    def __init__(self, sheets: list[Sheet], files: int = 1, ranks: int = 1) -> None:
        self.sheets, self.files, self.ranks = sheets, files, ranks
        self.variables: dict[str, Variable] = {}
        for sheet in sheets:
            for name, array in sheet.arrays.items():
                variable = self.variables.setdefault(name, Variable(name))
                variable.parts.append(Part(sheet, array, variable.steps))
        for variable in self.variables.values():
            parts = variable.parts
            in_turn = len({part.sheet.time for part in parts}) == len(parts) or (
                (ranks == 1 or len(parts) % ranks > 0) and parts[0].sheet.time is None
            )
            alike = all(part.array.shape[1:] == variable.first.shape[1:] for part in parts)
            variable.is_timed = (
                in_turn and alike and (variable.first.is_timed or variable.steps == len(parts))
            )

    def changed(self, change: Callable[[str, Array], Array | None]) -> "Answer":
        """With each array replaced by what `change` gives, and without those for which it gives None."""
        sheets = []
        for sheet in self.sheets:
            arrays = {name: new for name, array in sheet.arrays.items() if (new := change(name, array))}
            sheets.append(dataclasses.replace(sheet, arrays=arrays))
        return Answer(sheets, self.files, self.ranks)

    def in_file_order(self) -> Iterator[tuple[Variable, int]]:
        """Each variable with the index of each part, so that a file is opened once."""
        seen: Counter[str] = Counter()
        for sheet in self.sheets:
            for name in sheet.arrays:
                yield self.variables[name], seen[name]
                seen[name] += 1


@contextlib.contextmanager
def opened(files: Mapping[str, Path], rule: FieldRule, ranks: int) -> Iterator[Answer]:
    """`files` are by their names in the run folder."""
    with contextlib.closing(Handles()) as handles:
        series = defaultdict(list)
        for name in sorted(files, key=_naturally):
            series[re.sub(r"[-_.]?\d+", "", name)].append(read_sheet(files[name], name, rule, handles))
        joined = {stem: join_tiles(series[stem]) for stem in sorted(series)}
        _select(joined, rule)
        yield Answer([sheet for sheets in joined.values() for sheet in sheets], len(files), ranks)


def _naturally(name: str) -> list[str | int]:
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", name))]


def _select(series: dict[str, list[Sheet]], rule: FieldRule) -> None:
    """A name that several series of files use is prefixed, as in grid_T.nc:time."""
    names = [{name for sheet in sheets for name in sheet.arrays} for sheets in series.values()]
    uses = Counter(name for own in names for name in own)
    for stem, sheets in series.items():
        for sheet in sheets:
            sheet.arrays = {
                f"{stem}:{name}" if uses[name] > 1 else name: each for name, each in sheet.arrays.items()
            }
    every = [sheet for sheets in series.values() for sheet in sheets]
    known = {name for sheet in every for name in sheet.arrays}
    for pattern in rule.variables:
        if not any(_matches(name, [pattern]) for name in known):
            remedy = suggest(pattern, sorted(known)[:2000]) if known else "Check `from` and `variables`."
            raise FormatError(f"has no numeric variable '{pattern}'", file=rule.files, remedy=remedy[:400])
    wanted = {name for name in known if not _matches(name, rule.ignore)}
    chosen = {name for name in wanted if _matches(name, rule.variables or ["*"])}
    for sheet in every:
        kept = wanted & _with_coordinates(sheet, chosen)
        sheet.arrays = {name: array for name, array in sheet.arrays.items() if name in kept}


def _with_coordinates(sheet: Sheet, chosen: set[str]) -> set[str]:
    """A variable's numbers mean nothing without those that say where and when."""
    names = chosen & sheet.arrays.keys()
    needed = {each for name in names for each in (*sheet.arrays[name].axes, *sheet.arrays[name].coordinates)}
    return names | {
        name for name, array in sheet.arrays.items() if own_name(name) in needed or (array.is_text and names)
    }


def _matches(name: str, patterns: list[str]) -> bool:
    """With or without its file and groups."""
    forms = {name, name.partition(":")[2] or name, own_name(name)}
    return any(
        form == pattern or fnmatch.fnmatchcase(form, pattern) for form in forms for pattern in patterns
    )
