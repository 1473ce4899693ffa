"""What each experiment's searches have proposed, so that a plan can hold it without searching again."""

from dataclasses import dataclass, field

from perfsweep.config.variant import Variant
from perfsweep.store.files import digest, load, save
from perfsweep.store.layout import Store
from perfsweep.store.plan import Plan
from perfsweep.store.progress import Progress
from perfsweep.store.references import References


@dataclass
class Journal:
    #: Hashes the variants that the searches started from.
    start: str
    variants: list[Variant] = field(default_factory=list)
    #: Hashes the measurements with which they came to their end. Empty until then.
    end: str = ""


def searching_experiments(plan: Plan) -> list[str]:
    variants = (planned.variant for planned in plan.variants if planned.tasks)
    return list(dict.fromkeys(each.experiment for each in variants if each.space or each.try_remedies))


def read_journal(store: Store, own: Plan, experiment: str) -> Journal:
    """An empty one if the experiment has changed. `own` has only the variants that runs.yaml names."""
    plans = [each for each in own.variants if each.variant.experiment == experiment and each.tasks]
    start = digest([(each.variant, each.conditions, each.timing.build) for each in plans])
    path = store.search(digest(experiment))
    journal = load(path, Journal) if path.exists() else None
    return journal if journal and journal.start == start else Journal(start)


def write_journal(store: Store, experiment: str, journal: Journal) -> None:
    save(store.search(digest(experiment)), journal)


def end_of(progress: Progress) -> str:
    """`progress` is of one experiment. New controls beside its variants do not open its searches again."""
    tasks = ((planned, task) for planned in progress.plan.variants for task in planned.tasks)
    folders = [progress.folder(*pair) for pair in tasks]
    started = [sorted(each.record.started for each in progress.executions(f).values()) for f in folders]
    accepted = [each.record.started for each in References(progress.store).own(progress.plan.variants)]
    return digest([started, accepted])
