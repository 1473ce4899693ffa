"""Two results folders compared: the verdict, the gate and the page."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.comparison import Change, compare_pairs
from perfsweep.analysis.pairing import pair_variants
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.errors import StoreError
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Page, Paragraph, Picture, Section, TextSpan, plain
from perfsweep.report.edits import describe_edit
from perfsweep.report.pages import write_page
from perfsweep.report.sections import cells
from perfsweep.report.sections import changes as parts
from perfsweep.report.sections.roofline import MOST_CHARTS, roofline_chart
from perfsweep.report.spreadsheet import Cell, write_csv
from perfsweep.report.stored import find_results, load_variants

Pairs = list[tuple[Snapshot, Snapshot]]
MOST_VARIANT_LINES = 30
MOST_DETAIL_LINES = 10
MOST_WHOLE_CHARACTERS = 60


@dataclass(frozen=True)
class Comparison:
    before: Path
    after: Path
    changes: list[Change]
    #: Sentences about the variants that only one side has, and about answers and controls.
    notes: list[str]

    @property
    def folders(self) -> tuple[Path, ...]:
        return find_results(self.before), find_results(self.after)


def compare_folders(before: Path, after: Path, prepare: Callable[[Pairs], Pairs] = list) -> Comparison:
    old, new = load_variants(before), load_variants(after)
    pairs = pair_variants(old, new)
    if not pairs:
        examples = " and ".join(f"'{side[0].id}'" if side else "nothing" for side in (old, new))
        remedy = f"They start with {examples}: compare results of the same experiments."
        raise StoreError(f"has no variant in common with {before}", file=after, remedy=remedy)
    unpaired = []
    for index, (side, variants) in enumerate({"before": old, "after": new}.items()):
        paired = {pair[index].id for pair in pairs}
        if alone := [
            f"{each.id} ({each.status})" if each.failed else each.id
            for each in variants
            if each.id not in paired
        ]:
            unpaired.append(f"Only {side}: {phrases.listed(alone, 6)}.")
    partnered = {later.id for _, later in pairs}
    failing = (each for each in new if each.failed and each.id not in partnered)
    unpaired += [f"{phrases.listed(names)}: {reason}" for reason, names in _by_reason(failing).items()]
    return Comparison(before, after, compare_pairs(prepare(pairs)), unpaired)


def _by_reason(failing: Iterable[Snapshot]) -> dict[str, list[str]]:
    variants = defaultdict(list)
    for variant in failing:
        variants[wording.first_sentences(variant.reason, 300, 3) or variant.status].append(variant.id)
    return variants


def comparison_lines(comparison: Comparison) -> list[str]:
    changes = comparison.changes
    lines = [plain(parts.summarise_changes(changes, {})[0])]
    if len(changes) > 1:
        ran = [each for each in changes if not each.before.status == each.after.status == "skipped"]
        most = max(MOST_VARIANT_LINES, sum(each.outcome == "now fails" for each in ran))
        lines += _capped([parts.describe_change(each, {}) for each in parts.by_urgency(ran)], most)
    details = {
        "Kernels and routines": kernel_lines(changes),
        "Findings": _finding_lines(changes),
        "What differed": _difference_lines(comparison),
    }
    for title, found in details.items():
        lines += [f"{title}:", *_capped(found, MOST_DETAIL_LINES)] if found else []
    return [wording.one_line(wording.printable(line)) for line in (*lines, *comparison.notes)]


def gate(comparison: Comparison, percent: float) -> tuple[bool, str]:
    """Whether it passes, and why. With no interval anywhere it could never fail, so it does not pass."""
    changes = comparison.changes
    if failing := [change for change in parts.by_urgency(changes) if change.regresses(percent)]:
        slower = f"over {percent:g}% slower"
        causes = (
            f"{each.after.id} ({each.after.status if each.after.failed else slower})" for each in failing
        )
        return False, f"Regression: {phrases.listed(causes, 6)}."
    if unsettled := [change.after.id for change in changes if change.is_unsettled(percent)]:
        doubt = f"{phrases.listed(unsettled, 6)} may be over {percent:g}% slower"
        step = "More repeats or a control would tell."
        return False, f"Not settled: {doubt}, but noise or drift could explain it. {step}"
    judged = [each for each in changes if each.outcome in ("faster", "slower", "no measurable difference")]
    if not judged:
        return (
            False,
            "No regression can be ruled out: no variant has an interval. Set `repeats` to 5 on both sides.",
        )
    sentences = [f"No regression beyond {percent:g}% in {phrases.counted(len(judged), 'variant')}."]
    widest = max(each.measure.slowdown.high or 0 for each in judged if each.measure)
    if widest > 1 + percent / 100:
        sentences.append(f"The intervals leave room for one of up to {quantities.percent(widest - 1)}.")
    if len(judged) < len(changes):
        sentences.append(f"{len(changes) - len(judged)} more could not be judged.")
    return True, " ".join(sentences)


def write_comparison(comparison: Comparison, folder: Path) -> None:
    changes = comparison.changes
    summary = [*parts.summarise_changes(changes, {}, "#variants"), *([each] for each in comparison.notes)]
    differed = _difference_lines(comparison) or ["Nothing that was recorded."]
    opening = [
        Section("result", "Result", [Paragraph(sentence) for sentence in summary]),
        Section("moved", "Kernels", _first_lines(kernel_lines(changes), 3, "#kernels")),
        Section("diagnosis", "Findings", _first_lines(_finding_lines(changes), 3, "#findings")),
        Section("differed", "What differed", _first_lines(differed, 5, "#differences")),
    ]
    differences = parts.difference_blocks(changes, comparison.folders)
    sections = [
        Section("variants", "Variants", parts.variant_blocks(changes, "compared")),
        Section("kernels", "Kernels and routines", parts.kernel_blocks(changes), "profile both sides."),
        Section("findings", "Findings that changed", parts.finding_blocks(changes)),
        Section("roofline", "Roofline", _rooflines(changes), "count flops and bytes on both sides."),
        Section("differences", "Source, flags, versions and hardware", differences),
    ]
    write_csv(folder / "comparison.csv", [row for change in changes for row in _rows(change)])
    write_page(
        Page("Before and after", f"From {comparison.before} to {comparison.after}", opening, sections),
        folder,
        "comparison",
    )


def _first_lines(lines: list[str], most: int, link: str) -> list[Block]:
    blocks: list[Block] = [Paragraph([line]) for line in lines[:most]]
    if len(lines) > most:
        blocks.append(Paragraph(["And ", TextSpan(f"{len(lines) - most:,} more", link), "."], "quiet"))
    return blocks


def _capped(lines: list[str], most: int) -> list[str]:
    rest = [f"and {len(lines) - most:,} more; -o DIR writes them all"] if len(lines) > most else []
    return [f"  {line}" for line in (*lines[:most], *rest)]


def kernel_lines(changes: list[Change]) -> list[str]:
    lines = []
    for change in changes:
        for kernel in change.kernels:
            # Without an interval, only a change beyond any likely noise is worth a line.
            ratio = kernel.ratio
            if ratio and not (ratio.excludes(1) or (ratio.low is None and abs(ratio.value - 1) > 0.1)):
                continue
            times = " to ".join(
                quantities.quantity(side.time, "s") if side else "none"
                for side in (kernel.before, kernel.after)
            )
            size = f", {parts.describe_ratio(ratio)}" if ratio else ""
            name = cells.routine(kernel.timing.label, kernel.includes).text
            lines.append(
                (
                    kernel.seconds,
                    f"{name}{_whose(change, changes)}: {times}{size}.",
                )
            )
    return [line for _, line in sorted(lines, key=lambda pair: -abs(pair[0]))]


def _finding_lines(changes: list[Change]) -> list[str]:
    return [
        f"{each.what.capitalize()}: {each.finding.title or each.finding.pattern}"
        + (f" in {wording.shortened(each.finding.label, 60)}" if each.finding.label else "")
        + _whose(change, changes)
        + (f", from {parts.describe_gain(each)} of the run to gain." if each.earlier else ".")
        for change in changes
        for each in change.findings
    ]


def _whose(change: Change, changes: list[Change]) -> str:
    return f" ({change.after.id})" if len(changes) > 1 else ""


def _difference_lines(comparison: Comparison) -> list[str]:
    changes, folders = comparison.changes, comparison.folders
    edits = (entry for change in changes for entry in change.edits.items())
    differences = (entry for change in changes for entry in change.differences.items())
    lines = [f"{name}: {describe_edit(*keys, folders)}" for name, keys in edits]
    lines += [f"{name}: {_word_change(*texts)}" for name, texts in differences]
    return list(dict.fromkeys(lines))


def _word_change(before: str, after: str) -> str:
    """Of long flags and commands, only the words that differ."""
    if max(len(before), len(after)) > MOST_WHOLE_CHARACTERS:
        old, new = before.split(), after.split()
        edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
        before = " ".join(word for _, start, end, _, _ in edits for word in old[start:end])
        after = " ".join(word for _, _, _, start, end in edits for word in new[start:end])
        if bool(before) != bool(after):
            return ("without " if before else "with ") + wording.shortened(before or after, 180)
    return " -> ".join(wording.shortened(text, 90) or "(none)" for text in (before, after))


def _rooflines(changes: list[Change]) -> list[Block]:
    return [
        Picture(
            roofline_chart(f"{change.after.id} compared", [change.after], [change], {}),
            f"{change.after.id}: the later points and roofs, with an arrow wherever a point moved.",
        )
        for change in [change for change in parts.by_urgency(changes) if change.moves][: 2 * MOST_CHARTS]
    ]


def _rows(change: Change) -> list[dict[str, Cell]]:
    measure = change.measure
    entries: list[tuple[Cell, ...]] = [
        ("variant", "", measure.name, measure.unit, measure.before, measure.after)
        if measure
        else ("variant", *[None] * 5),
        *(
            (
                each.timing.kind,
                each.timing.label,
                "time",
                "s",
                *(side.time if side else None for side in (each.before, each.after)),
            )
            for each in change.kernels
        ),
    ]
    slowdowns = [measure.slowdown if measure else None, *(kernel.ratio for kernel in change.kernels)]
    ratios = [measure.ratio if measure else None, *slowdowns[1:]]
    verdicts = [change.outcome, *map(parts.kernel_verdict, change.kernels)]
    return [
        {"run": change.after.id, "run_before": change.before.id}
        | dict(zip(("kind", "label", "measure", "unit", "before", "after"), entry, strict=True))
        | {
            "ratio": ratio.value if ratio else None,
            "ratio_low": ratio.low if ratio else None,
            "ratio_high": ratio.high if ratio else None,
            "verdict": verdict,
            "change": own.value - 1 if own else None,
            "reason": change.after.reason if change.after.failed else "",
        }
        for entry, ratio, own, verdict in zip(entries, slowdowns, ratios, verdicts, strict=True)
    ]
