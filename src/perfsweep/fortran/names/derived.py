"""Derived types: their components, their bindings, and the types that extend them."""

import functools
import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from perfsweep.fortran.names.constants import type_of
from perfsweep.fortran.names.entities import Unknown, Variable
from perfsweep.fortran.names.specification import generic_name
from perfsweep.fortran.names.variables import from_parts
from perfsweep.fortran.syntax.blocks import Node
from perfsweep.fortran.syntax.brackets import split
from perfsweep.fortran.syntax.declarations import Declared, TypeSpec, attributes_and_names, declared

if TYPE_CHECKING:
    from perfsweep.fortran.names.scopes import Scope

_EXTENDS = re.compile(r"extends\(([\w$]+)\)")


class Binding(NamedTuple):
    #: Of the routine, in the scope that defines the type. That of its interface, if it is deferred.
    name: str
    scope: "Scope"
    #: The dummy argument that takes the object: empty for the first, and None for none.
    passed: str | None
    is_deferred: bool


class DerivedType:
    def __init__(self, node: Node, scope: "Scope") -> None:
        self.node, self.scope, self.name = node, scope, node.name
        self._components: dict[str, Variable | Unknown] = {}
        self._bindings: dict[str, Binding] = {}
        self._generics: dict[str, list[str]] = defaultdict(list)
        self._declared: dict[str, Declared] = {}
        self._has_final = self._is_unread = is_bound = False
        for inner in node.body:
            is_bound |= inner.kind == "contains"
            if is_bound:
                self._bind(inner)
            elif (names := declared(inner.form)) is not None and inner.kind not in ("unknown", "include"):
                self._declared |= {each.name: each for each in names}
            else:
                self._is_unread = True

    @functools.cached_property
    def parent(self) -> "DerivedType | Unknown | None":
        if not (found := _EXTENDS.search(self.node.form.head)):
            return None
        return type_of(TypeSpec("type", found[1]), self.scope).derived or Unknown(f"the type `{found[1]}`")

    @functools.cached_property
    def lineage(self) -> "list[DerivedType]":
        """Itself first."""
        return [self, *self.parent.lineage] if isinstance(self.parent, DerivedType) else [self]

    def component(self, name: str) -> Variable | Unknown | None:
        owner = next((each for each in self.lineage if name in each._declared), None)
        if owner and name not in owner._components:
            owner._components[name] = from_parts(owner.scope, name, [owner._declared[name]], {"component"})
        return owner._components[name] if owner else None

    def binding(self, name: str) -> Binding | None:
        return next((each._bindings[name] for each in self.lineage if name in each._bindings), None)

    def specifics(self, name: str) -> list[str]:
        """The bindings that a generic binding or an operator stands for; otherwise the binding itself."""
        names = [specific for each in self.lineage for specific in each._generics.get(name, [])]
        return names or ([name] if self.binding(name) else [])

    def bindings(self, name: str, is_polymorphic: bool) -> list[Binding]:
        """Each that a call may reach. A polymorphic object may be of any type that extends this one."""
        types = [self]
        if is_polymorphic:
            types += [each for each in self.scope.program.extensions if self in each.lineage]
        found = (each.binding(name) for each in types)
        return [*dict.fromkeys(each for each in found if each and not each.is_deferred)]

    @functools.cached_property
    def runs_code(self) -> bool:
        """Whether assigning it, or the end of its life, may call a routine that no statement names."""
        seen: set[DerivedType] = set()
        pending = [self]
        while pending:
            if (each := pending.pop()) in seen:
                continue
            seen.add(each)
            if each._has_final or each._is_unread or "assignment(=)" in each._generics:
                return True
            if isinstance(each.parent, Unknown):
                return True
            pending += each.lineage[1:]
            for part in map(each.component, each._declared):
                if not isinstance(part, Variable):
                    return True
                if "pointer" not in part.attributes and not part.type.is_intrinsic:
                    if part.type.is_polymorphic or not part.type.derived:
                        return True
                    pending.append(part.type.derived)
        return False

    def _bind(self, node: Node) -> None:
        attributes, names = attributes_and_names(node.form.rest)
        if node.kind == "procedure":
            given = next((each[5:-1] for each in attributes if each.startswith("pass(")), "")
            for name, *target in (split(each, "=>") for each in names):
                routine = "".join(target) or node.form.head[1:-1] or name
                passed = None if "nopass" in attributes else given
                self._bindings[name] = Binding(routine, self.scope, passed, "deferred" in attributes)
        elif node.kind == "binding" and node.form.head == "generic":
            name, first = split(names[0], "=>")
            self._generics[generic_name(name)] += [first, *names[1:]]
        elif node.kind == "binding":
            self._has_final = True
