import pytest

from perfsweep.errors import ConfigError
from perfsweep.formulas import evaluate, names_in
from perfsweep.knowledge.library import Knowledge
from perfsweep.table.join import build_profile


def test_arithmetic_and_conditions_give_numbers():
    assert evaluate("2 * size**2 +\n max(steps, 1)", {"size": 4, "steps": 3}) == 35
    assert evaluate("a > 1 and not b", {"a": 2, "b": 0}) == 1
    assert names_in("max(a, b) / a") == {"a", "b"}


@pytest.mark.parametrize("text", ["1 / 0", "sqrt(-1)", "9**9**9**9", "1e308 * 10", "None"])
def test_a_formula_without_a_value_gives_none(text):
    assert evaluate(text, {}) is None


@pytest.mark.parametrize("text", ["1 +", "a.real", "'a' * 9", "open(1)", "[1]", "max()", "(" * 999, ""])
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(ConfigError):
        evaluate(text, {"a": 1})


@pytest.mark.parametrize(("text", "advice"), [("sise * 2", "Did you mean 'size'"), ("size ^ 2", r"\*\*")])
def test_usual_slips_get_advice(text, advice):
    with pytest.raises(ConfigError, match=advice):
        evaluate(text, {"size": 2})


def study_with(tmp_path, formula):
    entry = f'scalar_share: {{title: Scalar, unit: ratio, meaning: Mine., formulas: ["{formula}"]}}'
    (tmp_path / "metrics.yaml").write_text(entry)
    return Knowledge(tmp_path)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [("wavs * 2", "Did you mean 'waves'"), ("scalar_share + 1", "each other"), ("{A} +", "faulty formula")],
)
def test_a_study_s_faulty_metric_is_named(tmp_path, formula, cause):
    with pytest.raises(ConfigError, match=cause) as error:
        build_profile([], study_with(tmp_path, formula))
    assert "scalar_share" in error.value.cause
