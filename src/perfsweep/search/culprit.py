"""Finds the flags, and then the source files, that make a variant's answer differ from the reference."""

import copy
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from perfsweep.analysis.drift import Sample, fair_ratio
from perfsweep.analysis.scaling import speedup
from perfsweep.collect.run import Run
from perfsweep.config.roles import Role
from perfsweep.config.variant import LINK_STEP, LOOKS, Mix, Variant
from perfsweep.execute.compiler_shim import compiled_files
from perfsweep.phrases import counted, listed
from perfsweep.search.inquiry import Outcome, Say, factor_words, without_step
from perfsweep.search.steps import Runs, Search, candidate


class Unbuildable(Exception):
    """Says which build failed, and why."""


class Hunt:
    """`reference` gives the right answer, and its flags count as safe."""

    def __init__(self, variant: Variant, reference: Variant, say: Say) -> None:
        self.variant, self.reference, self.say = variant, reference, say
        self.own, self.safe = flags_of(variant.recipe.flags), flags_of(reference.recipe.flags)
        self.changes = [flag for flag in (*self.own, *self.safe) if (flag in self.own) != (flag in self.safe)]
        self.builds: set[str] = set()

    def search(self, runs: Runs) -> Search[Outcome]:
        run = runs[self.variant.id]
        if run.status != "wrong_answer":
            state = "agrees with the reference" if run.answer.agreed else f"has the status {run.status}"
            return Outcome(False, [f"{run.id} {state}, so there is no culprit to find. {run.reason}".strip()])
        try:
            if not self.changes or (yield from self._flags_are_wrong([])):
                return Outcome(False, self._beyond_flags(run))
            guilty = yield from responsible(self.changes, self._flags_are_wrong)
            return (yield from self._files(guilty))
        except Unbuildable as error:
            return Outcome(False, [str(error), f"What differs: {without_step(run.reason)}"])

    def _files(self, guilty: list[str]) -> Search[Outcome]:
        lines = [f"Flags responsible: {self._words(guilty)}"]

        def mixed(suspects: Sequence[str], repeats: int = 1, timing_label: str = "") -> Variant:
            without, instead = ([flag for flag in guilty if flag in side] for side in (self.own, self.safe))
            return self._probe(self.changes, repeats, timing_label, Mix([*suspects], without, instead))

        def are_wrong(suspects: Sequence[str]) -> Search[bool]:
            run = yield from self._try(
                mixed(suspects), f"{len(suspects)} of {len(files)} files with those flags"
            )
            return run.failed

        run = yield from self._try(mixed([]), "no file with those flags")
        files = [*compiled_files(Path(run.context.source_folder).parent)]
        if run.failed or not files:
            cause = "The build has to compile each file with `$FC $FFLAGS`, as separate words."
            return Outcome(True, [*lines, f"The files cannot be built each way. {cause}"])
        files.append(LINK_STEP)
        blamed = yield from responsible(files, are_wrong)
        rest = [name for name in files if name not in blamed]
        safe = self._probe([flag for flag in self.changes if flag not in guilty], LOOKS[1], "speed")
        timed = [safe, mixed(rest, LOOKS[1], "speed"), self._probe(self.changes, LOOKS[1], "speed")]
        runs = yield timed
        speed = _speed(*(runs[each.id] for each in timed))
        builds = f"It took {counted(len(self.builds), 'build')}."
        return Outcome(True, [*lines, speed, builds, f"Files responsible: {', '.join(blamed)}"])

    def _flags_are_wrong(self, changes: Sequence[str]) -> Search[bool]:
        run = yield from self._try(self._probe(changes), self._words(changes) or "the reference's flags")
        return run.failed

    def _try(self, probe: Variant, what: str) -> Search[Run]:
        run = (yield [probe])[probe.id]
        if run.status in ("build_failed", "pending"):
            log = f" Log: results/{run.log}" if run.log else ""
            raise Unbuildable(f"Mixed builds do not work here: that of {what} failed. {run.reason}{log}")
        if run.status == "unjudged":
            raise Unbuildable(f"The answer of the build with {what} could not be checked. {run.reason}")
        self.builds.add(run.context.source_folder)
        self.say(f"{what[0].upper()}{what[1:]}: {'wrong' if run.failed else 'right'}")
        return run

    def _probe(
        self, changes: Sequence[str], repeats: int = 1, timing_label: str = "", mix: Mix | None = None
    ) -> Variant:
        """With these changes to the reference's flags."""
        probe = candidate(copy.deepcopy(self.variant), Role.PROBE, repeats, timing_label or "culprit")
        kept = [flag for flag in self.own if flag in self.safe or flag in changes]
        flags = [*kept, *(flag for flag in self.safe if flag not in self.own and flag not in changes)]
        if flags != self.own:
            probe.recipe.flags = " ".join(flags)
        probe.recipe.mix = mix
        probe.schedule.warmup = int(probe.gpu or repeats > 1)
        probe.relations.origin = ""
        probe.id += f"/with={' '.join(flags)}" + (f"/files={len(mix.suspects)}" if mix else "")
        return probe

    def _words(self, changes: Sequence[str]) -> str:
        return listed((flag if flag in self.own else f"the lack of {flag}" for flag in changes), 20)

    def _beyond_flags(self, run: Run) -> list[str]:
        ours, theirs = self.variant, self.reference
        traits = {"setup": (ours.setup, theirs.setup), "preset": (ours.recipe.preset, theirs.recipe.preset)}
        traits |= {"revision": (ours.revision, theirs.revision)}
        traits |= {name: (value, theirs.choice.get(name, "")) for name, value in ours.choice.items()}
        others = [
            f"{name} ({a} against {b})" for name, (a, b) in traits.items() if a != b and name != "flags"
        ]
        lines = [f"Its flags are not the cause: with those of {theirs.id} the answer still differs."]
        if ours.gpu != theirs.gpu:
            lines.append("Mixed builds cannot work between host and offload code, whose data lie apart.")
        elif others:
            lines.append(f"It also differs in {listed(others, 6)}, which mixed builds cannot part by file.")
        else:
            lines.append("If an edit changed the answer, `perfsweep bisect` finds the commit.")
        return [*lines, f"What differs first: {without_step(run.reason)}"]


