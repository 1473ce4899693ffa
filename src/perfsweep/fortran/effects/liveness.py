"""Whether the value that a loop leaves in a variable can be read afterwards."""

import bisect
import functools
import heapq
from collections import defaultdict
from typing import Literal, NamedTuple

from perfsweep.fortran.effects.aliases import is_outside, is_own, is_through_pointer
from perfsweep.fortran.effects.effects import Access, Effects, Reach
from perfsweep.fortran.effects.facts import Facts, implies
from perfsweep.fortran.effects.tree import Block, Loop, Piece
from perfsweep.fortran.names.code import Landing
from perfsweep.fortran.names.entities import Variable

#: `here` if its own routine reads it, and `outside` if only other code could.
Later = Literal["", "here", "outside"]


class _Places(NamedTuple):
    """In a block."""

    of_piece: dict[Piece, int]
    #: Of the pieces that touch each variable.
    of_variable: dict[Variable, list[int]]
    #: Of those with jumps or unseen code.
    unusual: list[int]
    landings: list[int]


class Liveness:
    def __init__(self, loop: Loop, variable: Variable) -> None:
        self.loop, self.variable, self.scope = loop, variable, loop.routine.scope
        self.is_outside = is_outside(
            (variable.descriptor if "pointer" in variable.attributes else variable,), self.scope
        )
        self.is_reshaped = (variable.descriptor,) in {
            each.path for each in loop.effects.accesses.get(variable, ()) if each.is_write
        }
        self.has_jumped = self.may_be_read = False

    def later(self) -> Later:
        piece: Piece | None = self.loop
        while piece:
            block = piece.block
            self.has_jumped |= bool(piece.effects.jumps)
            places = _places(block)
            outcome = self._follow(block, places.of_piece[piece] + 1)
            if outcome == "read":
                return "here"
            if outcome == "replaced":
                return self._by_others(is_kept=False)
            is_repeated = isinstance(block.owner, Loop) and self._reads(block.effects)
            if is_repeated or any(self._follow(block, place) == "read" for place in places.landings):
                return "here"
            piece = block.owner
        return self._by_others(is_kept=True)

    def _by_others(self, *, is_kept: bool) -> Later:
        """`is_kept` if the value may last to the end of the routine."""
        variable, scope = self.variable, self.scope
        if self.may_be_read or "target" in variable.attributes:
            return "outside"
        if not is_kept or (is_own(variable, scope) and "result" not in variable.attributes):
            return ""
        is_saved = variable.scope.unit is scope and "save" in variable.attributes and not variable.storage
        if is_saved:
            return "here" if self._reads(self.loop.routine.body.effects) else ""
        return "outside"

    def _follow(self, block: Block, start: int) -> Literal["read", "replaced", ""]:
        places, since = _places(block), Effects()
        own, unusual = places.of_variable.get(self.variable, []), places.unusual
        for place in heapq.merge(
            own[bisect.bisect_left(own, start) :], unusual[bisect.bisect_left(unusual, start) :]
        ):
            effects = block.pieces[place].effects
            if isinstance(block.pieces[place].action, Landing):
                since = Effects()
            if self._reads(effects, since):
                return "read"
            for path, boxes in effects.written.items():
                for box in boxes if (path[0].described or path[0]) is self.variable else ():
                    since.surely(path, box)
            if not self.has_jumped and self._is_replaced(since, block.facts):
                return "replaced"
            self.has_jumped |= bool(effects.jumps)
        return ""

    def _reads(self, effects: Effects, since: Effects | None = None) -> bool:
        self.may_be_read |= bool(effects.unseen) and self.is_outside
        if effects.unseen == Reach.EVERYTHING:
            return True
        return any(
            self._is_value(access) and not (since and since.is_written(access.path, access.spans, seen.facts))
            for access, seen in effects.accesses.get(self.variable, {}).items()
        )

    def _is_value(self, access: Access) -> bool:
        """Its bounds outlive a loop that does not change them, and a pointer's target is not the pointer."""
        is_bound = bool(access.path[-1].described) and not self.is_reshaped
        return access.is_exposed and not is_bound and not is_through_pointer(access.path)

    def _is_replaced(self, since: Effects, facts: Facts) -> bool:
        variable = self.variable
        path = (variable.descriptor if "pointer" in variable.attributes else variable,)
        boxes = since.written.get(path, ())
        return any(implies(facts, box.facts) and box.covers(box.extents, facts) for box in boxes)


@functools.lru_cache(maxsize=64)
def _places(block: Block) -> _Places:
    places = _Places({piece: place for place, piece in enumerate(block.pieces)}, defaultdict(list), [], [])
    for place, piece in enumerate(block.pieces):
        for variable in piece.effects.accesses:
            places.of_variable[variable].append(place)
        if isinstance(piece.action, Landing):
            places.landings.append(place)
        if piece.effects.jumps or piece.effects.unseen or isinstance(piece.action, Landing):
            places.unusual.append(place)
    return places
