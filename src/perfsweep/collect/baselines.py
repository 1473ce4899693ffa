"""Which variant each one is compared with."""

from collections import defaultdict
from collections.abc import Container

from perfsweep.config.variant import Variant

BASELINE_SETUP = "cpu_serial"


def find_baselines(variants: list[Variant], good: Container[str]) -> dict[str, Variant]:
    """By id: the first good cpu_serial of its case or, if the case lists none, of the same problem."""
    serial = [variant for variant in variants if variant.setup == BASELINE_SETUP]
    by_case = {variant.case: variant for variant in reversed(serial) if variant.id in good}
    by_problem = {variant.problem: variant for variant in reversed(serial) if variant.id in good}
    listed = {variant.case for variant in serial}
    found = {
        variant.id: by_case.get(variant.case) if variant.case in listed else by_problem.get(variant.problem)
        for variant in variants
        if not variant.grows
    }
    return {name: baseline for name, baseline in found.items() if baseline}


def find_counterparts(variants: list[Variant]) -> dict[str, Variant]:
    """By id: the matching variant of the experiment that its own names as `baseline`."""
    by_shape = defaultdict(list)
    values = defaultdict(set)
    for variant in variants:
        by_shape[variant.experiment, variant.setup, variant.threads, variant.ranks].append(variant)
        for name, value in variant.parameters.items():
            values[variant.experiment, name].add(value)
    found = {}
    for variant in variants:
        alike = by_shape[variant.before, variant.setup, variant.threads, variant.ranks]
        if alike:
            best = min(alike, key=lambda other: _distance(variant, other))
            # A parameter that the other experiment sweeps must match: another size is no 'before'.
            if all(len(values[best.experiment, name]) == 1 for name in _differing(variant, best)):
                found[variant.id] = best
    return found


def _differing(ours: Variant, theirs: Variant) -> list[str]:
    return [name for name, value in ours.parameters.items() if theirs.parameters.get(name, value) != value]


def _distance(ours: Variant, theirs: Variant) -> tuple[int, bool, bool]:
    return len(_differing(ours, theirs)), ours.compiler != theirs.compiler, ours.flag_set != theirs.flag_set
