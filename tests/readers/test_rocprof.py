import pytest
from pytest import approx

from perfsweep.errors import FormatError
from perfsweep.readers import columns
from perfsweep.readers.registry import read_events, read_path
from tests.readers.gpu import SAMPLES, database, edited, everything, figures, written

ROCPROF = SAMPLES / "rocprof"
ADVECT, HALO = "flow_mod::advect:40", "flow_mod::halo:90"
SHAPE = {"grid_threads": 65536, "block_threads": 256, "registers": 40, "shared_bytes": 512}
COUNTERS = """CREATE VIEW counters_collection AS
    SELECT *, name AS kernel_name, 1 AS agent_id FROM kernels JOIN (
    SELECT column1 AS dispatch_id, column2 AS counter_name, column3 AS value FROM (VALUES
    (1, 'SQ_WAVES', 1024), (3, 'SQ_WAVES', 1024), (1, 'WriteSize', 512.5), (3, 'WriteSize', 511.5),
    (1, 'VALUBusy', 80), (3, 'VALUBusy', 40))) USING (dispatch_id)"""
FIRST_START = "3200098838001123"


def sample(folder, name, *changes):
    if name.endswith(".sql"):
        return database(folder, f"rocprof/{name}", *changes)
    return written(folder, (ROCPROF / name).read_text())


@pytest.mark.parametrize(
    "name",
    [
        "results.csv",
        "results.json",
        "results.db.sql",
        "v2_ops_trace.csv",
        "v3_kernel_trace.csv",
        "v3_results.json",
        "rocpd.sql",
    ],
)
def test_every_trace_format_gives_the_same_kernels_and_events(tmp_path, name):
    path = sample(tmp_path, name)
    reading = read_path(path)
    assert figures(reading, ADVECT).items() >= {"calls": 2, "time": 400e-6, "longest_call": 300e-6}.items()
    assert figures(reading, HALO)["time"] == 1.5e-6
    assert figures(reading)["launch_gap"] == 20e-6
    assert reading.has_timeline and not reading.counted and not reading.warnings
    assert [e.end - e.start for e in read_events(path) if e.kind == "kernel"] == [100_000, 1500, 300_000]


@pytest.mark.parametrize(
    "name", ["counters.csv", "v2_console.txt", "v3_counter_collection.csv", "v3_counters.json", "rocpd.sql"]
)
def test_every_counter_format_gives_the_same_counters(tmp_path, name):
    reading = read_path(sample(tmp_path, name, COUNTERS))
    expected = {"calls": 2, "time": 400e-6, "SQ_WAVES": 2048, "WriteSize": 2**20, "VALUBusy": 0.6, **SHAPE}
    assert figures(reading, ADVECT).items() >= expected.items()
    assert next(r.weighted for r in reading.records if (r.label, r.counter) == (ADVECT, "VALUBusy")) == 0.5
    assert reading.counted and not reading.has_timeline and not figures(reading)


@pytest.mark.parametrize("name", ["v3_results.json", "rocpd.sql"])
def test_copies_markers_and_the_gpu_come_with_a_whole_trace(tmp_path, name):
    reading = read_path(sample(tmp_path, name))
    assert figures(reading, "host to device").items() >= {"time": 20e-6, "bytes": 524288}.items()
    assert figures(reading, "time step") == {"calls": 1, "time": 500e-6}
    assert figures(reading)["gpu_busy_time"] == approx(411.5e-6)
    assert (reading.hardware.gpu.architecture, reading.hardware.gpu.compute_units) == ("gfx90a", 110)


def test_busy_time_of_a_kernel_trace_includes_the_copies_beside_it():
    kernels = read_path(ROCPROF / "v3_kernel_trace.csv")
    assert figures(kernels)["gpu_busy_time"] == approx(441.5e-6)
    assert not [record for record in kernels.records if record.kind == "transfer"]
    copies = read_path(ROCPROF / "v3_memory_copy_trace.csv")
    assert figures(copies) == {"transfer_time": 50e-6}
    assert {record.device for record in copies.records} == {4}


