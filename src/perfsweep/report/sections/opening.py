"""The first screen: who wins, whether that can be trusted, where the time goes and what to change."""

from collections import Counter, defaultdict

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.breakdown import break_down
from perfsweep.analysis.hotspots import Hotspot
from perfsweep.collect.run import Run
from perfsweep.report.blocks import Block, Inline, Paragraph, Section, Sentence, Span, note, with_code
from perfsweep.report.headlines import agreement
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.advice import advice
from perfsweep.report.sections.changes import summarise_changes
from perfsweep.report.sections.problems import summarise_problems
from perfsweep.report.sections.roofline import roof_words

MOST_HEADLINES = 3
MOST_PROFILES = 2
MOST_NAMED = 3
#: A kernel or routine below this share of its kind's time is named only if it is the hottest.
LEAST_NAMED_SHARE = 0.1
EXTENT_WORDS = {"run": "", "span": " from the first GPU operation to the last", "gpu": " of GPU work"}
PART_WORDS = {
    "host": "on the host",
    "kernels": "in kernels",
    "copies": "in copies",
    "GPU start-up": "starting the GPU",
    "waiting": "waiting in OpenMP or MPI",
}


def opening(report: Report) -> list[Section]:
    """A failure outranks any advice on tuning."""
    agrees = agreement(report.runs)
    wrong = any(run.status == "wrong_answer" for run in report.runs)
    compared = summarise_changes(report.changes, report.names) if report.changes else []
    verdict = [
        Section("result", "Result", _result(report)),
        Section("change", "Before and after", [Paragraph(sentence) for sentence in compared]),
        Section(
            "answers", "Answers", [Paragraph(with_code(agrees), "bad" if wrong else "")] if agrees else []
        ),
    ]
    tuning = [
        Section("time", "Where the time goes", _time(report)),
        Section("advice", "What to change", advice(report)),
    ]
    trust = Section("trust", "Failures and doubts", summarise_problems(report))
    return (
        [*verdict, trust, *tuning] if any(run.failed for run in report.runs) else [*verdict, *tuning, trust]
    )


def _result(report: Report) -> list[Block]:
    headlines = [found for _, found in report.headlines]
    if len(headlines) == 1:
        (only,) = headlines
        rest = " ".join([*only.details, *only.caveats])
        return [Paragraph([Span(only.sentence, style="strong")]), *[Paragraph([rest])] * bool(rest)]
    counts = Counter(case.scores[0].run.experiment for case in report.cases)
    contests = sorted(report.headlines, key=lambda pair: -min(2, len(pair[0].ranked)))
    blocks: list[Block] = [
        Paragraph(
            [
                f"{each.case if counts[experiment] > 1 else experiment}: ",
                Span(each.sentence, style="strong"),
                *(f" {text}" for text in each.caveats),
            ]
        )
        for case, each in contests[:MOST_HEADLINES]
        for experiment in [case.scores[0].run.experiment]
    ]
    if len(headlines) > MOST_HEADLINES:
        more = phrases.counted(len(headlines) - MOST_HEADLINES, "more case")
        blocks.append(Paragraph(["The report has ", Span(more, "#setups"), "."]))
    return blocks


def _time(report: Report) -> list[Block]:
    profiled = [run for run in report.by_interest if _hottest(report, run) or break_down(run)]
    wanted = {run.id for run in report.featured}
    featured = [run for run in profiled if run.id in wanted]
    shown = (featured or profiled[:1])[:MOST_PROFILES]
    if not shown:
        missing = (
            "Not measured: no profile holds times by kernel or routine. perf, nsys and rocprof give them."
        )
        if any(run.failed and run.profile.regions for run in report.runs):
            missing = "Not shown: only variants that failed were profiled, and their times do not count."
        return [note(missing)] if report.valid else []
    return [
        Paragraph(
            [
                Span(f"{report.names[run.id]}.", style="strong"),
                " ",
                *_parts(run),
                *_hottest(report, run),
            ]
        )
        for run in shown
    ]


def _parts(run: Run) -> Sentence:
    breakdown = break_down(run)
    if not breakdown or len(breakdown.parts) < 2:
        return []
    shares = sorted(((time / breakdown.total, part) for part, time in breakdown.parts.items()), reverse=True)
    words = [f"{quantities.percent(share)} {PART_WORDS[part]}" for share, part in shares if share >= 0.01]
    total = quantities.quantity(breakdown.total, "s") + EXTENT_WORDS[breakdown.extent]
    return [f"Of {total}, {phrases.listed(words, 5)}. "]


def _mostly_on_the_host(run: Run) -> bool:
    breakdown = break_down(run)
    return bool(breakdown and breakdown.parts.get("host", 0) >= breakdown.total / 2)


def _hottest(report: Report, run: Run) -> Sentence:
    """Of a GPU run's kernels, unless more of its time goes to the host."""
    by_kind = defaultdict(list)
    for spot in sorted(report.hotspots[run.id], key=lambda spot: (spot.region.kind, -(spot.share or 0))):
        if spot.share is not None:
            by_kind[spot.region.kind].append(spot)
    if len(by_kind) > 1 and not _mostly_on_the_host(run):
        del by_kind["region"]
    sentence: list[Inline] = []
    for kind, (first, *others) in by_kind.items():
        named = [first, *(spot for spot in others if (spot.share or 0) >= LEAST_NAMED_SHARE)][:MOST_NAMED]
        sentence.append("Kernel time goes to " if kind == "kernel" else "CPU time goes to ")
        for place, spot in enumerate(named, 1):
            sentence += [
                cells.name(spot.region.label, report.link_to_detail(run.id, spot.region.name)),
                f" ({quantities.percent(spot.share)}{_nearest_roof(report, spot) if place == 1 else ''})",
                {0: ". ", 1: " and "}.get(len(named) - place, ", "),
            ]
    return sentence


def _nearest_roof(report: Report, spot: Hotspot) -> str:
    for point in report.snapshots[spot.run.id].points:
        if point.region == spot.region.name and point.share is not None:
            return f", running at {quantities.percent(point.share)} of the {roof_words(point.bound)} roof"
    return ""
