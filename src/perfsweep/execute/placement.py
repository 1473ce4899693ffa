"""What the ranks reported about themselves."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import msgspec

from perfsweep.store.records import Placement


@dataclass
class RankReport:
    """As rank.py writes it."""

    rank: int
    status: int
    seconds: float
    cpu_seconds: float
    peak_memory_bytes: int
    host: str
    cpus: list[int]
    gpus: str | None
    delayed_seconds: float
    threads: int
    left_running: list[str]
    libraries: list[str]
    system_seconds: float = 0.0
    page_faults: int = 0
    first_thread_seconds: float = 0.0
    node_joules: float = 0.0
    #: By the clock of the day.
    ended: float = 0.0
    #: As `ulimit -s` prints it.
    stack: str = ""

    @property
    def slept_seconds(self) -> float | None:
        """Of its first thread. None if that only waited for others, as a script's does."""
        if self.first_thread_seconds < 0.1 * self.cpu_seconds / max(1, self.threads):
            return None
        return max(0.0, self.seconds - self.first_thread_seconds - self.delayed_seconds)

    @property
    def placement(self) -> Placement:
        return Placement(self.rank, self.host, self.cpus, self.gpus)


def take_reports(folder: Path) -> list[RankReport]:
    reports = []
    for path in folder.glob("rank-*.json"):
        try:
            reports.append(msgspec.json.decode(path.read_bytes(), type=RankReport))
        except msgspec.MsgspecError:
            continue  # Cut short when the rank was killed, so it counts as missing.
        path.unlink()
    return sorted(reports, key=lambda report: report.rank)


def node_energy(reports: list[RankReport]) -> float | None:
    """Each rank reads its whole node's counter. None unless all nodes have one."""
    nodes = {report.host: report.node_joules for report in sorted(reports, key=lambda each: each.node_joules)}
    return sum(nodes.values()) if all(joules > 0 for joules in nodes.values()) else None


def placement_warnings(placements: list[Placement], threads: int, available: int | None = None) -> list[str]:
    """`available` is the number of cores that a local run may keep busy."""
    warnings = []
    fewest = min(len(placement.cpus) for placement in placements)
    if fewest < threads or (available and threads * len(placements) > available):
        what = (
            f"{threads} threads"
            if len(placements) == 1
            else f"{len(placements)} ranks of {threads} thread(s)"
        )
        cores = available or len(
            {(placement.host, cpu) for placement in placements for cpu in placement.cpus}
        )
        warnings.append(f"Oversubscribed: {what} ran on {cores} core(s). Use fewer, or more nodes.")
    for _, group in itertools.groupby(sorted(placements, key=lambda p: p.host), key=lambda p: p.host):
        for one, other in itertools.combinations(group, 2):
            if shared := sorted(set(one.cpus) & set(other.cpus)):
                cause = f"Ranks {one.rank} and {other.rank} share cores ({cpu_ranges(shared)})."
                return [*warnings, f"{cause} Check the site's launcher and binding."]
    return warnings


def cpu_ranges(cpus: list[int]) -> str:
    runs = [[cpu for _, cpu in run] for _, run in itertools.groupby(enumerate(cpus), lambda p: p[1] - p[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
