"""The answers that later builds are held to. Each experiment has its own for each problem."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from perfsweep.errors import unwritable
from perfsweep.store.files import count_files, digest, link_or_copy, load, save, set_aside
from perfsweep.store.layout import SET_ASIDE, Store
from perfsweep.store.plan import VariantPlan
from perfsweep.store.records import RECORD, Kept, new_attempt

#: The folder of the output under ordinary rounding.
ANSWER = "answer"
_KEPT = "kept.json"


@dataclass(frozen=True)
class Stored:
    folder: Path
    record: Kept

    @property
    def is_whole(self) -> bool:
        return count_files(self.folder) > self.record.files


class References:
    def __init__(self, store: Store) -> None:
        self.store = store

    def own(self, plans: Iterable[VariantPlan]) -> list[Stored]:
        """Oldest first. A later one adds what the earlier ones lack, such as a new figure."""
        found = (each for folder in self._folders(plans) for each in _read(folder))
        return sorted(found, key=lambda each: each.record.started)

    def inherited(self, planned: VariantPlan) -> list[Stored]:
        """Those of an experiment that ran the same variant, as before a change of its name."""
        folders = self.store.references(planned.problem).glob("*") if planned.problem else []
        found = (_read(folder) for folder in folders if SET_ASIDE not in folder.name)
        alike = (kept for kept in found if kept and kept[0].record.history_key == planned.history_key)
        return max(alike, key=lambda kept: kept[0].record.started, default=[])

    def has_rounding(self, planned: VariantPlan) -> bool:
        kept = (each for each in self.own([planned]) if each.record.rounded and each.is_whole)
        return {name for each in kept for name in each.record.rounded} >= {
            *planned.variant.derived_tolerances
        }

    def keep(self, planned: VariantPlan, record: Kept, outputs: Mapping[str, Path]) -> Stored:
        """Hard links, so that a reference takes no room for as long as its run is stored."""
        (parent,) = self._folders([planned])
        folder = new_attempt(parent, "reference")
        try:
            for name, origin in outputs.items():
                shutil.copytree(origin, folder / name, symlinks=True, copy_function=link_or_copy)
        except OSError as error:
            raise unwritable(error, folder) from error
        for name in outputs:
            (folder / name / RECORD).unlink(missing_ok=True)
        record.files = count_files(folder)
        save(folder / _KEPT, record)
        return Stored(folder, record)

    def drop(self, plans: Iterable[VariantPlan]) -> None:
        for folder in filter(Path.exists, self._folders(plans)):
            set_aside(folder)

    def fingerprint(self) -> list[str]:
        return sorted(self.store.relative(path) for path in self.store.references("").glob(f"*/*/*/{_KEPT}"))

    def _folders(self, plans: Iterable[VariantPlan]) -> list[Path]:
        keys = dict.fromkeys((each.problem, each.variant.experiment) for each in plans if each.problem)
        return [self.store.references(problem) / digest(experiment) for problem, experiment in keys]


def _read(folder: Path) -> list[Stored]:
    paths = sorted(folder.glob(f"reference.*/{_KEPT}"), key=lambda path: (len(path.parent.name), path))
    return [Stored(path.parent, load(path, Kept)) for path in paths]
