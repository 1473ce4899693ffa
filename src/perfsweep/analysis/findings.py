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
