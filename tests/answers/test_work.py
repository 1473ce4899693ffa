"""Runs that exit with status 0 without having done the work, and builds that ignore what was asked."""

import pytest

from perfsweep.analysis.analysis import Analysis
from perfsweep.knowledge.library import Knowledge
from tests.pipeline.direct import measure
from tests.pipeline.harness import needs_gfortran

FIGURE = "figures: {e: {pattern: 'e = +([-+.E\\d]+)'}}"
THREADED = """\
program m
  real(8) :: s = 0
  integer :: i
  !$ if (command_argument_count() > 0) call omp_set_num_threads(1)
  !$omp parallel do reduction(+:s)
  do i = 1, 8000000
    s = s + sin(real(i, 8))
  end do
  print *, s
end
"""


def both(study, serial, parallel, rules="mpi: false", experiment="threads: 1"):
    study.script(f'if [ "$1" = cpu_serial ]; then\n:; {serial}\nelse\n:; {parallel}\nfi')
    study.configure(
        f"applications: {{app: {{binary: app/app.sh, args: ['{{setup}}'], {rules}}}}}\n",
        "experiments: {e: {application: app, setups: [cpu_serial, cpu_parallel], repeats: 2, warmup: 0,",
        f" profilers: [], {experiment}}}}}\n",
    )
    return list(measure(study).values())


def warnings(runs):
    return " ".join(Analysis(runs, Knowledge()).scores[-1].warnings)


@pytest.mark.parametrize(
    "line",
    [
        "STOP ERROR: cannot open restart file",
        "STOP ABNORMAL END: setup",
        "Fortran STOP: input not found",
        " STOP model blew up",
    ],
)
def test_a_stop_that_names_trouble_fails_even_in_the_baseline(study, line):
    runs = both(study, f"echo '{line}' >&2", f"echo '{line}' >&2")
    assert [run.status for run in runs] == ["failed", "failed"]
    assert line.strip() in runs[0].reason


@pytest.mark.parametrize(
    ("serial", "parallel", "rules", "status"),
    [
        ("STOP NORMAL END", "STOP NORMAL END", "mpi: false", "ok"),
        ("STOP no errors", "STOP no errors", "mpi: false", "ok"),
        ("STOP step 100", "STOP step 200", "mpi: false", "ok"),
        ("", "STOP done on 2 threads", "mpi: false", "ok"),
        ("", "STOP tiles", "mpi: false", "failed"),
        ("STOP NORMAL END", "STOP tiles", "mpi: false", "failed"),
        ("right", "right\\nSTOP tiles", "checks: [{must_match: right}]", "ok"),
        ("STOP error study over", "STOP error study over", "checks: [{must_match: study over}]", "ok"),
    ],
)
def test_any_other_stop_fails_only_where_the_baseline_lacks_it(study, serial, parallel, rules, status):
    runs = both(study, f"printf '{serial}' >&2", f"printf '{parallel}' >&2", rules)
    assert [run.status for run in runs] == ["ok", status]


@pytest.mark.parametrize(
    ("parallel", "status"),
    [
        ("echo 'invalid namelist'", "failed"),
        ("sleep 0.5; echo 'invalid namelist'", "ok"),
        ("echo 'max error = 1e-9'", "ok"),
    ],
)
def test_a_complaint_fails_a_run_that_is_over_far_too_soon(study, parallel, status):
    assert both(study, "sleep 0.5", parallel)[1].status == status


def test_an_error_that_every_variant_shares_fails_them_all(study):
    body = "echo \"### ERROR: read_start :: Cannot open 'start.dat'.\"; echo 0 > history.txt; seq 4"
    runs = both(study, body, body, "fields: [{from: history.txt, agree: {}}]")
    assert [run.status for run in runs] == ["failed", "failed"]
    assert "It printed: ### ERROR: read_start :: Cannot open 'start.dat'." in runs[0].reason
    assert not list(study.results.glob("store/references/*/*/reference.*"))


@pytest.mark.parametrize(("pattern", "status"), [("Starting", "failed"), ("ERROR", "ok"), ("The end", "ok")])
def test_only_a_later_sign_of_success_excuses_an_error(study, pattern, status):
    body = "echo Starting; echo 'ERROR: no tracers'; echo The end"
    assert both(study, body, body, f"checks: [{{must_match: {pattern}}}]")[0].status == status


@pytest.mark.parametrize("ending", ["echo STOP 123 >&2; exit 123", "exit 0"])
def test_the_error_in_a_log_of_the_model_is_quoted(study, ending):
    log = r"namrun\n\n ===>>> : E R R O R\n\n     ===========\n\n misspelled variable in namelist\n"
    run = both(study, f"printf '{log}' > ocean.output; {ending}", ":")[0]
    assert run.status == "failed"
    assert "ocean.output says: ===>>> : E R R O R misspelled variable in namelist." in run.reason
    assert run.log.endswith("run/ocean.output")


