"""Walks a routine's statements in order, and builds its tree of effects."""

from perfsweep.fortran.effects.changes import Changes
from perfsweep.fortran.effects.effects import Effects, either
from perfsweep.fortran.effects.facts import NO_FACTS, Fact, Facts
from perfsweep.fortran.effects.iterations import all_iterations
from perfsweep.fortran.effects.polynomials import CLOCK, ONE, ZERO, Atom, Poly, atom, fresh, function
from perfsweep.fortran.effects.reductions import as_assignment
from perfsweep.fortran.effects.regions import Range, Span
from perfsweep.fortran.effects.state import State
from perfsweep.fortran.effects.steps import Routines, Stepper
from perfsweep.fortran.effects.summaries import summarise, without
from perfsweep.fortran.effects.tree import Arm, Block, Fork, Loop, Piece, Routine, Step
from perfsweep.fortran.effects.values import Values
from perfsweep.fortran.effects.views import NOTHING
from perfsweep.fortran.names.actions import runs_code
from perfsweep.fortran.names.code import (
    Action,
    Assignment,
    Branch,
    Call,
    Choice,
    Do,
    Evaluation,
    Expression,
    Landing,
    Operation,
    Reference,
    Region,
    operands_of,
)
from perfsweep.fortran.names.constructs import body_of
from perfsweep.fortran.names.entities import Variable
from perfsweep.fortran.names.intrinsics import REDUCTIONS
from perfsweep.fortran.names.scopes import Scope


class Walker:
    def __init__(self, scope: Scope, routines: Routines) -> None:
        self.routine, self.routines = Routine(scope, doubt=scope.specification.doubt), routines
        self.values, self.changes = Values(scope), Changes(scope, routines)
        self._is_masked = False

    def walk(self) -> Routine:
        routine = self.routine
        routine.body = self._block(body_of(routine.scope))
        if any(each.word != "return" for each in routine.body.effects.jumps):
            routine.doubt = "a `goto` into a construct"
        self.values.state = State(routine.scope)
        summarise(routine, self._stepper(Action(routine.scope.node.statement)))
        return routine

    def _stepper(self, action: Action) -> Stepper:
        return Stepper(action, self.values, self.routine, self.routines)

    def _block(self, actions: list[Action]) -> Block:
        block = Block([], Effects(), self.values.state.facts)
        targets = [each.target for each in actions if isinstance(each, Landing)]
        changed = self.changes.by_actions(actions) if targets else None
        for action in actions:
            if changed and isinstance(action, Landing):
                self.values.state.forget(*changed)
                block.effects.land()
            _append(block, self._piece(action))
        block.effects.jumps = tuple(each for each in block.effects.jumps if each.target not in targets)
        return block

    def _piece(self, action: Action) -> Piece:
        if isinstance(action, Do):
            return self._loop(action)
        if isinstance(action, Region):
            return self._region(action)
        if isinstance(action, Choice) and (assignment := as_assignment(action, self.values)):
            action = assignment
        is_array = not self._is_masked and _has_elements(action)
        facts = self.values.state.facts
        piece = self._choice(action) if isinstance(action, Choice) else self._stepper(action).run()
        if not is_array:
            return piece
        end = action.end if isinstance(action, Choice) else action.statement
        loop = Loop(action, piece.effects, "array", end, Block([piece], piece.effects, facts), self.routine)
        piece.block, loop.body.owner = loop.body, loop
        return loop

    def _choice(self, choice: Choice) -> Fork:
        fork, values = Fork(choice, Effects(), None, [], is_exhaustive=False), self.values
        if choice.selector:
            fork.head = self._stepper(choice).evaluate([choice.selector])
            fork.effects.then(fork.head.effects)
        around, earlier = values.state.facts, NO_FACTS
        was_masked, self._is_masked = self._is_masked, self._is_masked or choice.is_masked
        for statement, test, body in choice.branches:
            values.state.facts = around | earlier
            step = self._stepper(Action(statement)).evaluate([test]) if test and not choice.selector else None
            if step:
                fork.effects.then(step.effects)
            own = values.facts(test, holds=True) if test else NO_FACTS
            if any(each.truth is False for each in own):
                continue
            own = frozenset(each for each in own if each.truth is None)
            fork.arms.append(Arm(statement, step, self._branch(body, own, choice.is_masked)))
            if not (test and own):
                fork.is_exhaustive = True
                break
            earlier |= {each for each in values.facts(test, holds=False) if each.truth is None}
        values.state.facts, self._is_masked = around, was_masked
        chosen = either(
            [(arm.block.effects, arm.block.facts) for arm in fork.arms], around, fork.is_exhaustive
        )
        values.state.forget(chosen.writes, chosen.unseen)
        fork.effects.then(chosen)
        return _owning(fork)

    def _branch(self, body: list[Action], facts: Facts, is_masked: bool) -> Block:
        start = self.values.state
        state = self.values.state = start.copy()
        state.facts |= facts
        for value, relation in facts:
            index = value - value.offset
            if relation == "==" and index.atom and index.atom.kind == "index":
                state.equal = state.equal | {index - value: index}
        if is_masked:
            # What one statement wrote under the mask, the next may read from elsewhere in the array.
            pieces = [self._piece(action) for action in body]
            effects = either(
                [(each.effects, state.facts) for each in pieces], state.facts, is_exhaustive=False
            )
            block = Block(pieces, effects, state.facts)
            for piece in pieces:
                piece.block = block
        else:
            block = self._block(body)
        self.values.state = start
        return block

    def _loop(self, action: Do) -> Loop:
        values, stepper = self.values, self._stepper(action)
        head = stepper.evaluate(action.bounds)
        loop = Loop(action, Effects(), action.form, action.end, Block([], Effects()), self.routine, head)
        loop.directives = action.directives
        loop.bounds = (*map(values.value, action.bounds), ONE)[:3] if action.index else ()
        index = action.index and stepper.locate(action.index)
        if action.index and index:
            stepper.write(index, "index")
            loop.index, loop.name = index.path[0], action.index.text
        changed, start = self.changes.by_loop(action), values.state
        name = loop.name if loop.bounds and loop.bounds[2].constant in (1, -1) else ""
        counter = atom("index", name, next(CLOCK), ())
        state = values.state = start.copy()
        state.forget(*changed)
        assert counter.atom
        loop.range, value = _iterations(loop, counter.atom), counter
        if loop.range.stride:
            value = loop.bounds[0] + loop.range.stride * counter
        if index:
            state.learn(index.path, (), value)
        state.facts |= _range_facts(loop, counter)
        loop.body = self._body(action)
        whole = all_iterations(loop, loop.range, start.facts)
        values.state = start
        start.forget({*changed.paths, *([index.path] if index else [])}, changed.unseen)
        loop.effects.then(head.effects)
        loop.effects.then(whole)
        loop.body.owner = loop
        head.block = Block([head], head.effects, start.facts, loop)
        return loop

    def _body(self, loop: Do) -> Block:
        """A test or a mask makes it a choice with one branch."""
        if not loop.test:
            return self._block(loop.body)
        return self._block([Choice(loop.statement, [Branch(loop.statement, loop.test, loop.body)], loop.end)])

    def _region(self, region: Region) -> Fork:
        stepper, values = self._stepper(region), self.values
        for variable, selector in region.associations:
            self._associate(variable, selector, stepper)
        known = len(values.read_at_start)
        for variable in region.variables:
            if variable.shape and not variable.is_deferred:
                values.declared_bounds(variable, now=True)
            if runs_code(variable.type) and variable.type.derived and "pointer" not in variable.attributes:
                stepper.unseen_call(f"`{variable.name}`, whose type may call a routine")
        head = stepper.evaluate(values.read_at_start[known:])
        del values.read_at_start[known:]
        arm = Arm(region.statement, None, self._block(region.body))
        fork = Fork(region, Effects(), head, [arm], is_exhaustive=True)
        own = {each for each in region.variables if "save" not in each.attributes}
        fork.effects.then(head.effects)
        fork.effects.then(without(arm.block.effects, own.__contains__))
        return _owning(fork)

    def _associate(self, name: Variable, selector: Expression, stepper: Stepper) -> None:
        values = self.values
        if isinstance(selector, Reference):
            view = stepper.locate(selector)
            is_whole = selector.parts[-1].variable.shape and not selector.parts[-1].subscripts
            values.associated[name] = (view if is_whole else view.rebased())._replace(is_hidden=True)
            return
        value = values.value(selector)
        stepper.evaluate([selector])
        values.associated[name] = NOTHING.component(name, tuple(Span(ONE, fresh()) for _ in name.shape))
        values.state.forget([(name,)])
        if not name.shape:
            values.state.learn((name,), (), value)


