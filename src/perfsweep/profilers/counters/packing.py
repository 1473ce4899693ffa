"""Packs groups of counters into few passes. Each pass is one more run of the application."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Group:
    """Counters that must be collected together."""

    #: As the tool is asked for them, in order.
    names: tuple[str, ...] = ()
    #: The block and the base counter of each slot that they take. Groups in one pass share equal slots.
    slots: frozenset[tuple[str, str]] = frozenset()

    def __or__(self, other: "Group") -> "Group":
        return Group(tuple(dict.fromkeys(self.names + other.names)), self.slots | other.slots)

    def load(self, limits: Mapping[str, int]) -> float:
        """The share taken of its fullest block."""
        used = Counter(block for block, _ in self.slots)
        return max((count / limits[block] for block, count in used.items()), default=0.0)

    def fits(self, limits: Mapping[str, int]) -> bool:
        return self.load(limits) <= 1


def pack(groups: Iterable[Group], limits: Mapping[str, int], passes: Iterable[Group] = ()) -> list[Group]:
    """Add each group, the largest first, to the pass where it takes the fewest new slots.

    Every group must fit in a pass of its own.
    """
    packed = list(passes)
    for group in sorted(groups, key=lambda group: -group.load(limits)):
        if able := [index for index, one in enumerate(packed) if (one | group).fits(limits)]:
            packed[min(able, key=lambda index: len(group.slots - packed[index].slots))] |= group
        else:
            packed.append(group)
    return packed
