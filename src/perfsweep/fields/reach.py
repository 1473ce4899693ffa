"""Where rounding hides single points, a variable still has to stay in the range of the reference's runs."""

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Variable
from perfsweep.fields.evidence import WHOSE
from perfsweep.fields.spread import MANY_POINTS, Spread, fitted
from perfsweep.fields.tolerance import CLOSE, FACTOR, Derived, Steps

#: A variable that is noise from the start has no range of its own to keep, so its margin is wider.
_NOISE_MARGIN = 5


def find_excursion(ours: Variable, spread: Spread, derived: Derived) -> tuple[int, str] | None:
    """The first step that fails, and a sentence about it that lacks only its subject."""
    is_coarse = derived.atol > CLOSE * derived.sizes
    if not (spread.lows and is_coarse.any()):
        return None
    lows, highs = _extremes(ours, is_coarse)
    low, high = min(spread.lows), max(spread.highs)
    scatter = max(max(spread.lows) - low, high - min(spread.highs))
    margin = max(high - low, FACTOR * scatter) + 2 * derived.floor
    if is_noise(derived):
        margin *= _NOISE_MARGIN
    is_outside = (lows < low - margin) | (highs > high + margin)
    # Only a field that keeps its range in every run is known not to lose it by chance.
    usual = fitted(spread.ranges, ours.steps)[is_coarse]
    is_steady = (
        ours.first.points >= MANY_POINTS and FACTOR * usual.min() > usual.max() > 2 * derived.floor.max()
    )
    is_flat = is_coarse & is_steady & ~(FACTOR * (highs - lows) >= usual.min())
    if not (failing := np.flatnonzero(is_outside | is_flat)).size:
        return None
    step = int(failing[0])
    when = f" in {ours.when(step)}" if ours.when(step) else ""
    if is_outside[step]:
        value = highs[step] if highs[step] > high + margin[step] else lows[step]
        found = f"is {value:.6g}{when}, far outside the range from {low:.6g} to {high:.6g}"
    else:
        span = np.nan_to_num(highs[step] - lows[step])
        found = f"varies by only {span:.3g}{when}, against at least {usual.min():.3g}"
    return step, f"{found} in {WHOSE} and its runs with other rounding. Chaos does not explain that."


def is_noise(derived: Derived) -> bool:
    """Whether rounding hides it in every step in which it is not zero."""
    return bool(derived.hidden.any() and (derived.hidden | (derived.sizes == 0)).all())


def _extremes(variable: Variable, wanted: NDArray[np.bool_]) -> tuple[Steps, Steps]:
    """For each step. NaN if it is not wanted, or has no number."""
    lows, highs = np.full((2, variable.steps), np.nan)
    for part in variable.parts:
        for box in part.array.boxes():
            steps = slice(part.offset + box[0].start, part.offset + box[0].stop)
            if wanted[steps].any():
                low, high = part.array.read(box).extremes()
                lows[steps], highs[steps] = np.fmin(lows[steps], low), np.fmax(highs[steps], high)
    return np.where(wanted, lows, np.nan), np.where(wanted, highs, np.nan)
