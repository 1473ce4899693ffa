"""What the store already holds for a plan."""

from pathlib import Path

from perfsweep.store.files import digest
from perfsweep.store.hashes import FileHashes
from perfsweep.store.layout import Store
from perfsweep.store.plan import Plan, Task, VariantPlan
from perfsweep.store.records import (
    OUTCOME,
    PROOF,
    Attempt,
    BuildRecord,
    Execution,
    read_attempts,
    repeat_names,
)
from perfsweep.store.trees import single_tree

Executions = dict[str, Attempt[Execution]]


class Progress:
    """A view of one moment: each folder is read once."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan, self.store = plan, store
        self.builds = {key: read_attempts(store.build(key), BuildRecord).get("build") for key in plan.builds}
        self._executions: dict[Path, Executions] = {}
        self._hashes: FileHashes | None = None

    def built(self, key: str) -> Attempt[BuildRecord] | None:
        attempt = self.builds[key]
        return attempt if attempt and attempt.ok else None

    def folder(self, planned: VariantPlan, task: Task) -> Path | None:
        """None until the task's build has succeeded."""
        if not (build := self.built(task.build)):
            return None
        identity = build.record.identity
        if made := [staged.input.origin for staged in planned.inputs if staged.input.built]:
            identity = digest([identity, *(self._made(build.folder / "source" / name) for name in made)])
        return self.store.raw(planned.conditions) / identity / task.name

    def executions(self, folder: Path | None) -> Executions:
        if folder is None:
            return {}
        if folder not in self._executions:
            self._executions[folder] = read_attempts(folder, Execution)
        return self._executions[folder]

    def is_done(self, planned: VariantPlan, task: Task) -> bool:
        executions = self.executions(self.folder(planned, task))
        if task.kind == "time":
            return not missing_repeats(executions, planned.variant.repeats)
        return is_settled(executions, task.required)

    def fingerprint(self) -> list[str]:
        """Names every record that a report would use."""
        tasks = (self.folder(planned, task) for planned in self.plan.variants for task in planned.tasks)
        folders = [*tasks, *map(self.store.ceilings, self.plan.ceilings)]
        executions = (attempt for folder in folders for _, attempt in sorted(self.executions(folder).items()))
        attempts = [*filter(None, self.builds.values()), *executions]
        return [f"{attempt.folder.name} {attempt.record.started}" for attempt in attempts]  # type: ignore[attr-defined]

    def _made(self, path: Path) -> str:
        if not path.exists():
            return ""
        self._hashes = self._hashes or FileHashes(self.store.cache / "built-inputs.json")
        key = single_tree(path, "input", self._hashes).key
        self._hashes.remember()
        return key


def missing_repeats(executions: Executions, repeats: int) -> list[str]:
    return [name for name in repeat_names(repeats) if name not in executions or not executions[name].ok]


def is_settled(executions: Executions, required: bool) -> bool:
    """Whether a task of passes needs no further job. A tool that nobody asked for is not tried twice."""
    outcome = executions.get(OUTCOME)
    return bool(outcome and (outcome.ok or (outcome.record.status == "not_measured" and not required)))


def last_failure(executions: Executions) -> Attempt[Execution] | None:
    """The most recent execution, if it went wrong."""
    own = (attempt for name, attempt in executions.items() if name != PROOF)
    latest = max(own, key=lambda attempt: attempt.record.started, default=None)
    return latest if latest and not latest.ok else None
