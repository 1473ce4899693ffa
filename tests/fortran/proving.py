"""Judges the loops of a text, with no compiler and no counts."""

from perfsweep.execute.keeping import Kept
from perfsweep.fortran.effects.prover import Prover
from perfsweep.fortran.names.program import Program

BASE = """\
module base
implicit none
integer, parameter :: n = 200000, m = 2000, nj = 200
real(8) :: a(0:n+1), b(0:n+1), u(m, nj), v(m, nj)
end module
"""
INCLUDES = {"state.inc": ["state.inc", "common /st/ prev\n"], "far.inc": ["far.inc", "common /far/ before\n"]}


def marked_loop(text, flags=()):
    """The loop whose line ends in `!@`, and its judgement."""
    file = Kept("a.f90", "", "", "a", [*flags], text, INCLUDES)
    program, prover = Program([Kept("base.f90", "", "", "base", [], BASE), file]), Prover()
    line = next(number for number, each in enumerate(text.split("\n"), 1) if "!@" in each)
    routines = [prover.routine(scope) for scope in program.routines(file)]
    assert prover.failures == {}
    loop = next(loop for each in routines for loop in each.loops if loop.statement.line.number == line)
    return loop, prover.judgement(loop)


def entry_text(entry, name):
    """Of an entry of loops.txt, with the flags that say its form."""
    part = dict.fromkeys("XMPUDBCF", "")
    for line in entry.strip("\n").split("\n"):
        if line in part:
            key = line
        else:
            part[key] += line.replace("NAME", name) + "\n"
    if part["F"]:
        return part["F"], ["-ffixed-form"]
    procedures, contained = (f"contains\n{part[key]}" if part[key] else "" for key in "PC")
    return (
        f"{part['X']}module m_{name}\nuse base\nimplicit none\n{part['M']}{procedures}end module\n"
        f"subroutine t_{name}(r)\nuse m_{name}\n{part['U']}implicit none\n"
        "real(8) :: r, s, t\ninteger :: i, j, k\n"
        f"{part['D']}{part['B']}{contained}end subroutine\n"
    ), []
