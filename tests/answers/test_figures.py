"""Bounds and tolerances on the numbers that a program prints."""

import pytest

from tests.pipeline.direct import measure

#: Prints the next of its setup's values on each start.
PRINTING = """\
count=$(grep -cx "$1" "$TALLY")
echo "energy = $(echo "$VALUES" | cut -d' ' -f"$count")"
"""


def judged(study, rule, serial, parallel):
    """The parallel run, when the repeats of the two setups print these values."""
    study.script(PRINTING)
    study.configure(f"""\
applications:
  app:
    binary: app/app.sh
    args: ["{{setup}}"]
    figures: {{energy: {{pattern: 'energy = (\\S+)', {rule}}}}}
    setups: {{cpu_serial: {{env: {{VALUES: "{serial} "}}}}, cpu_parallel: {{env: {{VALUES: "{parallel} "}}}}}}
experiments:
  e:
    {{application: app, setups: [cpu_serial, cpu_parallel], threads: 1, warmup: 0, profilers: [],
     repeats: {len(serial.split())}}}
""")
    return measure(study)["e/cpu_parallel/threads=1"]


@pytest.mark.parametrize(
    ("rule", "serial", "parallel", "status"),
    [
        ("agree: {rtol: 1e-3}", "1e6", "1000900", "ok"),
        ("agree: {rtol: 1e-3}", "1e6", "1001100", "wrong_answer"),
        ("agree: {rtol: 1e-3}", "-1e6", "-999100", "ok"),
        ("agree: {rtol: 1e-3}", "1e-6", "1.1e-6", "wrong_answer"),
        ("agree: {atol: 0.5}", "1e6", "1000000.5", "ok"),
        ("agree: {atol: 0.5}", "1e6", "999999.25", "wrong_answer"),
        ("agree: {atol: 1, rtol: 0.25}", "8", "11", "ok"),
        ("agree: {atol: 1, rtol: 0.25}", "8", "11.5", "wrong_answer"),
        ("agree: {}", "0.0", "-0.0", "ok"),
        ("agree: {}", "1.0", "1.0000000000000002", "wrong_answer"),
        ("max: 5", "1", "5", "ok"),
        ("max: 5", "1", "5.01", "wrong_answer"),
        ("max: 0", "-1", "1e-30", "wrong_answer"),
        ("min: 5", "9", "5", "ok"),
        ("min: 5", "9", "4.99", "wrong_answer"),
        ("min: 0", "9", "-1e-30", "wrong_answer"),
    ],
)
def test_a_value_is_held_to_its_tolerance_and_bounds(study, rule, serial, parallel, status):
    run = judged(study, rule, serial, parallel)
    assert (run.status, run.checks_passed) == (status, int(status == "ok"))


@pytest.mark.parametrize("rule", ["agree: {rtol: 1e-9}", "max: 5"])
@pytest.mark.parametrize("parallel", ["9 2 2", "2 9 2", "2 2 9"])
def test_every_repeat_is_judged(study, rule, parallel):
    run = judged(study, rule, "2 2 2", parallel)
    assert run.status == "wrong_answer"
    assert "energy is 9" in run.reason


@pytest.mark.parametrize(
    ("rule", "text", "value", "ambiguous"),
    [
        ("unit: J", "1,234", 1234, True),
        ("decimal: ','", "1,234", 1.234, False),
        ("decimal: '.'", "1,234", 1234, False),
        ("unit: J", "1,2345", 1.2345, False),
        ("unit: J", "0,234", 0.234, False),
        ("unit: J", "1,234E+02", 123.4, False),
        ("unit: J", "1,234,567", 1234567, False),
        ("unit: J", "1,234.5", 1234.5, False),
        ("unit: J", "1.234,5", 1234.5, False),
        ("unit: J", "1.234,5.678", 1.234, False),
        ("unit: J", "(1.5D-3,", 0.0015, False),
        ("unit: J", "0.1-100", 1e-101, False),
    ],
)
def test_a_comma_is_read_as_it_must_be_meant_or_called_ambiguous(study, rule, text, value, ambiguous):
    run = judged(study, rule, "1", text)
    assert run.figures["energy"].values == [value]
    assert any("ambiguous" in warning for warning in run.warnings) == ambiguous
