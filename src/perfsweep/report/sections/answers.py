"""How each answer differs from its reference: from step to step, and from place to place."""

import math
from collections import defaultdict

from perfsweep import phrases
from perfsweep.collect.run import Run
from perfsweep.fields.evidence import DifferenceMap, Evidence
from perfsweep.report.blocks import Block, Heading, Inline, Items, Paragraph, Picture, Section, TextSpan, note
from perfsweep.report.charts.chart import Chart
from perfsweep.report.report import Report
from perfsweep.report.sections import cells

#: Each chart takes a third of a second to draw.
MOST_WRONG = 6
MOST_RIGHT = 2
MOST_NOTES = 20
COLUMNS: list[Inline] = ["Variant", "Variable", "Outcome", "Largest error", "In step", "Tolerance there"]


def answers_section(report: Report) -> Section:
    found = [(run, evidence) for run in report.runs for evidence in run.answer.evidence]
    wrong = [pair for pair in found if pair[1].first_failure]
    right = sorted((pair for pair in found if not pair[1].first_failure), key=lambda pair: -_share(pair[1]))
    rows = [_row(report, *pair) for pair in (*wrong, *right)]
    blocks = [*_notes(report), *cells.table(COLUMNS, rows, 200, "summary.csv")]
    if rows:
        blocks.append(
            note("Each row is a check's first variable to fail, or else the one nearest to failing.")
        )
    for run, evidence in (*wrong[:MOST_WRONG], *right[:MOST_RIGHT]):
        if pictures := _pictures(run, evidence):
            reason = [Paragraph([run.reason])] if evidence.first_failure else []
            blocks += [Heading(f"{report.names[run.id]}: {_variable(evidence)}"), *reason, *pictures]
    return Section("differences", "Differences in the answers", blocks)


def _notes(report: Report) -> list[Block]:
    runs = defaultdict(list)
    for run in report.runs:
        for text in run.answer.notes:
            runs[text].append(report.names[run.id])
    items: list[list[Inline]] = [
        [text, TextSpan(f" ({phrases.listed(names)})", tone="quiet")] for text, names in runs.items()
    ]
    return [Items(items[:MOST_NOTES])] if items else []


def _variable(evidence: Evidence) -> str:
    return f"{evidence.variable} in {evidence.source}" if evidence.source else evidence.variable


def _share(evidence: Evidence) -> float:
    pairs = zip(evidence.errors, evidence.tolerances, strict=True)
    return max((error / allowed for error, allowed in pairs if 0 < allowed < math.inf), default=0)


def _number(value: float, infinite: str) -> Inline:
    if math.isfinite(value):
        return TextSpan(f"{value:.3g}", value=value)
    return infinite if math.isinf(value) else ""


def _row(report: Report, run: Run, evidence: Evidence) -> list[Inline]:
    steps = list(zip(evidence.errors, evidence.steps, evidence.tolerances, strict=True))
    judged = [each for each in steps if not math.isinf(each[2])]
    error, step, allowed = max(
        [each for each in judged if each[0] and not each[0] <= each[2]] or judged or steps
    )
    has_steps = len(steps) > 1
    if evidence.first_failure:
        outcome = TextSpan(f"fails from step {evidence.first_failure}" if has_steps else "fails", tone="bad")
    else:
        outcome = TextSpan("within its tolerance")
    return [
        report.names[run.id],
        cells.name(_variable(evidence)),
        outcome,
        _number(error, "a number against none"),
        TextSpan(str(step), value=step) if has_steps else "",
        _number(allowed, "not judged"),
    ]


def _pictures(run: Run, evidence: Evidence) -> list[Block]:
    subject, pictures = f"{run.id} {_variable(evidence)}", []
    if len(evidence.steps) > 1:
        rows = [
            {"step": step, "error": error, "tolerance": None if math.isnan(allowed) else allowed}
            for step, error, allowed in zip(evidence.steps, evidence.errors, evidence.tolerances, strict=True)
        ]
        labels = {"variable": evidence.variable, "first_failure": str(evidence.first_failure or "")}
        caption = "The largest error in each step, and the tolerance at the same point."
        pictures.append(Picture(Chart("growth", subject, rows, labels), caption))
    if evidence.map:
        pictures.append(_map(subject, evidence.variable, evidence.map))
    return [*pictures]


def _map(subject: str, variable: str, plane: DifferenceMap) -> Picture:
    """Its rows are the cells that differ, each at its first point."""
    rows = [
        {"row": row * plane.strides[0] + 1, "column": column * plane.strides[1] + 1, "error": error}
        for row, errors in enumerate(plane.cells)
        for column, error in enumerate(errors)
        if error
    ]
    labels = {"variable": variable}
    for name, axis, size, stride in zip(
        ("row", "column"), plane.axes, plane.shape, plane.strides, strict=True
    ):
        labels |= {name: axis, f"{name}s": str(size), f"{name}_stride": str(stride)}
    where = f" in {plane.where}" if plane.where else ""
    caption = f"Where it differs{where}. White is equal."
    if plane.strides != (1, 1):
        caption += f" A cell shows the largest of {plane.strides[1]} × {plane.strides[0]} points."
    return Picture(Chart("map", subject, rows, labels), caption)
