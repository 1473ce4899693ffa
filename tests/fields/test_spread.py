"""The tolerance of `agree: auto`."""

import numpy as np
import pytest

from tests.fields.made import changed, field, netcdf, records

A = field(8, 6, 10)
#: As in a chaotic model: a hundredfold in each step, up to the size of the field.
GROWTH = np.minimum(1e-13 * 100.0 ** np.arange(8), 0.5)[:, None, None]


def match(bench, ours, theirs=A, spread=GROWTH, **others):
    directed = None if spread is None else [netcdf(a=theirs + spread * share, **others) for share in (1, 0.1)]
    return bench.match(netcdf(a=ours, **others), netcdf(a=theirs, **others), "auto", directed)


def passed(found):
    return not (found.fault or found.unjudged)


@pytest.mark.parametrize("scale", [1, 1e-20, 1e20])
def test_each_step_has_its_own_tolerance_at_any_scale(bench, scale):
    assert passed(match(bench, (A - 15 * GROWTH) * scale, A * scale, GROWTH * scale))
    wrong = match(
        bench, changed(A, (2, 1, 1), A[2, 1, 1] + 25 * GROWTH[2, 0, 0]) * scale, A * scale, GROWTH * scale
    )
    assert "in step 3 at x 2, y 2" in wrong.fault.reason


def test_a_shifted_field_is_seen(bench):
    assert "in step 1" in match(bench, np.roll(A, 1, axis=2)).fault.reason


def test_a_spread_that_dips_does_not_narrow_the_tolerance(bench):
    assert passed(match(bench, A + 1e-9, spread=changed(GROWTH * 0, 0, 1e-9)))


def test_nothing_fails_once_the_spread_is_as_large_as_the_field(bench):
    found = match(bench, changed(A, np.s_[6:], 1e9))
    assert passed(found)
    assert found.notes[0].startswith("From step 7 on, nothing can be judged of a in out*")
    assert np.isinf(found.evidence[0].tolerances).tolist() == [False] * 6 + [True] * 2


def test_right_coordinates_do_not_make_up_for_a_field_that_cannot_be_judged(bench):
    found = match(bench, A + 0.3, spread=0.5, time=np.arange(8.0))
    assert (found.fault, "Shorten the run" in found.unjudged) == (None, True)
    assert passed(match(bench, A, spread=0.5))


def test_a_residual_may_be_any_noise_but_not_a_number_of_size(bench):
    def residual(size):
        files = [netcdf(a=A, drift=field(8) * each) for each in (size, 1e-16, 3e-16)]
        return bench.match(files[0], files[1], "auto", files[2:])

    assert passed(residual(1e-14))
    assert "Nothing can be judged of drift" in residual(1e-14).notes[0]
    assert "drift first differs" in residual(1e-6).fault.reason


def test_rounding_to_float32_is_not_multiplied(bench):
    single = A.astype("f4")
    unit = np.spacing(single)
    assert passed(match(bench, single + 3 * unit, single, unit))
    assert match(bench, single + 12 * unit, single, unit).fault


@pytest.mark.parametrize(
    ("ours", "theirs", "directed", "is_right"),
    [
        ("1.2346", "1.2345", "1.2346", True),
        ("1.2349", "1.2345", "1.2346", False),
        ("0.12346E-19", "0.12345E-19", "0.12346E-19", True),
        ("0.12399E-19", "0.12345E-19", "0.12346E-19", False),
        ("1.23456789012346", "1.2345678901234567", "1.2345678901234569", True),
        ("1.", "1.2345678901234567", "1.2345678901234569", False),
        ("0.51\ne 0.123456", "0.5\ne 0.123456", "0.5\ne 0.123457", False),
    ],
)
def test_the_last_printed_digit_may_differ_and_no_more(bench, ours, theirs, directed, is_right):
    assert (bench.reason(f"e {ours}", f"e {theirs}", "auto", [f"e {directed}"]) == "") == is_right


def test_a_tolerance_that_is_never_tight_gets_a_note(bench):
    assert (
        "An error of up to 13% in e in out* would pass."
        in bench.match("e 1.5", "e 1.5", "auto", ["e 1.6"]).notes[0]
    )


@pytest.mark.parametrize(("spread", "step"), [(None, "Run the study again"), (0, "Link it dynamically")])
def test_without_a_spread_only_the_floor_passes_and_only_nan_fails(bench, spread, step):
    assert passed(match(bench, np.nextafter(A, 9), spread=spread))
    found = match(bench, A + 1e-9, spread=spread)
    assert (found.fault, step in found.unjudged) == (None, True)
    assert "it is NaN" in match(bench, changed(A, np.s_[:, 0], np.nan), spread=spread).fault.reason


def test_numbers_that_rounding_does_not_touch_must_be_equal(bench):
    quarters = np.round(A * 4) / 4
    assert match(bench, quarters + 1e-9, quarters, 0).fault
    files = [netcdf(a=A + error, b=A + spread) for error, spread in ((1e-9, 0), (0, 0), (0, 1e-13))]
    assert "a first differs" in bench.reason(files[0], files[1], "auto", files[2:])


def test_a_mode_that_ran_other_steps_or_broke_still_gives_what_it_can(bench):
    directed = [netcdf(a=(A + 1e-12)[:5]), b"CDF\x01\xff", {}]
    assert bench.reason(netcdf(a=A + 1e-11), netcdf(a=A), "auto", directed) == ""
    assert "step 1" in bench.reason(netcdf(a=A + 1e-10), netcdf(a=A), "auto", directed)


def test_a_large_record_does_not_widen_the_tolerance_of_a_small_one(bench):
    def written(error, small):
        return records(A * 1e5 * (1 + error), A * 1e-5 * (1 + error + small))

    assert "in record 2" in bench.reason(
        written(0, 1e-9), written(0, 0), "auto", [written(1e-14, 0)], type="float64"
    )


def test_one_mode_that_writes_a_time_step_later_does_not_hide_a_frozen_field(bench):
    def wave(times):
        return netcdf(a=np.sin(np.add.outer(times, np.linspace(0, 6, 60))).reshape(-1, 6, 10))

    times = np.arange(8.0) / 2
    late = times + 0.06 * (times > 0)
    directed = [wave(late), wave(times + 1e-13), wave(times - 1e-13)]
    assert "in step 2" in bench.reason(wave(times * 0), wave(times), "auto", directed)
    assert passed(bench.match(wave(late), wave(times), "auto", directed))
    # Where all modes are that far off, it is chaos.
    assert passed(bench.match(wave(times * 0), wave(times), "auto", [wave(late), wave(late + 1e-3)]))
