"""Faults of the experiment itself, and the source lines and remarks that findings point at."""

import pytest

from perfsweep.analysis.sources import excerpt, locate
from perfsweep.readers.records import Reading
from perfsweep.table.profile import Region
from tests.diagnosis.made import cpu_run, findings, found, gpu_run, remarks, samples, timeline, verdict
from tests.table.made import H200, records

SOURCE = """\
module ocean
contains
  subroutine mix(t, n)
    do j = 1, n
      do i = 1, n
        t(i, j) = density(t(i, j))
      end do
    end do
  end subroutine
  subroutine advect(t, u, n)
    !$acc parallel loop
    do i = 1, n
      t(i, 1) = 0
    end do
    !$acc kernels
    do i = 1, n
      do j = 1, n
        t(i, j) = t(i, j) + u(i, j)
      end do
    end do
    !$acc end kernels
  end subroutine
  subroutine settle(t, n)
    do i = 1, n
      depth = 0.5*depth + t(i, 1)
    end do
  end subroutine
end module
"""
KERNEL = "__ocean_MOD_advect$_omp_fn$1"


@pytest.fixture(params=["\n", "\r\n"])
def source(request, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "ocean.F90").write_text(SOURCE, newline=request.param)
    return str(tmp_path)


def test_a_routine_that_one_thread_runs_alone_is_no_imbalance(source):
    loop = {"__ocean_MOD_step._omp_fn.0": 0.4}
    reading = samples(loop | {"__ocean_MOD_mix": 0.6}, *[loop | {"waits": 0.6}] * 3)
    run = cpu_run(reading, threads=4, source_folder=source)
    finding = verdict("serial_hot_loop", run)
    assert found(run) == {"serial_hot_loop"}
    assert (finding.location, finding.gain_at_most) == ("src/ocean.F90:3", pytest.approx(0.45))


def test_a_kernel_that_the_compiler_left_serial_comes_with_its_own_remarks(source):
    launch = Reading("nsys", records("kernel", KERNEL, {"grid_threads": 1, "block_threads": 1}), "launch")
    said = remarks(
        ("ocean.F90:12", "offloaded", "the other kernel"),
        ("ocean.F90:15", "offloaded", "a serial kernel"),
        ("ocean.F90:17", "not_offloaded", "a dependence of t"),
    )
    run = gpu_run(timeline({KERNEL: (10, 1.0)}), launch, said, hardware=H200, source_folder=source)
    finding = verdict("serial_hot_loop", run)
    assert found(run) == {"serial_hot_loop"}
    assert finding.location == "src/ocean.F90:15"
    assert finding.remarks == ["line 17: a dependence of t", "line 15: a serial kernel"]


@pytest.mark.parametrize(
    ("inner", "patterns"), [("not_vectorised", {"scalar_hot_loop"}), ("vectorised", set())]
)
def test_a_hot_routine_is_scalar_only_if_none_of_its_loops_is_vectorised(source, inner, patterns):
    said = remarks(("ocean.F90:4", "not_vectorised", "outer"), ("ocean.F90:5", inner, "inner"))
    assert found(cpu_run(samples({"__ocean_MOD_mix": 1.0}), said, source_folder=source)) == patterns


@pytest.mark.parametrize(
    ("serial", "pattern"), [("vectorised", "scalar_hot_loop"), ("not_vectorised", "bandwidth_saturation")]
)
def test_work_that_openmp_made_scalar_is_not_blamed_on_memory(source, serial, pattern):
    one = cpu_run(
        samples({"__ocean_MOD_mix": 1.0}), remarks(("ocean.F90:5", serial, "")), source_folder=source
    )
    busy = samples(*[{"__ocean_MOD_mix._omp_fn.0": 0.75}] * 2)
    said = remarks(("ocean.F90:5", "not_vectorised", ""))
    two = cpu_run(busy, said, threads=2, seconds=0.75, source_folder=source)
    assert {each.pattern for each in findings(one, two) if (each.run, each.status) == (two.id, "found")} == {
        pattern
    }


