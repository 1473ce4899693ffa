"""The changes worth most."""

from perfsweep import phrases
from perfsweep.analysis.findings import Finding, joint_gain
from perfsweep.analysis.quantities import percent
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Inline, Items, Paragraph, Sentence, Span, note, with_code
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.remedies import measured, tried_in_vain


def advice(report: Report) -> list[Block]:
    if changes := report.best_changes:
        items = Items([_sentence(report, findings) for findings in changes], numbered=True)
        costly = {each.pattern for each in report.findings if each.status == "found" and each.costs_time}
        costly -= {each.pattern for each in report.refuted} - {findings[0].pattern for findings in changes}
        if len(costly) == len(changes):
            return [items]
        rest = Span(phrases.counted(len(costly) - len(changes), "more pattern"), "#findings")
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
    patterns = Span(phrases.counted(len(judged), "pattern"), "#patterns")
    blind = f" That says nothing of the {len(unknown)} that could not be measured." if unknown else ""
    return [Paragraph(["Nothing was found to cost time in the ", patterns, f" that could be judged.{blind}"])]


def _sentence(report: Report, findings: list[Finding]) -> Sentence:
    first = findings[0]
    link = report.link_to_finding(first) or "#findings"
    sentence: list[Inline] = [Span(first.title or first.pattern, "" if first.label else link, style="strong")]
    if first.confidence != "measured":
        sentence.append(f" ({first.confidence})")
    if first.label:
        sentence += [" in ", cells.name(first.label, link), f" ({first.location})" * bool(first.location)]
    if len(findings) > 1:
        sentence += [" and ", Span(phrases.counted(len(findings) - 1, "more place"), "#findings")]
    name, gain = report.names[first.run], joint_gain(findings)
    if gained := measured(report, first):
        return [*sentence, f", in {name}; ", *gained]
    whole = " of the wall time" if report.snapshots[first.run].figure else ""
    # "At most all of it" would tell nothing.
    bounded = 0 < gain < 0.995
    sentence.append(f": at most {percent(gain)}{whole} to gain in {name}. " if bounded else f", in {name}. ")
    return [*sentence, *with_code(wording.first_sentences(first.remedy, 240)), tried_in_vain(report, first)]
