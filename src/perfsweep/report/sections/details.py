"""Each hot kernel and routine in detail: its findings, source, remarks and metrics."""

from collections import defaultdict
from dataclasses import replace

from perfsweep import phrases
from perfsweep.analysis import quantities, sources
from perfsweep.analysis.call_tree import hot_lines
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.hotspots import Hotspot
from perfsweep.collect.source import folder_of, split_location
from perfsweep.report import wording
from perfsweep.report.blocks import (
    Block,
    Fold,
    Heading,
    Inline,
    Items,
    Listing,
    Paragraph,
    Section,
    Sentence,
    TextSpan,
    note,
)
from perfsweep.report.report import Report
from perfsweep.report.sections.findings import describe_finding
from perfsweep.report.sections.metrics import UNPROFILED, metrics_table
from perfsweep.table.profile import Region

MOST_PROGRAMS = 24
MOST_REMARKS = 12
MOST_HOT_LINES = 5


def details_section(report: Report) -> Section:
    by_run = defaultdict(list)
    for spot in report.detailed.values():
        by_run[spot.run.id].append(spot)
    blocks: list[Block] = []
    for run in report.by_interest:
        if spots := sorted(by_run[run.id], key=lambda spot: (spot.region.kind, -(spot.time or 0))):
            blocks += [Heading(report.names[run.id]), *(_detail(report, spot) for spot in spots)]
    # LIKWID and perf stat count for the whole program.
    if programs := [
        Fold([report.names[run.id]], metrics_table(report, run.profile.program))
        for run in report.by_interest[:MOST_PROGRAMS]
        if run.profile.program.metrics.keys() - UNPROFILED
    ]:
        blocks += [Heading("The whole program"), *programs]
    return Section("details", "Kernels in detail", blocks)


def _detail(report: Report, spot: Hotspot) -> Fold:
    run, region = spot.run, spot.region
    findings = [
        finding
        for finding in report.findings_by_run[run.id]
        if (finding.region == region.name if finding.region else finding.label == region.label)
    ]
    found = [finding for finding in findings if finding.status == "found"]
    title: list[Inline] = [
        TextSpan(wording.shortened(region.label, 90), style="strong"),
        f" in {report.names[run.id]}",
    ]
    if spot.time is not None:
        title.append(f": {quantities.quantity(spot.time, 's')}")
    if spot.share is not None:
        title.append(f", {quantities.percent(spot.share)} of {wording.whole_of(run)}")
    if found:
        title += [
            " ",
            TextSpan(phrases.listed(finding.title or finding.pattern for finding in found), tone="bad"),
        ]
    blocks = [
        *(block for finding in found for block in describe_finding(finding)),
        *_clear(findings),
        *_source(spot),
        Heading("Metrics"),
        *metrics_table(report, _as_shown(spot)),
        Paragraph(
            ["As the tool names it: ", TextSpan(wording.shortened(region.name, 600), style="code")], "quiet"
        ),
    ]
    return Fold(title, blocks, anchor=report.link_to_detail(run.id, region.name).removeprefix("#"))


def _as_shown(spot: Hotspot) -> Region:
    """A tool's own figure for a routine adds up threads, and is of the profiled run."""
    region = spot.region
    if spot.time is None or "self_time" not in region.metrics:
        return region
    metrics = region.metrics | {"self_time": spot.time}
    if region.origins.get("time") == region.origins.get("self_time"):
        metrics.pop("time", None)
    return replace(region, metrics=metrics)


def _clear(findings: list[Finding]) -> list[Block]:
    titles = [finding.title or finding.pattern for finding in findings if finding.status == "clear"]
    return [note(f"Clear of: {'; '.join(titles)}.")] if titles else []


def _source(spot: Hotspot) -> list[Block]:
    blocks = _hot_source(spot) or _first_lines(spot)
    if remarks := sources.remarks_near(spot.run, spot.region):
        items: list[Sentence] = [
            [TextSpan(remark.location, style="code"), f" {remark.detail[:300]}"]
            for remark in remarks[:MOST_REMARKS]
        ]
        blocks += [Heading("What the compiler said"), Items(items)]
        if len(remarks) > MOST_REMARKS:
            blocks.append(note(f"measurements.csv has {len(remarks) - MOST_REMARKS} more."))
    return blocks


def _first_lines(spot: Hotspot) -> list[Block]:
    location = sources.locate(spot.run, spot.region)
    blocks: list[Block] = [Heading(f"Source: {location}")] if location else []
    if lines := sources.excerpt(spot.run, location):
        marked = [index for index, (number, _) in enumerate(lines) if number == split_location(location)[1]]
        blocks.append(Listing([f"{number:>5}  {text.rstrip()[:200]}" for number, text in lines], marked))
    return blocks


def _hot_source(spot: Hotspot) -> list[Block]:
    """The hottest lines, each with its share of the routine and a few lines around it."""
    lines = hot_lines(spot.run, spot.region.label) if spot.region.kind == "region" else []
    shares: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for site, seconds in lines[:MOST_HOT_LINES]:
        shares[site.file][site.line] += seconds / sum(time for _, time in lines)
    blocks: list[Block] = []
    for file, hot in shares.items():
        source = folder_of(spot.run).lines(file)
        around = {n for line in hot for n in range(line - 2, line + 2) if 0 < n <= len(source)}
        listing, marked = list[str](), list[int]()
        for number in sorted(around):
            if listing and number - 1 not in around:
                listing.append("  …")
            if number in hot:
                marked.append(len(listing))
            share = quantities.percent(hot[number]) if number in hot else ""
            listing.append(f"{share:>5} {number:>5}  {source[number - 1].rstrip()[:200]}")
        if listing:
            blocks += [Heading(f"Source: {file}:{max(hot, key=hot.__getitem__)}"), Listing(listing, marked)]
    return blocks
