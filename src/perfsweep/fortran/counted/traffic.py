"""The data that a nest moves, and how threads would meet it."""

import itertools
import math
from collections import defaultdict

from perfsweep.fortran.counted.streams import Flow, Stream, Streams, Stretch, is_gathered
from perfsweep.fortran.counted.survey import Traffic
from perfsweep.fortran.effects.polynomials import linear
from perfsweep.fortran.effects.regions import Range
from perfsweep.fortran.effects.tree import Loop
from perfsweep.fortran.names.entities import Variable

#: An inner loop with fewer iterations is left to one thread.
FEWEST_LANES = 16
#: The threads of one block.
MOST_LANES = 1024
#: Memory is read in pieces of this size, however little of one is wanted.
SECTOR_BYTES = 32
#: Private arrays below this size stay in registers or the nearest cache.
_SMALL_BYTES = 2**10


def private_bytes(flow: Flow, loop: Loop) -> float:
    """Of the largest array that each iteration needs to itself."""
    private = {each for each in _private(flow, loop) if each.shape or not each.type.is_intrinsic}
    streams = flow.of_iteration(loop) if private else ()
    return max((each.elements * each.bytes for each in streams if each.path[0] in private), default=0)


def holds_wider_loops(flow: Flow, collapsed: list[Loop]) -> bool:
    """Whether the loops inside it would each give more threads, as inside a loop over a few tiles."""
    loop, last = collapsed[0], collapsed[-1]
    blocks = flow.run.iterations(last) / (flow.run.runs(loop) or 1)
    lanes = max(map(_spread, flow.of_iteration(last)), default=1) if loop.range else 1
    return lanes > 1 and lanes >= blocks * min(lanes, MOST_LANES)


def traffic_of(flow: Flow, collapsed: list[Loop], share: float) -> Traffic:
    """`collapsed` are the loops that are shared out, and `share` is the part of their counts to take."""
    loop, innermost = collapsed[0], collapsed[-1]
    launches, private = flow.run.runs(loop) or 1, _private(flow, loop)
    small = private if private_bytes(flow, loop) < _SMALL_BYTES else set()
    counts = {each: n for each, n in flow.of_loop(loop).items() if n and each.path[0] not in small}
    accesses = sum(counts.values())
    found = Traffic(accesses=accesses * share, width=flow.run.iterations(innermost) / launches)
    found.is_single = sum(n for each, n in counts.items() if each.bytes == 4) > 0.9 * accesses
    # What a thread has just written, it finds in the cache.
    exposed = {each.path for each in loop.effects if each.is_exposed and each.role != "edge"}
    cached = loop.effects.writes - exposed
    moving = {
        each: n / launches
        for each, n in counts.items()
        if each.is_write or each.path not in cached or each.path[0] in private
    }
    sizes: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for (key, is_write), (size, moved) in _volumes(moving, dict.fromkeys(private, found.width)).items():
        sizes[key][is_write] = size
        found.moved += moved * launches * share
    found.footprint = sum(map(max, sizes.values()))
    found.bytes = sum(map(sum, sizes.values())) * launches * share
    for key in dict.fromkeys(each.key for each in moving if each.path[0] not in private):
        found.arrays[key] = sizes[key][0] * launches * share, sizes[key][1] * launches * share
    if innermost.range:
        own = _private(flow, innermost)
        streams = {
            each: n * share for each, n in flow.of_iteration(innermost).items() if each.path[0] not in own
        }
        _find_lanes(found, streams, innermost.range)
    return found


def _private(flow: Flow, loop: Loop) -> set[Variable]:
    judgement = flow.run.prover.judgement(loop)
    return {*judgement.private, *judgement.last}


def _volumes(counts: Streams, copies: dict[Variable, float]) -> dict[tuple[str, bool], tuple[float, float]]:
    """By array and direction, the bytes of one launch: those that are used, and those in their sectors."""
    shapes: dict[tuple[str, bool], dict[object, dict[object, tuple[float, float]]]] = defaultdict(
        lambda: defaultdict(dict)
    )
    grid = max((each.elements for each in counts if not _is_computed(each)), default=math.inf)
    for stream, count in counts.items():
        elements = min(stream.elements, grid if _is_computed(stream) else math.inf)
        size = min(elements * copies.get(stream.path[0], 1), count) * stream.bytes
        is_scattered = any(each.form in ("point", "gathered") for each in stream.by_stride[:1])
        waste = max(1, SECTOR_BYTES / stream.bytes) if is_scattered else 1
        # Neighbours in a stencil overlap. Slices at different fixed subscripts do not.
        points = tuple(each.form == "point" for each in stream.stretches)
        fixed = tuple(each.start for each in stream.stretches if each.form == "point")
        slices = shapes[stream.key, stream.is_write][points]
        slices[fixed] = max(slices.get(fixed, (0, 0)), (size, size * waste))
    return {
        key: max((sum(s for s, _ in own.values()), sum(m for _, m in own.values())) for own in each.values())
        for key, each in shapes.items()
    }


def _find_lanes(found: Traffic, streams: Streams, over: Range) -> None:
    """Threads go along the last shared loop, unless an inner one runs along more of the first subscripts."""
    along = across = inner = lanes = 0.0
    for stream, count in streams.items():
        if not (stretches := stream.by_stride):
            continue
        if stretches[0].is_spread and stretches[0].size >= FEWEST_LANES:
            inner, lanes = inner + count, lanes + count * min(_spread(stream), MOST_LANES)
        elif _is_contiguous(stretches[0], over):
            along += count
        elif any(
            each.is_opaque or (each.start and each.start.latest >= over.counter.born) for each in stretches
        ):
            across += count
    found.has_inner_lanes = inner > along
    found.strided = along if found.has_inner_lanes else inner + across
    if found.has_inner_lanes:
        found.width *= lanes / inner


def _spread(stream: Stream) -> float:
    """Its elements along the leading subscripts that parallel loops run over."""
    leading = itertools.takewhile(lambda each: each.is_spread, stream.by_stride)
    return math.prod(each.size for each in leading)


def _is_computed(stream: Stream) -> bool:
    """An upwind or clamped subscript stays near the loop's index, so it reaches no further than the rest."""
    return any(each.form == "computed" for each in stream.stretches)


def _is_contiguous(stretch: Stretch, over: Range) -> bool:
    if stretch.start is None:
        return False
    parts = linear(stretch.start, over.counter)
    return parts[0].constant in (1, -1) if parts else not is_gathered(stretch.start)
