"""The operations that a piece of a program did, as totals over the run."""

import functools
from collections import defaultdict

from perfsweep.fortran.counted.run import CountedRun
from perfsweep.fortran.effects.tree import Loop, Piece, Routine, Site, Step
from perfsweep.fortran.names.code import Constant, Expression, Operation, operands_of
from perfsweep.fortran.names.intrinsics import SHAPE_INQUIRIES, TRANSCENDENTAL, TYPE_INQUIRIES

#: By kind: flops, divisions, functions, powers, the steps of loops, and accesses to arrays.
Work = dict[str, float]
#: For one element. `abs`, `max` and the like are free.
_OPERATIONS: dict[str, Work] = {
    **{name: {"flops": 1} for name in ("+", "-", "*", "sum", "product", "dim")},
    **{
        name: {"flops": 1, "divisions": 1} for name in ("/", "sqrt", "dsqrt", "mod", "amod", "dmod", "modulo")
    },
    **{name: {"flops": 1, "functions": 1} for name in TRANSCENDENTAL},
    **{name: {"flops": 2} for name in ("dot_product", "norm2", "matmul")},
}


class Workload:
    def __init__(self, run: CountedRun) -> None:
        self.run = run
        self._own = functools.cache(self._of_step)
        self._of_routine = functools.cache(self._routine)

    def whole(self, loop: Loop) -> Work:
        """With its inner loops and the routines that it calls."""
        total: Work = defaultdict(float)
        self._add_loop(total, loop, with_loops=True)
        return dict(total)

    def own(self, loop: Loop) -> Work:
        """Without any other loop, in its routine or in those that it calls."""
        total: Work = defaultdict(float)
        self._add_loop(total, loop, with_loops=False)
        return dict(total)

    def outside_loops(self, routine: Routine) -> Work:
        return self._of_routine(routine, False)

    def _routine(self, routine: Routine, with_loops: bool) -> Work:
        total: Work = defaultdict(float)
        for piece in routine.body.pieces:
            self._add(total, piece, with_loops)
        return total

    def _add_loop(self, total: Work, loop: Loop, with_loops: bool) -> None:
        total["steps"] += self.run.iterations(loop)
        if loop.form != "array":
            for piece in loop.inner():
                self._add(total, piece, with_loops)
            return
        for step in loop.steps():
            add_work(total, self._own(step))
            self._add_calls(total, step, [each for each in step.sites if each.is_elementwise], with_loops)

    def _add(self, total: Work, piece: Piece, with_loops: bool) -> None:
        if not self.run.runs(piece):
            return
        if isinstance(piece, Step):
            add_work(total, self._own(piece))
            self._add_calls(total, piece, piece.sites, with_loops)
        elif isinstance(piece, Loop):
            if with_loops:
                self._add_loop(total, piece, with_loops)
            # The functions that an array statement calls end before its loop starts.
            for step in piece.steps() if piece.form == "array" else ():
                self._add_calls(total, step, [s for s in step.sites if not s.is_elementwise], with_loops)
        else:
            for inner in piece.inner():
                self._add(total, inner, with_loops)

    def _add_calls(self, total: Work, step: Step, sites: list[Site], with_loops: bool) -> None:
        for site in sites:
            if share := self.run.share(step, site):
                add_work(total, self._of_routine(site.routine, with_loops), share)

    def _of_step(self, step: Step) -> Work:
        runs, elements = self.run.runs(step), self.run.elements(step)
        total: Work = defaultdict(float)
        total["accesses"] = sum(elements if use.view.axes else runs for use in step.uses if not use.is_unseen)
        # The argument of a statement function is worked out once, however often its body names it.
        constant: dict[Expression, bool] = {}

        def is_constant(expression: Expression) -> bool:
            if expression not in constant:
                constant[expression] = count(expression)
            return constant[expression]

        def count(expression: Expression) -> bool:
            is_operation = isinstance(expression, Operation)
            if isinstance(expression, Constant) or (is_operation and _is_inquiry(expression)):
                return True
            operands = [*operands_of(expression)]
            if all([*map(is_constant, operands)]) or not isinstance(expression, Operation):
                return is_operation
            add_work(total, _cost(expression), elements if any(each.rank for each in operands) else runs)
            return False

        for each in step.expressions:
            is_constant(each)
        return total


def add_work(total: Work, more: Work, factor: float = 1) -> None:
    for kind, count in more.items():
        total[kind] = total.get(kind, 0) + count * factor


def _is_inquiry(expression: Expression) -> bool:
    return isinstance(expression, Operation) and expression.name in SHAPE_INQUIRIES | TYPE_INQUIRIES


def _cost(operation: Operation) -> Work:
    name, operands = operation.name, operation.operands
    if operation.type.base not in ("real", "complex") or (name in ("+", "-") and len(operands) == 1):
        return {}
    if name != "**":
        return _OPERATIONS.get(name, {})
    power = _integer(operands[1])
    return {"flops": 1, "powers": 1} if power is None else {"flops": max(1, abs(power) - 1)}


def _integer(expression: Expression) -> int | None:
    """But for its sign."""
    if isinstance(expression, Operation) and expression.name in ("()", "-") and len(expression.operands) == 1:
        return _integer(expression.operands[0])
    return expression.value if isinstance(expression, Constant) else None
