"""Derives a tolerance for each step from runs in other rounding modes. docs/fields.md has the method."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Answer, Variable
from perfsweep.fields.arrays import Block
from perfsweep.fields.distance import distance
from perfsweep.fields.precision import Precision

#: Times the spread.
FACTOR = 20
#: Units in the last binary place. glibc's vector functions, which -Ofast calls, may be off by four.
FLOOR_UNITS = 4
#: Times the tolerance, for a variable that is nothing but rounding noise, such as a residual.
NOISE_FACTOR = 1000
#: A mode that is this much further off than another has taken another branch, since growth takes all alike.
_BRANCH_RATIO = 1e4
#: A branch widens the tolerance to at most this share of the variable, or to twice its own effect.
_BRANCH_SHARE = 0.25
#: With fewer points in a step, its spread is small by chance too often.
_MANY_POINTS = 16
#: A run that prints fewer digits than this does not widen its own tolerance.
_FEWEST_DIGITS = 6


@dataclass
class Spread:
    """Of one variable, for each step."""

    #: The largest magnitude under ordinary rounding.
    sizes: list[float]
    #: The largest difference from that in any directed mode.
    widths: list[float]
    #: The same, in the mode that stays closest.
    narrowest: list[float]
    #: Whether all its numbers are so short in binary, as 3 or 0.25, that none was rounded.
    is_exact: bool


@dataclass(frozen=True)
class Derived:
    #: For each step; infinite where nothing can be judged.
    atol: NDArray[np.float64]
    #: The steps in which the tolerance would be as large as the variable.
    hidden: NDArray[np.bool_]
    #: The smallest share of the variable that an error must reach, once rounding has had an effect.
    coarseness: float


def measure_spread(ordinary: Answer, directed: Iterable[Answer]) -> dict[str, Spread]:
    """A mode counts for the steps that it shares, since rounding can add a step to a loop over time."""
    others = list(directed)
    sizes = {name: np.zeros(variable.steps) for name, variable in ordinary.variables.items()}
    # A row for each mode, and NaN in the steps that it lacks.
    widths = {name: np.full((len(others), len(each)), np.nan) for name, each in sizes.items()}
    exact = dict.fromkeys(sizes, True)
    for variable, index in ordinary.in_file_order():
        name, part = variable.name, variable.parts[index]
        arrays = {
            mode: each.array
            for mode, other in enumerate(others)
            if name in other.variables
            for each in other.variables[name].parts[index : index + 1]
            if each.array.shape[1:] == part.array.shape[1:]
        }
        for box in part.array.boxes():
            block, start = part.array.read(box), part.offset + box[0].start
            _raise(sizes[name], start, block.sizes())
            exact[name] = exact[name] and _is_exact(block)
            for mode, array in arrays.items():
                if (count := min(box[0].stop, array.shape[0]) - box[0].start) > 0:
                    shared = (slice(box[0].start, box[0].start + count), *box[1:])
                    own = block if count == len(block.values) else part.array.read(shared)
                    gaps = distance(array.read(shared), own).reshape(count, -1)
                    _raise(widths[name][mode], start, gaps.max(axis=1))
    return {name: _spread(sizes[name], widths[name], exact[name]) for name in sizes}


def _spread(sizes: NDArray[np.float64], widths: NDArray[np.float64], is_exact: bool) -> Spread:
    widest = np.fmax.reduce(widths, initial=0)
    narrowest = np.minimum(np.fmin.reduce(widths, initial=np.inf), widest)
    return Spread(sizes.tolist(), widest.tolist(), narrowest.tolist(), is_exact)


def _raise(largest: NDArray[np.float64], start: int, values: NDArray[np.float64]) -> None:
    steps = slice(start, start + len(values))
    largest[steps] = np.fmax(largest[steps], values)


def _is_exact(block: Block) -> bool:
    numbers = block.values[block.is_number()]
    if numbers.dtype.kind != "f":
        return True
    is_short = np.frexp(numbers.astype(np.float64))[0] * 2**14 % 1 == 0
    return bool(
        (is_short | ((numbers % 1 == 0) & (np.abs(numbers) * np.finfo(numbers.dtype).eps < 2**-4))).all()
    )


def derive(spread: Spread, reference: Variable, ours: Precision) -> Derived:
    sizes, widths, narrowest = (
        _fitted(values, reference.steps) for values in (spread.sizes, spread.widths, spread.narrowest)
    )
    theirs = reference.first.precision
    is_series = reference.is_timed or reference.first.points < _MANY_POINTS

    def so_far(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.maximum.accumulate(values) if is_series else values

    # A directed mode also rounds the last digit as it is stored or printed, and that error does not grow.
    # The margin covers the conversion from decimal.
    unit = theirs.unit(sizes) * 1.001
    widest, closest = (so_far(np.maximum(each - unit, 0)) for each in (widths, narrowest))
    limit = np.maximum(2 * widest, _BRANCH_SHARE * so_far(sizes))
    grown = np.where(widest > _BRANCH_RATIO * closest, np.minimum(FACTOR * widest, limit), FACTOR * widest)
    floor = np.maximum(unit, FLOOR_UNITS * max(theirs.epsilon, ours.epsilon) * sizes)
    if ours.digits >= _FEWEST_DIGITS:
        floor = np.maximum(floor, ours.unit(sizes))
    atol = floor + np.minimum(widths, unit) + grown
    hidden = (grown > 0) & (grown >= so_far(sizes))
    if is_series and len(onsets := np.flatnonzero(hidden[1:] & ~hidden[:-1] & (so_far(sizes)[:-1] > 0))):
        hidden[onsets[0] + 1 :] = True
    is_noise = hidden.any() and not (~hidden & (sizes > 0)).any()
    atol[hidden] = NOISE_FACTOR * atol.max() if is_noise else np.inf
    telling = ~hidden & (sizes > 0) & ((widths > 0) | (not widths.any()))
    return Derived(atol, hidden, float((atol[telling] / sizes[telling]).min()) if telling.any() else 0.0)


def _fitted(values: list[float], steps: int) -> NDArray[np.float64]:
    return np.pad(np.array(values[:steps] or [0.0]), (0, steps), mode="edge")[:steps]
