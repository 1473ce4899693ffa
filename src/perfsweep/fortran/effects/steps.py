"""The effects of one statement that holds no others."""

import itertools
from collections.abc import Callable, Iterable

from perfsweep.fortran.effects.calls import Translation
from perfsweep.fortran.effects.effects import Access, Effects, Obstacle, Parallel, Reach, Seen, either
from perfsweep.fortran.effects.polynomials import ONE, fresh, number
from perfsweep.fortran.effects.reductions import reduction_of
from perfsweep.fortran.effects.regions import ANYWHERE, Box
from perfsweep.fortran.effects.tree import Routine, Step, Use
from perfsweep.fortran.effects.values import Values
from perfsweep.fortran.effects.views import View
from perfsweep.fortran.names.actions import runs_code
from perfsweep.fortran.names.code import (
    Action,
    Assignment,
    Association,
    Call,
    Evaluation,
    Expression,
    Jump,
    Opaque,
    Operation,
    Part,
    Reference,
    Repetition,
    Section,
    Transfer,
    operands_of,
)
from perfsweep.fortran.names.entities import UNKNOWN_TYPE, Unknown
from perfsweep.fortran.names.intrinsics import SHAPE_INQUIRIES, TYPE_INQUIRIES
from perfsweep.fortran.names.scopes import Scope

#: Gives Unknown for a routine that cannot be followed, such as one that is being read already.
Routines = Callable[[Scope], Routine | Unknown]


def is_reallocated(assignment: Assignment) -> bool:
    """An array that is assigned whole takes the shape of its value."""
    variable, subscripts = assignment.target.parts[-1]
    return "allocatable" in variable.attributes and not subscripts and bool(assignment.value.rank)


