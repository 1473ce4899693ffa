"""Reduces a comparison to the few numbers that the report draws."""

import math

import numpy as np

from perfsweep.fields.answer import Variable
from perfsweep.fields.differences import Point, Tally
from perfsweep.fields.distance import distance
from perfsweep.fields.evidence import DifferenceMap, Evidence

_MOST_STEPS = 400
#: Rows and columns.
_MOST_CELLS = (72, 120)


def evidence_of(tally: Tally, ours: Variable, source: str) -> Evidence:
    stretches = np.array_split(np.arange(len(tally.errors)), min(len(tally.errors), _MOST_STEPS))
    kept = {int(own[np.lexsort((tally.errors[own], tally.failures[own] > 0))[-1]]) for own in stretches}
    steps = sorted(kept | ({tally.first.step} if tally.first else set()))
    return Evidence(
        ours.name,
        source,
        [step + 1 for step in steps],
        tally.errors[steps].tolist(),
        tally.allowed[steps].tolist(),
        tally.first.step + 1 if tally.first else None,
        _map(ours, tally.variable, tally.first) if tally.first else None,
    )


def _map(ours: Variable, theirs: Variable, point: Point) -> DifferenceMap | None:
    """The plane of the two fastest axes through the first point that fails."""
    own, other = (each.parts[each.index_of(point.step)] for each in (ours, theirs))
    shape = other.array.shape
    axes = [axis for axis in range(1, len(shape)) if shape[axis] > 1][-2:]
    if len(axes) < 2:
        return None
    at = (point.step - other.offset, *point.index)
    plane = tuple(
        slice(0, size) if axis in axes else slice(at[axis], at[axis] + 1) for axis, size in enumerate(shape)
    )
    rows, columns = (shape[axis] for axis in axes)
    strides = math.ceil(rows / _MOST_CELLS[0]), math.ceil(columns / _MOST_CELLS[1])
    cells = np.zeros((math.ceil(rows / strides[0]), math.ceil(columns / strides[1])))
    for box in other.array.boxes(plane):
        cuts = [box[axis] for axis in axes]
        gaps = distance(own.array.read(box), other.array.read(box)).reshape(
            [cut.stop - cut.start for cut in cuts]
        )
        target = []
        for axis, (cut, stride) in enumerate(zip(cuts, strides, strict=True)):
            target.append(slice(cut.start // stride, (cut.stop - 1) // stride + 1))
            starts = np.maximum(np.arange(target[-1].start, target[-1].stop) * stride - cut.start, 0)
            gaps = np.maximum.reduceat(gaps, starts, axis=axis)
        cells[tuple(target)] = np.maximum(cells[tuple(target)], gaps)
    names = ["", *(own.array.dims or (f"index {len(shape) - axis}" for axis in range(1, len(shape))))]
    levels = [f"{names[axis]} {at[axis] + 1}" for axis in range(axes[0] - 1, 0, -1) if shape[axis] > 1]
    where = " at ".join(filter(None, [ours.when(point.step), ", ".join(levels)]))
    return DifferenceMap(where, (names[axes[0]], names[axes[1]]), (rows, columns), strides, cells.tolist())
