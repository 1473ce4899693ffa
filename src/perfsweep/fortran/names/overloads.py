"""Finds the routines that a call may reach: through generics, operators and the bindings of types."""

from collections.abc import Iterable
from typing import NamedTuple

from perfsweep.fortran.names.code import Call, Expression, Opaque, Target
from perfsweep.fortran.names.derived import Binding
from perfsweep.fortran.names.entities import UNKNOWN_TYPE, Generic, Unknown, Variable
from perfsweep.fortran.names.scopes import Scope


class Arguments(NamedTuple):
    given: list[Expression]
    keywords: dict[str, Expression]

    @property
    def all(self) -> tuple[Expression, ...]:
        return (*self.given, *self.keywords.values())


def direct_targets(routine: Scope | Unknown, arguments: Arguments) -> list[Target | Unknown]:
    if isinstance(routine, Unknown):
        return [routine]
    return [_target(routine, _ordered(routine, arguments))]


def generic_targets(generic: Generic, arguments: Arguments) -> list[Target | Unknown]:
    """All that may fit. An elemental routine is chosen only where no other fits."""
    fitting = []
    for routine in generic.specifics:
        if isinstance(routine, Scope) and _fits(routine, actuals := _ordered(routine, arguments)):
            fitting.append((routine, actuals))
    is_certain = all(each.type.is_intrinsic and each.type.kind for each in arguments.all)
    plain = [pair for pair in fitting if not pair[0].is_elemental] if is_certain else []
    unknown = [each for each in generic.specifics if isinstance(each, Unknown)]
    return [*(_target(*pair) for pair in plain or fitting), *unknown]


def bound_targets(
    holder: Expression, name: str, arguments: Arguments, *, is_operand: bool = False
) -> list[Target | Unknown]:
    """The object of an operator is already among the arguments."""
    derived = holder.type.derived
    targets: list[Target | Unknown] = []
    for specific in derived.specifics(name) if derived else []:
        declared = derived and derived.binding(specific)
        if not (derived and declared):
            return [Unknown(f"an unknown call of `{name}`")]
        interface, actuals = _bound(declared, None if is_operand else holder, arguments)
        if specific == name or not isinstance(interface, Scope) or _fits(interface, actuals):
            for binding in derived.bindings(specific, holder.type.is_polymorphic):
                routine, actuals = _bound(binding, None if is_operand else holder, arguments)
                targets.append(_target(routine, actuals) if isinstance(routine, Scope) else routine)
    return targets


def call_of(
    name: str, targets: Iterable[Target | Unknown], operands: tuple[Expression, ...]
) -> Call | Opaque:
    """Of a subroutine, or of a function whose result is a plain value."""
    found = [*dict.fromkeys(targets)]
    known = tuple(each for each in found if isinstance(each, Target))
    rank = max((each.rank for each in operands), default=0)
    if not known or len(known) < len(found):
        return Opaque(UNKNOWN_TYPE, 0, f"an unknown call of `{name:.40}`", operands)
    results = set()
    for routine, _ in known:
        result = routine.variable(routine.result_name) if routine.result_name else None
        if isinstance(result, Variable) and "pointer" not in result.attributes:
            results.add((result.type, rank if routine.is_elemental else len(result.shape)))
        elif result:
            return Opaque(UNKNOWN_TYPE, 0, f"the result of `{name:.40}`, which is not followed", operands)
        else:
            results.add((UNKNOWN_TYPE, rank if routine.is_elemental else 0))
    result_type, rank = max(results, key=lambda each: each[1])
    return Call(result_type if len(results) == 1 else UNKNOWN_TYPE, rank, name, known)


Actuals = tuple[Expression | None, ...] | None


def _ordered(routine: Scope, arguments: Arguments) -> Actuals:
    """As its dummy arguments are. None if they are not its arguments."""
    names, given = routine.dummies, arguments.given
    if len(given) > len(names) or not arguments.keywords.keys() <= set(names[len(given) :]):
        return None
    return (*given, *(arguments.keywords.get(name) for name in names[len(given) :]))


def _target(routine: Scope, actuals: Actuals) -> Target | Unknown:
    defined = routine.program.definition(routine)
    if isinstance(defined, Unknown):
        return defined
    if actuals is None or len(actuals) != len(defined.dummies):
        return Unknown(f"a call of `{routine.name}` with other arguments than it has")
    return Target(defined, actuals)


def _bound(
    binding: Binding, holder: Expression | None, arguments: Arguments
) -> tuple[Scope | Unknown, Actuals]:
    routine = binding.scope.lookup(binding.name)
    if isinstance(routine, Generic):
        routine = next(
            (each for each in routine.specifics if getattr(each, "name", "") == binding.name), None
        )
    if not isinstance(routine, Scope):
        return Unknown(f"an unknown call of `{binding.name}`"), None
    given, keywords = [*arguments.given], {**arguments.keywords}
    if holder and binding.passed is not None:
        place = routine.dummies.index(binding.passed) if binding.passed in routine.dummies else 0
        if place <= len(given):
            given.insert(place, holder)
        else:
            keywords[binding.passed] = holder
    return routine, _ordered(routine, Arguments(given, keywords))


def _fits(routine: Scope, actuals: Actuals) -> bool:
    """False only where it is certain that they do not."""
    if actuals is None:
        return False
    for name, actual in zip(routine.dummies, actuals, strict=True):
        dummy = routine.variable(name)
        if not isinstance(dummy, Variable):
            continue
        if not (_takes(dummy, actual, routine.is_elemental) if actual else "optional" in dummy.attributes):
            return False
    return True


def _takes(dummy: Variable, actual: Expression, is_elemental: bool) -> bool:
    ours, theirs = dummy.type, actual.type
    if "unknown" in (ours.base, theirs.base):
        return True
    if not (is_elemental or dummy.shape == ("..",) or len(dummy.shape) == actual.rank):
        return False
    if ours.derived and theirs.derived:
        # Two definitions of a `sequence` type are one type.
        types = theirs.derived.lineage if ours.is_polymorphic else [theirs.derived]
        return any(each.name == ours.derived.name for each in types)
    return ours.base == theirs.base and (ours.kind == theirs.kind or None in (ours.kind, theirs.kind))
