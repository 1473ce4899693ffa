"""The gallery as it ran on an H200 and on that node's 16 cores."""

import csv

import pytest

from perfsweep.analysis.diagnosis import diagnose
from perfsweep.analysis.roofline import roofline_points
from perfsweep.collect.run import Work
from perfsweep.hardware import Ceiling, Cpu, Hardware
from tests.diagnosis.made import (
    CPU_PATTERNS,
    GPU_PATTERNS,
    SAMPLES,
    cpu_run,
    findings,
    found,
    imported,
    verdict,
)
from tests.made import changed
from tests.table.made import KNOWLEDGE

GALLERY = SAMPLES / "gallery"
NODE = Hardware(cpu=Cpu(cores=16, numa_domains=1))


def capture(name):
    return imported(GALLERY / "gpu" / name)[0]


@pytest.mark.parametrize("pattern", GPU_PATTERNS)
def test_the_faulty_version_has_its_pattern_and_no_other(pattern):
    run = capture(f"{pattern}-faulty")
    finding = verdict(pattern, run)
    assert found(run) == {pattern}
    assert (finding.confidence, finding.costs_time) == ("measured", True)


@pytest.mark.parametrize("pattern", GPU_PATTERNS)
def test_the_fixed_version_is_clear(pattern):
    run = capture(f"{pattern}-fixed")
    assert (verdict(pattern, run).status, verdict(pattern, run).confidence) == ("clear", "measured")
    assert not [each for each in findings(run) if each.status == "found" and each.region]


@pytest.mark.parametrize(("name", "roof"), [("healthy_streaming", "memory"), ("healthy_compute", "fp64")])
def test_healthy_kernels_are_clear_and_near_their_roof(name, roof):
    run = capture(name)
    assert {(each.pattern, each.status) for each in findings(run)} == {
        (each, "clear") for each in GPU_PATTERNS
    }
    point = roofline_points(run, KNOWLEDGE)[0]
    assert point.bound == roof
    assert 0.8 < point.share < 1


def rows(file, experiment):
    table = csv.DictReader((GALLERY / "cpu" / file).read_text().splitlines())
    return [row for row in table if row["experiment"] == experiment]


def declared(experiment):
    """A second, noisier series with one repeat, the programs' own counts and measured roofs."""
    for row in rows("declared.csv", experiment):
        threads = int(row["threads"])
        roofs = [
            Ceiling("cpu", name, float(row[f"{name}_roof"]), "measured", threads)
            for name in ("memory", "fp64")
        ]
        work = {"": Work(float(row["flops"]), float(row["bytes"]))}
        run = cpu_run(threads=threads, hardware=NODE, ceilings=roofs, declared_work=work)
        yield changed(run, times=[float(row["seconds"])])


def curve(experiment):
    """Wall times alone. Each was measured once, and stands here for repeats that agree."""
    return [
        cpu_run(threads=int(row["threads"]), seconds=float(row["seconds"]), hardware=NODE, ceilings=[])
        for row in rows("scaling.csv", experiment)
    ]


@pytest.mark.parametrize("pattern", CPU_PATTERNS)
def test_timings_suggest_the_faults_that_bend_a_scaling_curve(pattern):
    alike = {"synchronization", "false_sharing"}
    expected = alike if pattern in alike else {pattern} & {"load_imbalance", "bandwidth_saturation"}
    faulty, fixed = curve(f"{pattern}-faulty"), curve(f"{pattern}-fixed")
    assert [run.threads for run in faulty] == [run.threads for run in fixed] == [1, 2, 4, 8, 16]
    assert found(*faulty) == expected
    assert not found(*fixed)


def found_in_any(runs):
    return {each.pattern for each in diagnose(list(runs), KNOWLEDGE) if each.status == "found"}


@pytest.mark.parametrize(
    "pattern", ["strided_access", "instruction_throughput", "synchronization", "false_sharing"]
)
def test_single_runs_with_declared_work_show_the_gross_faults(pattern):
    assert pattern in found_in_any(declared(f"{pattern}-faulty"))
    assert pattern not in found_in_any(declared(f"{pattern}-fixed"))


@pytest.mark.parametrize("pattern", ["load_imbalance", "instruction_throughput", "false_sharing"])
def test_the_noise_of_single_runs_is_not_taken_for_a_fault_of_the_threads(pattern):
    runs = list(declared(f"{pattern}-fixed"))
    assert len(runs) == 4
    assert not found_in_any(runs) & {"load_imbalance", "synchronization", "false_sharing"}
