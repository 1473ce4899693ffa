"""The routines, loop nests and directives of one file. Names are in lower case, and lines count from 1."""

import functools
import re
from dataclasses import dataclass, field

from perfsweep.fortran.accesses import Accesses, accesses_of, expressions_of, names_in
from perfsweep.fortran.source.directives import Directive, find_directives
from perfsweep.fortran.source.statements import Statement
from perfsweep.fortran.syntax.blocks import LOOPS, ROUTINES, Node, program_units, walk
from perfsweep.fortran.syntax.brackets import leading_bracket, split
from perfsweep.fortran.syntax.declarations import declared
from perfsweep.fortran.syntax.expressions import parse

_CALLED = re.compile(r"([a-z][\w$]*)\(")
_CONTROL = re.compile(r"(\w+)=(?!=)(.*)")


@dataclass
class Routine:
    name: str
    module: str
    first: int
    last: int
    is_program: bool = False


@dataclass
class Loop:
    first: int
    last: int
    #: Empty for `do while`, and perhaps several for `do concurrent`.
    indices: set[str]
    #: The upper bound of a loop with one index and no step, if it is a number or a parameter of this file.
    bound: int | None
    #: The rest of its nest, outermost first.
    enclosing: list["Loop"]
    node: Node
    is_innermost: bool = True

    @functools.cached_property
    def statements(self) -> list[Accesses]:
        return [accesses_of(node) for node in walk(self.node.body) if expressions_of(node)]


@dataclass
class Outline:
    """Each list is in source order."""

    routines: list[Routine] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    #: The line and name of each call, and of each array reference, which looks the same.
    calls: list[tuple[int, str]] = field(default_factory=list)
    #: The line and name of each array that a statement allocates.
    allocations: list[tuple[int, str]] = field(default_factory=list)
    #: The same for declarations of local arrays whose size is not a number.
    automatic_arrays: list[tuple[int, str]] = field(default_factory=list)
    #: The first and last line of each call that passes an array section.
    section_calls: list[tuple[int, int]] = field(default_factory=list)

    def routine_at(self, line: int) -> Routine | None:
        return next((each for each in reversed(self.routines) if each.first <= line <= each.last), None)

    def loops_at(self, line: int) -> list[Loop]:
        """Outermost first."""
        return [loop for loop in self.loops if loop.first <= line <= loop.last]

    def construct_end(self, first: int, limit: int) -> int:
        """The last line of the construct or loop nest that starts at `first`; `limit` if none is sooner."""
        ends = [each.line for each in self.directives if each.ends_construct and first < each.line <= limit]
        if ends and any(each.line == first and not each.has_loop for each in self.directives):
            return ends[0]
        following = [loop.last for loop in self.loops if loop.first >= first][:1]
        return min(
            [limit, *following, *(loop.last for loop in self.loops if loop.first < first <= loop.last)]
        )

    def completed_by(self, other: "Outline") -> "Outline":
        """With what only another reading of the same file holds."""
        bounds = {(each.name, line) for each in self.routines for line in (each.first, each.last)}
        routines = [r for r in other.routines if bounds.isdisjoint({(r.name, r.first), (r.name, r.last)})]
        starts = {loop.first for loop in self.loops}
        loops = [loop for loop in other.loops if loop.first not in starts]
        directives = {each.line: each for each in (*other.directives, *self.directives)}
        return Outline(
            sorted(self.routines + routines, key=lambda routine: routine.first),
            sorted(self.loops + loops, key=lambda loop: loop.first),
            [directives[line] for line in sorted(directives)],
            sorted({*self.calls, *other.calls}),
            sorted({*self.allocations, *other.allocations}),
            sorted({*self.automatic_arrays, *other.automatic_arrays}),
            sorted({*self.section_calls, *other.section_calls}),
        )


def outline_of_file(file: str, statements: list[Statement]) -> Outline:
    """Of the statements that the file itself holds. Those of an included file are in its own outline."""
    builder = _Builder(file)
    builder.outline.directives = find_directives(each for each in statements if each.line.file == file)
    for unit in program_units(statements):
        builder.add(unit, unit.name if unit.kind in ("module", "submodule") else "", unit, [])
    return builder.outline


class _Builder:
    def __init__(self, file: str) -> None:
        self.file, self.outline = file, Outline()
        self.parameters: dict[str, str] = {}

    def add(self, node: Node, module: str, unit: Node, nest: list[Loop]) -> None:
        first, last = node.statement.line.number, node.end.last
        is_own = node.statement.line.file == node.end.line.file == self.file
        for each in declared(node.form) or ():
            if "parameter" in each.attributes:
                self.parameters[each.name] = each.value
        if node.kind in ROUTINES:
            unit = node
            if is_own and node.name and node.end is not node.statement:
                self.outline.routines.append(Routine(node.name, module, first, last, node.kind == "program"))
        elif is_own and node.kind in LOOPS:
            nest = [*nest, self._loop(node, nest)]
        elif is_own:
            self._statement(node, unit)
        for inner in node.body if node.kind not in ("interface", "type") else ():
            self.add(inner, module, unit, nest)

    def _loop(self, node: Node, enclosing: list[Loop]) -> Loop:
        if node.kind == "do":
            controls = [node.form.rest.replace(",", ":")]
        else:
            controls = split(leading_bracket(node.form.rest)[0]) if node.kind == "do concurrent" else []
        found = [control for each in controls if (control := _CONTROL.fullmatch(each))]
        bounds = [bound for control in found for bound in split(control[2], ":")]
        upper = self.parameters.get(bounds[1], bounds[1]) if len(bounds) == 2 else ""
        bound = int(upper) if upper.isdecimal() and len(upper) < 10 else None
        for outer in enclosing:
            outer.is_innermost = False
        indices = {control[1] for control in found}
        loop = Loop(node.statement.line.number, node.end.last, indices, bound, enclosing, node)
        self.outline.loops.append(loop)
        return loop

    def _statement(self, node: Node, unit: Node) -> None:
        outline, form, line = self.outline, node.form, node.statement.line.number
        if form.kind == "call":
            outline.calls.append((line, re.sub(r"\(.*", "", split(form.rest, "%")[-1])))
            if ":" in form.rest:
                outline.section_calls.append((line, node.statement.last))
        if form.kind == "allocation" and form.head == "allocate":
            items = split(split(form.rest[1:-1], "::")[-1])
            arrays = (each for each in items if each.endswith(")") and not _CONTROL.fullmatch(each))
            outline.allocations += [(line, _without_bounds(each)) for each in arrays]
        elif form.kind == "declaration" and unit.kind in ROUTINES[1:]:
            outline.automatic_arrays += [(line, name) for name in self._automatic(node, unit)]
        elif form.kind != "declaration":
            text = form.rest.partition("(")[2] if form.kind == "call" else f"{form.head} {form.rest}"
            outline.calls += [(line, name) for name in _CALLED.findall(text)]

    def _automatic(self, declaration: Node, unit: Node) -> list[str]:
        header = re.findall(r"[\w$]+", unit.form.rest)
        return [
            each.name
            for each in declared(declaration.form) or ()
            if each.name not in header
            if any(names_in(parse(bounds)) - self.parameters.keys() for bounds in each.shape)
        ]


def _without_bounds(allocation: str) -> str:
    *holders, last = split(allocation, "%")
    return "%".join([*holders, last.partition("(")[0]])
