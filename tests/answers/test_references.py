"""The first right answer is kept, and later builds and other experiments are held to it."""

import shutil

import pytest

from perfsweep.report.headlines import agreement
from tests.pipeline.direct import accept, measure

APPLICATIONS = """\
applications:
  app: &app
    source: app
    build: cp app.sh app
    binary: app
    figures: {norm: {pattern: 'norm = (\\S+)', agree: {rtol: 1e-6}}}
  branch: {<<: *app, source: branch}
"""
ONE = """\
experiments:
  e: &e {application: app, setups: [cpu_serial], threads: 1, repeats: 2, warmup: 0, profilers: []}
"""
SERIAL, PARALLEL = "e/cpu_serial", "e/cpu_parallel/threads=1"


def printing(study, value, name="app/app.sh"):
    study.script(f"echo norm = {value}", name)


def statuses(study):
    return {name: run.status for name, run in measure(study).items()}


@pytest.fixture
def kept(study):
    printing(study, 1)
    study.configure(APPLICATIONS, ONE)
    assert "first answer" in measure(study)[SERIAL].unchecked
    return study


def test_an_edit_that_changes_the_answer_is_wrong_until_it_is_accepted(kept):
    printing(kept, 2)
    run = measure(kept)[SERIAL]
    assert run.status == "wrong_answer"
    assert "is 2.0, but 1.0 in the reference (e/cpu_serial at 20" in run.reason
    assert "`perfsweep accept e`" in run.reason
    assert statuses(kept) == {SERIAL: "wrong_answer"}
    kept.starts()
    assert "now the reference" in kept.perfsweep("accept")
    assert kept.row(run=SERIAL)["status"] == "ok"
    assert (statuses(kept), kept.starts()) == ({SERIAL: "ok"}, [])
    printing(kept, 1)
    assert statuses(kept) == {SERIAL: "wrong_answer"}


def test_small_steps_cannot_walk_away_from_the_reference(kept):
    printing(kept, 1.0000007)
    run = measure(kept)[SERIAL]
    assert (run.status, run.checks_passed) == ("ok", 1)
    assert agreement([run]) == "The answers agree with the reference (norm)."
    printing(kept, 1.0000014)
    assert statuses(kept) == {SERIAL: "wrong_answer"}


def test_a_wrong_build_has_no_change_in_the_history(kept):
    printing(kept, 2)
    measure(kept)
    printing(kept, 1.0)
    assert [past.differs for past in measure(kept)[SERIAL].history] == [False, True, False]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  e: &e", "  renamed: &e"),
        ("setups: [cpu_serial]", "setups: [cpu_parallel]"),
        ("repeats: 2", "repeats: 2, flags: -O1"),
        ("repeats: 2", "repeats: 2, env: {OMP_SCHEDULE: dynamic}"),
        ("repeats: 2", "repeats: 2, tune: {block: [8]}"),
        ("application: app,", "application: branch,"),
    ],
)
def test_the_reference_outlasts_a_change_that_leaves_the_problem(kept, old, new):
    printing(kept, 2)
    printing(kept, 2, "branch/app.sh")
    kept.edit(old, new)
    assert set(statuses(kept).values()) == {"wrong_answer"}


@pytest.mark.parametrize(
    "setting", ["args: [big]", "parameters: {size: [2]}", "inputs: [app.sh]", "env: {SIZE: 2}"]
)
def test_another_problem_has_a_reference_of_its_own(kept, setting):
    printing(kept, 2)
    kept.edit("repeats: 2", f"repeats: 2, {setting}")
    assert set(statuses(kept).values()) == {"ok"}


def test_the_reference_outlasts_its_timings_and_builds(kept):
    for name in ("store/raw", "store/builds", "cache"):
        shutil.rmtree(kept.results / name)
    printing(kept, 2)
    assert statuses(kept) == {SERIAL: "wrong_answer"}


def test_a_purged_reference_is_replaced_with_a_word(kept):
    for path in kept.results.glob("store/references/**/stdout.txt"):
        path.unlink()
    assert "reference were deleted" in measure(kept)[SERIAL].warnings[0]
    printing(kept, 2)
    assert statuses(kept) == {SERIAL: "wrong_answer"}


