"""What the diagnosis says about one pattern in one place."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Finding:
    #: A pattern's id, or the id of one of the experiment's own faults.
    pattern: str
    run: str
    #: The kernel or region as the tool named it. Empty for the whole program.
    region: str
    status: Literal["found", "clear", "not_measured"]
    #: The measured values against their thresholds; for not_measured, what is missing.
    evidence: str
    #: The share of the run's time spent where the pattern is.
    time_share: float | None = None
    #: An upper bound on the share of the run's time that the remedy could save.
    gain_at_most: float | None = None
    #: False if the pattern is present but the time goes elsewhere.
    costs_time: bool = False
    #: measured from counters or a trace, or only suggested by scaling curves and samples.
    confidence: Literal["measured", "likely", "possible"] = "measured"
    title: str = ""
    label: str = ""
    #: file:line
    location: str = ""
    #: What the compiler said at that place.
    remarks: list[str] = field(default_factory=list)
    #: What to change; for not_measured, the profiler, group or thread count that would settle it.
    remedy: str = ""
    #: Findings are ranked by their bound times this. Below 1 where only a part of the bound is within reach.
    weight: float = 1.0
    #: The share of the run that the best tried remedy saved, with a right answer.
    measured_gain: float | None = None

    @property
    def tier(self) -> int:
        """The time loop comes first, then start-up, and then guesses, whose bounds are the loosest."""
        if self.status != "found":
            return 0
        return 2 if self.confidence == "possible" else int(self.pattern == "startup_dominated")


def joint_gain(findings: list[Finding]) -> float:
    """Gains in separate regions add up, and one for the whole program includes them."""
    in_regions = sum(finding.gain_at_most or 0 for finding in findings if finding.region)
    return min(1.0, max(in_regions, *(finding.gain_at_most or 0 for finding in findings)))
