"""Says why two accesses keep a loop from being parallel, and on which condition they would not."""

from perfsweep.fortran.effects.dependence import run_time_difference
from perfsweep.fortran.effects.effects import Access, Condition, Parallel
from perfsweep.fortran.effects.polynomials import ZERO, Atom, Poly, linear
from perfsweep.fortran.effects.regions import Range
from perfsweep.fortran.names.entities import name_of

#: A write, and an access that may touch the same element in another iteration.
Clash = tuple[Access, Access]
_SYMBOLS = ("/", "**")


def differing_subscripts(clashes: list[Clash], loop: Range) -> list[Condition] | None:
    """As time levels do, which differ only at run time. None unless that settles every clash."""
    texts = []
    for write, other in clashes:
        pair = run_time_difference(write.spans, other.spans, loop)
        names = sorted(spelled(each) or "" for each in pair or ())
        if not (names and all(names)):
            return None
        texts.append("`{}` differs from `{}`".format(*names[:: -1 if names[0][0].isdecimal() else 1]))
    return [Condition("subscripts differ", text) for text in dict.fromkeys(texts)]


def distinct_indices(clashes: list[Clash], loop: Range) -> Condition | None:
    """Where all accesses go through the same element of one index array."""
    accesses = [each for clash in clashes for each in clash]
    for spans in zip(*(each.spans for each in accesses), strict=False):
        element = spans[0].low.atom if len(set(spans)) == 1 and spans[0].is_point and spans[0].low else None
        if element and element.kind == "value" and element.born < loop.counter.born:
            slopes = [parts[0].constant for each in element.parts if (parts := linear(each, loop.counter))]
            if len(slopes) == len(element.parts) and any(slopes):
                return Condition("subscripts differ", f"no value of `{name_of(element.what)}` repeats")
    return None


def looks_like_scratch(accesses: list[Access], loop: Range) -> bool:
    """Each iteration has the same part of it, and writes something like each element before reading it."""
    for span in (span for each in accesses for span in each.spans):
        slopes = [linear(end, loop.counter) for end in span if end]
        if any(each and each[0] is not ZERO for each in slopes) or (span.is_point and not all(slopes)):
            return False
    return all(
        any(_is_like(write, read) for write in accesses[:place] if write.is_write)
        for place, read in enumerate(accesses)
        if read.is_exposed
    )


def carried(clash: Clash, loop: Range) -> tuple[Parallel, str]:
    (write, other), name = clash, name_of(clash[0].path)
    if "copy" in (write.role, other.role):
        return "unknown", f"`{name}` is copied for a call, unless it is contiguous"
    if is_indirect(clash, loop):
        return "unknown", f"the subscripts of `{name}` may repeat"
    if is_shifted(clash, loop):
        return "unknown", f"two parts of `{name}` may overlap"
    return (
        "no",
        f"a recurrence in `{name}`" if other.is_exposed else f"several iterations write the same `{name}`",
    )


def is_indirect(clash: Clash, loop: Range) -> bool:
    """Whether a subscript follows the index in a way that is not linear."""
    for span in (span for each in clash for span in each.spans):
        slopes = [end and linear(end, loop.counter) for end in span]
        if not all(each and each[0].constant is not None for each in slopes):
            return True
    return False


def is_shifted(clash: Clash, loop: Range) -> bool:
    """By a distance that only the run knows, as a halo is from its source."""
    spans = zip(clash[0].spans, clash[1].spans, strict=False)
    gaps = (a.low - b.low for a, b in spans if a.is_point and b.is_point and a.low and b.low)
    return any(gap.terms and gap.latest < loop.counter.born for gap in gaps)


def spelled(poly: Poly) -> str | None:
    """As Fortran. None if it holds a value that has no name."""
    text = ""
    for atoms, factor in sorted(poly.terms, key=lambda term: (term[1] < 0, term[0][0].serial)):
        words = [_spelled_atom(each) or "" for each in atoms]
        if not all(words):
            return None
        text += ("-" if factor < 0 else "+") + "*".join(
            words if abs(factor) == 1 else [str(abs(factor)), *words]
        )
    return (text + (f"{poly.offset:+}" if poly.offset or not text else "")).removeprefix("+")


def _spelled_atom(atom: Atom) -> str | None:
    parts = [spelled(each) or "" for each in atom.parts]
    if not all(parts):
        return None
    if atom.kind == "index":
        return str(atom.what) if atom.what else None
    if atom.kind == "function" and atom.what in _SYMBOLS:
        return str(atom.what).join(f"({each})" for each in parts)
    if atom.kind == "function" and atom.what.isidentifier():
        return f"{atom.what}({','.join(parts)})"
    if atom.kind != "value" or atom.what[-1].described:
        return None
    return name_of(atom.what) + (f"({','.join(parts)})" if parts else "")


def _is_like(write: Access, read: Access) -> bool:
    if write.path != read.path[: len(write.path)]:
        return False
    return all(
        not ours.is_point or ours == theirs for ours, theirs in zip(write.spans, read.spans, strict=False)
    )
