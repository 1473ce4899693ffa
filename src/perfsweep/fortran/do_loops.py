"""Reads a `do` or `forall`: its counts, its index, one iteration's effects and its verdict."""

from typing import TYPE_CHECKING

from tree_sitter import Node

from perfsweep.fortran.accesses import text_of, walk
from perfsweep.fortran.dependence import judge
from perfsweep.fortran.effects import Effects, Obstacle, Place, prefixes
from perfsweep.fortran.expressions import operands
from perfsweep.fortran.loops import Loop, all_iterations
from perfsweep.fortran.polynomials import ONE, ZERO, Atom, Poly
from perfsweep.fortran.syntax import statements

if TYPE_CHECKING:
    from perfsweep.fortran.statements import Walker

_PLAIN = "loop_control_expression"
_CONTROLS = (_PLAIN, "concurrent_control", "triplet_spec")


class DoLoop:
    def __init__(self, walker: "Walker", node: Node) -> None:
        self.walker, self.reader, self.node, children = walker, walker.reader, node, operands(node)
        self.header = header = next((each for each in children if each.type == "do_statement"), node)
        heading = [*walk(header, ("assignment_statement",))]
        self.controls = [each for each in heading if each.type in _CONTROLS]
        self.masks = [each for each in heading if each.type in ("while_statement", "concurrent_mask")]
        self.masks += [each for each in children if header is node and each.type.endswith("_expression")]
        last = (e for each in children if each.type == "end_do_label_loop_statement" for e in operands(each))
        self.body = [each for each in (*children, *last) if each not in (header, *self.controls, *self.masks)]
        labels = (text_of(each) for each in children if each.type == "block_label_start_expression")
        self.label = next(labels, "").rstrip(":")

    def effects(self, runs: float) -> Effects:
        walker, kinds = self.walker, [each.type for each in self.controls]
        steps = [text_of(each) for control in self.controls for each in operands(control)[3:]]
        is_top_tested = kinds == [_PLAIN] and steps in ([], ["1"], ["-1"])
        counted = walker.counts.trips(walker.lines(self.header), runs) if is_top_tested else None
        entries, iterations = counted or (runs, walker.entered(self.body, 0))
        return self._nest(self.controls[::-1] or [self.header], entries, iterations)

    def _nest(self, controls: list[Node], entries: float, iterations: float) -> Effects:
        """A `do concurrent` over several indices is a loop for each, with even shares of the iterations."""
        walker, reader, (control, *inner) = self.walker, self.reader, controls
        trips = (iterations / entries) ** (1 / len(controls)) if entries else 0
        loop = Loop("", *walker.lines(self.node), entries, entries * trips, walker.loop)
        name, *bounds = operands(control) if control.type in _CONTROLS else [control]
        effects = Effects()
        for bound in bounds:
            effects.then(walker.simple(bound, entries, is_expression=True))
        first, last, step = [*map(reader.integer, bounds), ONE][:3] if bounds else (ONE, reader.fresh(), ONE)
        loop.name, key = (text_of(name), reader.variable(text_of(name)).key) if bounds else ("while", "")
        loop.key = key
        loop.is_rectangular = not loop.outer or max(first.latest, last.latest) < loop.chain[0].index.born
        direction = step.constant if step.constant in (1, -1) else 0
        loop.index, known = Atom("index", next(walker.unit.program.clock)), len(walker.routine.loops)
        value = Poly.of(loop.index) if direction else first + step * Poly.of(loop.index)
        self._iterate(loop, value, inner, iterations)
        inside = walker.routine.loops[known + 1 :]
        if inner or [each.type for each in statements(self.body)] == ["do_loop"]:
            loop.tight = inside[0]
        for each in inside:
            each.live |= loop.body.keys(exposed=True)
        ends = ((first, last) if direction > 0 else (last, first)) if direction else (ZERO, reader.fresh())
        self._judge(loop, ends, direction, step)
        if key:
            effects.write(Place(key), 0, walker.unit.file, loop.first, "index")
            effects.surely(key, ())
        effects.then(loop.whole)
        reader.forget({key, *loop.body.keys()})
        return effects

    def _iterate(self, loop: Loop, value: Poly, inner: list[Node], iterations: float) -> None:
        """Again, if a subscript was taken from a value that a later statement of the loop changes."""
        walker, reader, routine = self.walker, self.reader, self.walker.routine
        start, marks = reader.known, (len(routine.loops), len(routine.sites), len(routine.statements))
        carried: set[str] = set()
        while True:
            reader.known, walker.loop = start.copy(), loop
            reader.forget({loop.key, *carried})
            reader.known.values[loop.key] = value
            routine.loops.append(loop)
            loop.body = self._nest(inner, loop.iterations, iterations) if inner else self._body(iterations)
            if (changing := _carried_integers(loop.body)) <= carried:
                break
            carried |= changing
            del routine.loops[marks[0] :], routine.sites[marks[1] :], routine.statements[marks[2] :]
        walker.loop, reader.known = loop.outer, start

    def _body(self, iterations: float) -> Effects:
        effects = Effects()
        for mask in self.masks:
            effects.then(self.walker.simple(mask, iterations, is_expression=True))
        body = self.walker.block(self.body, iterations)
        effects.then(Effects.either([body, Effects()]) if self.masks else body)
        return effects

    def _judge(self, loop: Loop, ends: tuple[Poly, Poly], direction: int, step: Poly) -> None:
        is_counted = bool(loop.key)
        jumps, file = loop.body.jumps, self.walker.unit.file
        own = [jump for jump in jumps if jump.word != "return" and jump.target in ("", self.label)]
        leaving = [jump for jump in jumps if jump not in own or jump.word == "exit"]
        reasons = [(f"`{jump.word}` ends it early", jump.line) for jump in leaving]
        reasons += [("its count is not known at its start", loop.first)] * (not is_counted)
        loop.judgement = judge(loop.body, loop.index, step)
        loop.judgement.obstacles += [Obstacle("no", why, file, line) for why, line in reasons]
        loop.whole = all_iterations(loop, ends, direction, not leaving, loop.is_rectangular and is_counted)
        loop.whole.jumps = [jump for jump in jumps if jump not in own]


def _carried_integers(body: Effects) -> set[str]:
    read = {use.place.key for use in body.uses if use.is_exposed and use.place.is_integer}
    written = body.keys()
    return {key for key in read if not written.isdisjoint(prefixes(key))}
