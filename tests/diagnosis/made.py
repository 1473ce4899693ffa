"""Runs made from constructed counters, and ways to ask what the diagnosis said."""

from pathlib import Path

from perfsweep.analysis.diagnosis import diagnose, list_patterns
from perfsweep.collect.imports import import_runs
from perfsweep.hardware import Ceiling, Cpu, Hardware
from perfsweep.readers.labels import fill_labels
from perfsweep.readers.records import Reading, Record
from tests.made import make_run
from tests.table.made import KNOWLEDGE, join, records

SAMPLES = Path(__file__).parents[1] / "samples"
CPU_PATTERNS = [each.id for each in list_patterns(KNOWLEDGE) if each.device == "cpu"]
GPU_PATTERNS = [each.id for each in list_patterns(KNOWLEDGE) if each.device == "gpu"]
NODE = Hardware(cpu=Cpu("made-up", cores=16, numa_domains=2))
ROOFS = [
    Ceiling("cpu", name, value, "measured", cores)
    for name, by_cores in {"memory": (10e9, 40e9, 80e9), "fp64": (50e9, 400e9, 800e9)}.items()
    for cores, value in zip((1, 8, 16), by_cores, strict=True)
]


def cpu_run(*readings, threads=1, seconds=1.0, hardware=NODE, ceilings=ROOFS, **fields):
    return make_run(
        f"threads={threads}",
        "study",
        setup="cpu_parallel",
        threads=threads,
        times=[seconds] * 3,
        series="series",
        case="case",
        profile=join(*readings, hardware=hardware),
        hardware=hardware,
        ceilings=ceilings,
        **fields,
    )


def gpu_run(*readings, hardware, **fields):
    profile = join(*readings, hardware=hardware)
    return make_run("gpu", "study", uses_gpu=True, profile=profile, hardware=hardware, **fields)


def timeline(kernels, copies=(0, 0.0), **program):
    """A trace. `kernels` holds calls and seconds by name, and `copies` those of the copies to the device."""
    rows = [
        record
        for name, (calls, time) in kernels.items()
        for record in records("kernel", name, {"calls": calls, "time": time})
    ]
    if copies[0]:
        rows += records("transfer", "host to device", {"calls": copies[0], "time": copies[1]})
    totals = {"kernel_time": sum(time for _, time in kernels.values()), "transfer_time": copies[1]}
    return Reading("nsys", rows + records("program", "", totals | program), "trace", has_timeline=True)


def samples(*threads):
    """Seconds by routine for each thread. `waits` is time in the OpenMP runtime."""
    rows = []
    for thread, seconds in enumerate(threads):
        waits, total = seconds.get("waits", 0), sum(seconds.values())
        program = {"sampled_time": total, "useful_time": total - waits, "openmp_wait_time": waits}
        rows += records("program", "", program, thread=thread)
        for name in seconds.keys() - {"waits"}:
            rows += records("region", name, {"self_time": seconds[name]}, thread=thread)
    reading = Reading("perf", rows, "samples")
    fill_labels(reading)
    return reading


def remarks(*entries):
    """Each entry is a location, a class and the text."""
    rows = [
        Record("remark", "", "", None, metric=kind, location=at, detail=text) for at, kind, text in entries
    ]
    return Reading("gfortran", rows, "build.log")


def imported(*paths):
    runs, _ = import_runs(list(paths), KNOWLEDGE)
    assert not any(run.failed for run in runs)
    return runs


def findings(*runs, knowledge=KNOWLEDGE):
    """Those of the last run. The others only make its scaling curve."""
    return [each for each in diagnose(list(runs), knowledge) if each.run == runs[-1].id]


def found(*runs, **options):
    return {each.pattern for each in findings(*runs, **options) if each.status == "found"}


def verdict(pattern, *runs, **options):
    """The pattern's first finding: found comes before clear, and clear before not measured."""
    return next(each for each in findings(*runs, **options) if each.pattern == pattern)
