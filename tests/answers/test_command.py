"""The user's own comparison."""

import contextlib
import time

import psutil
import pytest

from perfsweep.answers.check import Match, Reference
from perfsweep.answers.command import CommandCheck
from tests.fields.made import Bench
from tests.pipeline.direct import measure


@pytest.fixture
def compare(tmp_path):
    """In a study whose path has a blank and a quote. The two answers are `a` and `b`."""
    bench = Bench(tmp_path / "it's a study")
    output, reference = bench.output("a\n"), Reference(bench.output("b\n"), "REF")

    def compare(command, seconds=30):
        return CommandCheck(command, seconds).compare(output, reference)

    compare.study = bench.store.study
    return compare


@pytest.mark.parametrize(
    "command",
    [
        'grep a "$RUN/out" && grep b "$REFERENCE/out"',
        "cd / && grep a $RUN/out && grep b ${REFERENCE}/out",
        '[[ $PWD = *"a study" && -z $(cat) ]]',
    ],
)
def test_it_has_both_folders_and_no_input(compare, command):
    assert compare(command) == Match()


def test_a_failure_quotes_its_last_words(compare):
    reason = compare("seq 2000000; cmp $RUN/out $REFERENCE/out >&2").fault.reason
    assert "exited with status 1: 1999999 / 2000000 / $RUN/out $REFERENCE/out differ" in reason
    assert reason.startswith("Against REF")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-cmp $RUN", "needs no-such-cmp, which was not found"),
        ("diff <(no-such-dump $RUN) <(no-such-dump $REFERENCE) 2>/dev/null", "needs no-such-dump"),
        ("./absent.sh", "could not start"),
        ("if then", "could not start"),
    ],
)
def test_a_command_that_cannot_run_gives_no_verdict(compare, command, words):
    match = compare(command)
    assert (match.fault, words in match.unjudged) == (None, True)


def test_it_ends_at_its_time_limit_with_its_children(compare):
    match = compare("sleep 100 & echo $! > pid; yes", seconds=0.5)
    assert "did not end within 0.5 s" in match.unjudged
    pid, deadline = int((compare.study / "pid").read_text()), time.monotonic() + 10
    with contextlib.suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline


def test_only_a_verdict_is_kept_and_only_while_its_script_is_the_same(compare):
    script, starts = compare.study / "my check.sh", compare.study / "starts"
    for body, count in (("no-such-cmp; exit 127", 2), ("exit 0", 1), ("exit 1", 1)):
        script.write_text(f"echo >> starts; {body}")
        starts.write_text("")
        first, second = compare("bash 'my check.sh'"), compare("bash 'my check.sh'")
        assert (first, len(starts.read_text()), bool(first.fault)) == (second, count, body == "exit 1")


def test_it_decides_the_status_in_a_study(study):
    study.script('echo "$OMP_NUM_THREADS" > out')
    study.configure("""\
applications:
  app: {binary: app/app.sh, checks: [{command: 'cmp "$REFERENCE/out" "$RUN/out"'}]}
experiments:
  e: {application: app, setups: [cpu_serial, cpu_parallel], threads: [1, 2], repeats: 1, profilers: []}
""")
    runs = measure(study).values()
    assert [(run.status, run.answer.checks_passed) for run in runs] == [
        ("ok", 0),
        ("ok", 1),
        ("wrong_answer", 0),
    ]
