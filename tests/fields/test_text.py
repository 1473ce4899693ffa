"""The numbers in text files."""

import codecs

import numpy as np
import pytest

from perfsweep.fields.text import read_text

RUN_STAT = (
    " it :       1    |ssh|_max:  0.1000000000000000D+01 |U|_max:  0.25D+00 S_min:  0.3D+02\n"
    " it :       2    |ssh|_max:  0.2000000000000000D+01 |U|_max:  0.50D+00 S_min:  0.4D+02\n"
)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (RUN_STAT, {"it": [1, 2], "|ssh|_max": [1, 2], "|U|_max": [0.25, 0.5], "S_min": [30, 40]}),
        ("a 1.5q2\na 0.1-100\na -.5E+1\na +3.\na 0.2+101\n", {"a": [150, 1e-101, -5, 3, 2e100]}),
        ("1.0E+00-2.0E+00\n", {"column 1": [1], "column 2": [-2]}),
        ("0.125-100.500\n", {"column 1": [0.125], "column 2": [-100.5]}),
        ("# step  mass\n1 2.5\n2 3.5\n", {"step": [1, 2], "mass": [2.5, 3.5]}),
        ("step,total mass\n1,2.5\n", {"step": [1], "total mass": [2.5]}),
        ("T2m = 280.5 K, u10 = 3 info 4\n", {"T2m": [280.5], "u10": [3], "info": [4]}),
        ("z = (1.0,-2.0)\n", {"z": [1], "z #2": [-2]}),
        ("v 2*0.5 1\n", {"v": [0.5], "v #2": [0.5], "v #3": [1]}),
        ("T min 1 max 2\nS min 3 max 4\n", {"T min": [1], "T min max": [2], "S min": [3], "S min max": [4]}),
        ("e = 1\ne = NaN\ne = -Infinity\ne = *****\n", {"e": [1, np.nan, -np.inf, np.nan]}),
        ("*******\n*** step 3 ***\n7\n", {"step": [3], "column 1": [7]}),
        ("C384 decade 3 ABCDEF12.nc\n", {"C384 decade": [3]}),
        (" ".join("1" * 40), {"rows of 40": [[1] * 40]}),
    ],
)
def test_columns_are_read_and_named(tmp_path, text, columns):
    (tmp_path / "out").write_text(text)
    arrays = read_text(tmp_path / "out", "out").arrays
    np.testing.assert_equal(
        {name: each.read((slice(None),)).values.tolist() for name, each in arrays.items()}, columns
    )


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + RUN_STAT.replace("\n", "\r\n").encode(),
        RUN_STAT.replace("  ", " ").replace("D+", "E+"),
    ],
    ids=["windows", "other spacing"],
)
def test_how_it_was_saved_changes_nothing(bench, saved):
    assert bench.reason(saved, RUN_STAT) == ""


def test_a_failure_names_the_column_and_the_line(bench):
    reason = bench.reason("Title\n" + RUN_STAT.replace("0.50D", "0.51D"), RUN_STAT, {"rtol": 1e-9})
    assert "|U|_max first differs too much in step 2 (line 3): it is 0.51, but 0.5 in REF" in reason


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        ("T = 280.5 degC", "T = 280.5 K", "T is followed by 'degC' in line 1, but by 'K' in REF."),
        ("u 3.5 cm/s, v 1.5", "u 3.5 m/s, v 1.5", "u is followed by 'cm/s'"),
        ("day 1 Jan\nday 1 Mar", "day 1 Jan\nday 1 Feb", "'Mar' in line 2"),
        ("residual 0.5 DIVERGED", "residual 0.5", "but by nothing"),
        ("mass 2.5\nconverged = F\n", "mass 2.5\nconverged = T\n", "converged is F, but T in REF."),
        ("date 1983-01-01 e 2.5", "date 1982-01-01 e 2.5", "date is 1983, but 1982"),
    ],
)
def test_what_stands_beside_a_number_counts(bench, ours, theirs, words):
    assert words in bench.reason(ours, theirs, {"rtol": 0.01})


def test_a_column_that_overflows_is_a_fault(bench):
    assert "S_min turns to NaN or infinity in step 2" in bench.flaw(RUN_STAT.replace("0.4D+02", "*******"))
