"""Applies every pattern to every scope of a run, and keeps the verdicts that are worth a row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from perfsweep.analysis.diagnosis.clues import find_clues
from perfsweep.analysis.diagnosis.curves import curve_facts
from perfsweep.analysis.diagnosis.launches import merge_launches
from perfsweep.analysis.diagnosis.patterns import Facts, Pattern, Rule, first_value, load_patterns
from perfsweep.analysis.diagnosis.pointers import point_at_stake, point_out
from perfsweep.analysis.diagnosis.scopes import Scope, find_scopes, uses_gpu
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.quantities import percent
from perfsweep.collect.run import Run
from perfsweep.knowledge.library import Knowledge
from perfsweep.phrases import listed

#: Only a run's longest scopes are reported as clear, so that findings.json stays small.
CLEAR_SCOPES = 12
#: From this share of the run on, a clear routine gets a row, as does a kernel that the counters missed.
NAMED_SHARE = 0.05
_STATUSES = ("found", "clear", "not_measured")
_CONFIDENCES = ("measured", "likely", "possible")


@dataclass
class _Verdict:
    pattern: Pattern
    scope: Scope
    #: None if no rule decided.
    rule: Rule | None
    #: The pattern of which this one is only a symptom here.
    cause: Pattern | None = None

    @property
    def found(self) -> bool:
        return self.rule is not None and self.rule.status == "found" and not self.cause

    @property
    def decided(self) -> bool:
        """The mere absence of a hint does not clear a scope."""
        return self.rule is not None and (self.rule.status, self.rule.confidence) != ("clear", "possible")

    @property
    def whole(self) -> bool:
        return self.scope.region.kind == "program"

    @property
    def doubt(self) -> int:
        return _CONFIDENCES.index(self.rule.confidence) if self.rule else len(_CONFIDENCES)


def diagnose(runs: list[Run], knowledge: Knowledge) -> list[Finding]:
    """What was found, by the time at stake; then what is clear; then what was not measured."""
    patterns = load_patterns(knowledge)
    # Threads that never started are no imbalance, and no step of a curve.
    runs = [replace(run, threads=run.timed.threads_seen) if run.lacked_threads else run for run in runs]
    curves = curve_facts(runs)
    parallel_cases = {
        run.variant.relations.case
        for run in runs
        if run.status == "ok" and run.workers > 1 and run.variant.relations.case
    }
    findings = []
    for run in (run for run in runs if run.status == "ok"):
        verdicts = _judge(patterns, find_scopes(run, knowledge, curves.get(run.id, {})))
        for pattern in patterns:
            # Another run, or the GPU's own patterns, answer these questions better.
            elsewhere = (pattern.device == "cpu" and uses_gpu(run)) or (
                pattern.parallel and run.workers == 1 and run.variant.relations.case in parallel_cases
            )
            kept = _worth_a_row([each for each in verdicts if each.pattern is pattern])
            findings += _findings(run, [each for each in kept if each.decided or not elsewhere], knowledge)
    return sorted(findings, key=_rank)


def _judge(patterns: list[Pattern], scopes: list[Scope]) -> list[_Verdict]:
    verdicts = [
        _Verdict(pattern, scope, pattern.decide(scope.facts))
        for scope in scopes
        for pattern in patterns
        if scope.device in pattern.devices
        and (
            scope.region.kind in pattern.applies_to or (scope.region.kind == "program" and not pattern.fault)
        )
    ]
    for verdict in verdicts:
        if verdict.scope.region.kind not in verdict.pattern.applies_to:
            verdict.rule = None
    found = [each for each in verdicts if each.found]
    for cause in sorted(found, key=lambda each: each.doubt):
        explained = cause.rule.explains if cause.rule and not cause.cause else []
        for symptom in (each for each in found if each.pattern.id in explained):
            # A guess never overrules a measurement.
            if _covers(cause, symptom) and cause.doubt <= max(1, symptom.doubt):
                symptom.cause = symptom.cause or cause.pattern
    return verdicts


def _covers(cause: _Verdict, symptom: _Verdict) -> bool:
    """Whether both speak of the same time, and the cause accounts for at least half of the symptom's."""
    on_host = symptom.scope.device == "cpu" and (
        cause.scope.device == "cpu" or bool(cause.rule and cause.rule.stake)
    )
    overlap = cause.scope is symptom.scope or symptom.whole or (cause.whole and on_host)
    # Call stacks give each second to one cause, so their findings explain only each other.
    if symptom.rule and symptom.rule.stake and not (cause.rule and cause.rule.stake):
        return False
    return overlap and (_at_stake(cause) or 0) >= (_at_stake(symptom) or 0) / 2


