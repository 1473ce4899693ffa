"""The first screen: who wins, whether that can be trusted, where the time goes and what to change."""

from collections import defaultdict

from perfsweep.analysis import quantities
from perfsweep.analysis.breakdown import break_down
from perfsweep.analysis.run import Run
from perfsweep.report import wording
from perfsweep.report.answers import agreement, answer
from perfsweep.report.blocks import Block, Inline, Paragraph, Section, Sentence, Span, note
from perfsweep.report.material import Material
from perfsweep.report.sections import cells
from perfsweep.report.sections.advice import advice
from perfsweep.report.sections.changes import summarise_changes
from perfsweep.report.sections.problems import summarise_problems

MOST_ANSWERS = 3
MOST_PROFILES = 2
EXTENT_WORDS = {"run": "", "span": " from the first GPU operation to the last", "gpu": " of GPU work"}
PART_WORDS = {
    "host": "on the host",
    "kernels": "in kernels",
    "copies": "in copies",
    "GPU start-up": "starting the GPU",
    "waiting": "waiting in OpenMP or MPI",
}


def opening(material: Material) -> list[Section]:
    agrees = agreement(material.runs)
    wrong = any(run.status == "wrong_answer" for run in material.runs)
    compared = summarise_changes(material.changes) if material.changes else []
    return [
        Section("result", "Result", _result(material)),
        Section("change", "Before and after", [Paragraph(sentence) for sentence in compared]),
        Section("answers", "Answers", [Paragraph([agrees], "bad" if wrong else "")] if agrees else []),
        Section("time", "Where the time goes", _time(material)),
        Section("advice", "What to change", advice(material)),
        Section("trust", "Failures and doubts", summarise_problems(material)),
    ]


def _result(material: Material) -> list[Block]:
    answers = [found for group in material.groups if (found := answer(group))]
    if not answers:
        count = wording.counted(len(material.valid), "run")
        return [
            Paragraph(
                [Span(f"{count} imported.", style="strong"), " Without timed repeats, nothing is ranked."]
            )
        ]
    blocks: list[Block] = []
    for each in answers[:MOST_ANSWERS]:
        headline = Span(each.headline, style="strong")
        if len(answers) == 1:
            return [Paragraph([headline]), *[Paragraph([" ".join(each.details)])] * bool(each.details)]
        blocks.append(Paragraph([f"{each.group}: ", headline]))
    if len(answers) > MOST_ANSWERS:
        more = wording.counted(len(answers) - MOST_ANSWERS, "more case")
        blocks.append(Paragraph([f"{more}: see ", Span("the setups side by side", "#setups"), "."]))
    return blocks


def _time(material: Material) -> list[Block]:
    profiled = [run for run in material.by_interest if _hottest(material, run) or break_down(run)]
    featured = [run for run in profiled if any(run is other for other in material.featured)]
    shown = (featured or profiled[:1])[:MOST_PROFILES]
    if not shown:
        return [note("Not measured: no profile holds times by kernel or routine.")] if material.valid else []
    return [
        Paragraph(
            [Span(f"{material.names[run.id]}.", style="strong"), " ", *_parts(run), *_hottest(material, run)]
        )
        for run in shown
    ]


def _parts(run: Run) -> Sentence:
    breakdown = break_down(run)
    if not breakdown:
        return []
    shares = sorted(((time / breakdown.total, part) for part, time in breakdown.parts.items()), reverse=True)
    words = [f"{quantities.percent(share)} {PART_WORDS[part]}" for share, part in shares if share >= 0.01]
    total = quantities.quantity(breakdown.total, "s") + EXTENT_WORDS[breakdown.extent]
    return [f"Of {total}, {wording.listed(words, 5)}. "]


def _hottest(material: Material, run: Run) -> Sentence:
    by_kind = defaultdict(list)
    for spot in material.hotspots[run.id]:
        by_kind[spot.region.kind].append(spot)
    sentence: list[Inline] = []
    for kind, (spot, *_) in by_kind.items():
        noun, whole = ("kernel", "kernel time") if kind == "kernel" else ("host routine", "host time")
        link = material.link_to_detail(run.id, spot.region.name)
        if spot.share is not None:
            share = quantities.percent(spot.share)
            sentence += [
                f"The hottest {noun} is ",
                cells.name(spot.region.label, link),
                f" ({share} of {whole}). ",
            ]
    return sentence
