"""Whether a difference may come only from how a domain was split into tiles."""

import math

import numpy as np

from perfsweep.fields.answer import Answer, Part, Variable
from perfsweep.fields.arrays import Sheet, Values
from perfsweep.fields.differences import Tally
from perfsweep.fields.evidence import WHOSE, Outcome


def not_placed(source: str) -> Outcome:
    return Outcome(
        unjudged=f"{source} was not compared: it is split among the ranks otherwise than in {WHOSE}, "
        "and its files do not say where they lie. "
        "Give them a coordinate variable for each axis, or join them in a `command`."
    )


def is_split_otherwise(ours: Answer, theirs: Answer) -> bool:
    """For answers of other files or shapes. One that only stopped early has fewer files, or shorter ones."""
    few, many = sorted((ours, theirs), key=lambda answer: (len(answer.sheets), answer.files))
    shared = [variable for name, variable in few.variables.items() if name in many.variables]
    if not shared:
        return False
    whole = max(shared, key=_points)
    split = many.variables[whole.name]
    if not _may_be_tiles(split):
        return False
    if few.ranks != many.ranks and len(few.sheets) * many.ranks == len(many.sheets) * few.ranks:
        return True
    if whole.first.shape == split.first.shape:
        return False
    if _points(split) == _points(whole):
        return True
    # Halos add points, and land that is left out takes some away.
    is_spatial = whole.first.shape[1:] != split.first.shape[1:]
    return is_spatial and (len(few.sheets) != len(many.sheets) or not split.is_timed)


def is_rearranged(tally: Tally, ours: Variable) -> bool:
    """Whether the points that fail may be the reference's own values, in other files or places."""
    theirs = tally.variable
    if not (tally.first and tally.worst and _may_be_tiles(ours)) or tally.failures.sum() < 2:
        return False
    levels = [
        (float(ours.at(point.step, point.index).values.item()), point.allowed)
        for point in (tally.first, tally.worst)
    ]
    if not all(_may_match(ours.parts, theirs.parts, *each) for each in levels):
        return False
    # Files that may as well follow each other in time must have exchanged values.
    return not ours.is_timed or not all(
        _may_match([own], [other], *each)
        for own, other in zip(ours.parts, theirs.parts, strict=True)
        for each in levels
    )


def find_hole(ours: Answer, theirs: Answer) -> Outcome | None:
    """A tile may be left out if it is land, where some variable of the other side is blank."""
    for own, other in zip(ours.sheets, theirs.sheets, strict=True):
        for holed, whole, lacking, having in ((own, other, "the run", WHOSE), (other, own, WHOSE, "the run")):
            if _is_land(holed, whole):
                continue
            found = f"In {holed.name}, {lacking} has no tile where {having} has values."
            if holed is own and not own.tiles:
                return Outcome(f"{found} Check that every rank writes its file, and that `from` matches all.")
            return Outcome(
                unjudged=f"{found} If it is land, compare a variable that is zero or missing there too."
            )
    return None


def _is_land(holed: Sheet, whole: Sheet) -> bool:
    verdicts = []
    for name, array in holed.arrays.items():
        if not (array.has_gaps and array.shape[0] and name in whole.arrays):
            continue
        inside = outside = has_gap = False
        for box in array.boxes(array.step(array.shape[0] - 1)):
            absent, block = array.read(box).absent, whole.arrays[name].read(box)
            gap = np.zeros(block.values.shape, bool) if absent is None else absent
            if block.absent is not None:
                gap = gap & ~block.absent
            has_value = ~block.is_blank()
            has_gap |= bool(gap.any())
            inside |= bool((has_value & gap).any())
            outside |= bool((has_value & ~gap).any())
        if has_gap and (inside or outside):
            verdicts.append(not inside)
    return any(verdicts) or not verdicts


def _may_be_tiles(variable: Variable) -> bool:
    """It is in several files that were not joined, and they do not each have a time of their own."""
    times = [part.sheet.time for part in variable.parts]
    return len(times) > 1 and (None in times or len({*times}) < len(times))


def _may_match(ours: list[Part], theirs: list[Part], value: float, allowed: float) -> bool:
    """If they agree in some order, each of our values from `value` up, or down, has its like in theirs."""
    own, other = _census(ours, value, 0), _census(theirs, value, allowed if math.isfinite(allowed) else 0)
    return bool((own <= other).all())


def _census(parts: list[Part], value: float, allowed: float) -> Values:
    """How many points are at least about `value`, how many at most, and how many have no number."""
    counts = np.zeros(3, np.int64)
    for array in (part.array for part in parts):
        for block in map(array.read, array.boxes()):
            numbers = block.values[block.is_number()].astype(np.float64)
            above, below = (numbers >= value - allowed).sum(), (numbers <= value + allowed).sum()
            counts += above, below, block.values.size - numbers.size
    return counts


def _points(variable: Variable) -> int:
    return sum(math.prod(part.array.shape) for part in variable.parts)
