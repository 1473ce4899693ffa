"""Table cells that read well and sort by their number."""

import math

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.statistics import Estimate
from perfsweep.collect.run import Run
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Inline, Table, TextSpan, note

NAME_CHARACTERS = 60


def amount(value: float | None, unit: str = "") -> Inline:
    if value is None:
        return ""
    return TextSpan(quantities.quantity(value, unit), value=value if math.isfinite(value) else None)


def multiple(estimate: Estimate | None) -> Inline:
    return TextSpan(quantities.multiple(estimate.value), value=estimate.value) if estimate else ""


def speedup_title(runs: list[Run]) -> str:
    figures = {run.rank_by for run in runs}
    if len(figures) > 1:
        return "Speed-up by each case's measure"
    return "Speed-up" + "".join(f" by {figure}" for figure in figures if figure)


def interval(estimate: Estimate | None, unit: str = "") -> Inline:
    if estimate is None or estimate.low is None:
        return ""
    return TextSpan(quantities.interval(estimate, unit), tone="quiet", value=estimate.low)


def name(text: str, link: str = "") -> TextSpan:
    """A kernel's name can run to a thousand characters."""
    short = wording.shortened(text, NAME_CHARACTERS)
    return TextSpan(short, link, hint="" if short == text else wording.shortened(text, 200))


def routine(label: str, included: list[str]) -> TextSpan:
    """Of a routine whose time includes that of others."""
    if not included:
        return name(label)
    text = f"{name(label).text} with {phrases.counted(len(included), 'routine')} that it calls"
    return TextSpan(text, hint=phrases.listed(included, 12))


def table(
    columns: list[Inline], rows: list[list[Inline]], most: int | None = None, rest: str = ""
) -> list[Block]:
    """Without empty columns, and nothing without rows. Past `most` rows, it points to the file `rest`."""
    blocks: list[Block] = [Table(columns, rows[:most]).without_empty_columns()] if rows else []
    if most is not None and len(rows) > most:
        blocks.append(note(f"The first {most:,} of {len(rows):,} rows. {rest} has them all."))
    return blocks
