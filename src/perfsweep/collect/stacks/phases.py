"""Finds the time loop, and divides the samples into start-up, the loop and shut-down."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from perfsweep.collect.costs import Cost, Phase, Site
from perfsweep.collect.run import Run
from perfsweep.collect.source import folder_of, line_text, macros_of, outline_of
from perfsweep.collect.stacks.paths import MAIN, Path
from perfsweep.readers.cpu.causes import is_launch
from perfsweep.readers.stacks import Stack

#: In a loop's first line. Such a loop counts for ten times its time.
_TIME_LIKE = re.compile(r"(?i)step|time|iter|repeat|stp|cycle|day|month|\bn?itend|\b[ijkn]?t\b|t_?(end|max)")
_TIME_LIKE_WEIGHT = 10
#: Loops that reach this share of the weightiest one belong to the time loop too, as a spin-up does.
_PEER_SHARE = 0.25
#: The time loop is sought inside at most so many others.
_DEEPEST = 3
#: This share of the samples may have lost its way to the time loop.
_STRAY_SHARE = 0.01
#: What a model does once, such as its first upload, may well lie in its first step.
_ONE_OFF_CAUSES = ("gpu_copy", "gpu_allocation", "page_fault", "allocation", "io")
_FIRST_STEPS = 0.2
_ONCE: dict[str, Phase] = {"MPI_Init": "start-up", "MPI_Init_thread": "start-up", "MPI_Finalize": "shut-down"}


class Sampled(NamedTuple):
    path: Path
    stack: Stack


def divide(run: Run, sampled: list[Sampled]) -> tuple[Site | None, list[tuple[Cost, Stack]]]:
    """The loop's first line, and the stacks' costs. If there is no loop, all work counts as the loop."""
    working = [each for each in sampled if not _is_once(each.stack)]
    loop, members = _time_loop(run, working)
    members = (
        members or [each for each in working if each.stack.cause in ("gpu_launch", "gpu_wait")] or working
    )
    moments = sorted((start, time) for each in members for start, time in each.stack.times.items())
    if not moments:
        return None, [
            (_cost(each, "start-up", sum(each.stack.times.values())), each.stack) for each in sampled
        ]
    first, last, inside = moments[0][0], moments[-1][0], {id(each.stack) for each in members}
    one_off = _one_off(members, moments) if loop else set()

    def phase(each: Sampled, start: int) -> Phase:
        if _is_once(each.stack):
            return _ONCE.get(each.stack.callee, "start-up" if start < last else "shut-down")
        if id(each.stack) in inside:
            return "start-up" if _purpose(each) in one_off else "loop"
        if each.stack.cause == "gpu_wait" and not is_launch(each.stack.callee) and start > first:
            return "loop"  # For the kernels that the loop left queued.
        return "start-up" if start <= first else "shut-down" if start >= last else "loop"

    costs = []
    for each in sampled:
        seconds: dict[Phase, float] = defaultdict(float)
        for start, time in each.stack.times.items():
            seconds[phase(each, start)] += time
        costs += [(_cost(each, *pair), each.stack) for pair in seconds.items()]
    return loop, costs


def _cost(each: Sampled, phase: Phase, seconds: float) -> Cost:
    stack = each.stack
    # The GPU opens in whichever routine happens to use it first, which is no cost of that routine.
    path = () if stack.cause == "gpu_setup" else each.path
    return Cost(path, stack.cause, stack.callee, phase, seconds, stack.frames[-1].symbol if path else "")


def _is_once(stack: Stack) -> bool:
    return stack.cause == "gpu_setup" or stack.callee in _ONCE


def _time_loop(run: Run, working: list[Sampled]) -> tuple[Site | None, list[Sampled]]:
    """Of the outermost loops on the paths from the main program, those with the most time."""
    rooted = [each for each in working if each.path and each.path[0].label == MAIN]
    if _seconds(rooted) < _seconds([each for each in working if each.path]) / 2:
        return None, []

    @functools.cache
    def loops_around(site: Site) -> list[Site]:
        if not (file := folder_of(run).resolve(site.file)):
            return []
        # Other branches of the preprocessor may put further loops around the line.
        compiled = folder_of(run).compiled(file, macros_of(run))
        loops = compiled.loops_at(site.line) or outline_of(run, file).loops_at(site.line)
        return [Site(site.label, file, loop.first) for loop in loops]

    def grouped(sampled: list[Sampled], depth: int) -> dict[Site, list[Sampled]]:
        """By the loop that has so many others around it."""
        groups = defaultdict(list)
        for each in sampled:
            loops = (loop for site in each.path for loop in loops_around(site))
            if loop := next(itertools.islice(loops, depth, None), None):
                groups[loop].append(each)
        return groups

    def repeating(sampled: list[Sampled], depth: int) -> dict[Site, list[Sampled]]:
        """A loop over threads that makes one trip gives way to the time loop inside it."""
        found: dict[Site, list[Sampled]] = {}
        for loop, members in grouped(sampled, depth).items():
            inner = repeating(members, depth + 1) if _weight(run, loop) == 1 and depth < _DEEPEST else {}
            steps = [each for place, own in inner.items() if _weight(run, place) > 1 for each in own]
            found |= inner if steps and _surrounds(members, steps) else {loop: members}
        return found

    by_loop = repeating(rooted, 0)
    weights = {loop: _seconds(members) * _weight(run, loop) for loop, members in by_loop.items()}
    best = max(weights, key=weights.__getitem__, default=None)
    # A loop made with GOTO is not seen, and then only loops that a step runs are, or none that matter.
    if best is None or weights[best] < _seconds(rooted) * _PEER_SHARE:
        return None, []
    return best, [
        each for loop in by_loop if weights[loop] >= weights[best] * _PEER_SHARE for each in by_loop[loop]
    ]


def _surrounds(whole: list[Sampled], part: list[Sampled]) -> bool:
    """Whether the part is most of the whole, and the rest comes only before and after it."""
    starts, inside = [start for each in part for start in each.stack.times], {id(each) for each in part}
    first, last = min(starts), max(starts)
    others = (each for each in whole if id(each) not in inside and all(site.line for site in each.path))
    rest = [pair for each in others for pair in each.stack.times.items()]
    between = sum(time for start, time in rest if first < start < last)
    return _seconds(part) > _seconds(whole) / 2 and between <= _STRAY_SHARE * _seconds(whole)


def _weight(run: Run, loop: Site) -> float:
    return (
        _TIME_LIKE_WEIGHT if _TIME_LIKE.search(line_text(run, loop.file, loop.line).partition("!")[0]) else 1
    )


def _one_off(members: list[Sampled], moments: list[tuple[int, float]]) -> set[tuple[str, Path]]:
    """Those that occur only early in the loop, not counting their own time."""
    latest: dict[tuple[str, Path], int] = defaultdict(int)
    for each in members:
        if each.stack.cause in _ONE_OFF_CAUSES:
            latest[_purpose(each)] = max(latest[_purpose(each)], *each.stack.times)
    others = [each.stack.times.items() for each in members if each.stack.cause not in _ONE_OFF_CAUSES]
    early = next(_moments_after(sorted(itertools.chain(*others)) or moments, _FIRST_STEPS))
    return {purpose for purpose, start in latest.items() if start < early}


def _moments_after(moments: list[tuple[int, float]], share: float) -> Iterator[int]:
    total, passed = sum(time for _, time in moments), itertools.accumulate(time for _, time in moments)
    return (start for (start, _), time in zip(moments, passed, strict=True) if time >= share * total)


def _purpose(each: Sampled) -> tuple[str, Path]:
    return each.stack.cause, each.path[-1:]


def _seconds(sampled: list[Sampled]) -> float:
    return sum(time for each in sampled for time in each.stack.times.values())
