"""The warnings of a profile, each said once."""

from collections import defaultdict
from pathlib import PurePath

from perfsweep.phrases import listed
from perfsweep.readers.records import Reading
from perfsweep.table.regions import Joined


def list_warnings(readings: list[Reading], joined: list[Joined], traced: bool) -> list[str]:
    warnings = _reading_warnings(readings) + _region_warnings(joined)
    kernels = [one.region for one in joined if one.region.kind == "kernel"]
    if not traced and any("time" in kernel.metrics for kernel in kernels):
        warnings.append(
            "Kernel times come from a counter pass, which slows kernels and may see only some launches. "
            "Add a trace for the real times."
        )
    return warnings


def _reading_warnings(readings: list[Reading]) -> list[str]:
    """Ranks and passes repeat themselves, so each warning stands once, with its first file."""
    sources: dict[str, str] = {}
    for reading in readings:
        for warning in reading.warnings:
            sources.setdefault(warning, PurePath(reading.source).name or reading.tool)
    return [f"{source}: {warning}" for warning, source in sources.items()]


def _region_warnings(joined: list[Joined]) -> list[str]:
    labels = defaultdict(list)
    for one in joined:
        for warning in one.warnings:
            labels[warning].append(one.region.label or "The whole program")
    return [f"{listed(names, 4)}: {warning}." for warning, names in labels.items()]
