"""The findings, and the grid of patterns by variant."""

import math
from collections import defaultdict
from dataclasses import replace

from perfsweep import phrases
from perfsweep.analysis.diagnosis import list_patterns
from perfsweep.analysis.findings import Finding, joint_gain
from perfsweep.analysis.quantities import percent
from perfsweep.report.blocks import (
    Block,
    Fold,
    Heading,
    Inline,
    Items,
    Paragraph,
    Section,
    Table,
    TextSpan,
    Tone,
    note,
    with_code,
)
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.order import promises_more, why_later

MOST_FINDINGS = 400
MOST_UNFOLDED = 8
MOST_REMEDIES = 40
MOST_GRID_COLUMNS = 6
STATES: dict[str, tuple[str, Tone]] = {
    "found": ("● found", "bad"),
    "clear": ("✓ clear", "good"),
    "not_measured": ("? not measured", "quiet"),
}
GAIN = TextSpan(
    "Gain at most", hint="An upper bound on the share of the run's time that the remedy could save."
)


def findings_section(report: Report) -> Section:
    found = [finding for finding in report.findings if finding.status == "found"]
    costly = [finding for finding in found if finding.costs_time]
    harmless = [finding for finding in found if not finding.costs_time]
    blocks = _table(report, costly)
    if harmless:
        title = [f"{phrases.counted(len(harmless), 'finding')} present, but costing little time"]
        blocks.append(Fold(title, _table(report, harmless), open=len(found) <= MOST_UNFOLDED))
    remedies = dict.fromkeys((each.title or each.pattern, each.remedy) for each in (*costly, *harmless))
    if remedies:
        items = [
            [TextSpan(f"{title}.", style="strong"), " ", *with_code(text)]
            for title, text in list(remedies)[:MOST_REMEDIES]
        ]
        blocks += [Heading("What to do"), Items(items)]
    return Section("findings", "Findings", blocks)


def describe_finding(finding: Finding) -> list[Block]:
    stake = (
        f" At most {percent(finding.gain_at_most)} of the run's time to gain." if finding.gain_at_most else ""
    )
    return [
        Paragraph(
            [
                TextSpan(_title(finding), tone="bad"),
                f". {finding.evidence}",
                stake if finding.costs_time else " It costs little time.",
            ]
        ),
        Paragraph([TextSpan("Remedy:", style="strong"), " ", *with_code(finding.remedy)]),
    ]


def patterns_section(report: Report) -> Section:
    if all(finding.status == "not_measured" for finding in report.findings):
        absent = "leave `profilers` at auto, and give the parallel setups several `threads`."
        return Section("patterns", "Patterns", absent=absent)
    runs = [run.id for run in report.valid if report.snapshots[run.id].patterns]
    judged = [run.id for run in report.by_interest if report.snapshots[run.id].patterns]
    chosen = set(judged[: 5 * MOST_GRID_COLUMNS])
    shown = [run for run in runs if run in chosen]
    grids = [
        _grid(report, shown[start : start + MOST_GRID_COLUMNS])
        for start in range(0, len(shown), MOST_GRID_COLUMNS)
    ]
    blocks: list[Block] = [grids[0], *([Fold(["More variants"], grids[1:])] if grids[1:] else [])]
    rest = f" findings.json has all {len(runs)} variants." if len(shown) < len(runs) else ""
    blocks.append(note(f"A dash: the pattern does not apply. Not measured says nothing of health.{rest}"))
    return Section("patterns", "Patterns", [*blocks, *_unsettled(report)])


def _title(finding: Finding) -> str:
    doubt = "" if finding.confidence == "measured" else f" ({finding.confidence})"
    return f"{finding.title or finding.pattern}{doubt}"


def _table(report: Report, findings: list[Finding]) -> list[Block]:
    """One row for each pattern and place, however many variants and further places share it."""
    in_runs = defaultdict(list)
    merged: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        in_runs[finding.pattern, finding.run].append(finding)
    for same in in_runs.values():
        merged[_title(same[0]), same[0].label] += same
    blocks = _rows(report, list(merged.values()))
    if len(merged) < len(findings):
        title = [f"All {len(findings):,}, by variant and place"]
        blocks.append(Fold(title, _rows(report, [[finding] for finding in findings])))
    return blocks


def _rows(report: Report, groups: list[list[Finding]]) -> list[Block]:
    columns: list[Inline] = ["Finding", "Where", "Variant", "Share of the run", GAIN, "Evidence"]
    rows, least = [], math.inf
    for findings in sorted(groups, key=_order):
        row, places = _row(report, findings), _places(findings)
        if least < math.inf and promises_more(places, [least]):
            row[-1] = f"{row[-1]} It comes later because {why_later(places[0])}."
        if places[0].gain_at_most is not None:
            least = min(least, joint_gain(places))
        rows.append(row)
    return cells.table(columns, rows, MOST_FINDINGS, "findings.json")


def _places(findings: list[Finding]) -> list[Finding]:
    """Those of the first variant."""
    return [each for each in findings if each.run == findings[0].run]


def _order(findings: list[Finding]) -> tuple[int, float]:
    return findings[0].tier, -joint_gain(_places(findings)) * findings[0].weight


def _row(report: Report, findings: list[Finding]) -> list[Inline]:
    first, places = findings[0], _places(findings)
    shares = [each.time_share for each in places if each.time_share is not None]
    # All of the run is no share worth giving.
    if not first.region and first.time_share == 1:
        shares = []
    return [
        _title(first),
        _where(report, places),
        phrases.listed((report.names[each.run] for each in findings), 2),
        cells.amount(min(1.0, sum(shares)) if shares else None, "fraction"),
        cells.amount(None if first.gain_at_most is None else joint_gain(places), "fraction"),
        f"{first.location}: {first.evidence}" if first.location else first.evidence,
    ]


def _where(report: Report, places: list[Finding]) -> TextSpan:
    """A finding about the whole program may name a routine, but its share is not that routine's."""
    first = places[0]
    where = cells.name(first.label, report.link_to_finding(first))
    if not first.region:
        return replace(where, text=f"whole program; see {where.text}" if first.label else "whole program")
    return replace(where, text=f"{where.text} and {len(places) - 1} more") if places[1:] else where


def _grid(report: Report, runs: list[str]) -> Table:
    rows: list[list[Inline]] = [
        [
            TextSpan(pattern.title, hint=pattern.signature),
            pattern.device.upper(),
            *(_cell(report, run, pattern.id) for run in runs),
        ]
        for pattern in list_patterns(report.knowledge)
    ]
    return Table(["Pattern", "On", *(report.names[run] for run in runs)], rows)


def _cell(report: Report, run: str, pattern: str) -> TextSpan:
    state = report.snapshots[run].patterns.get(pattern)
    if state is None:
        return TextSpan("–", tone="quiet")
    finding = next(
        each for each in report.findings_by_run[run] if (each.pattern, each.status) == (pattern, state)
    )
    link = (report.link_to_finding(finding) or "#findings") if state == "found" else ""
    text, tone = STATES[state]
    return TextSpan(text, link, tone, hint=finding.evidence[:400])


def _unsettled(report: Report) -> list[Block]:
    titles = defaultdict(list)
    for finding in report.findings:
        if report.snapshots[finding.run].patterns[finding.pattern] == "not_measured":
            titles[finding.remedy].append(finding.title or finding.pattern)
    items = [
        [TextSpan(f"{'; '.join(dict.fromkeys(names))}.", style="strong"), " ", *with_code(remedy)]
        for remedy, names in titles.items()
    ]
    return [Fold(["How to measure the rest"], [Items(items[:MOST_FINDINGS])])] if items else []
