"""The loop nests of a program as it ran: the outermost parallel loops, and the loops that are not."""

import functools
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from perfsweep.fortran.calls import Summary
from perfsweep.fortran.counts import FileCounts
from perfsweep.fortran.dependence import name_of
from perfsweep.fortran.effects import Effects, Obstacle
from perfsweep.fortran.fixed_form import free_form
from perfsweep.fortran.folder import Folder
from perfsweep.fortran.loops import Loop
from perfsweep.fortran.offloaded import is_offloaded, shared_levels
from perfsweep.fortran.outline import syntax_tree
from perfsweep.fortran.preprocess import preprocess
from perfsweep.fortran.statements import Routine, Walker
from perfsweep.fortran.survey import UNSEEN, Level, Nest, Survey, Touch
from perfsweep.fortran.symbols import Program, Unit
from perfsweep.fortran.traffic import holds_wider_loops, private_bytes, traffic_of

#: A loop whose iterations each need more of their own than this only repeats its work, as a benchmark does.
MOST_PRIVATE_BYTES = 8 * 2**20
_MOST_OBSTACLES = 4


def survey(folder: Folder, counts: Mapping[str, FileCounts]) -> Survey:
    program = Program()
    program.promoted = {file for file, each in counts.items() if each.promotes_reals}
    for file, each in counts.items():
        lines = free_form(file, preprocess(file, folder.lines, each.macros, "given"))
        program.add(file, syntax_tree(lines), [line.number for line in lines] or [1])
    # A sum of a few hundred terms is a tree as deep as that, and so is a chain of calls.
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 20_000))
    try:
        walked = _walk(program, counts)
        found, hoped = (_Survey(walked, folder, counts, hopes).result() for hopes in (False, True))
        if any(nest.is_kernel and nest.parallel != "yes" and not nest.has_directive for nest in hoped.nests):
            found.hoped = hoped
        return found
    finally:
        sys.setrecursionlimit(limit)


def _walk(program: Program, counts: Mapping[str, FileCounts]) -> dict[Unit, Routine]:
    """The routines that ran."""
    routines: dict[Unit, Routine | None] = {}

    def summary(unit: Unit) -> Summary | None:
        if unit not in routines:
            routines[unit] = None
            routines[unit] = Walker(unit, counts[unit.file], summary).walk()
        return routine.summary if (routine := routines[unit]) else None

    for unit in program.routines():
        head = unit.node.named_children[0] if unit.node.named_children else unit.node
        if counts[unit.file].called((unit.line(head), unit.last_line(head))):
            summary(unit)
    return {unit: each for unit, each in routines.items() if each and each.summary.calls}


