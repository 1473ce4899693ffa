"""Holds one answer to another, under a given or a derived tolerance."""

import dataclasses
import math
from collections.abc import Callable, Mapping

import numpy as np

from perfsweep.fields.answer import Answer
from perfsweep.fields.arrays import Array
from perfsweep.fields.blindness import find_blindness
from perfsweep.fields.conventions import is_coordinate
from perfsweep.fields.differences import Tally
from perfsweep.fields.evidence import WHOSE, Outcome
from perfsweep.fields.pictures import evidence_of
from perfsweep.fields.reach import find_excursion
from perfsweep.fields.restating import OtherMeaning, restated
from perfsweep.fields.splits import is_rearranged, not_placed
from perfsweep.fields.spread import Spread, measure_spread
from perfsweep.fields.structure import find_mismatch
from perfsweep.fields.tolerance import derive
from perfsweep.fields.wording import describe_failure
from perfsweep.phrases import listed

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
        return self._compare(lambda each: each._within(tolerance))

    def within_spread(self, spreads: Mapping[str, Spread] | None) -> Outcome:
        """None if there are no runs with other rounding."""
        return self._compare(lambda each: each._within_spread(spreads or {}))

    def _compare(self, judge: Callable[["Comparison"], Outcome]) -> Outcome:
        """What may depend on the split into tiles is compared last, and cannot make the answer wrong."""
        try:
            ours = restated(self.ours, self.theirs)
        except OtherMeaning as error:
            return Outcome(str(error))
        shared = [name for name in self.theirs.variables if name in ours.variables]
        unplaced = {
            name
            for name in shared
            if ours.variables[name].first.split != self.theirs.variables[name].first.split
        }
        if len(ours.sheets) != len(self.theirs.sheets):
            unplaced = set()

        def judged(own: Answer, is_wanted: Callable[[str], bool]) -> Outcome:
            own, other = (
                each.changed(lambda name, array: array if is_wanted(name) else None)
                for each in (own, self.theirs)
            )
            return find_mismatch(own, other, self.source) or judge(Comparison(own, other, self.source))

        outcome = judged(ours, lambda name: name not in unplaced)
        if outcome.fault or outcome.unjudged:
            return outcome
        faced = {name for name in shared if ours.variables[name].first.other_copy} - unplaced
        if unplaced and (doubt := judged(ours, unplaced.__contains__)).fault + doubt.unjudged:
            unjudged = (
                f"The tiles of {self.source} are not those of {WHOSE}, and each has values of its own for "
                f"{listed(sorted(unplaced))}. Give each axis a coordinate variable, or use `ignore`."
            )
        elif faced and (doubt := judged(ours.changed(_other_copy), faced.__contains__)).fault:
            unjudged = (
                f"Two tiles disagree about a face that they share, and only one is right. {doubt.fault} "
                "Exchange the halos before writing them, or leave that face out."
            )
        elif extra := [
            name
            for name, each in ours.variables.items()
            if name not in shared and not is_coordinate(name, each.first)
        ]:
            unjudged = (
                f"There is nothing in {WHOSE} to compare {listed(extra)} in {self.source} with. "
                "If it is a new output, run `perfsweep accept`. Otherwise list it under `ignore`."
            )
        else:
            return outcome
        return dataclasses.replace(outcome, unjudged=unjudged)

    def _within(self, tolerance: Mapping[str, float]) -> Outcome:
        tallies = {}
        for name, variable in self.theirs.variables.items():
            atol, rtol = float(tolerance.get("atol", 0)), float(tolerance.get("rtol", 0))
            arrays = self.ours.variables[name].first, variable.first
            if any(each.is_verbatim for each in arrays):
                atol = rtol = 0
            # A file's `rtol` allows for the rounding of its reals. A figure's was given for that one number.
            elif self.source and all(each.precision.is_integer for each in arrays):
                rtol = 0
            tallies[name] = Tally(variable, np.full(variable.steps, atol), rtol)
        return self._judge(self._tally(tallies), is_derived=False)

    def _within_spread(self, measured: Mapping[str, Spread]) -> Outcome:
        variables, spreads = self.theirs.variables, measured
        if variables.keys() - measured.keys():
            spreads = {**measure_spread(self.theirs, []), **measured}
        derived = {
            name: derive(spreads[name], each, self.ours.variables[name].first.precision)
            for name, each in variables.items()
        }
        tallies = self._tally(
            {name: Tally(each, derived[name].atol, derived=derived[name]) for name, each in variables.items()}
        )
        outcome = self._judge(tallies, is_derived=True)
        has_moved = any(any(spread.widths) or any(spread.unmatched) for spread in measured.values())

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
        if outcome.fault or outcome.unjudged:
            return outcome
        for name in (name for name, tally in tallies.items() if tally.errors.any() or tally.unmatched.any()):
            if found_outside := find_excursion(self.ours.variables[name], spreads[name], derived[name]):
                step, words = found_outside
                evidence = evidence_of(tallies[name], self.ours.variables[name], self.source)
                failed = dataclasses.replace(evidence, first_failure=step + 1)
                return Outcome(f"{self._subject(name)} {words}", evidence=[failed])
        return dataclasses.replace(
            find_blindness(tallies, spreads, derived, self.source), evidence=outcome.evidence
        )

    def _tally(self, tallies: dict[str, Tally]) -> dict[str, Tally]:
        for variable, index in self.theirs.in_file_order():
            tallies[variable.name].add(self.ours.variables[variable.name].parts[index], variable.parts[index])
        return tallies

    def _subject(self, name: str) -> str:
        return f"In {self.source}, {name}" if self.source else f"The figure {name}"

    def _judge(self, tallies: dict[str, Tally], is_derived: bool) -> Outcome:
        differing = sorted((each for each in tallies.values() if each.size is not None), key=_urgency)
        if not differing:
            return Outcome()
        tally, ours = differing[0], self.ours.variables[differing[0].variable.name]
        if is_rearranged(tally, ours):
            return not_placed(self.source)
        evidence = [evidence_of(tally, ours, self.source)]
        if not tally.first:
            return Outcome(evidence=evidence)
        fault = describe_failure(tally, ours, self._subject(ours.name), is_derived)
        if others := [each.variable.name for each in differing[1:] if each.first]:
            fault += f" It also fails in {listed(others, 4)}."
        return Outcome(fault, evidence=evidence)


def _other_copy(name: str, array: Array) -> Array:
    return dataclasses.replace(array, read=array.other_copy or array.read)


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
