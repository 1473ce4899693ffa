"""Answers against those of earlier results."""

import pytest

from perfsweep.answers.check import Check, Fault, Match, Reference
from perfsweep.answers.earlier import SavedFigure, compare_outputs, compare_saved


class Decided(Check):
    name = "state.nc"

    def __init__(self, match):
        self.match = match

    def is_in(self, reference):
        return self.match is not None

    def compare(self, output, reference):
        return self.match


AGREES, DIFFERS, CHAOTIC, ABSENT = Match(), Match(Fault("It differs.")), Match(unjudged="Chaos."), None


@pytest.mark.parametrize(
    ("matches", "status"),
    [
        ([], "ok"),
        ([AGREES], "ok"),
        ([AGREES, ABSENT], "ok"),
        ([ABSENT], "unjudged"),
        ([AGREES, CHAOTIC], "unjudged"),
        ([CHAOTIC, DIFFERS], "wrong_answer"),
    ],
)
def test_with_both_stores(matches, status):
    checks = [Decided(match) for match in matches]
    assert compare_outputs(["output"], Reference("earlier", ""), checks, lambda check: None).status == status


@pytest.mark.parametrize(
    ("old", "new", "tolerance", "status"),
    [
        (100.0, 100.5, {"rtol": 0.01}, "ok"),
        (100.0, 101.005, {"rtol": 0.01}, "wrong_answer"),
        (100.0, 102.0, {"rtol": 0.01, "atol": 1.5}, "ok"),
        (1.0, 1.0, "auto", "ok"),
        (1.0, 1.0000001, "auto", "unjudged"),
        (2.0**62, 2.0**62, {"rtol": 0}, "unjudged"),
        (2.0**62, 2.0**61, {"rtol": 0}, "wrong_answer"),
    ],
)
def test_a_saved_figure_is_held_to_the_tolerance_of_a_study(old, new, tolerance, status):
    later, earlier = ({"mass": SavedFigure(value, value, tolerance)} for value in (new, old))
    assert compare_saved(later, earlier, ["mass"], slack=0).status == status


def test_fields_alone_cannot_be_judged_without_the_stores():
    agreement = compare_saved({}, {}, ["state.nc"], slack=0)
    assert (agreement.status, "state.nc needs both whole" in agreement.reason) == ("unjudged", True)