def responsible(items: list[str], are_wrong: Callable[[Sequence[str]], Search[bool]]) -> Search[list[str]]:
    """Those without which the answer is right, given that none of them is right and all are wrong.

    Each ends the shortest wrong run from the start. Of two that only fail together, one is named.
    """
    found, rest, right = [], [*items], 0
    while True:
        wrong = len(rest)
        while wrong - right > 1:
            middle = (right + wrong) // 2
            if (yield from are_wrong(rest[:middle])):
                wrong = middle
            else:
                right = middle
        found.append(rest.pop(right))
        if right == len(rest) or not (yield from are_wrong(rest)):
            return found


def flags_of(text: str) -> list[str]:
    """Each with the words that follow it, as in `-h fp3` or `--param name=1`."""
    flags: list[str] = []
    for word in map(shlex.quote, shlex.split(text)):
        if flags and not word.lstrip("'").startswith("-"):
            flags[-1] += f" {word}"
        else:
            flags.append(word)
    return flags


def _speed(safe: Run, mixed: Run, whole: Run) -> str:
    if not (gain := speedup(mixed, safe)):
        return f"The mixed build did not stay right. {without_step(mixed.reason or safe.reason)}"
    speed = f"{factor_words(gain)} the speed of a safe build"
    said = f"With only the files below built safely, the answer is right, at {speed}."
    wrong = fair_ratio(
        Sample(safe.timed.times, safe.timed.trials), Sample(whole.timed.times, whole.timed.trials)
    )
    return said + (f" The wrong build has {factor_words(wrong)}." if wrong and not safe.rank_by else "")
