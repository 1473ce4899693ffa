"""Resolves the names in an expression, and gives each part its type and rank."""

import dataclasses
from collections.abc import Iterable

from perfsweep.fortran.names.code import (
    Constant,
    Expression,
    Opaque,
    Operation,
    Part,
    Reference,
    Repetition,
    Section,
)
from perfsweep.fortran.names.constants import constant, default_kind, literal_type, value_of
from perfsweep.fortran.names.derived import DerivedType
from perfsweep.fortran.names.entities import UNKNOWN_TYPE, Generic, StatementFunction, Type, Unknown, Variable
from perfsweep.fortran.names.intrinsics import INTRINSICS, arithmetic_type, intrinsic
from perfsweep.fortran.names.overloads import (
    Arguments,
    bound_targets,
    call_of,
    direct_targets,
    generic_targets,
)
from perfsweep.fortran.names.scopes import Scope
from perfsweep.fortran.syntax import expressions as syntax
from perfsweep.fortran.syntax.expressions import Syntax, parse, spelled

_ARITHMETIC = ("+", "-", "*", "/", "**")
_RELATIONS = ("==", "/=", "<", "<=", ">", ">=")
_LOGIC = (".not.", ".and.", ".or.", ".eqv.", ".neqv.")


class Resolver:
    """`names` are those that a construct or a statement function gives a meaning of its own."""

    def __init__(
        self, scope: Scope, names: dict[str, Variable | Expression] | None = None, is_hidden: bool = False
    ) -> None:
        self.scope, self.names, self.is_hidden = scope, names or {}, is_hidden
        self._known: dict[str, Expression] = {}

    def with_names(self, names: dict[str, Variable | Expression]) -> "Resolver":
        return Resolver(self.scope, self.names | names, self.is_hidden)

    def index(self, name: str) -> Variable:
        """Of a construct that has its own."""
        return Variable(name, self.scope, self._default("integer"), attributes=frozenset({"construct"}))

    def read(self, text: str) -> Expression:
        return self.expression(parse(text))

    def expression(self, given: Syntax) -> Expression:
        match given:
            case syntax.Name(text) | syntax.Literal(text):
                if text not in self._known:
                    self._known[text] = self._word(given, text)
                return self._known[text]
            case syntax.Apply(target, arguments):
                return self._applied(given, target, arguments)
            case syntax.Member(holder, name):
                return self._member(self.expression(holder), name)
            case syntax.Operator(symbol, operands):
                return self.operation(symbol, tuple(map(self.expression, operands)))
            case syntax.ImpliedDo(items, name, bounds):
                inner = self.with_names({name: (index := self.index(name))})
                values = tuple(map(inner.expression, items))
                return Repetition(values[0].type, 1, index, tuple(map(self.expression, bounds)), values)
        return Opaque(UNKNOWN_TYPE, 0, "an expression that could not be parsed", is_boundless=True)

    def subroutine_call(self, given: Syntax) -> Expression:
        target, arguments = (
            (given.target, given.arguments) if isinstance(given, syntax.Apply) else (given, ())
        )
        if isinstance(target, syntax.Name | syntax.Member):
            return self._call(target, self._arguments(arguments))
        return self.expression(syntax.Unparsed(""))

    def operation(self, symbol: str, operands: tuple[Expression, ...]) -> Expression:
        types, rank = [each.type for each in operands], max((each.rank for each in operands), default=0)
        if symbol in ("()", "[]", ","):
            result = (
                Type("complex", arithmetic_type(types).kind) if symbol == "," else [*types, UNKNOWN_TYPE][0]
            )
            return Operation(result, 1 if symbol == "[]" else rank, symbol, operands)
        if (result := self._intrinsic_type(symbol, operands)).is_intrinsic:
            return Operation(result, rank, symbol, operands)
        if opaque := next((each for each in operands if isinstance(each, Opaque)), None):
            return Opaque(UNKNOWN_TYPE, rank, opaque.why, operands)
        return self.overloaded(f"operator({symbol})", operands) or Opaque(
            UNKNOWN_TYPE, rank, f"the operator `{symbol}`, which is defined elsewhere", operands
        )

    def overloaded(self, name: str, operands: tuple[Expression, ...]) -> Expression | None:
        """None if it is certain that no routine stands for it."""
        arguments = Arguments([*operands], {})
        targets = [t for each in operands for t in bound_targets(each, name, arguments, is_operand=True)]
        if isinstance(generic := self.scope.lookup(name), Generic):
            targets += generic_targets(generic, arguments)
        if isinstance(generic, Unknown) or any(each.type.base == "unknown" for each in operands):
            targets.append(Unknown(name))
        return call_of(name, targets, operands) if targets else None

    def _intrinsic_type(self, symbol: str, operands: tuple[Expression, ...]) -> Type:
        """Unknown unless Fortran itself defines the operation, which no routine can then replace."""
        types = [each.type for each in operands]
        bases = {each.base for each in types}
        if len({each.rank for each in operands} - {0}) > 1:
            return UNKNOWN_TYPE
        if symbol in _ARITHMETIC:
            return arithmetic_type(types)
        if symbol in _RELATIONS:
            is_ordered = "complex" not in bases or symbol in ("==", "/=")
            if bases == {"character"} or (arithmetic_type(types).is_intrinsic and is_ordered):
                return self._default("logical")
        if (symbol in _LOGIC and bases == {"logical"}) or (symbol == "//" and bases == {"character"}):
            return types[0]
        return UNKNOWN_TYPE

    def _word(self, given: Syntax, text: str) -> Expression:
        if isinstance(given, syntax.Literal):
            return Constant(literal_type(text, self.scope), 0, text, constant(given, self.scope))
        found = self.names.get(text) or self.scope.variable(text)
        if isinstance(found, Expression):
            return found
        if not isinstance(found, Variable) or not found.attributes.isdisjoint({"external", "intrinsic"}):
            why = found.why if isinstance(found, Unknown) else f"`{text}`, which is passed as a procedure"
            return Opaque(UNKNOWN_TYPE, 0, why)
        if "parameter" in found.attributes and not found.shape and found.type.is_intrinsic:
            return Constant(found.type, 0, found.key, value_of(found))
        return Reference(found.type, len(found.shape), (Part(found),), text, is_hidden=self.is_hidden)

    def _member(self, holder: Expression, name: str) -> Expression:
        derived = holder.type.derived
        if not isinstance(holder, Reference):
            why = (
                holder.why if isinstance(holder, Opaque) else f"the component `{name}`, which is not followed"
            )
            return Opaque(UNKNOWN_TYPE, holder.rank, why, (holder,))
        text = f"{holder.text}%{name}"
        found = derived.component(name) if derived else None
        if isinstance(found, Variable) and "external" not in found.attributes:
            rank, parts = holder.rank + len(found.shape), (*holder.parts, Part(found))
            return Reference(found.type, rank, parts, text, is_hidden=holder.is_hidden)
        if (
            parent := next((each for each in derived.lineage[1:] if each.name == name), None)
            if derived
            else None
        ):
            return dataclasses.replace(holder, type=Type("derived", None, parent), text=text, narrowed_by=())
        if holder.type.base == "complex" and name in ("re", "im"):
            return dataclasses.replace(holder, type=Type("real", holder.type.kind), text=text, narrowed_by=())
        return Opaque(UNKNOWN_TYPE, 0, f"`{text:.40}`, whose declaration is not at hand", (holder,))

    def _applied(self, whole: Syntax, target: Syntax, arguments: tuple[Syntax, ...]) -> Expression:
        is_substring = len(arguments) == 1 and isinstance(arguments[0], syntax.Range)
        if isinstance(target, syntax.Name):
            found = self.names.get(target.name) or self.scope.lookup(target.name)
            has_parts = isinstance(found, Expression) or (isinstance(found, Variable) and bool(found.shape))
            if not (has_parts or is_substring):
                return self._call(target, self._arguments(arguments))
        elif isinstance(target, syntax.Member):
            derived = self.expression(target.holder).type.derived
            if derived and derived.specifics(target.name):
                return self._call(target, self._arguments(arguments))
        return self._subscripted(self.expression(target), [*map(self._subscript, arguments)], spelled(whole))

    def _subscripted(
        self, array: Expression, subscripts: list[Expression | Section], text: str
    ) -> Expression:
        inner = tuple(_flat(subscripts))
        if isinstance(array, Reference):
            *holders, last = array.parts
            if len(subscripts) == len(last.variable.shape) and not (last.subscripts or array.narrowed_by):
                kept = sum(isinstance(each, Section) or bool(each.rank) for each in subscripts)
                rank, parts = (
                    array.rank - len(subscripts) + kept,
                    (*holders, Part(last.variable, (*subscripts,))),
                )
                return Reference(array.type, rank, parts, text, is_hidden=array.is_hidden)
            if array.type.base == "character":
                return dataclasses.replace(array, text=text, narrowed_by=inner)
        if isinstance(array, Constant):
            return Operation(array.type, 0, "substring", (array, *inner))
        why = array.why if isinstance(array, Opaque) else f"`{text:.40}`, which is not followed"
        return Opaque(UNKNOWN_TYPE, 0, why, (array, *inner))

    def _subscript(self, given: Syntax) -> Expression | Section:
        if isinstance(given, syntax.Range):
            return Section(
                *(self.expression(part) if part else None for part in (given.low, given.high, given.step))
            )
        return self.expression(given)

    def _arguments(self, given: tuple[Syntax, ...]) -> Arguments:
        plain = [self.expression(each) for each in given if not isinstance(each, syntax.Keyword)]
        return Arguments(
            plain, {e.name: self.expression(e.value) for e in given if isinstance(e, syntax.Keyword)}
        )

    def _call(self, target: syntax.Name | syntax.Member, arguments: Arguments) -> Expression:
        name = target.name
        if isinstance(target, syntax.Member):
            holder = self.expression(target.holder)
            return call_of(spelled(target), bound_targets(holder, name, arguments), (holder, *arguments.all))
        found = self.scope.lookup(name)
        if isinstance(found, Generic):
            if targets := generic_targets(found, arguments):
                return call_of(name, targets, arguments.all)
            found = found.type
        if isinstance(found, StatementFunction) and len(found.dummies) == len(arguments.given):
            names: dict[str, Variable | Expression] = dict(zip(found.dummies, arguments.given, strict=True))
            value = Resolver(found.result.scope, names, is_hidden=True).read(found.body)
            is_alike = value.type[:2] == found.result.type[:2]
            return Operation(found.result.type, 0, "()" if is_alike else "convert", (value,))
        if isinstance(found, DerivedType):
            return Operation(Type("derived", None, found), 0, "[]", arguments.all)
        if isinstance(found, Unknown):
            return Opaque(UNKNOWN_TYPE, 0, found.why, arguments.all)
        if isinstance(found, Scope):
            return call_of(name, direct_targets(found, arguments), arguments.all)
        attributes = found.attributes if isinstance(found, Variable) else frozenset()
        if not attributes.isdisjoint({"dummy", "pointer", "result", "bind"}):
            return call_of(name, [], arguments.all)
        if name in INTRINSICS and "external" not in attributes:
            return intrinsic(name, *arguments, self.scope)
        return call_of(name, direct_targets(self.scope.program.external(name), arguments), arguments.all)

    def _default(self, base: str) -> Type:
        return Type("integer" if base == "integer" else "logical", default_kind(base, self.scope))


def _flat(subscripts: Iterable[Expression | Section]) -> Iterable[Expression]:
    for each in subscripts:
        yield from filter(None, each) if isinstance(each, Section) else (each,)
