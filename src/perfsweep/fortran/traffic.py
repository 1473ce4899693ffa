"""The data that a nest moves, and how threads would meet it."""

import itertools
import math
from collections import defaultdict

from perfsweep.fortran.effects import Span, Use
from perfsweep.fortran.loops import Loop
from perfsweep.fortran.survey import Traffic

#: An inner loop with fewer iterations is left to one thread.
FEWEST_LANES = 16
#: The threads of one block.
MOST_LANES = 1024
#: Memory is read in pieces of this size, however little of one is wanted.
SECTOR_BYTES = 32
#: Private arrays below this size stay in registers or the nearest cache.
_SMALL_BYTES = 2**10


def private_bytes(loop: Loop) -> float:
    uses = (use for use in loop.body.uses if use.place.key in loop.judgement.private)
    return max((use.place.elements * use.place.bytes for use in uses), default=0)


def holds_wider_loops(collapsed: list[Loop]) -> bool:
    """Whether the loops inside it would each give more threads, as inside a loop over a few tiles."""
    loop, last = collapsed[0], collapsed[-1]
    blocks = last.iterations / (loop.entries or 1)
    lanes = max(map(_spread, last.body.uses), default=1) if loop.name else 1
    return lanes > 1 and lanes >= blocks * min(lanes, MOST_LANES)


def traffic_of(collapsed: list[Loop], share: float) -> Traffic:
    """`collapsed` are the loops that are shared out, and `share` is the part of their counts to take."""
    loop, innermost = collapsed[0], collapsed[-1]
    launches, private = loop.entries or 1, loop.judgement.private
    small = private if private_bytes(loop) < _SMALL_BYTES else {}
    counts = {
        use: count
        for use, (count, _, _) in loop.whole.uses.items()
        if use.place.spans and count and use.place.key not in small
    }
    found = Traffic(accesses=sum(counts.values()) * share, width=innermost.iterations / launches)
    found.is_single = sum(n for use, n in counts.items() if use.place.bytes == 4) > 0.9 * sum(counts.values())
    # What a thread has just written, it finds in the cache.
    moving = {
        u: n / launches for u, n in counts.items() if u.writes or u.is_exposed or u.place.key in private
    }
    sizes: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for (key, writes), (size, moved) in _volumes(moving, dict.fromkeys(private, found.width)).items():
        sizes[key][writes] = size
        found.moved += moved * launches * share
    found.footprint = sum(map(max, sizes.values()))
    found.bytes = sum(map(sum, sizes.values())) * launches * share
    found.arrays = {
        k: (r * launches * share, w * launches * share) for k, (r, w) in sizes.items() if k not in private
    }
    if innermost.name:
        _find_lanes(found, innermost, share)
    return found


def _volumes(
    counts: dict[Use, float], copies: dict[str, float]
) -> dict[tuple[str, bool], tuple[float, float]]:
    """By array and direction, the bytes of one launch: those that are used, and those in their sectors."""
    shapes: dict[tuple[str, bool], dict[object, dict[object, tuple[float, float]]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    grid = max((use.place.elements for use in counts if not _is_computed(use)), default=math.inf)
    for use, count in counts.items():
        place, first = use.place, use.place.by_stride[0]
        elements = min(use.place.elements, grid if _is_computed(use) else math.inf)
        size = min(elements * copies.get(place.key, 1), count) * place.bytes
        waste = max(1, SECTOR_BYTES / place.bytes) if first.is_point or first.form == "gathered" else 1
        # Neighbours in a stencil overlap. Slices at different fixed subscripts do not.
        fixed = tuple(span.low if span.is_point else None for span in place.spans)
        slices = shapes[place.key, use.writes][tuple(span.is_point for span in place.spans)]
        slices[fixed] = max(slices.get(fixed, (0, 0)), (size, size * waste))
    return {
        key: max((sum(s for s, _ in own.values()), sum(m for _, m in own.values())) for own in each.values())
        for key, each in shapes.items()
    }


def _find_lanes(found: Traffic, loop: Loop, share: float) -> None:
    """Threads go along the last shared loop, unless an inner one runs along more of the first subscripts."""
    along = across = inner = lanes = 0.0
    for use, (count, _, _) in loop.body.uses.items():
        if (spans := use.place.by_stride) and use.place.key not in loop.judgement.private:
            if spans[0].is_spread and spans[0].size >= FEWEST_LANES:
                inner, lanes = inner + count, lanes + count * min(_spread(use), MOST_LANES)
            elif _is_contiguous(spans[0], loop):
                along += count
            elif any(span.is_opaque or (span.low and span.low.latest >= loop.index.born) for span in spans):
                across += count
    found.has_inner_lanes = inner > along
    found.strided = share * (along if found.has_inner_lanes else inner + across)
    found.width *= lanes / inner if found.has_inner_lanes else 1


def _spread(use: Use) -> float:
    """Its elements along the leading subscripts that parallel loops run over."""
    leading = itertools.takewhile(lambda span: span.is_spread, use.place.by_stride)
    return math.prod(span.size for span in leading)


def _is_computed(use: Use) -> bool:
    """An upwind or clamped subscript stays near the loop's index, so it reaches no further than the rest."""
    return any(span.form == "computed" for span in use.place.spans)


def _is_contiguous(span: Span, loop: Loop) -> bool:
    if span.low is None:
        return False
    split = span.low.split(loop.index)
    return split[0].constant in (1, -1) if split else not span.low.has_element
