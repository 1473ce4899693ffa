"""Simulated years a day, the cost of a year, and POP's efficiencies."""

from perfsweep.analysis.efficiencies import efficiencies
from perfsweep.analysis.throughput import own_node_energy, throughput
from perfsweep.report.blocks import Inline, Section, note
from perfsweep.report.report import Report
from perfsweep.report.sections import cells

MOST_ROWS = 200


def throughput_section(report: Report) -> Section:
    rows: list[list[Inline]] = [
        [
            report.names[run.id],
            *map(cells.amount, (each.sypd, each.loop_sypd, each.core_hours)),
            cells.amount(each.joules if own_node_energy(run) else None, "J"),
            cells.amount(None if own_node_energy(run) else each.joules, "J"),
        ]
        for run in report.valid
        if (each := throughput(run)).sypd
    ]
    columns: list[Inline] = [
        "Variant",
        "SYPD",
        "SYPD in the time loop",
        "Core-hours a year",
        "Node energy a year",
        "GPU energy a year",
    ]
    explained = note(
        "SYPD is simulated years for each day of wall time. Core-hours count the cores in use, and no GPU."
    )
    blocks = [*cells.table(columns, rows, MOST_ROWS, "summary.csv"), explained] if rows else []
    return Section("throughput", "Simulated years", blocks, "give the application its `simulated_time`.")


def efficiency_section(report: Report) -> Section:
    found = {run.id: each for run in report.valid[:MOST_ROWS] if (each := efficiencies(run))}
    titles = sorted(
        {title for each in found.values() for title in each}, key=lambda title: (title != "Parallel", title)
    )
    rows: list[list[Inline]] = [
        [report.names[run], *(cells.amount(each.get(title), "fraction") for title in titles)]
        for run, each in found.items()
    ]
    explained = note(
        "POP takes 80% for good. Parallel is the share of the cores' time that does useful work: MPI times "
        "OpenMP. GPU is the share of the time loop in kernels. Copies lower its communication, and "
        "idling its orchestration."
    )
    return Section(
        "efficiencies",
        "POP efficiencies",
        [*cells.table(["Variant", *titles], rows), explained] if rows else [],
    )
