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


def test_other_weather_passes_once_the_spread_is_as_large_as_the_field(bench):
    found = match(bench, changed(A, np.s_[6:], 1.2 * A[:2]))
    assert passed(found)
    assert found.notes[0].startswith("From step 7 on, nothing can be judged of a in out* but its range")
    assert np.isinf(found.evidence[0].tolerances).tolist() == [False] * 6 + [True] * 2
    assert match(bench, A).notes == []


@pytest.mark.parametrize("scale", [1, 1e-20, 1e20])
@pytest.mark.parametrize("value", [1e30, -1e30, 30, -30])
def test_chaos_does_not_excuse_a_value_that_no_run_comes_near(bench, value, scale):
    found = match(bench, changed(A, (7, 1, 1), value) * scale, A * scale, GROWTH * scale)
    assert f"a is {value * scale:.6g} in step 8, far outside the range from" in found.fault.reason
    assert found.evidence[0].first_failure == 8


def test_nor_does_it_where_no_step_can_be_judged(bench):
    assert "far outside" in match(bench, A + 300, spread=0.5).fault.reason
    reason = bench.reason("e 1.0e30", "e 0.312", "auto", ["e 0.901", "e 0.150"])
    assert "e is 1e+30 in line 1, far outside the range from 0.15 to 0.901" in reason
    assert bench.match("e 1.412", "e 0.312", "auto", ["e 0.901", "e 0.150"]).unjudged


def test_a_large_mean_does_not_excuse_it_either(bench):
    kelvin = 10 * A + 280
    directed = [netcdf(a=changed(kelvin, np.s_[6:], kelvin[first : first + 2])) for first in (0, 2)]
    ours = netcdf(a=changed(kelvin, (7, 1, 1), 200))
    assert "a is 200 in step 8, far outside" in bench.reason(ours, netcdf(a=kelvin), "auto", directed)


@pytest.mark.parametrize("value", [0, 1.5])
def test_chaos_does_not_excuse_a_field_that_goes_flat(bench, value):
    assert "a varies by only 0 in step 8" in match(bench, changed(A, 7, value)).fault.reason


def test_a_mask_may_move_under_chaos_only_if_rounding_moves_it(bench):
    def ice(values, *holes):
        masked = values.copy()
        for hole in holes:
            masked[hole] = -9
        return netcdf(a=masked, attributes={"_FillValue": -9.0})

    def reason(ours, *holes):
        return bench.reason(ours, ice(A), "auto", [ice(A + GROWTH, *holes), ice(A - GROWTH)])

    assert "step 8 at x 2, y 2: it is a fill value" in reason(ice(A, (7, 1, 1)))
    assert reason(ice(A, (7, 1, 1)), (2, 3, 3)) == ""
    assert "it is a fill value" in reason(ice(A, np.s_[7, 1:]), (2, 3, 3))
    assert "in step 4" in reason(ice(changed(A, 3, A[3] + 1e-3)), (2, 3, 3))


#: Each column is a thousandth of the one before.
FADING = A * 1e-3 ** np.arange(10)


@pytest.mark.parametrize(
    ("dtype", "noise", "error"),
    [("f8", 1e-14, 1e-5), ("f8", 1e-7, 0.01), ("f4", 1e-6, 0.02), ("f8", 1e-5, 0.005)],
)
def test_an_error_where_the_field_is_small_does_not_hide(bench, dtype, noise, error):
    def found(ours):
        directed = [netcdf(a=(FADING * (1 + each * noise)).astype(dtype)) for each in (1, -1)]
        return bench.reason(netcdf(a=ours.astype(dtype)), netcdf(a=FADING.astype(dtype)), "auto", directed)

    assert found(FADING * (1 + 15 * noise)) == ""
    assert "in step 3 at x 9, y 2" in found(changed(FADING, (2, 1, 8), FADING[2, 1, 8] * (1 + error)))


def test_the_reason_does_not_call_an_error_the_worst_after_a_larger_one_passed(bench):
    ours = changed(FADING * (1 + 1e-13), (2, 1, 8), FADING[2, 1, 8] * 1.01)
    assert "the largest that fails is" in match(bench, ours, FADING, 1e-14 * FADING).fault.reason


def test_a_small_value_that_rounding_moves_may_differ(bench):
    assert passed(match(bench, FADING + 1e-12, FADING, 1e-13))


