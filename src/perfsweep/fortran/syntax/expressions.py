"""Expressions as trees, from tree-sitter's grammar. A construct that is not listed here is `Unparsed`."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import tree_sitter_fortran
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_fortran.language()))
_OPERATIONS = {
    *("math_expression", "unary_expression", "logical_expression", "relational_expression"),
    "concatenation_expression",
}
_SYMBOLS = {
    ".eq.": "==",
    ".ne.": "/=",
    ".lt.": "<",
    ".le.": "<=",
    ".gt.": ">",
    ".ge.": ">=",
    ".xor.": ".neqv.",
}
_INTRINSIC_OPERATOR = re.compile(r"[^.]+|\.(not|and|or|n?eqv)\.")
_NAME = re.compile(r"[a-z][\w$]*")


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class Literal:
    text: str


@dataclass(frozen=True, slots=True)
class Apply:
    """An element, a section, a substring or a function's result."""

    target: "Syntax"
    arguments: tuple["Syntax", ...]


@dataclass(frozen=True, slots=True)
class Member:
    holder: "Syntax"
    name: str


@dataclass(frozen=True, slots=True)
class Range:
    low: "Syntax | None"
    high: "Syntax | None"
    step: "Syntax | None"


@dataclass(frozen=True, slots=True)
class Keyword:
    name: str
    value: "Syntax"


@dataclass(frozen=True, slots=True)
class Operator:
    """Also `()` for parentheses, `[]` for an array constructor, and `,` for a complex number."""

    symbol: str
    operands: tuple["Syntax", ...]


@dataclass(frozen=True, slots=True)
class ImpliedDo:
    items: tuple["Syntax", ...]
    index: str
    bounds: tuple["Syntax", ...]


@dataclass(frozen=True, slots=True)
class Unparsed:
    text: str


Syntax = Name | Literal | Apply | Member | Range | Keyword | Operator | ImpliedDo | Unparsed


class _NotKnown(Exception):
    pass


@functools.lru_cache(maxsize=2**15)
def parse(text: str) -> Syntax:
    """Of an expression, or of an argument such as `1:n` or `dim=2`. `text` is as in a `Statement`."""
    if _NAME.fullmatch(text):
        return Name(text)
    if text.isdecimal() or text == "*":
        return Literal(text)
    root = _PARSER.parse(f"x=f({text})\nend\n".encode()).root_node
    try:
        if root.has_error:
            raise _NotKnown
        (argument,) = root.children[0].children[0].children[2].children[1].named_children
        return _tree(argument)
    except (_NotKnown, RecursionError, IndexError, ValueError):
        return Unparsed(text)


def operator_symbol(spelling: str) -> str:
    return _SYMBOLS.get(spelling, spelling)


def is_defined_operator(symbol: str) -> bool:
    return not _INTRINSIC_OPERATOR.fullmatch(symbol)


def children(syntax: Syntax) -> tuple[Syntax, ...]:
    match syntax:
        case Apply(target, arguments):
            return (target, *arguments)
        case Member(inner, _) | Keyword(_, inner):
            return (inner,)
        case Range(low, high, step):
            return tuple(part for part in (low, high, step) if part)
        case Operator(_, operands):
            return operands
        case ImpliedDo(items, _, bounds):
            return (*items, *bounds)
    return ()


def walk_syntax(syntax: Syntax) -> Iterator[Syntax]:
    pending = [syntax]
    while pending:
        yield (each := pending.pop())
        pending += reversed(children(each))


def spelled(syntax: Syntax | None) -> str:
    match syntax:
        case Name(text) | Literal(text) | Unparsed(text):
            return text
        case Apply(target, arguments):
            return f"{spelled(target)}({','.join(map(spelled, arguments))})"
        case Member(holder, name):
            return f"{spelled(holder)}%{name}"
        case Range(low, high, step):
            return f"{spelled(low)}:{spelled(high)}" + (f":{spelled(step)}" if step else "")
        case Keyword(name, value):
            return f"{name}={spelled(value)}"
        case Operator("()" | "[]" | "," as symbol, operands):
            brackets = "[]" if symbol == "[]" else "()"
            return f"{brackets[0]}{','.join(map(spelled, operands))}{brackets[1]}"
        case Operator(symbol, (only,)):
            return symbol + spelled(only)
        case Operator(symbol, operands):
            return symbol.join(map(spelled, operands))
        case ImpliedDo(items, index, bounds):
            return f"({','.join(map(spelled, items))},{index}={','.join(map(spelled, bounds))})"
    return ""


def _tree(node: Node) -> Syntax:
    kind = node.type
    if kind == "identifier":
        return Name(_text(node))
    if kind.endswith("_literal") and kind not in ("array_literal", "complex_literal"):
        return Literal(_text(node))
    parts = node.named_children
    if kind == "call_expression":
        return Apply(_tree(parts[0]), tuple(map(_tree, parts[1].named_children)))
    if kind in _OPERATIONS:
        return _operation(node)
    if kind == "derived_type_member_expression":
        return Member(_tree(parts[0]), _text(parts[1]))
    if kind == "extent_specifier":
        return _range(node)
    if kind == "keyword_argument":
        return Keyword(_text(parts[0]), _tree(parts[1]))
    return _bracketed(node, parts)


def _bracketed(node: Node, parts: list[Node]) -> Syntax:
    match node.type:
        case "parenthesized_expression":
            return Operator("()", (_tree(parts[0]),))
        case "complex_literal":
            return Operator(",", tuple(map(_tree, parts)))
        case "array_literal":
            items = (each for each in parts if each.type != "intrinsic_type")
            return Operator("[]", tuple(map(_tree, items)))
        case "implied_do_loop_expression":
            index, *bounds = parts[-1].named_children
            return ImpliedDo(tuple(map(_tree, parts[:-1])), _text(index), tuple(map(_tree, bounds)))
        case "assumed_size":
            return Literal("*")
    raise _NotKnown


def _operation(node: Node) -> Operator:
    *left, sign, right = node.children
    symbol, operands = operator_symbol(_text(sign)), tuple(map(_tree, (*left, right)))
    inner = [each for each in operands if isinstance(each, Operator) and each.symbol not in ("()", "[]", ",")]
    # The grammar groups a**b**c from the left, and gives a defined operator the wrong precedence.
    if symbol == "**" and isinstance(first := operands[0], Operator) and first.symbol == "**":
        return Operator("**", (first.operands[0], Operator("**", (first.operands[1], operands[1]))))
    if inner and any(map(is_defined_operator, (symbol, *(each.symbol for each in inner)))):
        raise _NotKnown
    return Operator(symbol, operands)


def _range(node: Node) -> Range:
    parts: list[Syntax | None] = [None, None, None]
    place = 0
    for child in node.children:
        if child.is_named:
            parts[place] = _tree(child)
        else:
            place += child.type.count(":")
    return Range(*parts)


def _text(node: Node) -> str:
    return (node.text or b"").decode()
