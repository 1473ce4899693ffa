"""The gallery as it ran on an H200 and on that node's 16 cores."""

import pytest

from perfsweep.analysis.roofline import place
from tests.diagnosis.made import GPU_PATTERNS, SAMPLES, findings, found, imported, verdict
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
