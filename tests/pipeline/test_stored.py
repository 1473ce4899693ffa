"""Results that an earlier release stored. A release that changes the format adds a folder, and edits none."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from perfsweep.config.study import load_study
from perfsweep.hardware import Hardware
from perfsweep.jobs.pending import build_jobs, measurement_jobs
from perfsweep.plan.machine import Machine, Nodes
from perfsweep.plan.shell import tuning_variables
from perfsweep.store.files import FORMAT
from perfsweep.store.layout import Store
from perfsweep.store.progress import Progress
from perfsweep.workflow.job import run
from perfsweep.workflow.planning import make_plan
from tests.pipeline.harness import Study

STORED = Path(__file__).parents[1] / "samples" / "stored"


@pytest.fixture(params=range(1, FORMAT + 1))
def old(request, tmp_path):
    return Study(shutil.copytree(STORED / f"format-{request.param}", tmp_path / "study"))


def test_they_open_whole_and_compare_with_what_was_written_then(old, tmp_path):
    then = shutil.copytree(old.results, tmp_path / "then")
    old.perfsweep("report")
    columns = ("run", "status", "times_s", "median_s", "speedup", "figure_energy")
    with (then / "summary.csv").open(encoding="utf-8-sig") as file:
        for before, now in zip(csv.DictReader(file), old.summary(), strict=True):
            assert [now[name] for name in columns] == [before[name] for name in columns]
    assert {row["tool"] for row in old.measurements()} == {"perfsweep", "perf"}
    old.perfsweep("compare", str(then), "results", "--fail-on-regression", "0")


def test_a_finding_that_only_the_earlier_rules_made_has_not_gone(old, tmp_path):
    then = shutil.copytree(old.results, tmp_path / "then")
    stored = json.loads((then / "snapshot.json").read_text())
    for variant in stored["variants"]:
        variant["found"] = [{"pattern": "old", "run": "", "region": "", "status": "found", "evidence": ""}]
    (then / "snapshot.json").write_text(json.dumps(stored))
    old.perfsweep("report")
    printed = old.perfsweep("compare", str(then), "results")
    assert "Findings" not in printed and "What differed" not in printed


def test_on_the_machine_that_they_came_from_nothing_is_measured_again(old, monkeypatch):
    for name in tuning_variables(old.env):
        monkeypatch.delenv(name)
    nodes, store = Nodes({"cpu": "stored"}, 2), Store(old.folder)
    planner = make_plan(load_study(old.folder), Machine(False, nodes, nodes, Hardware()))
    # Another compiler version means another build, of the same program.
    for job in build_jobs(Progress(planner.plan, store)):
        run(job, store)
    assert measurement_jobs(Progress(planner.plan, store), unbuilt=True) == []


@pytest.mark.parametrize(
    "record", ["store/plan.json", "store/builds/*/*/record.json", "store/raw/**/record.json"]
)
def test_a_newer_format_is_refused_by_name(old, record):
    path = next(old.results.glob(record))
    old.edit('"format": 1', f'"format": {FORMAT + 1}', path)
    message = old.perfsweep("report", status=1)
    assert f"{path}: has format version {FORMAT + 1}" in message
    assert "Upgrade perfsweep" in message
