"""What the specification statements of one unit or `block` say, before any name is looked up."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from perfsweep.fortran.syntax.blocks import ROUTINES, Node, walk
from perfsweep.fortran.syntax.brackets import split
from perfsweep.fortran.syntax.declarations import Declared, TypeSpec, declared, groups, implicit_types
from perfsweep.fortran.syntax.expressions import operator_symbol

NAME = re.compile(r"[a-z][\w$]*")
_IDLE = ("format", "import", "contains", "sequence")
_USE = re.compile(r"([\w$]+)(,only:|,)?(.*)")


class Use(NamedTuple):
    module: str
    has_only: bool
    #: By its name here, each listed name in the module.
    names: dict[str, str]


@dataclass
class Specification:
    declared: dict[str, list[Declared]] = field(default_factory=lambda: defaultdict(list))
    uses: list[Use] = field(default_factory=list)
    #: Contained routines, and the bodies of interfaces.
    routines: dict[str, Node] = field(default_factory=dict)
    interfaces: set[str] = field(default_factory=set)
    #: The names of the specifics of each generic name or operator.
    generics: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    types: dict[str, Node] = field(default_factory=dict)
    namelists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    commons: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: The names in each pair of brackets.
    equivalences: list[set[str]] = field(default_factory=list)
    #: By first letter. `implicit none` gives each letter None.
    implicit: dict[str, TypeSpec | None] = field(default_factory=dict)
    #: `public` or `private` by name. The default has no name.
    access: dict[str, str] = field(default_factory=dict)
    threadprivate: set[str] = field(default_factory=set)
    saves_all: bool = False
    #: The names in statements that could not be read.
    unread: set[str] = field(default_factory=set)
    #: Why no name here can be trusted, if that is so.
    doubt: str = ""
    #: The executable statements, with the statement functions before them.
    code: list[Node] = field(default_factory=list)


def specification_of(unit: Node) -> Specification:
    found = Specification()
    for node in unit.body:
        _add(found, node)
    if unit.is_broken:
        found.doubt = "a routine whose constructs could not be matched"
    return found


def generic_name(text: str) -> str:
    """`operator(.eq.)` and `operator(==)` are one."""
    return f"operator({operator_symbol(text[9:-1])})" if text.startswith("operator(") else text


def _add(found: Specification, node: Node) -> None:
    form = node.form
    names = declared(form)
    if names is None:
        found.unread.update(NAME.findall(form.rest))
    elif names:
        for each in names:
            found.declared[each.name].append(each)
            if each.common:
                found.commons[each.common].append(each.name)
    elif form.kind in ROUTINES:
        found.routines[node.name] = node
    elif form.kind in _READERS:
        _READERS[form.kind](found, node)
    elif form.kind not in _IDLE:
        found.code.append(node)


def _use(found: Specification, node: Node) -> None:
    if parts := _USE.fullmatch(node.form.rest):
        pairs = (split(item, "=>") for item in split(parts[3]))
        names = {generic_name(pair[0]): generic_name(pair[-1]) for pair in pairs if pair}
        found.uses.append(Use(parts[1], parts[2] == ",only:", names))


def _interface(found: Specification, node: Node) -> None:
    names = []
    for inner in node.body:
        if inner.kind in ("subroutine", "function"):
            found.routines.setdefault(inner.name, inner)
            found.interfaces.add(inner.name)
            names.append(inner.name)
        elif inner.kind in ("module procedure", "procedure"):
            names += split(inner.form.rest.removeprefix("::"))
    if node.form.rest:
        found.generics[generic_name(node.form.rest)] += names


def _type(found: Specification, node: Node) -> None:
    found.types[node.name] = node
    for word in {"public", "private"} & set(NAME.findall(node.form.head)):
        found.access[node.name] = word


def _enum(found: Specification, node: Node) -> None:
    value = "0"
    for each in (each for inner in walk(node.body) for each in declared(inner.form) or ()):
        found.declared[each.name].append(each._replace(value=each.value or value))
        value = f"{each.name}+1"


def _implicit(found: Specification, node: Node) -> None:
    if node.form.rest in ("none", "none()") or re.match(r"none\(.*type", node.form.rest):
        found.implicit = dict.fromkeys("abcdefghijklmnopqrstuvwxyz")
    elif not node.form.rest.startswith("none"):
        types = implicit_types(node.form.rest)
        found.implicit |= dict.fromkeys("abcdefghijklmnopqrstuvwxyz") if types is None else types


def _access(found: Specification, node: Node) -> None:
    found.access |= dict.fromkeys(map(generic_name, split(node.form.rest) or [""]), node.form.head)


def _namelist(found: Specification, node: Node) -> None:
    for name, members in groups(node.form.rest):
        found.namelists[name] += members


def _equivalence(found: Specification, node: Node) -> None:
    for each in split(node.form.rest):
        found.equivalences.append({item.partition("(")[0] for item in split(each[1:-1])})


def _save(found: Specification, node: Node) -> None:
    """With no names. Other attributes without names are those of common blocks."""
    found.saves_all |= node.form.head == "save" and not node.form.rest


def _directive(found: Specification, node: Node) -> None:
    if "threadprivate" in (text := node.statement.text.lower()):
        found.threadprivate.update(NAME.findall(text))
    found.code.append(node)


def _doubtful(found: Specification, node: Node) -> None:
    """After the first executable statement, an unknown one is executable too."""
    if node.kind == "entry":
        found.doubt = "a routine with an `entry`"
    elif node.kind == "include":
        found.doubt = "an `include` whose file was not found"
    elif all(each.kind in ("assignment", "directive") for each in found.code) and node.form.rest[:3] != "if(":
        found.doubt = "a statement that could not be parsed"
    found.code.append(node)


_READERS = {
    "use": _use,
    "interface": _interface,
    "type": _type,
    "enum": _enum,
    "implicit": _implicit,
    "access": _access,
    "namelist": _namelist,
    "equivalence": _equivalence,
    "attribute": _save,
    "data": _save,
    "directive": _directive,
    "entry": _doubtful,
    "include": _doubtful,
    "unknown": _doubtful,
}
