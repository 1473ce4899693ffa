"""The cache-aware roofline: which roofs apply to a run, and where its kernels and regions lie under them."""

import statistics
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from perfsweep.analysis.forecast.times import sampled_seconds
from perfsweep.analysis.routines import costs_within, host_regions, is_sampled
from perfsweep.analysis.shares import region_seconds, run_seconds
from perfsweep.analysis.stakes.stake import seconds_of
from perfsweep.collect.run import Run, Work
from perfsweep.hardware import Ceiling, Device
from perfsweep.knowledge.library import Knowledge
from perfsweep.table.chips import DATA_SHEET, data_sheet_ceilings
from perfsweep.table.profile import Region

LEVELS = ("l1", "l2", "l3", "memory")
#: More points than this for one run make a chart that nobody can read.
MOST_REGIONS = 12
#: Ends the origin of a roof that was given for another number of cores.
SCALED = ", scaled"
#: Roofs that cores share, and that therefore do not grow in step with their number.
_SHARED = ("l3", "memory")
_FEWEST_SAMPLES = 10


@dataclass(frozen=True)
class Point:
    """One kernel or region, seen from one memory level."""

    run: str
    #: Empty for the whole program.
    region: str
    label: str
    device: Device
    level: str
    #: Flops for each byte at this level.
    intensity: float
    #: flop/s
    performance: float
    #: bytes/s
    bandwidth: float
    time: float | None
    precision: str
    #: True if the user's own counts stand in for counters.
    declared: bool
    #: The roof that the region comes closest to, at whichever level; empty if no roof is known.
    bound: str
    share: float | None
    #: Where that roof's value came from.
    origin: str
    #: True for a loop nest whose flops and bytes come from its source and trip counts.
    counted: bool = False


def roofline_points(run: Run, knowledge: Knowledge) -> list[Point]:
    """Points for the longest kernels and regions whose flops and bytes are known."""
    if run.status != "ok":
        return []
    declared = declared_rates(run)
    regions = [run.profile.program, *run.profile.of_kind("kernel"), *host_regions(run)]
    placed = []
    for region in regions:
        rates = declared.get((region.kind, region.name), {}) | region.metrics
        if rates.get("flop_rate") and any(rates.get(f"{level}_bandwidth") for level in LEVELS):
            placed.append((region, rates))
    placed.sort(key=lambda each: (each[0].kind != "program", -(region_seconds(each[0]) or 0)))
    devices = {device_of(run, region) for region, _ in placed}
    roofs = {device: ceilings_for(run, device, knowledge) for device in devices}
    points = [each for region, rates in placed[:MOST_REGIONS] for each in _points(run, region, rates, roofs)]
    return points if any(point.region for point in points) else points + _counted_points(run, knowledge)


def ceilings_for(run: Run, device: Device, knowledge: Knowledge) -> dict[str, Ceiling]:
    """By name: our own measurement, else another tool's, else the data sheet's. A GPU's are for one GPU."""
    offered = defaultdict(list)
    for ceiling in (
        *run.context.ceilings,
        *run.profile.ceilings,
        *data_sheet_ceilings(run.context.hardware, knowledge),
    ):
        if ceiling.device == device and ceiling.value > 0:
            offered[ceiling.name, ceiling.origin].append(ceiling)
    roofs: dict[str, Ceiling] = {}
    for name, origin in sorted(offered, key=lambda key: (key[1] == DATA_SHEET, key[1] != "measured")):
        ceilings = offered[name, origin]
        if name not in roofs and (fitting := ceilings[0] if device == "gpu" else _for_cores(ceilings, run)):
            roofs[name] = fitting
    return roofs


def roof_shares(metrics: Mapping[str, float], roofs: Mapping[str, Ceiling]) -> dict[str, float]:
    """For each roof that has a measured rate under it, the share that the rate reaches."""
    rates = {level: metrics.get(f"{level}_bandwidth") for level in LEVELS}
    if (flop_rate := metrics.get("flop_rate")) is not None:
        counts = {name: metrics.get(f"flops_{name}", 0) for name in ("fp64", "fp32")}
        total = sum(counts.values())
        rates |= {name: flop_rate * count / total for name, count in counts.items() if count}
        rates |= {} if total else {"fp64": flop_rate}
    return {
        name: rate / roofs[name].value for name, rate in rates.items() if rate is not None and name in roofs
    }


def declared_rates(run: Run) -> dict[tuple[str, str], dict[str, float]]:
    """The rates that the user's counts imply, by kind and name of region.

    Counts for a name that several kernels bear, such as their routine's, are spread over the time of all.
    """
    rates: dict[tuple[str, str], dict[str, float]] = {}
    for part, work in sorted(run.declared_work.items(), key=lambda entry: len(entry[0])):
        regions = _named(run, part) if part else [run.profile.program]
        seconds = _seconds_in(run, regions) if part else _timed_seconds(run)
        if seconds:
            shared = seconds * (_gpus(run) if device_of(run, regions[0]) == "gpu" else 1)
            rates |= {(each.kind, each.name): _rates(work, shared) for each in regions}
    return rates


