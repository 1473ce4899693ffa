"""Holds a variable's small values to less than its largest, where rounding moves them less."""

from collections.abc import Callable

import numpy as np

from perfsweep.fields.answer import Variable
from perfsweep.fields.arrays import Box, Values
from perfsweep.fields.levels import Levels
from perfsweep.fields.spread import MANY_POINTS, SHARES, Spread, fitted

#: Times the spread of the small values. They are fewer than all, so their spread is less certain.
SMALL_FACTOR = 100
#: A cloud may grow into an empty level, so a level counts as at least this share of its neighbours' size.
_NEIGHBOUR_SHARE = 0.1
#: The allowance for chance stops at this share of a value, unless the largest values have as much.
_MOST_BY_CHANCE = 1e-3
#: A tolerance above this share of the variable may come from single precision.
_SINGLE_SHARE = 1e-9
#: Below these sizes, a result may rest on denormal numbers, which -Ofast flushes to zero.
_SINGLE_UNDERFLOW, _DOUBLE_UNDERFLOW = 1e-31, 1e-292


class SmallValues:
    """`atol` and `floor` are those of each whole step. `so_far` gives the largest up to each step."""

    def __init__(
        self,
        spread: Spread,
        reference: Variable,
        atol: Values,
        floor: Values,
        grain: float,
        so_far: Callable[[Values], Values],
    ) -> None:
        steps, self.levels, self.atol = reference.steps, Levels.of(reference), atol
        sizes = fitted(spread.level_sizes or [[0.0]], steps)
        rests = np.array([fitted(each or [[0.0]], steps) for each in spread.rests])
        if sizes.shape[1] != self.levels.count:
            self.levels, sizes, rests = (
                Levels(),
                sizes.max(axis=1, keepdims=True),
                rests.max(axis=2, keepdims=True),
            )
        largest = sizes.max(axis=1, keepdims=True)
        is_hidden = np.isinf(atol)[:, None]
        share = _divided(np.where(is_hidden, 0, atol[:, None]), so_far(largest))

        def carried(rest: Values) -> Values:
            """From the earlier steps, but shrinking as the variable does."""
            rest = np.maximum(rest, np.minimum(so_far(rest), so_far(_divided(rest, largest)) * largest))
            return _with_neighbours(rest, 2, axis=0) if reference.first.points < MANY_POINTS else rest

        rests = SMALL_FACTOR * np.array([*map(carried, rests)])
        # A threshold that one level crosses in these runs, another may cross in the next.
        sizes = np.maximum(sizes, _NEIGHBOUR_SHARE * _with_neighbours(sizes, 1, axis=1))
        rests = np.minimum(
            rests.max(axis=2, keepdims=True), _with_neighbours(rests, 1, axis=2) + share * sizes
        )
        rests += grain + np.where(share > _SINGLE_SHARE, _SINGLE_UNDERFLOW, _DOUBLE_UNDERFLOW)
        #: For each of SHARES, each step and each level.
        self.rests = np.where(is_hidden, np.inf, rests)
        #: What any point may be off by, as a share of its value. One point's own spread can be nil by chance.
        self.relative = np.maximum(share, np.minimum(np.sqrt(share), _MOST_BY_CHANCE))
        #: Terms that cancel exactly in every mode no longer do once they are fused or reordered.
        self.at_zero = SMALL_FACTOR * floor[:, None] + np.zeros_like(sizes)
        if not spread.has_fixed_zeros:
            # A value that was clipped to zero is as uncertain as the largest of its level.
            self.at_zero += share * so_far(sizes)
        #: For each step, what no point is held to less than.
        self.least = np.minimum(atol, self.rests.min(axis=(0, 2)))

    def allowed(self, steps: slice, expected: Values, box: Box, skipped: int) -> Values:
        """`expected` has a row for each step, with the points of the box after the first `skipped`."""
        sizes = np.abs(expected, dtype=np.float64)
        levels = self.levels.of_points(box, skipped, sizes.shape[1])
        allowed = np.full_like(sizes, np.inf)
        for share, rests in zip(SHARES, self.rests[:, steps], strict=True):
            np.minimum(allowed, SMALL_FACTOR * share * sizes + rests.take(levels, axis=1), out=allowed)
        allowed += np.where(
            sizes == 0, self.at_zero[steps].take(levels, axis=1), self.relative[steps] * sizes
        )
        return np.fmin(allowed, self.atol[steps, None], out=allowed)


def _divided(values: Values, sizes: Values) -> Values:
    with np.errstate(over="ignore"):
        return np.nan_to_num(np.divide(values, sizes, out=np.zeros_like(values), where=sizes > 0))


def _with_neighbours(values: Values, reach: int, axis: int) -> Values:
    """The largest of each entry and those within `reach` of it."""
    places = np.arange(values.shape[axis])
    shifted = [values.take(places + shift, axis, mode="clip") for shift in range(-reach, reach + 1)]
    largest: Values = np.max(shifted, axis=0)
    return largest
