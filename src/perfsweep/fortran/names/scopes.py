"""A program unit or a `block`, and the look-up of a name in it."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from perfsweep.fortran.names.derived import DerivedType
from perfsweep.fortran.names.entities import Generic, Namelist, StatementFunction, Type, Unknown, Variable
from perfsweep.fortran.names.specification import NAME, Specification, specification_of
from perfsweep.fortran.names.variables import declared_variable
from perfsweep.fortran.syntax.blocks import ROUTINES, Node, walk
from perfsweep.fortran.syntax.brackets import leading_bracket, masked, split
from perfsweep.fortran.syntax.declarations import TypeSpec, type_spec
from perfsweep.fortran.syntax.kinds import TYPE

if TYPE_CHECKING:
    from perfsweep.fortran.names.program import Program

_STATEMENT_FUNCTION = re.compile(r"([\w$]+)\(([a-z][\w$,]*)?\)")
_RESULT = re.compile(r"result\(([\w$]+)\)")


class Scope:
    def __init__(self, node: Node, host: "Scope | None", program: "Program") -> None:
        self.node, self.host, self.program = node, host, program
        self.kind = node.kind
        self.name = node.name or "main" if node.kind != "block" else ""
        #: The routine that holds it, if it is a `block`.
        self.unit: Scope = host.unit if host and node.kind == "block" else self
        #: What each way to write a type or a shape means here.
        self.types: dict[TypeSpec, Type] = {}
        self.bounds: dict[tuple[str, ...], tuple[tuple[int, int], ...] | None] = {}
        self._found: dict[str, Entity | None] = {}
        self._exported: dict[str, Entity | None] = {}
        self._inner: dict[Node, Scope] = {}
        self._implicit: dict[str, Variable | Unknown] = {}

    def __repr__(self) -> str:
        return self.label

    @functools.cached_property
    def label(self) -> str:
        """Such as `module::routine`."""
        return "::".join(filter(None, [self.host.label if self.host else "", self.name]))

    @functools.cached_property
    def header(self) -> Node:
        """A `module procedure` takes its arguments from its interface."""
        interface = self.host.lookup(self.name) if self.host and self.kind == "module procedure" else None
        return interface.node if isinstance(interface, Scope) else self.node

    @functools.cached_property
    def specification(self) -> Specification:
        if self.header is self.node:
            return specification_of(self.node)
        both = [*self.header.body, *self.node.body]
        return specification_of(
            Node(self.node.form, self.node.statement, self.node.end, both, self.node.is_broken)
        )

    @functools.cached_property
    def dummies(self) -> list[str]:
        is_routine = self.header.kind in ("subroutine", "function")
        return split(leading_bracket(self.header.form.rest[len(self.name) :])[0]) if is_routine else []

    @functools.cached_property
    def result_name(self) -> str:
        if self.header.kind != "function":
            return ""
        return found[1] if (found := _RESULT.search(self.header.form.rest, len(self.name))) else self.name

    @property
    def result_type(self) -> TypeSpec | None:
        """If the `function` statement gives it."""
        found = re.search(TYPE, masked(self.header.form.head))
        return type_spec(self.header.form.head[found.start() : found.end()]) if found else None

    @property
    def is_elemental(self) -> bool:
        return "elemental" in masked(self.header.form.head)

    @property
    def is_pure(self) -> bool:
        prefix = masked(self.header.form.head)
        return "impure" not in prefix and ("pure" in prefix or "elemental" in prefix)

    @functools.cached_property
    def flags(self) -> list[str]:
        """The options of the language and the macros that it was compiled with."""
        given = self.node.statement.kept.flags if self.node.statement.kept else []
        return [
            flag
            for before, flag in itertools.pairwise(["", *given])
            if "-D" in (flag, before) or flag[:2] in ("-f", "-D")
        ]

    def inner(self, node: Node) -> "Scope":
        if node not in self._inner:
            self._inner[node] = Scope(node, self, self.program)
        return self._inner[node]

    def routines(self) -> "Iterator[Scope]":
        """Itself if it is one, and those that it contains."""
        if self.kind in ROUTINES:
            yield self
        for node in self.node.body:
            if node.kind in ROUTINES:
                yield from self.inner(node).routines()

    def lookup(self, name: str) -> "Entity | None":
        """None if nothing declares it. It is then intrinsic, external, or typed implicitly."""
        if name not in self._found:
            self._found[name] = Unknown(f"`{name}`, which is defined by itself")
            found = self._visible(name)
            if self.host and (found is None or isinstance(found, Generic)):
                outer = self.host.lookup(name)
                found = _joined([found, outer]) if found is None or isinstance(outer, Generic) else found
            self._found[name] = found
        return self._found[name]

    def exported(self, name: str) -> "Entity | None":
        if name not in self._exported:
            self._exported[name] = None
            own = self.specification
            words = {word for each in own.declared.get(name, ()) for word in each.attributes}
            access = own.access.get(name) or "".join(words & {"public", "private"}) or own.access.get("")
            if access != "private":
                self._exported[name] = self.lookup(name)
        return self._exported[name]

    def variable(self, name: str) -> "Entity":
        """As `lookup`, where a name that nothing declares has to be a variable."""
        if found := self.lookup(name):
            return found
        owner = self.unit
        # An undeclared name that the host's own statements use is the host's.
        if owner.host and owner.host.kind in ROUTINES and name in owner.host.mentioned:
            owner = owner.host
        if name not in owner._implicit:
            owner._implicit[name] = declared_variable(owner, name)
        return owner._implicit[name]

    def implicit_type(self, name: str) -> TypeSpec | None:
        if name[0] in self.specification.implicit:
            return self.specification.implicit[name[0]]
        if self.host:
            return self.host.implicit_type(name)
        return TypeSpec("integer" if "i" <= name[0] <= "n" else "real")

    @functools.cached_property
    def mentioned(self) -> set[str]:
        nodes = walk(self.specification.code)
        return {name for node in nodes for name in NAME.findall(f"{node.form.head} {node.form.rest}")}

    @functools.cached_property
    def hands_out_routines(self) -> bool:
        """Whether a routine that it contains is an argument or a pointer's target, for any code to call."""
        inner = [node.name for node in self.node.body if node.kind in ROUTINES]
        named = re.compile(rf"[(,=>]({'|'.join(map(re.escape, inner))})(?:[,)]|$)")
        return bool(inner) and any(named.search(node.statement.text) for node in walk(self.node.body))

    @functools.cached_property
    def statement_functions(self) -> dict[str, Node]:
        """They come first, and look like assignments to elements of arrays that do not exist."""
        found = {}
        for node in (each for each in self.specification.code if each.kind != "directive"):
            head = _STATEMENT_FUNCTION.fullmatch(node.form.head) if node.kind == "assignment" else None
            if not head or any(each.shape for each in self.specification.declared.get(head[1], ())):
                break
            if head[1] not in self.specification.declared:
                other = self._imported(head[1]) or (self.host and self.host.lookup(head[1]))
                if other and not (isinstance(other, Variable) and not other.shape):
                    break
            found[head[1]] = node
        return found

    def _visible(self, name: str) -> "Entity | None":
        """Without the host's names."""
        own = self.specification
        if own.doubt:
            return Unknown(own.doubt)
        if name in own.unread:
            return Unknown(f"`{name}`, whose declaration could not be parsed")
        if name not in own.generics:
            return self._own(name) or self._imported(name)
        namesake = self._own(name)
        specifics = [namesake if each == name else self.lookup(each) for each in own.generics[name]]
        known = [
            each if isinstance(each, Scope) else Unknown(f"a specific of `{name}`") for each in specifics
        ]
        return _joined([Generic(known), namesake if name in own.types else None, self._imported(name)])

    def _own(self, name: str) -> "Entity | None":
        own = self.specification
        if name in own.routines and name not in self.dummies:
            is_pointer = any("pointer" in each.attributes for each in own.declared.get(name, ()))
            if own.routines[name].kind != "module procedure" and not is_pointer:
                return self.inner(own.routines[name])
        if name in own.types:
            return DerivedType(own.types[name], self)
        if name in own.namelists:
            return Namelist(self, own.namelists[name])
        if node := self.statement_functions.get(name):
            result = declared_variable(self, name)
            dummies = split(leading_bracket(node.form.head[len(name) :])[0])
            return (
                StatementFunction(result, dummies, node.form.rest) if isinstance(result, Variable) else result
            )
        is_named = (
            name in self.dummies or name == self.result_name or any(name in each for each in own.equivalences)
        )
        if is_named or name in own.declared or any(name in each for each in own.namelists.values()):
            return self._declared(name, is_named)
        return None

    def _declared(self, name: str, is_named: bool) -> "Entity | None":
        """`volatile`, `namelist` and the like may also be said of a variable that is declared elsewhere."""
        parts = self.specification.declared.get(name, [])
        only_said = all(not each.type and each.attributes & {"volatile", "asynchronous"} for each in parts)
        if (
            only_said
            and not is_named
            and (other := self._imported(name) or (self.host and self.host.lookup(name)))
        ):
            return Unknown(f"`{name}`, which may change at any time") if parts else other
        return declared_variable(self, name)

    def _imported(self, name: str) -> "Entity | None":
        found: list[Entity | None] = []
        for use in self.specification.uses:
            remote = use.names.get(name) or (
                "" if use.has_only or (use.module, name) in self._renamed else name
            )
            if remote:
                found.append(entity := self.program.exported(use.module, remote, self))
                if isinstance(entity, Variable | Scope):
                    return entity
        return _joined(found)

    @functools.cached_property
    def _renamed(self) -> set[tuple[str, str]]:
        """A name that is renamed is no longer known by its own."""
        uses = self.specification.uses
        return {
            (use.module, remote) for use in uses for local, remote in use.names.items() if local != remote
        }


Entity = Variable | Scope | Generic | DerivedType | Namelist | StatementFunction | Unknown


def _joined(entities: "list[Entity | None]") -> "Entity | None":
    """Generics of one name are one generic. Any other name that two modules give is the same thing."""
    found = [*dict.fromkeys(each for each in entities if each)]
    generics = [each for each in found if isinstance(each, Generic)]
    if len(found) < 2 or not generics:
        return min(found, key=lambda each: isinstance(each, Unknown), default=None)
    specifics = [
        *(one for each in generics for one in each.specifics),
        *(e for e in found if isinstance(e, Unknown)),
    ]
    types = [each.type if isinstance(each, Generic) else each for each in found]
    return Generic(
        [*dict.fromkeys(specifics)], next((each for each in types if isinstance(each, DerivedType)), None)
    )
