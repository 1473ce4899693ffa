"""What a number means counts: its units, its epoch, its axes, and the strings that label it."""

import h5py
import netCDF4
import numpy as np
import pytest

from tests.fields.made import changed, field, hdf5, netcdf

A = field(3, 4, 4)
DAYS = np.array([50_000.0, 50_000.25, 50_001.0])
Y = np.arange(4.0)


def measured(values, units, **attributes):
    return netcdf(a=values, attributes={"units": units, **attributes})


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (measured(A, "m s-1"), measured(A, "m/s"), ""),
        (measured(A, "kg.m-2.s-1"), measured(A, "kg/m^2/s"), ""),
        (measured(A, "degrees_N"), measured(A, "degree_north"), ""),
        (measured(A, "Kelvin"), measured(A, "K"), ""),
        (measured(A, "kg kg-1"), measured(A, "1"), ""),
        (measured(A, "PSU"), measured(A, "psu"), ""),
        (measured(A, ""), measured(A, "K"), ""),
        (measured(A / 100, "hPa"), measured(A, "Pa"), ""),
        (measured(A - 273.15, "degC"), measured(A, "K"), ""),
        (measured((A * 1000).astype("f4"), "g/kg"), measured(A.astype("f4"), "1"), ""),
        (measured(-A, "m", positive="up"), measured(A, "m", positive="down"), ""),
        (measured(A / 10, "hPa"), measured(A, "Pa"), "a first differs too much in step 1"),
        (
            measured(A, "hPa"),
            measured(A, "Pa"),
            "a has the same numbers as REF, but in 'hPa' and not in 'Pa'.",
        ),
        (measured(A, "degC"), measured(A, "K"), "the same numbers"),
        (measured(A, "mW"), measured(A, "MW"), "the same numbers"),
        (measured(A, "m", positive="up"), measured(A, "m", positive="down"), "'m', positive up"),
        (measured(A, "m"), measured(A, "K"), "a is in 'm', but in 'K' in REF."),
        (measured(A, "(0 - 1"), measured(A, "%"), "a is in '(0 - 1'"),
    ],
)
def test_units_are_converted_and_must_fit(bench, ours, theirs, words):
    reason = bench.reason(ours, theirs)
    assert words in reason
    assert bool(reason) == bool(words)


def timed(times, units="days since 1850-01-01", **attributes):
    about = {"units": units, "bounds": "time_bnds", **attributes}
    return netcdf(a=A, time=(("time",), times, about), time_bnds=(("time", "side"), np.c_[times, times]))


@pytest.mark.parametrize("rule", [{}, {"variables": ["a"]}], ids=str)
@pytest.mark.parametrize("agree", [{}, {"rtol": 1e-3}, "auto"], ids=str)
@pytest.mark.parametrize(
    ("ours", "theirs", "is_right"),
    [
        (timed(DAYS, "days since 1850-1-1 00:00:00", calendar="gregorian"), timed(DAYS), True),
        (timed(DAYS, calendar="proleptic_gregorian"), timed(DAYS), True),
        (timed(DAYS, calendar="365_day"), timed(DAYS, calendar="noleap"), True),
        (timed((DAYS - 31) * 24, "hours since 1850-02-01"), timed(DAYS), True),
        (
            timed(DAYS - 30, "days since 1850-02-01", calendar="360_day"),
            timed(DAYS, calendar="360_day"),
            True,
        ),
        (timed(DAYS, "days since 1850-01-02"), timed(DAYS), False),
        (timed(DAYS, "hours since 1850-01-01"), timed(DAYS), False),
        (timed(DAYS, calendar="noleap"), timed(DAYS), False),
        (timed(DAYS, "days since the flood"), timed(DAYS), False),
        (timed(DAYS, "days"), timed(DAYS), False),
    ],
)
def test_times_must_be_the_same_moments(bench, ours, theirs, is_right, agree, rule):
    reason = bench.reason(ours, theirs, agree, [theirs], **rule)
    assert reason == "" if is_right else "time" in reason


def test_an_ignored_axis_is_not_compared(bench):
    assert bench.reason(timed(DAYS, "days since 1900-01-01"), timed(DAYS), ignore=["time*"]) == ""


@pytest.mark.parametrize("order", [(0, 2, 1), (1, 2, 0), (2, 0, 1)])
def test_axes_are_matched_by_name(bench, small_blocks, order):
    def written(values):
        return netcdf(a=(tuple(("time", "y", "x")[axis] for axis in order), values.transpose(order)))

    assert bench.reason(written(A), netcdf(a=A)) == bench.reason(netcdf(a=A), written(A)) == ""
    assert "in step 2 at x 4, y 3: it is 9" in bench.reason(written(changed(A, (1, 2, 3), 9)), netcdf(a=A))


