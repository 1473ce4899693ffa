"""One side of `perfsweep compare`, as far as its store can add to its snapshot."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from perfsweep.analysis.snapshot import Snapshot
from perfsweep.collect.printed import Output
from perfsweep.collect.trials import Trials, read_trials
from perfsweep.errors import StoreError
from perfsweep.store.layout import Store
from perfsweep.store.plan import VariantPlan
from perfsweep.store.progress import Progress, counted_repeats
from perfsweep.store.records import Attempt, Execution
from perfsweep.store.variants import load_plan


@dataclass(frozen=True)
class Side:
    progress: Progress
    planned: VariantPlan
    repeats: list[Attempt[Execution]]

    @property
    def outputs(self) -> list[Output]:
        return [Output.of(self.progress.store, each) for each in self.repeats]

    def trials(self, controls: list[Attempt[Execution]]) -> Trials:
        return read_trials(self.planned, self.progress.store, self.repeats, controls)


def open_store(results: Path, other: Path) -> Progress | None:
    """A copy of a results folder belongs to the study of the `other` one, unless it lies in its own."""
    studies = (folder.resolve().parent for folder in (results, other, Path("results")))
    study = next((each for each in studies if (each / "config" / "runs.yaml").exists()), Path.cwd())
    store = Store(study, results.resolve())
    with contextlib.suppress(StoreError):
        return Progress(load_plan(store), store)
    return None


def find_side(snapshot: Snapshot, progress: Progress | None) -> Side | None:
    """None unless the store has the very repeats of the snapshot."""
    plans = progress.plan.variants if progress else []
    planned = next((each for each in plans if each.variant.id == snapshot.id and each.tasks), None)
    if not (progress and planned):
        return None
    executions = progress.executions(progress.folder(planned, planned.timing))
    repeats = list(counted_repeats(executions, planned.variant).values())
    is_same = repeats and [each.record.seconds for each in repeats] == snapshot.times
    return Side(progress, planned, repeats) if is_same else None
