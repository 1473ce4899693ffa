"""Finds the files that are staged into each run folder."""

import dataclasses
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from perfsweep.config.placeholders import Key, fill_all, fill_at
from perfsweep.config.study import Layer
from perfsweep.config.variant import Input
from perfsweep.errors import suggest
from perfsweep.folders.disk import DISK, Disk


def resolve_inputs(
    layers: list[Layer], study: Path, source: str, values: Mapping[str, str], view: Disk
) -> list[Input]:
    """A later layer's input replaces an earlier one of the same name. `view` has the variant's commit."""
    inputs: dict[str, Input] = {}
    for layer in layers:
        for index, entry in enumerate(layer.values.get("inputs", [])):
            fields = entry if isinstance(entry, dict) else {"from": entry}
            for item in _matches(layer, index, fields, study, source, values, view):
                inputs[item.name] = item
    taken = Counter(
        [*(PurePath(name).parts[0] for name in inputs), *(item.alias for item in inputs.values())]
    )
    return [
        item if taken[item.alias] == 1 else dataclasses.replace(item, alias="") for item in inputs.values()
    ]


def home_expanded(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (pathlib raises for an unknown user)


def missing_path_remedy(path: Path) -> str:
    siblings = [entry.name for entry in path.parent.iterdir()][:2000] if path.parent.is_dir() else []
    hint = suggest(path.name, siblings)
    return hint if hint.startswith("Did") else "Correct the path."


def _matches(
    layer: Layer,
    index: int,
    fields: dict[str, Any],
    study: Path,
    source: str,
    values: Mapping[str, str],
    view: Disk,
) -> Iterator[Input]:
    key = ("inputs", index)
    written = home_expanded(fill_at(layer, key, fields["from"], values))
    settings = _settings(layer, key, fields.get("set", {}), values)
    flags = {name: fields.get(name, False) for name in ("link", "template", "built")}
    paths = [written]
    if not flags["built"] and not any(each.exists(study / source / written) for each in (view, DISK)):
        paths = sorted(view.matches(study / source, written) or DISK.matches(study / source, written))
        if not paths:
            path = study / source / written
            raise layer.error(
                key, f"input '{written}' does not exist in {path.parent}", missing_path_remedy(path)
            )
    if "as" in fields and len(paths) > 1:
        raise layer.error(key, f"'{written}' matches {len(paths)} files", "Remove `as`, or name one file.")
    for match in paths:
        inside = os.path.normpath(match)
        default = inside if _stays_inside(inside) else PurePath(inside).name
        name = os.path.normpath(fill_at(layer, key, fields.get("as", ""), values) or default)
        if not _stays_inside(name):
            raise layer.error(
                key, f"'{name}' is not a name inside the run folder", "Give a plain name in `as`."
            )
        if flags["link"] or flags["built"] or (study / source / match).is_dir():
            if flags["template"]:
                raise layer.error(key, "only a copied file can be a template", "Remove `template`.")
            if settings:
                raise layer.error(key, "only a copied file can have values set", "Remove `set`.")
        alias = PurePath(name).name if "as" not in fields and "/" in name else ""
        yield Input(
            match if flags["built"] else str(PurePath(source, match)),
            name,
            alias=alias,
            settings=settings,
            **flags,
        )


def _settings(layer: Layer, key: Key, given: dict[str, str], values: Mapping[str, str]) -> dict[str, str]:
    for name, text in given.items():
        if not re.fullmatch(r"\w+\.\w+(%\w+)*", name):
            remedy = "Write the namelist's name, a dot, and the variable's. An array is set as a whole."
            raise layer.error((*key, "set", name), f"'{name}' is not `group.name`", remedy)
        fill_all(layer, (*key, "set", name), text, values)
    return given


def _stays_inside(path: str) -> bool:
    return not path.startswith("/") and path.split("/")[0] not in ("..", ".", "")
