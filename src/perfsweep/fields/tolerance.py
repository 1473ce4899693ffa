"""Derives the tolerance of `agree: auto` from a variable's spread. docs/fields.md has the method."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Variable
from perfsweep.fields.precision import Precision
from perfsweep.fields.small_values import SmallValues
from perfsweep.fields.spread import MANY_POINTS, Spread, fitted

Steps = NDArray[np.float64]

#: Times the spread.
FACTOR = 20
#: Units in the last binary place. glibc's vector functions, which -Ofast calls, may be off by four.
FLOOR_UNITS = 4
#: A difference below this share of the variable shows that two runs are alike, whatever the tolerance.
CLOSE = 0.005
#: So does one within this many times the spread, counting no more of it than can be judged.
_CLOSE_SPREADS = 3
#: A mode that is this much further off than another has taken another branch, since growth takes all alike.
_BRANCH_RATIO = 1e4
#: A branch widens the tolerance to at most this share of the variable, or to twice its own effect.
_BRANCH_SHARE = 0.25
#: A variable that has grown to this many times its tolerance can be judged again.
_OUTGROWN = 100
#: A run that prints fewer digits than this does not widen its own tolerance.
_FEWEST_DIGITS = 6


@dataclass(frozen=True)
class Derived:
    """Each array has an entry for each step."""

    #: Infinite where nothing can be judged point by point.
    atol: Steps
    #: The steps in which the tolerance would be as large as the variable.
    hidden: NDArray[np.bool_]
    sizes: Steps
    #: What storing or printing a number may change.
    floor: Steps
    #: The largest difference that still shows the runs to be alike.
    close: Steps
    #: How many points may have a number on one side only, since rounding moves the mask.
    unmatched: Steps
    small: SmallValues


def derive(spread: Spread, reference: Variable, ours: Precision) -> Derived:
    sizes, widths, narrowest, unmatched = (
        fitted(values, reference.steps)
        for values in (spread.sizes, spread.widths, spread.narrowest, spread.unmatched)
    )
    theirs = reference.first.precision
    is_series = reference.is_timed or reference.first.points < MANY_POINTS

    def so_far(values: Steps) -> Steps:
        return np.maximum.accumulate(values) if is_series else values

    # A directed mode also rounds the last digit as it is stored or printed, and that error does not grow.
    # The margin covers the conversion from decimal.
    unit, scale = theirs.unit(sizes) * 1.001, so_far(sizes)
    widest, closest = (so_far(np.maximum(each - unit, 0)) for each in (widths, narrowest))
    limit = np.maximum(2 * widest, _BRANCH_SHARE * scale)
    grown = np.where(widest > _BRANCH_RATIO * closest, np.minimum(FACTOR * widest, limit), FACTOR * widest)
    floor = np.maximum(unit, FLOOR_UNITS * max(theirs.epsilon, ours.epsilon) * sizes)
    if ours.digits >= _FEWEST_DIGITS:
        floor = np.maximum(floor, ours.unit(sizes))
    hidden = (grown > 0) & (grown >= scale)
    if is_series and len(onsets := np.flatnonzero(hidden[1:] & ~hidden[:-1] & (scale[:-1] > 0))):
        hidden[onsets[0] + 1 :] |= (scale < _OUTGROWN * grown)[onsets[0] + 1 :]
    atol = np.where(hidden, np.inf, floor + np.minimum(widths, unit) + grown)
    grain = 2 * theirs.grain + (ours.grain if ours.digits >= _FEWEST_DIGITS else 0)
    return Derived(
        atol,
        hidden,
        sizes,
        floor,
        close=np.maximum(CLOSE * scale, floor + _CLOSE_SPREADS * np.minimum(widest, scale / FACTOR)),
        unmatched=so_far(
            np.maximum(2 * unmatched, np.minimum(FACTOR * unmatched, reference.first.points / 2))
        ),
        small=SmallValues(spread, reference, atol, so_far(floor), grain, so_far),
    )