def test_a_figure_that_is_printed_in_new_words_is_still_held(kept):
    kept.script("echo L2: 2")
    kept.edit("norm = (", "L2: (")
    assert "but 1.0" in measure(kept)[SERIAL].reason


def test_a_new_figure_gets_a_reference_and_the_old_one_keeps_its_own(kept):
    kept.edit("figures: {", "figures: {mass: {pattern: 'mass = (\\S+)', agree: {}}, ")
    for norm, mass, status in [(1.0000007, 5, "ok"), (1, 6, "wrong_answer"), (1.0000014, 5, "wrong_answer")]:
        kept.script(f"echo norm = {norm}; echo mass = {mass}")
        assert statuses(kept) == {SERIAL: status}


def test_a_first_answer_that_fails_its_own_checks_is_not_kept(study):
    printing(study, "NaN")
    study.configure(APPLICATIONS, ONE)
    assert statuses(study) == {SERIAL: "wrong_answer"}
    assert "Nothing was accepted" in study.perfsweep("accept", status=1)
    printing(study, 2)
    assert statuses(study) == {SERIAL: "ok"}


def test_a_port_does_not_become_the_reference_while_the_baseline_fails(study):
    study.configure(
        APPLICATIONS, ONE.replace("[cpu_serial]", "[cpu_serial, cpu_parallel], args: ['{setup}']")
    )
    study.script('[ "$1" = cpu_serial ] && exit 1; echo norm = 2')
    assert "since e/cpu_serial failed" in measure(study)[PARALLEL].unchecked
    study.script('[ "$1" = cpu_serial ] && echo norm = 1 || echo norm = 2')
    runs = measure(study)
    assert [run.status for run in runs.values()] == ["ok", "wrong_answer"]
    assert "accept" not in runs[PARALLEL].reason
    accept(study, PARALLEL)
    assert statuses(study) == {SERIAL: "wrong_answer", PARALLEL: "ok"}


def test_a_baseline_whose_repeats_disagree_is_reported_as_that(study):
    study.configure(
        APPLICATIONS, ONE.replace("[cpu_serial]", "[cpu_serial, cpu_parallel], args: ['{setup}']")
    )
    study.script('[ "$1" = cpu_serial ] && echo norm = $$ || echo norm = 1')
    runs = measure(study)
    assert runs[SERIAL].reason.startswith("Its own repeats disagree")
    assert (runs[PARALLEL].status, runs[PARALLEL].baseline) == ("ok", "")


def test_an_edit_that_brings_a_race_is_not_offered_for_acceptance(kept):
    printing(kept, "$$")
    assert measure(kept)[SERIAL].reason.endswith("or with an uninitialised value.")


def test_an_experiment_is_held_to_its_baseline_until_it_is_accepted(study):
    printing(study, 1)
    printing(study, 2, "branch/app.sh")
    study.configure(APPLICATIONS, ONE, "  b: {<<: *e, application: branch, baseline: e}\n")
    assert "but 1.0 in e/cpu_serial" in measure(study)["b/cpu_serial"].reason
    accept(study, "b/cpu_serial")
    run = measure(study)["b/cpu_serial"]
    assert run.status == "ok"
    assert "not that of e/cpu_serial" in run.warnings[-1]


def test_accepting_all_leaves_an_experiment_that_agrees_held_to_its_baseline(study):
    printing(study, 1)
    printing(study, 1.0, "branch/app.sh")
    study.configure(APPLICATIONS, ONE, "  b: {<<: *e, application: branch, baseline: e}\n")
    assert measure(study)["b/cpu_serial"].agreed == ["norm"]
    accept(study, SERIAL, "b/cpu_serial")
    printing(study, 2)
    measure(study)
    accept(study, SERIAL)
    assert statuses(study) == {SERIAL: "ok", "b/cpu_serial": "wrong_answer"}


