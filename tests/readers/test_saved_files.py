"""The GPU formats as people really save them, and after damage."""

import csv
import gzip
import io
import re

import pytest

from perfsweep import limits
from perfsweep.errors import FormatError, UnknownFormatError
from perfsweep.readers.registry import read_path
from tests.readers.gpu import SAMPLES, everything, written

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


@pytest.mark.parametrize("empty", ["", "  ", ",,,,"])
@pytest.mark.parametrize("name", [name for name in TABLES if name != "ncu/raw.csv"])
def test_empty_rows_change_nothing(tmp_path, name, empty):
    assert same(written(tmp_path, (SAMPLES / name).read_text().replace("\n", f"\n{empty}\n")), name)


@pytest.mark.parametrize("name", ["nsys/gpu_trace.csv", "rocprof/counters.csv", "rocprof/results.stats.csv"])
def test_the_order_of_columns_changes_nothing(tmp_path, name):
    saved = io.StringIO()
    csv.writer(saved).writerows(row[::-1] for row in csv.reader((SAMPLES / name).open()))
    assert same(written(tmp_path, saved.getvalue()), name)


@pytest.mark.parametrize(
    ("name", "sums"),
    [
        ("rocprof/results.stats.csv", "Total,3,401500,201500,100"),
        ("rocprof/counters.csv", "Summe" + "," * 17 + "2064,1032,125,,,,"),
        ("ncu/details.csv", "Total,,,,,11,77,,,0,99.0,,,,,,,,,"),
    ],
)
def test_an_added_row_of_sums_changes_nothing(tmp_path, name, sums):
    assert same(written(tmp_path, f"{(SAMPLES / name).read_text()}{sums}\n"), name)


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


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    with pytest.raises(FormatError, match=":5: the line is longer than the limit"):
        read_path(written(tmp_path, (SAMPLES / "rocprof/results.csv").read_text() + "7" * 5000))


@pytest.mark.parametrize("content", ["", "Dear diary\n", "a,b\n1,2\n", "notes,==ERROR== seen\n"])
def test_other_files_are_of_unknown_format(tmp_path, content):
    with pytest.raises(UnknownFormatError):
        read_path(written(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"PERFILE2h\0\0\0", "perf script"),
        (b"HPCRUN-profile____04.00b", "hpcprof"),
        (b"PK\x03\x04\x14\0", "Save the sheet as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save the sheet as CSV"),
        ("# counters\npmc : SQ_WAVES\n", "list of counters"),
        ("RPL: profiling './ocean'\n", "own log"),
        ('"Kind","Operation"\n"MEMORY_ALLOCATION","MEMORY_ALLOCATION_FREE"\n', "allocations"),
        ("0. Top Stats\n", "pmc_perf.csv"),
    ],
)
def test_a_file_that_only_looks_like_results_is_named(tmp_path, content, advice):
    with pytest.raises(UnknownFormatError, match=advice):
        read_path(written(tmp_path, content))
