"""The report of a study or an import, and the files that any page becomes."""

from collections import Counter
from pathlib import Path

from perfsweep import phrases
from perfsweep.analysis.snapshot import describe_hardware
from perfsweep.report.blocks import Page, Section
from perfsweep.report.charts.store import save_charts
from perfsweep.report.html import render_html
from perfsweep.report.markdown import render_markdown
from perfsweep.report.material import Material
from perfsweep.report.sections.balance import balance_section
from perfsweep.report.sections.breakdown import breakdown_section
from perfsweep.report.sections.changes import change_blocks
from perfsweep.report.sections.findings import findings_section, patterns_section
from perfsweep.report.sections.history import history_section
from perfsweep.report.sections.kernels import details_section, kernels_section
from perfsweep.report.sections.metrics import glossary_section
from perfsweep.report.sections.movement import movement_section
from perfsweep.report.sections.opening import opening
from perfsweep.report.sections.problems import STATUS_WORDS, problems_section
from perfsweep.report.sections.provenance import provenance_section
from perfsweep.report.sections.resources import energy_section, memory_section
from perfsweep.report.sections.roofline import roofline_section
from perfsweep.report.sections.scaling import scaling_section
from perfsweep.report.sections.setups import setups_section
from perfsweep.report.sections.timelines import timelines_section
from perfsweep.report.timelines import Timeline
from perfsweep.storage import write_atomically


def study_page(material: Material, timelines: list[Timeline]) -> Page:
    no_baseline = "name another experiment as `baseline`, or run `perfsweep compare` on two results folders."
    sections = [
        setups_section(material),
        problems_section(material),
        Section("changes", "Before and after", change_blocks(material.changes), no_baseline),
        scaling_section(material),
        breakdown_section(material),
        timelines_section(material, timelines),
        roofline_section(material),
        findings_section(material),
        patterns_section(material),
        kernels_section(material),
        details_section(material),
        balance_section(material),
        movement_section(material),
        energy_section(material),
        memory_section(material),
        history_section(material),
        glossary_section(material),
        provenance_section(material),
    ]
    applications = phrases.listed(run.application for run in material.runs if run.application)
    title = f"Performance of {applications}" if applications else "Performance report"
    return Page(title, _subtitle(material), opening(material), sections)


def write_page(page: Page, folder: Path, name: str) -> None:
    pictures = save_charts(page.charts, folder / "charts", owner=name)
    write_atomically(folder / f"{name}.md", render_markdown(page))
    write_atomically(folder / f"{name}.html", render_html(page, pictures))


def _subtitle(material: Material) -> str:
    statuses = Counter(STATUS_WORDS[run.status] for run in material.runs)
    noun = "variant" if any(run.setup for run in material.runs) else "imported run"
    tally = (
        ", ".join(f"{count} {status}" for status, count in statuses.items()) if set(statuses) - {"ok"} else ""
    )
    hardware = [describe_hardware(run) for run in material.runs]
    gpus, cpus = (
        dict.fromkeys(each[device] for each in hardware if device in each) for device in ("GPU", "CPU")
    )
    models = phrases.listed(gpus if len(gpus) > 1 else [*gpus, *cpus])
    return (
        phrases.counted(len(material.runs), noun)
        + (f" ({tally})" if tally else "")
        + (f" on {models}" if models else "")
        + ("" if material.answers else ". Without timed repeats, nothing is ranked.")
    )
