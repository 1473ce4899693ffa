"""`perf stat`: whole-program counts, and any `perf report` that was saved in the same file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.perf.counts import ELAPSED, Count, holds_counts, read_counts
from perfsweep.readers.cpu.perf.report import REPORT_CLUE, add_report
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading, Record
from perfsweep.readers.units import to_base

_HYBRID = re.compile(r"cpu_(?:core|atom|lowpower)/([\w.:-]+)/(\w*)")
#: perf scales a shared counter up to the whole run. From less than this, the result is a guess.
_RELIABLE_SHARE = 0.05


@dataclass
class _Total:
    value: float
    unit: str
    #: The part of the run for which the event had a counter.
    share: float = 1.0


#: By event and place.
_Totals = dict[tuple[str, str], _Total]


def _read(path: Path) -> Reading:
    reading = Reading("perf")
    counts = [count for count in read_counts(path) if count.stamp != "summary"]
    measured = [count for count in counts if not count.value.startswith("<")]
    numbers = Numbers(path, [text for count in measured for text in (count.value, count.share)], assume=".")
    runs = [_totals(run, numbers) for run in _runs(measured)]
    _add_runs(reading, runs)
    _note_uncounted(reading, counts)
    add_report(path, reading)
    if not reading.records:
        events = ", ".join(dict.fromkeys(count.event for count in counts))
        cause = f"perf could not count {events}" if events else "perf's output holds no counts"
        raise FormatError(
            cause, file=path, remedy="Check the events with `perf list`, and that the program ran."
        )
    return reading


def _note_uncounted(reading: Reading, counts: list[Count]) -> None:
    """An event that the processor lacks casts no doubt on the others. One that got no counter does."""
    if lacking := dict.fromkeys(count.event for count in counts if count.value == "<not supported>"):
        reading.provenance["perf events not supported"] = ", ".join(lacking)
    # An idle interval, or a kind of core on which the program never ran, is reported as not counted too.
    counted = {(count.event, count.place) for count in counts if not count.value.startswith("<")}
    missed = dict.fromkeys(
        f"{count.event} on {count.place}" if count.place else count.event
        for count in counts
        if count.value == "<not counted>"
        and (count.event, count.place) not in counted
        and not count.event.startswith(("duration_time", "cpu_atom/"))
    )
    if missed:
        reading.warnings.append(f"Not counted, and so not measured: {', '.join(list(missed)[:20])}.")


def _runs(counts: list[Count]) -> list[list[Count]]:
    """Runs part at each header. Separated values have none, and start again with their first event."""
    runs: list[list[Count]] = []
    for count in counts:
        first = runs[-1][0] if runs else None
        again = first and not count.run and (first.event, first.place) == (count.event, count.place)
        if not first or first.run != count.run or (again and not count.stamp):
            runs.append([])
        runs[-1].append(count)
    return runs


def _totals(counts: list[Count], numbers: Numbers) -> _Totals:
    """Intervals add up. An event that was asked for twice counts once."""
    totals: _Totals = {}
    distinct: dict[tuple[str, str, str], Count] = {}
    for count in counts:
        distinct.setdefault((count.event, count.place, count.stamp), count)
    for count in distinct.values():
        # Early versions print the clocks in milliseconds without saying so.
        printed = count.unit or ("msec" if re.match(r"(?:task|cpu)-clock", count.event) else "")
        value, unit = to_base(numbers.parse(count.value, count.line), printed)
        total = totals.setdefault((count.event, count.place), _Total(0.0, unit))
        total.value += value
        if count.share:
            total.share = min(total.share, numbers.parse(count.share, count.line) / 100)
    if stamp := counts[-1].stamp:
        totals[ELAPSED, ""] = _Total(
            Numbers(numbers.path, [stamp], assume=".").parse(stamp, counts[-1].line), "s"
        )
    elif durations := [total for (event, _), total in totals.items() if event.startswith("duration_time")]:
        totals.setdefault((ELAPSED, ""), durations[0])
    return dict(_whole_processor(totals)) | totals


def _whole_processor(totals: _Totals) -> Iterator[tuple[tuple[str, str], _Total]]:
    """A hybrid processor counts each event once for each kind of core, and scales each to the whole run."""
    kinds = defaultdict(list)
    for (event, place), total in totals.items():
        if hybrid := _HYBRID.fullmatch(event):
            kinds[":".join(filter(None, hybrid.groups())), place].append(total)
    for key, parts in kinds.items():
        if shares := sum(part.share for part in parts):
            # Counted system-wide, both kinds run all the time, and their counts simply add up.
            weights = [1.0 if shares > 1.02 else part.share / shares for part in parts]
            value = sum(part.value * weight for part, weight in zip(parts, weights, strict=True))
            yield key, _Total(value, parts[0].unit, min(shares, 1.0))


def _add_runs(reading: Reading, runs: list[_Totals]) -> None:
    last = {event: index for index, totals in enumerate(runs) for event, _ in totals}
    for index, totals in enumerate(runs):
        threads = _thread_numbers([place for _, place in totals if place])
        for (event, place), total in totals.items():
            counter = event if last[event] == index else f"run {index + 1}: {event}"
            record = Record("program", "", counter, total.value, total.unit, thread=threads.get(place))
            record.metric = "time" if counter == ELAPSED else ""
            record.aggregate = "mean" if total.unit == "fraction" else "sum"
            reading.records.append(record)
            if total.share < _RELIABLE_SHARE and not _HYBRID.fullmatch(event):
                reading.warnings.append(
                    f"{event} was counted for only {total.share:.1%} of the run, then scaled."
                )
    if len(runs) > 1:
        reading.warnings.append(
            f"The file holds {len(runs)} runs or ranks. Each event's last count is used; "
            "earlier ones are kept as `run N: event`. To use them all, save each in its own file."
        )


def _thread_numbers(places: list[str]) -> dict[str, int]:
    """A CPU keeps its number. Cores, sockets and threads are numbered as they come."""
    return {
        place: int(place[3:]) if re.fullmatch(r"CPU[0-9]{1,6}", place) else index
        for index, place in enumerate(dict.fromkeys(places))
    }


def _recognises(path: Path, head: str) -> bool:
    return bool(REPORT_CLUE.search(head)) or holds_counts(head)


PERF_STAT = Reader("perf stat and perf report", _recognises, _read)
