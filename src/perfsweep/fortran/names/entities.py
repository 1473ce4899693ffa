"""The things that a name can stand for."""

import functools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from perfsweep.fortran.names.code import Reference
    from perfsweep.fortran.names.derived import DerivedType
    from perfsweep.fortran.names.scopes import Scope

Base = Literal["integer", "real", "complex", "logical", "character", "derived", "unknown"]


@dataclass(frozen=True)
class Unknown:
    #: A phrase that names it, such as "`x`, whose declaration is not at hand".
    why: str


class Type(NamedTuple):
    base: Base
    #: gfortran's, which is the size in bytes. None if it could not be worked out.
    kind: int | None = None
    derived: "DerivedType | None" = None
    is_polymorphic: bool = False
    #: Of a string.
    length: int | None = 1

    @property
    def is_intrinsic(self) -> bool:
        return self.base not in ("derived", "unknown")

    @property
    def bytes(self) -> int | None:
        if self.kind is None or self.length is None:
            return None
        return self.kind * self.length * (2 if self.base == "complex" else 1)


UNKNOWN_TYPE = Type("unknown")


class Storage(NamedTuple):
    """Memory that variables of other names may share, by `common` or `equivalence`."""

    block: object
    #: Its first byte in the block, and the one after its last. None where that is not known.
    extent: tuple[int, int] | None = None
    #: Members of one block that the same scope declares are apart, wherever they lie.
    declared_by: object = None

    def overlaps(self, other: "Storage") -> bool:
        if self.block != other.block or (self.declared_by and self.declared_by is other.declared_by):
            return False
        if not (self.extent and other.extent):
            return True
        return self.extent[0] < other.extent[1] and other.extent[0] < self.extent[1]


@dataclass(eq=False)
class Variable:
    """Also a named constant, a component of a type, and an associate name."""

    name: str
    scope: "Scope" = field(repr=False)
    type: Type = field(repr=False)
    #: The text of each dimension.
    shape: tuple[str, ...] = ()
    #: As declared. Besides: `dummy`, `result`, `component`, and `save` for all that outlives a call.
    attributes: frozenset[str] = frozenset()
    #: The text of a named constant's value.
    value: str = ""
    storage: Storage | None = field(default=None, repr=False)
    #: What an associate name stands for.
    selector: "Reference | None" = field(default=None, repr=False)
    #: Of a descriptor, the variable that it describes.
    described: "Variable | None" = field(default=None, repr=False)

    @functools.cached_property
    def descriptor(self) -> "Variable":
        """Stands for its bounds, and for what it is allocated or associated with."""
        return Variable(
            self.name,
            self.scope,
            Type("integer", 0),
            attributes=self.attributes - {"pointer"},
            described=self,
        )

    @property
    def is_deferred(self) -> bool:
        """Whether it gets its memory as the program runs."""
        return "pointer" in self.attributes or "allocatable" in self.attributes

    @property
    def key(self) -> str:
        """The same in every routine that sees it."""
        return f"{self.scope.label}::{self.name}"


#: A variable and its components, as in `grid%depth`. The last may be a descriptor.
Path = tuple[Variable, ...]


@dataclass(eq=False)
class Generic:
    specifics: "list[Scope | Unknown]"
    #: That of the same name, whose constructor it overloads.
    type: "DerivedType | None" = None


@dataclass(eq=False)
class Namelist:
    scope: "Scope"
    names: list[str]


@dataclass(eq=False)
class StatementFunction:
    #: Has its type and its scope.
    result: Variable
    dummies: list[str]
    body: str


def root_of(path: Path) -> Variable:
    return path[0].described or path[0]


def name_of(path: Path) -> str:
    return "%".join(part.name for part in path)
