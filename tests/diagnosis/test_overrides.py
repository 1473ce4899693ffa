"""A study's own thresholds and patterns, and the manual's examples of them."""

import re

import pytest

from perfsweep.analysis.diagnosis import load_patterns
from perfsweep.errors import PerfsweepError
from perfsweep.knowledge.library import Knowledge
from tests.diagnosis import patterns_page
from tests.diagnosis.made import SAMPLES, imported, verdict

TEXT, _, REFERENCE = patterns_page.PAGE.read_text().partition(patterns_page.HEADING)
EXAMPLES = re.findall(r"(?s)```yaml\n(.*?)```", TEXT)


@pytest.fixture
def judge(tmp_path):
    (run,) = imported(SAMPLES / "gallery/gpu/divergent_branching-faulty")

    def with_override(text, file="patterns.yaml", pattern="divergent_branching"):
        (tmp_path / file).write_text(text)
        return verdict(pattern, run, knowledge=Knowledge(tmp_path))

    return with_override


def test_the_manual_s_reference_is_up_to_date():
    assert patterns_page.reference() == REFERENCE, "Run `python -m tests.diagnosis.patterns_page`."


def test_the_manual_s_overview_has_every_pattern_with_its_signature():
    rows = re.findall(r"(?m)^\| \[`(\w+)`\]\(#\1\) \| (.*) \|$", TEXT)
    assert rows == [(each.id, each.signature) for each in load_patterns(Knowledge())]


def test_a_threshold_can_be_moved(judge):
    finding = judge(EXAMPLES[0])
    assert finding.status == "clear"
    assert "33% of a wave's lanes are active (threshold 30%)" in finding.evidence


def test_a_study_can_add_a_pattern(judge):
    finding = judge(EXAMPLES[1], pattern="l2_misses")
    assert (finding.status, finding.label) == ("found", "surface::balance#0")


def test_what_costs_time_can_be_changed(judge):
    finding = judge("least_gain: {value: 0.9}", "diagnosis.yaml")
    assert (finding.status, finding.costs_time) == ("found", False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("divergent_branchin: {thresholds: {idle_lanes: {value: 0.3}}}", "divergent_branching"),
        ("divergent_branching: {thresholds: {idle_lane: {value: 0.3}}}", "idle_lanes"),
        ("divergent_branching: {thresholds: {idle_lanes: {value: low}}}", "number"),
        ("divergent_branching: {thresholds: {idle_lanes: {value: 75}}}", "0.75"),
        ("divergent_branching: {thresholds: {idle_lanes: {of: [lane_utilization]}}}", "lane_utilisation"),
        ("divergent_branching: {thresholds: {idle_lanes: {of: ['open(1)']}}}", "arithmetic"),
        ("divergent_branching: {rules: [{status: found, when: [idle]}]}", "'idle' is unknown"),
        ("divergent_branching: {remedies: {mine: {text: Sort., source: '('}}}", "no regular expression"),
    ],
)
def test_a_mistake_names_the_file_and_the_cure(judge, text, words):
    with pytest.raises(PerfsweepError) as caught:
        judge(text)
    assert "patterns.yaml" in str(caught.value)
    assert words in str(caught.value)
