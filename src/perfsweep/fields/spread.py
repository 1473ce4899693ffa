"""Measures how far the runs in other rounding modes lie from the ordinary one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Answer, Part, Variable
from perfsweep.fields.arrays import Array, Block, Box
from perfsweep.fields.distance import distance
from perfsweep.fields.levels import Levels

#: A point's difference is split into one of these shares of its own value, and a rest.
SHARES = (1e-1, 1e-3, 1e-5, 1e-7, 1e-9)
#: With fewer points in a step, its spread is small by chance too often.
MANY_POINTS = 16


@dataclass
class Spread:
    """Of one variable. A list has an entry for each step, unless it says otherwise."""

    #: The largest magnitude under ordinary rounding.
    sizes: list[float]
    #: The largest difference from that in any directed mode.
    widths: list[float]
    #: The same, in the mode that stays closest.
    narrowest: list[float]
    #: For each step and level, the largest magnitude.
    level_sizes: list[list[float]]
    #: For each of SHARES, each step and each level, the largest rest.
    rests: list[list[list[float]]]
    #: The most points that have a number in only one of the ordinary run and a directed one.
    unmatched: list[float]
    #: From the lowest number to the highest, in the run in which that is least.
    ranges: list[float]
    #: For each run that has any, its lowest and highest number in all steps. The ordinary run is the first.
    lows: list[float]
    highs: list[float]
    #: Whether all its numbers are so short in binary, as 3 or 0.25, that none was rounded.
    is_exact: bool
    #: Whether the steps after the first have equally many zeros, as land gives and rain does not.
    has_fixed_zeros: bool


def measure_spread(ordinary: Answer, directed: Iterable[Answer]) -> dict[str, Spread]:
    """A mode counts for the steps that it shares, since rounding can add a step to a loop over time."""
    others = list(directed)
    gauges = {name: _Gauge(variable, len(others)) for name, variable in ordinary.variables.items()}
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
            with np.errstate(all="ignore"):
                gauges[name].add(part, box, arrays)
    return {name: gauge.spread() for name, gauge in gauges.items()}


def fitted(values: list[Any], steps: int) -> NDArray[np.float64]:
    """The build that gave the spread may have run more or fewer steps than the reference."""
    return np.array(values or [0.0]).take(np.arange(steps), axis=0, mode="clip")


class _Gauge:
    """Its tables have a column for each step, and NaN in the steps that a run lacks."""

    def __init__(self, variable: Variable, modes: int) -> None:
        self.widths, self.unmatched = np.full((2, modes, variable.steps), np.nan)
        self.lows, self.highs = np.full((2, 1 + modes, variable.steps), np.nan)
        self.levels = Levels.of(variable)
        self.level_sizes = np.zeros((variable.steps, self.levels.count))
        self.rests = np.zeros((len(SHARES), *self.level_sizes.shape))
        self.zeros = np.zeros(variable.steps, np.int64)
        self.is_exact = True

    def add(self, part: Part, box: Box, directed: dict[int, Array]) -> None:
        block, start = part.array.read(box), part.offset + box[0].start
        self._add_extremes(0, start, block)
        self.is_exact = self.is_exact and (part.array.precision.is_integer or _is_exact(block))
        sizes = np.abs(np.where(block.is_number(), block.values, 0), dtype=np.float64)
        sizes = sizes.reshape(len(sizes), -1)
        widest = np.zeros_like(sizes)
        for mode, array in directed.items():
            if (count := min(box[0].stop, array.shape[0]) - box[0].start) <= 0:
                continue
            shared, steps = (slice(box[0].start, box[0].start + count), *box[1:]), slice(start, start + count)
            other = array.read(shared)
            self._add_extremes(1 + mode, start, other)
            gaps = distance(other, block if count == len(sizes) else part.array.read(shared))
            alone = np.isinf(gaps)
            gaps[alone] = 0
            self.unmatched[mode, steps] = np.nan_to_num(self.unmatched[mode, steps]) + alone.sum(axis=1)
            _raise(self.widths[mode], start, gaps.max(axis=1))
            np.maximum(widest[:count], gaps, out=widest[:count], casting="same_kind")
        # The modes also round the output itself. The margin covers the conversion from decimal.
        widest -= 1.001 * part.array.precision.unit(sizes)
        steps = slice(start, start + len(sizes))
        self.zeros[steps] += (sizes == 0).sum(axis=1)
        self.levels.raise_to(self.level_sizes[steps], sizes, box)
        for rests, share in zip(self.rests, SHARES, strict=True):
            self.levels.raise_to(rests[steps], widest - share * sizes, box)

    def _add_extremes(self, run: int, start: int, block: Block) -> None:
        lows, highs = block.extremes()
        steps = slice(start, start + len(lows))
        self.lows[run, steps] = np.fmin(self.lows[run, steps], lows)
        _raise(self.highs[run], start, highs)

    def spread(self) -> Spread:
        widest = np.fmax.reduce(self.widths, initial=0)
        has_numbers = ~np.isnan(self.lows).all(axis=1)
        return Spread(
            sizes=self.level_sizes.max(axis=1).tolist(),
            widths=widest.tolist(),
            narrowest=np.minimum(np.fmin.reduce(self.widths, initial=np.inf), widest).tolist(),
            level_sizes=self.level_sizes.tolist(),
            rests=self.rests.tolist(),
            unmatched=np.fmax.reduce(self.unmatched, initial=0).tolist(),
            ranges=np.nan_to_num(np.fmin.reduce(self.highs - self.lows)).tolist(),
            lows=np.fmin.reduce(self.lows[has_numbers], axis=1, initial=np.inf).tolist(),
            highs=np.fmax.reduce(self.highs[has_numbers], axis=1, initial=-np.inf).tolist(),
            is_exact=self.is_exact,
            has_fixed_zeros=len(self.zeros) > 2 and len({*self.zeros[1:].tolist()}) == 1,
        )


def _raise(largest: NDArray[np.float64], start: int, values: NDArray[np.float64]) -> None:
    steps = slice(start, start + len(values))
    largest[steps] = np.fmax(largest[steps], values)


def _is_exact(block: Block) -> bool:
    numbers = block.values[block.is_number()]
    is_short = np.frexp(numbers.astype(np.float64))[0] * 2**14 % 1 == 0
    return bool(
        (is_short | ((numbers % 1 == 0) & (np.abs(numbers) * np.finfo(numbers.dtype).eps < 2**-4))).all()
    )
