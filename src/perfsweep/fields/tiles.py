"""Joins the files that each rank wrote of its own part of the domain."""

import dataclasses
import itertools
import math
import re
from collections import defaultdict

import numpy as np

from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Array, Block, Box, Sheet, Span

Places = list[dict[str, Span]]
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
    places = [tile.spans for tile in tiles] if first.spans else _by_coordinates(tiles)
    corners = {tuple(sorted((axis, span.start) for axis, span in place.items())) for place in places}
    fit = all(0 <= span.start <= span.whole - span.size for place in places for span in place.values())
    return places if fit and len(corners) == len(tiles) else []


def _outline(sheet: Sheet) -> object:
    return sheet.time, sheet.spans.keys(), {name: array.dims for name, array in sheet.arrays.items()}


def _by_coordinates(tiles: list[Sheet]) -> Places:
    places: Places = [{} for _ in tiles]
    for axis, array in tiles[0].arrays.items():
        if array.dims != (axis,) or array.shape[0] != 1:
            continue
        own = [tile.arrays[axis].read(tile.arrays[axis].step(0)).values[0] for tile in tiles]
        if all(np.array_equal(values, own[0]) for values in own) or not all(map(len, own)):
            continue
        whole = np.unique(np.concatenate(own))
        whole = whole[::-1] if any(values[0] > values[-1] for values in own) else whole
        runs = [(int(np.argmax(whole == values[0])), len(values)) for values in own]
        if not all(
            np.array_equal(whole[at : at + size], each) for (at, size), each in zip(runs, own, strict=True)
        ):
            return []
        spans = _without_overlap(sorted(set(runs)), len(whole))
        for place, run in zip(places, runs, strict=True):
            place[axis] = spans[run]
    covered = sum(math.prod(span.size - sum(span.trim) for span in place.values()) for place in places)
    return places if covered >= math.prod(span.whole for span in places[0].values()) else []


def _without_overlap(runs: list[tuple[int, int]], whole: int) -> dict[tuple[int, int], Span]:
    """What two neighbours share is their halos, so each keeps the half that is nearer to it."""
    if any(a[0] == b[0] or sum(a) >= sum(b) for a, b in itertools.pairwise(runs)):
        # The rows of tiles are cut in different places.
        return {run: Span(*run, whole) for run in runs}
    shared = [0, *(max(0, sum(a) - b[0]) for a, b in itertools.pairwise(runs)), 0]
    return {
        run: Span(*run, whole, (shared[index] // 2, (shared[index + 1] + 1) // 2))
        for index, run in enumerate(runs)
    }


def _joined(name: str, tiles: list[Sheet], places: Places) -> Sheet:
    if len(tiles) < tiles[0].tiles:
        cause = f"is only {len(tiles)} of the {tiles[0].tiles} tiles that its files speak of"
        raise FormatError(
            cause, file=name, remedy="Check that every rank writes its file, and that `from` matches all."
        )
    arrays = {}
    for variable, first in tiles[0].arrays.items():
        parts = [tile.arrays[variable] for tile in tiles]
        shapes = {
            tuple(
                size
                for axis, size in zip(("", *part.dims), part.shape, strict=False)
                if axis not in places[0]
            )
            for part in parts
        }
        if len(shapes) > 1 and places[0].keys() & first.dims:
            cause = f"has tiles with different numbers of steps or levels of {variable}"
            raise FormatError(cause, file=name, remedy="Check that every rank runs to the end.")
        arrays[variable] = (
            _mosaic(parts, places, bool(tiles[0].tiles)) if places[0].keys() & first.dims else first
        )
    return Sheet(name, arrays, tiles[0].time)


def _mosaic(parts: list[Array], places: Places, is_counted: bool) -> Array:
    """If all tiles that the files count are there, a gap is land that the model left out."""
    first = parts[0]
    spans = [
        [
            place.get(axis, Span(0, size, size))
            for axis, size in zip(("", *first.dims), part.shape, strict=True)
        ]
        for part, place in zip(parts, places, strict=True)
    ]
    origins = np.array([[span.start for span in own] for own in spans])
    lows = origins + [[span.trim[0] for span in own] for own in spans]
    highs = origins + [[span.size - span.trim[1] for span in own] for own in spans]

    def read(box: Box) -> Block:
        corner, extents = [each.start for each in box], [each.stop - each.start for each in box]
        starts, stops = np.maximum(lows, corner), np.minimum(highs, [each.stop for each in box])
        values, gaps = None, np.ones(extents, bool)
        fills: dict[float, None] = {}
        for tile in np.flatnonzero((starts < stops).all(axis=1)):
            block = parts[tile].read(_box(starts[tile] - origins[tile], stops[tile] - origins[tile]))
            values = np.zeros(extents, block.values.dtype) if values is None else values
            target = _box(starts[tile] - corner, stops[tile] - corner)
            values[target], gaps[target] = block.values, False
            fills |= dict.fromkeys(block.fills)
        values = np.zeros(extents) if values is None else values
        if gaps.any() and not is_counted:
            return Block(np.where(gaps, np.nan, values), tuple(fills))
        return Block(values, tuple(fills), gaps if gaps.any() else None)

    # Blocks of a tile's size open few files each.
    chunks = (1, *(span.size if span.size < span.whole else 1 for span in spans[0][1:]))
    return dataclasses.replace(first, shape=tuple(span.whole for span in spans[0]), read=read, chunks=chunks)


def _box(starts: list[int], stops: list[int]) -> Box:
    return tuple(slice(int(start), int(stop)) for start, stop in zip(starts, stops, strict=True))
