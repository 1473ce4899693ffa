"""Says where a variable first fails, and how its difference grows."""

import math

import numpy as np

from perfsweep.fields.answer import Variable
from perfsweep.fields.differences import Point, Tally
from perfsweep.fields.evidence import WHOSE

#: Units in the last place that one step's arithmetic may lose.
_ROUNDING_UNITS = 100
#: A rise of this factor in one step is no steady growth.
_JUMP = 1000


def describe_failure(tally: Tally, ours: Variable, subject: str, is_derived: bool) -> str:
    """`subject` starts the first sentence, as "The figure energy" does."""
    first, worst = tally.first, tally.worst
    assert first and worst
    values = f"{_value(ours, first)}, but {_value(tally.variable, first)} in {WHOSE}"
    has_size = math.isfinite(first.error) and not (ours.first.is_verbatim or tally.variable.first.is_verbatim)
    limit = f"; they may differ by {first.allowed:.3g}" if has_size else ""
    when, where = ours.when(first.step), ours.where(first.step, first.index)
    if ours.steps == 1 and not where:
        return f"{subject} is {values}{limit}."
    points = ours.parts[ours.index_of(first.step)].array.points
    place = (f" in {when}" if when else "") + (f" at {where}" if where else "")
    share = f"{tally.failures[first.step]:,} of {points:,} points fail"
    if ours.steps > 1:
        share += " in that step"
    opening = f"{subject} first differs too much{place}: it is {values}{limit}."
    if not has_size:
        return f"{opening} In all, {share}." if where else opening
    if ours.steps == 1 or not ours.is_timed or ours.first.precision.is_integer:
        others = f", and the worst error is {_worst(ours, worst)}"
        return (
            f"{opening} In all, {share}{others}."
            if where
            else f"{opening} The worst error is {_worst(ours, worst)}."
        )
    return f"{opening} {_growth(tally, ours, first, worst, is_derived)}"


def _value(variable: Variable, point: Point) -> str:
    array, block = variable.parts[variable.index_of(point.step)].array, variable.at(point.step, point.index)
    value = block.values.ravel()[0]
    if block.texts is not None and (array.is_text or block.texts.item()):
        return f"'{block.texts.item()}'" if array.is_text else str(block.texts.item())
    if value in block.fills:
        return "a fill value"
    if np.isnan(value):
        return "NaN"
    if not np.isfinite(value):
        return str(value)
    if block.exact is not None:
        value = block.exact.item()
    return str(int(value) if array.precision.is_integer else value)


def _worst(variable: Variable, point: Point) -> str:
    when, where = variable.when(point.step), variable.where(point.step, point.index)
    error = f"{point.error:.3g}" if math.isfinite(point.error) else "a number against none"
    return error + (f" in {when}" if when else "") + (f" at {where}" if where else "")


def _growth(tally: Tally, ours: Variable, first: Point, worst: Point, is_derived: bool) -> str:
    errors, precision, size = tally.errors, tally.variable.first.precision, tally.size or 0.0
    rounding = max(_ROUNDING_UNITS * precision.epsilon * size, 2 * float(precision.unit(np.array(size))))
    onset = int(np.flatnonzero(errors)[0])
    before = np.maximum.accumulate(np.concatenate([[0], errors[: first.step]]))
    is_jump = errors[: first.step + 1] > np.where(
        before > 0, _JUMP * np.maximum(before, rounding / 100), rounding
    )
    if errors[: first.step].max(initial=0) > worst.error:
        # Larger differences passed, where the variable is larger.
        rest = f"the largest that fails is {_worst(ours, worst)}"
    elif worst.step > first.step and worst.error > 2 * errors[first.step]:
        rest = f"grows to its worst, {_worst(ours, worst)}"
    elif errors[first.step + 1 :].any() or first.step + 1 == len(errors):
        rest = f"is at worst {_worst(ours, worst)}"
    else:
        rest = f"is gone in the next step; at worst it is {_worst(ours, worst)}"
    if not is_jump.any():
        start, rest = f"{errors[onset]:.2g} in step {onset + 1}", rest.replace("grows", "grows gradually")
        if is_derived:
            return f"The difference starts at {start}, and {rest}."
        advice = "If that is chaos, `agree: auto` allows for it."
        return f"The difference starts at the size of rounding, {start}, and {rest}. {advice}"
    if not (step := int(np.flatnonzero(is_jump)[-1])):
        jump = f"is {errors[0]:.2g} from the start"
    else:
        jump = f"jumps from {before[step]:.2g} to {errors[step]:.2g} in step {step + 1}"
    return f"The difference {jump}, which is more than a rounding error, and {rest}."