def test_overlapping_kernels_are_summed_but_busy_time_is_their_union():
    path = SAMPLES / "cases/trace-overlap/trace.json"
    reading = read_path(path)
    assert (figures(reading, "advect")["time"], figures(reading, "halo")["time"]) == (100e-6, 80e-6)
    assert (
        figures(reading).items()
        >= {"kernel_time": 180e-6, "gpu_busy_time": 140e-6, "gpu_span": 140e-6}.items()
    )
    assert [(event.start, event.end) for event in read_events(path)] == [(10_000, 110_000), (70_000, 150_000)]


@pytest.mark.parametrize(
    ("names", "file_name", "kind"),
    [
        (["hipMemcpy", "__hipRegisterFunction"], "renamed.csv", "api"),
        (["CopyHostToDevice"], "renamed.csv", "transfer"),
        (["hipMemcpy", "advect"], "renamed.csv", "kernel"),
        (["time step"], "r0_marker_api_stats.csv", "region"),
    ],
)
def test_statistics_are_told_apart_by_their_names(tmp_path, names, file_name, kind):
    table = "Name,Calls,TotalDurationNs,AverageNs,Percentage\n" + "".join(f"{n},2,10,5,None\n" for n in names)
    records = read_path(written(tmp_path, table, file_name)).records
    assert {(r.kind, r.region, r.value) for r in records if r.metric == "time"} == {
        (kind, n, 1e-8) for n in names
    }


@pytest.mark.parametrize("start", ["0", "3200098000000000", "3200098838201123"])
def test_a_bad_first_timestamp_is_flagged_and_replaced_by_the_other_launches(tmp_path, start):
    path = edited(tmp_path, "rocprof/results.csv", FIRST_START, start)
    reading = read_path(path)
    assert figures(reading, ADVECT).items() >= {"calls": 2, "time": 600e-6}.items()
    assert reading.warnings[0].startswith("1 operation has impossible timestamps")
    assert len(list(read_events(path))) == 2


def test_timestamps_that_a_spreadsheet_rounded_give_no_time(tmp_path):
    table = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp\n1,k,1.62068E+14,1.62069E+14\n"
    reading = read_path(written(tmp_path, table))
    assert figures(reading, "k") == {"calls": 1}
    assert "not measured" in reading.warnings[0]


def test_passes_in_one_file_do_not_multiply_calls(tmp_path):
    header, *rows = (ROCPROF / "v3_counter_collection.csv").read_text().splitlines(keepends=True)
    by_counter = sorted(rows, key=lambda row: row.split(",")[15])
    assert everything(written(tmp_path, header + "".join(by_counter))) == everything(
        ROCPROF / "v3_counter_collection.csv"
    )


def test_rows_for_each_hardware_instance_make_one_launch(tmp_path):
    header, *rows = (ROCPROF / "v3_counter_collection.csv").read_text().splitlines(keepends=True)
    values = figures(read_path(written(tmp_path, header + "".join(row * 2 for row in rows))), ADVECT)
    assert (values["calls"], values["SQ_WAVES"], values["VALUBusy"]) == (2, 4096, 0.6)


def test_rocprof_computes_repeated_columns_are_not_counters(tmp_path):
    table = "Dispatch_ID,Kernel_Name,SQ_WAVES_EQ_64,Wave_Size_1,obj_1,Correlation_ID_2\n0,k,7,64,0x7f,3\n"
    reading = read_path(written(tmp_path, table))
    assert (reading.tool, figures(reading, "k")) == ("rocprof-compute", {"calls": 1, "SQ_WAVES_EQ_64": 7})


@pytest.mark.parametrize("table", ["Index,KernelName\n", "Index,KernelName,BeginNs,EndNs\n,,1480,1490\n"])
def test_a_filter_that_matched_nothing_is_an_error(tmp_path, table):
    with pytest.raises(FormatError, match=r"no kernel was recorded.*filters"):
        read_path(written(tmp_path, table))


@pytest.fixture
def large_table(monkeypatch):
    """Sixty launches in blocks that end inside a launch's rows, and that go to pandas if they are regular."""
    monkeypatch.setattr(columns, "_HELD_BYTES", 6000)
    monkeypatch.setattr(columns, "_CELLS", 100)
    monkeypatch.setattr(columns, "_WORTH_PANDAS", 0)
    header, *rows = (ROCPROF / "v3_counter_collection.csv").read_text().splitlines(keepends=True)
    return [header, *(row.replace(",900,900,", f",{process},900,") for process in range(20) for row in rows)]


