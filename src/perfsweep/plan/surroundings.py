"""Ties results to what a program reads apart from its binary and inputs: libraries, scripts and data.

These are no part of a variant's key, since most are known only once it has been built or run. The binary's
folder notes those that it was first used with, and other such files get a folder with a suffix. Some are
known by their names before a run, and the rest by their paths once a run has been watched.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from perfsweep.config.variant import Variant
from perfsweep.plan.copies import Copies
from perfsweep.plan.dependencies import CODE, embedded_paths, linked_libraries, named_files
from perfsweep.plan.toolchain import Toolchain
from perfsweep.store.cache import cached
from perfsweep.store.files import digest, load, save, set_aside
from perfsweep.store.layout import SURROUNDINGS
from perfsweep.store.migrations import unwatched_read
from perfsweep.store.outside import READ, Outside, Read, is_system_file, read_in
from perfsweep.store.plan import Build, Plan, VariantPlan
from perfsweep.store.progress import Progress, is_alike, last_build
from perfsweep.store.records import Attempt, BuildRecord


@dataclass
class Noted:
    #: Hashes by name.
    files: dict[str, str]


class Surroundings:
    def __init__(self, copies: Copies, tools: Callable[[Variant], Toolchain]) -> None:
        self.copies, self.store, self.tools = copies, copies.store, tools
        self._libraries: dict[tuple[object, ...], list[str]] = {}
        self._data = functools.cache(self._hash_data)
        self._unnoted: dict[Path, dict[str, str]] = {}
        self._unwatched: dict[Path, Read] = {}
        self.outside = Outside(self.store, copies.hashes)

    def outdated_build(self, build: Build) -> str:
        """When its stored attempt started, if that read a file that has changed since."""
        attempt = last_build(self.store.build(build.key), build)
        return attempt.record.started if attempt and self.outside.changes(read_in(attempt.folder)) else ""

    def survey(self, plan: Plan) -> None:
        """Gives each variant whose build is done its folder, and the files that its jobs have to check."""
        progress = Progress(plan, self.store)
        for planned in plan.variants:
            if planned.tasks and not planned.outdated and (build := progress.built(planned.timing.build)):
                self._survey(planned, build, progress)

    def note(self) -> None:
        """Writes down what the survey found, before anything is measured."""
        for folder, files in self._unnoted.items():
            save(folder / SURROUNDINGS, Noted(files))
        for folder, read in self._unwatched.items():
            save(folder / READ, read)
        self._unnoted.clear()
        self._unwatched.clear()

    def drop_provisional(self, plan: Plan) -> None:
        progress = Progress(plan, self.store)
        linking = (each for each in plan.variants if any(staged.input.link for staged in each.inputs))
        for folder in {progress.folder(planned, task) for planned in linking for task in planned.tasks}:
            if folder and any(attempt.record.provisional for attempt in progress.executions(folder).values()):
                set_aside(folder)

    def _survey(self, planned: VariantPlan, build: Attempt[BuildRecord], progress: Progress) -> None:
        tools, copies = self.tools(planned.variant), self.copies
        env = tools.env | planned.variant.invocation.env
        code, data = named_files(planned.variant, env.get("PATH"))
        libraries = self._linked(build, env)
        own = [path for path in libraries if not is_system_file(path)]
        planned.in_place = {path: copies.hashes.of(Path(path)) for path in (*code, *own)}
        files = {Path(path).name: "system" for path in libraries} | copies.by_name(
            [*tools.sourced, *code, *own]
        )
        key = ["embedded paths", planned.timing.build, build.record.started]
        if self._exists(build) and (
            paths := cached(self.store, key, list[str], lambda: embedded_paths(build))
        ):
            files["sources"] = self._data(progress.plan.builds[planned.timing.build].source, tuple(paths))
        planned.suffix = ""
        timing = progress.folder(planned, planned.timing)
        assert timing
        planned.suffix = self._folder(timing.parent, files, data).name.removeprefix(timing.parent.name)

    def _folder(self, plain: Path, files: dict[str, str], data: list[str]) -> Path:
        """The first whose files are all as they are now, or else a new one."""
        others = {
            *plain.parent.glob(f"{plain.name}-*"),
            *(f for f in self._unnoted if f.name.startswith(f"{plain.name}-") and f.parent == plain.parent),
        }
        changed: dict[str, str] = {}
        for folder in (plain, *sorted(others)):
            if is_alike(self._noted(folder), files):
                if not (changes := self.outside.changes(self._read(folder, data))):
                    break
                changed |= changes
        else:
            folder = plain.with_name(f"{plain.name}-{digest(files | changed)[:8]}")
        if files.keys() - (noted := self._noted(folder)).keys():
            self._unnoted[folder] = noted | files
        return folder

    def _read(self, folder: Path, data: list[str]) -> Read:
        if read := self._unwatched.get(folder) or unwatched_read(folder, data, self.outside):
            self._unwatched[folder] = read
        return read or read_in(folder)

    def _noted(self, folder: Path) -> dict[str, str]:
        path = folder / SURROUNDINGS
        return self._unnoted.get(folder) or (load(path, Noted).files if path.exists() else {})

    def _linked(self, build: Attempt[BuildRecord], env: dict[str, str]) -> list[str]:
        """Without the build's own, which its hash holds."""
        key = (build.folder, env.get("LD_LIBRARY_PATH"), env.get("LD_PRELOAD"))
        if key not in self._libraries:
            folders = [str((build.folder / name).absolute()) for name in build.record.library_folders]
            path = {"LD_LIBRARY_PATH": ":".join(filter(None, [*folders, env.get("LD_LIBRARY_PATH")]))}
            found = (
                linked_libraries(build.folder / build.record.binary, env | path)
                if self._exists(build)
                else []
            )
            self._libraries[key] = [name for name in found if f"/{build.folder.parent.name}/" not in name]
        return self._libraries[key]

    def _exists(self, build: Attempt[BuildRecord]) -> bool:
        return (build.folder / build.record.binary).exists()

    def _hash_data(self, source: str, paths: tuple[str, ...]) -> str:
        entries = (
            each for each in self.copies.trees[source].entries if each.content and not CODE.search(each.path)
        )
        folders = tuple("" if path == "." else f"{path}/" for path in paths)
        return digest(
            [
                (ascii(each.path), ascii(each.content))
                for each in entries
                if f"{each.path}/".startswith(folders)
            ]
        )
