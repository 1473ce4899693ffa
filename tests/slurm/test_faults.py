"""What goes wrong on a cluster, and the same command afterwards."""

import os
import signal

from tests.pipeline.harness import ONE_VARIANT, SCRIPT_APPLICATION, finished_repeats, stalled_call, wait_for

SLURM = ("--profile", "slurm")


def test_a_missing_module_fails_its_setup_by_name_and_gpu_setups_are_skipped(on_cluster):
    cluster, study = on_cluster()
    study.script()
    study.configure(
        "site: {builds: compute, setups: {cpu_parallel: {modules: absent/2.0}}}\n",
        SCRIPT_APPLICATION,
        ONE_VARIANT.replace("setups: cpu_serial, ", ""),
    )
    study.snakemake(*SLURM, status=1)
    assert [row["status"] for row in study.summary()] == ["ok", "build_failed", "skipped", "skipped"]
    assert "module 'absent/2.0' failed to load" in study.row(setup="cpu_parallel")["reason"]
    # Two builds and one timing.
    assert len(cluster.jobs()) == 3


def test_a_cancelled_job_resumes_and_a_queued_one_ignores_edits(on_cluster):
    cluster, study = on_cluster()
    two = "  two: {application: app, args: two, setups: cpu_serial, repeats: 3, profilers: []}\n"
    call = stalled_call(study, SLURM, "site: {slurm: {variants_per_job: 1}}\n", ONE_VARIANT, two)
    wait_for(lambda: cluster.queue("pending"))
    assert "1/3 running" in study.perfsweep("status")
    config = (study.folder / "config/runs.yaml").read_text()
    study.configure("not: [even YAML")
    cluster.ask("scancel", *cluster.queue("running"))
    output = call.communicate()[0]
    assert call.returncode == 1, output
    assert "run the same command again" in output
    assert sorted(row["status"] for row in study.summary()) == ["failed", "ok"]
    assert finished_repeats(study) == 1 + 3

    study.configure(config)
    study.snakemake(*SLURM)
    assert [(row["status"], row["repeats"]) for row in study.summary()] == [("ok", "3")] * 2
    # Before: 3 and 4. Now a warm-up and the two repeats that were missing.
    assert len(study.starts()) == 3 + 4 + 3


def test_ctrl_c_cancels_the_jobs_and_keeps_what_finished(on_cluster):
    cluster, study = on_cluster()
    call = stalled_call(study, SLURM, ONE_VARIANT)
    os.killpg(call.pid, signal.SIGINT)
    output = call.communicate()[0]
    assert call.returncode, output
    assert "Traceback" not in output
    assert "run the same command again" in output
    wait_for(lambda: not cluster.queue())
    assert finished_repeats(study) == 1
    assert "Run snakemake again to resume" in study.perfsweep("status")


def test_after_a_killed_snakemake_its_job_finishes_the_work_alone(on_cluster):
    cluster, study = on_cluster(nodes=2)
    call = stalled_call(study, SLURM, ONE_VARIANT)
    os.killpg(call.pid, signal.SIGKILL)
    call.communicate()
    second = study.start("snakemake", *SLURM)
    wait_for(lambda: list(study.results.glob("logs/*/Wait-for-*.log")))
    study.tally.with_suffix(".go").touch()
    output = second.communicate()[0]
    assert second.returncode == 0, output
    assert study.row()["repeats"] == "3"
    assert (len(study.starts()), len(cluster.jobs())) == (4, 1)


def test_a_job_that_slurm_forgets_is_not_waited_for(on_cluster):
    cluster, study = on_cluster(MinJobAge=2)
    call = stalled_call(study, SLURM, ONE_VARIANT)
    call.send_signal(signal.SIGSTOP)
    cluster.ask("scancel", *cluster.queue())
    wait_for(lambda: not cluster.jobs(), 200)
    call.send_signal(signal.SIGCONT)
    output = call.communicate()[0]
    assert call.returncode == 1, output
    assert "is gone, and did not finish" in output
    assert study.row()["status"] == "failed"
