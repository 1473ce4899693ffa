"""Notices CPU profiles in one folder that cannot be passes of one run."""

from collections import defaultdict
from pathlib import PurePath

from perfsweep.phrases import listed
from perfsweep.readers.records import Reading


def thread_count(reading: Reading) -> int:
    """For each rank. 0 if the tool does not tell threads apart."""
    workers = {(record.rank, record.thread) for record in reading.records if record.thread is not None}
    return len(workers) // len({rank for rank, _ in workers}) if workers else 0


def note_other_runs(readings: list[Reading]) -> None:
    """Warn where a tool counted the same things twice, or counted on other numbers of threads."""
    alike: dict[tuple[str, frozenset[int | None]], list[Reading]] = defaultdict(list)
    for reading in filter(_counters, readings):
        alike[reading.tool, frozenset(record.rank for record in reading.records)].append(reading)
    for first, *later in alike.values():
        seen, others = {_counters(first)}, []
        for reading in later:
            threads = {thread_count(first), thread_count(reading)} - {0}
            if _counters(reading) in seen or len(threads) > 1:
                others.append(PurePath(reading.source).name)
            seen.add(_counters(reading))
        if others:
            first.warnings.append(
                f"Other runs lie beside it ({listed(others, 4)}), and each value comes from "
                "the first file that has it. To compare runs, give each as a PATH of its own."
            )


def _counters(reading: Reading) -> frozenset[str]:
    """The tool's own counters. None for a trace's totals, and for a machine's description."""
    own = [r for r in reading.records if r.kind in ("program", "region") and r.counter != r.metric]
    return frozenset(r.counter for r in own) if any(r.metric == "time" for r in own) else frozenset()
