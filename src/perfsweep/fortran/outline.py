"""The routines, loop nests and directives of one file. Names are in lower case, and lines count from 1."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

import tree_sitter_fortran
from tree_sitter import Language, Node, Parser

from perfsweep.fortran.accesses import Statement, statement, text_of, walk
from perfsweep.fortran.directives import Directive, find_directives
from perfsweep.fortran.preprocess import Line

_PARSER = Parser(Language(tree_sitter_fortran.language()))
_ROUTINES = ("program", "subroutine", "function", "module_procedure")
_STATEMENTS = ("assignment_statement", "subroutine_call", "parenthesized_expression")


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
    def statements(self) -> list[Statement]:
        nodes = walk(self.node, (*_STATEMENTS, "do_statement"))
        return [statement(node) for node in nodes if node.type in _STATEMENTS]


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
    has_errors: bool = False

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


def syntax_tree(lines: Sequence[Line]) -> Node:
    return _PARSER.parse("".join(f"{line.text}\n" for line in lines).encode()).root_node


@functools.lru_cache(maxsize=256)
def parse(lines: tuple[Line, ...]) -> Outline:
    """Cached by content, since each build has its own copy of the sources."""
    return _Builder(lines).outline


class _Builder:
    def __init__(self, lines: tuple[Line, ...]) -> None:
        self.numbers = [line.number for line in lines] or [1]
        self.parameters: dict[str, str] = {}
        self.nest: list[Loop] = []
        root = syntax_tree(lines)
        self.outline = Outline(directives=find_directives(list(lines)), has_errors=root.has_error)
        for node in walk(root, ("interface",)):
            if node.type in _ROUTINES:
                self._routine(node)
            elif node.type == "do_loop":
                self._loop(node)
            elif node.type in ("call_expression", "subroutine_call"):
                name = text_of(node.named_children[0]).rpartition("%")[2]
                self.outline.calls.append((self._lines(node)[0], name))
                if node.type == "subroutine_call" and any(e.type == "extent_specifier" for e in walk(node)):
                    self.outline.section_calls.append(self._lines(node))
            elif node.type == "allocate_statement":
                arrays = (
                    each.named_children[0]
                    for each in node.children_by_field_name("allocation")
                    if each.named_children
                )
                self.outline.allocations += [(self._lines(node)[0], text_of(each)) for each in arrays]
            elif node.type in ("variable_declaration", "parameter_statement"):
                self._parameters(node)
                self.outline.automatic_arrays += [
                    (self._lines(node)[0], name) for name in self._automatic(node)
                ]

    def _lines(self, node: Node) -> tuple[int, int]:
        # A statement's node may end after its newline.
        rows = node.start_point[0], node.end_point[0] - (node.end_point[1] == 0)
        first, last = (self.numbers[min(row, len(self.numbers) - 1)] for row in rows)
        return first, last

    def _routine(self, node: Node) -> None:
        unit = node
        while unit.parent and unit.type not in ("module", "submodule"):
            unit = unit.parent
        first, last = self._lines(node)
        # An included routine lies on one line here, and is found in its own file.
        if (name := _name(node)) and first < last:
            self.outline.routines.append(Routine(name, _name(unit), first, last, node.type == "program"))

    def _loop(self, node: Node) -> None:
        header = (each for child in node.children if child.type == "do_statement" for each in walk(child))
        kinds = ("loop_control_expression", "concurrent_control")
        controls = [[*map(text_of, each.named_children)] for each in header if each.type in kinds]
        upper = controls[0][2] if [*map(len, controls)] == [3] else ""
        upper = self.parameters.get(upper, upper)
        bound = int(upper) if upper.isdecimal() and len(upper) < 10 else None
        enclosing = [loop for loop in self.nest if loop.node.end_byte >= node.end_byte]
        for loop in enclosing:
            loop.is_innermost = False
        self.nest = [
            *enclosing,
            Loop(*self._lines(node), {each[0] for each in controls}, bound, enclosing, node),
        ]
        self.outline.loops.append(self.nest[-1])

    def _parameters(self, node: Node) -> None:
        children = node.named_children
        if node.type == "parameter_statement" or "parameter" in map(text_of, children):
            pairs = (text_of(child).partition("=") for child in children)
            self.parameters |= {name: value for name, _, value in pairs if value}

    def _automatic(self, declaration: Node) -> list[str]:
        unit = declaration.parent
        if not unit or unit.type not in _ROUTINES[1:]:
            return []
        header = {text_of(each) for each in walk(unit.children[0])}
        attributes = declaration.children_by_field_name("attribute")
        shared = [each for each in attributes if text_of(each).startswith("dimension")]
        names = []
        for declarator in declaration.children_by_field_name("declarator"):
            is_sized = declarator.type == "sized_declarator"
            name, *bounds = declarator.named_children if is_sized else (declarator, *shared)
            sizes = {text_of(each) for bound in bounds for each in walk(bound) if each.type == "identifier"}
            if text_of(name) not in header and sizes - self.parameters.keys():
                names.append(text_of(name))
        return names


def _name(unit: Node) -> str:
    header = [child for child in unit.children[:1] if child.type == f"{unit.type}_statement"]
    return next((text_of(each) for child in header for each in child.children if each.type == "name"), "")
