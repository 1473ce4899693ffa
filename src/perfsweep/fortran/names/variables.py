"""Puts a variable together from its declarations, and finds the memory that it shares with others."""

import dataclasses
import math
from typing import TYPE_CHECKING

from perfsweep.fortran.names.constants import constant_bounds, type_of
from perfsweep.fortran.names.entities import Storage, Unknown, Variable
from perfsweep.fortran.syntax.declarations import Declared

if TYPE_CHECKING:
    from perfsweep.fortran.names.scopes import Scope


def declared_variable(scope: "Scope", name: str) -> Variable | Unknown:
    """A member of a common block is one variable in all routines that give it the same place and type."""
    variable = _alone(scope, name)
    if isinstance(variable, Unknown):
        return variable
    own, group = scope.specification, _equivalenced(scope, name)
    block = next(
        (each.common for member in group for each in own.declared.get(member, ()) if each.common), ""
    )
    if len(group) > 1:
        others = (_alone(scope, member) for member in group)
        is_saved = any(isinstance(each, Unknown) or "save" in each.attributes for each in others)
        attributes = variable.attributes | {"save"} if is_saved else variable.attributes
        return dataclasses.replace(variable, storage=Storage(block or (scope, group)), attributes=attributes)
    if not block:
        return variable
    extent = _layout(scope, block).get(name)
    variable.storage = Storage(block, extent, scope)
    if not extent:
        return variable
    key = block, extent, variable.type, constant_bounds(variable), variable.attributes
    return scope.program.commons.setdefault(key, variable)


def from_parts(scope: "Scope", name: str, parts: list[Declared], more: set[str]) -> Variable | Unknown:
    attributes = more.union(*(each.attributes for each in parts))
    spec = next((each.type for each in parts if each.type), None)
    if not spec and name == scope.result_name:
        spec = scope.result_type
    spec = spec or scope.implicit_type(name)
    if not spec and attributes.isdisjoint({"external", "intrinsic", "dummy"}):
        return Unknown(f"`{name}`, whose declaration is not at hand")
    if "initialised" in attributes or any(each.common for each in parts):
        attributes.add("save")
    shape = next((each.shape for each in reversed(parts) if each.shape), ())
    value = next((each.value for each in parts if each.value), "")
    return Variable(name, scope, type_of(spec, scope), shape, frozenset(attributes), value)


def _alone(scope: "Scope", name: str) -> Variable | Unknown:
    own = scope.specification
    if name in scope.dummies:
        more = {"dummy"}
    elif name == scope.result_name:
        more = {"result"}
    else:
        is_static = own.saves_all or scope.kind in ("module", "submodule") or "-fno-automatic" in scope.flags
        more = {"save"} if is_static else set()
    if name in own.interfaces:
        more.add("external")
    return from_parts(scope, name, own.declared.get(name, []), more)


def _equivalenced(scope: "Scope", name: str) -> frozenset[str]:
    """Itself, and all that a chain of `equivalence` ties it to."""
    group = {name}
    while (
        more := {other for each in scope.specification.equivalences if each & group for other in each} - group
    ):
        group |= more
    return frozenset(group)


def _layout(scope: "Scope", block: str) -> dict[str, tuple[int, int]]:
    """The bytes of each member, up to the first whose size is not known. gfortran aligns each to its kind."""
    if (scope, block) not in scope.program.layouts:
        layout = scope.program.layouts[scope, block] = {}
        end = 0
        for name in scope.specification.commons[block]:
            member = _alone(scope, name)
            if isinstance(member, Unknown) or member.is_deferred or not member.type.is_intrinsic:
                break
            bounds, size, kind = constant_bounds(member), member.type.bytes, member.type.kind
            if bounds is None or not (size and kind):
                break
            start = end if "-fno-align-commons" in scope.flags else math.ceil(end / kind) * kind
            end = start + size * math.prod(max(0, high - low + 1) for low, high in bounds)
            layout[name] = start, end
    return scope.program.layouts[scope, block]
