"""Holds one answer to another, under a given or a derived tolerance."""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np

from perfsweep.fields.answer import Answer
from perfsweep.fields.conventions import is_coordinate
from perfsweep.fields.differences import Tally
from perfsweep.fields.evidence import WHOSE, Outcome
from perfsweep.fields.pictures import evidence_of
from perfsweep.fields.spread import Derived, Spread, derive, measure_spread
from perfsweep.fields.structure import find_mismatch
from perfsweep.fields.wording import describe_failure
from perfsweep.phrases import listed

#: A derived tolerance that is always a larger share of its variable than this is worth a note.
_COARSE = 0.005
_HIDDEN = "rounding alone makes differences nearly as large as the values."
_SHARPEN = "More digits or earlier steps in the output would show smaller ones."
_GIVE_ONE = "give `agree` a tolerance, as in {rtol: 1e-10}"
_NOT_RUN = (
    f"There are no runs with other rounding to derive a tolerance from. Run the study again, or {_GIVE_ONE}."
)
_NO_EFFECT = (
    "Other rounding modes changed nothing, as with a static binary or a program that sets the mode itself. "
    f"Link it dynamically, or {_GIVE_ONE}."
)


class Comparison:
    """`source` names the files, and is empty for a figure."""

    def __init__(self, ours: Answer, theirs: Answer, source: str) -> None:
        self.ours, self.theirs, self.source = ours, theirs, source

    def within(self, tolerance: Mapping[str, float]) -> Outcome:
        atol, rtol = float(tolerance.get("atol", 0)), float(tolerance.get("rtol", 0))
        return find_mismatch(self.ours, self.theirs, self.source) or self._judge(
            self._tally(
                {
                    name: Tally(each, np.full(each.steps, atol), rtol)
                    for name, each in self.theirs.variables.items()
                }
            ),
            is_derived=False,
        )

    def within_spread(self, spreads: Mapping[str, Spread] | None) -> Outcome:
        """None if there are no runs with other rounding."""
        if mismatch := find_mismatch(self.ours, self.theirs, self.source):
            return mismatch
        variables, measured = self.theirs.variables, spreads or {}
        known = (
            {**measure_spread(self.theirs, []), **measured}
            if variables.keys() - measured.keys()
            else measured
        )
        derived = {
            name: derive(known[name], each, self.ours.variables[name].first.precision)
            for name, each in variables.items()
        }
        tallies = self._tally({name: Tally(each, derived[name].atol) for name, each in variables.items()})
        outcome = self._judge(tallies, is_derived=True)
        has_moved = any(any(spread.widths) for spread in measured.values())

        def is_sure(name: str) -> bool:
            """Whether rounding cannot be why it fails."""
            first = tallies[name].first
            is_measured = name in measured and (has_moved or measured[name].is_exact)
            return first is not None and (is_measured or math.isinf(first.error))

        if outcome.fault and not any(map(is_sure, tallies)):
            name, tally = next(entry for entry in tallies.items() if entry[1].first)
            found = f"{self._subject(name)} differs from {WHOSE} by up to {tally.errors.max():.3g}"
            cause = _NO_EFFECT if name in measured else _NOT_RUN
            return Outcome(unjudged=f"{found}, which may or may not be rounding. {cause}")
        return outcome if outcome.fault else self._with_limits(outcome, derived)

    def _tally(self, tallies: dict[str, Tally]) -> dict[str, Tally]:
        for variable, index in self.theirs.in_file_order():
            tallies[variable.name].add(self.ours.variables[variable.name].parts[index], variable.parts[index])
        return tallies

    def _subject(self, name: str) -> str:
        return f"In {self.source}, {name}" if self.source else f"The figure {name}"

    def _judge(self, tallies: dict[str, Tally], is_derived: bool) -> Outcome:
        extra = [name for name in self.ours.variables if name not in tallies]
        notes = [
            f"{listed(extra)} in {self.source} could not be compared, being absent from {WHOSE}."
        ] * bool(extra)
        if not (
            differing := sorted((each for each in tallies.values() if each.size is not None), key=_urgency)
        ):
            return Outcome(notes=notes)
        tally, ours = differing[0], self.ours.variables[differing[0].variable.name]
        evidence = [evidence_of(tally, ours, self.source)]
        if not tally.first:
            return Outcome(notes=notes, evidence=evidence)
        fault = describe_failure(tally, ours, self._subject(ours.name), is_derived)
        if others := [each.variable.name for each in differing[1:] if each.first]:
            fault += f" It also fails in {listed(others, 4)}."
        return Outcome(fault, notes=notes, evidence=evidence)

    def _with_limits(self, outcome: Outcome, derived: dict[str, Derived]) -> Outcome:
        """Adds what the derived tolerances cannot see."""
        variables, notes = self.theirs.variables, []
        telling = [name for name, each in variables.items() if not is_coordinate(name, each.first)] or [
            *variables
        ]
        within = f" in {self.source}" if self.source else ""
        # Equality to the last bit needs no tolerance.
        if outcome.evidence and all(derived[name].hidden.all() for name in telling):
            return dataclasses.replace(
                outcome,
                unjudged=f"Nothing can be judged of {listed(telling)}{within}: {_HIDDEN} "
                "Shorten the run, or write earlier steps too.",
            )
        starts = {name: int(each.hidden.argmax()) for name, each in derived.items() if each.hidden.any()}
        if never := [name for name in starts if derived[name].hidden.all()]:
            notes.append(f"Nothing can be judged of {listed(never)}{within}: {_HIDDEN}")
        if later := sorted((name for name in starts if name not in never), key=starts.__getitem__):
            step, last = starts[later[0]], max(starts[name] for name in later)
            since = f"From {variables[later[0]].when(step)} on, nothing can be judged of {later[0]}{within}"
            rest = f" By step {last + 1} the same holds for {listed(later[1:])}." * (len(later) > 1)
            notes.insert(0, f"{since}: {_HIDDEN}{rest}")
        if coarse := [name for name in telling if derived[name].coarseness > _COARSE]:
            share = max(derived[name].coarseness for name in coarse)
            notes.append(f"An error of up to {share:.0%} in {listed(coarse)}{within} would pass. {_SHARPEN}")
        return dataclasses.replace(outcome, notes=[*notes, *outcome.notes])


def _urgency(tally: Tally) -> tuple[float, bool, float]:
    """The first to fail, and among those the furthest off. Of those that pass, the nearest to failing."""
    variable = tally.variable
    with np.errstate(all="ignore"):
        shares = np.nan_to_num(tally.errors / tally.allowed, nan=0.0, posinf=np.inf)
    if not tally.first:
        return math.inf, is_coordinate(variable.name, variable.first), -float(shares.max())
    step = tally.first.step
    off = shares[step] if tally.allowed[step] > 0 else tally.errors[step] / (tally.size or 1)
    return step, is_coordinate(variable.name, variable.first), -float(off)
