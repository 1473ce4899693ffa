"""The gallery as it ran on an H200 and on that node's 16 cores."""

import csv

import pytest

from perfsweep.analysis.roofline import place
from perfsweep.hardware import Cpu, Hardware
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
from tests.table.made import KNOWLEDGE

GALLERY = SAMPLES / "gallery"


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
    point = place(run, KNOWLEDGE)[0]
    assert point.bound == roof
    assert 0.8 < point.share < 1


def curve(experiment):
    """Wall times alone, one run each."""
    node = Hardware(cpu=Cpu(cores=16, numa_domains=1))
    rows = csv.DictReader((GALLERY / "cpu" / "scaling.csv").read_text().splitlines())
    return [
        cpu_run(threads=int(row["threads"]), seconds=float(row["seconds"]), hardware=node, ceilings=[])
        for row in rows
        if row["experiment"] == experiment
    ]


@pytest.mark.parametrize("pattern", CPU_PATTERNS)
def test_timings_suggest_the_faults_that_bend_a_scaling_curve(pattern):
    alike = {"synchronization", "false_sharing"}
    expected = alike if pattern in alike else {pattern} & {"load_imbalance", "bandwidth_saturation"}
    faulty, fixed = curve(f"{pattern}-faulty"), curve(f"{pattern}-fixed")
    assert [run.threads for run in faulty] == [run.threads for run in fixed] == [1, 2, 4, 8, 16]
    assert found(*faulty) == expected
    assert not found(*fixed)
