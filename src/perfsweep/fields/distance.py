"""How far apart two blocks are at each point."""

import functools
from typing import Any

import numpy as np

from perfsweep.fields.arrays import Block, Values

#: A fill value beyond this, against a number, shows in the plain difference.
_HUGE = 1e18


def distance(ours: Block, theirs: Block) -> Values:
    """Zero where neither has a value, and infinite where only one has. It has a row for each step."""
    with np.errstate(all="ignore"):
        return row_distance(
            *(each.cut(lambda values: values.reshape(len(values), -1)) for each in (ours, theirs))
        )[0]


def row_distance(ours: Block, theirs: Block) -> tuple[Values, Values]:
    """Of blocks that have a row for each step. With the column of the largest in each row."""
    gaps = np.subtract(ours.values, theirs.values, dtype=_common(ours.values.dtype, theirs.values.dtype))
    if ours.exact is not None and theirs.exact is not None:
        exact = (ours.exact - theirs.exact).astype(gaps.dtype)
        gaps = np.where(np.isnan(exact), gaps, exact)
    np.abs(gaps, out=gaps)
    is_alike = ours.fills == theirs.fills
    if is_alike and ours.absent is theirs.absent and all(abs(float(fill)) > _HUGE for fill in ours.fills):
        columns = gaps.argmax(axis=1)
        if (gaps[0, columns[0]] if len(gaps) == 1 else gaps.max()) < _HUGE / 2:
            return gaps, columns
    own, other = ours.without_value(), theirs.without_value()
    np.fmax(gaps, 0, out=gaps)
    if not is_alike or len(ours.fills) > 1:
        gaps[own & other] = 0
    if (alone := own ^ other).any():
        gaps[alone] = np.inf
    for absent in (ours.absent, theirs.absent):
        if absent is not None:
            gaps[absent] = 0
    return gaps, gaps.argmax(axis=1)


@functools.cache
def _common(*sides: np.dtype[Any]) -> np.dtype[Any]:
    """A double cannot hold every 64-bit integer."""
    widths = [each.itemsize for each in sides if each.kind != "f"]
    return np.result_type(*sides, np.longdouble if 8 in widths else np.float64 if widths else np.float32)
