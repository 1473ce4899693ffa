"""Readings made by hand, as the readers would give them."""

from perfsweep.hardware import Gpu, Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.records import Reading, Record
from perfsweep.table.join import build_profile

KNOWLEDGE = Knowledge()
MI250X = Hardware(gpu=Gpu("amd", "AMD Instinct MI250X", "gfx90a", compute_units=110))
MI300A = Hardware(gpu=Gpu("amd", "AMD Instinct MI300A", "gfx942", compute_units=228))
H200 = Hardware(gpu=Gpu("nvidia", "NVIDIA H200", "sm_90", compute_units=132))


def records(kind, name, metrics=(), counters=(), **fields):
    given = [
        Record(kind, name, metric, value, metric=metric, **fields) for metric, value in dict(metrics).items()
    ]
    return given + [Record(kind, name, counter, value, **fields) for counter, value in dict(counters).items()]


def trace(kernels, tool="nsys", source="trace", **fields):
    """`kernels` holds calls and seconds by name."""
    rows = [
        record
        for name, (calls, time) in kernels.items()
        for record in records("kernel", name, {"calls": calls, "time": time}, **fields)
    ]
    total = records("program", "", {"kernel_time": sum(time for _, time in kernels.values())}, **fields)
    return Reading(tool, rows + total, source, has_timeline=True)


def counter_pass(name, calls, time, counters, tool="ncu", source="counters", **fields):
    rows = records("kernel", name, {"calls": calls, "time": time}, counters, launches=calls, **fields)
    return Reading(tool, rows, source, counted=True)


def likwid(threads, group="group A", **fields):
    """`threads` holds seconds and counters for each thread."""
    rows = [
        record
        for thread, (time, counters) in enumerate(threads)
        for record in records("program", "", {"time": time}, counters, thread=thread, detail=group, **fields)
    ]
    return Reading("likwid", rows, group)


def join(*readings, **options):
    return build_profile(readings, KNOWLEDGE, **options)


def kernels_of(profile):
    return {kernel.label: kernel for kernel in profile.of_kind("kernel")}
