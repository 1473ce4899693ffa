"""Runs as the pipeline hands them over, made up for the report's tests."""

import csv
import json

from perfsweep.collect.costs import Calls, Cost, Site
from perfsweep.hardware import Ceiling, Gpu, Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.records import Reading, Record
from perfsweep.report.results import write_results
from perfsweep.table.profile import Profile, Region
from tests.made import changed, make_run

SPREAD = [1.0, 1.01, 0.99, 1.004, 0.995]
GPU = Hardware(gpu=Gpu("nvidia", "NVIDIA H100", "sm_90", 1, 132))
ROOFS = [
    Ceiling("gpu", name, value, "measured")
    for name, value in [("memory", 3e12), ("l2", 6e12), ("fp64", 3e13)]
]


def timed(setup, seconds, experiment="base", threads=1, **fields):
    defaults = {
        "id": f"{experiment}/{setup}" + f"/threads={threads}" * (threads > 1),
        "application": "ocean",
        "case": experiment,
        "series": f"{experiment}/{setup}",
        "baseline": f"{experiment}/cpu_serial",
        "uses_gpu": setup.startswith("gpu"),
        "times": [seconds * factor for factor in SPREAD] if seconds else [],
        "checks_passed": 1,
    }
    return make_run(experiment=experiment, setup=setup, threads=threads, **defaults | fields)


def kernel(label, time, calls=100, **metrics):
    spread = {"call_deviation": 0.01 * time / calls}
    return Region("kernel", label, label, metrics={"time": time, "calls": calls, **spread, **metrics})


def counted(label, time, flops, memory_bytes, **metrics):
    rates = {"flop_rate": flops / time, "memory_bandwidth": memory_bytes / time}
    return kernel(label, time, flops=flops, flops_fp64=flops, memory_bytes=memory_bytes, **rates, **metrics)


def divergent(label, time):
    """A kernel that fills the GPU with mostly idle lanes."""
    load = {"alu_busy": 0.9, "compute_peak_share": 0.9, "memory_peak_share": 0.02, "device_fill": 50}
    return counted(label, time, 1e12 * time, 6e10 * time, lane_utilisation=0.1, occupancy=0.9, **load)


def traced(*kernels, **program):
    total = sum(each.metrics["time"] for each in kernels)
    records = [
        Record("kernel", each.name, metric, value, metric=metric, label=each.label)
        for each in kernels
        for metric, value in each.metrics.items()
    ]
    whole = Region("program", "", "", metrics={"kernel_time": total, "gpu_busy_time": total, **program})
    return Profile([whole, *kernels], readings=[Reading("nsys", records, "trace.sqlite", execution="nsys")])


def on_gpu(seconds, *kernels, **fields):
    return timed("gpu_serial", seconds, profile=traced(*kernels), hardware=GPU, ceilings=ROOFS, **fields)


def cost(routines, seconds, cause="own", callee="", phase="loop"):
    """`routines` are those below the main program."""
    path = tuple(Site(name, "model.f90", len(name)) for name in ("main", *routines.split()))
    return Cost(path, cause, callee, phase, seconds)


def with_stacks(run, *costs):
    """Its median time becomes that of the costs."""
    times = [sum(each.seconds for each in costs) * factor for factor in SPREAD]
    return changed(run, times=times, calls=Calls(list(costs), Site("main")))


def write(runs, folder):
    return write_results(runs, folder, Knowledge())


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def summary(folder):
    return {row["run"]: row for row in read_csv(folder / "summary.csv")}


def chrome_trace(path, *kernels):
    """rocprof's results.json, from (name, start, duration) in microseconds."""
    events = [
        {"ph": "X", "name": name, "pid": 6, "tid": 0, "ts": start, "dur": length}
        for name, start, length in kernels
    ]
    path.write_text(json.dumps({"traceEvents": events}))
    return Profile(readings=[Reading("rocprof", source=str(path), has_timeline=True)])
