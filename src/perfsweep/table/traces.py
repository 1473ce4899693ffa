"""Keeps the whole program's GPU times to those of one trace."""

import math

from perfsweep.table.passes import Pass, Regions
from perfsweep.table.rules import Rules
from perfsweep.table.workers import combine

_OF_ONE_TRACE = (
    *("kernel_time", "transfer_time", "gpu_busy_time", "gpu_span"),
    *("launch_gap", "startup_time", "context_time", "traced_time"),
    *("kernel_span", "edge_transfer_time", "closing_time"),
)


def keep_one_trace(regions: Regions, rules: Rules) -> list[str]:
    """Remove these times from the passes of other runs, and warn of those that the same tool traced.

    The kernel time of one run beside the busy time of another would add up to nonsense.
    """
    program = regions.by_key.get(("program", ""))
    traces = [one for one in (program.passes if program else ()) if _kernel_time(one, rules)]
    others = [
        one
        for one in traces[1:]
        if not math.isclose(_kernel_time(one, rules), _kernel_time(traces[0], rules), rel_tol=1e-3)
    ]
    for one in others:
        one.cells = {name: records for name, records in one.cells.items() if name not in _OF_ONE_TRACE}
    if not (rivals := [one.file for one in others if one.reading.tool == traces[0].reading.tool]):
        return []
    return [
        f"{traces[0].file} and {', '.join(rivals[:3])} are traces of different runs or processes, and the "
        "first gives the times. Import each run by itself, or put `rank` and its number in each file's name."
    ]


def _kernel_time(one: Pass, rules: Rules) -> float:
    return combine(one, rules)["kernel_time"].number if "kernel_time" in one.cells else 0.0
