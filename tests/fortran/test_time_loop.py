"""The way from the main program to a sample, and which of the loops on it is the time loop."""

import pytest

from perfsweep.collect.costs import Site
from perfsweep.collect.stacks.paths import call_paths
from perfsweep.collect.stacks.phases import Sampled, divide
from perfsweep.readers.stacks import Frame, Stack
from tests.fortran.sources import folder
from tests.made import make_run

MODEL = """\
program model
do i = 1, nthreads
  call run
end do
end
subroutine run
call prepare
do iloop = 1, ntimesteps
  call forward
end do
end
"""


@pytest.mark.parametrize(("prepared", "line"), [([0, 1], 8), ([0, 50], 2)], ids=["one trip", "two trips"])
def test_a_loop_that_makes_one_trip_gives_way_to_the_time_loop_inside_it(tmp_path, prepared, line):
    folder(tmp_path, {"model.f90": MODEL})
    sampled = [
        Sampled(
            (Site("main", "model.f90", 3), Site("run", "model.f90", at)),
            Stack((Frame("run_"),), "own", times=dict.fromkeys(starts, 1.0)),
        )
        for at, starts in ((7, prepared), (9, range(10, 100, 9)))
    ]
    loop, _ = divide(make_run("one", "one", source_folder=str(tmp_path)), sampled)
    assert loop.line == line


CALLERS = """\
program model
call step
end
subroutine step
call dynamics
call tracers
end
subroutine dynamics
call solver
call density
end
subroutine tracers
call density
end
subroutine adjoint
call solver
end
"""


def test_a_stack_that_was_cut_short_joins_the_tree_under_the_callers_that_were_sampled(tmp_path):
    folder(tmp_path, {"model.f90": CALLERS})
    stacks = [
        Stack((Frame(f"{name}_"),), "own", times={0: 1.0})
        for name in ("solver", "density", "dynamics", "tracers")
    ]
    solver, density, *_ = call_paths(make_run("one", "one", source_folder=str(tmp_path)), stacks, {})
    assert [(site.label, site.line) for site in solver] == [
        ("main", 2),
        ("step", 5),
        ("dynamics", 9),
        ("solver", 0),
    ]
    assert [(site.label, site.line) for site in density] == [("main", 2), ("step", 0), ("density", 0)]
