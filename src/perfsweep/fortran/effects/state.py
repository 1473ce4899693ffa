"""What is known of the variables at one point of a routine."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field

from perfsweep.fortran.effects.aliases import is_outside, is_target, last_pointer, share_storage
from perfsweep.fortran.effects.effects import Reach
from perfsweep.fortran.effects.facts import NO_FACTS, Facts
from perfsweep.fortran.effects.polynomials import CLOCK, Poly, atom, fresh
from perfsweep.fortran.names.entities import Path, Type, Variable, root_of
from perfsweep.fortran.names.scopes import Scope

_FICKLE = {"volatile", "asynchronous"}


@dataclass
class State:
    routine: Scope
    facts: Facts = NO_FACTS
    #: The loop's index that a named constant stands for, as inside `if (k == rain)`.
    equal: dict[Poly, Poly] = field(default_factory=dict)
    #: By path and subscripts, the value and when it was given.
    _values: dict[tuple[Path, tuple[Poly, ...]], tuple[Poly, int]] = field(default_factory=dict)
    #: When something last changed: a path itself, ("part of", path), a `Reach`,
    #: or a type of target together with whether a pointer led to it.
    _changed: dict[object, int] = field(default_factory=dict)
    #: The same for the variables in each shared block of storage.
    _shared: dict[object, dict[Variable, int]] = field(default_factory=dict)

    def copy(self) -> "State":
        other = copy.copy(self)
        other._values, other._changed, other._shared = {**self._values}, {**self._changed}, {**self._shared}
        return other

    def value(self, path: Path, subscripts: tuple[Poly, ...] = ()) -> Poly:
        if not _FICKLE.isdisjoint(path[0].attributes):
            return fresh()
        version = self._version(path)
        value, given = self._values.get((path, subscripts), (None, -1))
        return value if value and given >= version else atom("value", path, version, subscripts)

    def learn(self, path: Path, subscripts: tuple[Poly, ...], value: Poly) -> None:
        self._values[path, subscripts] = value, next(CLOCK)

    def forget(self, paths: Iterable[Path], unseen: Reach = Reach.NOTHING) -> None:
        now, changed = next(CLOCK), self._changed
        if unseen:
            changed[unseen] = now
        for path in paths:
            changed[path] = now
            if described := path[-1].described:
                changed[*path[:-1], described] = now
            for length in range(1, len(path)):
                changed["part of", path[:length]] = now
            if is_target(path):
                for family in (_family(path[-1].type), "any target"):
                    changed[family, bool(last_pointer(path))] = now
            if storage := (root := root_of(path)).storage:
                self._shared[storage.block] = self._shared.get(storage.block, {}) | {root: now}

    def _version(self, path: Path) -> int:
        changed = self._changed
        keys: list[object] = [Reach.EVERYTHING, path, ("part of", path)]
        keys += [path[:length] for length in range(1, len(path))]
        if Reach.OUTSIDE in changed and is_outside(path, self.routine):
            keys.append(Reach.OUTSIDE)
        if is_target(path):
            families = [_family(path[-1].type), "derived"] if path[-1].type.is_intrinsic else ["any target"]
            # Two targets are the same only if a pointer leads to one of them.
            keys += [(each, True) for each in families]
            keys += [(each, False) for each in families if last_pointer(path)]
        version = max([changed.get(key, 0) for key in keys])
        if storage := (root := root_of(path)).storage:
            others = self._shared.get(storage.block, {}).items()
            return max([version, *(moment for other, moment in others if share_storage(root, other))])
        return version


def _family(given: Type) -> str:
    """Targets of different families cannot be the same. A descriptor has the kind 0."""
    if not given.is_intrinsic:
        return "derived"
    return "descriptor" if given.kind == 0 else "real" if given.base == "complex" else given.base
