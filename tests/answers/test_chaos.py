"""A model in which rounding grows: the case first-divergence."""

import re

import pytest

from tests.pipeline.direct import measure
from tests.pipeline.harness import needs_gfortran

pytestmark = needs_gfortran

PROGRAM = """\
program p
  implicit none
  integer :: i
  real(8) :: x
  x = 0.3d0
#ifdef ROUND
  x = x + 1d-15
#endif
  open (10, file='run.stat')
  do i = 1, 100
    x = 3.9d0*x*(1 - x)
#ifdef BUG
    if (i == 3) x = x + 1d-9
#endif
    write (10, '(a,i8,a,d23.16)') ' it :', i, '    |ssh|_max: ', x
  end do
end
"""
FIGURE = "figures: {{ssh: {{pattern: 'ssh\\|_max:\\s*(\\S+)', from: run.stat, match: {}, agree: {}}}}}"


def judged(study, rule, link=""):
    study.write("src/p.F90", PROGRAM)
    study.configure(f"""\
applications:
  p:
    source: src
    build: $FC $FFLAGS {link} p.F90 -o p
    binary: p
    {rule}
experiments:
  e:
    {{application: p, flags: {{ref: "", round: -DROUND, bug: -DBUG}}, setups: [cpu_serial], profilers: [],
     repeats: 1, warmup: 0}}
""")
    runs = measure(study)
    return runs["e/cpu_serial/flags=round"], runs["e/cpu_serial/flags=bug"]


def test_the_reason_tells_the_growth_of_rounding_from_a_bug(study):
    rounding, bug = judged(study, FIGURE.format("all", "{rtol: 1e-12}"))
    assert re.search(r"at the size of rounding, 1\.\de-15 in step 1, and grows gradually", rounding.reason)
    assert "`agree: auto`" in rounding.reason
    assert bug.reason.startswith("The figure ssh first differs too much in step 3: ")
    assert "jumps from 0 to 1e-09 in step 3, which is more than a rounding error" in bug.reason
    assert (bug.answer.evidence[0].first_failure, len(bug.answer.evidence[0].errors)) == (3, 100)


@pytest.mark.parametrize("rule", [FIGURE.format("all", "auto"), "fields: [{from: run.stat, agree: auto}]"])
def test_a_derived_tolerance_passes_rounding_and_catches_the_bug(study, rule):
    rounding, bug = judged(study, rule)
    assert (rounding.status, rounding.answer.checks_passed) == ("ok", 1)
    assert "on, nothing can be judged" in rounding.answer.notes[0]
    assert "first differs too much in step 3" in bug.reason


@pytest.mark.parametrize(
    ("match", "link", "step"), [("last", "", "Shorten the run"), ("all", "-static", "Link it dynamically")]
)
def test_what_cannot_be_judged_is_neither_right_nor_wrong(study, match, link, step):
    for run in judged(study, FIGURE.format(match, "auto"), link):
        assert (run.status, run.answer.checks_passed) == ("unjudged", 0)
        assert step in run.reason


VECTOR = """\
program p
  real(KIND) :: x(256), y(256)
  integer :: i
  x = [(i / real(40, KIND) + command_argument_count(), i = 1, 256)]
  y = exp(-x) + log(x) + sin(x) + x**(x / 9) + tanh(x) + atan2(x, x + 1) + 4
  open (10, file='y.bin', access='stream')
  write (10) y * (1 + ERROR)
end
"""


@pytest.mark.parametrize(("kind", "flags", "error"), [(8, "", "1d-11"), (4, "-march=native", "1e-4")])
def test_vector_functions_do_not_widen_the_tolerance(study, kind, flags, error):
    study.write("src/p.F90", VECTOR)
    study.configure(f"""\
applications:
  p:
    source: src
    build: $FC $FFLAGS -Ofast {flags} -DKIND={kind} p.F90 -o p
    binary: p
    fields: [{{from: y.bin, type: float{8 * kind}, agree: auto}}]
experiments:
  e:
    {{application: p, flags: {{ref: -DERROR=0, bug: -DERROR={error}}}, setups: [cpu_serial], profilers: [],
     repeats: 1, warmup: 0}}
""")
    assert [run.status for run in measure(study).values()] == ["ok", "wrong_answer"]
