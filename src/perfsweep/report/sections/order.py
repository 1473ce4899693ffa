"""Why advice stands below other advice that promises less."""

from perfsweep.analysis.findings import Finding, joint_gain
from perfsweep.analysis.quantities import percent


def promises_more(findings: list[Finding], gains_above: list[float]) -> bool:
    gain = joint_gain(findings)
    return any(gain > above and percent(gain) != percent(above) for above in gains_above)


def why_later(finding: Finding) -> str:
    """As the end of a sentence. Empty if only its bound decides its place."""
    if finding.confidence == "possible":
        return "it is less certain"
    if finding.tier:
        return "a longer run dilutes start-up"
    return "no single edit reaches so many routines" if finding.weight < 1 else ""
