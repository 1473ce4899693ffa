"""The result files as Snakemake targets, the graph, and `--config only`."""

import os
import re
import signal
from types import SimpleNamespace

import pytest

from perfsweep.errors import PerfsweepError
from perfsweep.store.locks import locked
from perfsweep.workflow.patches import check_snakemake
from tests.docs.reference import DOCS
from tests.pipeline.direct import measure
from tests.pipeline.harness import SCRIPT_APPLICATION, wait_for

(OWN_RULE,) = re.findall(r"(?ms)^```snakemake\n(.*?)^```", (DOCS / "python.md").read_text())
TARGET = ("--cores", "2", "results/times.txt")


def experiments(*names):
    settings = "application: app, setups: cpu_serial, repeats: 1, warmup: 0, profilers: []"
    return "experiments:\n" + "".join(f"  {name}: {{args: {name}, {settings}}}\n" for name in names)


@pytest.fixture
def study(study):
    study.script()
    study.configure(SCRIPT_APPLICATION, experiments("first"))
    return study


def test_the_manual_s_own_rule_runs_in_a_fresh_study_and_again_after_a_change(study):
    study.write("Snakefile", (study.folder / "Snakefile").read_text() + OWN_RULE)
    made = study.results / "times.txt"
    study.snakemake(*TARGET)
    assert "first/cpu_serial" in made.read_text()
    assert "Nothing to be done" in study.snakemake(*TARGET)
    study.configure(SCRIPT_APPLICATION, experiments("first", "second"))
    study.snakemake(*TARGET)
    assert "second/cpu_serial" in made.read_text()
    before = made.read_text()
    study.script("sleep 0.1")
    study.snakemake(*TARGET)
    assert made.read_text() != before
    assert study.starts()[:2] == ["first", "second"]
    log = next(study.results.glob("logs/*/Build-app-for-cpu_serial*.log"))
    assert "build.1: ok" in log.read_text()


def test_the_graph_has_readable_jobs_and_leads_from_build_to_report(study):
    graph = study.snakemake("--dag")
    labels = dict(re.findall(r'(\d+)\[label = "([^"]*)"', graph))
    edges = {
        tuple(labels[end].split("\\n")[0] for end in edge) for edge in re.findall(r"(\d+) -> (\d+)", graph)
    }
    assert {("build", "measure_time"), ("measure_time", "gather"), ("gather", "report")} <= edges
    assert "job: Time-first-cpu_serial" in graph
    assert not re.search("[0-9a-f]{20}", graph)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_call_that_is_stopped_while_it_writes_the_results_loses_none(study, stop):
    study.snakemake("--cores", "2", "results/summary.csv")
    before, row = set(study.results.glob("*.*")), study.row()
    study.configure(SCRIPT_APPLICATION, experiments("first", "second"))
    with locked(study.results / "cache/locks/results"):
        call = study.start("snakemake", "--cores", "2")
        wait_for(lambda: "Write the report" in call.stdout.readline())
        wait_for(lambda: len(list(study.folder.glob(".snakemake/backups/results/*"))) == len(before))
        os.killpg(call.pid, stop)
    call.communicate()
    assert (set(study.results.glob("*.*")), study.row(experiment="first")) == (before, row)
    study.snakemake()
    assert len(study.summary()) == 2


def test_only_runs_what_it_names_and_fails_only_for_that(study):
    study.script('[ "$1" != third ]')
    study.configure(SCRIPT_APPLICATION, experiments("first", "second", "third", "fourth"))
    study.snakemake("--cores", "2", "--config", "only=first,third", status=1)
    assert sorted(study.starts()) == ["first", "third"]
    study.snakemake("--cores", "2", "--config", "only=second")
    assert study.starts() == ["second"]
    assert [row["status"] for row in study.summary()] == ["ok", "ok", "failed", "pending"]
    assert "Did you mean 'first'?" in study.snakemake("--cores", "2", "--config", "only=frist", status=1)


def test_after_an_edit_only_keeps_the_other_results_and_says_that_they_are_older(study):
    study.configure(SCRIPT_APPLICATION, experiments("first", "second"))
    before = measure(study)
    study.script("echo edited")
    study.starts()
    after = measure(study, only=["first"])
    assert study.starts() == ["first"]
    assert after["second/cpu_serial"].timed.times == before["second/cpu_serial"].timed.times
    assert "before the last change" in after["second/cpu_serial"].warnings[0]
    assert [run.warnings for run in measure(study).values()] == [[], []]
    assert study.starts() == ["second"]


def test_a_snakemake_that_lacks_a_private_part_is_refused_by_name(monkeypatch):
    monkeypatch.delattr("snakemake_executor_plugin_slurm.Executor.check_active_jobs")
    with pytest.raises(PerfsweepError, match=r"Workflow\.dryrun.*Executor\.next_seconds.*Install perfsweep"):
        check_snakemake(SimpleNamespace())