class Stepper:
    """Makes one step, and brings the routine's values up to date."""

    def __init__(self, action: Action, values: Values, routine: Routine, routines: Routines) -> None:
        self.values, self.routine, self.routines = values, routine, routines
        self.step = Step(action, Effects())
        self.effects = self.step.effects
        self.seen = Seen(action.statement, values.state.facts)

    def run(self) -> Step:
        match action := self.step.action:
            case Assignment():
                self._assign(action)
            case Evaluation(_, value):
                self.step.expressions.append(value)
                if isinstance(value, Call):
                    self._call(value, is_sure=True)
                else:
                    self.read(value)
            case Association():
                self._associate(action)
            case Transfer(_, why, reads, writes):
                self.block("no", why)
                self._hand_over(reads, may_write=False)
                self._hand_over(writes, may_write=True)
            case Jump():
                self.effects.take_rest(Effects(jumps=(action,)))
        return self.step

    def evaluate(self, expressions: Iterable[Expression]) -> Step:
        for each in expressions:
            self.step.expressions.append(each)
            self.read(each)
        return self.step

    def block(self, verdict: Parallel, why: str) -> None:
        if all(each.why != why for each in self.effects.obstacles):
            self.effects.obstacles += (Obstacle(verdict, why, self.seen.statement),)

    def unseen_call(self, why: str) -> None:
        self._unseen(Opaque(UNKNOWN_TYPE, 0, why))

    def read(self, expression: Expression, role: str = "") -> None:
        if isinstance(expression, Reference):
            self.access(self.locate(expression), role=role)
        elif isinstance(expression, Call):
            self._call(expression, is_sure=False)
        elif isinstance(expression, Opaque):
            self._unseen(expression)
        elif isinstance(expression, Operation) and expression.name in SHAPE_INQUIRIES:
            for operand in expression.operands:
                if isinstance(operand, Reference) and (operand.rank or operand.path[-1].is_deferred):
                    self._read_shape(self.locate(operand))
                else:
                    self.read(operand)
        elif not (isinstance(expression, Operation) and expression.name in TYPE_INQUIRIES):
            if isinstance(expression, Repetition):
                self.values.state.learn((expression.index,), (), fresh())
            for operand in operands_of(expression):
                self.read(operand)

    def locate(self, reference: Reference) -> View:
        """Reads all that says where it lies."""
        for each in operands_of(reference):
            self.read(each)
        view, first = self.values.view(reference), reference.parts[0].variable
        self._note_name(reference)
        length = 0
        for place, part in enumerate(view.path):
            if "pointer" in part.attributes:
                path = (*view.path[:place], part.descriptor)
                self.effects.add(
                    Access(path, view.spans[:length], False, True, "", view.is_hidden), self.seen
                )
            length += len(part.shape)
        if not view.path[0].attributes.isdisjoint({"volatile", "asynchronous"}):
            self.block("unknown", f"`{first.name}`, which may change at any time")
        return view

    def access(self, view: View, *, is_write: bool = False, role: str = "") -> None:
        attributes = view.path[0].attributes
        if "parameter" in attributes or "construct" in attributes:
            return
        # One element may stand for the rest of its array.
        spans = (ANYWHERE,) * len(view.spans) if role == "unseen" else view.spans
        self.effects.add(Access(view.path, spans, is_write, not is_write, role, view.is_hidden), self.seen)
        if view.spans and not view.path[-1].described:
            self.step.uses.append(Use(view, is_write, role == "unseen"))
        if is_write:
            self.values.state.forget([view.path])

    def write(self, view: View, role: str = "") -> None:
        self.access(view, is_write=True, role=role)
        if view.is_exact and all(span.low and span.high for span in view.spans):
            self.effects.surely(view.path, Box(view.spans, view.extents, self.values.state.facts))

    def _assign(self, assignment: Assignment) -> None:
        target, value, state = assignment.target, assignment.value, self.values.state
        self.step.expressions += (target, value)
        is_tracked = target.type.base in ("integer", "logical") and value.type.base == target.type.base
        known = self.values.value(value) if is_tracked and not target.rank else None
        if reduction := reduction_of(assignment):
            self.read(reduction.total, reduction.operator)
        for each in reduction.terms if reduction else [value]:
            self.read(each)
        if is_reallocated(assignment):
            self.write(self.values.view(target).descriptor())
        view = self.locate(target)
        self.write(view, reduction.operator if reduction else "")
        # A value that is not known is better known by the name of its variable.
        is_telling = known and not (known.atom and known.atom.kind == "unknown")
        if known and is_telling and view.is_exact and (points := view.points) is not None:
            state.learn(view.path, points, known)

    def _associate(self, action: Association) -> None:
        for each in action.reads:
            if isinstance(each, Reference) and not action.is_allocation:
                self._read_shape(self.locate(each))
            else:
                self.read(each)
        self._hand_over(action.writes, may_write=True)
        for each in action.objects:
            self._give_memory(each, action.is_allocation)

    def _give_memory(self, reference: Reference, is_allocation: bool) -> None:
        *holders, (variable, bounds) = reference.parts
        for operand in operands_of(reference):
            self.read(operand)
        self._note_name(reference)
        if holders:
            self.locate(Reference(reference.type, 0, (*holders,), reference.text))
        sections = [each if isinstance(each, Section) else Section(None, each, None) for each in bounds]
        ends = [[self.values.value(end) if end else ONE for end in each[:2]] for each in sections]
        whole = Reference(reference.type, len(variable.shape), (*holders, Part(variable)), reference.text)
        self.write(descriptor := self.values.view(whole).descriptor())
        if is_allocation and (points := descriptor.points) is not None:
            for dimension, side in itertools.product(range(len(ends)), (0, 1)):
                place = (*points, number(dimension), number(side))
                self.values.state.learn(descriptor.path, place, ends[dimension][side])
        if "allocatable" in variable.attributes:
            # Its old values are gone, although no element is touched.
            self.write(self.values.view(whole))
            self.step.uses.clear()

    def _note_name(self, reference: Reference) -> None:
        if not reference.is_hidden:
            name = reference.text.partition("(")[0].partition("%")[0]
            self.routine.names.setdefault(reference.parts[0].variable, set()).add(name)

    def _read_shape(self, view: View) -> None:
        if "allocatable" in view.path[-1].attributes:
            self.access(view.descriptor())

    def _call(self, call: Call, *, is_sure: bool) -> None:
        callees = [self.routines(target.routine) for target in call.targets]
        if unknown := next((each for each in callees if isinstance(each, Unknown)), None):
            is_near = any(target.routine.host is self.routine.scope for target in call.targets)
            self._unseen(Opaque(call.type, 0, unknown.why, (*operands_of(call),), is_near))
            return
        pairs = zip((each for each in callees if isinstance(each, Routine)), call.targets, strict=True)
        translations = [Translation(callee, target, self.values) for callee, target in pairs]
        shared = {each.actuals[dummy] for each in translations for dummy in each.views}
        copied = {
            actual
            for each in translations
            for dummy, actual in each.actuals.items()
            if dummy not in each.views
        }
        for actual in operands_of(call):
            if isinstance(actual, Reference) and actual in shared and actual not in copied:
                self._read_shape(self.locate(actual))
            else:
                self.read(actual)
        self.step.sites += [each.site() for each in translations]
        facts = self.values.state.facts
        is_only = len(translations) == 1
        paths = [
            (each.effects(self.seen.statement, is_sure=is_sure and is_only), facts) for each in translations
        ]
        effects = paths[0][0] if is_only else either(paths, facts, is_exhaustive=False)
        if not is_sure and runs_code(call.type) and call.type.derived:
            self.unseen_call(f"the result of `{call.name:.40}`, whose type may call a routine")
        self.effects.then(effects)
        self.values.state.forget(effects.writes, effects.unseen)

    def _unseen(self, opaque: Opaque) -> None:
        self.block("no" if opaque.why == "I/O" else "unknown", opaque.why)
        self._hand_over(opaque.operands, may_write=True)
        reach = Reach.EVERYTHING if opaque.is_boundless else Reach.OUTSIDE
        self.effects.unseen = max(self.effects.unseen, reach)
        self.values.state.forget((), reach)

    def _hand_over(self, expressions: Iterable[Expression], *, may_write: bool) -> None:
        """To I/O, or to code that cannot be seen."""
        for each in expressions:
            if isinstance(each, Repetition):
                self._hand_over(each.bounds, may_write=False)
                self._hand_over(each.items, may_write=may_write)
            elif isinstance(each, Reference):
                view = self.locate(each)
                self.access(view, role="unseen")
                if may_write and "intent(in)" not in view.path[0].attributes:
                    self.access(view, is_write=True, role="unseen")
                    if view.path[-1].is_deferred and not each.parts[-1].subscripts:
                        self.access(view.descriptor(), is_write=True, role="unseen")
            else:
                self.read(each)
