"""What is wrong with an answer in itself: it has no numbers, or it turns to NaN."""

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Answer, Variable
from perfsweep.fields.arrays import Array
from perfsweep.fields.conventions import is_coordinate

_IGNORE = "If that is meant, list it under `ignore`."


def find_flaw(answer: Answer, source: str) -> str:
    """A sentence, or nothing."""
    variables = list(answer.variables.values())
    counts = {variable.name: np.zeros(variable.steps, np.int64) for variable in variables}
    for variable, index in answer.in_file_order():
        part = variable.parts[index]
        _count(part.array, counts[variable.name][part.offset :])
    turns = [
        (step, each) for each in variables if (step := _turn(each, counts[each.name], answer)) is not None
    ]
    if turns:
        step, variable = min(turns, key=lambda turn: turn[0])
        return f"In {source}, {variable.name} turns to NaN or infinity in {variable.when(step)}. {_IGNORE}"
    empty = {variable.name for variable in variables if not _has_number(variable)}
    for name in sorted(empty):
        if counts[name].any() and not answer.variables[name].first.fills_with_nan:
            return f"In {source}, {name} is NaN or infinite everywhere. {_IGNORE}"
    numeric = [each for each in variables if not each.first.is_text]
    telling = [each for each in numeric if not is_coordinate(each.name, each.first)] or numeric
    if all(variable.name in empty for variable in telling):
        return f"There are no numbers to compare in {source}. Check `from`, `variables` and `ignore`."
    return ""


def _count(array: Array, counts: NDArray[np.int64]) -> None:
    """Adds up, for each step, the points that are NaN or infinite."""
    for box in array.boxes():
        if not (finite := np.isfinite(array.read(box).values)).all():
            counts[box[0]] += (~finite).reshape(len(finite), -1).sum(axis=1)


def _turn(variable: Variable, counts: NDArray[np.int64], answer: Answer) -> int | None:
    """The first step with more such points than the step before."""
    if not len(rises := np.flatnonzero(np.diff(counts) > 0)):
        return None
    if variable.is_timed and not variable.first.fills_with_nan:
        return int(rises[0]) + 1
    # The mask may move, or differ from record to record. Only a last step without any number is sure.
    is_one_place = variable.is_timed or len(variable.parts) == 1 or answer.ranks == 1
    is_lost = counts[-1] >= variable.parts[-1].array.points and counts[0] < variable.first.points
    return int(rises[-1]) + 1 if is_one_place and is_lost else None


def _has_number(variable: Variable) -> bool:
    arrays = (part.array for part in variable.parts)
    return any(array.read(box).is_number().any() for array in arrays for box in array.boxes())
