"""A local call that is stopped, killed or out of space, and the same command afterwards."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.pipeline.harness import ONE_VARIANT, SCRIPT_APPLICATION, finished_repeats, stalled_call, wait_for

LOCAL = ("--cores", "2")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_call_resumes_without_unlocking(study, stop):
    call = stalled_call(study, LOCAL, ONE_VARIANT)
    assert "another snakemake is running" in study.snakemake(status=1)
    os.killpg(call.pid, stop)
    assert not re.search("Traceback|RuleException|Error in rule", call.communicate()[0])
    program = study.tally.with_suffix(".stalled").read_text().strip()
    wait_for(lambda: not Path("/proc", program, "cwd").exists())
    assert finished_repeats(study) == 1
    study.tally.with_suffix(".go").touch()
    assert len(study.rerun()) == 1 + 2
    assert (study.row()["status"], study.row()["repeats"]) == ("ok", "3")


def test_a_running_study_shows_its_state_and_reports_what_has_finished(study):
    call = stalled_call(study, LOCAL, ONE_VARIANT)
    assert "timing 1/3 running" in study.perfsweep("status")
    study.perfsweep("report")
    assert "Only 1 of 3 repeats" in study.row()["warnings"]
    assert "the study is running" in study.perfsweep("remeasure", status=1)
    study.tally.with_suffix(".go").touch()
    call.communicate()
    assert call.returncode == 0
    assert study.row()["repeats"] == "3"


@pytest.fixture
def small_disk(study):
    study.results.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", study.results]).returncode:
        pytest.skip("mounting a small disk is not permitted")
    yield
    subprocess.run(["umount", "--lazy", study.results], check=True)


def test_a_full_disk_loses_only_the_execution_in_progress(study, small_disk):
    filler = study.results / "filler"
    study.script(f'[ "$(wc -l < "$TALLY")" != 3 ] || cat /dev/zero > "{filler}" 2>/dev/null; echo finished')
    study.configure(SCRIPT_APPLICATION, ONE_VARIANT)
    assert "No space left on device. Free some space" in study.snakemake(status=1)
    assert finished_repeats(study) == 1
    filler.unlink()
    study.snakemake()
    assert (study.row()["status"], study.row()["repeats"]) == ("ok", "3")
    assert len(study.starts()) == 3 + 3


def test_snakemake_sleeps_beside_a_timed_run(study):
    def wakings():
        status = Path(f"/proc/{call.pid}/status").read_text()
        return re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1]

    waiting = "  two: {application: app, args: two, setups: cpu_serial, repeats: 3, profilers: []}\n"
    call = stalled_call(study, ("--cores", "2"), ONE_VARIANT, waiting)
    time.sleep(0.5)
    before = wakings()
    time.sleep(2.5)
    after = wakings()
    study.tally.with_suffix(".go").touch()
    call.communicate()
    assert (call.returncode, after) == (0, before)