def _worth_a_row(verdicts: list[_Verdict]) -> Iterator[_Verdict]:
    """Of one pattern's verdicts on one run."""
    parts = [each for each in verdicts if not each.whole]
    whole = next((each for each in verdicts if each.whole), None)
    found = [each for each in parts if each.found]
    best = min((each.doubt for each in found), default=len(_CONFIDENCES))
    if whole and whole.found and whole.doubt < best:
        yield whole
        return
    yield from found
    if not verdicts or verdicts[0].pattern.fault:
        return
    decided = [each for each in parts[:CLEAR_SCOPES] if each.decided and not each.found]
    clear = [each for each in decided if each.cause or not _repeats(each, whole)]
    yield from clear
    if found or clear:
        unknown = (each for each in parts if not each.decided and each.scope.device == "gpu")
        yield from (each for each in unknown if (_share(each) or 0) >= NAMED_SHARE)
    elif whole and not whole.rule and parts and (parts[0].rule or parts[0].scope.device == "gpu"):
        # The longest scope tells best what is known and what is missing.
        yield replace(parts[0], scope=replace(parts[0].scope, region=whole.scope.region))
    elif whole:
        yield whole


def _repeats(part: _Verdict, whole: _Verdict | None) -> bool:
    """Whether a routine's verdict adds nothing: it is minor, or only repeats the whole run's."""
    if part.scope.device == "gpu" or not (part.rule and whole):
        return False
    evidence = {part.pattern.evidence(part.rule, each.scope.facts) for each in (part, whole)}
    same = whole.rule is part.rule and len(evidence) == 1
    share = _share(part)
    return same or (share is not None and share < NAMED_SHARE)


def _findings(run: Run, verdicts: list[_Verdict], knowledge: Knowledge) -> list[Finding]:
    """Of one pattern."""
    figures = knowledge.topic("diagnosis")
    findings = [_finding(run, each, knowledge) for each in verdicts]
    kept = findings
    if verdicts and verdicts[0].pattern.merges:
        calls = [each.scope.facts.get("calls", 0) for each in verdicts]
        kept = merge_launches(findings, calls, figures["least_gain"]["value"])
    for finding, verdict in zip(findings, verdicts, strict=True):
        if finding.gain_at_most and verdict.rule and verdict.rule.evicts:
            cost = figures["eviction_cost"]["value"]
            finding.gain_at_most = _with_eviction(finding.gain_at_most, verdict, cost)
        if finding.gain_at_most and verdict.rule and run.timed.times:
            finding.gain_at_most = _with_margin(finding, verdict, run, figures["sampling_margin"]["value"])
    return kept


def _with_eviction(gain: float, verdict: _Verdict, cost: float) -> float:
    """No sample charges the cause with the cache misses that it leaves to the code around it."""
    return max(gain, min(gain * (1 + cost), verdict.scope.facts.get("working_share", 1.0)))


def _with_margin(finding: Finding, verdict: _Verdict, run: Run, margin: float) -> float:
    gain, rule = finding.gain_at_most or 0, verdict.rule
    is_sampled = run.calls.costs and rule and (rule.stake or rule.sampled)
    raised = gain * (1 + margin) ** (2 if is_sampled else int(verdict.scope.region.kind == "kernel"))
    if rule and (seconds := verdict.scope.facts.get(rule.stake)):
        # Two standard deviations of the number of samples.
        raised *= 1 + 2 * math.sqrt(min(1, run.calls.period / seconds))
    # No change in the time loop saves more than the loop takes.
    return min(raised / (raised + 1 - gain), max(gain, verdict.scope.facts.get("working_share", 1.0)))


