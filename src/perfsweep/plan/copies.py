"""The sources and inputs that a plan refers to. Jobs use copies, so later edits cannot reach a queued job."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from perfsweep import limits
from perfsweep.config.placeholders import fill
from perfsweep.config.variant import Input, Recipe, Step, Variant
from perfsweep.errors import ConfigError
from perfsweep.store.commits import commit_tree
from perfsweep.store.hashes import FileHashes
from perfsweep.store.layout import CONTENT, Store
from perfsweep.store.plan import Staged
from perfsweep.store.trees import Tree, single_tree, source_tree, text_tree


class Copies:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.hashes = FileHashes(store.hashes)
        self.trees: dict[str, Tree] = {}
        self._listed: dict[tuple[str, ...], str] = {}

    def source(self, recipe: Recipe) -> tuple[str, str]:
        """The key of its sources, and the binary's path in them."""
        study = self.store.study
        if not recipe.command and (not recipe.source or recipe.binary.startswith(("/", "../"))):
            path = study / recipe.source / recipe.binary
            return self._add(single_tree(path, path.name, self.hashes)), path.name
        # A binary from an earlier build by hand must not pass for a new one.
        own = "/" + re.sub(r"([\\*?\[\] ])", r"\\\1", recipe.binary)
        patterns = (*recipe.exclude, own if recipe.command else f"!{own}")
        if (listed := ("source", recipe.source, recipe.commit, *patterns)) not in self._listed:
            self._listed[listed] = self._add(
                commit_tree(study / recipe.source, recipe.commit, patterns)
                if recipe.commit
                else source_tree(study / recipe.source, study, patterns, self.hashes)
            )
        return self._listed[listed], recipe.binary

    def input(self, item: Input, variant: Variant) -> Staged:
        if item.built:
            return Staged(item, "")
        path = self.store.study / item.origin
        if item.template:
            return Staged(item, self._add(text_tree(CONTENT, _filled(path, variant))), 1)
        if (listed := ("input", item.origin)) not in self._listed:
            self._listed[listed] = self._add(single_tree(path, CONTENT, self.hashes))
        return Staged(item, self._listed[listed], self.trees[self._listed[listed]].files)

    def folder(self, path: Path) -> str:
        return self._add(source_tree(path, self.store.study, [], self.hashes))

    def steps(self, steps: Iterable[Step]) -> list[str]:
        """A script counts by its content, not by its path."""
        study = self.store.study
        return [
            f"{s.action} {self.hashes.of(study / s.name) if s.action == 'source' else s.name}" for s in steps
        ]

    def scripts(self, steps: Iterable[Step], sourced: Iterable[str]) -> dict[str, str]:
        """By path, the hash of each script and of each file that it sources."""
        paths = [*(step.name for step in steps if step.action == "source"), *sourced]
        return {path: self.hashes.of(self.store.study / path) for path in paths}

    def by_name(self, paths: Iterable[str]) -> dict[str, str]:
        """Their hashes by their names alone, which stay when a study is moved."""
        found: dict[str, str] = {}
        for path in (self.store.study / path for path in paths):
            found[path.name] = found.get(path.name, "") + self.hashes.of(path)
        return found

    def write(self, keys: Iterable[str]) -> None:
        for key in keys:
            folder, tree = self.store.copy(key), self.trees[key]
            if not tree.is_in(folder):
                shutil.rmtree(folder, ignore_errors=True)
                tree.copy_to(folder)

    def _add(self, tree: Tree) -> str:
        self.trees[tree.key] = tree
        return tree.key


def _filled(path: Path, variant: Variant) -> bytes:
    if path.stat().st_size > limits.TEMPLATE_BYTES:
        cause = f"is larger than a template's limit of {limits.TEMPLATE_BYTES // 2**20} MiB"
        raise ConfigError(cause, file=path, remedy="Remove `template`.")
    try:
        text = path.read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        raise ConfigError(
            f"cannot be read: {error.strerror}", file=path, remedy="Fix its permissions."
        ) from error
    return fill(text, variant.placeholders).encode(errors="surrogateescape")
