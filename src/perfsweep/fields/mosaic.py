"""One variable of several tiles, read as if it were whole."""

import dataclasses
import itertools
from collections.abc import Callable

import numpy as np

from perfsweep.fields.arrays import Array, Block, Box, Placement, Values

Places = list[dict[str, Placement]]


def joined_array(parts: list[Array], places: Places, is_coordinate: bool) -> Array:
    """A variable that lacks an axis along which the tiles lie is in several tiles at the same place."""
    placements = [_placements(part, place) for part, place in zip(parts, places, strict=True)]
    by_place: dict[tuple[Placement, ...], Array] = {}
    is_repeated = True
    for own, part in zip(map(tuple, placements), parts, strict=True):
        is_repeated &= _are_equal(by_place.setdefault(own, part), part)
    split = repr(places)
    if not is_repeated or len({tuple(placement.whole for placement in own) for own in placements}) > 1:
        return dataclasses.replace(_side_by_side(parts), split=split)
    is_cut = any(axis in places[0] for axis in parts[0].dims)
    whole = _mosaic(by_place) if is_cut else parts[0]
    # A sum over each tile can be the same in all of them by chance.
    return whole if is_coordinate or len(by_place) == len(parts) else dataclasses.replace(whole, split=split)


def _placements(part: Array, place: dict[str, Placement]) -> list[Placement]:
    return [
        place.get(axis, Placement(0, size, size))
        for axis, size in itertools.zip_longest(("", *part.dims), part.shape)
    ]


def _are_equal(one: Array, other: Array) -> bool:
    return one is other or all(
        np.array_equal(one.read(box).values, other.read(box).values, equal_nan=True) for box in one.boxes()
    )


def _side_by_side(parts: list[Array]) -> Array:
    """A step holds the points of each tile in turn."""
    ends = np.cumsum([0, *(part.points for part in parts)]).tolist()

    def read(box: Box) -> Block:
        steps, points = box
        pieces = []
        for part, (start, stop) in zip(parts, itertools.pairwise(ends), strict=True):
            if start < points.stop and points.start < stop:
                block = part.read((steps, *part.step(0)[1:]))
                rows = block.values.reshape(len(block.values), -1)
                pieces.append(rows[:, max(points.start - start, 0) : points.stop - start])
        return Block(np.concatenate(pieces, axis=1), block.fills)

    shape = (parts[0].shape[0], ends[-1])
    return dataclasses.replace(parts[0], shape=shape, read=read, dims=(), chunks=(1, parts[0].points or 1))


def _mosaic(by_place: dict[tuple[Placement, ...], Array]) -> Array:
    """Where neighbours share a face, the tile that starts there owns it, as on a C-grid."""
    placements = sorted(by_place, key=lambda own: [placement.start for placement in own])
    parts = [by_place[own] for own in placements]
    origins = np.array([[placement.start for placement in own] for own in placements])
    lows = origins + [[placement.trim[0] for placement in own] for own in placements]
    highs = origins + [[placement.size - placement.trim[1] for placement in own] for own in placements]

    def reader(put: Callable[[Block, Values, Values], Values], order: int) -> Callable[[Box], Block]:
        def read(box: Box) -> Block:
            corner, extents = [each.start for each in box], [each.stop - each.start for each in box]
            starts, stops = np.maximum(lows, corner), np.minimum(highs, [each.stop for each in box])
            values, gaps = None, np.ones(extents, bool)
            fills: dict[float, None] = {}
            for tile in np.flatnonzero((starts < stops).all(axis=1))[::order]:
                block = parts[tile].read(_box(starts[tile] - origins[tile], stops[tile] - origins[tile]))
                values = np.zeros(extents, block.values.dtype) if values is None else values
                target = _box(starts[tile] - corner, stops[tile] - corner)
                values[target], gaps[target] = put(block, values[target], gaps[target]), False
                fills |= dict.fromkeys(block.fills)
            return Block(
                np.zeros(extents) if values is None else values, (*fills,), gaps if gaps.any() else None
            )

        return read

    shape = tuple(placement.whole for placement in placements[0])
    depths = _depths(lows, highs, shape)
    return dataclasses.replace(
        parts[0],
        shape=shape,
        read=reader(lambda block, *_: block.values, 1),
        other_copy=reader(_unless_blank, -1) if (depths > 1).any() else None,
        has_gaps=not depths.all(),
        # Blocks of a tile's size open few files each.
        chunks=(
            1,
            *(placement.size if placement.size < placement.whole else 1 for placement in placements[0][1:]),
        ),
    )


def _depths(lows: Values, highs: Values, shape: tuple[int, ...]) -> Values:
    """How many tiles cover each cell of the grid that their edges make."""
    edges = [np.unique([0, size, *lows[:, axis], *highs[:, axis]]) for axis, size in enumerate(shape)]
    depths = np.zeros([len(each) - 1 for each in edges], int)
    for low, high in zip(lows, highs, strict=True):
        depths[
            tuple(slice(*np.searchsorted(*each)) for each in zip(edges, np.c_[low, high], strict=True))
        ] += 1
    return depths


def _unless_blank(block: Block, present: Values, is_first: Values) -> Values:
    """A model need not fill in the face that its neighbour owns."""
    return np.where(is_first | ~block.is_blank(), block.values, present)


def _box(starts: list[int], stops: list[int]) -> Box:
    return tuple(slice(int(start), int(stop)) for start, stop in zip(starts, stops, strict=True))
