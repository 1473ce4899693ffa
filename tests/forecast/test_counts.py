"""Trips, operations and bytes of loops whose counts can be worked out by hand."""

import pytest

from tests.forecast.counting import surveyed

SOURCE = """\
module kernels
integer, parameter :: n = 40, sp = kind(1.0)
real(8) :: a(0:n + 1, 0:n + 1) = 1, b(n, n) = 1, table(4) = 1, total = 0
real(sp) :: narrow(n) = 1
real(8), allocatable :: c(:, :)
contains
subroutine stencil(m)
  do j = 1, m
    do i = 1, m
      b(i, j) = 0.25d0 * (a(i - 1, j) + a(i + 1, j) &
                        + a(i, j - 1) + a(i, j + 1))
    end do
  end do
end subroutine
subroutine across(m)
  do i = 1, m
    do j = 1, m
      b(i, j) = 2 * a(i, j)
    end do
  end do
end subroutine
subroutine arrays
  c = c * 2 + sqrt(c)
end subroutine
subroutine cleared
  b = 0
end subroutine
subroutine masked(m)
  do i = 1, m
    if (mod(i, 4) == 0) then
      narrow(i) = exp(narrow(i) / 30) ** 1.5
    end if
  end do
end subroutine
subroutine calling(m)
  do j = 1, m
    call scale(b(:, j), m)
  end do
end subroutine
subroutine scale(column, m)
  real(8) :: column(m)
  do i = 1, m
    column(i) = half(column(i)) + 1
  end do
end subroutine
real(8) function half(x)
  real(8) :: x
  half = x * 0.5d0
end function
subroutine triangle(m)
  do j = 1, m
    do i = 1, j, 2
      total = total + b(i, j)
    end do
  end do
end subroutine
subroutine lookup(m)
  do i = 1, m
    b(i, 1) = table(1 + int(b(i, 2)))
  end do
end subroutine
subroutine together(m)
  do concurrent (j = 1:m, i = 1:m)
    b(i, j) = b(i, j) + 1
  end do
end subroutine
subroutine unused(m)
  do i = 1, m
    b(i, 1) = 0
  end do
end subroutine
end module
use kernels
allocate(c(30, 20), source=1d0)
m = n + command_argument_count()
do l = 1, 3
  call cleared
  call lookup(m)
  call stencil(m)
  call across(m)
  call arrays
  call masked(m)
  call calling(m)
  call triangle(m)
  call together(m)
end do
if (m < 0) call unused(m)
print *, total, sum(c), narrow
end
"""


@pytest.fixture(scope="module", params=["-O0", "-O3"])
def nests(request, tmp_path_factory):
    found = surveyed(tmp_path_factory.mktemp("counts"), SOURCE, optimisation=request.param).nests
    return {nest.label.removeprefix("kernels::"): nest for nest in found}


def test_flops_of_three_steps(nests):
    flops = {name: nest.work.get("flops", 0) / 3 for name, nest in nests.items() if name != "main"}
    assert flops == pytest.approx(
        {
            "stencil": 4 * 1600,
            "across": 1600,
            "arrays": 3 * 600,
            "cleared": 0,
            "masked": 3 * 10,
            "calling": 2 * 1600,
            "triangle": 420,
            "lookup": 0,
            "together": 1600,
        },
        rel=0.04,
    )
    assert [nests["masked"].work[each] for each in ("divisions", "functions", "powers")] == [30, 30, 30]


def test_each_launch_moves_an_element_once(nests):
    elements = {"stencil": 2 * 1600, "arrays": 2 * 600, "cleared": 1600, "calling": 2 * 1600, "lookup": 84}
    assert {name: nests[name].traffic.bytes / 3 / 8 for name in elements} == pytest.approx(elements, rel=0.04)
    assert {nests[name].launches for name in elements} == {3}
    assert [name for name, nest in nests.items() if nest.traffic.is_single] == ["masked"]


