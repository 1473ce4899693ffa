"""Which points agree, and what is said of those that do not."""

import numpy as np
import pytest

from tests.fields.made import changed, field, netcdf

NAN, INF = np.nan, np.inf


def row(*values, dtype="f8", **attributes):
    return netcdf(a=(("x",), np.array([1, *values], dtype), attributes))


@pytest.mark.parametrize(
    ("ours", "theirs", "agree", "words"),
    [
        (row(NAN, 2), row(NAN, 2 + 1e-9), {"rtol": 1e-6}, ""),
        (row(NAN), row(2), {"atol": 1e300}, "it is NaN, but 2.0 in REF."),
        (row(2), row(NAN), {"rtol": 1}, "it is 2.0, but NaN in REF."),
        (row(NAN, 2), row(2, NAN), {"rtol": 1}, "2 of 3 points fail"),
        (row(INF, 2), row(INF, 3), {"rtol": 0.5}, ""),
        (row(2), row(INF), {"rtol": 0.5}, "but inf"),
        (row(-INF), row(INF), {"rtol": 0.5}, "it is -inf"),
        (row(-0.0), row(0.0), {}, ""),
        (row(1.5e-20), row(1e-20), {"rtol": 1e-3}, "it is 1.5e-20, but 1e-20"),
        (row(1.5e-30, dtype="f4"), row(1e-30, dtype="f4"), {"rtol": 1e-3}, "it is 1.5e-30"),
        (row(1 + 2**-52), row(1), {}, "1.0000000000000002"),
        (row(11), row(8), {"atol": 1, "rtol": 0.25}, ""),
        (row(11.5), row(8), {"atol": 1, "rtol": 0.25}, "they may differ by 3."),
        (row(-8.5), row(-8), {"rtol": 0.1}, ""),
        (row(2**62 + 1, dtype="i8"), row(2**62, dtype="i8"), {}, f"it is {2**62 + 1}, but {2**62}"),
        (row(2**63 + 1, dtype="u8"), row(2**63, dtype="u8"), {}, f"it is {2**63 + 1}"),
        (row(-(2**62), dtype="i8"), row(2**62 + 9, dtype="i8"), {"atol": 9}, "at x 2"),
        (row(3, dtype="u1"), row(4, dtype="u1"), {"atol": 1}, ""),
        (row(0.1, dtype="f4"), row(0.1), {"rtol": 1e-7}, ""),
        (row(-999, _FillValue=-999), row(1e20, _FillValue=1e20), {}, ""),
        (row(-999, _FillValue=-999), row(NAN), {}, ""),
        (row(0, _FillValue=0), row(1e-9, _FillValue=0), {"atol": 1}, "it is a fill value, but 1e-09"),
        (row(2), row(1e20, _FillValue=1e20), {"rtol": 5}, "but a fill value"),
        (row(2, _FillValue=1e20), row(1e20, _FillValue=1e20), {"rtol": 5}, "but a fill value"),
        (row(-9, dtype="f4", missing_value=-9.0), row(-9, dtype="f4"), {}, "it is a fill value"),
        (row(9.969209968386869e36), row(2), {"atol": 1e99}, "it is a fill value"),
        (row(4, dtype="i2", scale_factor=0.5, add_offset=0.5), row(2.5), {}, ""),
        (
            row(4, dtype="i2", scale_factor=0.5),
            row(4, dtype="i2", scale_factor=0.25),
            {},
            "it is 0.5, but 0.25",
        ),
        (row(-1, dtype="i2", _FillValue=-1, scale_factor=2.0, add_offset=-1.0), row(NAN), {}, ""),
        (row(2, units="K", history="today"), row(2, units="K"), {}, ""),
    ],
)
def test_a_point_is_held_to_its_tolerance(bench, ours, theirs, agree, words):
    reason = bench.reason(ours, theirs, agree)
    assert words in reason
    assert bool(reason) == bool(words)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    "form",
    [
        {"kind": "NETCDF3_CLASSIC"},
        {"kind": "NETCDF3_64BIT_OFFSET"},
        {"kind": "NETCDF3_64BIT_DATA"},
        {"kind": "NETCDF4"},
        {"options": {"zlib": True, "chunksizes": (3, 2, 2, 3)}},
    ],
    ids=str,
)
def test_the_first_and_the_worst_point_are_named_however_the_file_is_read(bench, request, form, is_large):
    if is_large:
        request.getfixturevalue("small_blocks")
    right = field(5, 3, 4, 7)
    wrong = right + 1e-14
    for index, error in {
        (2, 1, 3, 5): 1e-6,
        (2, 2, 0, 0): 1e-5,
        (3, 0, 0, 0): 1e-4,
        (4, 2, 1, 6): 0.25,
    }.items():
        wrong[index] += error
    others = {"a": field(5, 3, 4, 7).astype("i2"), "b": changed(right, (4, 0, 0, 0), 9)}
    match = bench.match(
        netcdf(**form, **others, t=wrong), netcdf(**form, **others | {"b": right}, t=right), {"rtol": 1e-9}
    )
    assert match.fault.reason == (
        f"In out*, t first differs too much in step 3 at x 6, y 4, z 2: it is {wrong[2, 1, 3, 5]}, but "
        f"{right[2, 1, 3, 5]} in REF; they may differ by {right[2, 1, 3, 5] * 1e-9:.3g}. The difference "
        "jumps from 1e-14 to 1e-05 in step 3, which is more than a rounding error, and grows to its worst, "
        "0.25 in step 5 at x 7, y 2, z 3. It also fails in b."
    )
    (evidence,) = match.evidence
    assert (evidence.variable, evidence.first_failure) == ("t", 3)
    assert evidence.errors == pytest.approx([1e-14, 1e-14, 1e-5, 1e-4, 0.25], rel=0.01, abs=0)
    assert (evidence.map.where, evidence.map.axes) == ("step 3 at z 2", ("y", "x"))
    assert np.argwhere(np.array(evidence.map.cells) > 1e-9).tolist() == [[3, 5]]


def test_a_small_point_that_fails_is_not_hidden_by_a_larger_error_that_passes(bench):
    match = bench.match(row(1e6 + 1, 2e-9), row(1e6, 1e-9), {"rtol": 1e-3})
    assert "the worst error is 1e-09 at x 3" in match.fault.reason
    assert match.evidence[0].errors[0] > match.evidence[0].tolerances[0]


def test_long_series_and_large_planes_are_thinned_without_losing_the_fault(bench):
    series, plane = field(5000), field(300, 500)
    (evidence,) = bench.match(netcdf(a=changed(series, 1234, 9)), netcdf(a=series)).evidence
    assert len(evidence.steps) <= 401
    assert evidence.errors[evidence.steps.index(1235)] > 7
    drawn = bench.match(netcdf(a=changed(plane, (299, 251), 9)), netcdf(a=plane)).evidence[0].map
    assert (drawn.strides, np.argwhere(drawn.cells).tolist()) == ((5, 5), [[59, 50]])
