import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from perfsweep.profilers.registry import PROFILERS
from perfsweep.readers.registry import read_path
from tests.profilers.running import after, request, run_pass
from tests.tools import needs

PERF = PROFILERS["perf"]
needs_perf = needs("perf")


@pytest.mark.parametrize(
    ("threads", "seconds", "frequency"), [(1, 5, 499), (16, 5, 97), (128, 5, 47), (1, 3600, 2)]
)
def test_more_threads_and_longer_runs_are_sampled_less_often(threads, seconds, frequency):
    command = PERF.passes(request(threads=threads, seconds=seconds))[0].command
    assert after(command, "-e").startswith(f"cpu-clock/freq={frequency}/")


def test_a_gpu_setup_is_sampled_but_not_counted():
    assert [step.name for step in PERF.passes(request(uses_gpu=True))] == ["samples"]


@needs("perf")
@needs("setpriv")
def test_an_ordinary_user_gets_call_stacks():
    as_user = [] if os.geteuid() else ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)

        def run(command):
            return subprocess.run([*as_user, *command], cwd=folder, capture_output=True, text=True)

        if run(["perf", "stat", "-e", "cpu-clock:u", "true"]).returncode:
            pytest.skip("this machine denies perf to ordinary users")
        busy = ["awk", "BEGIN { for (i = 0; i < 3000000; i++) total += sin(i) }"]
        step = PERF.passes(request(busy, out=".", listing=run(PERF.listing_command).stdout))[0]
        recorded = run(step.command)
        assert recorded.returncode == 0, recorded.stderr
        (folder / "samples.txt").write_text(run(step.exports[0][0]).stdout)
        assert any(stack.callee for stack in read_path(folder / "samples.txt").stacks)


@needs_perf
def test_the_real_perf_names_an_unknown_event(tmp_path):
    step = PERF.passes(request(["true"], options={"events": ["no-such-event"]}))[1]
    outcome = run_pass(step, tmp_path, environment={})
    if "denies" in PERF.explain(outcome.log):
        pytest.skip("this machine denies perf")
    assert outcome.status and "no-such-event" in PERF.explain(outcome.log)