@pytest.mark.parametrize("start", ["sleep 5 &", "setsid sleep 5 >/dev/null 2>&1 &"])
def test_work_left_in_the_background_gives_no_time(study, start):
    run = both(study, ":", start)[1]
    assert (run.status, "sleep still ran in the background" in run.reason) == ("failed", True)


def test_a_checked_answer_makes_a_leftover_process_a_warning(study):
    run = both(study, "echo right", "sleep 5 & echo right", "checks: [{must_match: right}]")[1]
    assert (run.status, "left sleep running" in run.warnings[-1]) == ("ok", True)


def test_a_figure_that_only_some_repeats_print_gives_no_time(study):
    run = both(study, "echo e = 1", '[ $(grep -c parallel "$TALLY") = 1 ] && echo e = 1; exit 0', FIGURE)[1]
    assert (run.status, run.reason[:40]) == ("failed", "Only 1 of 2 repeats printed the figure e")


@pytest.mark.parametrize("word", ["NaN", "Infinity", "********"])
def test_a_figure_that_turns_to_no_number_fails_even_in_the_baseline(study, word):
    lines = f"echo 'step 9 e = 1.5E+00'; echo 'step 10 e =   {word}'"
    assert [run.status for run in both(study, lines, lines, FIGURE)] == ["failed", "failed"]


@pytest.mark.parametrize(
    ("serial", "parallel", "status"),
    [
        ("echo e = 1; echo u 2", "echo e = 1; echo u NaN", "failed"),
        ("echo e = 1; echo rate NaN", "echo e = 1; echo rate NaN", "ok"),
        ("echo e = 1", "echo u NaN; echo e = 1", "ok"),
        ("echo e = 1", "echo e = 1; echo wrote nan.nc in Nantes; echo '*********'", "ok"),
    ],
)
def test_another_late_nan_fails_where_the_baseline_has_none(study, serial, parallel, status):
    assert [run.status for run in both(study, serial, parallel, FIGURE)] == ["ok", status]


def test_a_gain_beyond_the_workers_is_doubted(study):
    assert "more than 1 worker can explain" in warnings(
        both(study, "sleep 1", "sleep 0.1", experiment="threads: 1")
    )


@pytest.mark.parametrize(
    ("name", "rule", "printed", "doubted"),
    [
        ("t", "unit: s", 30, True),
        ("t", "unit: ms", 30, False),
        ("t", "unit: ms", 30000, True),
        ("elapsed", "better: lower", 30, True),
        ("rate", "better: higher", 30, False),
    ],
)
def test_a_printed_time_above_the_wall_time_is_doubted(study, name, rule, printed, doubted):
    body = f"sleep 0.1; echo t = {printed}"
    rules = f"figures: {{{name}: {{pattern: 't = (.*)', {rule}}}}}"
    assert (
        "more than the wall time" in warnings(both(study, body, body, rules, f"threads: 1, rank_by: {name}"))
    ) == doubted


@needs_gfortran
@pytest.mark.parametrize(
    ("build", "args", "expected"),
    [
        ("$FC -O3 m.f90 -o m", "[]", ["the binary has no OpenMP", "same binary as e/cpu_serial"]),
        ("$FC $FFLAGS m.f90 -o m", "[one]", ["Only 1 thread of 2 ran. Look for omp_set_num_threads"]),
        ("$FC $FFLAGS m.f90 -o m", "[]", []),
    ],
)
def test_threads_that_never_ran_are_named_and_are_no_imbalance(study, build, args, expected):
    study.write("app/m.f90", THREADED)
    study.configure(
        f"applications: {{app: {{source: app, build: {build}, binary: m, args: {args}}}}}\n",
        "experiments: {e: {application: app, setups: [cpu_serial, cpu_parallel], threads: 2, repeats: 3,",
        " profilers: []}}\n",
    )
    runs = list(measure(study).values())
    said = [warning for warning in runs[1].warnings if "versubscribed" not in warning]
    assert len(said) == len(expected)
    assert all(text in warning for text, warning in zip(expected, said, strict=True))
    findings = Analysis(runs, Knowledge()).findings
    assert any(each.pattern == "load_imbalance" and each.status != "not_measured" for each in findings) <= (
        not expected
    )


@needs_gfortran
def test_flags_that_the_build_ignores_are_named(study):
    study.write("app/m.f90", "end")
    study.configure(
        "applications: {app: {source: app, build: $FC m.f90 -o m, binary: m}}\n",
        "experiments: {e: {application: app, setups: cpu_serial, flags: [-O1, -O3], repeats: 1,",
        " profilers: []}}\n",
    )
    assert "same binary as e/cpu_serial/flags=-O1" in measure(study)["e/cpu_serial/flags=-O3"].warnings[-1]
