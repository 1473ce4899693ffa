import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsweep.readers.records import Reading, Record
from perfsweep.table.cells import from_cell, to_cell
from perfsweep.table.rows import write_rows


def table(*records):
    stream = io.StringIO(newline="")
    write_rows(stream, [("run 1", "ocean/gpu_serial", Reading("nsys", list(records), "r0.sqlite"))])
    return list(csv.DictReader(io.StringIO(stream.getvalue(), newline="")))


def test_a_record_is_one_row_with_the_documented_columns():
    (row,) = table(
        Record("kernel", "step$ck_L4_1", "Duration", 3e-09, "s", "time", "step:4", rank=0, device=2)
    )
    assert list(row.items()) == [
        *{"run": "run 1", "tool": "nsys", "source": "r0.sqlite", "kind": "kernel"}.items(),
        *{"region": "step$ck_L4_1", "label": "step:4", "rank": "0", "thread": "", "device": "2"}.items(),
        *{"counter": "Duration", "metric": "time", "value": "3e-09", "unit": "s"}.items(),
        *{"location": "", "detail": "", "variant": "ocean/gpu_serial"}.items(),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-O3", "@SUM(A1)", "\t=1", " =1", "\r=1", "-2+3"])
def test_text_that_a_spreadsheet_would_run_stays_text(text):
    (row,) = table(Record("remark", text, "", None, detail=text))
    assert row["region"] == row["detail"] == f"'{text}"


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (-1.5, "-1.5"),
        ("-1.5", "-1.5"),
        (128e6, "128000000"),
        (0.1 + 0.2, "0.30000000000000004"),
        (float("nan"), ""),
    ],
)
def test_numbers_stay_numbers_with_all_their_digits(value, cell):
    assert to_cell(value) == cell


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet="'=+-@ \t\r\n\",a1."))
def test_any_text_comes_back_from_its_cell(text):
    (row,) = table(Record("remark", "", "", None, detail=text))
    assert from_cell(row["detail"]) == text
