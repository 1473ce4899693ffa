"""Judges one loop. It is parallel only if every access is proved independent, or is served by a clause."""

import itertools
import math

from perfsweep.fortran.effects import explanations
from perfsweep.fortran.effects.aliases import is_through_pointer, overlap
from perfsweep.fortran.effects.dependence import are_apart
from perfsweep.fortran.effects.effects import Access, Condition, Obstacle, Parallel, Seen
from perfsweep.fortran.effects.explanations import Clash
from perfsweep.fortran.effects.facts import implies, older
from perfsweep.fortran.effects.iterations import leaving_jumps
from perfsweep.fortran.effects.liveness import Liveness
from perfsweep.fortran.effects.reductions import CONVERTING, OPERATORS
from perfsweep.fortran.effects.regions import Range
from perfsweep.fortran.effects.sharing import sharing_obstacles
from perfsweep.fortran.effects.tree import Loop, Routine, Site
from perfsweep.fortran.effects.verdicts import Judgement, Total
from perfsweep.fortran.names.code import Assignment, Operation, walk_expression
from perfsweep.fortran.names.constants import constant_bounds
from perfsweep.fortran.names.entities import Variable, name_of, root_of
from perfsweep.fortran.names.intrinsics import REDUCTIONS

#: After so many, a loop's other variables are not looked at.
_MOST_OBSTACLES = 200
#: OpenMP reduces one element by giving each thread the whole array, on its stack.
_MOST_REDUCED_ELEMENTS = 2**14


def judge(loop: Loop) -> Judgement:
    found = _Judge(loop, loop.range).judgement() if loop.range else _of_array_syntax(loop)
    if loop.routine.doubt:
        found.obstacles.append(Obstacle("unknown", loop.routine.doubt, loop.statement))
    return found


def has_clause(variable: Variable, routine: Routine) -> bool:
    """Whether the standards let a directive in this routine make it private."""
    if len(routine.names.get(variable, ())) != 1 or variable.type.is_polymorphic:
        return False
    if variable.shape[-1:] and variable.shape[-1].endswith("*"):
        return False
    for own in (scope.specification for scope in {variable.scope, routine.scope}):
        if any(
            variable.name in names
            for names in (*own.equivalences, *own.namelists.values(), own.threadprivate)
        ):
            return False
    return True


