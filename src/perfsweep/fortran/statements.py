"""Walks one routine's statements with their counts, and judges each loop on the way."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from perfsweep.fortran.accesses import text_of, walk
from perfsweep.fortran.assignments import assign
from perfsweep.fortran.calls import Call, Summary, callees
from perfsweep.fortran.choices import choose
from perfsweep.fortran.counts import FileCounts, Lines
from perfsweep.fortran.dependence import Judgement, name_of
from perfsweep.fortran.do_loops import DoLoop
from perfsweep.fortran.effects import Effects, Jump, Place, Span, Use, prefixes
from perfsweep.fortran.expressions import Expressions, Value, operands
from perfsweep.fortran.intrinsics import REDUCTIONS
from perfsweep.fortran.loops import Loop
from perfsweep.fortran.symbols import Unit
from perfsweep.fortran.syntax import designator, is_name, statements

_IO = ("write", "print", "read", "open", "close", "inquire", "file_position")


class Site(NamedTuple):
    callee: Unit
    runs: float
    loop: Loop | None
    #: The key of each argument that is a variable, by that of its dummy.
    arguments: dict[str, str]


@dataclass
class Routine:
    summary: Summary
    loops: list[Loop] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    #: What its own statements do, without their callees: how often each ran, and in which loop.
    statements: list[tuple[Effects, float, Loop | None]] = field(default_factory=list)


class Walker:
    """`summary_of` gives None for a routine that is being walked already."""

    def __init__(self, unit: Unit, counts: FileCounts, summary_of: Callable[[Unit], Summary | None]) -> None:
        self.unit, self.counts, self.summary_of = unit, counts, summary_of
        self.reader = Expressions(unit, self._function)
        self.loop: Loop | None = None
        self.is_masked = False
        self.routine = Routine(Summary(unit, counts.called(self.lines(unit.node.named_children[0]))))
        self._called: list[Effects] = []
        #: The statement's calls that are not elemental, which end before its own loop starts.
        self._before: list[tuple[Unit, Effects]] = []
        self._has_gotos = any(map(_is_goto, walk(unit.node, ("internal_procedures", "assignment_statement"))))

    def walk(self) -> Routine:
        unit, summary = self.unit, self.routine.summary
        effects = self.block(operands(unit.node), summary.calls)
        for loop in self.routine.loops:
            loop.judgement.settle(functools.partial(_overlaps, loop.live), self._is_local)
        summary.effects.uses = {
            use: seen for use, seen in effects.uses.items() if self._is_seen(use.place.key)
        }
        summary.effects.written = {key: parts for key, parts in effects.written.items() if self._is_seen(key)}
        summary.effects.work, summary.effects.obstacles = effects.work, effects.obstacles
        summary.effects.compact()
        return self.routine

    def _own(self, key: str) -> str:
        owner, _, name = key.partition("%")[0].rpartition("::")
        return name if owner == self.unit.label else ""

    def _is_local(self, key: str) -> bool:
        return not self._is_seen(key) and self._own(key) != self.unit.result

    def _is_seen(self, key: str) -> bool:
        """By a caller."""
        if not (variable := self.unit.variables.get(self._own(key))):
            return True
        is_passed = variable.name in self.unit.dummies and "value" not in variable.attributes
        return (
            is_passed
            or "pointer" in variable.attributes
            or (variable.outlives_call and self.unit.node.type != "program")
        )

    def lines(self, node: Node) -> Lines:
        return self.unit.line(node), self.unit.last_line(node)

    def block(self, nodes: list[Node], runs: float) -> Effects:
        total = Effects()
        pieces: list[tuple[Effects, list[Loop]]] = []
        for node in statements(nodes):
            if self._has_gotos and (pieces or _has_label(node)):
                runs = self.entered([node], runs)
                self._forget_at_label(node)
            known = len(self.routine.loops)
            effects = self._statement(node, runs)
            pieces.append((effects, self.routine.loops[known:]))
            total.then(effects)
            if effects.jumps:
                runs = min(runs, self.entered(nodes[nodes.index(node) + 1 :], runs))
        live: set[str] = set()
        for effects, loops in reversed(pieces if any(loops for _, loops in pieces) else []):
            for loop in loops:
                loop.live |= live
            dead = {
                key
                for key, parts in effects.written.items()
                if any(all(s.low is None for s in p) for p in parts)
            }
            live = (live - dead) | effects.keys(exposed=True)
        return total

    def _forget_at_label(self, node: Node) -> None:
        """Any statement may have jumped there."""
        if _has_label(node):
            indices = {loop.name for loop in self.loop.chain} if self.loop else set()
            self.reader.forget({key for key in self.reader.known.values if name_of(key) not in indices})

    def entered(self, nodes: list[Node], otherwise: float) -> float:
        return otherwise if (count := self.begun(nodes)) is None else count

    def begun(self, nodes: list[Node]) -> float | None:
        """How often a block was begun, by its first statement that has code."""
        for node in statements(nodes):
            is_loop = node.type == "do_loop" or (
                node.type == "assignment_statement" and self._has_arrays(node)
            )
            head = next(
                (
                    each
                    for each in operands(node)
                    if each.type in ("do_statement", "parenthesized_expression")
                ),
                node,
            )
            lines = self.lines(node if node.type == "assignment_statement" else head)
            if (count := self.counts.reached(lines, is_loop)) is not None:
                return count
        return None

    def _has_arrays(self, node: Node) -> bool:
        return any(
            each.type == "identifier" and is_name(each) and self.reader.is_array(designator(each))
            for each in walk(node)
        )

    def _statement(self, node: Node, runs: float) -> Effects:
        if node.type in ("do_loop", "forall_statement"):
            return DoLoop(self, node).effects(runs)
        if node.type in ("if_statement", "select_case_statement"):
            return choose(self, node, runs)
        if node.type in ("where_statement", "elsewhere_clause", "associate_statement", "block_construct"):
            return self._construct(node, runs)
        return self.simple(node, runs)

    def simple(self, node: Node, runs: float, is_expression: bool = False) -> Effects:
        reader, lines, children = self.reader, self.lines(node), operands(node)
        has_arrays = node.type == "assignment_statement" and self._has_arrays(node)
        elements = self.counts.elements(lines) if has_arrays or is_expression else 0
        effects, self._called, named = reader.begin(lines[0], runs, elements), [], None
        known, self._before = len(self.routine.sites), []
        if node.has_error:
            reader.block("a statement that could not be parsed")
        elif is_expression:
            reader.read(node)
        elif node.type == "assignment_statement":
            named = assign(reader, children[0], children[-1], self.is_masked)
        elif node.type == "subroutine_call":
            self._call(
                children[0], operands(children[-1]) if children[-1].type == "argument_list" else [], runs
            )
        else:
            self._other(node, children)
        loop, sites = self.loop, self.routine.sites[known:]
        if named and has_arrays and (not self._before or (named.free and elements > runs)):
            loop = self._array_statement(node, effects, runs, named.place.key if not named.free else "")
            self.routine.sites[known:] = [
                s._replace(loop=loop) if s.callee.is_elemental else s for s in sites
            ]
        called = {use for each in self._called for use in each.uses}
        own = Effects(
            {use: seen for use, seen in effects.uses.items() if use.place.spans and use not in called}
        )
        self.routine.statements += [(own, runs, loop)] * bool(own.uses and runs)
        return effects

    def _array_statement(self, node: Node, effects: Effects, runs: float, total: str) -> Loop:
        elements = self.reader.elements
        effects.work.update({"steps": elements})
        own = effects.without([each for _, each in self._before]) if self._before else effects
        for callee, _ in self._before:
            if (result := callee.variables.get(callee.result)) and result.shape:
                spans = (Span(size=elements / runs, is_spread=True),)
                own.read(
                    Place(result.key, spans, result.bytes, extents=spans),
                    elements,
                    self.unit.file,
                    self.reader.line,
                )
        loop = Loop("", *self.lines(node), runs, elements, self.loop, body=own, whole=own)
        names = (text_of(each) for each in walk(node) if each.type == "identifier")
        operator = next((REDUCTIONS[name] for name in names if name in REDUCTIONS), "")
        loop.judgement = Judgement([*own.obstacles], {total: operator} if total and operator else {})
        self.routine.loops.append(loop)
        return loop

    def _other(self, node: Node, children: list[Node]) -> None:
        reader, word = self.reader, node.type.removesuffix("_statement")
        word = text_of(node.children[0]) if word == "keyword" else word
        if word in ("cycle", "exit", "return", "continue"):
            target = text_of(children[0]) if children else ""
            reader.effects.jumps += [Jump(word, target, reader.line)] * (word != "continue")
        elif word in ("allocate", "deallocate", "nullify", "pointer_association"):
            targets = [each for each in children if each.type != "keyword_argument"]
            for each in targets[: 1 if word == "pointer_association" else None]:
                if named := reader.name(operands(each)[0] if each.type == "sized_allocation" else each):
                    reader.effects.write(named.place, 0, self.unit.file, reader.line)
                    reader.forget({named.place.key})
                    if word == "allocate":
                        reader.effects.surely(named.place.key, named.place.spans)
        elif word in _IO or word == "stop":
            reader.block("I/O" if word in _IO else "a `stop`", is_certain=True)
            self._touch(children, writes=word == "read")
        else:
            reader.block(
                "a `goto`" if _is_goto(node) else f"`{word.replace('_', ' ')}`, which is not followed"
            )
            self._touch(children, writes=False)

    def _touch(self, nodes: list[Node], writes: bool) -> None:
        """Code that cannot be seen has these variables. Their elements are not counted."""
        reader = self.reader
        names = (each for node in nodes for each in walk(node) if each.type == "identifier" and is_name(each))
        for named in filter(None, (reader.name(designator(each)) for each in names)):
            if "parameter" not in named.variable.attributes:
                reader.effects.add(Use(named.place, False, True, "unseen"), (0, self.unit.file, reader.line))
                if writes and not named.variable.attributes & {"intent(in)"}:
                    reader.effects.write(named.place, 0, self.unit.file, reader.line, "unseen")

    def _function(self, node: Node, runs: float) -> Value | None:
        target, *_, arguments = operands(node)
        callee = self._call(target, operands(arguments), runs)
        if not (callee and (result := callee.variables.get(callee.result))):
            return None
        is_array = bool(result.shape) or (
            callee.is_elemental and any(map(self.reader.is_array, operands(arguments)))
        )
        return Value(result.kind in ("real", "complex"), is_array)

    def _call(self, target: Node, arguments: list[Node], runs: float) -> Unit | None:
        reader = self.reader
        found = [(self.summary_of(unit), own) for unit, own in callees(self.unit, target, arguments, reader)]
        known = [(summary, own) for summary, own in found if summary]
        if not known or len(known) < len(found):
            reader.block(f"{'a recursive' if found else 'an unknown'} call of `{text_of(target):.40}`")
            self._touch(arguments, writes=True)
            reader.forget(reader.effects.keys())
            return None
        paths, calls = [], sum(summary.calls for summary, _ in known) or 1
        for summary, own in known:
            call = Call(summary, own, reader)
            is_each = summary.unit.is_elemental and any(map(reader.is_array, own))
            if is_each and reader.elements == runs:
                reader.elements = max(runs, self.counts.elements((reader.line, self.unit.last_line(own[-1]))))
            times = (reader.elements if is_each else reader.runs) * summary.calls / calls
            paths.append(call.effects(times))
            keys = {f"{summary.unit.label}::{name}": named.place.key for name, named in call.named.items()}
            self.routine.sites.append(Site(summary.unit, times, self.loop, keys))
        self._called.append(effects := Effects.either(paths))
        self._before += [(known[0][0].unit, effects)] * (not known[0][0].unit.is_elemental)
        reader.effects.then(effects)
        reader.forget(effects.keys())
        return known[0][0].unit

    def _construct(self, node: Node, runs: float) -> Effects:
        reader, body, effects = self.reader, [], Effects()
        associations, was_masked = {**reader.associations}, self.is_masked
        self.is_masked |= "where" in node.type
        for child in operands(node):
            if child.type == "parenthesized_expression":
                effects.then(self.simple(child, runs, is_expression=True))
            elif child.type == "association_list":
                for name, selector in map(operands, operands(child)):
                    effects.then(self._associate(text_of(name), selector, runs))
            else:
                self.unit.declare(child)
                body.append(child)
        effects.then(self.block(body, runs))
        reader.associations, self.is_masked = associations, was_masked
        return effects

    def _associate(self, name: str, selector: Node, runs: float) -> Effects:
        if named := self.reader.name(selector):
            self.reader.associations[name] = named._replace(subscripts=[])
            return Effects()
        effects = self.simple(selector, runs, is_expression=True)
        self.reader.forget({self.unit.implicit(name).key})
        return effects


def _overlaps(keys: set[str], key: str) -> bool:
    return not keys.isdisjoint(prefixes(key)) or any(each.startswith(f"{key}%") for each in keys)


def _has_label(node: Node) -> bool:
    return bool(node.prev_named_sibling and node.prev_named_sibling.type == "statement_label")


def _is_goto(node: Node) -> bool:
    is_keyword = node.type == "keyword_statement"
    return node.type == "arithmetic_if_statement" or (is_keyword and text_of(node).startswith("go"))
