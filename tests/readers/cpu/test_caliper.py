import json

import pytest
from pytest import approx

from perfsweep.errors import FormatError
from perfsweep.readers.registry import read_path
from tests.readers.cpu.reading import SAMPLES, read_saved, refusal, sample, values


@pytest.mark.parametrize(
    ("name", "main", "step"),
    [
        ("profile.cali", 0.000264588, 0.0385178),
        ("spot.cali", 0.000357945, 0.0471859),
        ("split.json", 0.000171, 0.027844),
        ("records.json", 0.000272, 0.041469),
        ("runtime_report.txt", 0.000295, 0.048316),
    ],
)
def test_every_format_gives_inclusive_and_exclusive_time(name, main, step):
    reading = read_path(SAMPLES / "caliper" / name)
    assert values(reading, "region", metric="self_time") == approx(
        {"main": main, "main > step": step}, abs=1e-6
    )
    inclusive = values(reading, "region", metric="time", kind="region")
    assert inclusive == approx({"main": main + step, "main > step": step}, abs=1e-6)


@pytest.mark.parametrize("name", ["profile.cali", "runtime_report.txt"])
def test_region_counts_are_calls(name):
    assert values(read_path(SAMPLES / "caliper" / name), "region", metric="calls") == {
        "main": 1,
        "main > step": 5,
    }


def test_case_caliper_no_regions():
    with pytest.raises(FormatError, match=r"holds no regions.*annotations.*CALI_CONFIG"):
        read_path(SAMPLES / "cases" / "caliper-no-regions" / "profile.json")


def test_empty_cells_stay_in_their_columns_and_rows_with_their_threads():
    reading = read_path(SAMPLES / "caliper" / "threads_report.txt")
    assert values(reading, "thread", region="main > sweep", counter="Time (work)") == {0: 0.06, 1: 0.08}
    assert values(reading, "thread", metric="openmp_wait_time") == {0: 0.02}
    assert values(reading, "thread", counter="Work %") == {0: 0.75, 1: 1}


@pytest.mark.parametrize(("own", "total"), [("0.500000", 2.5), ("2.500000", 2.5)])
def test_time_per_rank_is_inclusive_only_if_parents_hold_their_children(tmp_path, own, total):
    text = f"Path   Avg time/rank\nmain        {own}\n  step      2.000000\nFinished all 20 steps\n"
    inclusive = values(read_saved(tmp_path, text), "region", metric="time", kind="region")
    assert inclusive == {"main": total, "main > step": 2}


def test_a_kernel_listed_under_every_enclosing_region_counts_once(tmp_path):
    text = (
        "Path   Kernel Avg Host Time Avg GPU Time\nmain\n"
        " |-                3.000000\n"
        " |-    advect                   2.000000\n  step\n"
        "   |-  advect                   2.000000\n"
    )
    assert values(read_saved(tmp_path, text), "region", kind="kernel", metric="time") == {"advect": 2}


@pytest.mark.parametrize(("printed", "doubted"), [(1500000.0, True), (1.5, False)])
def test_an_unstated_unit_is_microseconds_only_for_whole_numbers(tmp_path, printed, doubted):
    reading = read_saved(
        tmp_path, json.dumps([{"path": "main", "mpi.rank": 3, "sum#time.duration": printed}])
    )
    assert values(reading, "rank", metric="self_time") == {3: 1.5}
    assert bool(reading.warnings) == doubted


@pytest.mark.parametrize(
    ("name", "cut_after", "line"),
    [
        ("profile.cali", "data=0.0385", 21),
        ("split.json", "0.0001", 4),
        ("runtime_report.txt", "step 0.048", 3),
    ],
)
def test_a_truncated_file_names_its_line(tmp_path, name, cut_after, line):
    assert refusal(tmp_path, "".join(sample(f"caliper/{name}").partition(cut_after)[:2])).line == line


def test_a_node_that_is_its_own_parent_is_refused(tmp_path):
    assert (
        refusal(tmp_path, sample("caliper/profile.cali").replace("step,parent=36", "step,parent=47")).line
        == 20
    )


def test_a_table_of_another_program_is_not_taken_for_a_report(tmp_path):
    text = "Function    Best Rate MB/s  Avg time\nCopy:           10000.0     0.016000\n"
    assert "not the output of a known" in refusal(tmp_path, text).cause
