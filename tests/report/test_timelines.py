import io
import json
import os
from collections import defaultdict
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsweep.analysis.activity import MOST_BINS, ActivityMeter
from perfsweep.collect.imports import import_runs
from perfsweep.collect.run import ToolOutcome
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.records import Event
from perfsweep.report.perfetto import write_trace
from perfsweep.report.timelines import write_timelines
from tests.made import make_run
from tests.report.studies import chrome_trace, write

EPOCH = 1_790_000_000 * 10**9
seeded = settings(derandomize=True, deadline=None, max_examples=60)
events = st.lists(
    st.builds(
        lambda kind, name, start, length, device, stream: Event(
            kind, name, EPOCH + start, EPOCH + start + length, device, stream
        ),
        st.sampled_from(["kernel", "transfer", "region"]),
        st.text(max_size=8),
        st.integers(0, 5000),
        st.integers(0, 2000),
        st.sampled_from([None, 0, 1]),
        st.sampled_from([None, 7]),
    ),
    max_size=30,
).map(lambda found: sorted(found, key=lambda event: event.start))


def accepted_slices(text):
    """The Trace Event Format's rules: complete events in microseconds, on named tracks, never overlapping."""
    entries = json.loads(text)["traceEvents"]
    named = {
        (entry["pid"], entry["tid"])
        for entry in entries
        if (entry["ph"], entry["name"]) == ("M", "thread_name")
    }
    slices = [entry for entry in entries if entry["ph"] != "M"]
    tracks = defaultdict(list)
    for entry in slices:
        assert entry["ph"] == "X" and entry["ts"] >= 0 and entry["dur"] >= 0
        assert isinstance(entry["pid"], int) and isinstance(entry["tid"], int)
        start = round(entry["ts"] * 1000)
        tracks[entry["pid"], entry["tid"]].append((start, start + round(entry["dur"] * 1000)))
    assert set(tracks) == named
    assert all(first[1] <= second[0] for track in tracks.values() for first, second in pairwise(track))
    return slices


@seeded
@given(events)
def test_any_trace_keeps_every_event_to_the_nanosecond_and_follows_the_format(trace):
    stream = io.StringIO()
    write_trace(stream, trace)
    written = [
        (each["args"]["symbol"], round(each["ts"] * 1000), round(each["dur"] * 1000))
        for each in accepted_slices(stream.getvalue())
    ]
    assert written == [(event.name, event.start - trace[0].start, event.end - event.start) for event in trace]


@seeded
@given(events)
def test_busy_time_is_the_union_of_intervals(trace):
    meter = ActivityMeter()
    for event in trace:
        meter.add(event)
    activity = meter.result()
    for bins, kinds in [
        (activity.kernels, {"kernel"}),
        (activity.copies, {"transfer"}),
        (activity.busy, {"kernel", "transfer"}),
    ]:
        covered = {tick for event in trace if event.kind in kinds for tick in range(event.start, event.end)}
        assert round(sum(bins) * 1e9) == len(covered)
        assert len(bins) <= MOST_BINS and all(time <= activity.bin_width for time in bins)


@pytest.fixture
def overlapping(tmp_path):
    return make_run(
        "run", "run", profile=chrome_trace(tmp_path / "trace.json", ("advect", 10, 100), ("halo", 70, 80))
    )


def test_overlapping_kernels_go_on_separate_tracks(overlapping, tmp_path):
    (timeline,) = write_timelines([overlapping], tmp_path)
    advect, halo = accepted_slices((tmp_path / timeline.file).read_text())
    assert (advect["dur"], halo["dur"]) == (100, 80)
    assert advect["tid"] != halo["tid"]
    assert (sum(timeline.activity.busy), timeline.activity.span) == pytest.approx((140e-6, 140e-6))


def test_a_timeline_is_written_again_only_if_its_trace_changed(overlapping, tmp_path):
    (first,) = write_timelines([overlapping], tmp_path)
    os.utime(tmp_path / first.file, (0, 0))
    assert write_timelines([overlapping], tmp_path) == [first]
    assert (tmp_path / first.file).stat().st_mtime == 0
    chrome_trace(tmp_path / "trace.json", ("advect", 10, 5))
    write_timelines([overlapping], tmp_path)
    assert [each["dur"] for each in accepted_slices((tmp_path / first.file).read_text())] == [5]


def test_a_trace_that_cannot_be_read_costs_only_its_timeline(overlapping, tmp_path):
    (tmp_path / "trace.json").unlink()
    (timeline,) = write_timelines([overlapping], tmp_path)
    assert not timeline.file and "trace.json" in timeline.problem
    assert list((tmp_path / "timelines").iterdir()) == []


def test_the_report_links_the_timeline_and_the_vendors_file(overlapping, tmp_path, blank_charts):
    overlapping.tools = [ToolOutcome("nsys", "ok", native_files=[str(tmp_path / "my trace#1.nsys-rep")])]
    write([overlapping], tmp_path / "results")
    page = (tmp_path / "results/report.html").read_text()
    assert 'href="timelines/run.json"' in page
    assert 'href="../my%20trace%231.nsys-rep"' in page
    assert "timeline-run" in blank_charts


def test_the_files_of_one_rocprofv3_process_make_one_timeline(tmp_path):
    for process in (1, 2):
        (tmp_path / f"{process}_kernel_trace.csv").write_text(
            "Kind,Agent_Id,Queue_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n"
            f"KERNEL_DISPATCH,2,1,7,advect,2,3000,{5000 * process}\n"
        )
    (tmp_path / "1_memory_copy_trace.csv").write_text(
        "Kind,Direction,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"
        "MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,0,2,1,1000,2000\n"
    )
    runs, _ = import_runs([tmp_path], Knowledge())
    traces = [
        [(each["cat"], each["ts"]) for each in accepted_slices((tmp_path / timeline.file).read_text())]
        for timeline in write_timelines(runs, tmp_path)
    ]
    assert sorted(traces) == [[("kernel", 0)], [("transfer", 0), ("kernel", 2)]]
