"""The first right answer is kept, and later builds and other experiments are held to it."""

import shutil
from unittest import mock

import pytest

from perfsweep.report.headlines import agreement
from perfsweep.store.references import References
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
    assert "first answer" in measure(study)[SERIAL].answer.unchecked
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
    assert (run.status, run.answer.checks_passed) == ("ok", 1)
    assert agreement([run]) == "The answers agree with the reference (norm)."
    printing(kept, 1.0000014)
    assert statuses(kept) == {SERIAL: "wrong_answer"}


def test_a_wrong_build_has_no_change_in_the_history(kept):
    printing(kept, 2)
    measure(kept)
    printing(kept, 1.0)
    assert [past.differs for past in measure(kept)[SERIAL].timed.history] == [False, True, False]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("  e: &e", "  renamed: &e"),
        ("  e: &e {", "  renamed: &e {flags: -O3, "),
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
def test_another_problem_takes_its_reference_from_the_last_right_build(kept, setting):
    printing(kept, 2)
    kept.edit("repeats: 2", f"repeats: 2, {setting}")
    (run,) = measure(kept).values()
    assert (run.status, "but 1.0 in the reference" in run.reason) == ("wrong_answer", True)
    printing(kept, 1.0)
    assert set(statuses(kept).values()) == {"ok"}


def test_the_same_code_gives_the_first_answer_to_another_problem(study):
    printing(study, "$1")
    study.configure(APPLICATIONS, ONE.replace("repeats", "args: [1], repeats"))
    measure(study)
    study.edit("[1], repeats", "[2], repeats")
    study.starts()
    assert (statuses(study), study.starts()) == ({SERIAL: "ok"}, ["2", "2"])


def test_the_last_right_build_runs_once_and_after_a_clean(study):
    printing(study, "$1")
    study.configure(APPLICATIONS, ONE.replace("repeats", "args: [1], repeats"))
    measure(study)
    printing(study, "$(($1 + 1))")
    study.perfsweep("clean", "--delete")
    study.edit("[1], repeats", "[2], repeats")
    assert "is 3.0, but 2.0" in measure(study)[SERIAL].reason
    study.starts()
    assert (statuses(study), study.starts()) == ({SERIAL: "wrong_answer"}, [])


def test_the_last_right_sources_are_built_for_a_size_that_is_compiled_in(study):
    study.script("echo norm = SIZE")
    build = "sed s/SIZE/${FFLAGS##*=}/ app.sh > app; chmod +x app"
    sized = "flags: '-DN={n}', parameters: {n: [1]}, repeats"
    study.configure(APPLICATIONS.replace("cp app.sh app", build), ONE.replace("repeats", sized))
    measure(study)
    study.script("echo norm = SIZE5")
    study.edit("n: [1]", "n: [2]")
    (run,) = measure(study).values()
    assert "is 25.0, but 2.0" in run.reason


def test_a_new_flag_with_a_new_problem_is_held_to_the_earlier_flags(study):
    build = "(cat app.sh; echo echo norm = ${FFLAGS##*=}) > app; chmod +x app"
    study.script()
    study.configure(
        APPLICATIONS.replace("cp app.sh app", build), ONE.replace("repeats", "flags: -DN=1, repeats")
    )
    measure(study)
    study.edit("-DN=1", "-DN=2, args: [big]")
    assert statuses(study) == {SERIAL: "wrong_answer"}


@pytest.mark.parametrize("is_vouched_for", [False, True])
def test_where_the_last_right_build_cannot_run_the_problem_the_present_one_needs_proof(study, is_vouched_for):
    study.script('[ "$1" = old ] && echo norm = 1')
    study.configure(APPLICATIONS, ONE.replace("repeats", "args: ['{p}'], parameters: {p: [old]}, repeats"))
    measure(study)
    study.script('[ "$1" = old ] && echo norm = 1 || echo norm = 2')
    study.edit("[old]", "[new, old]" if is_vouched_for else "[new]")
    run = measure(study)["e/p=new/cpu_serial"]
    assert run.status == ("ok" if is_vouched_for else "unjudged")
    if not is_vouched_for:
        assert "`perfsweep accept e`" in run.reason
        accept(study, run.id)
        assert set(statuses(study).values()) == {"ok"}


def test_another_application_under_the_same_experiment_starts_afresh(kept):
    printing(kept, 2, "other/app.sh")
    other = "  other: {<<: *app, source: other, build: cp app.sh model, binary: model, args: [big]}\n"
    kept.configure(APPLICATIONS, other, ONE.replace("application: app", "application: other"))
    assert statuses(kept) == {SERIAL: "ok"}


def test_a_second_experiment_may_have_flags_that_change_the_answer(study):
    build = "(cat app.sh; echo echo norm = ${FFLAGS##*=}) > app; chmod +x app"
    study.script()
    study.configure(
        APPLICATIONS.replace("cp app.sh app", build), ONE.replace("repeats", "flags: -DN=1, repeats")
    )
    measure(study)
    study.edit("profilers: []}\n", "profilers: []}\n  scheme: {<<: *e, flags: -DN=2}\n")
    assert set(statuses(study).values()) == {"ok"}


