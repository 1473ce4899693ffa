"""Revisions and bisection, in a real repository. The program prints its own cost."""

import random
import shlex

import pytest

from benchmarks.blame import git
from perfsweep.analysis.statistics import Estimate
from perfsweep.errors import ConfigError
from perfsweep.search.bisect import verdict
from perfsweep.search.commits import Range
from tests.made import make_run
from tests.pipeline.direct import inquire, measure
from tests.tools import needs

pytestmark = needs("git")
CONFIG = """\
applications:
  app:
    source: app
    build: sh -n app.sh && cp app.sh app
    binary: app
    figures: {sum: {pattern: 'sum = (\\S+)', agree: {rtol: 0}}, cost: 'cost = (\\S+)'}
experiments:
  one: {application: app, setups: cpu_serial, rank_by: cost, warmup: 0, repeats: 2, profilers: []}
"""
BODIES = {".": "1 cost = 100", "s": "1 cost = 115", "w": "2 cost = 100", "b": "2 cost = 115", "x": '"('}
BODIES["o"] = "$(mkdir {folder}/seen 2>/dev/null && echo 2 || echo 1) cost = 100"


def history(study, states):
    """A commit for each letter: fine, slow, wrong, both, wrong once, or one that does not build."""
    study.configure(CONFIG)
    folder = study.write("app/app.sh", "").parent
    git(folder, "init", "--quiet")
    for number, state in enumerate(states):
        study.script(f"# {number}\necho sum = {BODIES[state].format(folder=shlex.quote(str(study.folder)))}")
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message", f"Change {number}")
    return git(folder, "rev-list", "--reverse", "HEAD").split()


def test_revisions_are_compared_and_the_working_tree_is_left_alone(study):
    history(study, ".s")
    study.script("echo sum = 2 cost = 1")
    study.edit("profilers: []", "profilers: [], revisions: [HEAD~, HEAD, .]")
    before = git(study.folder / "app", "status", "--porcelain"), (study.folder / "app/app.sh").read_text()
    old, new, edited = measure(study).values()
    assert (old.ranking.values, new.ranking.values) == ([100, 100], [115, 115])
    assert (new.before, edited.status) == (old.id, "wrong_answer")
    assert (
        git(study.folder / "app", "status", "--porcelain"),
        (study.folder / "app/app.sh").read_text(),
    ) == before
    study.edit("HEAD~", "nowhere")
    with pytest.raises(ConfigError, match=r"runs.yaml:8: .*no revision 'nowhere'"):
        measure(study)


def test_the_command_steps_around_a_broken_commit_and_ends_with_the_hash(study):
    commits = history(study, "...x.ss")
    output = study.perfsweep("bisect", "one", commits[0], "HEAD")
    assert "does not build, so it is stepped around" in output
    assert output.endswith(f"First bad commit: {commits[5]}\n")
    assert not (study.results / "report.html").exists()
    study.starts()
    assert inquire(study, "bisect", "one", commits[0], "HEAD").lines[-1].endswith(commits[5])
    assert study.starts() == []


@pytest.mark.parametrize(
    ("states", "first", "words"), [("..ww", 2, "another answer"), (".sb", 1, "is slower")]
)
def test_the_first_change_of_either_kind_is_named(study, states, first, words):
    commits = history(study, states)
    lines = inquire(study, "bisect", "one", commits[0], "HEAD").lines
    assert lines[-1] == f"First bad commit: {commits[first]}"
    assert words in next(line for line in lines if line.startswith("Against"))


def test_a_commit_that_was_wrong_by_chance_is_cleared_by_a_fresh_run(study):
    commits = history(study, "..o.w")
    lines = inquire(study, "bisect", "one", commits[0], "HEAD").lines
    assert (study.folder / "seen").exists()
    assert lines[-1] == f"First bad commit: {commits[4]}"


def test_no_commit_is_blamed_where_none_is_slower(study):
    commits = history(study, "s.s")
    found = inquire(study, "bisect", "one", commits[0], "HEAD")
    assert not found.is_found
    assert found.lines[0].startswith("No commit is to blame")
    with pytest.raises(ConfigError, match="does not come before"):
        inquire(study, "bisect", "one", "HEAD", commits[0])


def test_a_range_narrows_to_the_commit_or_to_those_that_cannot_be_judged(study):
    commits, chance = history(study, "." * 17), random.Random(0)
    for _ in range(6):
        first, broken = chance.randint(1, 16), set(chance.sample(commits[1:-1], 4))
        left = Range(study.folder / "app", commits[0], commits[-1])
        while commit := left.next():
            left.mark(commit, None if commit in broken else commits.index(commit) >= first)
        assert commits[first] in (left.bad, *left.candidates())
        assert broken >= set(left.candidates())


@pytest.mark.parametrize(
    ("slowdown", "is_bad"),
    [
        (Estimate(1.0, 0.95, 1.05), False),
        (Estimate(1.15, 1.08, 1.22), True),
        (Estimate(1.12, 0.98, 1.28), None),
        (Estimate(1.03, 0.9, 1.18), None),
    ],
)
def test_a_step_is_same_different_or_needs_more_repeats(slowdown, is_bad):
    assert verdict(make_run("a", "e"), "ok", slowdown, Estimate(1.15, 1.1, 1.2), is_last=False)[0] is is_bad
