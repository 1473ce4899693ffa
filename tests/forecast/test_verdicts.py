"""What is said of the loops that weather codes have, and the directives that are suggested for them."""

import subprocess

import pytest

from perfsweep.report.directives import suggested
from tests.forecast.counting import surveyed

SOURCE = """\
module physics
implicit none
integer, parameter :: nproma = 32, levels = 6, points = 100, blocks = 4, rain = 2
logical, parameter :: debug = .false.
real(8) :: t(nproma, levels, blocks) = 1, flat(points, levels) = 1, deep(levels, points) = 1, energy = 0
contains
subroutine columns(n)
  integer :: n, i, k
  real(8) :: flux, work(levels)
  do i = 1, n ! columns
    flux = 0
    do k = 1, levels ! fall
      flux = flux * 0.5d0 + deep(k, i)
      work(k) = flux
    end do
    deep(:, i) = work
    energy = energy + flux
  end do
end subroutine
subroutine layers(n)
  integer :: n, i, k
  do k = 2, levels ! layers
    do i = 1, n ! within
      flat(i, k) = flat(i, k - 1) / 2 ! recurrence
    end do
  end do
end subroutine
subroutine scheme(first, last, field)
  integer :: first, last, i, k
  real(8) :: field(nproma, levels), above(nproma)
  above(first:last) = 0
  do k = 1, levels
    do i = first, last
      above(i) = above(i) + field(i, k)
      field(i, k) = above(i)
    end do
  end do
end subroutine
subroutine driver(n)
  integer :: n, start, b, last
  do start = 1, n, nproma ! blocks
    b = (start - 1) / nproma + 1
    last = min(nproma, n - start + 1)
    call scheme(1, last, t(:, :, b))
  end do
end subroutine
subroutine slices(n, overlap)
  integer :: n, overlap, b
  do b = 1, blocks ! slices
    call smooth((b - 1) * nproma + 1, min(b * nproma, n))
  end do
  do b = 1, blocks ! overlapping
    call smooth((b - 1) * nproma + 1, min(b * nproma + 1, n))
  end do
end subroutine
subroutine smooth(first, last)
  integer :: first, last
  flat(first:last, 1) = flat(first:last, 1) / 2
end subroutine
subroutine blocked(n)
  integer :: n, i, k
  do i = 1, n ! prints
    if (flat(i, 1) < 0) write (*, *) i ! output
  end do
  do i = 1, n ! calls
    call cpu_time(flat(i, 1)) ! unknown
  end do
  do i = 1, n ! leaves
    if (flat(i, 1) < 0) exit ! exit
  end do
  do i = 1, n ! scatters
    flat(1 + int(deep(1, i)), 2) = i ! scatter
  end do
  do i = 1, n ! dead
    if (debug) print *, i
    flat(i, 3) = 0
  end do
  do k = 1, levels ! species
    flat(:, k) = 1
    if (k == rain) flat(:, rain) = 2
  end do
  !$acc parallel loop
  do i = 2, n ! asserted
    flat(i, 4) = flat(i - 1, 4)
  end do
end subroutine
subroutine subtle(n, stride, kept)
  integer :: n, stride, i
  real(8) :: kept, last, mixed
  last = 0
  do i = 1, n ! finds
    if (flat(i, 1) > 0) last = flat(i, 2) ! found
  end do
  mixed = 1
  do i = 1, n ! mixes
    mixed = mixed + flat(i, 1) ! mixed
    mixed = mixed * flat(i, 5)
  end do
  do i = 1, n ! strides
    flat(1 + stride * i, 6) = deep(1, i) ! stride
  end do
  kept = last + mixed
end subroutine
end module
use physics
call columns(points)
call layers(points)
call driver(points)
call slices(points, 1)
call blocked(points)
call subtle(points, 0, energy)
end
"""
LINES = {text.rpartition("! ")[2]: number for number, text in enumerate(SOURCE.split("\n"), 1)}


@pytest.fixture(scope="module")
def nests(tmp_path_factory):
    found = {nest.first: nest for nest in surveyed(tmp_path_factory.mktemp("verdicts"), SOURCE).nests}
    return {mark: found[line] for mark, line in LINES.items() if line in found}


def test_columns_are_parallel_around_their_recurrence(nests):
    nest = nests["columns"]
    assert [(level.name, level.parallel) for level in nest.levels] == [("i", "yes"), ("k", "no")]
    assert (nest.label, nest.levels[0].clauses.private, nest.reductions) == (
        "physics::columns",
        ["flux", "work"],
        {"energy": "+"},
    )
    assert (nests["layers"].parallel, nests["within"].parallel, nests["within"].launches) == ("no", "yes", 5)


