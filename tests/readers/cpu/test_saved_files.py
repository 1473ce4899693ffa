"""Files as people really save them give the same as clean ones."""

import csv
import io
import re

import pytest

from tests.readers.cpu.reading import SAMPLES, read_saved, sample

FOLDERS = ("perf", "likwid", "caliper", "hpctoolkit", "advisor", "remarks")
NAMES = sorted(
    f"{folder}/{path.name}"
    for folder in FOLDERS
    for path in (SAMPLES / folder).iterdir()
    if path.name not in ("model.F90", "no_counters.csv")
)
OUTPUT = "Step 1, time = 0.5\n| depth | 40 |\nenergy: 1,5\n\n"


def in_spreadsheet(text, delimiter, decimal, quoting):
    rows = list(csv.reader(io.StringIO(text)))
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter, quoting=quoting)
    for row in rows:
        cells = [cell.replace(".", decimal) if re.fullmatch(r"[\d.e+]+s?", cell) else cell for cell in row]
        writer.writerow(cells + [""] * (max(map(len, rows)) - len(row)))
    return saved.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", NAMES)
def test_a_bom_and_windows_line_ends(tmp_path, name, encoding):
    clean = read_saved(tmp_path, sample(name)).records
    assert clean
    assert read_saved(tmp_path, sample(name).replace("\n", "\r\n").encode(encoding)).records == clean


@pytest.mark.parametrize(
    "name", [name for name in NAMES if not re.search(r"caliper/.*json|\.xml|raw_markers|survey", name)]
)
def test_program_output_around_the_tables(tmp_path, name):
    clean = read_saved(tmp_path, sample(name)).records
    assert read_saved(tmp_path, OUTPUT + sample(name) + OUTPUT).records == clean


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(("delimiter", "decimal"), [(",", "."), (",", ","), (";", ","), ("\t", ",")])
@pytest.mark.parametrize("name", [name for name in NAMES if name.endswith(".csv")])
def test_a_spreadsheet_in_any_locale(tmp_path, name, delimiter, decimal, quoting):
    clean = read_saved(tmp_path, sample(name))
    saved = read_saved(tmp_path, in_spreadsheet(sample(name), delimiter, decimal, quoting))
    assert (saved.records, saved.hardware) == (clean.records, clean.hardware)


def test_a_spreadsheet_leaves_advisors_times_as_text(tmp_path):
    clean = sample("advisor/survey.csv")
    saved = re.sub(r"(\d),(\d+s)", r"\1.\2", in_spreadsheet(clean, ";", ",", csv.QUOTE_MINIMAL))
    assert "1.2500s" in saved and "0,125" in saved
    assert read_saved(tmp_path, saved).records == read_saved(tmp_path, clean).records


@pytest.mark.parametrize("running", ["2E+09", "2.0045E+09", "2004500000.0"])
def test_a_spreadsheet_shortens_perfs_running_time(tmp_path, running):
    clean = sample("perf/stat.csv")
    saved = clean.replace("2004500000", running)
    assert read_saved(tmp_path, saved).records == read_saved(tmp_path, clean).records
