import pytest

from perfsweep.analysis.comparison import compare_pairs
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.pairing import pair_variants
from perfsweep.analysis.snapshot import Snapshot, capture
from perfsweep.analysis.timings import Timing
from perfsweep.collect.costs import Calls
from tests.made import make_run

TIMES = [1.0, 1.01, 0.99, 1.004, 0.995]


def compare(before, after):
    (change,) = compare_pairs([(Snapshot("v", **before), Snapshot("v", **after))])
    return change


def scaled(factor):
    return [time * factor for time in TIMES]


def kernels(times):
    return {"timings": [Timing("kernel", label, time, 100, time / 1e4) for label, time in times.items()]}


@pytest.mark.parametrize(
    ("after", "outcome", "regresses"),
    [
        ({"times": scaled(1.002)}, "no measurable difference", False),
        ({"times": scaled(1.04)}, "slower", False),
        ({"times": scaled(1.1)}, "slower", True),
        ({"times": scaled(0.5)}, "faster", False),
        ({"times": [0.7, 1.2, 1.1, 2.0, 0.9]}, "no measurable difference", False),
        ({"times": [2.0]}, "no interval", False),
        ({"times": scaled(0.5), "status": "wrong_answer"}, "now fails", True),
        ({"status": "build_failed"}, "now fails", True),
        ({"status": "skipped"}, "not compared", False),
    ],
)
def test_a_regression_is_a_failure_or_a_measurable_slowdown_beyond_the_limit(after, outcome, regresses):
    change = compare({"times": TIMES}, after)
    assert (change.outcome, change.regresses(5)) == (outcome, regresses)


def test_a_falling_rate_is_a_slowdown_whatever_the_wall_time():
    rate = {"figure": "rate", "better": "higher"}
    change = compare(
        rate | {"figure_values": scaled(4), "times": TIMES},
        rate | {"figure_values": scaled(2), "times": TIMES},
    )
    assert (change.outcome, change.measure.name, change.measure.slowdown.value) == ("slower", "rate", 2)


def test_kernels_pair_although_an_edit_moved_their_lines():
    change = compare(
        kernels({"m::a:10": 1, "m::a:20": 2, "m::gone:5": 1}), kernels({"m::a:20": 1, "m::a:30": 0.5})
    )
    pairs = [
        (each.before.label, each.after and each.after.label, each.ratio and each.ratio.value)
        for each in change.kernels
    ]
    assert pairs == [("m::a:20", "m::a:30", 0.25), ("m::gone:5", None, None), ("m::a:10", "m::a:20", 1)]


@pytest.mark.parametrize(("time", "outcome"), [(1.02, "no measurable difference"), (1.2, "slower")])
def test_imports_are_judged_by_kernel_time_allowing_for_noise_between_runs(time, outcome):
    assert compare(kernels({"k": 1}), kernels({"k": time})).outcome == outcome


@pytest.mark.parametrize(("state", "what"), [("clear", "went"), ("not_measured", "no longer measured")])
def test_a_finding_has_only_gone_if_it_was_looked_for(state, what):
    found = {
        "found": [Finding("atomics", "v", "k", "found", "", label="k")],
        "patterns": {"atomics": "found"},
    }
    without = {"patterns": {"atomics": state}}
    assert [each.what for each in compare(found, without).findings] == [what]
    assert [each.what for each in compare(without, found).findings] == [
        "came" if state == "clear" else "newly measured"
    ]
    assert compare(found, found).findings == []


def pairs(before, after):
    return [(old.id, new.id) for old, new in pair_variants(before, after)]


def test_variants_pair_across_a_renamed_experiment_and_another_machine():
    def study(experiment, cores, compiler):
        return [
            Snapshot(f"{experiment}/serial", experiment, "cpu_serial", compiler=compiler, threads=1),
            Snapshot(f"{experiment}/{cores}", experiment, "cpu_parallel", compiler=compiler, threads=cores),
        ]

    assert pairs(study("a", 8, "ftn"), study("b", 8, "ftn")) == [("a/serial", "b/serial"), ("a/8", "b/8")]
    assert pairs(study("a", 56, "ftn"), study("a", 80, "nvfortran")) == [
        ("a/serial", "a/serial"),
        ("a/56", "a/80"),
    ]


def test_different_problems_never_pair():
    assert (
        pairs([Snapshot("a/1", "a", "cpu_serial", "n=1")], [Snapshot("a/2", "a", "cpu_serial", "n=2")]) == []
    )


def test_imports_pair_by_their_last_name_or_as_the_only_one():
    old, new = (
        [Snapshot(f"{side}/{name}", name) for name in names] for side, names in [("old", "xy"), ("new", "yx")]
    )
    assert pairs(old, new) == [("old/y", "new/y"), ("old/x", "new/x")]
    assert pairs([Snapshot("faulty", "faulty")], [Snapshot("fixed", "fixed")]) == [("faulty", "fixed")]


@pytest.mark.parametrize(
    ("seconds", "gain", "changes"),
    [(1.2, 0.05, ["shrank"]), (8.0, 0.8, ["grew"]), (1.5, 0.95, []), (2.5, 0.5, [])],
)
def test_a_finding_that_stays_is_judged_by_the_seconds_that_it_costs(seconds, gain, changes):
    def side(seconds, gain):
        return {"times": [seconds], "found": [Finding("atomics", "v", "", "found", "", gain_at_most=gain)]}

    assert [each.what for each in compare(side(2.6, 0.55), side(seconds, gain)).findings] == changes


@pytest.mark.parametrize(("sample_seconds", "is_measurable"), [(0.002, True), (0.5, False), (0, False)])
def test_a_routine_of_a_few_samples_does_not_change_by_chance(sample_seconds, is_measurable):
    """In an hour's run at two samples a second, 20 s are 40 samples."""

    def side(seconds):
        timings = [Timing("region", "mix", seconds, is_sampled=True)]
        return {"times": scaled(3600), "timings": timings, "sample_seconds": sample_seconds}

    (routine,) = compare(side(20), side(26)).kernels
    assert routine.ratio.excludes(1) is is_measurable


def test_a_sample_stands_for_more_time_on_a_busy_machine():
    run = make_run("v", "e", times=[3.0], cpu_times=[1.0], calls=Calls(period=0.002))
    assert capture(run, [], [], [], []).sample_seconds == pytest.approx(0.006)
