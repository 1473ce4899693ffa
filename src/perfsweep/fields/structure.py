"""Whether two answers have the same files, variables, steps, shapes and words."""

from perfsweep.fields.answer import Answer
from perfsweep.fields.arrays import Array
from perfsweep.fields.evidence import WHOSE, Outcome
from perfsweep.fields.splits import find_hole, is_split_otherwise, not_placed
from perfsweep.phrases import counted, listed


def find_mismatch(ours: Answer, theirs: Answer, source: str) -> Outcome | None:
    """Files are paired in the order of their names."""
    if not (fault := _files(ours, theirs, source) or _variables(ours, theirs)):
        return find_hole(ours, theirs)
    return not_placed(source) if is_split_otherwise(ours, theirs) else Outcome(fault)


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
            if words := _words(found, expected):
                return f"In {own.name}, {name} {words} in {WHOSE}."
    return ""


def _shape(array: Array) -> str:
    return f"({', '.join(map(str, array.shape[:0:-1]))})"


def _words(ours: Array, theirs: Array) -> str:
    for line, own, other in zip(ours.numbers, ours.words, theirs.words, strict=False):
        if own != other:
            found, expected = (f"'{words}'" if words else "nothing" for words in (own, other))
            return f"is followed by {found} in line {line}, but by {expected}"
    return ""
