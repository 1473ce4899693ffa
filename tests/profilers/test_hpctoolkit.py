from perfsweep.profilers.registry import PROFILERS
from tests.profilers.running import H100, request

HPCTOOLKIT = PROFILERS["hpctoolkit"]


def test_a_profile_is_measured_then_structured_then_merged():
    (step,) = HPCTOOLKIT.passes(request(hardware=H100, uses_gpu=True, options={"cache": "/scratch/cache"}))
    assert [" ".join(command) for command in (step.command, *(command for command, _ in step.exports))] == [
        "hpcrun -o out/measurements -e CPUTIME -e gpu=nvidia -- ./app",
        "hpcstruct --cache /scratch/cache out/measurements",
        "hpcprof -o out/database out/measurements",
    ]


def test_amd_counters_never_share_a_run_with_the_trace():
    options = {"trace": True, "amd_counters": ["VALUBusy"]}
    traced, counted = HPCTOOLKIT.passes(request(uses_gpu=True, options=options))
    assert traced.command[3:] == ["-e", "CPUTIME", "-e", "gpu=amd", "-t", "--", "./app"]
    assert counted.command[3:] == ["-e", "rocprof::VALUBusy", "--", "./app"]


def test_a_cpu_setup_does_not_watch_the_gpu():
    (step,) = HPCTOOLKIT.passes(request(options={"amd_counters": ["VALUBusy"]}))
    assert step.command[3:] == ["-e", "CPUTIME", "--", "./app"]