def test_a_slow_sampled_run_does_not_inflate_a_routine_s_share(source):
    stretched = samples({"__ocean_MOD_mix": 1.0, "__ocean_MOD_advect": 1.0})
    run = cpu_run(stretched, remarks(("ocean.F90:5", "not_vectorised", "")), source_folder=source)
    assert verdict("scalar_hot_loop", run).time_share == pytest.approx(0.5)


def test_a_scalar_routine_sends_the_reader_to_its_inner_loop(source):
    said = remarks(("ocean.F90:4", "not_vectorised", "outer"), ("ocean.F90:6", "not_vectorised", "a call"))
    run = cpu_run(samples({"__ocean_MOD_mix": 1.0}), said, source_folder=source)
    assert verdict("scalar_hot_loop", run).location == "src/ocean.F90:5"


@pytest.mark.parametrize(("routine", "foreign"), [("__memmove_avx", True), ("mix_._omp_fn.0", False)])
def test_a_suspect_outside_the_sources_is_called_so(source, routine, foreign):
    reading = samples({routine: 0.2, "waits": 0.8}, {routine: 1.0}, *[{routine: 0.2, "waits": 0.8}] * 2)
    evidence = verdict("load_imbalance", cpu_run(reading, threads=4, source_folder=source)).evidence
    assert "Look first at" in evidence
    assert ("look at its callers" in evidence) == foreign


@pytest.mark.parametrize(
    ("routine", "line", "pattern"),
    [("advect", 17, "strided_access"), ("settle", 24, "instruction_throughput")],
)
def test_the_source_suggests_why_a_loop_is_scalar(source, routine, line, pattern):
    said = remarks((f"ocean.F90:{line}", "not_vectorised", "no"))
    run = cpu_run(samples({f"__ocean_MOD_{routine}": 1.0}), said, source_folder=source)
    assert found(run) == {pattern}
    assert verdict(pattern, run).confidence == "likely"


@pytest.mark.parametrize(("seconds", "patterns"), [(1.0, {"startup_dominated"}), (0.15, set())])
def test_start_up_must_dominate_the_unprofiled_run_too(seconds, patterns):
    trace = timeline({"step": (50, 0.1)}, startup_time=0.9, gpu_span=0.1, gpu_busy_time=0.1, traced_time=1.0)
    assert found(gpu_run(trace, hardware=H200, times=[seconds])) == patterns


def test_start_up_does_not_hide_what_a_longer_run_would_lose():
    trace = timeline({"step": (500, 0.002)}, startup_time=1.0, gpu_span=0.01, traced_time=1.01)
    finding = verdict("kernel_granularity", gpu_run(trace, hardware=H200, times=[1.0]))
    assert finding.costs_time
    assert finding.evidence.endswith("Without start-up, 70% of the run is at stake.")


@pytest.mark.parametrize(("busy", "patterns"), [(1.0, {"host_bound"}), (9.0, set())])
def test_host_code_between_kernels_limits_the_gpu(busy, patterns):
    trace = timeline({"step": (50, busy)}, gpu_span=10.0, gpu_busy_time=busy)
    run = gpu_run(trace, samples({"__ocean_MOD_mix": 10 - busy}), hardware=H200, times=[10.0])
    assert found(run) == patterns
    if patterns:
        finding = verdict("host_bound", run)
        assert (finding.label, finding.gain_at_most) == ("ocean::mix", pytest.approx(0.9, abs=0.001))


def test_time_in_the_offload_runtime_is_not_host_code():
    trace = timeline({"step": (3000, 0.03)}, copies=(45_000, 0.04), gpu_span=1.8, gpu_busy_time=0.07)
    trace.records += records("transfer", "host to device", {"small_calls": 45_000})
    trace.records += records("api", "cuMemFree_v2", {"time": 1.5})
    run = gpu_run(trace, hardware=H200, times=[1.6])
    assert found(run) == {"host_device_transfers", "kernel_granularity"}
    assert "array descriptors" in verdict("host_device_transfers", run).remedy


