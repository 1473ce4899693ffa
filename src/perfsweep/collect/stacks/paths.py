"""Names the routines and lines of call stacks, and completes those that do not reach the main program."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from perfsweep.collect.costs import Site
from perfsweep.collect.run import Run
from perfsweep.collect.source import folder_of, macros_of, original_of, outline_of, routine_at
from perfsweep.collect.stacks.lines import Places
from perfsweep.fortran.outline import Routine
from perfsweep.fortran.source.origins import Place
from perfsweep.readers.names import Name, decode
from perfsweep.readers.stacks import Frame, Stack

Path = tuple[Site, ...]
MAIN = "main"
_DEEPEST = 40
_MOST_FORKS = 2


def call_paths(run: Run, stacks: list[Stack], places: Mapping[Frame, Places]) -> list[Path]:
    """One for each stack."""
    sites = functools.cache(lambda frame: _sites(run, frame, places.get(frame, [])))
    paths = [_merged([site for frame in each.frames for site in sites(frame)]) for each in stacks]
    seen: dict[str, Counter[Path]] = defaultdict(Counter)
    for path, stack in zip(paths, stacks, strict=True):
        for depth, site in enumerate(path[1:], 1):
            # The unwinder may take an old return address on the stack for the routine's caller.
            if site.label != path[0].label:
                seen[site.label][path[:depth]] += round(1e6 * sum(stack.times.values()))

    sampled = {site.label for path in paths for site in path}

    def from_source(label: str, depth: int) -> Path:
        """Of several callers, those that were sampled count first. Their ways from `main` have to agree."""
        callers = _callers_in_source(run, label)
        callers = [each for each in callers if each.label in sampled] or callers
        if len(callers) < 2:
            return (*callers,)
        ways = [(*above(each, depth + 1), each) for each in callers if depth < _MOST_FORKS]
        return _shared([way for way in ways if way[0].label == MAIN])

    @functools.cache
    def above(root: Site, depth: int = 0) -> Path:
        """A sample holds only the top of the stack, which one routine's local arrays can fill."""
        path: Path = (root,)
        while path[0].label != MAIN and len(path) < _DEEPEST:
            known = seen.get(path[0].label)
            callers = known.most_common(1)[0][0] if known else from_source(path[0].label, depth)
            if not callers or callers[0].label in {site.label for site in path}:
                break
            path = (*callers, *path)
        return path[:-1]

    return [(*above(path[0]), *path) if path else () for path in paths]


def _sites(run: Run, frame: Frame, places: Places) -> list[Site]:
    symbol = decode(frame.symbol)
    compiled = Name(symbol.routine, symbol.module)
    sites: list[Site] = []
    for name, compiled_line in places:
        place = original_of(run, name, compiled_line) or Place("", compiled_line)
        file, line, is_generated = place.file, place.line, place.is_generated
        routine = routine_at(run, file, line)
        if not sites:
            # Some symbols lack the module, and the routine must have the name that it has when inlined.
            is_same = routine and compiled.same_routine(Name(routine.name, routine.module))
            label = _label(routine) if routine and is_same else compiled.label
            sites.append(Site(label, file or PurePosixPath(name).name, line, is_generated=is_generated))
        elif routine:
            # addr2line's own names for inlined Fortran routines are often those of their hosts.
            sites.append(Site(_label(routine), file, line, is_inlined=True, is_generated=is_generated))
    return sites or [Site(compiled.label)]


def _merged(sites: list[Site]) -> Path:
    """A routine stands once for itself and its parallel region, as C's main does for the Fortran program."""
    path: list[Site] = []
    for site in sites:
        if path and path[-1].label == site.label:
            path[-1] = site._replace(is_inlined=site.is_inlined and path[-1].is_inlined)
        else:
            path.append(site)
    return tuple(path)


def caller_in_source(run: Run, label: str) -> Path:
    """Empty unless just one routine calls it."""
    callers = _callers_in_source(run, label)
    return (*callers,) if len(callers) == 1 else ()


def _callers_in_source(run: Run, label: str) -> list[Site]:
    """One call of each routine, if possible inside a loop."""
    by_routine = defaultdict(list)
    for file, line in folder_of(run).calls_of(decode(label).key, macros_of(run)):
        if routine := routine_at(run, file, line):
            by_routine[_label(routine)].append(Site(_label(routine), file, line))
    return [
        max(calls, key=lambda call: bool(outline_of(run, call.file).loops_at(call.line)))
        for calls in by_routine.values()
    ]


def _shared(paths: list[Path]) -> Path:
    """Up to the routine in which they part, which then has no line."""
    shared: list[Site] = []
    for first, *others in zip(*paths, strict=False):
        if any(each.label != first.label for each in others):
            break
        if any(each.line != first.line for each in others):
            return (*shared, first._replace(line=0))
        shared.append(first)
    return tuple(shared)


def _label(routine: Routine) -> str:
    return MAIN if routine.is_program else Name(routine.name, routine.module).label
