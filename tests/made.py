"""Runs and variants for tests, with each field named alone and not by its group."""

import copy

from perfsweep.collect.run import Run
from perfsweep.config.variant import Recipe, Variant
from perfsweep.store.variants import GROUPS


def make_variant(id, experiment="e", application="", setup="", recipe=None, **fields):
    return changed(Variant(id, experiment, application, setup, recipe or Recipe("", "")), **fields)


def make_run(id, experiment, **fields):
    return changed(Run(make_variant(id, experiment)), **fields)


def changed(record, **fields):
    """A copy of a run or a variant, with other values."""
    record = copy.copy(record)
    holders = _holders(record)
    for name, value in fields.items():
        setattr(next(each for each in holders if _has_field(each, name)), name, value)
    return record


def _holders(record):
    """The record and its groups, which it then has to itself."""
    groups = ("timed", "answer", "context") if isinstance(record, Run) else GROUPS
    for name in groups:
        setattr(record, name, copy.copy(getattr(record, name)))
    holders = [record, *(getattr(record, name) for name in groups)]
    if isinstance(record, Run):
        record.variant = copy.copy(record.variant)
        holders += _holders(record.variant)
    return holders


def _has_field(holder, name):
    return name in type(holder).__annotations__
