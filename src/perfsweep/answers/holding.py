"""Holds the runs of one group to their references."""

import dataclasses
from collections.abc import Collection

from perfsweep.answers.check import Check, Fault, Match, Reference
from perfsweep.answers.references import Keeper
from perfsweep.answers.status import condemn
from perfsweep.collect.run import Run
from perfsweep.plan.baselines import BASELINE_SETUP

_DAMAGED = "Files of its reference were deleted, so the present answer has taken its place."


class Holder:
    """`followed` is the holder of the group whose answer this one must give too. It has had its turn."""

    def __init__(self, keeper: Keeper, checks: list[Check], followed: "Holder | None") -> None:
        self.keeper, self.runs, self.checks, self.followed = keeper, keeper.runs, checks, followed
        #: By check, the reference and the run that gave it, if that is a present one.
        self.references: dict[Check, tuple[Reference, Run | None]] = {}

    def accept(self, chosen: Collection[str]) -> None:
        """A group that agrees with the one it follows goes on following it."""
        run = next((run for run in self.runs if run.id in chosen), None)
        if run is None or run.status != "ok" or not self.checks:
            return
        if not self._repeats_disagree(run, self.checks):
            self.keeper.drop()
            found = {check: self._find(check) for check in self.checks}
            if any(not each or _worst(check, run, each[0]).fault for check, each in found.items()):
                self.keeper.keep(run, accepted=True)

    def hold(self) -> None:
        for check in self.checks:
            if found := self._find(check):
                self._hold_all(check, *found)
        if new := [check for check in self.checks if check not in self.references]:
            self._adopt(new)
        self.keeper.keep_rounding()
        for run in self.runs:
            run.accepted, run.compared = self.keeper.accepted, [check.name for check in self.checks]
            for past in run.history:
                past.differs = any(
                    check.is_in(Reference(past.output, "")) and check.compare(past.output, reference).fault
                    for check, (reference, _) in self.references.items()
                    if past.output
                )

    def _find(self, check: Check) -> tuple[Reference, Run | None] | None:
        followed = None if self.keeper.accepted else self.followed
        found = followed and (followed._find(check) or followed._offer(check))
        if not found and (kept := self.keeper.find(check)):
            found = kept, self.keeper.source_of(kept)
        return (self._with_rounding(check, found[0]), found[1]) if found else None

    def _offer(self, check: Check) -> tuple[Reference, Run] | None:
        """For a check that only a follower has."""
        run = next((run for run in self.runs if run.status == "ok"), None)
        reference = run and Reference(run.outputs[0], run.id, self.keeper.group.variants[0].figures)
        return (reference, run) if run and reference and check.is_in(reference) else None

    def _with_rounding(self, check: Check, reference: Reference) -> Reference:
        if check.name not in self.keeper.group.variants[0].derived_tolerances:
            return reference
        return dataclasses.replace(reference, rounded=reference.rounded or self.keeper.rounded(check))

    def _adopt(self, checks: list[Check]) -> None:
        """Where the first variant has no answer yet, another stands in for it, and is not kept."""
        first = self.runs[0]
        for run in self.runs:
            if run.status != "ok":
                continue
            if fault := self._repeats_disagree(run, checks):
                condemn(
                    run,
                    Fault(f"Its own repeats disagree, so it cannot be a reference. {fault.reason}"),
                    run.outputs[0],
                )
                continue
            if run is first or run.setup == first.setup == BASELINE_SETUP:
                run.warnings += [_DAMAGED] * self.keeper.is_damaged
                self.keeper.keep(run)
            for check in checks:
                self._hold_all(check, self._with_rounding(check, Reference(run.outputs[0], run.id)), run)
            return

    def _repeats_disagree(self, run: Run, checks: list[Check]) -> Fault | None:
        first = Reference(run.outputs[0], "its first repeat")
        matches = (_worst(check, run, self._with_rounding(check, first)) for check in checks)
        return next((match.fault for match in matches if match.fault), None)

    def _hold_all(self, check: Check, reference: Reference, source: Run | None) -> None:
        self.references[check] = reference, source
        for run in self.runs:
            if run.status == "ok":
                match = _worst(check, run, reference, run is source)
                if match.fault:
                    self._condemn(run, check, match.fault, source)
                elif match.unjudged:
                    run.unchecked = self.keeper.why_not_rounded() or match.unjudged
                    run.warnings += {run.unchecked} - {*run.warnings}
                elif run is not source:
                    _credit(run, check)
                    if source and source.setup != BASELINE_SETUP:
                        # Without a baseline, two runs that agree vouch for each other.
                        _credit(source, check)
                run.evidence += match.evidence
                run.answer_notes += match.notes

    def _condemn(self, run: Run, check: Check, fault: Fault, source: Run | None) -> None:
        if self._repeats_disagree(run, [check]):
            step = " Its own repeats disagree too, as after a race or with an uninitialised value."
        elif any(each is source or each.agreed for each in self.runs[:1] if each is not run):
            step = ""
        else:
            step = f" If the change was meant to alter the answer, run `perfsweep accept {run.experiment}`."
        if check.name in run.figures:
            run.figures[check.name].agrees = False
        condemn(run, Fault(fault.reason + step, fault.file), run.outputs[0])


def _worst(check: Check, run: Run, reference: Reference, is_source: bool = True) -> Match:
    """Of its repeats. A variant that shares the reference's executions is still compared with them."""
    outputs = [each for each in run.outputs if not is_source or each.started != reference.output.started]
    found = Match()
    for output in outputs:
        match = check.compare(output, reference)
        if match.fault:
            return match
        found = match if output is outputs[0] or match.unjudged else found
    return found


def _credit(run: Run, check: Check) -> None:
    if check.name not in run.agreed:
        run.agreed.append(check.name)
        run.checks_passed += 1
    if check.name in run.figures:
        run.figures[check.name].agrees = True
