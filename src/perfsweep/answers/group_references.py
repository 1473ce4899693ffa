"""Finds the reference that a group's answers are held to, and keeps the first right one."""

import dataclasses

from perfsweep.answers.check import Check, Reference, Rounded
from perfsweep.collect.printed import Output
from perfsweep.collect.run import Run
from perfsweep.execute.attempts import now
from perfsweep.plan.baselines import Group
from perfsweep.plan.last_right import RightBuilds
from perfsweep.store.plan import VariantPlan
from perfsweep.store.records import OUTCOME, ROUNDING_MODES, Kept
from perfsweep.store.references import ANSWER, References, Stored


class GroupReferences:
    """For one group. `runs` are its own, in its order."""

    def __init__(
        self, group: Group, runs: list[Run], plans: list[VariantPlan], right_builds: RightBuilds
    ) -> None:
        self.group, self.runs, self.plans = group, runs, plans
        self.right_builds, self.progress = right_builds, right_builds.progress
        self.stored = References(self.progress.store)
        self.own = self.stored.serving(plans)
        #: When `perfsweep accept` made its reference, if it did.
        self.accepted = next(
            (each.record.started for each in self.stored.own(plans) if each.record.accepted), ""
        )

    def why_not_present(self, is_vouched_for: bool) -> str:
        """Why the present answer may not become a reference. Another check may have vouched for the code."""
        first, builds = self.plans[0], self.right_builds
        is_purged = self.stored.were_purged(self.plans)
        if not first.variant.role.vouches_for_code or (is_vouched_for and not is_purged):
            return ""
        right = builds.own(first) if is_purged else builds.last(first)
        if right and self.progress.built(first.timing.build) and builds.is_present(right, first):
            return ""
        step = f"If its answer is right, run `perfsweep accept {first.variant.experiment}`."
        if is_purged:
            cause = "Files of its reference were deleted, and no build that was right can write them again"
            return f"{cause}. {step}"
        if right:
            cause = "The code has changed, and the last build that was right cannot give this answer"
            return f"{cause}, so there is nothing to compare with. {step}"
        return ""

    def find(self, check: Check) -> Reference | None:
        """The oldest that has this answer."""
        kept = (self._reference(each) for each in self.own if not each.record.rounded)
        return next(filter(check.is_in, kept), None)

    def rounded(self, check: Check) -> Rounded | None:
        """As kept, so that a wrong edit cannot widen its own tolerance; or else from the present build."""
        for each in self.own:
            if check.name in each.record.rounded:
                ordinary, *directed = (self._output(each, name) for name in each.record.outputs)
                return Rounded(ordinary, directed)
        present = self._present_rounding()
        return Rounded(self.runs[0].answer.outputs[0], list(present.values())) if present else None

    def why_not_rounded(self, check: Check) -> str:
        is_derived = check.name in self.group.variants[0].answer.derived_tolerances
        for task in self.plans[0].tasks_of("rounding") if is_derived else []:
            if outcome := self.progress.executions(self.progress.folder(self.plans[0], task)).get(OUTCOME):
                again = "`perfsweep remeasure --profiler rounding` tries again."
                return (
                    ""
                    if outcome.ok
                    else f"The runs with other rounding failed. {outcome.record.reason} {again}"
                )
        return ""

    def keep(self, run: Run) -> None:
        self._keep(run, {ANSWER: run.answer.outputs[0]}, Kept("ok", now()))

    def replace(self, run: Run) -> None:
        """The new one is stored first, so that an interruption leaves no moment without a reference."""
        self.own, self.accepted = [], now()
        self._keep(run, {ANSWER: run.answer.outputs[0]}, Kept("ok", self.accepted, accepted=True))
        self.stored.drop(self.plans, sparing=next(iter(self.own), None))

    def keep_rounding(self) -> None:
        """Once the first variant has been found right."""
        names = self.group.variants[0].answer.derived_tolerances
        lacking = {*names} - {name for each in self.own for name in each.record.rounded}
        if lacking and (present := self._present_rounding()):
            outputs = {ANSWER: self.runs[0].answer.outputs[0]} | present
            self._keep(self.runs[0], outputs, Kept("ok", now(), rounded=names))

    def drop(self) -> None:
        self.stored.drop(self.plans)
        self.own, self.accepted = [], ""

    def source_of(self, reference: Reference) -> Run | None:
        """The run that gave it, if that is still the present one."""
        giving = (
            run for run in self.runs if any(o.started == reference.output.started for o in run.answer.outputs)
        )
        return next(giving, None)

    def _keep(self, run: Run, outputs: dict[str, Output], record: Kept) -> None:
        planned = next(each for each in self.plans if each.variant.id == run.id)
        record.variant, record.commit = run.id, run.context.provenance.get("commit", "")
        record.history_key, record.figures = planned.history_key, planned.variant.answer.figures
        record.outputs = {name: output.started for name, output in outputs.items()}
        record.ranks = outputs[ANSWER].ranks
        if self.plans[0].reference_key:
            folders = {name: output.folder for name, output in outputs.items()}
            self.own.append(self.stored.keep(self.plans[0], record, folders))

    def _reference(self, stored: Stored) -> Reference:
        record = stored.record
        reference = Reference(self._output(stored, ANSWER), "", record.figures)
        if source := self.source_of(reference):
            return dataclasses.replace(reference, whose=source.id)
        made = record.commit or record.outputs[ANSWER][:16].replace("T", " ")
        return dataclasses.replace(reference, whose=f"the reference ({record.variant} at {made})")

    def _output(self, stored: Stored, name: str) -> Output:
        return Output(
            self.progress.store, stored.folder / name, stored.record.outputs[name], stored.record.ranks
        )

    def _present_rounding(self) -> dict[str, Output]:
        planned, progress = self.plans[0], self.progress
        tasks = planned.tasks_of("rounding") if self.runs[0].answer.outputs else []
        attempts = progress.executions(progress.folder(planned, tasks[0])) if tasks else {}
        good = [
            mode for mode in ROUNDING_MODES if OUTCOME in attempts and mode in attempts and attempts[mode].ok
        ]
        return {mode: Output.of(progress.store, attempts[mode]) for mode in good}
