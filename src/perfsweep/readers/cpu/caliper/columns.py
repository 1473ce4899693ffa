"""What Caliper's column names mean. Recipes name one quantity in many ways, and few names fix its unit."""

import re
from collections.abc import Iterable

#: A cell under one of these tells whose row it is.
RANKS = ("mpi.rank", "Rank")
THREADS = ("omp.thread.id", "Thread")
KERNELS = ("cupti.kernel.name", "rocm.kernel.name", "Kernel")

_DURATION = r"(?:time\.duration(?:\.ns)?|cupti\.host\.duration|rocm\.host\.duration)"
#: Each list goes from the best source to the worst. Of the statistics over ranks, the mean is taken: unlike
#: the maximum, it adds up along the tree.
_INCLUSIVE = (
    rf"avg#inclusive#(?:sum#|scale#)*{_DURATION}",
    rf"(?:sum#|scale#)*inclusive#(?:sum#|scale#)*{_DURATION}",
    r"(?:sum#)?time\.inclusive\.duration(?:\.ns)?",
    r"Time \(I\)|time \(inc\)|(?:Avg )?Host Time|Inclusive time|Time \(thread\)",
)
_EXCLUSIVE = (
    rf"avg#(?:sum#|scale#)+{_DURATION}",
    rf"(?:sum#|scale#)*{_DURATION}",
    r"Time \(E\)|time|Exclusive time|Avg time/rank \(exc\)|Time \((?:avg|exc|s|sec)\)|Time",
)
#: Exclusive in some versions and recipes, inclusive in others.
_EITHER = (r"Avg time/rank",)
_CALLS = (r"(?:sum#)*(?:region|rc)\.count|Calls|Visits|Calls/rank \(avg\)|Count(?: \(max\))?",)
_GPU_TIME = (
    r"(?:sum#|scale#)*(?:cupti|rocm)\.activity\.duration|time \(gpu\)|(?:Avg )?GPU [Tt]ime(?: \(E\))?",
)

_ROLES = {
    "inclusive": _INCLUSIVE,
    "exclusive": _EXCLUSIVE,
    "either": _EITHER,
    "calls": _CALLS,
    "gpu": _GPU_TIME,
    "work": (r"Time \(work\)(?: \(total\))?",),
    "barrier": (r"Time \(barrier\)(?: \(total\))?",),
}
_BOOKKEEPING = re.compile(
    r"aggregate\.slot|^timeseries\.|^time\.offset|timestamp|starttime|iteration#|^Node order"
)
_STATISTIC = re.compile(
    r"^(?:min|max|avg|any|variance)#|ratio#|percent|%|\b(?:min|max|avg)\b|/|#Threads", re.I
)


def find_roles(columns: Iterable[str]) -> dict[str, str]:
    """The best column for each role that has one."""
    names = list(columns)
    found = {
        role: next((name for pattern in patterns for name in names if re.fullmatch(pattern, name)), None)
        for role, patterns in _ROLES.items()
    }
    return {role: name for role, name in found.items() if name}


def is_measurement(column: str) -> bool:
    return column not in RANKS + THREADS and not _BOOKKEEPING.search(column)


def adds_up(column: str) -> bool:
    return not _STATISTIC.search(column)


def has_open_unit(column: str) -> bool:
    """The timer's own attribute is in microseconds or in seconds, as the version and settings had it."""
    return bool(re.search(r"time(?:\.inclusive)?\.duration$", column)) and "percent" not in column


def implied_unit(column: str) -> str:
    """The unit of a column that does not state one."""
    if re.search(r"%|percent", column):
        return "%"
    if column.endswith((".duration", ".duration.ns")):
        return "s" if "scale#" in column or has_open_unit(column) else "ns"
    if re.search(r"^Nsec", column):
        return "ns"
    if re.search(r"\btime\b", column, re.IGNORECASE):
        return "s"
    if re.search(r"^Copy |\bMB$|^Alloc", column):
        return "MB"
    return "B" if re.search(r"^Bytes (?:read|written)|^Msg size", column) else ""
