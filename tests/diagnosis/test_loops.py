"""What the source of a hot routine suggests, however its loops are written."""

import pytest

from perfsweep.analysis.diagnosis.code import code_facts
from perfsweep.analysis.sources import locate
from perfsweep.table.profile import Region
from tests.diagnosis.made import cpu_run, remarks, samples, verdict

STEP = Region("region", "step_", "")


def run_of(path, body, *said, flags=""):
    (path / "step.F90").write_text(f"subroutine step\n{body}\nend\n")
    readings = samples({"step_": 1.0}), remarks(*((f"step.F90:{line}", kind, "") for line, kind in said))
    return cpu_run(*readings, source_folder=str(path), provenance={"flags": flags})


@pytest.mark.parametrize(
    ("statement", "share"),
    [
        ("t(i, j) = u(j, i)", 0.5),
        ("t(j, i) = &\n max(u(i, j), v(i, j), w(i, j))", 0.75),
        ("t(i, j) = table(nint(u(i, j)), 1) + sqrt(u(i, j))", 1),
        ("t(min(i, n), min(j, n)) = 0", 1),
        ("call mix(t(i, j))", None),
    ],
)
def test_the_share_of_references_that_jump(tmp_path, statement, share):
    run = run_of(tmp_path, f"do 10 i = 1, n\ndo 10 j = 1, n\n{statement}\n10 continue")
    assert code_facts(run, STEP).get("strided_references") == share


@pytest.mark.parametrize(
    ("body", "share"),
    [
        ("do concurrent (i = 1:n)\ndo concurrent (j = 1:n)\nt(i, j) = 0\nend do\nend do", 1),
        ("do concurrent (i = 1:n, j = 1:n)\nt(i, j) = u(j, i)\nend do", 0),
    ],
)
def test_the_order_within_one_do_concurrent_is_the_compiler_s_choice(tmp_path, body, share):
    assert code_facts(run_of(tmp_path, body), STEP)["strided_references"] == share


def test_a_loop_around_a_parallel_construct_is_not_part_of_its_nest(tmp_path):
    run = run_of(tmp_path, "do i = 1, n\n!$omp parallel do\ndo j = 1, n\nt(i, j) = 0\nend do\nend do")
    assert code_facts(run, Region("region", "step_._omp_fn.0", ""))["strided_references"] == 0


@pytest.mark.parametrize(
    ("statement", "chained"),
    [
        ("depth = t(i) + &\n ! the rest\n & 0.5*depth", 1),
        ("if (t(i) > 0) g%total(k) = g%total(k) + 1", 1),
        ("t(i) = t(i) + 1", 0),
        ("x = t(i); x = x*x", 0),
        ("k = bin(i)\ncounts(k) = counts(k) + 1", 0),
        ("total(:) = total(:) + t(:, i)", 0),
        ("depth = g%depth", 0),
    ],
)
def test_whether_an_iteration_waits_for_the_last(tmp_path, statement, chained):
    assert code_facts(run_of(tmp_path, f"do i = 1, n\n{statement}\nend do"), STEP)["chained_loops"] == chained


@pytest.mark.parametrize(("line", "chained"), [(3, 1), (8, 0)])
def test_the_remarks_tell_which_branch_was_compiled(tmp_path, line, chained):
    body = "#ifdef HIDDEN\ndo i = 1, n\ns = s + 1\nend do\n#else\ndo 1 i = 1, n\n1 t(i) = 0\n#endif"
    assert code_facts(run_of(tmp_path, body, (line, "not_vectorised")), STEP)["chained_loops"] == chained


def test_a_loop_without_a_count_suggests_nothing(tmp_path):
    assert code_facts(run_of(tmp_path, "do while (s < 1)\ns = s + 1\nend do"), STEP) == {}


def test_each_routine_numbers_its_own_constructs(tmp_path):
    run = run_of(tmp_path, "!$omp parallel\nend\nsubroutine mix\n!$omp parallel")
    assert locate(run, Region("region", "mix_._omp_fn.0", "")) == "step.F90:5"


def test_a_remark_on_a_loop_s_labelled_statement_points_at_that_loop(tmp_path):
    run = run_of(tmp_path, "x = 0\ndo 10 i = 1, n\n10 t(i) = f(i)", (4, "not_vectorised"))
    assert verdict("scalar_hot_loop", run).location == "step.F90:3"


def test_the_vector_loops_of_a_called_routine_count(tmp_path):
    body = "call mix\nend\nsubroutine mix\nt = 0\nend\nsubroutine other\nt = 0\ncall other"
    run = run_of(tmp_path, body, (2, "not_vectorised"), (5, "vectorised"), (8, "vectorised"))
    assert code_facts(run, STEP)["vectorised_remarks"] == 1


@pytest.mark.parametrize(("flags", "line"), [("-fopenmp -DLEVEL=2", 3), ("-fopenmp -DLEVEL=1", 6)])
def test_a_macro_s_value_decides_how_constructs_are_numbered(tmp_path, flags, line):
    body = "#if LEVEL > 1 && defined(_OPENMP)\n!$omp parallel\n!$omp end parallel\n#endif\n!$omp parallel"
    run = run_of(tmp_path, body, flags=flags)
    assert locate(run, Region("region", "step_._omp_fn.0", "")) == f"step.F90:{line}"
