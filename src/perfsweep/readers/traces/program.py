"""Figures for the whole program that follow from the totals of its kernels, copies and API calls."""

import re
from collections import defaultdict

from perfsweep.readers.directions import MEMSET, direction
from perfsweep.readers.records import Record

#: Calls that open or close a device, or load and compile code for it. A run pays for them once.
_SET_UP = re.compile(
    r"cu(Init|Ctx(Create|Destroy)|DevicePrimaryCtx(Retain|Release|Reset)|ModuleLoad|LibraryLoad|Link)\w*"
    r"|(cuda|hip)DeviceReset\w*|hip(Init|ModuleLoad\w*)|hsa_(init|shut_down)"
)


def program_figure(metric: str, seconds: float, device: int | None = None) -> Record:
    return Record("program", "", metric, seconds, "s", metric, device=device)


def program_totals(records: list[Record]) -> list[Record]:
    """kernel_time, transfer_time and context_time, for those that the records cover."""
    totals: dict[tuple[str, int | None], float] = defaultdict(float)
    for record in records:
        if record.value is None or record.metric not in ("time", "argument_time"):
            continue
        if record.kind == "kernel":
            totals["kernel_time", record.device] += record.value
        elif record.kind == "transfer" and (record.label or direction(record.region)) != MEMSET:
            totals["transfer_time", record.device] += record.value * (1 if record.metric == "time" else -1)
        elif record.kind == "api" and _SET_UP.fullmatch(record.region):
            totals["context_time", None] += record.value
    return [program_figure(metric, round(total, 9), device) for (metric, device), total in totals.items()]
