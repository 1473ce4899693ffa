"""Tells at once that a module cannot give a name.

Without it, each name would be sought in all modules that a chain of `use` statements reaches.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from perfsweep.fortran.names.scopes import Scope

#: The bit of a module that may give any name, since its text is not at hand.
_UNSEEN = 1


class Exports:
    """Each module has one bit, and a set of modules is an integer."""

    def __init__(self, used: Callable[[str, Scope], Scope | None]) -> None:
        self._used = used
        self._reached: dict[Scope, int] = {}
        self._naming: dict[str, int] = defaultdict(int)

    def may_give(self, module: Scope, name: str) -> bool:
        reached = self._reach(module)
        return bool(reached & (self._naming.get(name, 0) | _UNSEEN))

    def _reach(self, module: Scope) -> int:
        """Itself, and the modules whose names it passes on without listing them."""
        if module not in self._reached:
            own = reached = 2 << len(self._reached)
            # This stands until the end, for a module that uses itself.
            self._reached[module] = _UNSEEN
            for name in _names(module):
                self._naming[name] |= own
            if module.specification.doubt or module.host:
                reached |= _UNSEEN
            for use in (each for each in module.specification.uses if not each.has_only):
                other = self._used(use.module, module)
                reached |= self._reach(other) if other else _UNSEEN
            self._reached[module] = reached
        return self._reached[module]


def _names(module: Scope) -> Iterator[str]:
    own = module.specification
    yield from (*own.declared, *own.routines, *own.generics, *own.types, *own.namelists, *own.unread)
    for names in (*own.namelists.values(), *own.equivalences, *(use.names for use in own.uses)):
        yield from names
