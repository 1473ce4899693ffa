"""Everything that the analysis found, gathered once for the sections to draw on."""

import functools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from perfsweep.analysis.comparison import Change, compare_pairs
from perfsweep.analysis.diagnosis import diagnose
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.hotspots import Hotspot, find_hotspots
from perfsweep.analysis.ranking import Group, Score, rank_groups, score_runs
from perfsweep.analysis.roofline import ceilings_for, place
from perfsweep.analysis.run import Run
from perfsweep.analysis.scaling import Curve, scaling_curves
from perfsweep.analysis.snapshot import Variant, capture
from perfsweep.knowledge.library import Knowledge
from perfsweep.report import wording
from perfsweep.report.answers import Answer, answer
from perfsweep.report.charts.chart import slug

#: Kernels and routines that get a part of their own: in the whole report, and in one run.
MOST_DETAILED = 120
MOST_DETAILED_PER_RUN = 8
#: Of its run's kernel or host time.
HOT_SHARE = 0.02


@dataclass(frozen=True)
class Material:
    runs: list[Run]
    folder: Path
    knowledge: Knowledge

    @functools.cached_property
    def curves(self) -> list[Curve]:
        return scaling_curves(self.runs)

    @functools.cached_property
    def scores(self) -> list[Score]:
        return score_runs(self.runs, self.curves)

    @functools.cached_property
    def groups(self) -> list[Group]:
        return rank_groups(self.scores)

    @functools.cached_property
    def answers(self) -> list[tuple[Group, Answer]]:
        return [(group, found) for group in self.groups if (found := answer(group))]

    @functools.cached_property
    def findings(self) -> list[Finding]:
        return diagnose(self.runs, self.knowledge)

    @functools.cached_property
    def findings_by_run(self) -> dict[str, list[Finding]]:
        by_run = defaultdict(list)
        for finding in self.findings:
            by_run[finding.run].append(finding)
        return by_run

    @functools.cached_property
    def variants(self) -> dict[str, Variant]:
        return {run.id: self._capture(run) for run in self.runs}

    @functools.cached_property
    def changes(self) -> list[Change]:
        pairs = [(run.before, run.id) for run in self.runs if run.before in self.variants]
        return compare_pairs([(self.variants[before], self.variants[after]) for before, after in pairs])

    @functools.cached_property
    def names(self) -> dict[str, str]:
        """Each run's name, as short as the whole study allows."""
        return wording.short_names(self.runs)

    @functools.cached_property
    def valid(self) -> list[Run]:
        """The runs whose measurements count."""
        return [run for run in self.runs if run.status == "ok"]

    @functools.cached_property
    def featured(self) -> list[Run]:
        """Those worth tuning: each group's winner and its best GPU run, and whatever was not ranked.

        Where a serial run wins, so is the best parallel one: the question is why it lost.
        """
        runs = []
        for group in self.groups:
            ranked = [score.run for score in group.ranked]
            best = [*ranked[:1], *[run for run in ranked if run.uses_gpu][:1]]
            if ranked and ranked[0].workers == 1 and not ranked[0].uses_gpu:
                best += [run for run in ranked if run.workers > 1 and not run.uses_gpu][:1]
            runs += best or [score.run for score in group.scores if score.run.status == "ok"]
        return list({run.id: run for run in runs}.values())

    @functools.cached_property
    def by_interest(self) -> list[Run]:
        """The valid runs, featured ones first, for sections that cannot show them all."""
        return list({run.id: run for run in (*self.featured, *self.valid)}.values())

    @functools.cached_property
    def families(self) -> dict[str, list[Run]]:
        """The valid runs whose profiles belong side by side: those of a group, and all imports."""
        families = defaultdict(list)
        for run in self.valid:
            families[(run.group or run.experiment) if run.setup else "imports"].append(run)
        return families

    @functools.cached_property
    def hotspots(self) -> dict[str, list[Hotspot]]:
        return {run.id: find_hotspots(run) for run in self.valid}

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

    @functools.cached_property
    def places(self) -> dict[str, int]:
        """For each ranked run, 1 if it is the best of its group."""
        return {score.run.id: place for group in self.groups for place, score in enumerate(group.ranked, 1)}

    def representatives(self, runs: list[Run], most: int) -> list[Run]:
        """In their order. The best of each setup is chosen before the second best of any."""
        seen: Counter[str] = Counter()
        turns = {}
        for run in sorted(runs, key=lambda run: self.places.get(run.id, math.inf)):
            seen[run.setup] += 1
            turns[run.id] = seen[run.setup]
        chosen = set(sorted(turns, key=turns.__getitem__)[:most])
        return [run for run in runs if run.id in chosen]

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

    def _capture(self, run: Run) -> Variant:
        points = place(run, self.knowledge) if run.profile.regions else []
        devices = dict.fromkeys(point.device for point in points)
        ceilings = [each for device in devices for each in ceilings_for(run, device, self.knowledge).values()]
        return capture(run, self.findings_by_run[run.id], points, ceilings)


def _is_hot(spot: Hotspot) -> bool:
    return spot.share is None or spot.share >= HOT_SHARE
