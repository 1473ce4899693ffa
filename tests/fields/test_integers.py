"""Whole numbers and checksums are compared exactly."""

import numpy as np
import pytest

from tests.fields.made import CHECKSUMS, field, hdf5, netcdf, records

AGREE = [{"rtol": 0}, {"rtol": 1e-6}, "auto"]


@pytest.mark.parametrize("agree", AGREE, ids=str)
@pytest.mark.parametrize(("ours", "theirs"), CHECKSUMS)
def test_a_checksum_in_a_text_file_keeps_all_its_digits(bench, ours, theirs, agree):
    def reason(checksum):
        ours_text, text = (f"sum 12345678\nsum {each}\n" for each in (checksum, theirs))
        return bench.reason(ours_text, text, agree, [text])

    assert reason(theirs) == ""
    assert f"in step 2: it is {ours}, but {theirs} in REF" in reason(ours)


@pytest.mark.parametrize("agree", AGREE, ids=str)
@pytest.mark.parametrize("number", [2**30, 2**62, -(2**62)])
@pytest.mark.parametrize(
    ("written", "rule"),
    [
        (lambda values: netcdf(a=values), {}),
        (lambda values: netcdf("NETCDF3_64BIT_DATA", a=values), {}),
        (lambda values: hdf5(a=values), {}),
        (lambda values: values, {"type": "int64"}),
        (records, {"type": "int64"}),
    ],
    ids=["netcdf", "classic", "hdf5", "raw", "sequential"],
)
def test_a_stored_integer_gets_no_relative_tolerance(bench, written, rule, number, agree):
    ours, theirs = (written(np.array([5, each])) for each in (number + 1, number))
    assert f"it is {number + 1}, but {number} in REF" in bench.reason(ours, theirs, agree, [theirs], **rule)


def test_an_integer_is_not_rounded_to_meet_a_real(bench):
    assert bench.reason(netcdf(a=np.array([2**62 + 1])), netcdf(a=np.array([2.0**62])))


def test_a_real_of_more_digits_than_a_double_keeps_them(bench):
    ours, theirs = "e 1.000000000000000000000001", "e 1.000000000000000000000002"
    assert f"e is {ours[2:]}, but {theirs[2:]} in REF" in bench.reason(ours, theirs)
    assert bench.reason(ours, theirs, {"rtol": 1e-20}) == ""
    assert bench.reason("e 0.1000000000000000055511", "e 0.1") == ""


def test_integers_in_the_header_of_a_file_of_reals_are_not_read_as_reals(bench):
    ours, theirs = (records(np.array([step, 360], "i4"), field(50)) for step in (3, 4))
    assert "it is 3, but 4" in bench.reason(ours, theirs, {"rtol": 1e-6, "atol": 5}, type="float64")


def test_a_checksum_that_rounding_changes_is_unjudged(bench):
    ours, theirs, directed = (f"mass 2.5\nsum {each}\n" for each in ("3FF0A2B4", "9C01D2E3", "51B2C3D4"))
    assert "Nothing can be judged of sum" in bench.match(ours, theirs, "auto", [directed]).unjudged