class _Survey:
    def __init__(
        self, walked: dict[Unit, Routine], folder: Folder, counts: Mapping[str, FileCounts], hopes: bool
    ) -> None:
        self.walked, self.folder, self.counts, self.hopes = walked, folder, counts, hopes
        self.units = {loop: unit for unit, routine in self.walked.items() for loop in routine.loops}
        self.callers = defaultdict(list)
        self.passed: dict[str, Counter[str]] = defaultdict(Counter)
        for unit, routine in self.walked.items():
            for site in (each for each in routine.sites if each.runs):
                self.callers[site.callee].append((unit, site))
                for dummy, key in site.arguments.items():
                    self.passed[dummy].update({key: site.runs})
        self._kernel = functools.cache(self._find_kernel)
        self._share = functools.cache(self._host_share)
        self._roots = functools.cache(self._find_roots)

    def result(self) -> Survey:
        found = Survey()
        for unit, routine in self.walked.items():
            if (share := self._share(unit)) < 1e-3:
                continue
            for loop in (each for each in routine.loops if each.iterations):
                if self._kernel(loop) is loop or not (self._kernel(loop) or self._is_free(loop)):
                    found.nests.append(self._nest(unit, routine, loop, share))
            for effects, runs, around in routine.statements:
                if not (around and self._kernel(around)):
                    found.host += self._host_touches(effects, runs * share, share)
        found.host = _largest(found.host)
        return found

    def _is_free(self, loop: Loop) -> bool:
        return all(self.hopes and each.is_remote for each in loop.judgement.obstacles) and not _repeats(loop)

    def _find_kernel(self, loop: Loop) -> Loop | None:
        """The outermost loop around it that is worth running in parallel or has a directive for that."""
        if loop.outer and (outer := self._kernel(loop.outer)):
            return outer
        is_worth_it = self._is_free(loop) and not holds_wider_loops(loop.collapsed(0, self._is_free))
        return loop if is_worth_it or self._directive(loop)[1] else None

    def _host_share(self, unit: Unit) -> float:
        """Of its calls, those that no parallel loop makes."""
        inside = sum(
            site.runs * (1 if site.loop and self._kernel(site.loop) else 1 - self._share(caller))
            for caller, site in self.callers[unit]
        )
        return max(0.0, 1 - inside / self.walked[unit].summary.calls)

    def _find_roots(self, key: str) -> dict[str, float]:
        """The arrays that a dummy argument stands for, each with its share of the calls."""
        dummy, mark, rest = key.partition("%")
        actuals = self.passed.get(dummy)
        if not actuals:
            return {key: 1.0}
        roots: dict[str, float] = defaultdict(float)
        for actual, runs in actuals.items():
            for root, share in self._roots(actual + mark + rest).items():
                roots[root] += share * runs / actuals.total()
        return roots

    def _nest(self, unit: Unit, routine: Routine, loop: Loop, share: float) -> Nest:
        inside = [each for each in routine.loops if loop in each.chain]
        label = f"{unit.label.partition('::')[0]}::{unit.name}" if unit.host else unit.name
        levels = [_level(each) for each in inside if each is loop or each.name]
        around = [*map(_level, loop.chain[:-1])]
        nest = Nest(label, unit.file, levels, around, loop.entries * share, {})
        if self._kernel(loop) is not loop:
            levels[0].parallel = "unknown" if levels[0].parallel == "yes" else levels[0].parallel
            work = Counter(loop.whole.work)
            for other in self._parts(routine, loop):
                work.subtract(other)
            nest.work = {what: max(0.0, count) * share for what, count in work.items()}
            own = (
                each for effects, _, its in routine.statements if its is loop for each in effects.uses.items()
            )
            nest.traffic = traffic_of(
                [Loop(loop.name, 0, 0, loop.entries, loop.iterations, None, whole=Effects(dict(own)))], share
            )
            nest.traffic.bytes = nest.traffic.accesses * 8
            return nest
        nest.has_directive, levels_given = self._directive(loop)
        collapsed, nest.is_kernel = loop.collapsed(levels_given, self._is_free), True
        nest.work = {what: count * share for what, count in loop.whole.work.items()}
        nest.traffic, nest.collapsed = traffic_of(collapsed, share), len(collapsed)
        judgement, indices = loop.judgement, {each.name for each in inside}
        private = [key for key in judgement.private if name_of(key) not in indices]
        nest.kept = [name_of(key) for key in private if key in loop.live]
        nest.private = [name_of(key) for key in private if key not in loop.live]
        nest.reductions = {name_of(key): operator for key, operator in judgement.reductions.items()}
        nest.callees = [
            *dict.fromkeys(s.callee.name for s in routine.sites if s.loop and loop in s.loop.chain)
        ]
        for key, (read, written) in nest.traffic.arrays.items():
            for root, part in self._roots(key).items():
                nest.touches.append(Touch(root, nest.launches * part, read * part, written * part))
        return nest

    def _parts(self, routine: Routine, loop: Loop) -> Iterator[Mapping[str, float]]:
        """The work inside a loop that belongs to other nests."""
        yield from (each.whole.work for each in routine.loops if each.outer is loop)
        for site in (each for each in routine.sites if each.loop is loop and each.callee in self.walked):
            callee = self.walked[site.callee]
            share = site.runs / callee.summary.calls
            yield {what: count * share for what, count in self._in_loops(site.callee).items()}

    def _in_loops(self, unit: Unit) -> Counter[str]:
        routine, work = self.walked[unit], Counter[str]()
        for loop in (each for each in routine.loops if not each.outer):
            work.update(loop.whole.work)
        for site in (
            each for each in routine.sites if not each.loop and each.callee in self.walked and each.runs
        ):
            share = site.runs / self.walked[site.callee].summary.calls
            work.update({what: count * share for what, count in self._in_loops(site.callee).items()})
        return work

    def _host_touches(self, effects: Effects, times: float, share: float) -> Iterator[Touch]:
        for use, (count, _, _) in effects.uses.items():
            is_unseen = use.operator == "unseen" and not all(span.is_point for span in use.place.spans)
            size = (
                UNSEEN
                if is_unseen
                else max(count * share, times * (use.operator == "unseen")) * use.place.bytes
            )
            for root, part in self._roots(use.place.key).items() if size else []:
                yield Touch(root, times * part, *((0, size * part) if use.writes else (size * part, 0)))

    def _directive(self, loop: Loop) -> tuple[bool, int]:
        """Whether it is offloaded under any macros, and how many levels are shared out then."""
        unit = self.units[loop]
        outline = self.folder.outline(unit.file, self.counts[unit.file].macros)
        if not is_offloaded(outline, (unit.line(unit.node), unit.last_line(unit.node)), loop.first):
            return False, 0
        return True, shared_levels(outline, loop.first) if loop.name else 0


def _repeats(loop: Loop) -> bool:
    return private_bytes(loop) > MOST_PRIVATE_BYTES


def _level(loop: Loop) -> Level:
    """With the first obstacle of each kind. Those that ran and are certain come first."""
    kinds: dict[str, Obstacle] = {}
    for each in sorted(loop.judgement.obstacles, key=lambda each: (not each.ran, each.verdict != "no")):
        kinds.setdefault(each.why, each)
    return Level(
        loop.name, loop.first, loop.last, loop.judgement.verdict, [*kinds.values()][:_MOST_OBSTACLES]
    )


def _largest(touches: list[Touch]) -> list[Touch]:
    """Those of each array that no other outdoes."""
    by_array = defaultdict(list)
    for touch in sorted(touches, key=lambda each: -each.times):
        by_array[touch.array].append(touch)
    kept = []
    for own in by_array.values():
        read = written = 0.0
        for touch in own:
            if touch.read > read or touch.written > written:
                kept.append(touch)
                read, written = max(read, touch.read), max(written, touch.written)
    return kept
