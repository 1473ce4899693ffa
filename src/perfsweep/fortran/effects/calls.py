"""A routine's effects, as one of its callers sees them."""

from perfsweep.fortran.effects.aliases import is_own
from perfsweep.fortran.effects.arguments import Passed
from perfsweep.fortran.effects.effects import Access, Effects, Obstacle, Seen
from perfsweep.fortran.effects.facts import Fact, Facts
from perfsweep.fortran.effects.polynomials import ONE, ZERO, Atom, Poly, atom, fresh, number
from perfsweep.fortran.effects.regions import Box, Span, Spans
from perfsweep.fortran.effects.tree import Routine, Site
from perfsweep.fortran.effects.values import Values, combined
from perfsweep.fortran.effects.views import View
from perfsweep.fortran.names.code import Expression, Reference, Target
from perfsweep.fortran.names.entities import Path, Variable, root_of
from perfsweep.fortran.source.statements import Statement


def actuals_of(target: Target) -> dict[Variable, Expression | None]:
    dummies = map(target.routine.variable, target.routine.dummies)
    return {
        dummy: actual
        for dummy, actual in zip(dummies, target.actuals, strict=True)
        if isinstance(dummy, Variable)
    }


def passed_path(path: Path, actual: Path) -> Path:
    """A path that starts at a dummy argument, from the variable that is passed."""
    return (*actual[:-1], actual[-1].descriptor) if path[0].described else (*actual, *path[1:])