@pytest.mark.parametrize("noise", ["", "step 100, energy 1.5\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_large_table_adds_up_across_its_blocks(tmp_path, large_table, noise, encoding):
    large_table.insert(101, noise)
    reading = read_path(written(tmp_path, "".join(large_table).encode(encoding)))
    assert figures(reading, ADVECT).items() >= {"calls": 40, "time": 8e-3, "SQ_WAVES": 40960, **SHAPE}.items()
    assert {record.launches for record in reading.records if record.label == HALO} == {None, 20}


@pytest.mark.parametrize("damage", [lambda row: row.rpartition(",")[0] + "\n", lambda row: row[:-1] + ",7\n"])
def test_a_ragged_row_deep_in_a_large_table_names_its_line(tmp_path, large_table, monkeypatch, damage):
    monkeypatch.setattr("perfsweep.readers.delimited._SAMPLE_CELLS", 1)
    large_table[150] = damage(large_table[150])
    with pytest.raises(FormatError, match=":151: the row has"):
        read_path(written(tmp_path, "".join(large_table)))


def test_roofline_ceilings_are_in_base_units():
    ceilings = {ceiling.name: ceiling.value for ceiling in read_path(ROCPROF / "roofline.csv").ceilings}
    assert ceilings == {"memory": 1385.5e9, "l2": 4305.25e9, "fp64": 20510.5e9}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rocminfo.txt", ("gfx90a", 1, 110, 67092480 * 1024)),
        ("sysinfo.csv", ("gfx90a", None, 110, None)),
        ("v3_agent_info.csv", ("gfx942", 2, 228, None)),
    ],
)
def test_machine_descriptions_give_the_gpu_and_not_the_cpu_agents(name, expected):
    gpu = read_path(ROCPROF / name).hardware.gpu
    assert (gpu.architecture, gpu.count, gpu.compute_units, gpu.memory_bytes) == expected


def test_a_printed_summary_counts_each_row_once_and_adds_up_ranks(tmp_path):
    reading = read_path(ROCPROF / "v3_summary.txt")
    assert figures(reading, ADVECT) == {
        "calls": 2,
        "time": 400e-6,
        "shortest_call": 100e-6,
        "longest_call": 300e-6,
    }
    assert figures(reading) == {"kernel_time": 401.5e-6, "transfer_time": 50e-6}
    assert figures(reading, "step", "region")["time"] == 500e-6
    assert figures(reading, "hipMalloc", "api")["calls"] == 2
    assert not reading.warnings
    both = read_path(written(tmp_path, (ROCPROF / "v3_summary.txt").read_text() * 2))
    assert figures(both, ADVECT)["calls"] == 4
    assert "2 summaries" in both.warnings[0]


def test_an_early_database_keeps_its_kernels_in_table_a(tmp_path):
    early = (
        'CREATE TABLE A AS SELECT BeginNs, EndNs, "dev-id" AS "gpu-id", Name AS KernelName FROM OPS',
        "DROP TABLE KERN; DROP TABLE OPS; CREATE TABLE HSA (Name)",
    )
    assert figures(read_path(sample(tmp_path, "results.db.sql", *early)), ADVECT)["time"] == 400e-6


@pytest.mark.parametrize("start", ["{", '{"schemaVersion": 1, '])
def test_another_tools_chrome_trace_is_not_taken_for_rocprofs(tmp_path, start):
    event = '{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 2, "ts": 10, "dur": 5}'
    with pytest.raises(FormatError):
        read_path(written(tmp_path, f'{start}"traceEvents": [{event}]}}'))


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 7"])
def test_a_spoilt_first_count_is_refused_and_its_column_not_dropped(tmp_path, cell):
    text = (ROCPROF / "counters.csv").read_text().replace("1024.0000000000", cell, 1)
    with pytest.raises(FormatError, match=f":2: '{cell}' is not a number"):
        read_path(written(tmp_path, text))


def test_a_range_called_total_is_no_row_of_sums(tmp_path):
    reading = read_path(edited(tmp_path, "rocprof/results.stats.csv", "halo$flow_mod_$ck_L90_2.kd", "Total"))
    assert figures(reading, "Total")["time"] == 1.5e-6