def test_a_baseline_experiment_with_other_arguments_only_warns(study):
    printing(study, "1$1")
    study.configure(APPLICATIONS, ONE, "  b: {<<: *e, args: [5], baseline: e}\n")
    run = measure(study)["b/cpu_serial"]
    assert run.status == "ok"
    assert "may not do the same work" in run.warnings[-1]


def test_two_experiments_may_name_each_other(study):
    printing(study, 1)
    study.configure(
        APPLICATIONS, ONE.replace("repeats", "baseline: b, repeats"), "  b: {<<: *e, baseline: e}\n"
    )
    assert set(statuses(study).values()) == {"ok"}


def test_each_size_of_weak_scaling_is_held_to_its_own_answer(study):
    printing(study, "$1")
    weak = "[cpu_parallel], scaling: weak, args: ['{threads}']"
    study.configure(APPLICATIONS, ONE.replace("[cpu_serial]", weak).replace("threads: 1", "threads: [1, 2]"))
    assert list(statuses(study).values()) == ["ok", "ok"]
    printing(study, 1)
    assert list(statuses(study).values()) == ["ok", "wrong_answer"]


@pytest.mark.parametrize("key", ["tune", "parameters"])
def test_a_block_size_is_held_to_one_answer_only_under_tune(study, key):
    study.script("echo norm = $((1000 / $1 * $1))")
    study.configure(
        APPLICATIONS, ONE.replace("repeats", f"args: ['{{n}}'], {key}: {{n: [10, 100, 512]}}, repeats")
    )
    runs = list(measure(study).values())
    if key == "tune":
        assert [(run.case, run.status) for run in runs] == [("e", "ok"), ("e", "ok"), ("e", "wrong_answer")]
    else:
        assert "each value of n is a problem of its own" in agreement(runs)
        assert "`tune`" in agreement(runs)


def test_the_runs_with_other_rounding_are_made_once_for_a_reference(study):
    library = "${LD_LIBRARY_PATH%%:*}/$LD_PRELOAD"
    study.script(f"echo norm = 1; [ -z $LD_PRELOAD ] || cksum < {library} >> $TALLY.sums")
    study.configure(APPLICATIONS.replace("{rtol: 1e-6}", "auto"), ONE)
    measure(study)
    preloaded = study.tally.with_suffix(".sums").read_text().splitlines()
    assert len(preloaded) == len(set(preloaded)) == 3
    study.starts()
    printing(study, 1.0)
    measure(study)
    assert len(study.starts()) == 2
    accept(study, SERIAL)
    measure(study)
    assert len(study.starts()) == 3


def test_accept_says_what_it_needs(study):
    assert "no study has been started" in study.perfsweep("accept", status=1)
    printing(study, 1)
    study.configure(APPLICATIONS.replace(", agree: {rtol: 1e-6}", ""), ONE)
    measure(study)
    assert "Add `agree`" in study.perfsweep("accept", status=1)
    assert "no experiment or variant 'x'" in study.perfsweep("accept", "x", status=1)


def test_a_check_that_only_the_branch_has_is_held_to_its_baseline_s_output(study):
    printing(study, 1)
    printing(study, 2, "branch/app.sh")
    plain = "  plain: {<<: *app, figures: {}}\n"
    branch = "  b: {<<: *e, application: branch, baseline: e}\n"
    study.configure(APPLICATIONS, plain, ONE.replace("application: app", "application: plain"), branch)
    assert statuses(study) == {SERIAL: "ok", "b/cpu_serial": "wrong_answer"}


def test_a_parameter_with_one_value_is_not_offered_for_tune(study):
    printing(study, 1)
    study.configure(APPLICATIONS, ONE.replace("repeats", "parameters: {n: [1]}, repeats"))
    assert "first answer" in agreement(list(measure(study).values()))


def test_a_missing_text_names_the_log_to_look_at(study):
    printing(study, 1)
    study.configure(APPLICATIONS.replace("    figures", "    checks: {must_match: PASSED}\n    figures"), ONE)
    run = measure(study)[SERIAL]
    assert (run.status, run.log_tail) == ("wrong_answer", "norm = 1")
