"""The levels of a variable, whose sizes may differ by orders of magnitude."""

import math
import re
from dataclasses import dataclass

import numpy as np

from perfsweep.fields.answer import Variable
from perfsweep.fields.arrays import Box, Values

_VERTICAL = re.compile(r"(?i)n?[zk](p1|_?[a-z])?|.*(lev|layer|depth|height|sigma|bottom_top|pfull|phalf).*")
#: A level with fewer points has no spread of its own to speak of.
_FEWEST_POINTS = 16
#: Levels are taken together where a number for each level and step would be more than this many.
_MOST_CELLS = 2**18


@dataclass(frozen=True)
class Levels:
    axis: int = 0
    #: How many neighbours are taken together, and how many such bands there are.
    band: int = 1
    count: int = 1

    @classmethod
    def of(cls, variable: Variable) -> "Levels":
        """Along the axis that is named like one, or else the slowest of three or more."""
        array = variable.first
        named = [index for index, name in enumerate(array.dims, 1) if _VERTICAL.fullmatch(name)]
        is_alike = all(part.array.shape[1:] == array.shape[1:] for part in variable.parts)
        if not (is_alike and array.points and (named or len(array.shape) > 3)):
            return cls()
        axis = named[0] if named else 1
        size = array.shape[axis]
        band = math.ceil(max(_FEWEST_POINTS * size / array.points, variable.steps * size / _MOST_CELLS))
        return cls(axis, band, math.ceil(size / band))

    def of_points(self, box: Box, skipped: int, count: int) -> Values:
        """For `count` points of one step in the box, after the first `skipped`."""
        if self.count == 1:
            return np.zeros(1, np.intp)
        cut, inner = box[self.axis], math.prod(each.stop - each.start for each in box[self.axis + 1 :])
        levels: Values = cut.start + np.arange(skipped, skipped + count) // inner % (cut.stop - cut.start)
        return levels // self.band

    def raise_to(self, largest: Values, values: Values, box: Box) -> None:
        """`largest` has a row for each step of the box, and a column for each band."""
        if self.count == 1:
            np.fmax(largest, values.reshape(len(values), -1).max(axis=1, keepdims=True), out=largest)
            return
        shaped = values.reshape([each.stop - each.start for each in box])
        by_level = shaped.max(axis=tuple(axis for axis in range(1, len(box)) if axis != self.axis))
        bands = np.arange(box[self.axis].start, box[self.axis].stop) // self.band
        np.fmax.at(largest.T, bands, by_level.T)
