"""The section on how the answers differ."""

import csv
import math

from perfsweep.fields.evidence import DifferenceMap, Evidence
from perfsweep.knowledge.library import Knowledge
from perfsweep.report.results import write_results
from tests.report.studies import timed

PLANE = DifferenceMap("step 3 at z 2", ("y", "x"), (4, 5), (2, 2), [[0, 0, 1e-3], [math.inf, 0, 0]])
WRONG = Evidence(
    "temp", "out.nc", [1, 2, 3, 4], [0, 1e-15, math.inf, 2], [math.nan, 0, 1e-9, math.inf], 3, PLANE
)
RIGHT = Evidence("ssh", "", [1, 2, 3], [1e-15, 1e-13, 0.5], [1e-14, 1e-12, math.inf])


def report(folder, **fields):
    write_results([timed("cpu_serial", 2), timed("cpu_parallel", 1, **fields)], folder, Knowledge())
    return " ".join((folder / "report.md").read_text().split())


def test_a_wrong_answer_gets_its_growth_and_a_map(tmp_path):
    text = report(tmp_path, status="wrong_answer", reason="It differs.", evidence=[WRONG])
    assert "| temp in out.nc | fails from step 3 | a number against none | 3 |" in text.replace("**", "")
    assert "Where it differs in step 3 at z 2" in text
    (growth,), (plane,) = (tmp_path.glob(f"charts/{kind}-*.svg") for kind in ("growth", "map"))
    assert all(words in growth.read_text() for words in ("first failure: step 3", "nothing can be judged"))
    assert "a number against NaN" in plane.read_text()
    rows = csv.reader(plane.with_suffix(".csv").read_text("utf-8-sig").splitlines())
    assert [row[:2] for row in rows] == [["row", "column"], ["1", "5"], ["3", "1"]]


def test_a_right_answer_shows_its_notes_and_its_largest_judged_error(tmp_path, blank_charts):
    text = report(tmp_path, evidence=[RIGHT], notes=["From step 3 on, nothing can be judged."])
    section = text.partition("## Differences in the answers")[2]
    assert "From step 3 on, nothing can be judged." in section
    assert "| ssh | within its tolerance | 1e-13 | 2 | 1e-12 |" in section
    assert [stem[:3] for stem in blank_charts if stem.startswith(("growth", "map"))] == ["gro"]


def test_equal_answers_get_no_section(tmp_path, blank_charts):
    assert "Differences in the answers" not in report(tmp_path)
