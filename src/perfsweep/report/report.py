"""An analysis, with the names, headlines and links under which the report shows it."""

import functools
from dataclasses import dataclass
from pathlib import Path

from perfsweep.analysis.analysis import Analysis
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.hotspots import Hotspot
from perfsweep.analysis.ranking import Case
from perfsweep.report import wording
from perfsweep.report.charts.chart import slug
from perfsweep.report.headlines import Headline, headline_of

#: Kernels and routines that get a part of their own: in the whole report, and in one run.
MOST_DETAILED = 120
MOST_DETAILED_PER_RUN = 8
#: Of its run's kernel or host time.
HOT_SHARE = 0.02


@dataclass(frozen=True)
class Report(Analysis):
    folder: Path

    @functools.cached_property
    def headlines(self) -> list[tuple[Case, Headline]]:
        return [(case, found) for case in self.cases if (found := headline_of(case))]

    @functools.cached_property
    def names(self) -> dict[str, str]:
        """Each run's name, as short as the whole study allows."""
        return {run.id: run.id for run in self.candidates} | wording.short_names(self.runs)

    @functools.cached_property
    def detailed(self) -> dict[tuple[str, str], Hotspot]:
        """By run and region name. Those with a finding come first, then the hottest of each run in turn."""
        spots = {
            (spot.run.id, spot.region.name): spot for spots in self.hotspots.values() for spot in spots[::-1]
        }
        wanted = [(finding.run, finding.region) for finding in self.findings if finding.status == "found"]
        hot = [
            (place, (run.id, spot.region.name))
            for run in self.by_interest
            for place, spot in enumerate(filter(_is_hot, self.hotspots[run.id]))
            if place < MOST_DETAILED_PER_RUN
        ]
        wanted += [key for _, key in sorted(hot, key=lambda pair: pair[0])]
        return {
            key: spots[key] for key in [key for key in dict.fromkeys(wanted) if key in spots][:MOST_DETAILED]
        }

    def link_to_detail(self, run: str, region: str) -> str:
        return f"#kernel-{slug(f'{run} {region}')}" if (run, region) in self.detailed else ""

    def link_to_finding(self, finding: Finding) -> str:
        """A finding about the whole program may name the routine to look at first."""
        named = (
            spot.region.name
            for spot in self.hotspots.get(finding.run, [])
            if spot.region.label == finding.label
        )
        return self.link_to_detail(finding.run, finding.region or next(named, ""))


def _is_hot(spot: Hotspot) -> bool:
    return spot.weight is None or spot.weight >= HOT_SHARE