class _Judge:
    def __init__(self, loop: Loop, over: Range) -> None:
        self.loop, self.over, self.body = loop, over, loop.body.effects
        self.facts = older(loop.body.facts, over.counter.born)
        self.found = Judgement([*self.body.obstacles])

    def judgement(self) -> Judgement:
        loop, obstacles = self.loop, self.found.obstacles
        obstacles += [
            Obstacle("no", f"`{each.word}` ends it early", each.statement) for each in leaving_jumps(loop)
        ]
        if not loop.index:
            obstacles.append(Obstacle("no", "its count is not known at its start", loop.statement))
            return self.found
        accesses = {access: seen for own in self.body.accesses.values() for access, seen in own.items()}
        if loop.form == "do":
            self._index(loop.index)
            accesses[Access((loop.index,), (), is_write=True)] = Seen(loop.statement)
        obstacles += itertools.islice(sharing_obstacles(accesses, self.over.counter.born), _MOST_OBSTACLES)
        for variable, own in self.body.accesses.items():
            if len(obstacles) >= _MOST_OBSTACLES + len(self.body.obstacles):
                obstacles.append(Obstacle("unknown", "more obstacles than were looked at", loop.statement))
                break
            if clashes := self._clashes([*own]):
                self._variable(variable, own, clashes)
        return self.found

    def _index(self, index: Variable) -> None:
        loop = self.loop
        own = [
            *self.body.accesses.get(index, ()),
            *(loop.head.effects.accesses.get(index, ()) if loop.head else ()),
        ]
        later = Liveness(loop, index).later()
        if any(each.is_hidden for each in own) or not has_clause(index, loop.routine):
            self._without_clause(index, Seen(loop.statement))
        elif later == "here" and not implies(loop.block.facts, self.facts):
            why = f"`{loop.name}` is read after the loop, which may not run"
            self.found.obstacles.append(Obstacle("unknown", why, loop.statement))
        elif later:
            self.found.last.append(index)

    def _clashes(self, accesses: list[Access]) -> list[Clash]:
        """Unseen code and moving pointers are obstacles already."""
        seen = [each for each in accesses if each.role not in ("unseen", "moving")]
        return [
            (write, other)
            for write in seen
            if write.is_write
            for other in seen
            if overlap(write.path, other.path)
            and not are_apart(write.spans, other.spans, self.over, self.facts)
        ]

    def _variable(self, variable: Variable, own: dict[Access, Seen], clashes: list[Clash]) -> None:
        seen = own[clashes[0][0]]
        is_reshaped = any(each.is_write and each.path[-1].described for each in own)
        values = [
            each
            for each in own
            if not is_through_pointer(each.path) and (is_reshaped or not each.path[-1].described)
        ]
        is_held = not any(is_through_pointer(write.path) for write, _ in clashes)
        roles = {each.role for clash in clashes for each in clash}
        if len(roles) == 1 and roles <= {*OPERATORS, CONVERTING} and all(map(self._is_fixed, clashes)):
            self._reduce(variable, [*own], clashes[0][0], seen)
        elif is_held and not any(each.is_exposed for each in values):
            self._privatise(variable, values, clashes, seen)
        elif not self._on_condition(variable, clashes, seen):
            parts = [each for each in own if any(overlap(each.path, write.path) for write, _ in clashes)]
            if explanations.looks_like_scratch(parts, self.over):
                self._as_scratch(variable, parts, seen)
            else:
                self._carried(variable, own, clashes)

    def _is_fixed(self, clash: Clash) -> bool:
        spans = clash[0].spans
        return spans == clash[1].spans and all(
            each.is_point and each.latest < self.over.counter.born for each in spans
        )

    def _reduce(self, variable: Variable, own: list[Access], total: Access, seen: Seen) -> None:
        name, is_part = name_of(total.path), bool(total.spans) or len(total.path) > 1
        bounds = constant_bounds(variable) or ()
        is_small = math.prod(high - low + 1 for low, high in bounds) <= _MOST_REDUCED_ELEMENTS
        is_alone = all(
            each.role == total.role and not each.is_hidden for each in own if not each.path[-1].described
        )
        is_plain = len(total.path) == 1 and not is_through_pointer(total.path)
        if total.role == CONVERTING:
            self._obstacle(
                "unknown", f"each step of the reduction into `{name}` converts its type", seen, variable
            )
            return
        self.found.reductions[variable] = Total(total.role, is_part)
        if not (is_alone and is_plain and is_small and has_clause(variable, self.loop.routine)):
            condition = Condition(
                "it is summed in a scalar", f"the reduction into `{name}` goes into a local scalar"
            )
            self._obstacle(
                "unknown", f"no clause reaches the reduction into `{name}`", seen, variable, condition
            )

    def _privatise(self, variable: Variable, own: list[Access], clashes: list[Clash], seen: Seen) -> None:
        """No iteration reads what another wrote."""
        later, name = Liveness(self.loop, variable).later(), variable.name
        is_index = later == "outside" and all(each.role == "index" for each in own if each.is_write)
        is_temporary = not all(each.is_write for each in own)
        # An array that is only written is a result, even if this program does not use it.
        is_dead = not later and (is_temporary or not variable.shape)
        if is_dead or is_index or self._is_always_written(variable):
            (self.found.last if later else self.found.private).append(variable)
            if any(each.is_hidden for each in own) or not has_clause(variable, self.loop.routine):
                self._without_clause(variable, seen)
        elif self._on_condition(variable, clashes, seen):
            return
        elif (
            is_temporary
            and (variable.shape or later == "outside")
            and explanations.looks_like_scratch(own, self.over)
        ):
            self.found.private.append(variable)
            condition = Condition("it is scratch", f"`{name}` is not needed after the loop")
            self._obstacle(
                "unknown",
                f"`{name}` could be private, unless its values are needed after the loop",
                seen,
                variable,
                condition,
            )
        else:
            self._carried(variable, self.body.accesses[variable], clashes)

    def _is_always_written(self, variable: Variable) -> bool:
        """All of it, and in a loop that surely runs or else leaves the variable alone."""
        facts = self.loop.body.facts
        boxes = self.body.written.get((variable,), ()) if not variable.is_deferred else ()
        return any(box.covers(box.extents, facts) for box in boxes)

    def _on_condition(self, variable: Variable, clashes: list[Clash], seen: Seen) -> bool:
        name = name_of(clashes[0][0].path)
        if conditions := explanations.differing_subscripts(clashes, self.over):
            for condition in conditions:
                self._obstacle("unknown", f"two parts of `{name}` may be the same", seen, variable, condition)
            return True
        is_scattered = not any(other.is_exposed for _, other in clashes)
        if is_scattered and (distinct := explanations.distinct_indices(clashes, self.over)):
            self._obstacle("unknown", f"the subscripts of `{name}` may repeat", seen, variable, distinct)
            return True
        return False

    def _without_clause(self, variable: Variable, seen: Seen) -> None:
        name = variable.name
        why = f"each iteration needs its own `{name}`, and no clause can give it one"
        condition = Condition("it is scratch", f"`{name}` becomes a local variable or an argument")
        self._obstacle("unknown", why, seen, variable, condition)

    def _as_scratch(self, variable: Variable, parts: list[Access], seen: Seen) -> None:
        name = name_of(parts[0].path)
        if any(each.spans for each in parts):
            why = f"`{name}` could be private, if each iteration fills all of it that it reads"
        else:
            why = f"`{name}` is set only on some paths, so it may carry a value over"
        self.found.private.append(variable)
        condition = Condition("it is scratch", f"each iteration fills its own `{name}` before reading it")
        self._obstacle("unknown", why, seen, variable, condition)

    def _carried(self, variable: Variable, own: dict[Access, Seen], clashes: list[Clash]) -> None:
        """The clash that says most: a certain one, and best of all a recurrence."""
        told = ((*explanations.carried(clash, self.over), clash) for clash in clashes)
        verdict, why, clash = min(told, key=lambda each: (each[0] != "no", not each[2][1].is_exposed))
        self._obstacle(verdict, why, own[clash[0]], variable)

    def _obstacle(
        self, verdict: Parallel, why: str, seen: Seen, variable: Variable, condition: Condition | None = None
    ) -> None:
        self.found.obstacles.append(Obstacle(verdict, why, seen.statement, condition, variable=variable))


def _of_array_syntax(loop: Loop) -> Judgement:
    """All values are worked out before any is stored. Functions that are not elemental end before that."""
    found = Judgement()
    for step in loop.steps():
        sites = [each for each in step.sites if each.is_elementwise]
        found.obstacles += [each for each in step.effects.obstacles if sites or not each.causes]
        for site in filter(_has_side_effects, sites):
            why = f"the elemental `{site.routine.scope.name}` changes more than its own element"
            found.obstacles.append(Obstacle("unknown", why, step.statement))
    if isinstance(action := loop.action, Assignment) and not action.target.rank:
        names = (each.name for each in walk_expression(action.value) if isinstance(each, Operation))
        operator = next(REDUCTIONS[name] for name in names if name in REDUCTIONS)
        found.reductions[root_of(action.target.path)] = Total(operator, is_part=True)
    return found


def _has_side_effects(site: Site) -> bool:
    views = [site.views.get(root_of(path)) for path in site.routine.writes if not is_through_pointer(path)]
    return len(views) < len(site.routine.writes) or not all(view and view.axes for view in views)
