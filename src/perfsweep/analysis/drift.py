"""The ratio of two variants' timings, with an interval that allows for a machine whose speed changes."""

import datetime
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from perfsweep.analysis.statistics import Estimate, paired_ratio, ratio
from perfsweep.collect.trials import Trial, Trials, lack_rounds
from perfsweep.phrases import counted, listed

#: The factor allowed for between timings that were taken apart: on nodes of their own, on a machine that
#: others may use, and on different processors. These are assumptions; any delay that was seen comes on top.
EXCLUSIVE_DRIFT, SHARED_DRIFT, OTHER_PROCESSOR = 1.1, 1.25, 2.0
#: Beyond this factor a gain needs no control, on nodes of its own and elsewhere. Drift of 2.24 has been seen.
EXCLUSIVE_DOUBT, SHARED_DOUBT = 2.0, 5.0
#: Fewer shared rounds tell less than all the repeats would.
FEWEST_PAIRS = 3


@dataclass(frozen=True)
class Sample:
    """One side of a comparison: its repeats' wall times or, if `by_figure`, the figure it is ranked by."""

    values: Sequence[float]
    trials: Trials
    by_figure: bool = False

    def value(self, trial: Trial) -> float:
        return (trial.figure or 0.0) if self.by_figure else trial.seconds


def fair_ratio(top: Sample, bottom: Sample, comparisons: int = 1) -> Estimate | None:
    comparisons *= max(top.trials.looks, bottom.trials.looks)
    plain = ratio(top.values, bottom.values, comparisons)
    if not (plain and top.trials.trials and bottom.trials.trials):
        return plain
    pairs = shared_rounds(top, bottom)
    if len(pairs) >= max(2, min(FEWEST_PAIRS, len(top.values), len(bottom.values))):
        return _side_by_side(top, bottom, pairs, comparisons)
    return (
        replace(plain, timed="in rounds")
        if pairs and plain.low is None
        else _apart(plain, top.trials, bottom.trials)
    )


def shared_rounds(top: Sample, bottom: Sample) -> list[tuple[Trial, Trial]]:
    theirs = {(each.round, each.processor): each for each in bottom.trials.trials if bottom.value(each) > 0}
    ours = (each for each in top.trials.trials if each.round and top.value(each) > 0)
    return [(each, theirs[key]) for each in ours if (key := (each.round, each.processor)) in theirs]


def is_in_doubt(factor: float, one: Trials, other: Trials) -> bool:
    """Whether drift could explain a ratio of timings that were taken apart."""
    limit = EXCLUSIVE_DOUBT if one.exclusive and other.exclusive else SHARED_DOUBT
    return max(factor, 1 / factor) < max(limit, _allowance(one, other))


def differences(one: Trials, other: Trials) -> list[str]:
    """In processor, node, date and loaded libraries."""
    found = []
    for noun, trait in _TRAITS.items():
        ours, theirs = ({trait(trial) for trial in side.repeats} - {""} for side in (one, other))
        if ours and theirs and ours != theirs:
            found.append(f"on different {noun} ({listed(sorted(ours))} against {listed(sorted(theirs))})")
    earlier, later = sorted(datetime.datetime.fromisoformat(side.repeats[0].started) for side in (one, other))
    if days := (later - earlier).days:
        found.append(f"{counted(days, 'day')} apart")
    changed = [name for name, about in one.libraries.items() if other.libraries.get(name, about) != about]
    if changed:
        versions = f"{one.libraries[changed[0]]} against {other.libraries[changed[0]]}"
        found.append(f"with different libraries ({listed(changed)}: {versions})")
    return found


_TRAITS: dict[str, Callable[[Trial], str]] = {
    "processors": lambda trial: trial.processor,
    "nodes": lambda trial: trial.hosts,
}


def _side_by_side(
    top: Sample, bottom: Sample, pairs: list[tuple[Trial, Trial]], comparisons: int
) -> Estimate:
    values = [(top.value(ours), bottom.value(theirs)) for ours, theirs in pairs]
    undisturbed = [(ours.seconds - ours.delay, theirs.seconds - theirs.delay) for ours, theirs in pairs]
    serial = top.trials.is_serial and bottom.trials.is_serial and not top.by_figure
    estimate = paired_ratio(undisturbed if serial and min(map(min, undisturbed)) > 0 else values, comparisons)
    # The ratio of medians is the one that a reader can check, so it is given wherever the rounds bear it out.
    ours, theirs = map(statistics.median, zip(*values, strict=True))
    if not estimate.excludes(ours / theirs):
        estimate = replace(estimate, value=ours / theirs, sides=(ours, theirs))
    if not any(trial.is_control for pair in pairs for trial in pair):
        return replace(estimate, timed="in rounds")
    caveat = ""
    if found := differences(top.trials, bottom.trials):
        caveat = f"Their own repeats were timed {listed(found, 4)}."
    return replace(estimate, timed="with a control", caveat=caveat)


def _apart(plain: Estimate, one: Trials, other: Trials) -> Estimate:
    found = differences(one, other)
    if not found and lack_rounds(one, other):
        return replace(plain, timed="apart")
    caveat = f"They were timed {listed(found, 4) or 'apart'}"
    if plain.low is None or plain.high is None:
        return replace(plain, timed="apart", caveat=f"{caveat}." if found else "")
    factor = _allowance(one, other)
    low, high = plain.low / factor, plain.high * factor
    if one.program and one.program == other.program and not found:
        low, high, caveat = min(low, 1), max(high, 1), f"{caveat}, and the code and settings are the same"
    widened = replace(plain, low=low, high=high, timed="apart")
    if found or not widened.excludes(1):
        return replace(widened, caveat=f"{caveat}, so the interval is widened by {factor - 1:.0%} for drift.")
    return widened


def _allowance(one: Trials, other: Trials) -> float:
    processors = [{trial.processor for trial in side.repeats} - {""} for side in (one, other)]
    drift = EXCLUSIVE_DRIFT if one.exclusive and other.exclusive else SHARED_DRIFT
    # Between a CPU partition and a GPU partition, the hardware is the question.
    is_meant = one.node_kind and other.node_kind and one.node_kind != other.node_kind
    if all(processors) and processors[0] != processors[1] and not is_meant:
        drift = OTHER_PROCESSOR
    delays = (statistics.median(t.delay / (t.seconds or 1) for t in side.repeats) for side in (one, other))
    return drift / (1 - min(0.99, max(delays)))
