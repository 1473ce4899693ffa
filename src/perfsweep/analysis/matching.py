"""Which kernel or routine of one build is which in another. What cannot be told stays unpaired."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from perfsweep.analysis.timings import Timing
from perfsweep.readers.names import Name, decode

Pair = tuple[Timing, Timing]
Groups = tuple[list[Timing], list[Timing]]
#: An edited loop keeps at least this share of the names that its two versions use.
LEAST_LIKENESS = 0.5


def match_timings(old: list[Timing], new: list[Timing]) -> dict[str, str]:
    """For each label in `old`, the label of the same thing in `new`. All are of one kind."""
    labels: dict[str, str] = {}
    for ours, theirs in _same_routines(old, new):
        labels |= {before.label: after.label for before, after in _match_loops(ours, theirs)}
    return labels


def _same_routines(old: list[Timing], new: list[Timing]) -> Iterator[Groups]:
    ours, theirs = _by_routine(old), _by_routine(new)
    for routine, loops in ours.items():
        if routine in theirs:
            yield loops, theirs[routine]
            continue
        matches = [other for other in theirs if routine.same_routine(other)]
        if len(matches) == 1 and sum(matches[0].same_routine(other) for other in ours) == 1:
            yield loops, theirs[matches[0]]


def _by_routine(timings: list[Timing]) -> dict[Name, list[Timing]]:
    """Each in source order."""
    routines = defaultdict(list)
    for timing in sorted(timings, key=_place):
        name = _name(timing)[0]
        routines[Name(name.key, name.module.lower(), reduction=name.reduction)].append(timing)
    return routines


def _name(timing: Timing) -> tuple[Name, int]:
    """With the number that tells kernels of one line apart."""
    if numbered := re.fullmatch(r"(.*) \[(\d{1,9})\]", timing.label):
        return decode(numbered[1]), int(numbered[2])
    return decode(timing.label), 0


def _place(timing: Timing) -> tuple[int, int, int]:
    name, number = _name(timing)
    return name.line or 0, name.ordinal or 0, number


def _match_loops(old: list[Timing], new: list[Timing]) -> list[Pair]:
    """Of one routine. An edit moves lines and numbers to other loops, so these prove nothing."""
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    has_code = all(timing.code for timing in (*old, *new))
    if has_code:
        # Copies of one loop pair in source order.
        pairs = [pair for ours, theirs in _alike(old, new, _code) for pair in zip(ours, theirs, strict=True)]
    else:
        pairs = [(ours[0], theirs[0]) for ours, theirs in _alike(old, new, _launches) if len(ours) == 1]
    old_rest = [timing for timing in old if all(timing is not pair[0] for pair in pairs)]
    new_rest = [timing for timing in new if all(timing is not pair[1] for pair in pairs)]
    # If loops were added, removed, split or fused, the rest cannot be compared one by one.
    if len(old_rest) != len(new_rest):
        return pairs
    if has_code:
        return pairs + _most_alike(old_rest, new_rest)
    numbers = [{_name(timing)[0].ordinal for timing in side} for side in (old, new)]
    if numbers[0] != numbers[1] and None not in numbers[0] | numbers[1]:
        return pairs
    return pairs + list(zip(old_rest, new_rest, strict=True))


def _code(timing: Timing) -> Hashable:
    return timing.code


def _launches(timing: Timing) -> Hashable:
    return timing.calls, *timing.launch


def _alike(old: list[Timing], new: list[Timing], mark: Callable[[Timing], Hashable]) -> list[Groups]:
    """For each mark of which both sides have as many, those that have it."""
    sides: dict[Hashable, Groups] = defaultdict(lambda: ([], []))
    for side, timings in enumerate((old, new)):
        for timing in timings:
            sides[mark(timing)][side].append(timing)
    return [(ours, theirs) for ours, theirs in sides.values() if len(ours) == len(theirs)]


def _most_alike(old: list[Timing], new: list[Timing]) -> list[Pair]:
    pairs = []
    for before in old:
        after = _likest(before, new)
        if after and _likest(after, old) is before:
            pairs.append((before, after))
    return pairs


def _likest(timing: Timing, others: list[Timing]) -> Timing | None:
    names = set(timing.names)
    likeness = [len(names & {*other.names}) / max(1, len(names | {*other.names})) for other in others]
    best = max(likeness)
    return others[likeness.index(best)] if best >= LEAST_LIKENESS and likeness.count(best) == 1 else None
