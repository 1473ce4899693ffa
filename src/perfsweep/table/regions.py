"""From one region's passes to its metrics."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from perfsweep.phrases import listed
from perfsweep.table.derive import Scope, derive
from perfsweep.table.passes import GPU_KINDS, Cells, Measured, Pass
from perfsweep.table.plausibility import Bounds, doubts, drop_uncounted
from perfsweep.table.profile import Region
from perfsweep.table.rules import Rules
from perfsweep.table.workers import combine, split

#: Counted launches are unlike the rest if their mean time differs by this factor, and by more than the
#: seconds that counting and cold caches add to a short kernel.
UNLIKE_FACTOR, UNLIKE_SECONDS = 3, 100e-6


@dataclass(frozen=True)
class Context:
    rules: Rules
    bounds: Bounds
    #: For formulas, on kernels and elsewhere.
    gpu_constants: Mapping[str, float]
    cpu_constants: Mapping[str, float]
    #: Whether the run has kernel times that were taken without counters.
    traced: bool


@dataclass
class Joined:
    region: Region
    values: Scope
    #: The pass that gave the time and the calls.
    clock: Pass | None
    #: Metrics that were found impossible, each with the cause.
    rejected: dict[str, str] = field(default_factory=dict)
    #: Ends of sentences that start with the region's name.
    warnings: list[str] = field(default_factory=list)


class _Launches(NamedTuple):
    """What a pass saw of a kernel. 0 for what it does not tell."""

    calls: float
    time: float


def join_region(measured: Measured, context: Context) -> Joined:
    uncounted = drop_uncounted(measured, context.rules)
    rejected: dict[str, str] = {}
    values = _values(measured, context, rejected)
    while found := list(doubts(measured, values, context.bounds, context.rules)):
        rejected |= {metric: doubt.cause for doubt in found for metric in doubt.metrics}
        values = _values(measured, context, rejected)
    region = Region(measured.kind, measured.name, measured.label, measured.location)
    region.metrics = {name: value.number for name, value in values.items()}
    region.origins = {name: f"{value.tool}: {value.origin}" for name, value in values.items()}
    region.workers = _workers(measured, values, context, rejected)
    if measured.kind in GPU_KINDS and len(gpus := region.workers.get("time", ())) > 1:
        region.origins["time"] += f", mean of {len(gpus)} GPUs or ranks"
    joined = Joined(region, values, _clock(measured, context), rejected)
    joined.warnings = [f"{cause}; the value is not used" for cause in dict.fromkeys(rejected.values())]
    if uncounted:
        names = listed(sorted(uncounted, key=lambda name: (len(name), name)), 9)
        joined.warnings.append(f"nothing was counted on {names}; totals cover only the others")
    if measured.kind == "kernel":
        joined.warnings += _launch_warnings(measured, joined.clock, context.rules)
    return joined


def _clock(measured: Measured, context: Context) -> Pass | None:
    passes = measured.passes
    if measured.kind == "kernel" and context.traced and all(one.reading.counted for one in passes):
        return None
    for metric in ("time", "calls"):
        if able := [one for one in passes if metric in one.cells]:
            if measured.kind == "kernel" and able[0].reading.counted:
                return max(able, key=lambda one: _seen(one, context.rules).calls)
            return able[0]
    return None


def _seen(measured: Pass, rules: Rules) -> _Launches:
    cells: Cells = {name: measured.cells[name] for name in ("calls", "time") if name in measured.cells}
    scope = combine(replace(measured, cells=cells), rules)
    return _Launches(*(scope[name].number if name in scope else 0.0 for name in ("calls", "time")))


def _values(measured: Measured, context: Context, banned: Mapping[str, str]) -> Scope:
    rules, clock = context.rules, _clock(measured, context)
    calls = _seen(clock, rules).calls if clock and measured.kind == "kernel" else None
    scopes = [combine(one, rules, calls) for one in measured.passes]
    settled: Scope = {}
    for one, scope in zip(measured.passes, scopes, strict=True):
        for name, value in scope.items():
            if name in rules.catalogue and (one is clock or name not in ("time", "calls")):
                settled.setdefault(name, value)
    if measured.kind != "kernel" and "calls" not in settled:
        settled |= next(({"calls": scope["calls"]} for scope in scopes if "calls" in scope), {})
    constants = context.gpu_constants if measured.kind == "kernel" else context.cpu_constants
    return derive(scopes, settled, constants, rules, banned)


def _workers(
    measured: Measured, totals: Scope, context: Context, banned: Mapping[str, str]
) -> dict[str, dict[str, float]]:
    passes = defaultdict(list)
    for one in measured.passes:
        for worker, part in split(one).items():
            passes[worker].append(part)
    workers: dict[str, dict[str, float]] = defaultdict(dict)
    for worker, parts in passes.items():
        for name, value in _values(replace(measured, passes=parts), context, banned).items():
            # Tools and runs number threads differently, so a metric's workers come from its total's file.
            if name not in totals or (totals[name].tool, totals[name].source) != (value.tool, value.source):
                continue
            entry = context.rules.catalogue[name]
            if entry.get("per_socket") and measured.kind not in GPU_KINDS:
                is_total = entry["unit"] in ("bytes", "bytes/s", "count", "J")
                if not (is_total and value.number):
                    continue
            workers[name][worker] = value.number
    return dict(workers)


def _launch_warnings(measured: Measured, clock: Pass | None, rules: Rules) -> Iterator[str]:
    counted = [(one, _seen(one, rules)) for one in measured.passes if one.reading.counted]
    counted = [(one, seen) for one, seen in counted if seen.calls]
    if not counted:
        return
    if clock is None:
        yield "counted, but missing from the trace, so its time is unknown"
        return
    first, usual = counted[0]
    for one, seen in counted:
        if one.reading.tool == first.reading.tool and seen.calls != usual.calls:
            yield (
                f"the passes differ, with {usual.calls:g} launches in {first.file} and {seen.calls:g} in "
                f"{one.file}; counts are joined as means per launch"
            )
            break
    if any(_are_unlike(seen, _seen(clock, rules)) for _, seen in counted):
        yield "the counted launches differ much from the others in time, so its totals are rough"


def _are_unlike(some: _Launches, every: _Launches) -> bool:
    if not (some.time and every.time and some.calls < every.calls):
        return False
    short, long = sorted((some.time / some.calls, every.time / every.calls))
    return long > max(short * UNLIKE_FACTOR, short + UNLIKE_SECONDS)
