"""What a piece of code may read and write, what it surely writes, and how pieces add up."""

import enum
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from perfsweep.fortran.effects.facts import NO_FACTS, Facts
from perfsweep.fortran.effects.regions import Box, Spans, hull
from perfsweep.fortran.names.code import Jump
from perfsweep.fortran.names.entities import Path, Variable, root_of
from perfsweep.fortran.source.statements import Statement

Parallel = Literal["yes", "no", "unknown"]
ConditionKind = Literal[
    "subscripts differ", "pointers differ", "it is scratch", "it is summed in a scalar", "it never runs"
]
#: At so many different accesses to one variable, those of a kind are taken together.
_CROWDED = {48 * 2**power for power in range(16)}
_MOST_BOXES = 16


class Access(NamedTuple):
    path: Path
    spans: Spans
    is_write: bool
    #: For a read, that it may see a value from before the piece.
    is_exposed: bool = False
    #: The operator of a reduction; `index` for the variable of a loop; `copy` for an argument that is copied;
    #: `edge` for the start of a recurrence; `unseen` for an argument of code that cannot be seen;
    #: `moving` for the target of a pointer that the piece has to itself.
    role: str = ""
    #: No clause of a directive here reaches it: it is made by a routine that is called, or by another name.
    is_hidden: bool = False


class Seen(NamedTuple):
    #: Where it is first made.
    statement: Statement
    #: For an exposed read, what holds whenever it is made.
    facts: Facts = NO_FACTS


class Condition(NamedTuple):
    kind: ConditionKind
    #: It follows the word "if".
    text: str


@dataclass(frozen=True, eq=False)
class Obstacle:
    verdict: Parallel
    why: str
    statement: Statement
    #: What would remove it, but was not proved.
    condition: Condition | None = None
    #: For a call, the obstacles inside the routine.
    causes: tuple["Obstacle", ...] = ()
    #: For a dependence, its variable.
    variable: Variable | None = None


class Reach(enum.IntEnum):
    """What code that cannot be seen may read and write, besides its arguments."""

    NOTHING = 0
    OUTSIDE = 1
    EVERYTHING = 2


@dataclass(eq=False, slots=True)
class Effects:
    #: By the variable at the start of the path, in the order of the source.
    accesses: dict[Variable, dict[Access, Seen]] = field(default_factory=dict)
    #: What is written before any jump.
    written: dict[Path, list[Box]] = field(default_factory=dict)
    #: What is written on the way to the end, if that is more.
    _covered: dict[Path, list[Box]] | None = None
    obstacles: tuple[Obstacle, ...] = ()
    #: Those that leave the piece.
    jumps: tuple[Jump, ...] = ()
    unseen: Reach = Reach.NOTHING

    def __iter__(self) -> Iterator[Access]:
        return (access for own in self.accesses.values() for access in own)

    @property
    def reads(self) -> set[Path]:
        return {access.path for access in self if not access.is_write}

    @property
    def writes(self) -> set[Path]:
        return {access.path for access in self if access.is_write}

    def add(self, access: Access, seen: Seen) -> None:
        """It comes after all that is here."""
        if access.is_exposed and self.is_written(access.path, access.spans, seen.facts):
            access = access._replace(is_exposed=False)
        self.merge(access, seen)

    def merge(self, access: Access, seen: Seen) -> None:
        """It comes in no known order with what is here."""
        root = root_of(access.path)
        if (own := self.accesses.get(root)) is None:
            self.accesses[root] = {access: seen}
        elif (known := own.setdefault(access, seen)) is not seen:
            if access.is_exposed and not known.facts <= seen.facts:
                own[access] = Seen(known.statement, known.facts & seen.facts)
        elif len(own) in _CROWDED:
            self.accesses[root] = _coarser(own)

    def surely(self, path: Path, box: Box) -> None:
        if self._covered is not None:
            self._covered[path] = _with_box(self._covered.get(path, []), box)
        else:
            self.written[path] = _with_box(self.written.get(path, []), box)

    def is_written(self, path: Path, spans: Spans, facts: Facts) -> bool:
        known = self.written if self._covered is None else self._covered
        for length in range(len(path), 0, -1):
            for box in known.get(path[:length], ()):
                if box.covers(spans, facts):
                    return True
            # What a pointer points to is no part of its holder.
            if "pointer" in path[length - 1].attributes:
                break
        return False

    def then(self, later: "Effects") -> None:
        for own in later.accesses.values():
            for access, seen in own.items():
                self.add(access, seen)
        for path, boxes in later.written.items():
            for box in boxes:
                self.surely(path, box)
        self.take_rest(later)

    def take_rest(self, other: "Effects") -> None:
        """All but its accesses."""
        self.obstacles += other.obstacles
        self.unseen = max(self.unseen, other.unseen)
        if other.jumps:
            self.jumps += other.jumps
            if self._covered is None:
                self._covered = {**self.written}

    def land(self) -> None:
        """A jump may arrive here, from anywhere in the piece."""
        self._covered = {**self.written}


def either(branches: list[tuple[Effects, Facts]], facts: Facts, is_exhaustive: bool) -> Effects:
    """Each branch comes with what holds inside it, and `facts` hold around them all."""
    merged = Effects()
    for effects, _ in branches:
        for own in effects.accesses.values():
            for access, seen in own.items():
                merged.merge(access, seen)
        for path, boxes in effects.written.items():
            for box in boxes:
                merged.surely(path, box)
    for place, (effects, inside) in enumerate(branches[:2] if is_exhaustive else ()):
        others = branches[:place] + branches[place + 1 :]
        for path, boxes in effects.written.items():
            for box in boxes:
                needed = box.facts - inside
                if all(_holds(other, path, box.spans, theirs | needed) for other, theirs in others):
                    merged.surely(path, box._replace(facts=facts | needed))
    for effects, _ in branches:
        merged.take_rest(effects)
    return merged


def _holds(effects: Effects, path: Path, spans: Spans, facts: Facts) -> bool:
    return any(box.covers(spans, facts) for box in effects.written.get(path, ()))


def _with_box(boxes: list[Box], new: Box) -> list[Box]:
    if any(box.covers(new.spans, new.facts) for box in boxes):
        return boxes
    boxes = [box for box in boxes[-_MOST_BOXES:] if not new.covers(box.spans, box.facts)]
    joined = next(filter(None, (box.joined(new) for box in boxes)), None) if new.spans else None
    return _with_box([*boxes, new], joined) if joined else [*boxes, new]


def _coarser(accesses: dict[Access, Seen]) -> dict[Access, Seen]:
    """The reads of a wide stencil become one. Those that differ by more than numbers do too, if they must."""
    for by_terms in (True, False):
        groups = defaultdict(list)
        for access in accesses:
            ends = [end and end.terms for span in access.spans for end in span] if by_terms else []
            groups[access._replace(spans=()), *ends].append(access)
        if len(groups) < len(accesses) * 3 / 4:
            break
    else:
        return accesses
    coarser = {}
    for first, *others in groups.values():
        spans = tuple(hull([*column]) for column in zip(first.spans, *(e.spans for e in others), strict=True))
        facts = accesses[first].facts.intersection(*(accesses[each].facts for each in others))
        coarser[first._replace(spans=spans)] = Seen(accesses[first].statement, facts)
    return coarser
