"""Before and after, for two experiments of a study and for two results folders alike."""

from collections import Counter, defaultdict

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.comparison import Change, FindingChange, Outcome, judge
from perfsweep.analysis.kernel_changes import KernelChange
from perfsweep.analysis.statistics import Estimate
from perfsweep.report import wording
from perfsweep.report.blocks import (
    Block,
    Fold,
    Heading,
    Inline,
    Picture,
    Sentence,
    Span,
    Tone,
    first_few,
    note,
)
from perfsweep.report.charts.chart import Chart
from perfsweep.report.sections import cells

MOST_BARS = 24
MOST_SENTENCES = 3
MOST_KERNELS_PER_VARIANT = 20
MOST_KERNEL_TABLES = 60
MOST_OPEN = 4
TONES: dict[str, Tone] = {
    "slower": "bad",
    "now fails": "bad",
    "came": "bad",
    "grew": "bad",
    "shrank": "good",
    "faster": "good",
    "now works": "good",
    "went": "good",
}
KIND_WORDS = {"kernel": "kernel", "transfer": "copies", "region": "host"}
TALLY_WORDS = {
    "now fails": "newly failing",
    "now works": "newly working",
    "no interval": "without an interval",
    "no measurable difference": "with no measurable difference",
}
#: The order in which outcomes matter.
URGENCY: list[Outcome] = [
    "now fails",
    "slower",
    "faster",
    "now works",
    "no interval",
    "no measurable difference",
    "not compared",
]


def summarise_changes(changes: list[Change], names: dict[str, str]) -> list[Sentence]:
    """A headline, then a sentence for each of the changes that matter most."""
    counts = Counter(change.outcome for change in changes)
    if len(changes) == 1:
        return [[Span(describe_change(changes[0], names), style="strong")]]
    if (
        not counts.keys() - {"no measurable difference", "not compared"}
        and counts["no measurable difference"]
    ):
        same = phrases.counted(counts["no measurable difference"], "variant")
        rest = f" {counts['not compared']} could not be compared." if counts["not compared"] else ""
        return [[Span(f"No measurable difference in {same}.", style="strong"), rest]]
    tally = ", ".join(f"{counts[each]} {TALLY_WORDS.get(each, each)}" for each in URGENCY if counts[each])
    notable = [change for change in by_urgency(changes) if change.outcome in URGENCY[:5]]
    return [
        [Span(f"Of {len(changes)} variants: {tally}.", style="strong")],
        *([describe_change(each, names)] for each in notable[:MOST_SENTENCES]),
    ]


def describe_change(change: Change, names: dict[str, str]) -> str:
    """`names` holds the ids that have a shorter name."""
    name, measure = names.get(change.after.id, change.after.id), change.measure
    if change.outcome == "now fails":
        reason = wording.first_sentences(change.after.reason, 240)
        return f"{name} was ok and is now {change.after.status}. {reason}".strip()
    if change.outcome == "now works":
        return f"{name} was {change.before.status} and is now ok."
    if not measure:
        return f"{name} cannot be compared: {_why_not(change)}."
    before, after = (quantities.quantity(value, measure.unit) for value in (measure.before, measure.after))
    size = describe_ratio(measure.slowdown)
    verbs = {"no interval": "changed", "no measurable difference": "shows no measurable difference"}
    verb = verbs.get(change.outcome, f"is {change.outcome}")
    timed = measure.slowdown.caveat or "The change is from a control." * (
        measure.slowdown.timed == "with a control"
    )
    return f"{name} {verb}: {size}; {measure.name} from {before} to {after}. {timed}".strip()


def describe_ratio(slowdown: Estimate) -> str:
    return f"{quantities.change(slowdown.value)} ({_interval(slowdown) or 'measured once, so no interval'})"


def describe_gain(change: FindingChange) -> str:
    gains = (each.gain_at_most for each in (change.earlier, change.finding) if each)
    return " to ".join(quantities.percent(gain) for gain in gains if gain is not None)


def kernel_verdict(kernel: KernelChange) -> str:
    return judge(kernel.ratio) if kernel.ratio else "only before" if kernel.before else "only after"


def variant_blocks(changes: list[Change], subject: str) -> list[Block]:
    measured = [(each, each.measure) for each in by_urgency(changes) if each.measure][:MOST_BARS]
    data = [_bar(each.after.id, measure.slowdown) for each, measure in measured]
    blocks: list[Block] = []
    if data:
        blocks.append(Picture(Chart("changes", subject, data), "Each variant's change, with its interval."))
    columns: list[Inline] = [
        "Variant",
        "Compared with",
        "By",
        "Before",
        "After",
        "Change",
        "Interval",
        "Verdict",
        "Note",
    ]
    blocks += cells.table(columns, [_variant_row(change) for change in changes])
    return [*blocks, note("The 95% intervals hold for all variants together. A positive change is slower.")]


