import pytest

from perfsweep.profilers.registry import PROFILERS

CASES = [
    ("ncu", "==ERROR== ERR_NVGPUCTRPERM - denied on device 0.", "ERR_NVGPUCTRPERM). Ask the site"),
    ("ncu", "==WARNING== No kernels were profiled.", "no launch of the chosen kernels"),
    (
        "ncu",
        "==ERROR== The application returned an error code (2).\n==WARNING== No kernels were profiled.",
        "",
    ),
    ("nsys", "Importer binary and its dependencies were not found.", "libdw"),
    ("nsys", "unrecognised option '--foo'", "no option --foo."),
    (
        "rocprof",
        "input metric 'L2CacheHit' is not supported on this hardware: gfx942",
        "no counter L2CacheHit",
    ),
    ("rocprof", "Warning: Missing rocm_agent_enumerator binary", "ran nothing"),
    (
        "rocprofv3",
        "Unable to find all counters for agent 4 in [A, B]. Found: [A]",
        "A, B, but this GPU has only A",
    ),
    ("rocprofv3", "error: unrecognized arguments: --kernel-include-regex x", "Load ROCm 6.3"),
    ("likwid", "Cannot get access to MSRs. Please check permissions to the MSRs", "setuid root"),
    ("likwid", "Cannot use performance monitoring with perf_event_paranoid = 4", "perf_event_paranoid"),
    ("likwid", "Cannot read group file MEM_DP.txt.\nPermission denied.", "no group MEM_DP"),
    ("likwid_gpu", "failed with error 35.\nGPU Marker API result file does not exist.", "error 35"),
    ("likwid_gpu", "Invalid commandline option -G", "without GPU support"),
    ("likwid_gpu", "GPU Marker API result file does not exist.", "-DLIKWID_NVMON"),
    ("perf", "Access to performance monitoring and observability operations is limited.", "paranoid"),
    ("caliper", "== CALIPER: CALI_CONFIG: error: Unknown config or parameter: openmp-report", "WITH_OMPT"),
    ("caliper", "== CALIPER: CALI_CONFIG: error: Unknown option: bogus", "no option bogus"),
    ("hpctoolkit", "HPCToolkit was not compiled with AMD ROCm support enabled", "without AMD ROCm"),
]


@pytest.mark.parametrize(("name", "log", "cause"), CASES)
def test_the_real_cause_is_told_whatever_the_log_ends_with(name, log, cause):
    explained = PROFILERS[name].explain(f"step 1\n{log}\ndone\n")
    assert cause in explained and bool(cause) == bool(explained)


@pytest.mark.parametrize("name", PROFILERS)
def test_the_programs_own_failure_is_not_blamed_on_the_tool(name):
    assert PROFILERS[name].explain("Cannot open file 'in.nml': Permission denied\nSegmentation fault\n") == ""


@pytest.mark.parametrize(
    ("name", "file", "cause"),
    [
        ("likwid", "likwid/amd-training/zen4_mem_dp_error.txt", "no group MEM_DP"),
        ("likwid", "likwid/likwid-issues/arm_paranoid3.txt", "perf_event_paranoid"),
        ("likwid_gpu", "likwid/likwid-issues/gpu_error35.txt", "error 35"),
        ("ncu", "ncu/paracodex-omp/failed.txt", "could not replay"),
    ],
)
def test_real_logs_are_explained(corpus, name, file, cause):
    assert cause in PROFILERS[name].explain((corpus / file).read_text())
