"""Routines, loop nests, directives and accesses, in free and in fixed form."""

import pytest

from perfsweep.fortran.accesses import Access
from tests.fortran.sources import folder, loops, outline, routines, step

UNITS = """\
module Ocean
  interface
    subroutine elsewhere()
    end subroutine
  end interface
contains
  pure real(8) function &
      Density(t)
    print *, "end function"
  contains
    subroutine inner
    end subroutine

  end function
  ! between
end module
submodule (ocean) mixing
contains
  module procedure mix
  end procedure
end submodule
program model
end
"""
CARDS = f"""\
      SUBROUTINE SWEEP(A,
     &                 N)
C$OMP PARALLEL
C$OMP+DO
Comments need no blank
      DO 10 J = 1, N
{"     0DO 10 I = 1, 8":72}SWP00070
         S = LEN('!') + ! so far
*        a comment
     1       S*A(I,J)
   10 CONTINUE
\tDO 20 K = 1,
\t1 N
   20 A(K,1) = 0
      END
"""


def test_routines_with_their_modules_and_lines(tmp_path):
    found = outline(tmp_path, UNITS)
    assert routines(found) == [
        ("ocean", "density", 7, 14),
        ("ocean", "inner", 11, 12),
        ("mixing", "mix", 19, 20),
        ("", "model", 22, 23),
    ]
    assert [found.routine_at(line).name for line in (9, 12, 14)] == ["density", "inner", "density"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("name", "lines"), [("density", [7]), ("main", [22]), ("elsewhere", [])])
def test_a_routine_is_found_by_name(tmp_path, name, lines, encoding):
    sources = folder(tmp_path, {"a.f90": f"{UNITS}! Größe\n".encode(encoding)})
    assert [each.first for _, each in sources.routines(name, {})] == lines


def test_only_files_that_may_define_a_name_are_parsed(tmp_path, monkeypatch):
    sources = folder(tmp_path, {"a.f90": UNITS, "b.f90": step("call mix")})
    parsed = []
    monkeypatch.setattr(
        "perfsweep.fortran.folder.read_statements", lambda files, file, *_, **__: parsed.append(file) or []
    )
    sources.routines("mix", {})
    assert parsed == ["a.f90"]


def test_a_cuda_kernel_is_found_where_it_is_defined(tmp_path):
    header = "__global__ void Axpy(float* x);\n"
    sources = folder(tmp_path, {"all.h": header, "k.cu": "\n__global__ void Axpy(float* x) {\n}\n\n"})
    assert [(file, each.first, each.last) for file, each in sources.routines("axpy", {})] == [("k.cu", 2, 3)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("do 10 i = 1, n\nx = 1\n10 continue\ny = 1", [(2, 4, "i")]),
        ("do 10 j = 1, n\ndo 10, i = 1, n\n10 a(i, j) = 0\ny = 1", [(2, 4, "j"), (3, 4, "i")]),
        ("rows: do concurrent (i = 1:n, j = 1:n, a(i) > 0)\nend do rows", [(2, 3, "ij")]),
        ("do while (x > 1)\nenddo\ndo = 1", [(2, 3, "")]),
    ],
)
def test_every_kind_of_loop(tmp_path, body, expected):
    assert loops(outline(tmp_path, step(body))) == expected


def test_one_model_s_directive_does_not_continue_the_other_s(tmp_path):
    body = "#ifdef ACC\n!$acc parallel &\n#elif OMP\n!$omp target &\n#endif"
    assert [each.constructs for each in outline(tmp_path, step(body)).directives] == [["acc"], ["target"]]


def test_three_loops_that_share_a_label_are_one_nest(tmp_path):
    found = outline(tmp_path, step("do 5 k = 1, n\ndo 5 j = 1, n\ndo 5 i = 1, n\n5 continue"))
    assert [len(loop.enclosing) for loop in found.loops] == [0, 1, 2]


def test_loops_know_their_nest(tmp_path):
    body = "do k = 1, n\ndo 5 j = 1, n\ndo 5 i = 1, n\n5 continue\ndo m = 1, n\nend do\nend do"
    nests = [
        ([each.first for each in loop.enclosing], loop.is_innermost)
        for loop in outline(tmp_path, step(body)).loops
    ]
    assert nests == [([], False), ([2], False), ([2, 3], True), ([2], True)]