def test_the_same_numbers_on_other_axes_are_wrong(bench):
    assert "at x 2, y 1" in bench.reason(netcdf(a=(("time", "x", "y"), A)), netcdf(a=A))
    ours, theirs = (netcdf(a=(("time", "y", axis), A), b=(("x", "xu"), A[0])) for axis in ("xu", "x"))
    assert "a has the axes (xu, y), but (x, y) in REF." in bench.reason(ours, theirs)
    assert bench.reason(netcdf(a=(("time", "lat", "lon"), A)), netcdf(a=A)) == ""


@pytest.mark.parametrize("rule", [{}, {"variables": ["a"]}], ids=str)
def test_an_axis_may_run_backwards_if_its_variables_do_too(bench, small_blocks, rule):
    def reason(values, y):
        return bench.reason(netcdf(a=values, y=(("y",), y)), netcdf(a=A, y=(("y",), Y)), **rule)

    assert reason(A[:, ::-1], Y[::-1]) == ""
    assert "a first differs" in reason(A, Y[::-1])
    assert "a first differs" in reason(A[:, ::-1], Y)
    assert "y first differs" in reason(A, Y + 1)


def test_hdf5_has_units_and_axes_too(bench):
    def written(values, units, *axes):
        def write(path):
            with h5py.File(path, "w") as file:
                file["a"], file["x"], file["y"] = values, Y, Y
                file["a"].attrs["units"] = np.bytes_(units)
                for index, name in enumerate(axes):
                    file[name].make_scale()
                    file["a"].dims[index].attach_scale(file[name])

        return write

    right = written(A[0], "m", "y", "x")
    assert bench.reason(written(A[0].T * 100, "cm", "x", "y"), right) == ""
    assert "a first differs" in bench.reason(written(A[0], "m", "x", "y"), right)
    assert "the same numbers" in bench.reason(written(A[0], "cm", "y", "x"), right)


def test_unsigned_bytes_are_not_their_signed_twins(bench):
    signed = np.array([1, -2], "i1")
    assert "it is 254, but -2" in bench.reason(
        netcdf(a=signed, attributes={"_Unsigned": "true"}), netcdf(a=signed)
    )
    assert (
        bench.reason(netcdf(a=signed, attributes={"_Unsigned": "true"}), netcdf(a=signed.astype("u1"))) == ""
    )


def characters(kind, width=24):
    def written(name, strings):
        letters = np.array(strings, f"S{width}").view("S1").reshape(-1, width)
        return netcdf(kind, a=A, **{name: (("time", "length"), letters)})

    return written


def variable_length(name, strings):
    def write(path):
        netcdf(a=A)(path)
        with netCDF4.Dataset(path, "a") as file:
            file.createVariable(name, str, "time")[:] = np.array(strings, object)

    return write


DATES = ["2000-01-01_00:00:00", "2000-01-01_06:00:00", "2000-01-01_12:00:00"]


@pytest.mark.parametrize("rule", [{}, {"variables": ["a"]}], ids=str)
@pytest.mark.parametrize("agree", [{"rtol": 0.1, "atol": 1e9}, "auto"], ids=str)
@pytest.mark.parametrize(
    "written",
    [
        characters("NETCDF3_CLASSIC"),
        characters("NETCDF4"),
        variable_length,
        lambda name, strings: hdf5(a=A, **{name: strings}),
        lambda name, strings: hdf5(a=A, **{name: np.array(strings, "S")}),
    ],
    ids=["classic", "characters", "strings", "hdf5", "hdf5 fixed"],
)
def test_dates_kept_as_strings_are_compared(bench, written, agree, rule):
    def reason(dates, name="Times"):
        return bench.reason(written(name, dates), written(name, DATES), agree, [written(name, DATES)], **rule)

    late = [*DATES[:2], "2000-01-01_12:00:01"]
    assert reason([date.replace("_", "T") for date in DATES]) == ""
    assert "it is '2000-01-01_12:00:01', but '2000-01-01_12:00:00' in REF." in reason(late)
    assert reason(late, "date_written") == ""


def test_labels_along_an_axis_are_compared(bench):
    ours, theirs = (variable_length("basin", names) for names in (["b", "a", "c"], ["a", "b", "c"]))
    assert "basin first differs too much in step 1: it is 'b', but 'a'" in bench.reason(ours, theirs)
    assert bench.reason(characters("NETCDF4", 8)("basin", ["a  ", "b", "c"]), theirs) == ""


def test_a_single_date_is_compared_in_any_form(bench):
    assert "'02-JAN-1982'" in bench.reason(hdf5(a=A, date="02-JAN-1982"), hdf5(a=A, date="01-JAN-1982"))


def test_strings_alone_are_no_answer(bench):
    assert "no numbers to compare" in bench.flaw(hdf5(Times=DATES))
