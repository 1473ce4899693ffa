"""The git revisions that an experiment compares."""

import functools
from pathlib import Path

from perfsweep.config.study import Layer
from perfsweep.config.variant import Recipe
from perfsweep.errors import ConfigError
from perfsweep.folders.commit import Views
from perfsweep.folders.disk import Disk
from perfsweep.git import full_hash

#: Stands for the files as they are, edits included.
WORKING_TREE = "."


class Revisions:
    def __init__(self, experiment: Layer, study: Path) -> None:
        self.layer, self.study = experiment, study
        self.names: list[str] = list(dict.fromkeys(experiment.values.get("revisions", [""])))
        self._resolve = functools.cache(full_hash)
        self._views = Views()

    def commit(self, name: str, recipe: Recipe) -> str:
        if name in ("", WORKING_TREE):
            return ""
        is_listed = name in self.names
        key = ("revisions", self.layer.values["revisions"].index(name)) if is_listed else ()
        self.check(recipe, key)
        try:
            return self._resolve(self.study / recipe.source, name)
        except ConfigError as error:
            raise self.layer.error(key, f"source '{recipe.source}': {error.cause}", error.remedy) from error

    def input_view(self, recipe: Recipe) -> Disk:
        return self._views.of(self.study / recipe.source, recipe.commit, with_untracked=True)

    def check(self, recipe: Recipe, key: tuple[str | int, ...] = ()) -> None:
        if not (recipe.source and (recipe.command or not recipe.binary.startswith(("/", "../")))):
            cause = "revisions need a program that comes from `source`"
            raise self.layer.error(key, cause, "Add `source` and `build`.")
