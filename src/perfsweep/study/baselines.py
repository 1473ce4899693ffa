"""Pairs each run with those that it is compared with, and checks that their answers agree."""

from collections import defaultdict
from dataclasses import dataclass

from perfsweep.analysis.run import Run
from perfsweep.config.variant import Variant
from perfsweep.study.figures import Printed, disagreement

_BASELINE_SETUP = "cpu_serial"


@dataclass
class Measured:
    run: Run
    variant: Variant
    printed: list[Printed]


def compare_with_baselines(everything: list[Measured]) -> None:
    """A group's baseline is its first good cpu_serial. Without one, another experiment's serves.

    A group that has neither gets no speed-ups, and its answers are held against its first good run.
    """
    serial = [one for one in everything if one.variant.setup == _BASELINE_SETUP and one.run.status == "ok"]
    by_group = {one.variant.group: one for one in reversed(serial)}
    by_problem = {one.variant.problem: one for one in reversed(serial)}
    listed = {one.variant.group for one in everything if one.variant.setup == _BASELINE_SETUP}
    good = sorted((one for one in everything if one.run.status == "ok"), key=lambda one: one.variant.gpu)
    firsts = {one.variant.group: one for one in reversed(good)}
    by_experiment = defaultdict(list)
    for one in everything:
        by_experiment[one.variant.experiment].append(one)

    references = []
    for one in everything:
        before = _counterpart(one, by_experiment[one.variant.before])
        one.run.before = before.run.id if before else ""
        if one.variant.before and not before and one.run.status == "ok":
            one.run.warnings.append(
                f"Experiment {one.variant.before} has no variant like it to compare with."
            )
        if one.variant.scaling == "weak" and one.run.workers > 1:
            continue  # It solves a larger problem than cpu_serial does.
        baseline = (
            by_group.get(one.variant.group)
            if one.variant.group in listed
            else by_problem.get(one.variant.problem)
        )
        one.run.baseline = baseline.run.id if baseline else ""
        if one.run.status == "ok":
            tuned_from = before if before and before.variant.problem == one.variant.problem else None
            stand_in = None if baseline else firsts[one.variant.group]
            references.append((one, [other for other in (baseline, tuned_from, stand_in) if other]))
    _check_answers(references)


def _check_answers(references: list[tuple[Measured, list[Measured]]]) -> None:
    """Each run is held against the first of its references that is good. Baselines are judged first."""
    compared = set()
    for one, candidates in sorted(references, key=lambda pair: pair[1][0] is not pair[0]):
        good = (other for other in candidates if other is not one and other.run.status == "ok")
        if reference := next(good, None):
            _check_agreement(one, reference)
            compared |= {one.run.id, reference.run.id}
    for one, _ in references:
        names = [name for name, rule in one.variant.figures.items() if rule.agree is not None]
        if names and one.run.id not in compared and one.variant.setup != _BASELINE_SETUP:
            one.run.warnings.append(f"No {_BASELINE_SETUP} result to compare its {', '.join(names)} with.")


def _counterpart(one: Measured, candidates: list[Measured]) -> Measured | None:
    """Of those with the same setup and workers, the one that differs least."""

    def differences(other: Measured) -> int:
        ours, theirs = one.variant, other.variant
        parameters = sum(
            theirs.parameters.get(name, value) != value for name, value in ours.parameters.items()
        )
        return 4 * parameters + 2 * (ours.compiler != theirs.compiler) + (ours.flag_set != theirs.flag_set)

    def swept_apart(other: Measured) -> bool:
        """A parameter that the other experiment sweeps must match: another size is no 'before'."""
        return any(
            other.variant.parameters.get(name, value) != value
            and len({candidate.variant.parameters.get(name) for candidate in candidates}) > 1
            for name, value in one.variant.parameters.items()
        )

    shape = (one.variant.setup, one.variant.threads, one.variant.ranks)
    alike = [
        other
        for other in candidates
        if (other.variant.setup, other.variant.threads, other.variant.ranks) == shape
    ]
    best = min(alike, key=differences, default=None)
    return best if best and not swept_apart(best) else None


def _check_agreement(one: Measured, reference: Measured) -> None:
    tolerances = {name: rule.agree for name, rule in one.variant.figures.items() if rule.agree is not None}
    for name, tolerance in tolerances.items():
        expected = reference.printed[0].figures[name]
        faults = (
            disagreement(name, tolerance, own.figures[name], expected, reference.run.id)
            for own in one.printed
        )
        fault = next(filter(None, faults), "")
        one.run.figures[name].agrees = not fault
        one.run.checks_passed += not fault
        if not (fault or reference.run.baseline or reference.run.figures[name].agrees):
            # Without a baseline, two runs that agree vouch for each other.
            reference.run.figures[name].agrees = True
            reference.run.checks_passed += 1
        if fault and one.run.status == "ok":
            one.run.status, one.run.reason = "wrong_answer", fault
