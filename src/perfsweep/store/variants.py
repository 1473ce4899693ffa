"""The lasting records that hold variants. There a variant is one flat mapping, without its groups."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from perfsweep.confidential import without_secrets
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.plan import Plan

T = TypeVar("T")
Fields = dict[str, Any]

#: The fields of `Variant` whose own fields are stored in their place.
GROUPS = ("invocation", "schedule", "answer", "scoring", "relations", "search")


def save_with_variants(path: Path, record: object) -> None:
    """Without the secrets among their variables, since a results folder is shared."""
    save(path, without_secrets(_each_variant(msgspec.to_builtins(record), _flattened)))


def load_with_variants(path: Path, kind: type[T]) -> T:
    return load(path, kind, lambda fields: _each_variant(fields, _grouped))


def load_plan(store: Store) -> Plan:
    return load_with_variants(store.plan, Plan)


def _flattened(variant: Fields) -> Fields:
    for group in GROUPS:
        variant.update(variant.pop(group))
    return variant


def _grouped(variant: Fields) -> Fields:
    """Each group takes its own fields, and passes over the others."""
    return variant | dict.fromkeys(GROUPS, variant)


def _each_variant(value: Any, change: Callable[[Fields], Fields]) -> Any:
    if isinstance(value, list):
        return [_each_variant(each, change) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("recipe"), dict) and isinstance(value.get("id"), str):
        return change(value)
    return {name: _each_variant(each, change) for name, each in value.items()}
