"""Makes one finding of the kernels that one loop on the host launches."""

from perfsweep.analysis.findings import Finding
from perfsweep.phrases import listed
from perfsweep.readers.names import decode

#: Kernels whose numbers of launches lie within this factor are taken to be in one loop.
ALIKE_CALLS = 4
#: Launches that are spread over this many routines cannot all be fused, so their bound is far from reached.
MANY_ROUTINES = 3
SPREAD_WEIGHT = 1 / 3


def merge_launches(findings: list[Finding], calls: list[float], least_gain: float) -> list[Finding]:
    """`calls` has each finding's number of launches."""
    found = [(each, count) for each, count in zip(findings, calls, strict=True) if each.status == "found"]
    merged = [each for each in findings if each.status != "found"]
    while found:
        most = max(count for _, count in found)
        alike = [each for each, count in found if count * ALIKE_CALLS >= most]
        found = [(each, count) for each, count in found if count * ALIKE_CALLS < most]
        merged.append(_as_one(sorted(alike, key=lambda each: -(each.gain_at_most or 0)), least_gain))
    return merged


def _as_one(alike: list[Finding], least_gain: float) -> Finding:
    first, *others = alike
    if others:
        first.evidence += f" Its share includes {listed((each.label for each in others), 6)}."
        first.time_share = min(1.0, sum(each.time_share or 0 for each in alike)) or None
        first.gain_at_most = min(1.0, sum(each.gain_at_most or 0 for each in alike)) or None
        first.costs_time |= (first.gain_at_most or 0) >= least_gain
    if len({decode(each.label).key for each in alike}) >= MANY_ROUTINES:
        first.weight = SPREAD_WEIGHT
    return first
