"""Finds the first commit that is slower, gives another answer or fails."""

import math

from perfsweep.analysis.scaling import speedup
from perfsweep.analysis.statistics import Estimate
from perfsweep.collect.run import Run
from perfsweep.config.expand import Experiment
from perfsweep.config.roles import Role
from perfsweep.config.variant import LOOKS, Variant
from perfsweep.phrases import counted
from perfsweep.search.commits import Range, describe
from perfsweep.search.inquiry import Outcome, Say, factor_words, set_apart, without_step
from perfsweep.search.steps import Search, candidate

#: A slowdown below this factor is not chased: the layout of a binary alone can cause it.
LEAST_SLOWDOWN = 1.03
#: A bisection whose result a fresh timing does not bear out is made this often in all.
ATTEMPTS = 2
_SYMPTOMS = {"wrong_answer": "gives another answer", "unjudged": "cannot be checked", "ok": "is slower"}
_NO_VERDICT = ("build_failed", "pending", "unjudged")
Pair = tuple[Run, Run]


class Bisection:
    """Each commit is timed in rounds beside the good one, and held to its answer."""

    def __init__(
        self, experiment: Experiment, variants: list[Variant], good: str, bad: str, say: Say
    ) -> None:
        self.experiment, self.variants, self.good, self.bad, self.say = experiment, variants, good, bad, say
        self.folder = experiment.study.folder / variants[0].recipe.source

    def search(self) -> Search[Outcome]:
        bad, found = self.bad, None
        while True:
            like, (old, new), slowdown = yield from self._ends(bad)
            if old.status != "ok" or new.status in _NO_VERDICT or not _differs(new, slowdown):
                return found or Outcome(False, [self._why_not(old, new, slowdown)])
            self.say(seen := f"{like.id} at {describe(self.folder, bad)} {self._symptom(new, slowdown)}")
            for attempt in range(ATTEMPTS):
                commits = yield from self._narrow(like, bad, new.status, slowdown, attempt)
                outcome = yield from self._confirm(like, commits, new.status, attempt)
                if outcome.is_found:
                    break
                self.say(outcome.lines[0])
            if found and outcome.is_found:
                return Outcome(True, [f"Later: {found.lines[0]}", *outcome.lines], outcome.pair)
            if not outcome.is_found:
                return found or Outcome(False, [seen, *outcome.lines])
            if new.status == "ok" or commits.last_good() == self.good:
                return outcome
            # The answer may have changed after the speed did.
            bad, found = commits.last_good(), outcome

    def _ends(self, bad: str) -> Search[tuple[Variant, Pair, Estimate | None]]:
        """The variant that shows the fault best. Its slowdown is timed until it is known well enough."""
        comparisons, variants = len(self.variants) * len(LOOKS), self.variants
        for repeats in LOOKS:
            probes = [self._probes(like, self.good, bad, repeats, "ends") for like in variants]
            runs = yield [probe for pair in probes for probe in pair]
            pairs = [(runs[old.id], runs[new.id]) for old, new in probes]
            timed = [(v, pair, speedup(*pair, comparisons)) for v, pair in zip(variants, pairs, strict=True)]
            worst = max(timed, key=lambda each: _severity(each[1], each[2]))
            like, (_, new), slowdown = worst
            variants = [v for v, _, each in timed if each and (each.high or 0) > LEAST_SLOWDOWN]
            if not (slowdown and variants):
                break
            if _differs(new, slowdown):
                variants = [like]
                if (slowdown.low or 0) > math.sqrt(slowdown.value):
                    break
        return worst

    def _narrow(
        self, like: Variant, bad: str, symptom: str, whole: Estimate | None, attempt: int
    ) -> Search[Range]:
        commits = Range(self.folder, self.good, bad)
        while commit := commits.next():
            left, name = counted(len(commits.candidates()) + 1, "commit"), describe(self.folder, commit)
            for repeats in LOOKS if symptom == "ok" else [1]:
                old, new = yield from self._time(like, self.good, commit, repeats, f"step {attempt}")
                slowdown = speedup(old, new)
                is_bad, words = verdict(new, symptom, slowdown, whole, is_last=repeats == LOOKS[-1])
                self.say(f"{left} left. {name}: {words}")
                if is_bad is not None or not slowdown:
                    break
            commits.mark(commit, is_bad)
        return commits

    def _confirm(self, like: Variant, commits: Range, symptom: str, attempt: int) -> Search[Outcome]:
        """Afresh against the commit before it, since every step's verdict can err."""
        before, after = commits.last_good(), commits.bad
        for repeats in LOOKS if symptom == "ok" else LOOKS[:1]:
            pair = old, new = yield from self._time(like, before, after, repeats, f"check {attempt}", True)
            slowdown = speedup(old, new, len(LOOKS))
            if not slowdown or slowdown.excludes(1) or (slowdown.high or 0) < LEAST_SLOWDOWN:
                break
        name = describe(self.folder, after)
        if new.status != symptom or (symptom == "ok" and not (slowdown and (slowdown.low or 0) > 1)):
            cause = "The change may be spread over several commits, or differ from run to run."
            return Outcome(
                False, [f"The search led to {name}, but a fresh run did not bear that out.", cause]
            )
        lines = [f"Against {describe(self.folder, before)}, {name} {self._symptom(new, slowdown)}"]
        if unjudged := commits.candidates():
            lines.append(f"The {counted(len(unjudged), 'commit')} between them did not build or run.")
            last = f"The first bad commit is one of: {' '.join([*unjudged, after])}"
        else:
            last = f"First bad commit: {after}"
        return Outcome(True, [*lines, last], pair if symptom == "ok" else None)

    def _time(
        self, like: Variant, old: str, new: str, repeats: int, step: str, profiled: bool = False
    ) -> Search[Pair]:
        probes = self._probes(like, old, new, repeats, step)
        for probe in probes if profiled else []:
            probe.profiling.profilers = like.profiling.profilers
        runs = yield probes
        return runs[probes[0].id], runs[probes[1].id]

    def _probes(self, like: Variant, old: str, new: str, repeats: int, step: str) -> list[Variant]:
        probes = []
        for commit in (old, new):
            variant = self.experiment.variant(like.setup, like.choice, commit)
            variant.id = variant.id.replace(commit, commit[:10])
            set_apart(variant, f"bisect {like.id}", f"bisect {like.id} {self.good}")
            probes.append(candidate(variant, Role.PROBE, repeats, f"{step} {old} {new}"))
        probes[1].relations.origin = probes[0].id
        return probes

    def _symptom(self, run: Run, slowdown: Estimate | None) -> str:
        what = _SYMPTOMS.get(run.status, "fails")
        return (
            f"{what}: {factor_words(slowdown)} the time."
            if slowdown
            else f"{what}. {without_step(run.reason)}"
        )

    def _why_not(self, old: Run, new: Run, slowdown: Estimate | None) -> str:
        if slowdown:
            answer = "Its answer agrees." if new.answer.agreed else "No answers were compared."
            slower = f"is not measurably slower than {describe(self.folder, self.good)}"
            size = f"{factor_words(slowdown)} the time"
            return f"No commit is to blame: the newer one {slower}, at {size}. {answer}"
        end, run = ("GOOD", old) if old.status != "ok" else ("BAD", new)
        log = f" Log: results/{run.log}." if run.log else ""
        return (
            f"{end} cannot be measured. {without_step(run.reason)}{log} Name a commit that builds and runs."
        )


