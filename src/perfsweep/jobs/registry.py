"""Finds the kinds of job, each in its own file under kinds/."""

import functools
import importlib
import pkgutil

from perfsweep.errors import StoreError
from perfsweep.jobs import kinds
from perfsweep.jobs.kind import Kind
from perfsweep.jobs.task_kind import TaskKind
from perfsweep.store.plan import Job, Task


def kind_of(job: Job) -> Kind:
    return _named(job.kind)


def task_kind_of(task: Task) -> TaskKind:
    kind = _named(task.kind)
    assert isinstance(kind, TaskKind)
    return kind


def all_kinds() -> dict[str, Kind]:
    return {module.name: _named(module.name) for module in pkgutil.iter_modules(kinds.__path__)}


def task_kinds() -> list[TaskKind]:
    """In the order that a variant's tasks have."""
    found = [kind for kind in all_kinds().values() if isinstance(kind, TaskKind)]
    return sorted(found, key=lambda kind: kind.order)


@functools.cache
def _named(name: str) -> Kind:
    """A job imports only its own kind, since its start is most of a short job's cost."""
    if name not in {module.name for module in pkgutil.iter_modules(kinds.__path__)}:
        raise StoreError(f"the plan has work of the unknown kind '{name}'", remedy="Upgrade perfsweep.")
    kind: Kind = importlib.import_module(f"{kinds.__name__}.{name}").KIND
    return kind
