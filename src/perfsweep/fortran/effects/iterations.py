"""The effects of all iterations of a loop, from those of one."""

from perfsweep.fortran.effects.effects import Access, Effects, Seen
from perfsweep.fortran.effects.facts import Facts, at_most, older
from perfsweep.fortran.effects.polynomials import ONE, Poly, linear
from perfsweep.fortran.effects.regions import Box, Range, Span, Spans, widened
from perfsweep.fortran.effects.tree import Loop
from perfsweep.fortran.names.code import Jump


def leaving_jumps(loop: Loop) -> list[Jump]:
    jumps = loop.body.effects.jumps
    return [each for each in jumps if not (each.word == "cycle" and each.target is loop.statement)]


def all_iterations(loop: Loop, over: Range, outside: Facts) -> Effects:
    """`outside` is what holds around the loop."""
    body, whole = loop.body.effects, Effects()
    is_complete = not leaving_jumps(loop) and over.high is not None
    for own in body.accesses.values():
        for access, (statement, facts) in own.items():
            seen = Seen(statement, older(facts, over.counter.born) if access.is_exposed else facts)
            spans = tuple([widened(span, over) for span in access.spans])
            if access.is_exposed and (edge := _edge(access, facts, loop, over)):
                whole.merge(access._replace(spans=edge, role="edge"), seen)
                access = access._replace(is_exposed=False)
            whole.merge(access if spans == access.spans else access._replace(spans=spans), seen)
    for path, boxes in body.written.items() if is_complete else ():
        for box in filter(None, (_swept(each, loop, over, outside) for each in boxes)):
            whole.surely(path, box)
    jumps = tuple(each for each in body.jumps if each.target is not loop.statement)
    whole.take_rest(Effects(obstacles=body.obstacles, jumps=jumps, unseen=body.unseen))
    return whole


def _swept(box: Box, loop: Loop, over: Range, outside: Facts) -> Box | None:
    """What the loop surely writes, if each iteration writes the box."""
    born, steady = over.counter.born, older(box.facts, over.counter.born)
    moving = [d for d, span in enumerate(box.spans) if span.latest >= born]
    if len(moving) > 1 or not box.facts - steady <= loop.body.facts:
        return None
    extents = tuple(each if each.latest < born else Span() for each in box.extents)
    if not moving:
        return Box(box.spans, extents, steady)
    (d,) = moving
    low, high = (end and linear(end, over.counter) for end in box.spans[d])
    if not (low and high and low[0] is high[0]):
        return None
    slope, width = low[0], high[1] - low[1] + 1
    if width is not slope and width is not -slope and not (slope.constant in (1, -1) and at_most(ONE, width)):
        return None
    span = widened(box.spans[d], over)
    if not (span.low and span.high):
        return None
    # Where one element follows each index, a loop that does not run leaves an empty span by itself.
    if box.spans[d].is_point and over.stride is None:
        steady -= loop.body.facts - outside
    return Box((*box.spans[:d], span, *box.spans[d + 1 :]), extents, steady)


def _edge(read: Access, facts: Facts, loop: Loop, over: Range) -> Spans | None:
    """In a recurrence, all that is read from before the loop lies just outside its first iteration."""
    moving = [d for d, span in enumerate(read.spans) if span.latest >= over.counter.born]
    boxes = loop.body.effects.written.get(read.path)
    if not boxes or len(moving) != 1 or loop.form != "do" or over.stride or read.role:
        return None
    (d,) = moving
    first, _, step = loop.bounds
    for box in boxes:
        ours, theirs = read.spans[d], box.spans[d]
        is_in_each = box.facts - older(box.facts, over.counter.born) <= loop.body.facts
        if not (is_in_each and ours.is_point and theirs.is_point and ours.low and theirs.low):
            continue
        lag, written = ((theirs.low - ours.low) * step).constant, linear(theirs.low, over.counter)
        earlier = (*read.spans[:d], theirs, *read.spans[d + 1 :])
        is_steady = all(span.latest < over.counter.born for span in (*box.spans[:d], *box.spans[d + 1 :]))
        if (
            lag
            and lag > 0
            and written
            and written[0] is ONE
            and is_steady
            and box.covers(earlier, older(facts, over.counter.born) | loop.body.facts)
        ):
            return (*read.spans[:d], _before(first + written[1], lag, step), *read.spans[d + 1 :])
    return None


def _before(start: Poly, lag: int, step: Poly) -> Span:
    return Span(start - lag, start - 1) if step is ONE else Span(start + 1, start + lag)
