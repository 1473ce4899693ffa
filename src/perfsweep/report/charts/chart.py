"""A chart as data. Describing one needs no matplotlib, so a chart that did not change costs nothing."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from perfsweep.store.files import digest

ChartKind = Literal[
    "repeats",
    "scaling",
    "breakdown",
    "roofline",
    "timeline",
    "balance",
    "history",
    "changes",
    "tuning",
    "search",
    "growth",
    "map",
]


@dataclass(frozen=True)
class Chart:
    kind: ChartKind
    #: What it shows: a group, series or run. Unique within its kind.
    subject: str
    #: Everything that is drawn, as it is saved in the chart's CSV file.
    rows: list[dict[str, Any]]
    #: Words for the axes.
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        return f"{self.kind}-{slug(self.subject)}" if self.subject else self.kind


def slug(text: str) -> str:
    """A name for a file or an anchor, readable and distinct even where letter case is ignored."""
    words = "-".join(re.findall(r"[a-z0-9_]+", text.lower()))[:80]
    return words if words == text else f"{words}-{digest(text)[:8]}".lstrip("-")
