"""How the time to read and judge a program's loops grows with its lines. It needs no compiler."""

import gc
import time

from benchmarks.rows import Row
from perfsweep.execute.keeping import Kept
from perfsweep.fortran.effects.prover import Prover, deep_recursion
from perfsweep.fortran.effects.tree import Routine
from perfsweep.fortran.names.program import Program

LINES = 500_000
_ROUTINES = 20
#: As in ocean models, about half of the lines are comments.
_ROUTINE = (
    "subroutine step{module}_{number}(t, kmm, krhs)\n"
    + "! What it does, and where the method is described.\n" * 11
    + """\
integer :: kmm, krhs, i, j, k
real(8) :: t(:, :, :, :), flux
do k = 2, nk{module}
do j = 1, size(t, 2)
do i = 2, size(t, 1)
flux = depth{other}(i, j) * (t(i, j, k, kmm) - t(i - 1, j, k - 1, kmm))
t(i, j, k, krhs) = t(i, j, k, krhs) + {number} * flux
end do
end do
end do
{call}
end subroutine
"""
)


def _module(module: int) -> Kept:
    """Each uses the three before it. Calls go up to five modules deep."""
    uses = "".join(f"use m{other}\n" for other in range(max(0, module - 3), module))
    routines = (
        _ROUTINE.format(
            module=module,
            number=number,
            other=max(0, module - 1),
            call=f"call step{module - 1}_{number}(t, kmm, krhs)" if module % 5 else "",
        )
        for number in range(_ROUTINES)
    )
    data = f"integer :: nk{module}\nreal(8), allocatable :: depth{module}(:, :)\n"
    text = f"module m{module}\n{uses}{data}contains\n{''.join(routines)}end module\n"
    return Kept(f"m{module}.f90", "", "", f"m{module}", [], text)


def _seconds_per_line(lines: int) -> float:
    files = [_module(number) for number in range(max(1, lines // _module(9).text.count("\n")))]
    gc.disable()
    start, program, prover = time.process_time(), Program(files), Prover()
    with deep_recursion():
        for scope in (scope for file in files for scope in program.routines(file)):
            routine = prover.routine(scope)
            assert isinstance(routine, Routine)
            assert all(prover.judgement(loop).verdict != "no" for loop in routine.loops)
    seconds = time.process_time() - start
    gc.enable()
    return seconds / sum(file.text.count("\n") for file in files)


def rows(scale: float) -> list[Row]:
    lines = round(LINES * scale)
    small, large = (1e6 * _seconds_per_line(each) for each in (lines // 10, lines))
    return [Row(f"Judging {lines:,} lines of Fortran", large, small, "µs a line", "a tenth of them", 1.5)]
