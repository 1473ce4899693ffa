"""What a comparison under `agree: auto` could not see, although no point failed."""

from collections.abc import Mapping

from perfsweep.fields.conventions import is_coordinate
from perfsweep.fields.differences import Tally
from perfsweep.fields.evidence import Outcome
from perfsweep.fields.reach import is_noise
from perfsweep.fields.spread import MANY_POINTS, Spread
from perfsweep.fields.tolerance import Derived
from perfsweep.phrases import listed

_HIDDEN = "rounding alone makes differences nearly as large as the values."
#: Noise below this size is a residual, such as a drift of mass, and not a state that chaos has scrambled.
_TINY = 1e-10
#: So is noise whose size depends this much on the rounding mode: with many values, and with few.
_BIAS, _BIAS_OF_FEW = 2, 10


def find_blindness(
    tallies: Mapping[str, Tally], spreads: Mapping[str, Spread], derived: Mapping[str, Derived], source: str
) -> Outcome:
    """Unjudged if a variable differs, and no step shows it to be like the reference's."""
    within = f" in {source}" if source else ""
    differing = [name for name, tally in tallies.items() if tally.errors.any()]
    blind = [name for name in differing if not _is_confirmed(tallies[name], derived[name])]
    residuals = [name for name in blind if _is_residual(tallies[name], spreads[name], derived[name])]
    if any(
        name not in blind and not is_coordinate(name, each.variable.first) for name, each in tallies.items()
    ):
        blind = [name for name in blind if name not in residuals]
    if never := [name for name in blind if derived[name].hidden[-1]]:
        start = " after its first step" if not derived[never[0]].hidden[0] else ""
        other = "list it under `ignore`" if source else "give `agree` an `atol`"
        return Outcome(
            unjudged=f"Nothing can be judged of {listed(never)}{within}{start}: {_HIDDEN} "
            f"Shorten the run, or write earlier steps too. If it is only noise or a checksum, {other}."
        )
    if blind:
        largest = tallies[blind[0]].errors.max()
        return Outcome(
            unjudged=f"The difference in {listed(blind)}{within} is up to {largest:.3g}, "
            "which may or may not be rounding. Write more digits or earlier steps, or shorten the run."
        )
    notes = []
    starts = {
        name: int(derived[name].hidden.argmax())
        for name in differing
        if derived[name].hidden[-1] and name not in residuals
    }
    if later := sorted(starts, key=starts.__getitem__):
        when = tallies[later[0]].variable.when(starts[later[0]]) or "the start"
        notes.append(f"From {when} on, nothing can be judged of {later[0]}{within} but its range: {_HIDDEN}")
        if later[1:]:
            notes[0] += f" The same holds for {listed(later[1:])} by step {starts[later[-1]] + 1}."
    if residuals:
        notes.append(f"Nothing can be judged of {listed(residuals)}{within}, but that it is rounding noise.")
    return Outcome(notes=notes)


def _is_confirmed(tally: Tally, derived: Derived) -> bool:
    """The first of several steps does not count, since it is often the initial state."""
    is_close = tally.errors <= derived.close
    if tally.variable.first.points < MANY_POINTS:
        # Under chaos, a few points come close by chance.
        is_close &= ~derived.hidden
    if is_close.all() or (tally.errors <= derived.floor).all():
        return True
    return bool((is_close & (derived.sizes > 0))[1:].any())


def _is_residual(tally: Tally, spread: Spread, derived: Derived) -> bool:
    if not (is_noise(derived) and spread.lows) or tally.variable.first.precision.is_integer:
        return False
    sizes = [max(-low, high) for low, high in zip(spread.lows, spread.highs, strict=True)]
    has_many = tally.variable.steps * tally.variable.first.points >= MANY_POINTS
    return max(sizes) < _TINY or max(sizes) >= min(sizes) * (_BIAS if has_many else _BIAS_OF_FEW)
