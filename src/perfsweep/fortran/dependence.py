"""Whether a loop's iterations can run at the same time. What cannot be proved independent is not parallel."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from perfsweep.fortran.effects import Effects, Obstacle, Parallel, Span, Use, prefixes
from perfsweep.fortran.polynomials import ONE, Atom, Poly, at_least

#: The sizes of the parts that a loop writes and reads are estimates, and may differ by a halo.
_NEARLY_ALL = 0.8


@dataclass
class Judgement:
    obstacles: list[Obstacle] = field(default_factory=list)
    #: By key, the operator.
    reductions: dict[str, str] = field(default_factory=dict)
    #: By key, where each variable is written that every iteration needs its own copy of.
    private: dict[str, Obstacle] = field(default_factory=dict)
    #: The scalars among those that every iteration writes, so that the last value is known.
    always_written: set[str] = field(default_factory=set)
    #: Those that the loop also reads.
    temporaries: set[str] = field(default_factory=set)
    #: The arrays among the temporaries.
    scratch: set[str] = field(default_factory=set)

    @property
    def verdict(self) -> Parallel:
        verdicts = {each.verdict for each in self.obstacles}
        return "no" if "no" in verdicts else "unknown" if verdicts else "yes"

    def make_private(self, uses: list[Use], where: Obstacle, is_surely_written: bool) -> None:
        writes = [use for use in uses if use.writes]
        key, is_scalar = uses[0].place.key, not uses[0].place.spans
        self.private[key] = where
        if is_scalar and (is_surely_written or all(use.operator == "index" for use in writes)):
            self.always_written.add(key)
        if len(writes) < len(uses):
            self.temporaries.add(key)
            self.scratch.update([key] * (not is_scalar))

    def settle(self, is_read_later: Callable[[str], bool], is_local: Callable[[str], bool]) -> None:
        """Once it is known what the rest of the routine reads."""
        for key, where in self.private.items():
            if key in self.always_written or where.unless:
                continue
            if key in self.scratch and (is_read_later(key) or not is_local(key)):
                why = f"`{name_of(key)}` could be private, unless its values are needed after the loop"
                self.obstacles.append(where._replace(verdict="unknown", why=why, unless="it is scratch"))
            elif is_read_later(key) or not (is_local(key) or key in self.temporaries):
                self.obstacles.append(
                    where._replace(why=f"several iterations write the same `{name_of(key)}`")
                )
            elif not is_local(key):
                why = f"`{name_of(key)}` could be private, unless it is read after the routine returns"
                self.obstacles.append(where._replace(verdict="unknown", why=why))


def name_of(key: str) -> str:
    return key.rpartition("::")[2]


def judge(body: Effects, index: Atom, step: Poly) -> Judgement:
    """`body` is one iteration, in terms of `index`. `step` is known not to be zero."""
    found, groups = Judgement([*body.obstacles]), body.by_key()
    holding: dict[str, list[Use]] = {}
    for key, uses in groups.items():
        for prefix in prefixes(key)[1:]:
            holding.setdefault(prefix, []).extend(uses)
    shared = [uses[0] for uses in groups.values() if uses[0].place.sharing]
    for key, own in groups.items():
        writes = [use for use in own if use.writes]
        if not writes:
            continue
        where = Obstacle("no", "", *body.uses[writes[0]][1:])
        uses = [
            *own,
            *holding.get(key, []),
            *(use for each in prefixes(key)[1:] for use in groups.get(each, [])),
        ]
        if alias := next((use for use in shared if _may_alias(writes[0], use)), None):
            why = "`{}` and `{}` may be the same memory".format(*sorted(map(name_of, (key, alias.place.key))))
            found.obstacles.append(where._replace(verdict="unknown", why=why, unless="pointers differ"))
        clashes = [pair for pair in itertools.product(writes, uses) if not _apart(*pair, index, step)]
        if not clashes or "unseen" in {use.operator for use in writes}:
            continue
        operators = {use.operator for use in uses}
        is_fixed = all(
            s.is_point and s.low and s.low.latest < index.born for u in uses for s in u.place.spans
        )
        if is_fixed and len(operators) == 1 and operators.isdisjoint({"", "index", "unseen"}):
            found.reductions[key] = writes[0].operator
        elif not any(use.is_exposed for use in uses):
            if _is_indirect(clashes[0], index) and len(writes) == len(uses):
                found.obstacles.append(_carried(clashes[0], where, index))
            else:
                found.make_private(uses, where, key in body.written)
        elif own == uses and _looks_like_scratch(own, index):
            why = f"`{name_of(key)}` could be private, if each iteration fills all of it that it reads"
            found.private[key] = where._replace(verdict="unknown", why=why, unless="it is scratch")
            found.obstacles.append(found.private[key])
        else:
            found.obstacles.append(_exposed(clashes, own, body, index))
    return found


def _looks_like_scratch(uses: list[Use], index: Atom) -> bool:
    """Each iteration has the same part of an array, and writes about as much of it as it then reads."""
    ends = (
        end for use in uses for span in use.place.spans for end in (span.low, span.high) if end is not None
    )
    if not uses[0].place.spans or any((split := end.split(index)) and split[0].constant != 0 for end in ends):
        return False
    dimensions = zip(*(use.place.spans for use in uses), strict=False)
    if any(
        all(span.is_point and span.low and not span.low.split(index) for span in each) for each in dimensions
    ):
        return False
    written = itertools.accumulate(use.place.elements * use.writes for use in uses)
    return all(
        size >= _NEARLY_ALL * use.place.elements
        for use, size in zip(uses, written, strict=True)
        if use.is_exposed
    )


def _exposed(clashes: list[tuple[Use, Use]], uses: list[Use], body: Effects, index: Atom) -> Obstacle:
    clash = min(clashes, key=lambda pair: (not pair[1].is_exposed, _is_shifted(pair, index)))
    where = Obstacle("no", "", *body.uses[clash[0]][1:])
    if uses[0].writes and not uses[0].place.spans:
        why = f"`{name_of(uses[0].place.key)}` is set only on some paths, so it may carry a value over"
        return where._replace(verdict="unknown", why=why)
    return _carried(clash, where, index)


def _carried(pair: tuple[Use, Use], where: Obstacle, index: Atom) -> Obstacle:
    name = name_of(pair[0].place.key)
    if _is_indirect(pair, index):
        return where._replace(verdict="unknown", why=f"the subscripts of `{name}` may repeat")
    if _is_shifted(pair, index):
        return where._replace(verdict="unknown", why=f"two parts of `{name}` may overlap")
    if not pair[1].is_exposed:
        return where._replace(why=f"several iterations write the same `{name}`")
    return where._replace(why=f"a recurrence in `{name}`")


def _is_indirect(pair: tuple[Use, Use], index: Atom) -> bool:
    def is_opaque(span: Span) -> bool:
        parts = [end.split(index) for end in (span.low, span.high) if end is not None]
        return span.is_opaque or not all(part and part[0].constant is not None for part in parts)

    return any(is_opaque(span) for use in pair for span in use.place.spans)


def _is_shifted(pair: tuple[Use, Use], index: Atom) -> bool:
    """By a distance that only the run knows, as a halo is from its source."""
    spans = zip(pair[0].place.spans, pair[1].place.spans, strict=False)
    gaps = (a.low - b.low for a, b in spans if a.is_point and b.is_point and a.low and b.low)
    return any(gap.constant is None and gap.latest < index.born for gap in gaps)


def _may_alias(one: Use, other: Use) -> bool:
    ours, theirs = one.place, other.place
    sharing = {ours.sharing, theirs.sharing}
    return (
        ours.key != theirs.key and "pointer" in sharing and "" not in sharing and ours.bytes == theirs.bytes
    )


def _apart(one: Use, other: Use, index: Atom, step: Poly) -> bool:
    """Whether no two iterations can meet, as one dimension proves."""
    return any(
        _spans_apart(a, b, index, step) for a, b in zip(one.place.spans, other.place.spans, strict=False)
    )


def _spans_apart(one: Span, other: Span, index: Atom, step: Poly) -> bool:
    def ends(end: Poly | None, upper: bool) -> list[tuple[Poly, Poly]]:
        return [
            part for bound in (end.bounds(upper) if end is not None else []) if (part := bound.split(index))
        ]

    sides = ends(one.low, False), ends(one.high, True), ends(other.low, False), ends(other.high, True)
    for (slope, low), (s1, high), (s2, other_low), (s3, other_high) in itertools.product(*sides):
        if not slope == s1 == s2 == s3:
            if one.is_point and other.is_point and _never_equal(slope, s2, low - other_low):
                return True
        elif slope.constant == 0:
            if at_least(other_low - high, 1) or at_least(low - other_high, 1):
                return True
        elif low == high == other_low == other_high:
            # A stride that is not a number could be zero, unless the language forbids that.
            if slope.constant or (slope.over(step).constant and step != ONE):
                return True
        elif low == high and other_low == other_high and _never_equal(slope, slope, low - other_low):
            return True
        else:
            gaps = high - other_low, other_high - low
            if any(all(at_least(stride - gap, 1) for gap in gaps) for stride in (slope, -slope)) and (
                (slope.constant is not None and all(at_least(gap, -abs(slope.constant)) for gap in gaps))
                or (low, high) == (other_low, other_high)
                or (high != low and low == other_low == other_high)
                or (other_high != other_low and low == high == other_low)
            ):
                return True
    return False


def _never_equal(slope: Poly, other_slope: Poly, offset: Poly) -> bool:
    if slope.constant is None or other_slope.constant is None or offset.constant is None:
        return False
    return offset.constant % (math.gcd(slope.constant, other_slope.constant) or 1) != 0