def test_blocked_drivers_are_parallel_unless_their_blocks_overlap(nests):
    assert [nests[name].parallel for name in ("blocks", "slices")] == ["yes", "yes"]
    assert nests["overlapping"].parallel != "yes"
    assert nests["blocks"].traffic.width == pytest.approx(100)
    assert suggested(nests["blocks"])[1:] == [
        "!$acc parallel loop gang default(present) private(b, last)",
        "!$omp target teams distribute private(b, last)",
        "! in scheme",
        "!$acc routine vector",
        "!$omp declare target",
    ]


@pytest.mark.parametrize(
    ("loop", "verdict", "why", "line"),
    [
        ("layers", "no", "a recurrence in `flat`", "recurrence"),
        ("prints", "no", "I/O", "output"),
        ("calls", "unknown", "an unknown call of `cpu_time`", "unknown"),
        ("leaves", "no", "`exit` ends it early", "exit"),
        ("scatters", "unknown", "the subscripts of `flat` may repeat", "scatter"),
        ("finds", "no", "several iterations write the same `last`", "found"),
        ("mixes", "no", "a recurrence in `mixed`", "mixed"),
        ("strides", "unknown", "the subscripts of `flat` may repeat", "stride"),
    ],
)
def test_an_obstacle_is_named_at_its_line(nests, loop, verdict, why, line):
    reasons = [(each.verdict, each.why, str(each.place)) for each in nests[loop].levels[0].reasons]
    assert reasons == [(verdict, why, f"main.f90:{LINES[line]}")]
    assert not nests[loop].is_kernel


def test_conditions_on_constants_and_on_the_index_are_understood(nests):
    assert [nests[name].parallel for name in ("dead", "species")] == ["yes", "yes"]


def test_a_directive_is_followed_but_not_believed(nests):
    assert (nests["asserted"].parallel, nests["asserted"].is_kernel) == ("no", True)


