"""Energy, CPU time and memory."""

import statistics

from perfsweep.analysis.statistics import median
from perfsweep.analysis.throughput import own_node_energy
from perfsweep.collect.run import Run
from perfsweep.report.blocks import Inline, Section, note
from perfsweep.report.report import Report
from perfsweep.report.sections import cells


def energy_section(report: Report) -> Section:
    rows = [
        _energy(report, run)
        for run in report.valid
        if run.timed.gpu_energy_joules or own_node_energy(run) or "cpu_energy" in run.profile.program.metrics
    ]
    blocks = cells.table(
        ["Variant", "GPU energy", "Interval", "Mean GPU power", "CPU energy", "Node energy"], rows
    )
    if any(run.timed.gpu_energy_joules for run in report.valid):
        blocks.append(
            note(
                "GPU energy is the whole board's, idle draw included, and is coarse for runs under a second."
            )
        )
    return Section(
        "energy", "Energy", blocks, "time a GPU setup, run on a Cray, or count LIKWID's ENERGY group."
    )


def memory_section(report: Report) -> Section:
    rows = [_usage(report, run) for run in report.valid if run.timed.cpu_times or run.timed.peak_memory_bytes]
    table = cells.table(
        ["Variant", "CPU time", "Cores kept busy", "Peak host memory"], rows, 2000, "summary.csv"
    )
    return Section("memory", "CPU time and memory", table)


def _energy(report: Report, run: Run) -> list[Inline]:
    energy = median(run.timed.gpu_energy_joules)
    return [
        report.names[run.id],
        cells.amount(energy.value if energy else None, "J"),
        cells.interval(energy, "J"),
        cells.amount(_per_second(run, run.timed.gpu_energy_joules), "W"),
        cells.amount(run.profile.program.metrics.get("cpu_energy"), "J"),
        cells.amount(statistics.median(nodes) if (nodes := own_node_energy(run)) else None, "J"),
    ]


def _usage(report: Report, run: Run) -> list[Inline]:
    return [
        report.names[run.id],
        cells.amount(statistics.median(run.timed.cpu_times) if run.timed.cpu_times else None, "s"),
        cells.amount(_per_second(run, run.timed.cpu_times)),
        cells.amount(max(run.timed.peak_memory_bytes, default=None), "bytes"),
    ]


def _per_second(run: Run, amounts: list[float]) -> float | None:
    return (
        statistics.median(amounts) / statistics.median(run.timed.times)
        if amounts and all(run.timed.times or [0])
        else None
    )