def kernel_blocks(changes: list[Change]) -> list[Block]:
    profiled = [change for change in by_urgency(changes) if change.kernels]
    columns: list[Inline] = ["Name", "Kind", "Before", "After", "Calls", "Change", "Interval", "Verdict"]
    folds: list[Block] = [
        Fold(
            [change.after.id],
            cells.table(
                columns, [_kernel_row(kernel) for kernel in change.kernels[:MOST_KERNELS_PER_VARIANT]]
            ),
            open=place < MOST_OPEN,
        )
        for place, change in enumerate(profiled[:MOST_KERNEL_TABLES])
    ]
    folds = first_few(folds, "variants")
    if len(profiled) > MOST_KERNEL_TABLES:
        folds.append(note(f"The {MOST_KERNEL_TABLES} variants that changed most, of {len(profiled):,}."))
    caveat = (
        "Each side is one profiled run. Intervals allow for the spread of its calls, and for 2% between runs."
    )
    return [*folds, note(caveat)] if folds else []


def finding_blocks(changes: list[Change]) -> list[Block]:
    rows: list[list[Inline]] = [
        [
            outcome_cell(each.what),
            each.finding.title or each.finding.pattern,
            cells.name(each.finding.label),
            change.after.id,
            describe_gain(each),
            each.finding.evidence,
        ]
        for change in changes
        for each in change.findings
    ]
    return cells.table(
        ["Change", "Finding", "Where", "Variant", "Gain at most", "Evidence"],
        rows,
        1000,
        "Each side's findings.json",
    )


def difference_blocks(changes: list[Change]) -> list[Block]:
    alike = defaultdict(list)
    for change in changes:
        for name, (before, after) in change.differences.items():
            alike[name, before, after].append(change.after.id)
    rows: list[list[Inline]] = [
        [
            name,
            *(Span(text[:600] or "(none)", style="code") for text in (before, after)),
            _who(runs, len(changes)),
        ]
        for (name, before, after), runs in alike.items()
    ]
    return cells.table(["What", "Before", "After", "Variants"], rows, 300, "Each side's snapshot.json")


def change_blocks(changes: list[Change]) -> list[Block]:
    """All of the above under headings, for a study's own report."""
    if not changes:
        return []
    parts = {
        "Kernels and routines": kernel_blocks(changes),
        "Findings that changed": finding_blocks(changes),
        "What differed": difference_blocks(changes),
    }
    titled = [block for title, blocks in parts.items() if blocks for block in (Heading(title), *blocks)]
    return [*variant_blocks(changes, "experiments"), *titled]


def outcome_cell(outcome: str) -> Span:
    return Span(outcome, tone=TONES.get(outcome, "quiet"))


def _who(runs: list[str], total: int) -> str:
    return "all" if len(runs) == total else runs[0] if len(runs) == 1 else f"{len(runs)} of {total}"


def by_urgency(changes: list[Change]) -> list[Change]:
    def size(change: Change) -> float:
        return (
            max(change.measure.slowdown.value, 1 / change.measure.slowdown.value) if change.measure else 1.0
        )

    return sorted(changes, key=lambda change: (URGENCY.index(change.outcome), -size(change)))


def _why_not(change: Change) -> str:
    if change.before.status == change.after.status == "ok":
        return "the two sides have no measure in common"
    return f"{change.before.status} before, {change.after.status} after"


def _interval(slowdown: Estimate) -> str:
    if slowdown.low is None or slowdown.high is None:
        return ""
    return f"{quantities.change(slowdown.low)} to {quantities.change(slowdown.high)}"


def _bar(name: str, slowdown: Estimate) -> dict[str, str | float | None]:
    return {
        "name": name,
        "ratio": slowdown.value,
        "low": slowdown.low,
        "high": slowdown.high,
        "verdict": judge(slowdown),
    }


def _change_cells(slowdown: Estimate | None) -> list[Inline]:
    if not slowdown:
        return ["", ""]
    change = Span(quantities.change(slowdown.value), value=slowdown.value)
    return [change, Span(_interval(slowdown), tone="quiet", value=slowdown.low)]


def _variant_row(change: Change) -> list[Inline]:
    measure = change.measure
    values = (
        [cells.amount(measure.before, measure.unit), cells.amount(measure.after, measure.unit)]
        if measure
        else ["", ""]
    )
    return [
        change.after.id,
        change.before.id if change.before.id != change.after.id else "",
        measure.name if measure else "",
        *values,
        *_change_cells(measure.slowdown if measure else None),
        outcome_cell(change.outcome),
        measure.slowdown.caveat if measure else _why_not(change),
    ]


def _kernel_row(kernel: KernelChange) -> list[Inline]:
    sides = [side for side in (kernel.before, kernel.after) if side]
    calls = dict.fromkeys(quantities.quantity(side.calls, "count") for side in sides if side.calls)
    return [
        cells.name(kernel.timing.label),
        KIND_WORDS[kernel.timing.kind],
        *(cells.amount(side.time, "s") if side else "" for side in (kernel.before, kernel.after)),
        Span(" to ".join(calls), value=kernel.timing.calls),
        *_change_cells(kernel.ratio),
        outcome_cell(kernel_verdict(kernel)),
    ]
