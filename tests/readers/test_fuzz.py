"""Every reader gives records or a FormatError. FUZZ_ROUNDS sets how often each sample is damaged."""

import contextlib
import math
import os
import sqlite3

import pytest

from perfsweep.errors import FormatError
from perfsweep.readers import registry
from perfsweep.readers.records import Reader, Reading, Record
from tests.readers.cpu.databases import write_database
from tests.readers.cpu.reading import SAMPLES
from tests.readers.fuzzing import fault_in_reading, faults

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
CORPUS_BYTES = 60_000
#: The gallery's many captures repeat formats that the other samples have.
FOLDERS = [folder for folder in sorted(SAMPLES.iterdir()) if folder.is_dir() and folder.name != "gallery"]
#: NVIDIA's binary reports are closed formats, which these readers do not parse.
FUZZED = [reader for reader in registry.all_readers() if reader.name not in ("nsys report", "ncu report")]


def reader_of(path):
    try:
        return registry.find_reader(path)
    except FormatError:
        return None


def tool_output(folder):
    """The files and database folders below a folder that some reader takes."""
    for path in sorted(folder.iterdir()):
        if reader_of(path):
            yield path
        elif path.is_dir():
            yield from tool_output(path)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    made = tmp_path_factory.mktemp("made")
    write_database(made / "hpctoolkit")
    for script in (script for folder in FOLDERS for script in folder.rglob("*.sql")):
        with contextlib.closing(sqlite3.connect(made / f"{script.parent.name}-{script.stem}.db")) as database:
            database.executescript(script.read_text())
    return [path for folder in (*FOLDERS, made) for path in tool_output(folder)]


@pytest.mark.parametrize("reader", FUZZED, ids=lambda reader: reader.name)
def test_damaged_samples_give_records_or_a_format_error(reader, samples, tmp_path):
    own = [path for path in samples if reader_of(path).name == reader.name]
    assert own, "every reader needs a sample"
    assert [fault for path in own for fault in faults(path, tmp_path, ROUNDS)] == []


def test_damaged_real_files_give_records_or_a_format_error(corpus, tmp_path_factory):
    small = [path for path in tool_output(corpus) if path.stat().st_size < CORPUS_BYTES]
    assert len(small) > 100
    found = [fault for path in small for fault in faults(path, tmp_path_factory.mktemp("copy"), ROUNDS // 10)]
    assert found == []


def spin(path):
    while True:
        pass


@pytest.mark.parametrize(
    ("read", "fault"),
    [
        (lambda path: {}["column"], "KeyError"),
        (spin, "TimeoutError"),
        (lambda path: Reading("tool", [Record("program", "", "rate", math.nan)]), "rate is nan"),
    ],
)
def test_a_slip_a_hang_and_a_bad_value_are_noticed(monkeypatch, read, fault):
    monkeypatch.setattr(registry, "TOOL_READERS", [Reader("faulty", lambda path, head: True, read)])
    assert fault in fault_in_reading(SAMPLES / "perf" / "stat.txt", seconds=0.1)


def test_the_damage_reaches_a_careless_reader(monkeypatch, tmp_path):
    def read(path):
        return Reading("tool", [Record("program", "", "first", float(path.read_text().partition(",")[0]))])

    monkeypatch.setattr(registry, "TOOL_READERS", [Reader("careless", lambda path, head: True, read)])
    assert fault_in_reading(SAMPLES / "perf" / "stat.csv") is None
    assert faults(SAMPLES / "perf" / "stat.csv", tmp_path, 40)