def _append(block: Block, piece: Piece) -> None:
    piece.block = block
    block.pieces.append(piece)
    block.effects.then(piece.effects)


def _owning(fork: Fork) -> Fork:
    tests: list[Step] = [each for each in (fork.head, *(arm.test for arm in fork.arms)) if each]
    for step in tests:
        step.block = Block([step], step.effects, owner=fork)
    for arm in fork.arms:
        arm.block.owner = fork
    return fork


def _iterations(loop: Loop, index: Atom) -> Range:
    """With a step of 1 or -1 the index is the loop's variable. Otherwise it counts from 0."""
    if not loop.bounds:
        return Range(index, ZERO, None)
    first, last, step = loop.bounds
    if step.constant in (1, -1):
        return Range(index, first, last) if step is ONE else Range(index, last, first)
    return Range(index, ZERO, (last - first).over(step), step)


def _range_facts(loop: Loop, index: Poly) -> Facts:
    """That the index lies between its ends, and that the loop runs at all."""
    over = loop.range
    if not (over and over.high):
        return NO_FACTS
    first, last, step = loop.bounds
    sign = step.constant and (ONE if step.constant > 0 else -ONE)
    runs = (last - first) * sign if sign else function("iterations", first, last, step)
    facts = (Fact(index - over.low, ">="), Fact(over.high - index, ">="), Fact(runs, ">="))
    return frozenset(each for each in facts if not each.truth)


def _has_elements(action: Action) -> bool:
    """Whether it is array syntax, and so a loop."""
    if isinstance(action, Choice):
        return action.is_masked
    if isinstance(action, Assignment):
        return bool(action.target.rank) or _is_reducing(action.value)
    return isinstance(action, Evaluation) and isinstance(action.value, Call) and bool(action.value.rank)


def _is_reducing(expression: Expression) -> bool:
    if not isinstance(expression, Operation):
        return False
    return expression.name in REDUCTIONS or any(map(_is_reducing, operands_of(expression)))
