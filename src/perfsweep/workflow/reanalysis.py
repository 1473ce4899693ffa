"""Brings the two sides of `perfsweep compare` under the same rules, so that no change comes from those."""

import functools
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from perfsweep.analysis.analysis import Analysis
from perfsweep.analysis.rules import rules_stamp
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.errors import PerfsweepError
from perfsweep.jobs.gathering import analyse_runs, gather_runs
from perfsweep.knowledge.library import Knowledge
from perfsweep.report.stored import load_variants
from perfsweep.store.progress import Progress


@dataclass
class Reanalysis:
    """Of one results folder. It measures nothing, and judges no answer again."""

    folder: Path
    progress: Progress | None
    knowledge: Knowledge

    def current(self, stored: Snapshot) -> Snapshot:
        """As today's rules see it. It stays as it is unless the store has its very repeats."""
        if stored.rules == self._rules and stored.complete:
            return stored
        fresh = self._snapshots.get(stored.id)
        if not fresh or fresh.times != stored.times:
            return stored
        return replace(
            stored,
            timings=fresh.timings,
            sample_seconds=fresh.sample_seconds,
            has_lines=fresh.has_lines,
            callers=fresh.callers,
            found=fresh.found,
            patterns=fresh.patterns,
            points=fresh.points,
            ceilings=fresh.ceilings,
            facts=fresh.facts,
            contents=fresh.contents,
            rules=fresh.rules,
            complete=True,
        )

    @functools.cached_property
    def _rules(self) -> str:
        return rules_stamp(self.knowledge)

    @functools.cached_property
    def _snapshots(self) -> dict[str, Snapshot]:
        if not self.progress:
            return {}
        right = {variant.id for variant in load_variants(self.folder) if variant.status == "ok"}
        try:
            runs = gather_runs(self.progress, self.knowledge)
            analyse_runs(runs, self.progress, write=lambda: None)
        except PerfsweepError:
            return {}
        return Analysis(
            [run for run in runs if run.id in right and run.variant.role.is_ranked], self.knowledge
        ).snapshots


def without_findings(snapshot: Snapshot) -> Snapshot:
    """Releases also differ in the facts that they record."""
    return replace(without_routines(snapshot), found=[], patterns={}, complete=False)


def without_routines(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, timings=[timing for timing in snapshot.timings if timing.kind != "region"])