def test_strides_and_the_threads_of_a_launch(nests):
    assert (nests["stencil"].traffic.strided, nests["across"].traffic.strided) == (0, 3 * 2 * 1600)
    widths = {"stencil": 1600, "calling": 1600, "masked": 40, "together": 1600}
    assert {name: nests[name].traffic.width for name in widths} == pytest.approx(widths, rel=0.03)
    assert [nests[name].collapsed for name in ("stencil", "calling", "triangle")] == [2, 1, 1]


BRANCHES = """\
module branches
contains
subroutine clouds(a, b, least)
  real(8) :: a(1000), b(1000), least
  do i = 1, size(a)
    if (a(i) >= least) then
      a(i) = a(i) * a(i) + 1
      do k = 1, 3
        b(k) = a(i)
      end do
    else
      do k = 1, i
        b(k) = 0
      end do
    end if
  end do
end subroutine
subroutine jumps(b, is_on)
  real(8) :: b(1000)
  logical :: is_on
  do i = 1, size(b)
    if (is_on) b(i) = b(i) * 3
    if (b(i) < 0) goto 10
  end do
10 end subroutine
end module
use branches
real(8) :: a(1000) = 0, b(1000) = 1
a(:100) = 1
call clouds(a, b, 0.5d0 + command_argument_count())
call jumps(b, command_argument_count() > 0)
print *, sum(b)
end
"""


@pytest.mark.parametrize("optimisation", ["-O0", "-O2", "-O3"])
def test_a_branch_counts_as_often_as_it_ran_however_the_compiler_lays_it_out(tmp_path, optimisation):
    found = surveyed(tmp_path, BRANCHES, optimisation=optimisation).nests
    flops = {nest.label: nest.work.get("flops", 0) for nest in reversed(found)}
    assert (flops["branches::clouds"], flops["branches::jumps"]) == (200, 0)


SYNTAX = """\
subroutine joined(a, b, n, nk)
  real(8) :: a(n, n, nk), b(n, n, nk)
  do k = 2, nk ; do j = 1, n ; do i = 1, n
    a(i, j, k) = 0.5d0 * a(i, j, k - 1) + b(i, j, k)
  end do ; end do ; end do
end
subroutine apart(a, b, n, nk)
  real(8) :: a(n, n, nk), b(n, n, nk)
  do k = 2, nk
    do j = 1, n
      do i = 1, n
        a(i, j, k) = 0.5d0 * a(i, j, k - 1) + b(i, j, k)
      end do
    end do
  end do
end
subroutine strided(a, n, is)
  real(8) :: a(n, n, 4)
  do k = 1, 4, is ; do j = 1, n, is ; do i = 1, n, is
    a(i, j, k) = 2 * a(i, j, k)
  end do ; end do ; end do
end
subroutine each(a, b, n)
  real(8) :: a(n, n), b(n, n)
  forall (i = 1:n, j = 1:n) a(i, j) = 2 * b(i, j)
end
subroutine summed(a, n, total)
  real(8) :: a(n, n), total
  total = sum(a(2:n, :))
end
subroutine along(a, b, n)
  real(8) :: a(n, n), b(n)
  b = sum(a(:, 1:n / 2), dim=2)
end
subroutine zeroed(a, n)
  real(8) :: a(n, n)
  a = 0
end
real(8) :: a(20, 20, 6) = 1, b(20, 20, 6) = 1, total
n = 20 + command_argument_count()
call joined(a, b, n, 6); call apart(a, b, n, 6); call strided(a, n, n / 10)
call each(a, b, n); call summed(a, n, total); call along(a, b, n); call zeroed(b, n)
print *, total, sum(a), sum(b)
end
"""


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_loops_on_one_line_and_array_syntax_are_counted_like_plain_loops(tmp_path, optimisation):
    kernels = [each for each in surveyed(tmp_path, SYNTAX, optimisation=optimisation).nests if each.is_kernel]
    found = {
        each.label: (each.launches, each.work.get("flops", 0), round(each.traffic.bytes / 8))
        for each in kernels
    }
    assert found == {
        "joined": (5, 4000, 6000),
        "apart": (5, 4000, 6000),
        "strided": (1, 200, 400),
        "each": (1, 400, 800),
        "summed": (1, 380, 380),
        "along": (1, 200, pytest.approx(220, rel=0.05)),
        "zeroed": (1, 0, 400),
    }
