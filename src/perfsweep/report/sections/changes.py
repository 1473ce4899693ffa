"""Before and after, for two experiments of a study and for two results folders alike."""

from collections import Counter, defaultdict
from pathlib import Path

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.comparison import Change, FindingChange, Measure, Outcome, judge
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
    TextSpan,
    Tone,
    first_few,
    note,
)
from perfsweep.report.charts.chart import Chart
from perfsweep.report.edits import describe_edit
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


def summarise_changes(changes: list[Change], names: dict[str, str], table: str = "") -> list[Sentence]:
    """A headline, then a sentence for each of the changes that matter most. `table` links to all."""
    counts = Counter(change.outcome for change in changes)
    if len(changes) == 1:
        return [[TextSpan(describe_change(changes[0], names), style="strong")]]
    if (
        not counts.keys() - {"no measurable difference", "not compared"}
        and counts["no measurable difference"]
    ):
        same = phrases.counted(counts["no measurable difference"], "variant")
        rest = f" {counts['not compared']} could not be compared." if counts["not compared"] else ""
        return [[TextSpan(f"No measurable difference in {same}.", style="strong"), rest]]
    tally = ", ".join(f"{counts[each]} {TALLY_WORDS.get(each, each)}" for each in URGENCY if counts[each])
    notable = [change for change in by_urgency(changes) if change.outcome in URGENCY[:5]]
    sentences: list[Sentence] = [
        [TextSpan(f"Of {len(changes)} variants: {tally}.", style="strong")],
        *([describe_change(each, names)] for each in notable[:MOST_SENTENCES]),
    ]
    if others := notable[MOST_SENTENCES:]:
        causes = ", with the cause of each failure" if others[0].outcome == "now fails" else ""
        sentences.append([TextSpan("The table", table), f" has {len(others):,} more{causes}."])
    return sentences


def describe_change(change: Change, names: dict[str, str]) -> str:
    """`names` holds the ids that have a shorter name."""
    name, measure = names.get(change.after.id, change.after.id), change.measure
    reason = wording.first_sentences(change.after.reason, 300, 3)
    if change.outcome == "now fails":
        return f"{name} was ok and is now {change.after.status}. {reason}".strip()
    if change.outcome == "now works":
        return f"{name} was {change.before.status} and is now ok."
    if not measure:
        cause = reason if change.after.failed else ""
        return f"{name} cannot be compared: {_why_not(change)}. {cause}".strip()
    before, after = (quantities.quantity(value, measure.unit) for value in (measure.before, measure.after))
    size = describe_ratio(measure.ratio)
    verbs = {"no interval": "changed", "no measurable difference": "shows no measurable difference"}
    verb = verbs.get(change.outcome, f"is {change.outcome}")
    return f"{name} {verb}: {size}; {measure.name} from {before} to {after}. {_timing(measure)}".strip()


def _timing(measure: Measure) -> str:
    """How the two values were taken, where that needs saying."""
    shown, medians = (
        [quantities.quantity(value, measure.unit) for value in values]
        for values in ((measure.before, measure.after), measure.medians or (measure.before, measure.after))
    )
    sentences = []
    if measure.slowdown.timed == "with a control":
        sentences.append("These values are from a control, which ran both side by side.")
    elif shown != medians:
        sentences.append("These values leave out the rounds' disturbances.")
    if shown != medians:
        sentences.append(f"The medians of their own repeats are {medians[0]} and {medians[1]}.")
    return " ".join([*sentences, measure.slowdown.caveat]).strip()


def describe_ratio(ratio: Estimate) -> str:
    return f"{quantities.change(ratio.value)} ({_interval(ratio) or 'measured once, so no interval'})"


def describe_gain(change: FindingChange) -> str:
    gains = (each.gain_at_most for each in (change.earlier, change.finding) if each)
    return " to ".join(quantities.percent(gain) for gain in gains if gain is not None)


def kernel_verdict(kernel: KernelChange) -> str:
    return judge(kernel.ratio) if kernel.ratio else "only before" if kernel.before else "only after"


def variant_blocks(changes: list[Change], subject: str) -> list[Block]:
    measured = [(each, each.measure) for each in by_urgency(changes) if each.measure][:MOST_BARS]
    data = [_bar(each.after.id, measure) for each, measure in measured]
    blocks: list[Block] = []
    if data:
        labels = {"measure": phrases.listed(measure.name for _, measure in measured)}
        blocks.append(
            Picture(Chart("changes", subject, data, labels), "Each variant's change, with its interval.")
        )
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
    return [*blocks, note("The 95% intervals hold for all variants together.")]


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


def difference_blocks(changes: list[Change], folders: tuple[Path, ...]) -> list[Block]:
    """`folders` are the results folders, whose stores tell which files were edited."""
    alike = defaultdict(list)
    for change in changes:
        for name, keys in change.edits.items():
            alike[name, "as it was", describe_edit(*keys, folders)].append(change.after.id)
        for name, (before, after) in change.differences.items():
            alike[name, before, after].append(change.after.id)
    rows: list[list[Inline]] = [
        [
            name,
            *(TextSpan(text[:600] or "(none)", style="code") for text in (before, after)),
            _who(runs, len(changes)),
        ]
        for (name, before, after), runs in alike.items()
    ]
    return cells.table(["What", "Before", "After", "Variants"], rows, 300, "Each side's snapshot.json")


def change_blocks(changes: list[Change], folder: Path) -> list[Block]:
    """All of the above under headings, for a study's own report."""
    if not changes:
        return []
    parts = {
        "Kernels and routines": kernel_blocks(changes),
        "Findings that changed": finding_blocks(changes),
        "What differed": difference_blocks(changes, (folder,)),
    }
    titled = [block for title, blocks in parts.items() if blocks for block in (Heading(title), *blocks)]
    return [*variant_blocks(changes, "experiments"), *titled]


def outcome_cell(outcome: str) -> TextSpan:
    return TextSpan(outcome, tone=TONES.get(outcome, "quiet"))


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


def _interval(ratio: Estimate) -> str:
    if ratio.low is None or ratio.high is None:
        return ""
    return f"{quantities.change(ratio.low)} to {quantities.change(ratio.high)}"


def _bar(name: str, measure: Measure) -> dict[str, str | float | None]:
    ratio, verdict = measure.ratio, judge(measure.slowdown)
    return {"name": name, "ratio": ratio.value, "low": ratio.low, "high": ratio.high, "verdict": verdict}


def _change_cells(ratio: Estimate | None) -> list[Inline]:
    if not ratio:
        return ["", ""]
    change = TextSpan(quantities.change(ratio.value), value=ratio.value)
    return [change, TextSpan(_interval(ratio), tone="quiet", value=ratio.low)]


def _note(change: Change) -> str:
    if change.measure:
        return _timing(change.measure)
    return f"{_why_not(change)}. {change.after.reason[:2000] if change.after.failed else ''}".strip()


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
        *_change_cells(measure.ratio if measure else None),
        outcome_cell(change.outcome),
        _note(change),
    ]


def _kernel_row(kernel: KernelChange) -> list[Inline]:
    sides = [side for side in (kernel.before, kernel.after) if side]
    calls = dict.fromkeys(quantities.quantity(side.calls, "count") for side in sides if side.calls)
    return [
        cells.routine(kernel.timing.label, kernel.includes),
        KIND_WORDS[kernel.timing.kind],
        *(cells.amount(side.time, "s") if side else "" for side in (kernel.before, kernel.after)),
        TextSpan(" to ".join(calls), value=kernel.timing.calls),
        *_change_cells(kernel.ratio),
        outcome_cell(kernel_verdict(kernel)),
    ]
