"""The first screen: who wins, whether that can be trusted, where the time goes and what to change."""

from collections import defaultdict

from perfsweep.analysis import quantities
from perfsweep.analysis.breakdown import break_down
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.run import Run
from perfsweep.report import wording
from perfsweep.report.answers import agreement, answer
from perfsweep.report.blocks import Block, Inline, Items, Paragraph, Section, Sentence, Span, note
from perfsweep.report.material import Material
from perfsweep.report.sections import cells
from perfsweep.report.sections.changes import summarise_changes
from perfsweep.report.sections.problems import summarise_problems

MOST_ANSWERS = 3
MOST_CHANGES = 3
MOST_PROFILES = 2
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
        Section("advice", "What to change", _advice(material)),
        Section("trust", "Failures and doubts", summarise_problems(material)),
    ]


def best_changes(material: Material) -> list[Finding]:
    """One for each pattern and place, from the runs worth tuning before any others."""
    featured = {run.id for run in material.featured}
    costly = [finding for finding in material.findings if finding.status == "found" and finding.costs_time]
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in sorted(costly, key=lambda finding: finding.run not in featured):
        distinct.setdefault((finding.pattern, finding.label), finding)
    return list(distinct.values())[:MOST_CHANGES]


def _result(material: Material) -> list[Block]:
    answers = [found for group in material.groups if (found := answer(group))]
    if not answers:
        count = wording.counted(len(material.valid), "run")
        return [
            Paragraph(
                [Span(f"Profiles of {count}.", style="strong"), " Without timed repeats, nothing is ranked."]
            )
        ]
    blocks: list[Block] = []
    for each in answers[:MOST_ANSWERS]:
        headline = Span(each.headline, style="strong")
        if len(answers) == 1:
            return [Paragraph([headline]), *[Paragraph([" ".join(each.details)])] * bool(each.details)]
        blocks.append(Paragraph([f"{each.group}: ", headline]))
    if len(answers) > MOST_ANSWERS:
        more = wording.counted(len(answers) - MOST_ANSWERS, "more problem")
        blocks.append(Paragraph([f"{more}: see ", Span("the setups side by side", "#setups"), "."]))
    return blocks


def _time(material: Material) -> list[Block]:
    profiled = [run for run in material.by_interest if material.hotspots[run.id] or break_down(run)]
    featured = [run for run in profiled if any(run is other for other in material.featured)]
    shown = (featured or profiled[:1])[:MOST_PROFILES]
    if not shown:
        return [note("Not measured: no profile holds times by kernel or routine.")] if material.valid else []
    return [
        Paragraph([f"{material.names[run.id]}: ", *_parts(run), *_hottest(material, run)]) for run in shown
    ]


def _parts(run: Run) -> Sentence:
    breakdown = break_down(run)
    if not breakdown:
        return []
    shares = sorted(((time / breakdown.total, part) for part, time in breakdown.parts.items()), reverse=True)
    words = [f"{quantities.percent(share)} {PART_WORDS[part]}" for share, part in shares if share >= 0.01]
    total = quantities.quantity(breakdown.total, "s") + ("" if breakdown.whole else " of GPU work")
    return [f"of {total}, {wording.listed(words, 5)}. "]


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
    return sentence or ["its counters came without times."]


def _advice(material: Material) -> list[Block]:
    if changes := best_changes(material):
        return [Items([_change(material, finding) for finding in changes], numbered=True)]
    states = defaultdict(set)
    for finding in material.findings:
        states[finding.status].add(finding.pattern)
    if not (states["found"] or states["clear"]):
        return (
            [note("Not known: no pattern could be judged from what was measured.")] if material.valid else []
        )
    unknown = len(states["not_measured"] - states["found"] - states["clear"])
    blind = f"; {unknown} could not be measured" if unknown else ""
    judged = wording.counted(len(states["found"] | states["clear"]), "pattern")
    return [
        Paragraph(
            ["Nothing that costs time was found in the ", Span(judged, "#patterns"), f" judged{blind}."]
        )
    ]


def _change(material: Material, finding: Finding) -> Sentence:
    link = material.link_to_detail(finding.run, finding.region) or "#findings"
    place: Sentence = [" in ", cells.name(finding.label, link)] if finding.label else []
    notes = [
        finding.location,
        material.names[finding.run],
        "" if finding.confidence == "measured" else finding.confidence,
    ]
    gain = finding.gain_at_most
    saves = f": at most {quantities.percent(gain)} of the time to gain" if gain else ""
    return [
        Span(finding.title or finding.pattern, "" if place else link, style="strong"),
        *place,
        f" ({'; '.join(filter(None, notes))}){saves}. {wording.first_sentence(finding.remedy)}",
    ]