@pytest.mark.parametrize("flag", ["-fopenacc", "-fopenmp"])
def test_the_compiler_takes_a_suggested_directive(nests, tmp_path, flag):
    _, acc, omp, *inner = suggested(nests["columns"])
    assert acc == "!$acc parallel loop gang vector default(present) private(flux, work) reduction(+:energy)"
    assert inner == [f"! before line {LINES['fall']}", "!$acc loop seq"]
    lines = SOURCE.split("\n")
    lines.insert(LINES["columns"] - 1, f"{acc}\n{omp}")
    (tmp_path / "ported.f90").write_text("\n".join(lines))
    done = subprocess.run(
        ["gfortran", flag, "-fsyntax-only", "ported.f90"], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_fixed_form_with_labels_and_a_jump(tmp_path):
    text = """\
      PROGRAM OLD
      DIMENSION A(50, 8)
      N = 50 + IARGC()
      DO 10 J = 1, 8
      DO 10 I = 1, N
         A(I, J) = I
     &      * 2.0
   10 CONTINUE
      DO 20 I = 2, N
         IF (A(I, 1) .GT. 9) GOTO 20
         A(I, 2) = 0
   20 CONTINUE
      DO 30 I = 2, N
         IF (A(I, 1) .GT. 9) GOTO 40
   30 A(I, 3) = 0
   40 PRINT *, A
      END
"""
    filled, jumping, leaving = (
        nest for nest in surveyed(tmp_path, text, name="old.f").nests if nest.levels[0].name
    )
    assert (filled.location, filled.parallel, filled.work["flops"]) == ("old.f:4", "yes", 400)
    assert jumping.parallel == "yes"
    assert (leaving.parallel, leaving.levels[0].reasons[0].why) == ("no", "`goto` ends it early")


TILED = """\
module tiled
type tile
  real(8), allocatable :: a(:, :), b(:, :)
end type
type(tile) :: tiles(1)
real(8), pointer :: p(:), q(:)
contains
subroutine upwind(a, b, n)
  real(8) :: a(0:n + 1, n), b(0:n + 1, n)
  do j = 1, n
    do i = 1, n
      m = i + 1
      if (a(i, j) > 0) m = i - 1
      b(i, j) = a(m, j)
    end do
  end do
end subroutine
subroutine pointed(n)
  do i = 1, n
    if (q(i) < 0) stop 1
    p(i) = q(i)
  end do
end subroutine
end module
use tiled
n = 50 + command_argument_count()
allocate(tiles(1)%a(0:n + 1, n), tiles(1)%b(0:n + 1, n), p(n), q(n), source=1d0)
do k = 1, size(tiles)
  call upwind(tiles(k)%a, tiles(k)%b, n)
end do
call pointed(n)
end
"""


def test_a_loop_over_one_tile_gives_way_and_conditions_are_set_apart(tmp_path):
    found = surveyed(tmp_path, TILED)
    upwind, pointed = sorted(found.nests, key=lambda nest: nest.first)
    traffic = upwind.traffic
    assert (upwind.label, traffic.width, traffic.strided) == ("tiled::upwind", 2500, 0)
    assert traffic.moved == 2 * 8 * 2500
    assert [each.kind for each in pointed.conditions] == ["it never runs", "pointers differ"]
    conditional = next(nest for nest in found.conditional.nests if nest.label == "tiled::pointed")
    assert (pointed.is_kernel, conditional.is_kernel, conditional.parallel) == (False, True, "no")
    assert suggested(conditional)[1:3] == [
        "! Only if the code that never ran is removed and p and q do not overlap.",
        "!   !$acc parallel loop gang vector default(present)",
    ]


def test_one_tile_gives_way_although_its_bounds_are_chosen_as_it_runs(tmp_path):
    text = """\
subroutine relax(a, n, last)
  real(8) :: a(n, n)
  do j = 1, last
    do i = 1, last
      a(i, j) = a(i, j) / 2
    end do
  end do
end subroutine
real(8) :: a(50, 50, 1) = 1
external relax
do k = 1, 1 + command_argument_count()
  do m = 1, 2
    last = 50
    if (m < k) last = 49
    call relax(a(:, :, k), 50, last)
  end do
end do
end
"""
    kernels = [nest for nest in surveyed(tmp_path, text).nests if nest.is_kernel]
    assert [(nest.label, nest.launches, nest.traffic.width) for nest in kernels] == [("relax", 2, 2500)]


@pytest.mark.parametrize(("function", "operator"), [("dmax1", "max"), ("amin1", "min"), ("max", "max")])
def test_the_old_names_of_max_and_min_reduce_too(tmp_path, function, operator):
    kind = "real" if function == "amin1" else "real(8)"
    text = f"{kind} :: a(99) = 1, m = 0\ndo i = 1, 99\n  m = {function}(m, a(i))\nend do\nprint *, m\nend\n"
    (nest,) = surveyed(tmp_path, text).nests
    assert (nest.parallel, nest.reductions) == ("yes", {"m": operator})


def test_an_array_statement_runs_after_the_function_that_it_calls(tmp_path):
    text = """\
module waves
contains
function summed(x) result(y)
  real(8) :: x(:), y(size(x))
  y(1) = x(1)
  do i = 2, size(x)
    y(i) = y(i - 1) + x(i)
  end do
end function
end module
use waves
real(8) :: u(100) = 1, h(100) = 1
u = u - 2 * summed(h)
print *, u
end
"""
    summed, statement = sorted(surveyed(tmp_path, text).nests, key=lambda nest: nest.first)
    assert (summed.parallel, summed.work["flops"]) == ("no", 99)
    assert (statement.first, statement.parallel, statement.work["flops"]) == (13, "yes", 200)
    assert {touch.array.rpartition("::")[2]: touch.read for touch in statement.touches} == {
        "u": 800,
        "y": 800,
    }


CLAUSES = """\
subroutine columns(u, a, top, n)
  real(8) :: u(100, n), a(n), top, s, t
  do j = 1, n
    s = 0
    do i = 1, 100
      t = 2 * u(i, j)
      s = s + t * t
    end do
    a(j) = s
    top = s
  end do
end
pure subroutine halve(a, n)
  integer, intent(in) :: n
  real(8), intent(inout) :: a(n)
  do j = 1, n
    a(j) = a(j) / 2
  end do
end
real(8) :: u(100, 50) = 1, a(50), top
call columns(u, a, top, 50)
call halve(a, 50)
print *, top, a
end
"""


def test_each_level_has_its_own_clauses_and_only_what_compiles_can_be_pasted(tmp_path):
    columns, halve = map(suggested, surveyed(tmp_path, CLAUSES).nests)
    assert columns == [
        "! columns, before main.f90:3",
        "! For OpenACC, which has no lastprivate, set top after the loop instead.",
        "!$omp target teams distribute private(s, t) lastprivate(top) map(tofrom: top)",
        "! before line 5",
        "!$omp parallel do private(t) reduction(+:s)",
    ]
    assert halve[1] == "! Make halve a routine that is not pure, and then:"
    assert not any(line.startswith("!$") for line in halve)
