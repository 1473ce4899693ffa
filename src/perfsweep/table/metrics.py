"""The catalogue of vendor-neutral metrics, as people read it."""

from dataclasses import dataclass

from perfsweep.knowledge.library import Knowledge

FAMILIES = ("amd", "nvidia", "cpu")


@dataclass(frozen=True)
class Native:
    """What stands behind a metric on one kind of hardware."""

    #: The vendor's name for it, or else the counters that it is computed from.
    counter: str = ""
    #: How its meaning differs there.
    note: str = ""


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    unit: str = ""
    meaning: str = ""
    #: From other metrics, where it is derived so.
    formula: str = ""
    amd: Native = Native()
    nvidia: Native = Native()
    cpu: Native = Native()


def describe(name: str, knowledge: Knowledge | None = None) -> Metric:
    """A name that the catalogue lacks, such as one of the application's figures, is its own title."""
    entry = (knowledge or Knowledge()).topic("metrics").get(name)
    if entry is None:
        return Metric(name, name)
    natives = {
        family: Native(entry[family]["counter"], entry[family].get("note", ""))
        for family in FAMILIES
        if family in entry
    }
    formula = (
        f"{entry['rate_of']} / time" if "rate_of" in entry else next(iter(entry.get("formulas", [])), "")
    )
    return Metric(name, entry["title"], entry["unit"], entry["meaning"], formula, **natives)
