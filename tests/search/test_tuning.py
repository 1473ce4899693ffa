"""`budget` and `constraints`. The program prints its own cost, so that no test depends on the clock."""

import pytest

from perfsweep.cli.main import main
from perfsweep.config.study import load_study
from perfsweep.errors import ConfigError
from perfsweep.store.layout import Store
from perfsweep.workflow.results import write_study_results
from tests.pipeline.direct import measure
from tests.pipeline.harness import SCRIPT_APPLICATION, Study

PROGRAM = """\
[ "$1" = 2 ] && exit 3
[ "$2" = wrong ] && echo "sum = 2 cost = 1" && exit
echo "sum = 1 cost = $((10 + 5 * ($1 - 4) * ($1 - 4) + ${#2}))"
"""
SEARCH = """\
    figures: {sum: {pattern: 'sum = (\\S+)', agree: {rtol: 0}}, cost: 'cost = (\\S+)'}
experiments:
  one:
    application: app
    setups: cpu_serial
    args: ["{n}", "{way}"]
    tune: {n: [1, 2, 3, 4, 5], way: [long, "a b", wrong]}
    constraints: ["n != 5 or way == 'long'"]
    budget: 12
    rank_by: cost
    repeats: 2
    warmup: 0
    profilers: []
"""


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("search") / "study")
    study.script(PROGRAM)
    study.configure(SCRIPT_APPLICATION, SEARCH)
    measure(study)
    return study, write_study_results(Store(study.folder)), study.starts()


@pytest.mark.xdist_group("tuning")
class TestOneSearch:
    def test_each_combination_has_one_row_and_only_the_winner_is_ranked(self, searched):
        rows = searched[0].summary()
        assert len({row["parameters"] for row in rows}) == len(rows) == 12
        ranked = {row["run"]: row["place"] for row in rows if row["place"]}
        assert ranked == {"one/cpu_serial/n=1/way=long": "2", "one/cpu_serial/n=4/way=a b": "1"}
        assert not any(row["speedup"] for row in rows if row["role"])

    def test_crashes_and_wrong_answers_cost_one_run_and_fail_nothing(self, searched):
        study, written, starts = searched
        assert {row["status"] for row in study.summary()} == {"ok", "failed", "wrong_answer"}
        lost = [line for line in starts if "wrong" in line or line.startswith("2")]
        assert len(lost) == len(set(lost)) > 0
        assert "5 a b" not in starts
        assert written.failed == []
        wrong = sum(row["status"] == "wrong_answer" for row in study.summary())
        assert any(f"combinations, and {wrong} gave a wrong answer." in line for line in written.lines)

    def test_the_gain_is_from_fresh_runs_beside_the_default(self, searched):
        _, written, starts = searched
        assert sorted(starts[-4:]) == ["1 long", "1 long", "4 a b", "4 a b"]
        assert any("Timed afresh, n=4 way=a b is 4.54×" in line for line in written.lines)

    def test_the_report_has_the_lines_to_paste_the_settings_and_a_chart(self, searched):
        text = (searched[0].results / "report.md").read_text()
        assert 'tune: {n: [4], way: ["a b"]}' in text
        assert text.index("| n  ") < text.index("| way  ")
        assert list(searched[0].results.glob("charts/search-*.svg"))

    def test_nothing_is_repeated_even_without_the_journal_and_clean_keeps_all(self, searched, capsys):
        study = searched[0]
        main(["clean", "-d", str(study.folder)])
        assert "names everything" in capsys.readouterr().out
        (journal,) = study.results.glob("store/searches/*")
        journal.unlink()
        assert len(measure(study)) == 12
        assert study.starts() == []


def test_plan_gives_the_cost_at_most(study, capsys):
    study.script(PROGRAM)
    study.configure(SCRIPT_APPLICATION, SEARCH, "    flags: [-O1, -O2]\n")
    main(["plan", "--brief", "-d", str(study.folder)])
    assert "up to 11 more combinations: at most 1 build, 26 runs" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("constraint", "words"),
    [("m > 1", "unknown name 'm'"), ("n > 9", "no combination meets"), ("way * 2 > 1", "arithmetic")],
)
def test_a_bad_constraint_is_refused_at_its_line(study, constraint, words):
    study.script()
    study.configure(SCRIPT_APPLICATION, SEARCH.replace("n != 5 or way == 'long'", constraint))
    load_study(study.folder)
    with pytest.raises(ConfigError, match=f"runs.yaml:13: .*{words}"):
        measure(study)
