"""Applies every check to every run. Nothing else sets the status `wrong_answer`."""

from perfsweep.answers.check import Check, Fault
from perfsweep.answers.figures import FigureCheck
from perfsweep.answers.text import TextCheck
from perfsweep.collect.baselines import BASELINE_SETUP, find_baselines, find_counterparts
from perfsweep.collect.printed import Output
from perfsweep.collect.run import Run
from perfsweep.config.variant import Variant
from perfsweep.execute.logs import tail


def checks_of(variant: Variant) -> list[Check]:
    return [*map(TextCheck, variant.checks), *(FigureCheck(*entry) for entry in variant.figures.items())]


def judge(runs: list[Run], variants: list[Variant]) -> None:
    """Also gives each run its baseline, which has to have a right answer."""
    by_id = {run.id: run for run in runs}
    for variant in variants:
        _inspect(by_id[variant.id], checks_of(variant))
    good = {run.id for run in runs if run.status == "ok"}
    baselines, counterparts = find_baselines(variants, good), find_counterparts(variants)
    firsts = {each.case: each for each in sorted(variants, key=lambda v: v.gpu)[::-1] if each.id in good}
    compared = set()
    # Baselines are judged first.
    for variant in sorted(variants, key=lambda each: baselines.get(each.id) is not each):
        run, baseline, before = by_id[variant.id], baselines.get(variant.id), counterparts.get(variant.id)
        run.baseline = baseline.id if baseline else ""
        if run.status == "ok" and not variant.grows:
            candidates = [
                baseline,
                before if before and before.problem == variant.problem else None,
                None if baseline else firsts[variant.case],
            ]
            others = (by_id[each.id] for each in candidates if each and each is not variant)
            if reference := next((other for other in others if other.status == "ok"), None):
                _compare(run, reference, checks_of(variant))
                compared |= {run.id, reference.id}
    for variant in variants:
        names = ", ".join(check.name for check in checks_of(variant) if check.compares)
        if names and variant.id in good - compared and variant.setup != BASELINE_SETUP and not variant.grows:
            by_id[variant.id].warnings.append(f"No {BASELINE_SETUP} result to compare its {names} with.")


def _inspect(run: Run, checks: list[Check]) -> None:
    for output in run.outputs:
        for fault in filter(None, (check.inspect(output) for check in checks)):
            return _condemn(run, fault, output)
    run.checks_passed = sum(check.vouches for check in checks) if run.outputs else 0
    return None


def _compare(run: Run, reference: Run, checks: list[Check]) -> None:
    for check in (check for check in checks if check.compares):
        faults = (check.compare(output, reference.outputs[0], reference.id) for output in run.outputs)
        fault = next(filter(None, faults), None)
        run.figures[check.name].agrees = not fault
        run.checks_passed += not fault
        if not (fault or reference.baseline or reference.figures[check.name].agrees):
            # Without a baseline, two runs that agree vouch for each other.
            reference.figures[check.name].agrees = True
            reference.checks_passed += 1
        if fault and run.status == "ok":
            _condemn(run, fault, run.outputs[0])


def _condemn(run: Run, fault: Fault, output: Output) -> None:
    run.status, run.reason = "wrong_answer", fault.reason
    if fault.file:
        path = output.folder / fault.file
        run.log, run.log_tail = output.store.relative(path), tail(path, 2000)
