"""What each name of a program stands for: a variable, a type or a routine, through hosts and modules."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from perfsweep.fortran.accesses import text_of, walk
from perfsweep.fortran.effects import Span

UNITS = ("module", "submodule", "program", "subroutine", "function", "module_procedure")
Kind = Literal["real", "complex", "integer", "other", "derived"]
_DECLARATIONS = ("variable_declaration", "variable_modification")
_SINGLE = re.compile(r"4|real32|c_float|kind\([\d.]+(e[-+]?\d+)?\)|selected_real_kind\((p=)?[1-6]\b.*")


@dataclass(eq=False)
class Variable:
    name: str
    unit: "Unit"
    kind: Kind
    #: The expression of a real's kind, or a derived type's name.
    subtype: str = ""
    #: For each dimension, the node of its bounds.
    shape: list[Node] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    #: Of a parameter.
    value: Node | None = None

    @property
    def key(self) -> str:
        """Unique in the program."""
        return f"{self.unit.label}::{self.name}"

    @property
    def outlives_call(self) -> bool:
        return (
            self.unit.node.type in UNITS[:2] or bool({"save", "common"} & self.attributes) or self.unit.saves
        )

    @functools.cached_property
    def bytes(self) -> int:
        text = self.subtype
        for _ in range(8):
            named = self.unit.variable(text) if text.isidentifier() else None
            text = text_of(named.value) if named and named.value else self.unit.original(text)
        is_single = _SINGLE.fullmatch(text) or not (text or self.unit.promotes_reals)
        return (
            4
            if self.kind in ("integer", "other")
            else (4 if is_single else 8) * (1 + (self.kind == "complex"))
        )


@dataclass
class Derived:
    parent: str
    components: dict[str, Variable] = field(default_factory=dict)
    #: The routine behind each binding, and whether it is passed the object.
    bindings: dict[str, tuple[str, bool]] = field(default_factory=dict)


class Unit:
    """A module, a program or a routine. `numbers` has the file's line for each row of the parsed text."""

    def __init__(
        self, node: Node, host: "Unit | None", program: "Program", file: str, numbers: list[int]
    ) -> None:
        self.node, self.host, self.program, self.file, self.numbers = node, host, program, file, numbers
        header = next(
            (each for each in node.named_children[:1] if each.type == f"{node.type}_statement"), None
        )
        parts = header.named_children if header else []
        self.name = next((text_of(each) for each in parts if each.type == "name"), "main")
        self.label: str = f"{host.label}::{self.name}" if host else self.name
        lists = (each for each in parts if each.type == "parameters")
        self.dummies = [
            text_of(name) for each in lists for name in each.named_children if name.type != "comment"
        ]
        results = (text_of(each.named_children[0]) for each in parts if each.type == "function_result")
        self.result = next(results, self.name) if node.type == "function" else ""
        self.is_elemental = any(text_of(each) == "elemental" for each in parts)
        self.promotes_reals, self.saves = file in program.promoted, False
        self.variables: dict[str, Variable] = {}
        self.types: dict[str, Derived] = {}
        self.generics: dict[str, list[str]] = {}
        #: Each used module, with its names by their local ones, and whether it has only those.
        self.used: list[tuple[str, dict[str, str], bool]] = []
        self.inner: dict[str, Unit] = {}
        if header and (typed := header.child_by_field_name("type")):
            self.variables[self.result] = self._typed(self.result, typed)
        for child in node.named_children:
            self.declare(child)

    def line(self, node: Node) -> int:
        return self.numbers[min(node.start_point[0], len(self.numbers) - 1)]

    def last_line(self, node: Node) -> int:
        return self.numbers[min(node.end_point[0] - (node.end_point[1] == 0), len(self.numbers) - 1)]

    def variable(self, name: str) -> Variable | None:
        return next((unit.variables[own] for unit, own in self._places(name) if own in unit.variables), None)

    def implicit(self, name: str) -> Variable:
        return self.variables.setdefault(
            name, Variable(name, self, "integer" if name[:1] in "ijklmn" else "real")
        )

    def original(self, name: str) -> str:
        """The name before any `use` renamed it."""
        return next((own for _, own in self._places(name, unknown=True) if own != name), name)

    def routines(self, name: str) -> "list[Unit]":
        """Several for a generic name, and none if its source is not at hand."""
        for unit, own in self._places(name):
            if own in unit.generics:
                found = [unit.specific(each) for each in unit.generics[own]]
                return [each for each in found if each] if all(found) else []
        return [only] if (only := self.specific(name)) else []

    def specific(self, name: str) -> "Unit | None":
        if name in self.dummies:
            return None
        known = (unit.inner[own] for unit, own in self._places(name) if own in unit.inner)
        return next(known, None) or self.program.externals.get(name)

    def lineage(self, type_name: str) -> "Iterator[tuple[Unit, Derived]]":
        """A derived type, and those that it extends."""
        for unit, own in self._places(type_name):
            if own in unit.types:
                yield unit, unit.types[own]
                if parent := unit.types[own].parent:
                    yield from unit.lineage(parent)
                return

    def declare(self, node: Node) -> None:
        names = [each for each in node.named_children if each.type != "comment"]
        if node.type in _DECLARATIONS:
            self._declare(node, self.variables)
        elif node.type == "use_statement":
            self._use(names)
        elif node.type == "derived_type_definition":
            self._define_type(node)
        elif node.type == "interface":
            self._interface(names)
        elif node.type == "parameter_statement":
            for name, *_, value in (each.named_children for each in names):
                self.implicit(text_of(name)).attributes.add("parameter")
                self.variables[text_of(name)].value = value
        elif node.type in ("save_statement", "common_statement", "equivalence_statement", "data_statement"):
            self._mark(node)
        elif node.type == "internal_procedures":
            units = (
                Unit(each, self, self.program, self.file, self.numbers)
                for each in names
                if each.type in UNITS
            )
            self.inner |= {unit.name: unit for unit in units}

    def _places(
        self, name: str, seen: frozenset[str] = frozenset(), unknown: bool = False
    ) -> "Iterator[tuple[Unit, str]]":
        """Where it may be defined, nearest first, and under which name."""
        yield self, name
        for module, renames, is_only in self.used:
            if module not in seen and (name in renames or not is_only):
                if unit := self.program.modules.get(module):
                    yield from unit._places(renames.get(name, name), seen | {module}, unknown)
                elif unknown:
                    yield self, renames.get(name, name)
        if self.host:
            yield from self.host._places(name, seen, unknown)

    def _typed(self, name: str, typed: Node) -> Variable:
        text = text_of(typed)
        inside = re.sub(r"^\w*[(*](kind=)?|\)$", "", text) if text[-1:] == ")" or "*" in text else ""
        if typed.type == "derived_type":
            return Variable(name, self, "derived", inside)
        kinds: dict[str, Kind] = {"real": "real", "doub": "real", "comp": "complex", "inte": "integer"}
        inside = "4" if text == "complex*8" else "8" if text.startswith("double") else inside
        return Variable(name, self, kinds.get(text[:4], "other"), inside)

    def _declare(self, node: Node, variables: dict[str, Variable]) -> None:
        typed = node.child_by_field_name("type")
        qualifiers = [each for each in node.named_children if each.type == "type_qualifier"]
        attributes = {re.sub(r"^dimension.*", "", text_of(each)) for each in qualifiers}
        shared = [
            each
            for qualifier in qualifiers
            for each in qualifier.named_children
            if each.type == "argument_list"
        ]
        for declarator in node.children_by_field_name("declarator"):
            value, named = (
                declarator.child_by_field_name("right"),
                declarator.child_by_field_name("left") or declarator,
            )
            name = text_of(named.named_children[0] if named.named_children else named)
            sizes = [*(each for each in named.named_children if each.type == "size"), *shared]
            earlier = variables.get(name)
            if not typed and not earlier and not (sizes or attributes & {"save", "pointer", "target"}):
                continue
            variable = variables[name] = self._typed(name, typed) if typed else self.implicit(name)
            variable.attributes |= attributes | (earlier.attributes if earlier else set())
            shape = [each for each in sizes[0].named_children if each.type != "comment"] if sizes else []
            variable.shape = shape or (earlier.shape if earlier else [])
            if value and "parameter" in attributes:
                variable.value = value
            elif value and variables is self.variables:
                variable.attributes.add("save")

    def _use(self, names: list[Node]) -> None:
        module = next((text_of(each) for each in names if each.type == "module_name"), "")
        only = [each for each in names if each.type == "included_items"]
        items = (text_of(each).split("=>") for each in (only[0].named_children if only else names[1:]))
        self.used.append((module, {item[0]: item[-1] for item in items}, bool(only)))

    def _define_type(self, node: Node) -> None:
        header = node.named_children[0]
        base = header.child_by_field_name("base")
        derived = Derived(text_of(base.named_children[0]) if base else "")
        self.types[next((text_of(e) for e in header.named_children if e.type == "type_name"), "")] = derived
        self.program.extended.add(derived.parent)
        for each in walk(node):
            if each.type == "variable_declaration":
                self._declare(each, derived.components)
            elif each.type == "procedure_statement" and "pass(" not in text_of(each):
                for binding in map(text_of, each.children_by_field_name("declarator")):
                    names = binding.split("=>")
                    derived.bindings[names[0]] = names[-1], "nopass" not in text_of(each)

    def _interface(self, children: list[Node]) -> None:
        if name := next((text_of(each) for each in children[0].named_children if each.type == "name"), ""):
            listed = (each for child in children for each in child.children_by_field_name("declarator"))
            headers = (child.named_children[0] for child in children if child.type in UNITS)
            bodies = (each for header in headers for each in header.named_children if each.type == "name")
            self.generics.setdefault(name, []).extend(map(text_of, (*listed, *bodies)))

    def _mark(self, node: Node) -> None:
        mark = {"common_statement": "common", "equivalence_statement": "pointer"}.get(node.type, "save")
        self.saves |= node.type == "save_statement" and not node.named_children
        for each in walk(node, ("size", "argument_list", "data_value")):
            if each.type == "identifier":
                variable = self.implicit(text_of(each))
                # Two routines may know one common block by different names.
                variable.attributes |= {mark, "pointer" if mark == "common" else mark}
                if each.parent and each.parent.type == "sized_declarator":
                    variable.shape = each.parent.named_children[1].named_children


class Program:
    def __init__(self) -> None:
        self.modules: dict[str, Unit] = {}
        self.externals: dict[str, Unit] = {}
        #: The types that others extend, and the files whose default reals have eight bytes.
        self.extended: set[str] = set()
        self.promoted: set[str] = set()
        self.extents: dict[Variable, list[Span]] = {}
        self.clock = itertools.count(1)
        self._outermost: list[Unit] = []

    def add(self, file: str, root: Node, numbers: list[int]) -> None:
        for node in (each for each in walk(root, UNITS) if each.type in UNITS):
            self._outermost.append(unit := Unit(node, None, self, file, numbers))
            (self.modules if node.type in UNITS[:2] else self.externals).setdefault(unit.name, unit)

    def routines(self) -> Iterator[Unit]:
        pending = [*self._outermost]
        for unit in pending:
            pending += unit.inner.values()
            if unit.node.type not in UNITS[:2]:
                yield unit
