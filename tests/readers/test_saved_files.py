"""The GPU formats as people really save them, and after damage."""

import csv
import gzip
import io
import random
import re

import pytest

from perfsweep import limits
from perfsweep.errors import FormatError, UnknownFormatError
from perfsweep.readers.registry import read_events, read_path
from tests.readers.gpu import SAMPLES, database, everything, written

FILES = sorted(
    f"{folder}/{path.name}"
    for folder in ("nsys", "ncu", "rocprof", "logs")
    for path in (SAMPLES / folder).iterdir()
    if path.suffix != ".sql"
)
TABLES = [name for name in FILES if name.endswith(".csv")]
CHATTER = "Reading namelist, please wait\n step 100  energy 1.25\n100\n"


def same(path, name):
    """Under another name and without its neighbours, as the changed file is."""
    return everything(path) == everything(written(path.parent, (SAMPLES / name).read_text(), "original"))


@pytest.mark.parametrize("name", FILES)
def test_encodings_line_ends_and_compression_change_nothing(tmp_path, name):
    text = (SAMPLES / name).read_text()
    windows = text.replace("\n", "\r\n")
    for content in (windows.encode("utf-8-sig"), windows.encode("utf-16"), gzip.compress(text.encode())):
        assert same(written(tmp_path, content), name)


@pytest.mark.parametrize("name", [name for name in FILES if not re.search(r"rocprof/.*json", name)])
def test_program_output_around_the_data_changes_nothing(tmp_path, name):
    assert same(written(tmp_path, CHATTER + (SAMPLES / name).read_text() + CHATTER), name)


@pytest.mark.parametrize("lines", [10_000, 30_000])
def test_a_table_is_found_after_a_long_output(tmp_path, monkeypatch, lines):
    monkeypatch.setattr("perfsweep.readers.text._EXCERPTS", 1)
    log = (SAMPLES / "logs/displays.log").read_text() + " step 100  energy 1.25 and some more\n" * lines
    assert same(written(tmp_path, log + (SAMPLES / "nsys/stats.txt").read_text()), "nsys/stats.txt")


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("name", TABLES)
def test_a_table_saved_by_a_spreadsheet_gives_the_same_values(tmp_path, name, delimiter):
    def shown(cell):
        if re.fullmatch(r"\d+\.\d+", cell):
            cell = cell.rstrip("0").rstrip(".")
            return cell.replace(".", ",") if delimiter == ";" else cell
        return cell

    rows = [[shown(cell) for cell in row] for row in csv.reader((SAMPLES / name).open())]
    width, saved = max(map(len, rows)) + 2, io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows(row + [""] * (width - len(row)) for row in [*rows, []])
    assert same(written(tmp_path, saved.getvalue().encode("utf-8-sig")), name)


@pytest.mark.parametrize(
    "name", [name for name in FILES if name.startswith(("rocprof/", "ncu/")) and "info" not in name]
)
def test_a_file_cut_in_the_middle_of_its_last_row_names_the_line(tmp_path, name):
    lines = (SAMPLES / name).read_text().splitlines()
    last = max(
        i for i, line in enumerate(lines) if len(line) > 30 and re.search(r"\d", line) and "rule" not in line
    )
    with pytest.raises(FormatError) as error:
        read_path(written(tmp_path, "\n".join([*lines[:last], lines[last][: len(lines[last]) * 3 // 5]])))
    assert error.value.line == last + 1


def damaged(data, chance):
    at, length = chance.randrange(len(data)), chance.choice([1, 3, 40])
    junk = chance.choice([b"", b'"', b"\n", b",", b"-", b"9" * 30, b"1e999", b"\0", chance.randbytes(length)])
    return chance.choice([data[:at], data[:at] + junk + data[at + length :], data[:at] + junk + data[at:]])


@pytest.mark.parametrize("name", [*FILES, "nsys/trace.sql", "rocprof/rocpd.sql"])
def test_a_damaged_file_gives_records_or_a_format_error(tmp_path, name):
    data = (database(tmp_path, name) if name.endswith(".sql") else SAMPLES / name).read_bytes()
    chance = random.Random(name)
    for _ in range(15):
        path = written(tmp_path, damaged(data, chance))
        try:
            values = [record.value for record in read_path(path).records if record.value is not None]
            assert all(abs(value) < float("inf") for value in values)
            assert all(event.start <= event.end for event in read_events(path))
        except FormatError as error:
            assert error.file == path and error.remedy
            assert "variant that is not known" not in error.cause or name.endswith(".sql")


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    with pytest.raises(FormatError, match=":5: the line is longer than the limit"):
        read_path(written(tmp_path, (SAMPLES / "rocprof/results.csv").read_text() + "7" * 5000))


@pytest.mark.parametrize("content", ["", "Dear diary\n", "a,b\n1,2\n"])
def test_other_files_are_of_unknown_format(tmp_path, content):
    with pytest.raises(UnknownFormatError):
        read_path(written(tmp_path, content))
