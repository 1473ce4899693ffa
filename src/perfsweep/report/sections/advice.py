"""The changes worth most."""

from collections import defaultdict

from perfsweep import phrases
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.quantities import percent
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Inline, Items, Paragraph, Sentence, Span, note, with_code
from perfsweep.report.material import Material
from perfsweep.report.sections import cells

MOST_CHANGES = 3


def advice(material: Material) -> list[Block]:
    if changes := _best_changes(material):
        items = Items([_sentence(material, findings) for findings in changes], numbered=True)
        costly = {each.pattern for each in material.findings if each.status == "found" and each.costs_time}
        if len(costly) == len(changes):
            return [items]
        rest = Span(phrases.counted(len(costly) - len(changes), "more pattern"), "#findings")
        return [
            items,
            Paragraph(
                ["Also found, with less to gain, less certain or in slower variants: ", rest, "."], "quiet"
            ),
        ]
    judged = {finding.pattern for finding in material.findings if finding.status != "not_measured"}
    if not judged:
        return [note("Not known: what was measured settles no pattern.")] if material.valid else []
    unknown = {finding.pattern for finding in material.findings} - judged
    patterns = Span(phrases.counted(len(judged), "pattern"), "#patterns")
    blind = f" That says nothing of the {len(unknown)} that could not be measured." if unknown else ""
    return [Paragraph(["Nothing was found to cost time in the ", patterns, f" that could be judged.{blind}"])]


def _best_changes(material: Material) -> list[list[Finding]]:
    """A change is one pattern, wherever one run has it. The runs worth tuning come before any others."""
    places = defaultdict(list)
    for finding in material.findings:
        if finding.status == "found" and finding.costs_time:
            places[finding.run, finding.pattern].append(finding)
    featured = {run.id for run in material.featured}
    changes: dict[str, list[Finding]] = {}

    def order(key: tuple[str, str]) -> tuple[bool, bool, float]:
        # A guess has the loosest bound on its gain.
        return key[0] not in featured, places[key][0].confidence == "possible", -_gain(places[key])

    for run, pattern in sorted(places, key=order):
        changes.setdefault(pattern, places[run, pattern])
    return list(changes.values())[:MOST_CHANGES]


def _gain(findings: list[Finding]) -> float:
    """Gains in separate regions add up, and one for the whole program includes them."""
    in_regions = sum(finding.gain_at_most or 0 for finding in findings if finding.region)
    return min(1.0, max(in_regions, *(finding.gain_at_most or 0 for finding in findings)))


def _sentence(material: Material, findings: list[Finding]) -> Sentence:
    first = findings[0]
    link = material.link_to_finding(first) or "#findings"
    sentence: list[Inline] = [Span(first.title or first.pattern, "" if first.label else link, style="strong")]
    if first.confidence != "measured":
        sentence.append(f" ({first.confidence})")
    if first.label:
        sentence += [" in ", cells.name(first.label, link), f" ({first.location})" * bool(first.location)]
    if len(findings) > 1:
        sentence += [" and ", Span(phrases.counted(len(findings) - 1, "more place"), "#findings")]
    name, gain = material.names[first.run], _gain(findings)
    whole = " of the wall time" if material.variants[first.run].figure else ""
    # "At most all of it" would tell nothing.
    bounded = 0 < gain < 0.995
    sentence.append(f": at most {percent(gain)}{whole} to gain in {name}. " if bounded else f", in {name}. ")
    return [*sentence, *with_code(wording.first_sentences(first.remedy, 240))]
