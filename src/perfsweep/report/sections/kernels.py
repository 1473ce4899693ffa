"""Hot kernels and routines: matched across setups, listed, and each in detail."""

from collections import defaultdict

from perfsweep import phrases
from perfsweep.analysis import quantities, sources
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.hotspots import Hotspot, Matched, match_kernels, match_routines
from perfsweep.collect.run import Run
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
    Span,
    note,
)
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.findings import describe_finding
from perfsweep.report.sections.metrics import UNPROFILED, metrics_table

MOST_CASES = 4
MOST_COLUMNS = 6
MOST_MATCHED = 15
#: Rows in the table of all kernels, shared among the runs.
MOST_ROWS = 2400
MOST_REMARKS = 12
#: A sampled routine below this share is noise, and there are hundreds of them.
LEAST_HOST_SHARE = 0.005
METRICS = {
    "calls": ("Calls", "count"),
    "memory_bandwidth": ("Memory bandwidth", "bytes/s"),
    "flop_rate": ("Flop rate", "flop/s"),
    "occupancy": ("Occupancy", "fraction"),
}


def kernels_section(report: Report) -> Section:
    cases = [
        (name, tables)
        for name, runs in report.valid_by_case.items()
        if (tables := _side_by_side(report, runs))
    ]
    blocks: list[Block] = []
    for name, tables in cases[:MOST_CASES]:
        blocks += [Heading(f"Side by side: {name}"), *tables]
    if listing := _listing(report):
        blocks += [Heading("By variant"), *listing]
    return Section("kernels", "Hot kernels and routines", blocks, "add perf, nsys or rocprof to `profilers`.")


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
        for run in report.by_interest[: MOST_COLUMNS * MOST_CASES]
        if run.profile.program.metrics.keys() - UNPROFILED
    ]:
        blocks += [Heading("The whole program"), *programs]
    return Section("details", "Kernels in detail", blocks)


def _side_by_side(report: Report, case: list[Run]) -> list[Block]:
    timed = [run for run in case if any(spot.time for spot in report.hotspots[run.id])]
    runs = report.representatives(timed, MOST_COLUMNS)
    on_gpus = [run for run in runs if run.profile.of_kind("kernel")]
    blocks: list[Block] = []
    if len(runs) > max(1, len(on_gpus)):
        blocks += _matched(
            "Routine, with its kernels", match_routines([report.hotspots[run.id] for run in runs]), runs
        )
    if len(on_gpus) > 1:
        blocks += _matched("Kernel", match_kernels([report.hotspots[run.id] for run in on_gpus]), on_gpus)
    return blocks


def _matched(what: str, matched: Matched, runs: list[Run]) -> list[Block]:
    if all(len(times) == 1 for times in matched.values()):
        return []
    totals = {run.id: sum(times.get(run.id, 0) for times in matched.values()) for run in runs}
    weights = {
        label: max(time / totals[run] for run, time in times.items()) for label, times in matched.items()
    }
    labels = sorted((label for label in matched if weights[label] >= 0.01), key=lambda label: -weights[label])
    names = wording.short_names(runs)
    rows: list[list[Inline]] = [
        [cells.name(label), *(cells.amount(matched[label].get(run.id), "s") for run in runs)]
        for label in labels[:MOST_MATCHED]
    ]
    return cells.table([what, *(names[run.id] for run in runs)], rows)


def _listing(report: Report) -> list[Block]:
    listed = [
        (place, spot)
        for run in report.by_interest
        for place, spot in enumerate(report.hotspots[run.id])
        if spot.region.kind == "kernel" or spot.share is None or spot.share >= LEAST_HOST_SHARE
    ]
    # Past the limit, every run keeps its longest.
    kept = sorted(sorted(range(len(listed)), key=lambda index: listed[index][0])[:MOST_ROWS])
    rows = [_row(report, listed[index][1]) for index in kept]
    columns: list[Inline] = [
        "Name",
        "Variant",
        "Kind",
        "Time",
        "Share",
        "Each call",
        *(title for title, _ in METRICS.values()),
    ]
    cut = (
        f" The longest {MOST_ROWS:,} of {len(listed):,}; measurements.csv has them all."
        if len(listed) > MOST_ROWS
        else ""
    )
    explained = note(
        "Times are those of the profiled run. A kernel's share is of its variant's kernel time. A host "
        "routine's time is its busiest thread's, and its share is of all threads' time together. "
        f"# numbers a routine's parallel regions.{cut}"
    )
    return [*cells.table(columns, rows), explained] if rows else []


def _row(report: Report, spot: Hotspot) -> list[Inline]:
    region, calls = spot.region, spot.region.metrics.get("calls")
    return [
        cells.name(region.label, report.link_to_detail(spot.run.id, region.name)),
        report.names[spot.run.id],
        "kernel" if region.kind == "kernel" else "host",
        cells.amount(spot.time, "s"),
        cells.amount(spot.share, "fraction"),
        cells.amount(spot.time / calls if spot.time and calls else None, "s"),
        *(cells.amount(region.metrics.get(metric), unit) for metric, (_, unit) in METRICS.items()),
    ]


def _detail(report: Report, spot: Hotspot) -> Fold:
    run, region = spot.run, spot.region
    findings = [
        finding
        for finding in report.findings_by_run[run.id]
        if (finding.region == region.name if finding.region else finding.label == region.label)
    ]
    found = [finding for finding in findings if finding.status == "found"]
    title: list[Inline] = [Span(wording.shortened(region.label, 90), style="strong")]
    if spot.time is not None:
        whole = "kernel time" if region.kind == "kernel" else "host time"
        title.append(f" {quantities.quantity(spot.time, 's')}, {quantities.percent(spot.share)} of {whole}")
    if found:
        title += [
            " ",
            Span(phrases.listed(finding.title or finding.pattern for finding in found), tone="bad"),
        ]
    blocks = [
        *(block for finding in found for block in describe_finding(finding)),
        *_clear(findings),
        *_source(spot),
        Heading("Metrics"),
        *metrics_table(report, region),
        Paragraph(
            ["As the tool names it: ", Span(wording.shortened(region.name, 600), style="code")], "quiet"
        ),
    ]
    return Fold(title, blocks, anchor=report.link_to_detail(run.id, region.name).removeprefix("#"))


def _clear(findings: list[Finding]) -> list[Block]:
    titles = [finding.title or finding.pattern for finding in findings if finding.status == "clear"]
    return [note(f"Clear of: {'; '.join(titles)}.")] if titles else []


def _source(spot: Hotspot) -> list[Block]:
    location = sources.locate(spot.run, spot.region)
    blocks: list[Block] = [Heading(f"Source: {location}")] if location else []
    if lines := sources.excerpt(spot.run, location):
        marked = next(
            (
                index
                for index, (number, _) in enumerate(lines)
                if number == sources.split_location(location)[1]
            ),
            None,
        )
        blocks.append(Listing([f"{number:>5}  {text.rstrip()[:200]}" for number, text in lines], marked))
    if remarks := sources.remarks_near(spot.run, spot.region):
        items: list[Sentence] = [
            [Span(remark.location, style="code"), f" {remark.detail[:300]}"]
            for remark in remarks[:MOST_REMARKS]
        ]
        blocks += [Heading("What the compiler said"), Items(items)]
        if len(remarks) > MOST_REMARKS:
            blocks.append(note(f"measurements.csv has {len(remarks) - MOST_REMARKS} more."))
    return blocks