def _finding(run: Run, verdict: _Verdict, knowledge: Knowledge) -> Finding:
    pattern, rule, facts, region = verdict.pattern, verdict.rule, verdict.scope.facts, verdict.scope.region
    finding = Finding(pattern.id, run.id, region.name, "clear", "", title=pattern.title, label=region.label)
    finding.time_share = None if verdict.whole and not verdict.found else _share(verdict)
    if rule is None or not verdict.decided:
        finding.status, finding.remedy = "not_measured", _how_to_settle(run, pattern)
        finding.evidence = (
            f"No sign of it so far. {pattern.evidence(rule, facts)}" if rule else pattern.doubt(facts)
        )
        return finding
    finding.evidence, finding.confidence = pattern.evidence(rule, facts), rule.confidence
    if verdict.scope.roofs and "roof" in finding.evidence:
        finding.evidence += f" {verdict.scope.roofs}"
    if verdict.cause:
        finding.evidence = (
            f"Only a symptom of {verdict.cause.id}. {pattern.evidence(rule, facts, note=False)}"
        )
    elif rule.status == "found":
        finding.status = "found"
        if verdict.scope.includes and not (rule.share or rule.stake):
            finding.evidence += f" Its share includes {listed(verdict.scope.includes, 6)}."
        _weigh(finding, _at_stake(verdict), rule.local_gain(facts), facts, knowledge)
        if stake := verdict.scope.stakes.get(
            "preparing_time" if rule.points_at == "start_up" else rule.stake
        ):
            point_at_stake(finding, run, stake, rule.points_at)
        else:
            point_out(finding, run, region, rule.points_at)
        finding.remedy = pattern.advice(facts, find_clues(finding, run, region))
    return finding


def _weigh(
    finding: Finding, share: float | None, local_gain: float, facts: Facts, knowledge: Knowledge
) -> None:
    figures = knowledge.topic("diagnosis")
    if share is not None:
        # Distances to the roofs are those of the counted launches, which may be faster than the others.
        pace = min(1.0, first_value(["memory_bytes / time / memory_bandwidth"], facts) or 1)
        is_kernel = "launch_time" in facts
        finding.gain_at_most = share * (1 - (1 - local_gain) * pace if is_kernel else local_gain)
    if local_gain < figures["least_local_gain"]["value"]:
        finding.evidence += " It is present, but something else sets the pace here."
    else:
        # A short test run is mostly start-up, which a production run is not.
        working = facts.get("working_share", 1)
        gain, least = finding.gain_at_most, figures["least_gain"]["value"]
        finding.costs_time = gain is None or gain >= least * working
        if gain is not None and least * working <= gain < least:
            finding.evidence += (
                f" Without start-up, {percent(min(1, gain / working))} of the run is at stake."
            )


def _at_stake(verdict: _Verdict) -> float | None:
    return _share(verdict, "computing_share")


def _share(verdict: _Verdict, preferred: str = "time_share") -> float | None:
    rule = verdict.rule
    own = [] if not rule else [f"{rule.stake} / run_time"] if rule.stake else rule.share
    share = first_value([*own, preferred, "time_share"], verdict.scope.facts)
    return None if share is None else min(1.0, max(0.0, share))


def _how_to_settle(run: Run, pattern: Pattern) -> str:
    gpu = run.context.hardware.gpu or run.profile.hardware.gpu
    known = "cpu" if pattern.device == "cpu" else gpu.vendor if gpu else ""
    advice = pattern.settle.get(known) or " ".join(pattern.settle.values())
    # Asking for a profiler that was tried and refused would send the user round in a circle.
    refused = [tool.tool for tool in run.tools if tool.status != "ok" and tool.tool in advice]
    return f"{advice} In this run {' and '.join(refused)} gave no data." if refused else advice


def _rank(finding: Finding) -> tuple[int, bool, int, float]:
    return (
        _STATUSES.index(finding.status),
        not finding.costs_time,
        finding.tier,
        -(finding.gain_at_most or 0) * finding.weight,
    )
