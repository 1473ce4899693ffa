"""The answers that later builds are held to. Each experiment has its own for each problem."""

import contextlib
import dataclasses
import os
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from perfsweep.config.variant import Variant
from perfsweep.errors import unwritable
from perfsweep.store.files import count_files, digest, files_below, link_or_copy, load, save, set_aside
from perfsweep.store.layout import SET_ASIDE, Store
from perfsweep.store.migrations import may_have_lost_an_answer
from perfsweep.store.plan import VariantPlan
from perfsweep.store.records import RECORD, STDERR, STDOUT, Kept, new_attempt

#: The folder of the output under ordinary rounding.
ANSWER = "answer"
_KEPT = "kept.json"


@dataclass(frozen=True)
class Stored:
    folder: Path
    record: Kept

    def serves(self, variant: Variant) -> bool:
        """Whether a purge has left it all the files that the variant's comparisons read."""
        if count_files(self.folder) > self.record.files:
            return True
        if may_have_lost_an_answer(self.record, variant):
            return False
        lost = (name.partition("/")[2] for name in self.record.names if not (self.folder / name).exists())
        return not any(
            name in (STDOUT, STDERR) or variant.answer.reads(name.removeprefix("run/")) for name in lost
        )


class References:
    def __init__(self, store: Store) -> None:
        self.store = store

    def own(self, plans: Iterable[VariantPlan]) -> list[Stored]:
        """Oldest first. A later one adds what the earlier ones lack, such as a new figure."""
        return _in_force(each for folder in self.folders(plans) for each in _read(folder))

    def serving(self, plans: list[VariantPlan]) -> list[Stored]:
        return [each for each in self.own(plans) if each.serves(plans[0].variant)]

    def were_purged(self, plans: list[VariantPlan]) -> bool:
        """A purge takes the files, the record among them, and leaves their folders."""
        kept = (path for folder in self.folders(plans) for path in _references_in(folder))
        lacks_record = any((path / ANSWER).exists() and not (path / _KEPT).exists() for path in kept)
        return lacks_record or len(self.serving(plans)) < len(self.own(plans))

    def has_rounding(self, planned: VariantPlan) -> bool:
        names = {name for each in self.serving([planned]) for name in each.record.rounded}
        return names >= {*planned.variant.answer.derived_tolerances}

    def keep(self, planned: VariantPlan, record: Kept, outputs: Mapping[str, Path]) -> Stored:
        """Hard links, so that a reference takes no room for as long as its run is stored."""
        (parent,) = self.folders([planned])
        with self._draft() as draft:
            for name, origin in outputs.items():
                shutil.copytree(origin, draft / name, symlinks=True, copy_function=link_or_copy)
                (draft / name / RECORD).unlink(missing_ok=True)
            record.files = count_files(draft)
            record.names = sorted(filter(str.isprintable, _names_below(draft)))
            save(draft / _KEPT, record)
            return Stored(draft.replace(new_attempt(parent, "reference")), record)

    def inherit(self, planned: VariantPlan, experiments: Collection[str]) -> None:
        """Copies those of an experiment that ran the same variant, or that the study no longer names."""
        (own,) = self.folders([planned])
        if own.exists():
            return
        named = set(map(digest, experiments))
        ranked = []
        for folder in (each for each in own.parent.glob("*") if SET_ASIDE not in each.name):
            # One that a purge has emptied counts too, or the next answer would pass for the first.
            oldest = next((each.record for each in _in_force(_read(folder))), Kept("ok", ""))
            is_alike = oldest.history_key == planned.history_key
            if is_alike or folder.name not in named:
                ranked.append((oldest.started, is_alike, folder))
        if not ranked:
            return
        origin = max(ranked)[2]
        with self._draft() as draft:
            shutil.copytree(origin, draft, symlinks=True, copy_function=link_or_copy, dirs_exist_ok=True)
            if origin.name in named:
                # It is a second experiment, and nobody has accepted that it differs from its `baseline`.
                _forget_acceptance(draft)
            draft.replace(own)

    def drop(self, plans: Iterable[VariantPlan], sparing: Stored | None = None) -> None:
        for folder in filter(Path.exists, self.folders(plans)):
            is_spared = sparing and sparing.folder.parent == folder
            for path in [*folder.iterdir()] if is_spared else [folder]:
                if SET_ASIDE not in path.name and not (sparing and path == sparing.folder):
                    set_aside(path)

    def fingerprint(self) -> list[str]:
        kept = self.store.references("").glob(f"*/*/*/{_KEPT}")
        return sorted(f"{self.store.relative(path)} {count_files(path.parent)}" for path in kept)

    def folders(self, plans: Iterable[VariantPlan]) -> list[Path]:
        keys = dict.fromkeys(
            (each.reference_key, each.variant.experiment) for each in plans if each.reference_key
        )
        return [self.store.references(problem) / digest(experiment) for problem, experiment in keys]

    @contextlib.contextmanager
    def _draft(self) -> Iterator[Path]:
        """To be renamed when it is whole, so that an interruption leaves all of it or nothing."""
        draft = self.store.root / f".reference-{uuid.uuid4().hex[:8]}"
        try:
            draft.mkdir()
            yield draft
        except OSError as error:
            raise unwritable(error, self.store.references("")) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _references_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("reference.*") if SET_ASIDE not in path.name]


def _read(folder: Path) -> list[Stored]:
    kept = (path for path in _references_in(folder) if (path / _KEPT).exists())
    return [Stored(path, load(path / _KEPT, Kept)) for path in kept]


def _in_force(found: Iterable[Stored]) -> list[Stored]:
    """An accepted one replaces all before it, from the moment at which it is stored."""
    kept = sorted(found, key=lambda each: each.record.started)
    return kept[max((index for index, each in enumerate(kept) if each.record.accepted), default=0) :]


def _forget_acceptance(folder: Path) -> None:
    in_force = _in_force(_read(folder))
    for each in _read(folder):
        if each in in_force:
            save(each.folder / _KEPT, dataclasses.replace(each.record, accepted=False))
        else:
            shutil.rmtree(each.folder)


def _names_below(folder: Path) -> Iterator[str]:
    return (os.path.relpath(path, folder) for path in files_below(folder))
