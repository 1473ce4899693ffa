"""What bisection and the hunt for a culprit share. Each answers one question, and changes no report."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from perfsweep.analysis import quantities
from perfsweep.analysis.statistics import Estimate
from perfsweep.collect.run import Run
from perfsweep.config.variant import Variant

#: Takes one line on how the search stands.
Say = Callable[[str], None]


@dataclass(frozen=True)
class Outcome:
    is_found: bool
    lines: list[str]
    #: Before and after, if their profiles should be compared. That goes before the last line.
    pair: tuple[Run, Run] | None = None


def set_apart(variant: Variant, case: str, inquiry: str) -> Variant:
    """Ranks it in a case of its own, and holds it to the first answer that was given in this inquiry."""
    relations = variant.relations
    relations.case, relations.series, relations.before, relations.origin = case, "", "", ""
    relations.problem = json.dumps([relations.problem, inquiry])
    relations.baseline_key = json.dumps([relations.baseline_key, inquiry])
    return variant


def factor_words(estimate: Estimate) -> str:
    return f"{quantities.multiple(estimate.value)} ({quantities.interval(estimate) or 'no interval'})"


def without_step(reason: str) -> str:
    """A probe's answer is not one that `perfsweep accept` could take."""
    return reason.partition(" If the change was meant")[0]
