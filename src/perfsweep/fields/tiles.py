"""Joins the files that each rank wrote of its own part of the domain."""

import itertools
import math
import re
from collections import defaultdict

import numpy as np

from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Placement, Sheet, Values
from perfsweep.fields.conventions import is_coordinate
from perfsweep.fields.mosaic import Places, joined_array

#: Two coordinates that are closer than this share of the spacing are one.
_SAME_PLACE = 1e-2
_DIGITS = re.compile(r"[-_.]?\d+")


def join_tiles(sheets: list[Sheet]) -> list[Sheet]:
    """The sheets have names that differ only in their numbers. One of those may be the rank."""
    numbers = min(len(_DIGITS.findall(sheet.name)) for sheet in sheets)
    for position in range(1, numbers + 1):
        groups = defaultdict(list)
        for sheet in sheets:
            rank = list(_DIGITS.finditer(sheet.name))[-position]
            wild = re.sub(r"\d+", "*", rank[0])
            groups[sheet.name[: rank.start()] + wild + sheet.name[rank.end() :]].append(sheet)
        placed = list(itertools.takewhile(bool, map(_places, groups.values())))
        if len(placed) == len(groups):
            return [
                _joined(name, tiles, places)
                for (name, tiles), places in zip(groups.items(), placed, strict=True)
            ]
    return sheets


def _places(tiles: list[Sheet]) -> Places:
    """Empty unless each lies somewhere else."""
    first = tiles[0]
    if len(tiles) == 1 or any(_outline(tile) != _outline(first) for tile in tiles):
        return []
    places = [tile.placements for tile in tiles] if first.placements else _by_coordinates(tiles)
    corners = {
        tuple(sorted((axis, placement.start) for axis, placement in place.items())) for place in places
    }
    fit = all(
        0 <= placement.start <= placement.whole - placement.size
        for place in places
        for placement in place.values()
    )
    return places if fit and len(corners) == len(tiles) else []


def _outline(sheet: Sheet) -> object:
    return (
        sheet.time,
        sheet.placements.keys(),
        {name: (array.dims, array.meaning) for name, array in sheet.arrays.items()},
    )


def _by_coordinates(tiles: list[Sheet]) -> Places:
    places: Places = [{} for _ in tiles]
    for axis, array in tiles[0].arrays.items():
        if array.dims != (axis,) or array.shape[0] != 1 or array.is_text:
            continue
        own = [tile.arrays[axis].read(tile.arrays[axis].step(0)).values[0] for tile in tiles]
        if not all(map(len, own)):
            continue
        if not (runs := _runs(own)):
            if not all(np.array_equal(values, own[0]) for values in own):
                return []
        elif len({*runs}) > 1:
            placements = _without_halos(sorted({*runs}))
            for place, run in zip(places, runs, strict=True):
                place[axis] = placements[run]
    return places if places[0] and _is_tiling(tiles[0], places) else []


def _runs(coordinates: list[Values]) -> list[tuple[int, int]]:
    """Where each tile starts along the whole axis, and its size. Empty unless each is one stretch of it."""
    sign = -1 if any(values[0] > values[-1] for values in coordinates) else 1
    rising = [sign * values.astype(np.float64) for values in coordinates]
    spacing = min((np.diff(values).min() for values in rising if len(values) > 1), default=0)
    every = np.unique(np.concatenate(rising))
    # Each tile computes its own coordinates, so those of a shared face may differ by rounding.
    whole = every[np.diff(every, prepend=-np.inf) > _SAME_PLACE * spacing]
    indices = [np.searchsorted(whole, values, "right") - 1 for values in rising]
    if not np.isfinite(every).all() or any((np.diff(each) != 1).any() for each in indices):
        return []
    return [(int(each[0]), len(each)) for each in indices]


def _without_halos(runs: list[tuple[int, int]]) -> dict[tuple[int, int], Placement]:
    """What two neighbours share is their halos, and between those a face that both hold, if it is odd."""
    whole = max(map(sum, runs))
    if any(a[0] == b[0] or sum(a) >= sum(b) for a, b in itertools.pairwise(runs)):
        # The rows of tiles are cut in different places.
        return {run: Placement(*run, whole) for run in runs}
    halos = [0, *(max(0, sum(a) - b[0]) // 2 for a, b in itertools.pairwise(runs)), 0]
    return {run: Placement(*run, whole, (halos[index], halos[index + 1])) for index, run in enumerate(runs)}


def _is_tiling(sheet: Sheet, places: Places) -> bool:
    """Whether the tiles share no more than faces, once their halos are off."""
    cuts = ([axis for axis in array.dims if axis in places[0]] for array in sheet.arrays.values())
    axes = max(cuts, key=len)
    boxes = {tuple(place[axis] for axis in axes) for place in places}
    inner = sum(math.prod(placement.kept - 1 for placement in box) for box in boxes)
    has_core = all(placement.kept > 0 for place in places for placement in place.values())
    return has_core and inner <= math.prod(places[0][axis].whole - 1 for axis in axes)


def _joined(name: str, tiles: list[Sheet], places: Places) -> Sheet:
    first = tiles[0]
    if len(tiles) < first.tiles:
        cause = f"is only {len(tiles)} of the {first.tiles} tiles that its files speak of"
        raise FormatError(
            cause, file=name, remedy="Check that every rank writes its file, and that `from` matches all."
        )
    arrays = {}
    for variable, array in first.arrays.items():
        parts = [tile.arrays[variable] for tile in tiles]
        if len({part.shape[0] for part in parts}) > 1:
            cause = f"has tiles with different numbers of steps of {variable}"
            raise FormatError(cause, file=name, remedy="Check that every rank runs to the end.")
        arrays[variable] = joined_array(parts, places, is_coordinate(variable, array))
    return Sheet(name, arrays, first.time, tiles=first.tiles)
