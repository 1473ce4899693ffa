"""Restates an answer in the reference's order of axes, their direction, and its units."""

import dataclasses
from collections.abc import Callable

import numpy as np

from perfsweep.fields.answer import Answer
from perfsweep.fields.arrays import Array, Block, Box, Sheet
from perfsweep.fields.evidence import WHOSE
from perfsweep.fields.units import conversion

Reader = Callable[[Box], Block]
#: Units in the last place that converting may cost: the program's conversion, and then ours.
_CONVERSION_UNITS = 4


class OtherMeaning(Exception):
    """A variable cannot say what the reference's says. The argument is a sentence."""


def restated(ours: Answer, theirs: Answer) -> Answer:
    if len(ours.sheets) != len(theirs.sheets):
        return ours
    sheets = [_restated(own, other) for own, other in zip(ours.sheets, theirs.sheets, strict=True)]
    return Answer(sheets, ours.files, ours.ranks)


def _restated(ours: Sheet, theirs: Sheet) -> Sheet:
    shared = [name for name in ours.arrays if name in theirs.arrays]
    own_axes, other_axes = (
        {axis for each in s.arrays.values() for axis in each.axes} for s in (ours, theirs)
    )
    factors = {}
    for name in shared:
        own, other = ours.arrays[name], theirs.arrays[name]
        if not (factor := conversion(own.meaning, other.meaning)):
            raise OtherMeaning(
                f"In {ours.name}, {name} is in {own.meaning}, but in {other.meaning} in {WHOSE}."
            )
        factors[name] = factor
    reversed_axes = {
        ours.arrays[name].dims[0]
        for name in shared
        if _direction(name, ours.arrays[name]) * factors[name][0] * _direction(name, theirs.arrays[name]) < 0
    }
    arrays = dict(ours.arrays)
    for name in shared:
        own, other = ours.arrays[name], theirs.arrays[name]
        if _is_permuted(own, other):
            own = _transposed(own, other)
        elif _is_elsewhere(own, other, own_axes & other_axes):
            axes = f"({', '.join(own.dims[::-1])}), but ({', '.join(other.dims[::-1])})"
            raise OtherMeaning(f"In {ours.name}, {name} has the axes {axes} in {WHOSE}.")
        if reversed_axes & {*own.dims}:
            own = _flipped(own, reversed_axes)
        if factors[name] != (1, 0) and own.shape == other.shape:
            if _is_only_relabelled(own, other, *factors[name]):
                meanings = f"as {WHOSE}, but in {own.meaning} and not in {other.meaning}"
                raise OtherMeaning(f"In {ours.name}, {name} has the same numbers {meanings}.")
            own = _converted(own, other, *factors[name])
        arrays[name] = own
    return dataclasses.replace(ours, arrays=arrays)


def _direction(name: str, array: Array) -> int:
    """1 for a coordinate that rises, -1 for one that falls, and 0 for any other variable."""
    if not array.is_axis(name) or array.shape[0] != 1 or array.points < 2 or array.is_text:
        return 0
    values = array.read(array.step(0)).values[0]
    return int((values[1:] > values[:-1]).all()) - int((values[1:] < values[:-1]).all())


def _is_permuted(ours: Array, theirs: Array) -> bool:
    own, other = ([axis for axis in each.axes if axis] for each in (ours, theirs))
    is_named = len(ours.axes) == len(ours.shape) and len(theirs.axes) == len(theirs.shape)
    return is_named and own != other and sorted(own) == sorted(other) and len({*own}) == len(own)


def _is_elsewhere(ours: Array, theirs: Array, common: set[str]) -> bool:
    """An axis may have a new name, but not that of another axis, such as the faces for the centres."""
    pairs = zip(ours.dims, theirs.dims, strict=False)
    return any(own != other and (own in common or other in common) for own, other in pairs)


def _transposed(ours: Array, theirs: Array) -> Array:
    """Either may have a first axis of one step, without a name, that the other lacks."""
    sizes = {"": 1, **dict(zip(ours.axes, ours.shape, strict=True))}
    order = [ours.axes.index(axis) for axis in ("", *filter(None, theirs.axes)) if axis in ours.axes]

    def through(read: Reader) -> Reader:
        def transposed(box: Box) -> Block:
            cuts = {"": slice(0, 1), **dict(zip(theirs.axes, box, strict=True))}
            block = read(tuple(cuts[axis] for axis in ours.axes))
            return block.cut(lambda values: values.transpose(order).reshape([e.stop - e.start for e in box]))

        return transposed

    shape = tuple(sizes[axis] for axis in theirs.axes)
    return dataclasses.replace(
        ours.through(through), shape=shape, dims=theirs.dims, step_axis=theirs.step_axis, chunks=None
    )


def _flipped(array: Array, axes: set[str]) -> Array:
    flipped = tuple(index for index, axis in enumerate(array.dims, 1) if axis in axes)

    def through(read: Reader) -> Reader:
        def mirrored(box: Box) -> Block:
            cuts = tuple(
                slice(size - cut.stop, size - cut.start) if index in flipped else cut
                for index, (cut, size) in enumerate(zip(box, array.shape, strict=True))
            )
            return read(cuts).cut(lambda values: np.flip(values, flipped))

        return mirrored

    return array.through(through)


def _is_only_relabelled(ours: Array, theirs: Array, factor: float, offset: float) -> bool:
    """No tolerance excuses it, though a day is little beside a century since the epoch."""
    matters = False
    for box in theirs.boxes():
        own = ours.read(box)
        if not np.array_equal(own.values, theirs.read(box).values, equal_nan=True):
            return False
        numbers = own.values[own.is_number()].astype(np.float64)
        matters |= bool((numbers * factor + offset != numbers).any())
    return matters


def _converted(ours: Array, theirs: Array, factor: float, offset: float) -> Array:
    """A value that is the reference's but for the rounding of the conversion becomes the reference's."""
    epsilon = _CONVERSION_UNITS * max(ours.precision.epsilon, theirs.precision.epsilon, np.finfo(float).eps)

    def through(read: Reader) -> Reader:
        def converted(box: Box) -> Block:
            own, expected = read(box), theirs.read(box).values
            with np.errstate(all="ignore"):
                values = np.where(
                    own.without_value(), np.nan, own.values.astype(np.float64) * factor + offset
                )
                is_same = np.abs(values - expected) < epsilon * (np.abs(values) + np.abs(values - offset))
            return Block(np.where(is_same, expected, values), absent=own.absent)

        return converted

    grain = ours.precision.grain * abs(factor)
    precision = dataclasses.replace(ours.precision, epsilon=epsilon / _CONVERSION_UNITS, grain=grain)
    return dataclasses.replace(ours.through(through), precision=precision)
