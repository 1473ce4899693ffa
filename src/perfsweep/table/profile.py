"""Everything that the tools measured about one run, joined by region and under vendor-neutral names."""

from dataclasses import dataclass, field

from perfsweep.hardware import Ceiling, Hardware
from perfsweep.readers.records import Kind, Reading, Record


@dataclass
class Region:
    """A kernel, routine, marked region, copy direction or API call; or the whole program."""

    kind: Kind
    #: As the tool printed it.
    name: str
    label: str
    #: file:line, where known.
    location: str = ""
    #: By the names in knowledge/metrics. What was not measured is absent. `time` and `calls` come from
    #: the trace if there is one, and totals such as `flops` cover all those calls.
    metrics: dict[str, float] = field(default_factory=dict)
    #: For each metric, the tool and its native counter or formula.
    origins: dict[str, str] = field(default_factory=dict)
    #: For each metric that a tool split, its value by worker: "rank 0", "thread 3", "rank 1 thread 0".
    workers: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def leaf(self) -> str:
        """The innermost name of a call path."""
        return self.name.rpartition(" > ")[2]


@dataclass
class Profile:
    #: Longest first within each kind.
    regions: list[Region] = field(default_factory=list)
    #: Compiler remarks. `metric` holds the class, `location` the place and `detail` the text.
    remarks: list[Record] = field(default_factory=list)
    #: From debug runs: launches and bytes moved by variable and line. Never a source of times.
    movements: list[Record] = field(default_factory=list)
    #: The rows of the measurements table, with derived metrics added and impossible values flagged.
    readings: list[Reading] = field(default_factory=list)
    hardware: Hardware = field(default_factory=Hardware)
    ceilings: list[Ceiling] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: Parts of the names of the kernels and regions that were kept. Empty if all were.
    focus: list[str] = field(default_factory=list)

    def is_in_focus(self, region: Region) -> bool:
        if not self.focus or region.kind not in ("kernel", "region"):
            return True
        texts = (region.name.lower(), region.label.lower())
        return any(part.lower() in text for part in self.focus for text in texts)

    def of_kind(self, kind: Kind) -> list[Region]:
        return [region for region in self.regions if region.kind == kind]

    @property
    def program(self) -> Region:
        return next(iter(self.of_kind("program")), Region("program", "", ""))
