"""All files that were compiled, with their modules and external routines. Each is parsed on demand."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from perfsweep.execute.keeping import Kept
from perfsweep.fortran.names.derived import DerivedType
from perfsweep.fortran.names.entities import Unknown, Variable
from perfsweep.fortran.names.exports import Exports
from perfsweep.fortran.names.scopes import Entity, Scope
from perfsweep.fortran.source.statements import compiled_statements
from perfsweep.fortran.syntax.blocks import program_units, walk

#: Only tells which files are worth parsing.
_DEFINED = re.compile(r"(?:subroutine|function|module|procedure)(?=[ \t&]+(?:\n[\s&]*)?([\w$]+))")
#: gfortran has these two built in, so no file says what they hold.
_BUILT_IN = """
module iso_fortran_env
integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8, real32 = 4, real64 = 8, real128 = 16
integer, parameter :: input_unit = 5, output_unit = 6, error_unit = 0, iostat_end = -1, iostat_eor = -2
end
module iso_c_binding
integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8, c_float = 4, c_double = 8
integer, parameter :: c_bool = 1, c_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8
integer, parameter :: c_size_t = 8, c_intptr_t = 8, c_float_complex = 4, c_double_complex = 8
type c_ptr
end type
end
"""


class Program:
    """A build may make several programs. `linked` are the objects known to be part of this one."""

    def __init__(self, files: Iterable[Kept], linked: Collection[str] = ()) -> None:
        self.files = [*files, Kept("built-in.f90", "", "", "built-in", [], _BUILT_IN)]
        self.linked = linked
        self.commons: dict[object, Variable] = {}
        self.layouts: dict[tuple[Scope, str], dict[str, tuple[int, int]]] = {}
        self.constants: dict[Variable, int | None] = {}
        self._units: dict[str, list[Scope]] = {}
        self._defined = functools.cache(self._find)
        self._exports = Exports(self._used)

    def units(self, file: Kept) -> list[Scope]:
        if file.object not in self._units:
            units = self._units[file.object] = []
            for node in program_units(compiled_statements(file)):
                parent = node.form.head[1:-1].rpartition(":")[2] if node.kind == "submodule" else ""
                host = self._submodule_host(parent, units) if parent else None
                units.append(Scope(node, host, self))
                if parent and not host:
                    units[-1].specification.doubt = f"a submodule of `{parent}`, which is not at hand"
        return self._units[file.object]

    def routines(self, file: Kept) -> Iterator[Scope]:
        return (routine for unit in self.units(file) for routine in unit.routines())

    def exported(self, module: str, name: str, user: Scope) -> Entity | None:
        kept = user.node.statement.kept
        if kept and module in kept.modules:
            is_there = name in kept.modules[module]
            return Unknown(f"`{name}`, which a library defines") if is_there else None
        if isinstance(found := self._defined("module", module), Scope):
            return found.exported(name) if self._exports.may_give(found, name) else None
        # An operator only matters for derived types, which are then unknown themselves.
        return None if "(" in name else Unknown(f"`{name}`, which the unseen module `{module}` may define")

    def external(self, name: str) -> Scope | Unknown:
        return self._defined("external", name)

    def definition(self, routine: Scope) -> Scope | Unknown:
        """Of a routine that may be only the body of an interface."""
        host = routine.host
        if not host or any(node is routine.node for node in host.node.body):
            return routine
        if "bind(" in routine.node.form.rest:
            return _unseen(routine.name)
        return self._defined("separate" if "module" in routine.node.form.head else "external", routine.name)

    @functools.cached_property
    def extensions(self) -> list[DerivedType]:
        """Every type that extends another."""
        found = []
        for file in self._mentions["extends"]:
            for scope in dict.fromkeys([*self.units(file), *self.routines(file)]):
                for name in scope.specification.types:
                    entity = scope.lookup(name)
                    found.append(getattr(entity, "type", entity))
        return [each for each in found if isinstance(each, DerivedType) and each.parent]

    def _used(self, module: str, user: Scope) -> Scope | None:
        """None if it is a library's, or not at hand."""
        kept = user.node.statement.kept
        found = None if kept and module in kept.modules else self._defined("module", module)
        return found if isinstance(found, Scope) else None

    def _find(self, kind: str, name: str) -> Scope | Unknown:
        units = (unit for file in self._mentions.get(name, []) for unit in self.units(file))
        if kind == "separate":
            found = [each for unit in units if unit.kind == "submodule" for each in unit.routines()]
        else:
            kinds = ("module", "submodule") if kind == "module" else ("subroutine", "function")
            found = [unit for unit in units if unit.kind in kinds]
        named = [each for each in found if each.name == name]
        nearest = [each for each in named if self._nearness(each) == max(map(self._nearness, named))]
        if not nearest or any(_text(each) != _text(nearest[0]) for each in nearest[1:]):
            return _unseen(name)
        return nearest[0]

    def _nearness(self, scope: Scope) -> tuple[bool, bool]:
        """A module that holds only data leaves no sign that it was linked, but lies beside what does."""
        name = scope.node.statement.kept.object if scope.node.statement.kept else ""
        return name in self.linked, PurePosixPath(name).parent in self._linked_folders

    @functools.cached_property
    def _linked_folders(self) -> set[PurePosixPath]:
        return {PurePosixPath(each).parent for each in self.linked}

    def _submodule_host(self, name: str, earlier: list[Scope]) -> Scope | None:
        found = next((each for each in earlier if each.name == name), None) or self._defined("module", name)
        return found if isinstance(found, Scope) else None

    @functools.cached_property
    def _mentions(self) -> dict[str, list[Kept]]:
        """The files that may define each name, and under `extends` those that may extend a type."""
        mentions = defaultdict(list)
        for file in self.files:
            text = "\n".join([file.text, *(text for _, text in file.includes.values())]).lower()
            names = set(_DEFINED.findall(text))
            if "submodule" in text:
                names.update(re.findall(r"submodule\s*\([^)]*\)\s*([\w$]+)", text))
            for name in names | ({"extends"} if "extends" in text else set()):
                mentions[name].append(file)
        return mentions


def _text(unit: Scope) -> list[str]:
    return [node.statement.text for node in walk([unit.node])]


def _unseen(name: str) -> Unknown:
    return Unknown(f"an unknown call of `{name}`")