@pytest.mark.parametrize("axes", [("time", "z", "y", "x"), ("time", "cell", "lev")])
def test_a_quiet_level_does_not_hide_behind_a_noisy_one(bench, small_blocks, axes):
    sizes = np.array([1, 1, 1e-6, 1e-6, 1e-6])[:, None, None]
    values = (field(2, 5, 4, 6) - 1.5) * sizes
    values[:, 0, 0, 0] = 1e-7

    def written(values):
        return netcdf(a=(axes, values if len(axes) == 4 else values.reshape(2, 5, -1).transpose(0, 2, 1)))

    def found(ours):
        return bench.reason(written(ours), written(values), "auto", [written(values + 1e-7 * sizes)])

    assert found(values + 1e-6 * sizes) == ""
    assert " 5" in found(changed(values, (1, 4, 1, 1), 1e-6)).partition(": it is 1e-06")[0]


def test_an_error_late_in_a_decay_does_not_hide_behind_its_start(bench):
    def found(error):
        values = 0.7 ** np.arange(200.0) / 3
        files = [netcdf(a=values * (1 + each)) for each in (error, 0, 1e-14)]
        return bench.reason(files[0], files[1], "auto", files[2:])

    assert found(1e-13) == ""
    assert "in step 151" in found(1e-3 * (np.arange(200) >= 150))


def test_a_series_that_outgrows_its_early_noise_is_judged_again(bench):
    files = [
        netcdf(a=np.array([1e-20, noise, 0.3, last]))
        for noise, last in ((1e-17, 0.5), (1e-17, 0.4), (3e-17, 0.4))
    ]
    assert "in step 4" in bench.reason(files[0], files[1], "auto", files[2:])


def test_a_zero_may_become_noise_and_more_only_where_values_are_clipped(bench):
    land, rain = changed(A, np.s_[:, 0], 0), np.maximum(A - 1.5, 0)
    spread = 1e-8 * (land > 0)
    assert passed(match(bench, changed(land, np.s_[:, 0], 1e-15), land, spread))
    assert "it is 1e-08, but 0.0" in match(bench, changed(land, np.s_[:, 0], 1e-8), land, spread).fault.reason
    assert passed(match(bench, rain + 1e-8, rain, 1e-8 * (rain > 0)))


def test_numbers_near_underflow_may_be_flushed(bench):
    assert passed(
        match(
            bench,
            changed(A, np.s_[:, 0], 0),
            changed(A, np.s_[:, 0], 1e-310),
            1e-14 * (A * 0 + np.arange(6)[:, None]),
        )
    )


@pytest.mark.parametrize("others", [{}, {"mask": A[0].round()}, {"mass": np.full(8, 1e3 / 3)}], ids=list)
def test_a_right_first_step_or_a_constant_does_not_vouch_for_a_scrambled_field(bench, others):
    later = changed(np.full_like(A, 0.5), 0, 1e-15)
    found = match(bench, changed(A, np.s_[1:], A[:-1]), spread=later, **others)
    assert found.fault is None
    assert found.unjudged.startswith("Nothing can be judged of a in out* after its first step")
    assert match(bench, A[::-1], spread=0.5, **others).unjudged


def test_a_field_that_stays_close_passes_although_the_modes_do_not(bench):
    assert passed(match(bench, A + 0.1, spread=0.5))


def test_right_coordinates_do_not_make_up_for_a_field_that_cannot_be_judged(bench):
    found = match(bench, A + 0.4, spread=0.5, time=np.arange(8.0))
    assert (found.fault, "Shorten the run" in found.unjudged) == (None, True)
    assert passed(match(bench, A, spread=0.5))


def test_a_residual_may_be_any_noise_but_not_a_number_of_size(bench):
    def residual(size):
        files = [netcdf(a=A, drift=field(8) * each) for each in (size, 1e-16, 3e-16)]
        return bench.match(files[0], files[1], "auto", files[2:])

    assert passed(residual(1e-14))
    assert "Nothing can be judged of drift" in residual(1e-14).notes[0]
    assert "in step 1, far outside" in residual(1e-6).fault.reason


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


def test_a_wide_tolerance_passes_only_what_is_about_as_close_as_the_modes(bench):
    assert passed(match(bench, A + 0.04, spread=0.02))
    assert "is up to 0.3, which may or may not be rounding" in match(bench, A + 0.3, spread=0.02).unjudged
    assert passed(bench.match("e 1.6", "e 1.5", "auto", ["e 1.6"]))
    assert bench.match("e 1.7", "e 1.5", "auto", ["e 1.6"]).unjudged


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
    # Where all modes are that far off, it may be chaos.
    assert bench.match(wave(times * 0), wave(times), "auto", [wave(late), wave(late + 1e-3)]).unjudged