@pytest.mark.parametrize(
    ("control", "bound"),
    [
        ("i = 1, 3", 3),
        ("i = 1, Few", 4),
        ("i = 1, old", 5),
        ("concurrent (i = 1:few)", 4),
        ("i = 1, variable", None),
        ("i = n, 1, -1", None),
    ],
)
def test_a_constant_upper_bound(tmp_path, control, bound):
    body = (
        f"integer, parameter :: few = 4\nparameter (old = 5)\ninteger :: variable = 6\ndo {control}\nend do"
    )
    assert outline(tmp_path, step(body)).loops[0].bound == bound


def test_what_a_loop_reads_writes_and_calls(tmp_path):
    body = "do i = 1, n\nG%a(i, & ! row\n & j+k)%b(m) = f(x=s)\nif (c(i)) call g%mix(t)\nend do"
    found = outline(tmp_path, step(body))
    assignment, condition, call = found.loops[0].statements
    assert assignment.written == Access("g%a(i,j+k)%b(m)", "g", [[{"i"}, {"j", "k"}], [{"m"}]])
    assert [each.text for each in assignment.read] == ["i", "j", "k", "m", "f(x=s)", "s"]
    assert (condition.written, condition.read[0].text, condition.is_call) == (None, "c(i)", False)
    assert call == (None, [Access("t", "t", [])], True)
    assert [name for line, name in found.calls if line == 5] == ["c", "mix"]


def test_fixed_form(tmp_path):
    found = outline(tmp_path, CARDS, "a.f")
    assert routines(found) == [("", "sweep", 1, 15)]
    assert loops(found) == [(6, 11, "j"), (7, 11, "i"), (12, 14, "k")]
    assert [(each.line, each.words) for each in found.directives] == [(3, "parallel do")]
    assert [each.name for each in found.loops[1].statements[0].read] == ["len", "s", "a", "i", "j"]
    assert found.loops[1].bound == 8


@pytest.mark.parametrize(
    "cards",
    [
        f"{'      DO 10 I = 1,':72}&\n     &3",
        "      DO 10 I = 1,\n     !3",
        "   200DO 10 I = 1, 3\n   100X = 1",
    ],
)
def test_marks_in_column_six(tmp_path, cards):
    end = "" if "X" in cards else "\n   10 X = 1"
    text = f"      PROGRAM P\n{cards}{end}\n      END\n"
    found = outline(tmp_path, text, "a.f")
    (loop,) = found.loops
    assert routines(found) == [("", "p", 1, text.count("\n"))]
    assert (loop.bound, [each.written.text for each in loop.statements]) == (3, ["x"])


@pytest.mark.parametrize(("indent", "end"), [("", "\n"), ("      ", " &\n      + 1\n")])
def test_free_form_in_a_file_named_as_fixed(tmp_path, indent, end):
    text = f"{indent}subroutine step\ndo i = 1, n\n{indent}x = 1{end}{indent}end do\n{indent}end\n"
    assert [loop.first for loop in outline(tmp_path, text, "a.F").loops] == [2]


@pytest.mark.parametrize(
    ("directive", "constructs"),
    [
        ("!$ACC PARALLEL LOOP", ["acc"]),
        ("!$acc loop", []),
        ("!$omp target teams &\n!$omp distribute parallel do", ["target", "inside_target"]),
        ("!$omp target &\n!$omp& data map(parallel)", []),
        ("!$omp target map(loop)", ["target"]),
        ("!$omp target & ! the kernel\n!$omp teams loop", ["target", "inside_target"]),
        ("!$omp teams loop", ["inside_target"]),
        ("!$omp task", ["host"]),
        ("!$omp taskwait", []),
    ],
)
def test_the_constructs_that_a_directive_opens(tmp_path, directive, constructs):
    assert [each.constructs for each in outline(tmp_path, step(directive)).directives] == [constructs]


@pytest.mark.parametrize(("first", "last"), [(2, 9), (3, 6), (4, 6), (5, 6), (7, 8), (10, 99)])
def test_where_a_construct_ends(tmp_path, first, last):
    body = (
        "!$omp parallel\n!$omp do\ndo 1 i = 1, n\nx = 1\n1 continue\ndo j = 1, n\nend do\n!$omp end parallel"
    )
    assert outline(tmp_path, step(body)).construct_end(first, 99) == last


@pytest.mark.parametrize("text", ["", "\0\x7f", "do i = 1,", "end\nend do", "x = " + "a + " * 5000 + "1"])
def test_text_that_is_no_routine_has_none(tmp_path, text):
    assert routines(outline(tmp_path, text)) == []


def test_a_routine_in_a_header_is_outlined(tmp_path):
    assert routines(outline(tmp_path, step("x = 1"), "mixing.h")) == [("", "step", 1, 3)]