def device_of(run: Run, region: Region) -> Device:
    """A marked region, or the whole of a GPU run, counts as the CPU's only if CPU counters describe it."""
    on_host = not run.uses_gpu or "instructions" in region.metrics or "cycles" in region.metrics
    return "cpu" if on_host and region.kind != "kernel" else "gpu"


def _points(
    run: Run, region: Region, rates: dict[str, float], roofs: dict[Device, dict[str, Ceiling]]
) -> list[Point]:
    device = device_of(run, region)
    shares = roof_shares(rates, roofs[device])
    bound = max(shares, key=shares.__getitem__, default="")
    return [
        Point(
            run=run.id,
            region=region.name,
            label="whole program" if region.kind == "program" else region.label,
            device=device,
            level=level,
            intensity=rates["flop_rate"] / bandwidth,
            performance=rates["flop_rate"],
            bandwidth=bandwidth,
            time=run_seconds(run) if region.kind == "program" else region_seconds(region),
            precision="fp32" if rates.get("flops_fp32", 0) > rates.get("flops_fp64", 0) else "fp64",
            declared=not {"flop_rate", f"{level}_bandwidth"} <= region.metrics.keys(),
            bound=bound,
            share=shares.get(bound),
            origin=roofs[device][bound].origin if bound else "",
        )
        for level in LEVELS
        if (bandwidth := rates.get(f"{level}_bandwidth"))
    ]


def _counted_points(run: Run, knowledge: Knowledge) -> list[Point]:
    """Each nest stands at the smallest level of memory that holds its arrays."""
    if not run.survey:
        return []
    nests = run.survey.nests
    roofs: dict[Device, dict[str, Ceiling]] = {"cpu": ceilings_for(run, "cpu", knowledge)}
    caches, points = run.context.hardware.cpu.cache_bytes if run.context.hardware.cpu else {}, []
    timed = sorted(zip(sampled_seconds(nests, run.calls), nests, strict=True), key=lambda pair: -pair[0])
    for seconds, nest in timed[:MOST_REGIONS]:
        flops, traffic = nest.work.get("flops", 0), nest.traffic
        if nest.is_kernel and flops and traffic.bytes and seconds > _FEWEST_SAMPLES * run.calls.period:
            level = next((each for each in LEVELS if caches.get(each, 0) >= traffic.footprint), "memory")
            rates = {"flop_rate": flops / seconds, f"{level}_bandwidth": traffic.bytes / seconds}
            rates["flops_fp32" if traffic.is_single else "flops_fp64"] = flops
            region = Region("region", nest.location, f"{nest.label}:{nest.first}", metrics={"time": seconds})
            points += [
                replace(each, declared=False, counted=True) for each in _points(run, region, rates, roofs)
            ]
    return points


def _for_cores(ceilings: list[Ceiling], run: Run) -> Ceiling | None:
    """The roof for the run's cores. None for a shared one that was only measured on fewer."""
    sized = sorted((each for each in ceilings if each.cores), key=lambda each: (each.cores, -each.value))
    if not sized or not (run.threads or run.ranks or not run.imported):
        return max(ceilings, key=lambda each: each.value)
    nodes = run.nodes or 1
    cpu = run.context.hardware.cpu
    cores = min(-(-run.workers // nodes), cpu.cores if cpu and cpu.cores else run.workers)
    above = next((each for each in sized if (each.cores or 0) >= cores), None)
    nearest = above or sized[-1]
    if nearest.cores == cores:
        value = nearest.value
    elif nearest.name not in _SHARED:
        value = nearest.value * cores / (nearest.cores or 1)
    elif above:
        value = min(each.value * max(1, cores / (each.cores or 1)) for each in sized)
    else:
        return None
    scaled = "" if (nearest.cores, nodes) == (cores, 1) else SCALED
    return replace(nearest, value=value * nodes, cores=cores * nodes, origin=nearest.origin + scaled)


def _named(run: Run, part: str) -> list[Region]:
    def bears(region: Region) -> bool:
        return any(part.lower() in name.rpartition(" > ")[2].lower() for name in (region.name, region.label))

    kernels = list(filter(bears, run.profile.of_kind("kernel")))
    return kernels or list(filter(bears, host_regions(run)))


def _seconds_in(run: Run, regions: list[Region]) -> float:
    """One sampled routine may call another, whose time then counts once."""
    if run.calls.costs and all(map(is_sampled, regions)):
        return seconds_of(costs_within(run, {region.label for region in regions}))
    return sum(region_seconds(region) or 0 for region in regions)


def _timed_seconds(run: Run) -> float | None:
    """A time that the program prints, if the run is ranked by it, leaves start-up out."""
    ranking = run.ranking
    return statistics.median(ranking.values) if ranking.unit == "s" and ranking.values else run_seconds(run)


def _gpus(run: Run) -> int:
    gpu = run.context.hardware.gpu
    return min(run.ranks or 1, gpu.count * (run.nodes or 1)) if gpu and gpu.count else run.ranks or 1


def _rates(work: Work, seconds: float) -> dict[str, float]:
    counts = {"flop_rate": work.flops, "memory_bandwidth": work.bytes}
    return {name: count / seconds for name, count in counts.items() if count is not None}
