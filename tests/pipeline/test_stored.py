"""Results that an earlier release stored. Each release adds a folder, and edits none."""

import csv
import json
import re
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
from perfsweep.store.variants import load_plan, save_with_variants
from perfsweep.workflow.job import run
from perfsweep.workflow.planning import make_plan
from tests.pipeline.harness import Study

STORED = Path(__file__).parents[1] / "samples" / "stored"


def stored_by(release, tmp_path):
    return Study(shutil.copytree(STORED / release, tmp_path / "study"))


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def old(request, tmp_path):
    return stored_by(request.param, tmp_path)


def test_they_open_whole_and_compare_with_what_was_written_then(old, tmp_path):
    then = shutil.copytree(old.results, tmp_path / "then")
    old.perfsweep("report")
    with (then / "summary.csv").open(encoding="utf-8-sig") as file:
        for before, now in zip(csv.DictReader(file), old.summary(), strict=True):
            assert {name: now[name] for name in before} == before
    with (then / "measurements.csv").open(encoding="utf-8-sig") as file:
        assert {row["tool"] for row in old.measurements()} == {row["tool"] for row in csv.DictReader(file)}
    old.perfsweep("compare", str(then), "results", "--fail-on-regression", "0")


def test_a_plan_is_stored_in_the_shape_that_it_was_read_in(old, tmp_path):
    save_with_variants(tmp_path / "plan.json", load_plan(Store(old.folder)))
    paths = old.results / "store" / "plan.json", tmp_path / "plan.json"
    then, now = (json.loads(path.read_text())["variants"] for path in paths)
    for before, after in zip(then, now, strict=True):
        variant = before["variant"] | {"recipe": after["variant"]["recipe"] | before["variant"]["recipe"]}
        inputs = zip(before["variant"]["inputs"], after["variant"]["inputs"], strict=True)
        variant["inputs"] = [now | then for then, now in inputs]
        assert {name: after["variant"][name] for name in variant} == variant


def test_a_search_a_forecast_and_a_reference_are_all_there(tmp_path):
    old = stored_by("a583b42", tmp_path)
    old.perfsweep("report")
    assert "The search tried 3 of 3 combinations" in (old.results / "report.md").read_text()
    with (old.results / "forecast.csv").open(encoding="utf-8-sig") as file:
        hottest = next(csv.DictReader(file))
    assert (hottest["location"], hottest["parallel"], hottest["flops"]) == ("heat.f90:13", "yes", "7840800")
    assert measurement_jobs(Progress(load_plan(Store(old.folder)), Store(old.folder)), unbuilt=True) == []

    for output in old.results.glob("store/raw/**/stdout.txt"):
        output.write_text(re.sub(r"heat =.*", "heat = 1.0", output.read_text()))
    shutil.rmtree(old.results / "cache")
    old.perfsweep("report", status=1)
    assert {row["status"] for row in old.summary()} == {"wrong_answer"}


def test_a_finding_that_only_the_earlier_rules_made_has_not_gone(old, tmp_path):
    then = shutil.copytree(old.results, tmp_path / "then")
    stored = json.loads((then / "snapshot.json").read_text())
    for variant in stored["variants"]:
        variant["found"] = [{"pattern": "old", "run": "", "region": "", "status": "found", "evidence": ""}]
    (then / "snapshot.json").write_text(json.dumps(stored))
    old.perfsweep("report")
    printed = old.perfsweep("compare", str(then), "results")
    assert "Findings" not in printed and "What differed" not in printed


def test_on_the_machine_that_they_came_from_nothing_is_measured_again(tmp_path, monkeypatch):
    old = stored_by("407fbaf", tmp_path)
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
