"""Names the routines and lines of call stacks, and completes those that do not reach the main program."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from perfsweep.collect.costs import Site
from perfsweep.collect.run import Run
from perfsweep.collect.source import folder_of, macros_of, outline_of, routine_at
from perfsweep.collect.stacks.lines import Places
from perfsweep.fortran.outline import Routine
from perfsweep.readers.names import Name, decode
from perfsweep.readers.stacks import Frame, Stack

Path = tuple[Site, ...]
MAIN = "main"
_DEEPEST = 40


def call_paths(run: Run, stacks: list[Stack], places: Mapping[Frame, Places]) -> list[Path]:
    """One for each stack."""
    sites = functools.cache(lambda frame: _sites(run, frame, places.get(frame, [])))
    paths = [_merged([site for frame in each.frames for site in sites(frame)]) for each in stacks]
    seen: dict[str, Counter[Path]] = defaultdict(Counter)
    for path, stack in zip(paths, stacks, strict=True):
        for depth, site in enumerate(path[1:], 1):
            seen[site.label][path[:depth]] += round(1e6 * sum(stack.times.values()))

    @functools.cache
    def above(root: Site) -> Path:
        """A sample holds only the top of the stack, which one routine's local arrays can fill."""
        path: Path = (root,)
        while path[0].label != MAIN and len(path) < _DEEPEST:
            known = seen.get(path[0].label)
            callers = known.most_common(1)[0][0] if known else caller_in_source(run, path[0].label)
            if not callers or callers[0].label in {site.label for site in path}:
                break
            path = (*callers, *path)
        return path[:-1]

    return [(*above(path[0]), *path) if path else () for path in paths]


def _sites(run: Run, frame: Frame, places: Places) -> list[Site]:
    symbol = decode(frame.symbol)
    compiled = Name(symbol.routine, symbol.module)
    sites: list[Site] = []
    for name, line in places:
        file = folder_of(run).resolve(name)
        routine = routine_at(run, file, line)
        if not sites:
            # Some symbols lack the module, and the routine must have the name that it has when inlined.
            is_same = routine and compiled.same_routine(Name(routine.name, routine.module))
            label = _label(routine) if routine and is_same else compiled.label
            sites.append(Site(label, file or PurePosixPath(name).name, line))
        elif routine:
            # addr2line's own names for inlined Fortran routines are often those of their hosts.
            sites.append(Site(_label(routine), file, line, is_inlined=True))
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
    calls = folder_of(run).calls_of(decode(label).key, macros_of(run))
    callers = [
        Site(_label(routine), file, line) for file, line in calls if (routine := routine_at(run, file, line))
    ]
    if len({caller.label for caller in callers}) != 1:
        return ()
    return (max(callers, key=lambda caller: bool(outline_of(run, caller.file).loops_at(caller.line))),)


def _label(routine: Routine) -> str:
    return MAIN if routine.is_program else Name(routine.name, routine.module).label
