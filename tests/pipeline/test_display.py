"""What a call shows while it runs."""

import datetime

from perfsweep.config.variant import Recipe
from perfsweep.store.plan import Job, VariantPlan
from perfsweep.workflow.display import Display, describe
from tests.made import make_variant

START = datetime.datetime(2026, 1, 5, 10).timestamp()


def timing(name):
    planned = VariantPlan(make_variant(name, "e", "a", name, Recipe("", ""), repeats=2))
    return Job(name, "time", f"Time {name}", "", 0, f"results/store/raw/{name}/b/time", planned=planned)


def log(*events):
    return "".join(f"2026-01-05 10:{at},000 Starting /study/results/store/{path}\n" for at, path in events)


def test_a_timing_shows_its_repeat_and_an_estimate_from_each_variants_own_pace():
    job = Job("j", "time", "Time both", "", 0, members=[timing("slow"), timing("fast")])
    events = [("00:00", "slow", "warm-up"), ("01:00", "slow", "repeat-1"), ("02:00", "fast", "warm-up")]
    text = log(
        *((at, f"raw/{name}/b/time/{step}.1") for at, name, step in [*events, ("02:10", "fast", "repeat-1")])
    )
    assert describe(job, text, START + 135, lambda job: None) == (
        "Time fast: repeat 1 of 2, 02:15 so far, about 01:15 left",
        "results/store/raw/fast/b/time/repeat-1.1/stdout.txt",
    )


def test_a_log_file_gets_a_plain_line_a_minute_with_the_builds_log(tmp_path, capsys):
    (tmp_path / "build.log").write_text(log(("00:00", "builds/k/build.1")))
    display = Display(
        tmp_path, lambda name: Job("k", "build", "Build ocean", "", 0, "results/store/builds/k")
    )
    for seconds in range(0, 100, 5):
        display.show(START + seconds)
    assert capsys.readouterr().err.splitlines() == [
        f"Build ocean, {clock} so far. Log: results/store/builds/k/build.1/build.log"
        for clock in ("00:10", "01:10")
    ]