def test_a_few_copies_do_not_hide_the_host_s_limit():
    trace = timeline({"step": (50, 0.04)}, copies=(20, 0.06), gpu_span=2.0, gpu_busy_time=0.1)
    assert found(gpu_run(trace, hardware=H200, times=[2.5])) == {"host_bound"}
    recurring = timeline({"step": (50, 0.04)}, copies=(200, 0.06), gpu_span=2.0, gpu_busy_time=0.1)
    assert found(gpu_run(recurring, hardware=H200, times=[2.5])) == {"host_bound", "host_device_transfers"}


@pytest.mark.parametrize(
    ("flags", "kind", "line"),
    [
        ("-fopenacc -fopenmp", "kernel", 3),
        ("-fopenacc -DUSE_OPENACC", "kernel", 3),
        ("-fopenmp -foffload=nvptx-none", "kernel", 5),
        ("-fopenmp -DUSE_OPENMP_TARGET", "kernel", 5),
        ("-fopenmp", "region", 7),
    ],
)
def test_a_finding_points_at_the_directive_that_was_compiled(tmp_path, flags, kind, line):
    (tmp_path / "step.F90").write_text(
        "subroutine step\n#if defined(USE_OPENACC)\n!$acc parallel loop\n#elif defined(USE_OPENMP_TARGET)\n"
        "!$omp target teams loop\n#else\n!$omp parallel do\n#endif\ndo i = 1, n\nend do\nend\n"
    )
    run = cpu_run(source_folder=str(tmp_path), provenance={"flags": flags})
    assert locate(run, Region(kind, "step_$_omp_fn$0", "")) == f"step.F90:{line}"


def test_the_remarks_tell_which_of_two_versions_was_compiled(source, tmp_path):
    (tmp_path / "ocean_old.F90").write_text(SOURCE)
    reading = samples({"__ocean_MOD_mix": 1.0})
    unknown = cpu_run(reading, source_folder=source)
    told = cpu_run(reading, remarks(("ocean.F90:5", "vectorised", "yes")), source_folder=source)
    assert [locate(run, run.profile.of_kind("region")[0]) for run in (unknown, told)] == [
        "",
        "src/ocean.F90:3",
    ]


@pytest.mark.parametrize(
    ("inner", "patterns"),
    [
        ("do k = 1, levels\nt(i, k) = u(i, k)", {"strided_access"}),
        ("do k = 1, 3\nt(i, k) = u(i, k)", set()),
        ("do k = 1, Tracers\nt(i, k) = u(i, k)", set()),
        ("do k = 1, width\nwindow(k) = u(i, j + k)", set()),
    ],
)
def test_short_inner_loops_are_not_taken_for_strides(tmp_path, inner, patterns):
    (tmp_path / "step.f90").write_text(
        "subroutine step\ninteger, parameter :: tracers = 4, levels = 90\n"
        f"do j = 1, n\ndo i = 1, n\n{inner}\nend do\nend do\nend do\nend\n"
    )
    assert found(cpu_run(samples({"step_": 1.0}), source_folder=str(tmp_path))) == patterns


def test_excerpts_come_only_from_the_source_folder(source, tmp_path):
    (tmp_path / "outside.F90").write_text("secret\n")
    (tmp_path / "src" / "link.F90").symlink_to(tmp_path / "outside.F90")
    run = cpu_run(source_folder=f"{source}/src")
    assert excerpt(run, "/build/ocean.F90:3", 3)[-1] == (3, "  subroutine mix(t, n)")
    assert excerpt(run, "../outside.F90:1") == excerpt(run, "link.F90:1") == []
