"""Brings what the join found back into the rows of the measurements table."""

from collections import defaultdict
from dataclasses import replace

from perfsweep.readers.records import Reading, Record
from perfsweep.table.passes import Key, Regions
from perfsweep.table.regions import Joined
from perfsweep.table.rules import Rules


def annotate(
    readings: list[Reading],
    profiled: list[Reading],
    regions: Regions,
    joined: dict[Key, Joined],
    rules: Rules,
) -> list[Reading]:
    """The readings with their rows marked, then a reading of derived metrics for each file that gave any."""
    was_joined = set(map(id, profiled))
    marked = [
        replace(reading, records=[_mark(record, reading, regions, joined) for record in reading.records])
        if id(reading) in was_joined
        else reading
        for reading in readings
    ]
    derived: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for one in joined.values():
        region = one.region
        for name, value in one.values.items():
            if value.derived:
                # `counter` stays empty: adding up a counter's rows must give the tool's own total.
                record = Record(
                    region.kind, region.name, "", value.number, rules.catalogue[name]["unit"], name
                )
                record.label, record.location, record.detail = region.label, region.location, value.origin
                derived[value.tool, value.source].append(record)
    return marked + [Reading(tool, records, source) for (tool, source), records in derived.items()]


def _mark(record: Record, reading: Reading, regions: Regions, joined: dict[Key, Joined]) -> Record:
    if record.kind == "remark" or (one := joined.get(regions.key(record))) is None:
        return record
    if record.metric in one.rejected:
        return replace(record, metric="", detail=f"not used: {one.rejected[record.metric]}")
    if record.kind != "kernel":
        return record
    if record.label != one.region.label:
        record = replace(record, label=one.region.label)
    is_clock = one.clock is not None and any(reading is source for source in one.clock.readings)
    if record.metric in ("time", "calls") and reading.counted and not is_clock:
        # Every pass sees the same launches again, and a sum over `time` rows must not.
        return replace(record, metric=f"pass_{record.metric}")
    return record