def test_an_interrupted_accept_leaves_a_reference(kept):
    printing(kept, 2)
    measure(kept)
    with mock.patch("shutil.copytree", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        accept(kept, SERIAL)
    assert statuses(kept) == {SERIAL: "wrong_answer"}
    with (
        mock.patch.object(References, "drop", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        accept(kept, SERIAL)
    assert statuses(kept) == {SERIAL: "ok"}
    printing(kept, 1)
    assert statuses(kept) == {SERIAL: "wrong_answer"}


def test_the_reference_outlasts_its_timings_and_builds(kept):
    for name in ("store/raw", "store/builds", "cache"):
        shutil.rmtree(kept.results / name)
    printing(kept, 2)
    assert statuses(kept) == {SERIAL: "wrong_answer"}


def purge(study, *patterns):
    for pattern in patterns:
        paths = [path for path in study.results.glob(f"store/{pattern}") if path.is_file()]
        assert paths
        for path in paths:
            path.unlink()


@pytest.mark.parametrize(
    ("purged", "status"),
    [
        (["references/**/notes.log", "copies/*/*"], "wrong_answer"),
        (["references/**/stdout.txt"], "wrong_answer"),
        (["references/**/kept.json"], "wrong_answer"),
        (["references/**/stdout.txt", "copies/*/*"], "unjudged"),
        (["references/**/*"], "unjudged"),
    ],
)
def test_a_purge_lets_no_edit_become_the_reference(study, purged, status):
    printing(study, "1 | tee notes.log")
    study.configure(APPLICATIONS, ONE)
    measure(study)
    purge(study, *purged)
    printing(study, 2)
    assert statuses(study) == statuses(study) == {SERIAL: status}


def test_the_build_that_was_right_writes_a_purged_reference_again(kept):
    purge(kept, "references/**/stdout.txt")
    assert statuses(kept) == {SERIAL: "ok"}
    purge(kept, "copies/*/*")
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
    run = measure(study)[PARALLEL]
    assert (run.status, "since e/cpu_serial has none" in run.reason) == ("unjudged", True)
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
    assert (runs[PARALLEL].status, runs[PARALLEL].baseline) == ("unjudged", "")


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
    assert measure(study)["b/cpu_serial"].answer.agreed == ["norm"]
    accept(study, SERIAL, "b/cpu_serial")
    printing(study, 2)
    measure(study)
    accept(study, SERIAL)
    assert statuses(study) == {SERIAL: "ok", "b/cpu_serial": "wrong_answer"}


def test_another_problem_with_another_answer_is_no_gain_over_the_baseline_experiment(study):
    printing(study, "1$1")
    study.configure(APPLICATIONS, ONE, "  b: {<<: *e, args: [5], baseline: e}\n")
    run = measure(study)["b/cpu_serial"]
    assert (run.status, run.before) == ("ok", "")
    assert "their times are not compared" in run.warnings[-1]


@pytest.mark.parametrize("original", ["cpu_serial", "cpu_parallel"])
@pytest.mark.parametrize(("answer", "status"), [("1.0", "ok"), ("1.26", "wrong_answer")])
def test_a_port_is_held_to_its_baseline_in_whichever_setup(study, original, answer, status):
    printing(study, 1)
    printing(study, answer, "branch/app.sh")
    port = "  b: {<<: *e, application: branch, baseline: e, setups: [cpu_parallel], threads: 2}\n"
    study.configure(APPLICATIONS, ONE.replace("cpu_serial", original), port)
    run = measure(study)["b/cpu_parallel/threads=2"]
    assert (run.status, run.baseline) == (status, SERIAL if original == "cpu_serial" else "")


def test_a_port_gives_no_reference_while_its_baseline_experiment_fails(study):
    study.script("exit 1")
    printing(study, 2, "branch/app.sh")
    study.configure(APPLICATIONS, ONE, "  b: {<<: *e, application: branch, baseline: e}\n")
    assert statuses(study) == {SERIAL: "failed", "b/cpu_serial": "unjudged"}


def test_a_check_that_cannot_be_made_gives_no_speedup_and_fails_the_call(study):
    printing(study, 1)
    checks = "    checks: [{command: not_installed $RUN $REFERENCE}]\n    figures"
    both = ONE.replace("[cpu_serial]", "[cpu_serial, cpu_parallel]").replace("repeats: 2", "repeats: 1")
    study.configure(APPLICATIONS.replace("    figures", checks), both)
    assert "needs not_installed" in study.snakemake(status=1)
    assert (study.row(run=PARALLEL)["status"], study.row(run=PARALLEL)["speedup"]) == ("unjudged", "")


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
        assert [(run.variant.relations.case, run.status) for run in runs] == [
            ("e", "ok"),
            ("e", "ok"),
            ("e", "wrong_answer"),
        ]
    else:
        assert "each value of n is a problem of its own" in agreement(runs)
        assert "`tune`" in agreement(runs)


def test_the_runs_with_other_rounding_are_made_once_for_a_reference(study):
    study.script("echo norm = 1; case $LD_PRELOAD in *rounding*) cksum < $LD_PRELOAD >> $TALLY.sums; esac")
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
