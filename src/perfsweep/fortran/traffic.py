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


def private_bytes(loop: Loop) -> float:
    uses = (use for use in loop.body.uses if use.place.key in loop.judgement.private)
    return max((_elements(use) * use.place.bytes for use in uses), default=0)


def traffic_of(collapsed: list[Loop], share: float) -> Traffic:
    """`collapsed` are the loops that are shared out, and `share` is the part of their counts to take."""
    loop, innermost = collapsed[0], collapsed[-1]
    launches, private = loop.entries or 1, loop.judgement.private
    found = Traffic(width=innermost.iterations / launches)
    shapes: dict[tuple[str, bool], dict[object, dict[object, tuple[float, float]]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    narrow = 0.0
    for use, (count, _, _) in loop.whole.uses.items():
        place = use.place
        if place.spans and count and not (place.key in private and private_bytes(loop) < 2**10):
            found.accesses += count * share
            narrow += count * share * (place.bytes == 4)
            if not (use.writes or use.is_exposed or place.key in private):
                # The same thread has just written it.
                continue
            size = min(_elements(use), count / launches) * place.bytes
            if place.key in private:
                size = min(_elements(use) * found.width, count / launches) * place.bytes
            waste = (
                SECTOR_BYTES / place.bytes
                if place.spans[0].is_point or place.spans[0].form == "indirect"
                else 1
            )
            # Neighbours in a stencil overlap. Slices at different fixed subscripts do not.
            fixed = tuple(span.low if span.is_point else None for span in place.spans)
            slices = shapes[place.key, use.writes][tuple(span.is_point for span in place.spans)]
            slices[fixed] = max(slices.get(fixed, (0, 0)), (size, size * max(1, waste)))
    sizes: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for (key, writes), by_shape in shapes.items():
        size, moved = max(
            (sum(s for s, _ in each.values()), sum(m for _, m in each.values())) for each in by_shape.values()
        )
        sizes[key][writes] = size
        found.moved += moved * launches * share
    found.footprint = sum(map(max, sizes.values()))
    found.bytes = sum(map(sum, sizes.values())) * launches * share
    found.arrays = {
        k: (r * launches * share, w * launches * share) for k, (r, w) in sizes.items() if k not in private
    }
    found.is_single = narrow > 0.9 * found.accesses
    if innermost.name:
        _find_lanes(found, innermost, share)
    return found


def _find_lanes(found: Traffic, loop: Loop, share: float) -> None:
    """Threads go along the last shared loop, unless an inner one runs along more of the first subscripts."""
    along = across = inner = lanes = 0.0
    for use, (count, _, _) in loop.body.uses.items():
        if (spans := use.place.spans) and use.place.key not in loop.judgement.private:
            if spans[0].is_spread and spans[0].size >= FEWEST_LANES:
                spread = math.prod(span.size for span in itertools.takewhile(_is_spread, spans))
                inner, lanes = inner + count, lanes + count * min(spread, MOST_LANES)
            elif _is_contiguous(spans[0], loop):
                along += count
            elif any(
                span.form == "indirect" or (span.low and span.low.latest >= loop.index.born) for span in spans
            ):
                across += count
    found.has_inner_lanes = inner > along
    found.strided = share * (along if found.has_inner_lanes else inner + across)
    found.width *= lanes / inner if found.has_inner_lanes else 1


def _is_spread(span: Span) -> bool:
    return span.is_spread


def _is_contiguous(span: Span, loop: Loop) -> bool:
    split = span.low.split(loop.index) if span.low is not None else None
    return bool(split and split[0].constant in (1, -1))


def _elements(use: Use) -> float:
    pairs = zip(use.place.spans, use.place.extents, strict=False)
    return math.prod(min(span.size, extent.size) for span, extent in pairs)
