"""Loads the shipped knowledge, with a study's overrides merged over it."""

import functools
from pathlib import Path
from typing import Any

from perfsweep.errors import ConfigError
from perfsweep.knowledge.document import Schema, read_document

SHIPPED = Path(__file__).parent


@functools.cache
def load_schema(name: str) -> Schema:
    schema: Schema = read_document(SHIPPED / "schemas" / f"{name}.yaml").data
    return schema


def merge(base: Any, override: Any) -> Any:
    """Mappings merge key by key; anything else is replaced."""
    if isinstance(base, dict) and isinstance(override, dict):
        return base | {key: merge(base.get(key), value) for key, value in override.items()}
    return override


class Knowledge:
    """A topic is a mapping from names to entries, described by `schemas/TOPIC.yaml`.

    It is the merge of `TOPIC.yaml` and `TOPIC/*.yaml`, first from this package and then from the study's
    `config/` folder. Overrides are validated as they load; a test validates the shipped files.
    """

    def __init__(self, config: Path | None = None) -> None:
        self.config = config
        self._topics: dict[str, dict[str, Any]] = {}

    def topic(self, name: str) -> dict[str, Any]:
        if name not in self._topics:
            schema = load_schema(name)
            entries = _shipped(name)
            for path in _files(self.config, name) if self.config else []:
                override = read_document(path, schema)
                entries = merge(entries, override.data)
                override.validate(schema, entries)
            self._topics[name] = entries
        return self._topics[name]

    def error(self, topic: str, entry: str, cause: str, remedy: str) -> ConfigError:
        """At the line of the study's last file that has the entry."""
        documents = map(read_document, reversed(_files(self.config, topic) if self.config else []))
        placed = (document.error((entry,), cause, remedy) for document in documents if entry in document.data)
        return next(placed, ConfigError(cause, remedy=remedy))


@functools.cache
def topic_names() -> list[str]:
    return [path.stem for path in sorted(SHIPPED.glob("schemas/*.yaml")) if _files(SHIPPED, path.stem)]


def topic_files(folder: Path) -> list[Path]:
    return [path for name in topic_names() for path in _files(folder, name)]


@functools.cache
def _shipped(name: str) -> dict[str, Any]:
    parts = (read_document(path, load_schema(name)).data for path in _files(SHIPPED, name))
    return functools.reduce(merge, parts, {})


def _files(folder: Path, name: str) -> list[Path]:
    return [*folder.glob(f"{name}.yaml"), *sorted(folder.glob(f"{name}/*.yaml"))]
