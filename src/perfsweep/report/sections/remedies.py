"""The advice that was run, and what it gained."""

from collections.abc import Callable

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.remedies import remedies_for
from perfsweep.analysis.searches import Tried, is_gain, tried_for
from perfsweep.analysis.statistics import Estimate
from perfsweep.config.variant import Remedy
from perfsweep.report.blocks import Block, Inline, Paragraph, Section, Sentence, TextSpan
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.problems import STATUS_WORDS


def remedies_section(report: Report) -> Section:
    rows: list[list[Inline]] = [
        [
            report.names[each.origin.id],
            phrases.listed(remedy.title for remedy in each.run.variant.search.remedies),
            TextSpan(_settings(each.run.variant.search.remedies), style="code"),
            cells.multiple(each.gain),
            cells.interval(each.gain),
            TextSpan(
                f"{_outcome(each)}. {each.run.reason}".strip(), tone="good" if is_gain(each.gain) else ""
            ),
        ]
        for each in report.tried
    ]
    table = cells.table(
        ["Variant", "Remedy", "Flags and environment", "Speed-up", "Interval", "Result"], rows
    )
    is_asked = any(run.variant.search.try_remedies for run in report.runs)
    absent = "no finding has a remedy that needs no edit." if is_asked else "set `try_remedies: true`."
    return Section("remedies", "Tried advice", table, absent)


def measured(report: Report, finding: Finding) -> Sentence:
    """Takes the place of the bound and the advice, if a remedy gained."""
    best = next(iter(tried_for(finding, report.tried)), None)
    return _gained(best) if best and is_gain(best.gain) else []


def tried_in_vain(report: Report, finding: Finding) -> str:
    tried = tried_for(finding, report.tried)
    return "".join(f" Tried {_titles(each)}: {_outcome(each)}." for each in tried[:1])


def remedy_notes(report: Report) -> list[Block]:
    """For the first screen: the winners together, what did nothing, and what could be tried."""
    together = [
        each for each in report.tried if len(each.run.variant.search.remedies) > 1 and is_gain(each.gain)
    ]
    shown = {
        each.run.id for findings in report.best_changes for each in tried_for(findings[0], report.tried)[:1]
    }
    blocks: list[Block] = [
        Paragraph([f"Together, in {report.names[each.origin.id]}, ", *_gained(each)])
        for each in sorted(together, key=lambda each: -(each.saved or 0))[:1]
        if each.run.id not in shown
    ]
    unasked = (each for each in report.tried if not any(r.patterns for r in each.run.variant.search.remedies))
    winners = [each for each in unasked if is_gain(each.gain)]
    if winners and not blocks:
        best = max(winners, key=lambda each: each.saved or 0)
        blocks.append(Paragraph([f"Also tried in {report.names[best.origin.id]}, ", *_gained(best)]))
    if refuted := [each.title for each in report.refuted]:
        link = TextSpan("Tried", "#remedies")
        blocks.append(
            Paragraph([link, f", with no measurable gain: the advice on {phrases.listed(refuted)}."], "quiet")
        )
    runs = {run.id: run for run in report.valid if not run.variant.search.try_remedies}
    advised = [findings[0] for findings in report.best_changes if findings[0].run in runs]
    titles = [r.title for each in advised for r in remedies_for(runs[each.run], [each], report.knowledge)]
    if titles:
        key = TextSpan("try_remedies: true", style="code")
        blocks.append(Paragraph(["With ", key, f", perfsweep measures {phrases.listed(titles)}."], "quiet"))
    return blocks


def _gained(tried: Tried) -> Sentence:
    settings = TextSpan(_settings(tried.run.variant.search.remedies), style="code")
    return [TextSpan(f"measured: {_outcome(tried)}", "#remedies", style="strong"), ", with ", settings, "."]


def _outcome(tried: Tried) -> str:
    run = tried.run
    if not tried.gain:
        return STATUS_WORDS[run.status] if run.status != "ok" else "not compared"
    if not is_gain(tried.gain):
        return "slower" if tried.gain.excludes(1) else "no measurable gain"
    answer = (
        "same answer"
        if run.answer.agreed
        else "checks passed"
        if run.answer.checks_passed
        else "answer not checked"
    )
    if run.ranking.better == "higher":
        return f"{_share(tried.gain, lambda ratio: ratio - 1, f'more {run.rank_by}')}, {answer}"
    return f"{_share(tried.gain, lambda ratio: 1 - 1 / ratio, 'faster')}, {answer}"


def _share(gain: Estimate, share_of: Callable[[float], float], words: str) -> str:
    """With its interval, since five repeats often leave a gain uncertain by ten points."""
    assert gain.low and gain.high
    value, low, high = (quantities.percent(share_of(each)) for each in (gain.value, gain.low, gain.high))
    return f"{value} {words}" if low == high else f"{value} {words} ({low} to {high})"


def _titles(tried: Tried) -> str:
    return phrases.listed(remedy.title for remedy in tried.run.variant.search.remedies)


def _settings(remedies: list[Remedy]) -> str:
    env = (f"{name}={value}" for remedy in remedies for name, value in remedy.env.items())
    return " ".join(filter(None, [*(remedy.flags for remedy in remedies), *env]))