class Translation:
    """Of one call, made while the caller's values are still those from before it."""

    def __init__(self, callee: Routine, target: Target, values: Values) -> None:
        self.callee, self.values, self.actuals = callee, values, actuals_of(target)
        self.views = {
            dummy: values.view(actual)
            for dummy, actual in self.actuals.items()
            if isinstance(actual, Reference) and "value" not in dummy.attributes
        }
        self._polys: dict[Poly, Poly] = {}
        self._atoms: dict[Atom, Poly] = {}
        self._passed: dict[Variable, Passed] = {}

    def site(self) -> Site:
        integers = {
            dummy: self.values.value(actual)
            for dummy, actual in self.actuals.items()
            if actual and actual.type.base == "integer" and not actual.rank
        }
        is_elementwise = self.callee.scope.is_elemental and any(
            each and each.rank for each in self.actuals.values()
        )
        return Site(self.callee, self.views, integers, is_elementwise)

    def effects(self, statement: Statement, *, is_sure: bool) -> Effects:
        """A function need not be called where the value of its expression is clear without it."""
        own, effects, here = self.callee.summary, Effects(), self.values.state.facts
        plain = Seen(statement, here)
        for root, accesses in own.accesses.items():
            if root in self.actuals and root not in self.views:
                continue
            for access, seen in accesses.items():
                facts = self._facts(seen.facts) if access.is_exposed and seen.facts else here
                if facts is not None:
                    path, spans, _ = self._place(access.path, access.spans)
                    is_hidden = self.views[root].is_hidden if root in self.views else True
                    moved = Access(path, spans, access.is_write, access.is_exposed, access.role, is_hidden)
                    effects.merge(moved, plain if facts is here else Seen(statement, facts))
            if root in self.views and self.passed(root).may_be_copied:
                is_write = any(access.is_write for access in accesses)
                view = self.views[root]
                effects.merge(Access(view.path, view.spans, is_write, False, "copy", view.is_hidden), plain)
        for path, boxes in own.written.items() if is_sure else ():
            if root_of(path) in self.views or root_of(path) not in self.actuals:
                for box in filter(None, (self._box(path, each) for each in boxes)):
                    effects.surely(*box)
        if own.obstacles:
            worst = min(own.obstacles, key=lambda each: each.verdict != "no")
            effects.obstacles = (Obstacle(worst.verdict, worst.why, statement, causes=own.obstacles),)
        effects.unseen = self.callee.unseen_by(self.values.routine)
        return effects

    def passed(self, dummy: Variable) -> Passed:
        if dummy not in self._passed:
            bounds = self._spans(self.callee.bounds.get(dummy, ()))
            self._passed[dummy] = Passed(dummy, bounds, self.views[dummy], self.values.state.facts)
        return self._passed[dummy]

    def _place(self, path: Path, spans: Spans) -> tuple[Path, Spans, bool]:
        """In the caller's terms, and whether that is no more than in the callee's."""
        spans = self._spans(spans)
        if not (view := self.views.get(root := root_of(path))):
            return path, spans, True
        if path[0].described:
            return view.descriptor().path, view.descriptor().spans, True
        outer, is_exact = self.passed(root).spans(spans[: len(root.shape)])
        # A type that is seen as its parent has further components.
        is_all = len(path) > 1 or root.type.derived is view.path[-1].type.derived
        return passed_path(path, view.path), (*outer, *spans[len(root.shape) :]), is_exact and is_all

    def _box(self, path: Path, box: Box) -> tuple[Path, Box] | None:
        moved, spans, is_exact = self._place(path, box.spans)
        facts = self._facts(box.facts) if is_exact else None
        if facts is None:
            return None
        extents = self._spans(box.extents)
        if view := self.views.get(root := root_of(path)):
            extents = (*view.extents, *extents[len(root.shape) :])[: len(spans)]
        return moved, Box(spans, extents, facts)

    def _facts(self, own: Facts) -> Facts | None:
        """With those of the caller. None if they cannot hold in this call."""
        facts = [Fact(self._poly(each.value), each.relation) for each in own]
        if any(each.truth is False for each in facts):
            return None
        return self.values.state.facts.union(each for each in facts if each.truth is None)

    def _spans(self, spans: Spans) -> Spans:
        return tuple([Span(low and self._poly(low), high and self._poly(high)) for low, high in spans])

    def _poly(self, poly: Poly) -> Poly:
        if poly.terms and poly not in self._polys:
            self._polys[poly] = poly.substituted(self._atom)
        return self._polys.get(poly, poly)

    def _atom(self, own: Atom) -> Poly:
        if own not in self._atoms:
            self._atoms[own] = self._translated(own) or fresh()
        return self._atoms[own]

    def _translated(self, own: Atom) -> Poly | None:
        """None for what the routine works out by itself, which may differ in each call."""
        if own.born or own.kind == "layout":
            return None
        if own.kind == "present":
            return self._presence(own.what)
        parts = tuple(map(self._poly, own.parts))
        if own.kind == "function":
            is_known = own.what in (">=", "==", "/=") and parts[0].constant is not None
            return number(bool(Fact(parts[0], own.what).truth)) if is_known else combined(own.what, [*parts])
        path: Path = own.what
        root = root_of(path)
        if root in self.actuals:
            return self._of_argument(path, parts)
        if is_own(root, self.callee.scope):
            return None
        if path[0].described and not root.is_deferred:
            return self.values.declared_bounds(root)[parts[0].offset][parts[1].offset]
        return self.values.state.value(path, parts)

    def _presence(self, dummy: Variable) -> Poly | None:
        if dummy not in self.actuals:
            return atom("present", dummy, 0, ())
        actual = self.actuals[dummy]
        if not isinstance(actual, Reference):
            return ONE if actual else ZERO
        # What is not allocated or associated counts as absent.
        if actual.parts[-1].variable.is_deferred and not actual.parts[-1].subscripts:
            return None
        first = actual.parts[0].variable
        return atom("present", first, 0, ()) if "optional" in first.attributes else ONE

    def _of_argument(self, path: Path, parts: tuple[Poly, ...]) -> Poly | None:
        root = root_of(path)
        actual, view = self.actuals[root], self.views.get(root)
        if actual and path == (root,) and not root.shape:
            return self.values.value(actual) if actual.type[:2] == root.type[:2] else None
        if not view:
            return None
        if path[0].described:
            return self._bound(root, view, parts[0].offset, parts[1].offset)
        length = len(parts) - 2 if path[-1].described else len(parts)
        moved, spans, is_exact = self._place(path, tuple(Span(part, part) for part in parts[:length]))
        points = View(moved, spans, spans).points if is_exact else None
        return None if points is None else self.values.state.value(moved, (*points, *parts[length:]))

    def _bound(self, dummy: Variable, view: View, dimension: int, side: int) -> Poly | None:
        if len(view.axes) != len(dummy.shape):
            return None
        axis = view.axes[dimension]
        if dummy.is_deferred:
            return axis.upper if side else axis.lower
        low = self.callee.bounds[dummy][dimension].low
        return self._poly(low) + axis.length - 1 if low and axis.length and side else None