def _differs(run: Run, slowdown: Estimate | None) -> bool:
    return run.failed or bool(slowdown and (slowdown.low or 0) > 1 and slowdown.value > LEAST_SLOWDOWN)


def _severity(pair: Pair, slowdown: Estimate | None) -> tuple[bool, bool, float]:
    old, new = pair
    usable = old.status == "ok" and new.status not in _NO_VERDICT
    return usable, new.failed, (slowdown.low or 0) if slowdown else 0


def verdict(
    run: Run, symptom: str, slowdown: Estimate | None, whole: Estimate | None, is_last: bool
) -> tuple[bool | None, str]:
    """Whether the commit is bad, if that can be said. `whole` is the slowdown of the bad end."""
    if run.status not in ("ok", symptom) or (symptom == "ok" and not slowdown):
        what = "does not build" if run.status == "build_failed" else _SYMPTOMS.get(run.status, "fails")
        return None, f"{what}, so it is stepped around"
    if not (slowdown and whole):
        return run.failed, "different" if run.failed else "same"
    is_bad = slowdown.value > math.sqrt(whole.value)
    is_sure = (slowdown.low or 0) > 1 if is_bad else (slowdown.high or math.inf) < (whole.low or 0)
    if not (is_sure or is_last):
        return None, f"needs more repeats, at {factor_words(slowdown)}"
    return is_bad, f"{'different' if is_bad else 'same'}, at {factor_words(slowdown)}"
