"""Loops that are probably parallel: they are not called so, and not called recurrences either."""

import pytest

from tests.forecast.counting import surveyed

SOURCE = """\
module lines
implicit none
real(8) :: u(0:65, 64) = 1, shared(0:65)
contains
subroutine sweeps(n, points)
  integer :: n, points, i, j
  real(8) :: flux(0:65), carried(0:65), edged(0:65)
  do j = 1, n ! unproved
    do i = 0, points - 1
      flux(i) = u(i, j) ** 2
    end do
    do i = 1, n
      u(i, j) = flux(i + 1) - flux(i - 1)
    end do
  end do
  do j = 1, n ! global
    shared(1:n) = u(1:n, j)
    u(1:n, j) = shared(1:n) / 2
  end do
  carried = 0
  do j = 1, n ! carried
    u(1:n, j) = carried(1:n)
    carried(1:n) = u(1:n, j) + 1
  end do
  edged = 0
  do j = 1, n ! edged
    edged(0) = j
    edged(1:n) = edged(0:n - 1) + u(1:n, j)
  end do
  do j = 1, n ! scattered
    u(:, 1 + mod(j, 3)) = j
    carried(j) = u(1, 1 + mod(j, 5))
  end do
  do i = 0, 1 ! halo
    u(i, 1) = u(i + n, 1)
  end do
  do i = 1, 2 ! both
    u(i, 2) = u(i + n - 2, 2) + u(i - 1, 2)
  end do
end subroutine
end module
use lines
integer :: n
n = 64 + command_argument_count()
call sweeps(n, n + 2)
end
"""
LINES = {text.rpartition("! ")[2]: number for number, text in enumerate(SOURCE.split("\n"), 1)}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return surveyed(tmp_path_factory.mktemp("doubts"), SOURCE)


@pytest.mark.parametrize(
    ("loop", "verdict", "why", "is_conditional"),
    [
        (
            "unproved",
            "unknown",
            "`flux` could be private, if each iteration fills all of it that it reads",
            True,
        ),
        ("global", "unknown", "`shared` could be private, unless its values are needed after the loop", True),
        ("carried", "no", "a recurrence in `carried`", False),
        ("edged", "no", "a recurrence in `edged`", False),
        ("scattered", "unknown", "the subscripts of `u` may repeat", False),
        ("halo", "unknown", "two parts of `u` may overlap", False),
        ("both", "no", "a recurrence in `u`", False),
    ],
)
def test_a_doubt_is_told_from_a_recurrence(found, loop, verdict, why, is_conditional):
    nest, conditional = (
        next(n for n in each.nests if n.first == LINES[loop]) for each in (found, found.conditional)
    )
    assert [each[:2] for each in nest.levels[0].reasons] == [(verdict, why)]
    assert (nest.is_kernel, conditional.is_kernel) == (False, is_conditional)
