"""Whether two answers have the same files, variables, steps and shapes."""

import math

from perfsweep.fields.answer import Answer, Variable
from perfsweep.fields.arrays import Array
from perfsweep.fields.evidence import WHOSE, Outcome
from perfsweep.phrases import counted, listed


def find_mismatch(ours: Answer, theirs: Answer, source: str) -> Outcome | None:
    """Files are paired in the order of their names. Variables that only `ours` has do no harm."""
    if not (fault := _files(ours, theirs, source) or _variables(ours, theirs)):
        return None
    if _is_split_otherwise(ours, theirs):
        return Outcome(
            unjudged=f"{source} was not compared: it is split among the ranks otherwise than in {WHOSE}, "
            "and its files do not say where they lie. "
            "Give them coordinate variables, or join them in a `command`."
        )
    return Outcome(fault)


def _files(ours: Answer, theirs: Answer, source: str) -> str:
    if len(ours.sheets) == len(theirs.sheets):
        return ""
    own, other = (dict.fromkeys(sheet.name for sheet in each.sheets) for each in (ours, theirs))
    missing, extra = [name for name in other if name not in own], [name for name in own if name not in other]
    which = f"It lacks {listed(missing)}" if len(own) < len(other) else f"It also wrote {listed(extra)}"
    count = counted(ours.files, "file")
    return f"The run wrote {count} for {source}, but {WHOSE} wrote {theirs.files:,}. {which}."


def _variables(ours: Answer, theirs: Answer) -> str:
    for own, other in zip(ours.sheets, theirs.sheets, strict=True):
        if missing := [name for name in other.arrays if name not in own.arrays]:
            return f"{own.name} lacks {listed(missing)}, which {WHOSE} has."
        if early := [name for name in own.arrays if name not in other.arrays and name in theirs.variables]:
            return f"{own.name} has {listed(early)}, which {WHOSE} has only in other files."
        # The largest variable says the most.
        for name, expected in sorted(other.arrays.items(), key=lambda entry: -entry[1].points):
            found = own.arrays[name]
            if found.shape[1:] != expected.shape[1:]:
                return (
                    f"In {own.name}, {name} has the shape {_shape(found)}, but {_shape(expected)} in {WHOSE}."
                )
            if found.shape != expected.shape:
                steps = counted(found.shape[0], found.noun or "step")
                return f"In {own.name}, {name} has {steps}, but {expected.shape[0]:,} in {WHOSE}."
    return ""


def _shape(array: Array) -> str:
    return f"({', '.join(map(str, array.shape[:0:-1]))})"


def _is_split_otherwise(ours: Answer, theirs: Answer) -> bool:
    """A run that only stopped early has files of the same shape, or fewer points in all."""
    few, many = sorted((ours, theirs), key=lambda answer: (len(answer.sheets), answer.files))
    shared = [variable for name, variable in few.variables.items() if name in many.variables]
    if many.files == 1 or not shared:
        return False
    if few.ranks != many.ranks and len(few.sheets) * many.ranks == len(many.sheets) * few.ranks:
        return True
    whole = max(shared, key=_points)
    split = many.variables[whole.name]
    if whole.first.shape == split.first.shape:
        return False
    if few.files == many.files:
        return _points(split) == _points(whole)
    # Halos add points.
    is_spatial = whole.first.shape[1:] != split.first.shape[1:]
    return _points(split) == _points(whole) or (is_spatial and _points(split) > _points(whole))


def _points(variable: Variable) -> int:
    return sum(math.prod(part.array.shape) for part in variable.parts)
