"""The changes worth most."""

from perfsweep import phrases
from perfsweep.analysis.breakdown import break_down
from perfsweep.analysis.findings import Finding, joint_gain
from perfsweep.analysis.quantities import percent
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Inline, Items, Paragraph, Sentence, TextSpan, note, with_code
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.order import promises_more, why_later
from perfsweep.report.sections.remedies import measured, tried_in_vain

#: A time loop with this share of the run needs no share of its own.
MOST_OF_THE_RUN = 0.9


def advice(report: Report) -> list[Block]:
    if changes := report.best_changes:
        sentences = [
            [*_sentence(report, findings), _why_later(report, findings, changes[:place])]
            for place, findings in enumerate(changes)
        ]
        items = Items(sentences, numbered=True)
        costly = {each.pattern for each in report.findings if each.status == "found" and each.costs_time}
        costly -= {each.pattern for each in report.refuted} - {findings[0].pattern for findings in changes}
        if len(costly) == len(changes):
            return [items]
        rest = TextSpan(phrases.counted(len(costly) - len(changes), "more pattern"), "#findings")
        return [
            items,
            Paragraph(
                ["Also found, with less to gain, less certain or in slower variants: ", rest, "."], "quiet"
            ),
        ]
    if report.refuted:
        return []
    judged = {finding.pattern for finding in report.findings if finding.status != "not_measured"}
    if not judged:
        return [note("Not known: what was measured settles no pattern.")] if report.valid else []
    unknown = {finding.pattern for finding in report.findings} - judged
    patterns = TextSpan(phrases.counted(len(judged), "pattern"), "#patterns")
    blind = f" That says nothing of the {len(unknown)} that could not be measured." if unknown else ""
    return [Paragraph(["Nothing was found to cost time in the ", patterns, f" that could be judged.{blind}"])]


def _sentence(report: Report, findings: list[Finding]) -> Sentence:
    first = findings[0]
    link = report.link_to_finding(first) or "#findings"
    sentence: list[Inline] = [
        TextSpan(first.title or first.pattern, "" if first.label else link, style="strong")
    ]
    if first.confidence != "measured":
        sentence.append(f" ({first.confidence})")
    if first.label:
        sentence += [" in ", cells.name(first.label, link), f" ({first.location})" if first.location else ""]
    if len(findings) > 1:
        sentence += [" and ", TextSpan(phrases.counted(len(findings) - 1, "more place"), "#findings")]
    name, gain = report.names[first.run], joint_gain(findings)
    if gained := measured(report, first):
        return [*sentence, f", in {name}; ", *gained]
    # "At most all of it" would tell nothing.
    if 0 < gain < 0.995:
        sentence.append(f": at most {percent(gain)}{_whole(report, first, gain)} to gain in {name}. ")
    else:
        sentence.append(f", in {name}. ")
    remedy = wording.first_sentences(first.remedy, 260, 2)
    return [*sentence, *with_code(remedy), tried_in_vain(report, first)]


def _whole(report: Report, finding: Finding, gain: float) -> str:
    """The parts above it are shares of the time loop, which can be much less than the run."""
    run = next(run for run in report.valid if run.id == finding.run)
    whole, account = " of the wall time" if run.rank_by else "", break_down(run)
    if not account or not 0 < account.loop < MOST_OF_THE_RUN * account.total:
        return whole
    whole = whole or " of the run"
    if finding.pattern == "startup_dominated":
        return whole
    return f"{whole} ({percent(min(1.0, gain * account.total / account.loop))} of the time loop)"


def _why_later(report: Report, findings: list[Finding], above: list[list[Finding]]) -> str:
    first, featured = findings[0], {run.id for run in report.featured}
    gains = [
        (each[0].measured_gain or 0) if measured(report, each[0]) else joint_gain(each) for each in above
    ]
    if measured(report, first):
        is_out_of_order = any((first.measured_gain or 0) > gain for gain in gains)
    else:
        is_out_of_order = promises_more(findings, gains)
    if not is_out_of_order:
        return ""
    if first.run not in featured and above[0][0].run in featured:
        cause = "this variant is not the best of its kind"
    else:
        cause = why_later(first) or "its gain was not measured"
    return f" It comes later because {cause}."
