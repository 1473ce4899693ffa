"""Sends the reader of a finding to a line of source, with what the compiler said there."""

from perfsweep.analysis.call_tree import hot_lines
from perfsweep.analysis.diagnosis.computing import find_computing
from perfsweep.analysis.diagnosis.workers import most_uneven, routines
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.quantities import quantity
from perfsweep.analysis.shares import own_seconds
from perfsweep.analysis.sources import find_span, inner_loops, locate, remarks_near
from perfsweep.analysis.stakes.stake import Stake
from perfsweep.collect.run import Run
from perfsweep.collect.source import split_location
from perfsweep.table.profile import Region

MOST_REMARKS = 8
#: What the compiler could not do comes first.
_REMARK_ORDER = (
    "not_offloaded",
    "implicit_copy",
    "not_vectorised",
    "offloaded",
    "parallelised",
    "vectorised",
)


def point_out(finding: Finding, run: Run, region: Region, points_at: str) -> None:
    """A finding about the whole program is sent to the place that `points_at` names."""
    if points_at == "largest_copy":
        _name_largest_copy(finding, run)
    elif region.kind != "program":
        _locate(finding, run, region)
        if points_at == "scalar_loop":
            finding.location = _scalar_loop(run, region) or finding.location
    elif suspect := _suspect(run, points_at):
        finding.label = suspect.label
        finding.evidence += f" Look first at {finding.label}."
        _locate(finding, run, suspect)
        if run.context.source_folder and suspect.kind == "region" and not finding.location:
            finding.evidence += " It was not found in the sources: if it is a library's, look at its callers."


def point_at_stake(finding: Finding, run: Run, stake: Stake, points_at: str) -> None:
    site = stake.site
    if points_at == "largest_copy":
        _name_largest_copy(finding, run)
    if site.label:
        routine = Region("region", site.label, site.label)
        finding.label, finding.location = site.label, site.location or locate(run, routine)
        finding.evidence += f" Look first at {site.label}."
    finding.evidence = f"{finding.evidence} {stake.note}".rstrip()


def _suspect(run: Run, points_at: str) -> Region | None:
    if points_at == "most_launched":
        return max(run.profile.of_kind("kernel"), key=lambda each: each.metrics.get("calls", 0), default=None)
    if points_at == "most_uneven":
        return most_uneven(run)
    waits = run.profile.program.metrics
    if points_at == "hottest_threaded" and waits.get("mpi_time", 0) > waits.get("openmp_wait_time", 0):
        # No loop is to blame for waits in MPI.
        return None
    candidates = routines(run) if points_at.startswith("hottest") else []
    computing = find_computing(run) if candidates else {}

    def seconds(region: Region) -> float:
        if region.label in run.calls.totals:
            return computing[region.label].working if region.label in computing else 0
        return own_seconds(region) or 0

    return max(candidates, key=seconds, default=None)


def _locate(finding: Finding, run: Run, region: Region) -> None:
    hottest = hot_lines(run, region.label)[:1] if region.kind == "region" else []
    finding.location = "".join(site.location for site, _ in hottest) or locate(run, region)
    ranks = {name: rank for rank, name in enumerate(_REMARK_ORDER)}
    remarks = sorted(remarks_near(run, region), key=lambda remark: ranks.get(remark.metric, len(ranks)))
    finding.remarks = [
        f"line {split_location(each.location)[1]}: {each.detail}" for each in remarks[:MOST_REMARKS]
    ]


def _scalar_loop(run: Run, region: Region) -> str:
    """The first innermost loop that the compiler refused. It refuses the outer ones as a matter of course."""
    if not (span := find_span(run, region)):
        return ""
    refused = (each for each in remarks_near(run, region) if each.metric == "not_vectorised")
    lines = {split_location(each.location)[1] for each in refused}
    loops = (loop for loop in inner_loops(run, span) if lines & {*range(loop.first, loop.last + 1)})
    return next((f"{span.file}:{loop.first}" for loop in loops), "")


def _name_largest_copy(finding: Finding, run: Run) -> None:
    """Only a debug run's log tells variables apart."""
    moved = [each for each in run.profile.movements if each.kind == "transfer" and each.metric == "bytes"]
    if largest := max(moved, key=lambda each: each.value or 0, default=None):
        finding.location = largest.location
        finding.evidence += (
            f" In the debug run, {largest.region} moved most: {quantity(largest.value, 'bytes')}."
        )
    implicit = (each for each in run.profile.remarks if each.metric == "implicit_copy")
    finding.remarks = list(dict.fromkeys(f"{each.location}: {each.detail}" for each in implicit))[
        :MOST_REMARKS
    ]
