import re

import pytest

from perfsweep.profilers.interface import TracedKernel
from perfsweep.profilers.registry import PROFILERS
from tests.profilers.running import AWKWARD, ECHO, H100, after, echoed, request, run_pass
from tests.tools import needs

NSYS, NCU = PROFILERS["nsys"], PROFILERS["ncu"]
STEP = TracedKernel("__flow_MOD_step$_omp_fn$1", "flow::step", 50, 2.0)
SETUP = TracedKernel("void grid::fill<double>(double *, int)", "grid::fill", 1, 1.0)
TINY = TracedKernel("__flow_MOD_step$_omp_fn$10", "flow::step", 50, 0.001)


def selection(step):
    return re.fullmatch(r"::regex:([^:]+):([^:]+)", after(step.command, "--kernel-id")).groups()


@pytest.mark.parametrize("profiler", [NSYS, NCU], ids=["nsys", "ncu"])
def test_arguments_reach_the_program_unchanged(profiler, tmp_path):
    step = profiler.passes(request([*ECHO, *AWKWARD], H100))[0]
    step.exports.clear()
    assert echoed(run_pass(step, tmp_path).log) == AWKWARD


def test_nsys_traces_openacc_and_mpi_where_the_variant_uses_them():
    assert "--trace=cuda,nvtx" in NSYS.passes(request(offload="openmp"))[0].command
    command = NSYS.passes(request(offload="openacc", mpi="mpich"))[0].command
    assert {"--trace=cuda,nvtx,openacc,mpi", "--mpi-impl=mpich"} <= set(command)


def test_ncu_counts_a_warm_launch_of_exactly_the_kernels_that_matter():
    repeated, single = NCU.passes(request(kernels=[STEP, SETUP, TINY]))
    names, numbers = selection(repeated)
    assert numbers == "2" and re.search(names, STEP.name) and not re.search(names, TINY.name)
    assert selection(single) == ("^(fill)$", "1")


@pytest.mark.parametrize(("calls", "ranks", "stops"), [(50, 1, False), (50_000, 1, True), (50_000, 2, False)])
def test_ncu_ends_a_long_run_early_unless_other_ranks_depend_on_it(calls, ranks, stops):
    (step,) = NCU.passes(request(kernels=[TracedKernel("step", "step", calls, 1.0)], ranks=ranks))
    assert (step.ends_early, "--kill" in step.command) == (stops, stops)


def test_ncu_leaves_the_clocks_alone():
    assert after(NCU.passes(request())[0].command, "--clock-control") == "none"


@needs("nsys")
def test_the_real_nsys_accepts_its_commands(tmp_path):
    (step,) = NSYS.passes(request(["true"], offload="openacc", mpi="openmpi"))
    outcome = run_pass(step, tmp_path, environment={})
    assert (outcome.status, [path.name for path in outcome.outputs]) == (0, ["trace.sqlite"])


@needs("ncu")
def test_the_real_ncu_accepts_its_command_and_a_run_without_kernels_is_explained(tmp_path):
    options = {"set": "basic", "warm_caches": True, "stop_early": True}
    (step,) = NCU.passes(request(["true"], kernels=[STEP], options=options))
    step.exports.clear()
    explained = NCU.explain(run_pass(step, tmp_path, environment={}).log)
    assert re.search("no launch of the chosen kernels|no CUDA driver", explained)
