"""Applies the rules to what the passes measured of one region."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from perfsweep.formulas import evaluate
from perfsweep.table.rules import Rule, Rules

UNLIKE_SPANS = 1.2


class Value(NamedTuple):
    number: float
    #: The tool's name for the counter, or the formula.
    origin: str = ""
    #: Empty for a constant.
    tool: str = ""
    source: str = ""
    #: The region's time in the pass that counted it.
    seconds: float | None = None
    derived: bool = False


#: By metric, constant or counter key.
Scope = dict[str, Value]


def derive(
    passes: list[Scope], settled: Scope, constants: Mapping[str, float], rules: Rules, banned: Collection[str]
) -> Scope:
    """Every metric that can be had, apart from `banned` ones and those that need them.

    A rule is tried within each pass first, so that a ratio's inputs come from the same launches, and only
    then on all passes together. `settled` holds what the readers gave: the trace's time, for one.
    """
    fixed = {name: Value(number, name) for name, number in constants.items()}
    scopes = [
        fixed | {name: value for name, value in scope.items() if name not in banned} for scope in passes
    ]
    joined = dict(fixed)
    for scope in reversed(scopes):
        joined |= {key: value for key, value in scope.items() if key in rules.counters}
    joined |= {name: value for name, value in settled.items() if name not in banned}
    for rule in rules.applicable(frozenset(joined)):
        if rule.metric in joined or rule.metric in banned:
            continue
        for scope in scopes:
            if value := _apply(rule, scope):
                scope[rule.metric] = value
                joined.setdefault(rule.metric, value)
        if rule.metric not in joined and (value := _apply(rule, joined)):
            joined[rule.metric] = value
    return {name: value for name, value in joined.items() if name in rules.catalogue}


def _apply(rule: Rule, scope: Scope) -> Value | None:
    inputs: dict[str, Value] = {}
    for item in rule.inputs:
        value = next((scope[choice] for choice in item.choices if choice in scope), None)
        if value is None and not item.optional:
            return None
        inputs[item.name] = value or Value(0.0, "0")
    number = evaluate(rule.expression, {name: value.number for name, value in inputs.items()})
    measured = [value for value in inputs.values() if value.tool]
    if number is None or not measured:
        return None
    if not rule.is_rate and _took_turns(measured):
        return None
    origin = re.sub(r"counter_\d+", lambda name: inputs[name[0]].origin, rule.expression)
    seconds = _own_time(measured)
    if rule.is_rate:
        seconds = seconds or (scope["time"].number if "time" in scope else None)
        if not seconds:
            return None
        number, origin = number / seconds, f"{origin} / time"
    return Value(number, origin, measured[0].tool, measured[0].source, seconds, derived=True)


def _took_turns(inputs: list[Value]) -> bool:
    """Groups that share a run each count a part of it. Totals over unlike parts have no ratio."""
    spans = [value.seconds for value in inputs if value.seconds]
    return (
        len({value.source for value in inputs}) == 1
        and bool(spans)
        and max(spans) > UNLIKE_SPANS * min(spans)
    )


def _own_time(inputs: list[Value]) -> float | None:
    """Where a total is summed from several passes, each one's time counts by its part of the sum."""
    timed = [(abs(value.number), value.seconds) for value in inputs if value.seconds]
    if not (weight := sum(part for part, _ in timed)):
        return timed[0][1] if timed else None
    return sum(part * seconds for part, seconds in timed) / weight
