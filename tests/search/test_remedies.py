"""`try_remedies`. A study's own pattern stands in for a finding, and the program prints its cost."""

import json
import re
import subprocess

import pytest

from perfsweep.knowledge.library import Knowledge
from perfsweep.store.layout import Store
from perfsweep.workflow.results import write_study_results
from tests.pipeline.direct import measure
from tests.pipeline.harness import SCRIPT_APPLICATION, needs_gfortran

PROGRAM = 'echo "sum = ${SUM:-1} cost = $((100 - ${A:-0} - ${B:-0}))"'
EXPERIMENT = """\
    figures: {sum: {pattern: 'sum = (\\S+)', agree: {rtol: 0}}, cost: 'cost = (\\S+)'}
experiments:
  one: {application: app, setups: cpu_serial, rank_by: cost, warmup: 0, profilers: [], try_remedies: true}
"""
PATTERN = """\
{name}:
  title: Fault {name}
  order: 90
  fault: true
  devices: [cpu]
  applies_to: [program]
  signature: Always there.
  thresholds: {{always: {{of: [peak_memory], side: at_least, value: 0, says: "{{}}", reason: It is.}}}}
  rules: [{{status: found, when: [always], share: ["0.25"]}}]
  remedy: Change it.
  tries: {tries}
"""


def report(study, patterns, experiment=EXPERIMENT, program=PROGRAM):
    study.script(program)
    study.configure(SCRIPT_APPLICATION, experiment)
    study.write("config/patterns.yaml", "".join(PATTERN.format(name=k, tries=v) for k, v in patterns.items()))
    measure(study)
    return write_study_results(Store(study.folder))


def test_gains_are_measured_and_combined_and_useless_advice_drops_out(study):
    written = report(
        study,
        {
            "a": "{a: {title: A, env: {A: '30'}}, less: {title: less, env: {A: '10'}}}",
            "b": "{b: {title: B, env: {B: '20'}}, cheat: {title: cheat, env: {B: '90', SUM: '2'}}}",
            "c": "{c: {title: C, env: {C: '1'}, settles: true}}",
        },
    )
    gains = {each["pattern"]: each["measured_gain"] for each in study.findings()}
    assert [gains[name] for name in "abc"] == pytest.approx([0.3, 0.2, 0])
    assert set(gains.values()) > {None}
    bounds = {each["pattern"]: each["gain_at_most"] for each in study.findings()}
    assert [bounds[name] for name in "abc"] == pytest.approx([0.3, 0.25, 0.25])
    text = "\n".join(written.lines)
    assert "1. Fault a, in cpu_serial; measured: 30% faster, same answer, with `A=30`." in text
    assert "Together, in cpu_serial, measured: 50% faster, same answer, with `A=30 B=20`." in text
    assert "Fault c" not in text
    assert study.row(run="one/cpu_serial/remedy=cheat")["status"] == "wrong_answer"
    assert written.failed == []


def test_a_noisy_gain_comes_with_its_interval(study):
    program = 'echo "sum = 1 cost = $((100 - ${A:-0} - $(wc -l < "$TALLY") % 5))"'
    written = report(study, {"a": "{a: {title: A, env: {A: '30'}}}"}, program=program)
    found = re.search(r"measured: (\d+)% faster \((\d+)% to (\d+)%\), same answer", "\n".join(written.lines))
    value, low, high = map(int, found.groups())
    assert 20 < low < value < high < 40


def test_an_interrupted_remedy_has_not_failed(study):
    report(study, {"a": "{a: {title: A, env: {A: '30'}}}"})
    for path in study.results.glob("store/raw/*/*/time*/*/record.json"):
        record = json.loads(path.read_text())
        if "A=30" in record["provenance"]["environment"]:
            path.write_text(json.dumps(record | {"status": "interrupted", "reason": "It was interrupted."}))
    write_study_results(Store(study.folder))
    assert study.row(run="one/cpu_serial/remedy=a")["status"] == "pending"
    text = (study.results / "report.md").read_text()
    assert "not run yet. It was interrupted." in text and "failed" not in text.lower()


def test_a_remedy_that_doubles_a_rate_is_said_to(study):
    rate = EXPERIMENT.replace("cost: 'cost = (\\S+)'", "cost: {pattern: 'cost = (\\S+)', better: higher}")
    written = report(study, {"a": "{a: {title: A, env: {A: '-100'}}}"}, rate)
    assert "measured: 100% more cost, same answer" in "".join(written.lines)


def test_without_the_key_the_report_says_what_could_be_tried(study):
    tries = "{a: {title: more A, env: {A: '30'}}, t: {title: threads, env: {T: '1'}, threads: true}}"
    report(study, {"a": tries}, EXPERIMENT.replace(", try_remedies: true", ""))
    assert (
        "With `try_remedies: true`, perfsweep measures more A." in (study.results / "report.md").read_text()
    )
    assert len(study.summary()) == 1


@needs_gfortran
def test_gfortran_takes_each_of_its_flags_and_one_flushes_to_zero(tmp_path):
    source = tmp_path / "tiny.f90"
    source.write_text("real, volatile :: x\nx = tiny(x)\nx = x / 8\nprint *, x > 0\nend\n")
    tries = {
        k: v for entry in Knowledge().topic("patterns").values() for k, v in entry.get("tries", {}).items()
    }
    kept = {}
    for name, entry in tries.items():
        if flags := entry.get("flags", {}).get("gfortran"):
            subprocess.run(["gfortran", *flags.split(), source, "-o", tmp_path / name], check=True)
            kept[name] = b"T" in subprocess.check_output([tmp_path / name])
    assert [name for name in kept if not kept[name]] == ["flush_to_zero"]


def test_a_remedy_that_needs_no_build_is_tried_without_a_finding(study):
    study.script('[ "$MALLOC_MMAP_MAX_" ] && A=12\n' + PROGRAM)
    study.configure(SCRIPT_APPLICATION, EXPERIMENT)
    measure(study)
    text = "\n".join(write_study_results(Store(study.folder)).lines)
    assert "Also tried in cpu_serial, measured: 12% faster, same answer, with `MALLOC_TRIM" in text
