"""Joins everything that the tools measured about one run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from statistics import median
from typing import TypeVar, get_args

from perfsweep.hardware import Ceiling, Cpu, Gpu, Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.logs import DEBUG_TOOLS
from perfsweep.readers.records import Kind, Reading, Record
from perfsweep.table.annotate import annotate
from perfsweep.table.chips import DATA_SHEET, chip_of, data_sheet_ceilings
from perfsweep.table.notices import list_warnings
from perfsweep.table.passes import Regions, best_first
from perfsweep.table.plausibility import Bounds
from perfsweep.table.profile import Profile, Region
from perfsweep.table.regions import Context, Joined, join_region
from perfsweep.table.rules import rules_of
from perfsweep.table.traces import keep_one_trace

#: The tool named in the records of unprofiled repeats.
TIMER = "perfsweep"
Part = TypeVar("Part", Cpu, Gpu)


def build_profile(
    readings: Iterable[Reading],
    knowledge: Knowledge,
    hardware: Hardware | None = None,
    wall_time: float | None = None,
    focus: Sequence[str] = (),
) -> Profile:
    """`hardware` and `wall_time` go before what the files say. The readings are not changed."""
    readings = list(readings)
    profile = Profile(hardware=_hardware([hardware or Hardware(), *(r.hardware for r in readings)]))
    profile.ceilings = _ceilings(readings, profile.hardware, knowledge)
    profile.remarks = _remarks(readings)
    profile.movements = [record for r in readings if r.tool in DEBUG_TOOLS for record in r.records]

    readings, symbols = _charge_to_callers(readings)
    profiled = best_first(r for r in readings if r.tool not in (*DEBUG_TOOLS, TIMER))
    context = _context(profiled, profile, knowledge, wall_time)
    regions = Regions(profiled, context.rules)
    profile.warnings += keep_one_trace(regions, context.rules)
    joined = {key: join_region(measured, context) for key, measured in regions.by_key.items()}
    profile.readings = annotate(readings, profiled, regions, joined, context.rules) + symbols

    kept = _focus(list(joined.values()), focus, profile)
    profile.regions = [one.region for one in kept if one.region.metrics]
    _complete_program(profile, [r for r in readings if r.tool == TIMER], wall_time)
    _time_sampled_regions(profile)
    profile.regions.sort(key=_longest_first)
    profile.warnings += list_warnings(readings, kept, context.traced)
    return profile


def _charge_to_callers(readings: list[Reading]) -> tuple[list[Reading], list[Reading]]:
    """With call chains, a routine's own time includes its libraries. Their symbols stay as plain rows."""
    charged, symbols = [], []
    for reading in readings:
        if any(record.metric == "charged_time" for record in reading.records):
            plain = [replace(each, metric="") for each in reading.records if each.metric == "self_time"]
            symbols.append(Reading(reading.tool, plain, reading.source, execution=reading.execution))
            kept = (each for each in reading.records if each.metric != "self_time")
            records = [replace(r, metric="self_time") if r.metric == "charged_time" else r for r in kept]
            charged.append(replace(reading, records=records))
        else:
            charged.append(reading)
    return charged, symbols


def _hardware(sources: list[Hardware]) -> Hardware:
    return Hardware(_fill([s.cpu for s in sources if s.cpu]), _fill([s.gpu for s in sources if s.gpu]))


def _fill(parts: list[Part]) -> Part | None:
    """Each field from the first that has it."""
    if not parts:
        return None
    names = [field.name for field in fields(parts[0])]
    known = {name: getattr(part, name) for part in reversed(parts) for name in names if getattr(part, name)}
    return replace(parts[0], **known)


def _ceilings(readings: list[Reading], hardware: Hardware, knowledge: Knowledge) -> list[Ceiling]:
    measured = list(dict.fromkeys(ceiling for reading in readings for ceiling in reading.ceilings))
    covered = {(ceiling.device, ceiling.name) for ceiling in measured}
    return measured + [
        c for c in data_sheet_ceilings(hardware, knowledge) if (c.device, c.name) not in covered
    ]


def _remarks(readings: list[Reading]) -> list[Record]:
    """A compiler may say the same in its log and in its listing."""
    remarks = (record for reading in readings for record in reading.records if record.kind == "remark")
    return list({(r.location, r.region.lower(), r.counter, r.detail): r for r in remarks}.values())


def _context(
    readings: list[Reading], profile: Profile, knowledge: Knowledge, wall_time: float | None
) -> Context:
    clues = {reading.tool for reading in readings}
    clues |= {record.counter for reading in readings if reading.counted for record in reading.records}
    chip = chip_of(profile.hardware, knowledge, clues)
    lengths = [
        record.value or 0.0
        for reading in readings
        for record in reading.records
        if record.kind == "program" and record.metric in ("time", "traced_time")
    ]
    traced = any(
        record.kind == "kernel" and record.metric == "time"
        for reading in readings
        if not reading.counted
        for record in reading.records
    )
    memory = [c for c in profile.ceilings if c.name == "memory"]
    gpu_peak = chip.peaks.get("memory") or max((c.value for c in memory if c.device == "gpu"), default=0)
    cpu_peak = max((c.value for c in memory if c.device == "cpu" and c.origin != DATA_SHEET), default=0)
    return Context(
        rules_of(knowledge),
        Bounds(chip, max(lengths, default=None), wall_time),
        gpu_constants=chip.constants | {"peak_memory_bandwidth": gpu_peak},
        cpu_constants={"peak_memory_bandwidth": cpu_peak},
        traced=traced,
    )


def _focus(joined: list[Joined], focus: Sequence[str], profile: Profile) -> list[Joined]:
    profile.focus = list(focus)
    named = [one.region for one in joined if one.region.kind in ("kernel", "region")]
    if named and not any(map(profile.is_in_focus, named)):
        names = ", ".join(focus)
        profile.warnings.append(f"No kernel or region matches the focus ({names}), so all are shown.")
        profile.focus = []
    return [one for one in joined if profile.is_in_focus(one.region)]


def _complete_program(profile: Profile, repeats: list[Reading], wall_time: float | None) -> None:
    """Unprofiled repeats know the whole program best. Rates keep the time of their own pass."""
    program = profile.program
    samples = defaultdict(list)
    for record in (record for reading in repeats for record in reading.records):
        if record.kind == "program" and record.metric not in ("", "figure") and record.value is not None:
            samples[record.metric].append(record.value)
    if wall_time:
        samples["time"] = [wall_time]
    for metric, values in samples.items():
        program.metrics[metric], program.origins[metric] = median(values), f"{TIMER}: median of the repeats"
        program.workers.pop(metric, None)
    if program.metrics and not profile.of_kind("program"):
        profile.regions.append(program)


def _time_sampled_regions(profile: Profile) -> None:
    """Samples add up over threads. A routine's time is its slowest thread's, or else its share of the run."""
    program = profile.program.metrics
    time, sampled = program.get("time"), program.get("sampled_time")
    share = min(1.0, time / sampled) if time and sampled else 1.0
    for region in profile.of_kind("region"):
        if "self_time" in region.metrics and "time" not in region.metrics:
            threads = region.workers.get("self_time", {}).values()
            region.metrics["time"] = max(threads, default=share * region.metrics["self_time"])
            region.origins["time"] = region.origins["self_time"]


def _longest_first(region: Region) -> tuple[int, float]:
    return get_args(Kind).index(region.kind), -region.metrics.get("time", 0.0)
