import struct

import pytest
from pytest import approx

from perfsweep.errors import FormatError
from perfsweep.readers.registry import read_path
from tests.readers.cpu.databases import write_database
from tests.readers.cpu.reading import read_saved, refusal, sample, values

XML = sample("hpctoolkit/experiment.xml")


@pytest.fixture
def database(tmp_path):
    return write_database(tmp_path / "database")


def test_a_recursive_routine_counts_its_outermost_calls_only(database):
    totals = values(read_path(database), "region", counter="CPUTIME (sec)")
    assert totals == {"": 10, "<main thread>": 10, "main": 10, "solve": 9, "wait": 3.5}


def test_each_thread_has_its_own_time_and_waiting(database):
    reading = read_path(database / "meta.db")
    assert values(reading, "thread", region="solve", metric="self_time", rank=7) == {0: 4.5, 1: 1}
    assert values(reading, "thread", region="solve", metric="time", location="ocean.F90:20") == {0: 5, 1: 4}
    assert values(reading, "thread", metric="openmp_wait_time") == {0: 0.5, 1: 3}


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("profile.db", lambda data: data[:-30], "without its footer"),
        ("meta.db", lambda data: data[:14] + b"\x05" + data[15:], "format version 5"),
        ("meta.db", lambda data: data[:0x48] + b"\xff" * 8 + data[0x50:], "past its end"),
    ],
)
def test_a_damaged_file_is_named(database, name, damage, cause):
    (database / name).write_bytes(damage((database / name).read_bytes()))
    with pytest.raises(FormatError, match=cause) as caught:
        read_path(database)
    assert caught.value.file.name == name


def test_a_context_that_contains_itself_is_refused(tmp_path):
    with pytest.raises(FormatError, match="its own ancestor"):
        read_path(write_database(tmp_path, cyclic=True))


def test_xml_gives_seconds_and_no_time_that_no_thread_took(tmp_path):
    reading = read_saved(tmp_path, XML)
    assert values(reading, "region", counter="CPUTIME (usec):Sum (I)")["solve"] == 9
    assert values(reading, "region", metric="self_time") == {"main": 1, "solve": 7, "progress": 2}
    assert values(reading, "region", metric="mpi_time") == {"": 2}
    assert not values(reading, "region", metric="time")


def test_metric_files_split_the_xml_by_rank(tmp_path):
    (tmp_path / "experiment.xml").write_text(XML)
    for rank, column in enumerate([[6, 6, 5, 5, 4, 4, 0], [4, 4, 4, 4, 2, 0, 2]]):
        data = struct.pack(">24sII7d", b"HPCPROF-metricdb", 7, 1, *(value * 1e6 for value in column))
        (tmp_path / f"1.ocean-00000{rank}-000-a8c0-100-0.metric-db").write_bytes(data)
    reading = read_path(tmp_path)
    assert values(reading, "rank", metric="mpi_time") == {0: 0, 1: 2}
    assert values(reading, "rank", metric="time", region="solve") == {0: 5, 1: 4}


def test_metrics_of_single_threads_are_summed_up_the_tree(tmp_path):
    table = '<Metric i="8" n="REALTIME (sec).[0,0]" t="nil"/><Metric i="9" n="REALTIME (sec).[0,1]" t="nil"/>'
    text = XML.replace('<Metric i="2"', f'{table}<Unused i="2"')
    reading = read_saved(tmp_path, text.replace('l="25">', 'l="25"><M n="8" v="1.5"/><M n="9" v="0.25"/>'))
    assert values(reading, "region", counter="REALTIME (sec)") == {"": 1.75, "main": 1.75, "solve": 1.75}
    assert values(reading, "thread", metric="self_time") == {0: 1.5, 1: 0.25}


def test_truncated_xml_names_its_last_line(tmp_path):
    assert refusal(tmp_path, "".join(XML.splitlines(keepends=True)[:21])).line == 21


@pytest.mark.parametrize("name", ["hatchet-allgather-xml", "hatchet-cpi-v4", "upstream-loops-cputime"])
def test_the_threads_of_real_databases_add_up_to_their_summary(corpus, name):
    reading = read_path(corpus / "hpctoolkit" / name)
    program = [record for record in reading.records if record.kind == "program"]
    threads = [record.value for record in program if record.metric == "time"]
    assert len(threads) > 1
    assert sum(threads) == approx(program[0].value, rel=1e-4)
