"""Bounds and tolerances on the numbers that a program prints."""

import pytest

from perfsweep.answers.check import Reference, Rounded
from perfsweep.answers.figures import FigureCheck
from perfsweep.config.answer_rules import FigureRule
from tests.fields.made import CHECKSUMS, Bench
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
    assert (run.status, run.answer.checks_passed) == (status, int(status == "ok"))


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


def compared(bench, ours, theirs, agree, directed=()):
    """The reason, when two runs print these values of a figure."""

    def printing(values):
        return bench.output("".join(f"sum = {value}\n" for value in values.split("|")))

    check = FigureCheck("sum", FigureRule("sum = (.*)", "out", "all", agree=agree))
    own, other = printing(ours), printing(theirs)
    assert check.inspect(own) is check.inspect(other) is None
    match = check.compare(own, Reference(other, "REF", rounded=Rounded(other, [*map(printing, directed)])))
    assert not match.unjudged
    return match.fault.reason if match.fault else ""


@pytest.mark.parametrize("agree", [{"rtol": 0}, {"rtol": 1e-6}, "auto"], ids=str)
@pytest.mark.parametrize("before", ["", "7|"])
@pytest.mark.parametrize(("ours", "theirs"), CHECKSUMS)
def test_a_checksum_must_be_the_same_in_every_digit(tmp_path, ours, theirs, before, agree):
    bench, directed = Bench(tmp_path), [before + theirs]
    assert compared(bench, before + theirs, before + theirs, agree, directed) == ""
    assert f"is {ours}, but {theirs} in REF." in compared(
        bench, before + ours, before + theirs, agree, directed
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "agree", "is_right"),
    [
        ("1.000000000000000000000001", "1.000000000000000000000002", {}, False),
        ("1.000000000000000000000001", "1.000000000000000000000002", {"rtol": 1e-20}, True),
        ("0.1000000000000000055511", "0.1", {}, True),
        ("0.10000000000000001", "0.1", {}, True),
        ("9,007,199,254,740,993", "9,007,199,254,740,992", {}, False),
        ("0x00ff", "0XFF", {}, True),
        ("Z'3FF0'", "Z'3FF1'", {"rtol": 0.1}, False),
        ("123A", "123B", {}, False),
        ("4096B", "4097B", {"rtol": 0.1}, True),
        ("1.5 km", "1.5 m", {"rtol": 0.1}, False),
        ("1.5 m, then 7", "1.51 m, then 8", {"rtol": 0.1}, True),
        ("1.0E+00-2.0E+00", "1.0E+00-2.1E+00", {}, True),
        ("1982-01-02", "1982-01-01", {"rtol": 0.1}, False),
        ("1982-01-01 06:00:00", "1982-01-01 12:00:00", {}, False),
        ("1982-01-01_00:00:00", "1982-1-1", {}, True),
        ("12:30", "12:45", {}, False),
    ],
)
def test_all_of_a_printed_value_counts(tmp_path, ours, theirs, agree, is_right):
    assert (compared(Bench(tmp_path), ours, theirs, agree) == "") == is_right
