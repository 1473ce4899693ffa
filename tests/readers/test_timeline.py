"""Figures that need the operations in order, against a plain count of the nanoseconds."""

import itertools
import random
import statistics

import pytest
from pytest import approx

from perfsweep.readers.labels import fill_labels
from perfsweep.readers.records import Reading
from perfsweep.readers.traces import batches, timeline
from perfsweep.readers.traces.batches import Operation, batched
from perfsweep.readers.traces.trace import Trace, ordered_events, summarise
from tests.readers.gpu import figures


@pytest.fixture(autouse=True)
def many_windows(monkeypatch):
    monkeypatch.setattr(batches, "_ROWS", 37)
    monkeypatch.setattr(timeline, "_BLOCK", 4)
    monkeypatch.setattr(timeline, "_BLOCKS_PER_WINDOW", 3)
    monkeypatch.setattr(timeline, "_BYTES_IN_MEMORY", 100)


def trace(operations):
    return Trace(Reading("test"), batched(operations))


@pytest.mark.parametrize("seed", range(10))
def test_busy_time_is_the_union_of_each_devices_intervals_in_any_order(seed):
    chance = random.Random(seed)
    starts = [chance.randrange(5000) for _ in range(300)]
    operations = [
        Operation(
            chance.choice(["kernel", "transfer"]), "k", s, s + chance.randint(1, 40), chance.randrange(2)
        )
        for s in starts
    ]
    found = {
        (r.metric, r.device): r.value for r in summarise(trace(operations)).records if r.kind == "program"
    }
    for device in (0, 1):
        busy = {ns for op in operations if op.device == device for ns in range(op.start, op.end)}
        assert found["gpu_busy_time", device] == len(busy) / 1e9
        assert found["gpu_span", device] == (max(busy) + 1 - min(busy)) / 1e9
    events = list(ordered_events(trace(operations)))
    assert [event.start for event in events] == sorted(starts)
    assert sorted(event[:5] for event in events) == sorted(operation[:5] for operation in operations)


def test_the_launch_gap_is_the_median_idle_time_between_kernels():
    chance = random.Random(1)
    gaps = [round(chance.lognormvariate(9, 1)) for _ in range(501)]
    starts = itertools.accumulate(gaps, lambda start, gap: start + 100 + gap, initial=0)
    reading = summarise(trace(Operation("kernel", "k", start, start + 100) for start in starts))
    assert figures(reading)["launch_gap"] == approx(statistics.median(gaps) / 1e9, rel=0.01)


def test_argument_copies_are_found_across_windows():
    operations = []
    for start in range(0, 10_000, 100):
        sizes = enumerate([64, 48, 8])
        operations += [
            Operation("transfer", "HtoD", start + 10 * i, start + 10 * i + 2, bytes=n) for i, n in sizes
        ]
        operations.append(Operation("kernel", "MAIN__$_omp_fn$0", start + 50, start + 90))
    reading = summarise(trace(operations))
    fill_labels(reading)
    copies = figures(reading, "host to device")
    assert (copies["argument_calls"], copies["small_calls"]) == (200, 100)
