"""The values of integer and logical constants, and with them kinds and fixed bounds."""

import operator
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from perfsweep.fortran.names.entities import UNKNOWN_TYPE, Base, Generic, Type, Variable
from perfsweep.fortran.syntax.brackets import split
from perfsweep.fortran.syntax.declarations import TypeSpec, type_spec
from perfsweep.fortran.syntax.expressions import Apply, Keyword, Literal, Name, Operator, Syntax, parse

if TYPE_CHECKING:
    from perfsweep.fortran.names.scopes import Scope

#: A logical value is 0 or 1.
FOLDED: dict[tuple[str, int], Callable[..., int]] = {
    ("()", 1): int,
    ("+", 1): int,
    ("-", 1): operator.neg,
    ("abs", 1): abs,
    (".not.", 1): lambda value: 1 - value,
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
    ("mod", 2): lambda a, b: abs(a) % abs(b) * (1 if a >= 0 else -1),
    ("**", 2): lambda a, b: int(a**b) if 0 <= b < 64 else 1 // 0,
    ("min", 2): min,
    ("max", 2): max,
    (".and.", 2): min,
    (".or.", 2): max,
}
#: gfortran's kinds, each with its decimal precision and range.
_REALS = {4: (6, 37), 8: (15, 307), 10: (18, 4931), 16: (33, 4931)}
_INTEGERS = {1: 2, 2: 4, 4: 9, 8: 18, 16: 38}
_BASES: dict[str, Base] = {
    "integer": "integer",
    "byte": "integer",
    "real": "real",
    "doubleprecision": "real",
    "complex": "complex",
    "doublecomplex": "complex",
    "logical": "logical",
    "character": "character",
}
_LITERAL = re.compile(r"(?:(\d+)|(\.true\.|\.false\.)|[\d.]+([edq])?[-+]?\d*)(?:_([\w$]+))?")


def constant(syntax: Syntax, scope: "Scope") -> int | None:
    match syntax:
        case Literal(text) if found := _LITERAL.fullmatch(text):
            return int(found[1]) if found[1] else {".true.": 1, ".false.": 0}.get(found[2])
        case Name(name) if isinstance(variable := scope.lookup(name), Variable):
            return value_of(variable)
        case Operator(symbol, operands):
            return folded(symbol, [constant(each, scope) for each in operands])
        case Apply(Name(name), arguments) if scope.lookup(name) is None:
            return _intrinsic(name, arguments, scope)
    return None


def folded(name: str, values: list[int | None]) -> int | None:
    function = FOLDED.get((name, len(values)))
    try:
        return function(*values) if function and None not in values else None
    except ZeroDivisionError:
        return None


def value_of(variable: Variable) -> int | None:
    if (
        "parameter" not in variable.attributes
        or variable.shape
        or variable.type.base not in ("integer", "logical")
    ):
        return None
    known = variable.scope.program.constants
    if variable not in known:
        known[variable] = None
        known[variable] = constant(parse(variable.value), variable.scope)
    return known[variable]


def constant_bounds(variable: Variable) -> tuple[tuple[int, int], ...] | None:
    """None unless all of them are constants."""
    known = variable.scope.bounds
    if variable.shape not in known:
        known[variable.shape] = _constant_bounds(variable.shape, variable.scope)
    return known[variable.shape]


def _constant_bounds(shape: tuple[str, ...], scope: "Scope") -> tuple[tuple[int, int], ...] | None:
    bounds = []
    for dimension in shape:
        ends = ["1", *split(dimension, ":")][-2:]
        low, high = (constant(parse(end), scope) if end else None for end in ends)
        if low is None or high is None:
            return None
        bounds.append((low, high))
    return tuple(bounds)


def type_of(spec: TypeSpec | None, scope: "Scope") -> Type:
    if not spec:
        return UNKNOWN_TYPE
    if spec not in scope.types:
        scope.types[spec] = _type_of(spec, scope)
    return scope.types[spec]


def _type_of(spec: TypeSpec, scope: "Scope") -> Type:
    if spec.word in ("type", "class"):
        return _derived(spec, scope)
    base, arguments = _BASES[spec.word], split(spec.selector)
    keywords = ("len", "kind") if base == "character" else ("kind",)
    given: dict[str, str] = {}
    for place, argument in zip(keywords, arguments, strict=False):
        keyword, _, value = argument.partition("=")
        given |= {keyword: value} if keyword in keywords and value else {place: argument}
    kind = constant(parse(given["kind"]), scope) if "kind" in given else default_kind(spec.word, scope)
    if base == "character":
        return Type(base, kind, length=constant(parse(spec.star or given.get("len", "1")), scope))
    if spec.star.isdecimal():
        kind = int(spec.star) // (2 if base == "complex" else 1)
    return Type(base, _promoted(base, kind, scope))


def literal_type(text: str, scope: "Scope") -> Type:
    if not (found := _LITERAL.fullmatch(text)):
        return Type("character", 1, length=None) if re.match(r"(\w+_)?'", text) else UNKNOWN_TYPE
    word = (
        "integer" if found[1] else "logical" if found[2] else "doubleprecision" if found[3] == "d" else "real"
    )
    return type_of(TypeSpec(word, "16" if found[3] == "q" else found[4] or ""), scope)


def default_kind(word: str, scope: "Scope") -> int:
    flags = scope.flags
    if word in ("integer", "logical"):
        return 8 if "-fdefault-integer-8" in flags else 4
    if word in ("real", "complex"):
        return 8 if "-fdefault-real-8" in flags else 4
    if word.startswith("double"):
        return 16 if "-fdefault-real-8" in flags and "-fdefault-double-8" not in flags else 8
    return 1


def _promoted(base: Base, kind: int | None, scope: "Scope") -> int | None:
    """By a flag such as -freal-4-real-8."""
    word = "real" if base == "complex" else base
    prefix = f"-f{word}-{kind}-{word}-"
    return next((int(flag.removeprefix(prefix)) for flag in scope.flags if flag.startswith(prefix)), kind)


def _derived(spec: TypeSpec, scope: "Scope") -> Type:
    from perfsweep.fortran.names.derived import DerivedType

    found = scope.lookup(spec.selector)
    found = found.type if isinstance(found, Generic) else found
    if isinstance(found, DerivedType):
        return Type("derived", None, found, spec.word == "class")
    inner = type_spec(spec.selector)
    return type_of(inner, scope) if inner.word in _BASES else UNKNOWN_TYPE


def _intrinsic(name: str, arguments: tuple[Syntax, ...], scope: "Scope") -> int | None:
    if name == "kind":
        match arguments:
            case (Literal(text),):
                return literal_type(text, scope).kind
            case (Name(other),) if isinstance(variable := scope.lookup(other), Variable):
                return variable.type.kind
        return None
    keywords = ("p", "r") if name == "selected_real_kind" else ("r", "")
    given = {
        each.name if isinstance(each, Keyword) else keyword: constant(
            each.value if isinstance(each, Keyword) else each, scope
        )
        for keyword, each in zip(keywords, arguments, strict=False)
    }
    precision, span = given.get("p", 0), given.get("r", 0)
    if not name.startswith("selected_") or precision is None or span is None:
        return folded(name, [constant(each, scope) for each in arguments])
    if name == "selected_int_kind":
        return next((kind for kind, most in _INTEGERS.items() if span <= most), None)
    fitting = (kind for kind, most in _REALS.items() if precision <= most[0] and span <= most[1])
    return next(fitting, None) if name == "selected_real_kind" else None
