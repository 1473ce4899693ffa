"""What is wrong with an answer in itself: it has no numbers, or it turns to NaN."""

import math

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Answer, Variable
from perfsweep.fields.arrays import Array, Box
from perfsweep.fields.conventions import is_coordinate

#: Up to this many points, every step is read. Beyond, a sample is, since NaN stays once it is there.
SCANNED_POINTS = 2**24
_LEAST_STRIDE = 20
_IGNORE = "If that is meant, list it under `ignore`."


def find_flaw(answer: Answer, source: str) -> str:
    """A sentence, or nothing."""
    variables = list(answer.variables.values())
    total = sum(math.prod(part.array.shape) for variable in variables for part in variable.parts)
    counts = {variable.name: np.full(variable.steps, -1) for variable in variables}
    stride = 1 if total <= SCANNED_POINTS else max(_LEAST_STRIDE, total // SCANNED_POINTS)
    for variable, index in answer.in_file_order():
        _sample(variable, index, counts[variable.name], stride)
    turns = [
        (step, each) for each in variables if (step := _turn(each, counts[each.name], answer)) is not None
    ]
    if turns:
        step, variable = min(turns, key=lambda turn: turn[0])
        return f"In {source}, {variable.name} turns to NaN or infinity in {variable.when(step)}. {_IGNORE}"
    empty = {variable.name for variable in variables if not _has_number(variable)}
    for name in sorted(empty):
        if (variable := answer.variables[name]).steps and not variable.first.fills_with_nan:
            part = variable.parts[-1]
            if part.array.shape[0] and _count(part.array, part.array.step(0)).any():
                return f"In {source}, {name} is NaN or infinite everywhere. {_IGNORE}"
    telling = [each for each in variables if not is_coordinate(each.name, each.first)] or variables
    if all(variable.name in empty for variable in telling):
        return f"There are no numbers to compare in {source}. Check `from`, `variables` and `ignore`."
    return ""


def _count(array: Array, within: Box) -> NDArray[np.int64]:
    """For each step, the points that are NaN or infinite."""
    first = within[0].start
    counts = np.zeros(within[0].stop - first, np.int64)
    for box in array.boxes(within):
        if not (finite := np.isfinite(array.read(box).values)).all():
            counts[box[0].start - first : box[0].stop - first] += (
                (~finite).reshape(len(finite), -1).sum(axis=1)
            )
    return counts


def _sample(variable: Variable, index: int, counts: NDArray[np.int64], stride: int) -> None:
    """Every `stride`th step, counted back from the last. One step alone cannot turn."""
    part, last = variable.parts[index], variable.steps - 1
    array, steps = part.array, part.array.shape[0]
    if stride <= 1 or array.points * steps <= SCANNED_POINTS // 1024:
        counts[part.offset : part.offset + steps] = _count(array, (slice(0, steps), *array.step(0)[1:]))
    elif last:
        for step in range((last - part.offset) % stride, steps, stride):
            counts[part.offset + step] = _count(array, array.step(step))[0]


def _turn(variable: Variable, counts: NDArray[np.int64], answer: Answer) -> int | None:
    """The first step with more such points than the step before."""

    def count(step: int) -> int:
        if counts[step] < 0:
            part = variable.parts[variable.index_of(step)]
            counts[step] = _count(part.array, part.array.step(step - part.offset))[0]
        return int(counts[step])

    if not (counts > 0).any():
        return None
    is_fixed_mask = variable.is_timed and not variable.first.fills_with_nan
    if not is_fixed_mask:
        # The mask may move, or differ from record to record. Only a last step without any number is sure.
        last = variable.parts[-1].array.points
        is_one_place = variable.is_timed or len(variable.parts) == 1 or answer.ranks == 1
        if not is_one_place or counts[-1] < last or count(0) >= variable.first.points:
            return None
    count(0)
    known = np.flatnonzero(counts >= 0)
    rises = np.flatnonzero(np.diff(counts[known]) > 0)
    if not len(rises):
        return None
    rise = rises[0 if is_fixed_mask else -1]
    before, after = int(known[rise]), int(known[rise + 1])
    while after - before > 1:
        middle = (before + after) // 2
        before, after = (before, middle) if count(middle) > count(before) else (middle, after)
    return after


def _has_number(variable: Variable) -> bool:
    arrays = (part.array for part in variable.parts)
    return any(array.read(box).is_number().any() for array in arrays for box in array.boxes())
