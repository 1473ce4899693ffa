"""Adds up figures that a file gives piecemeal: per rank, per launch shape or per line of a log."""

from dataclasses import replace

from perfsweep.readers.records import Kind, Record

#: The units of what describes one launch, of which the largest is kept.
_SHAPE = dict.fromkeys(("grid_threads", "block_threads", "registers"), "count")
_SHAPE |= dict.fromkeys(("shared_bytes", "scratch_bytes"), "bytes")
_UNITS = {"calls": "count", "bytes": "bytes"} | _SHAPE
#: Any other figure is summed.
_COMBINE = {"shortest_call": min, "longest_call": max} | dict.fromkeys(_SHAPE, max)


def subject(
    kind: Kind,
    region: str,
    *,
    label: str = "",
    location: str = "",
    detail: str = "",
    device: int | None = None,
) -> Record:
    """What some figures are about: a record that still lacks its number."""
    return Record(kind, region, "", None, label=label, location=location, detail=detail, device=device)


class Tally:
    def __init__(self) -> None:
        self._records: dict[tuple[object, ...], Record] = {}

    def add(self, about: Record, **figures: float | None) -> None:
        """The keywords are metrics, in base units; None is skipped."""
        identity = about.kind, about.region, about.label, about.location, about.device
        for metric, value in figures.items():
            if value is None:
                continue
            if (record := self._records.get((*identity, metric))) and record.value is not None:
                combine = _COMBINE.get(metric)
                record.value = combine(record.value, value) if combine else record.value + value
            else:
                record = replace(
                    about, counter=metric, metric=metric, value=value, unit=_UNITS.get(metric, "s")
                )
                record.aggregate = "mean" if metric in _SHAPE else "sum"
                self._records[*identity, metric] = record

    def records(self) -> list[Record]:
        return list(self._records.values())
