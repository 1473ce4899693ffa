"""The catalogue in docs/metrics.md. `python -m tests.table.catalogue_page` brings it up to date."""

from pathlib import Path

from perfsweep.knowledge.document import read_document
from perfsweep.knowledge.library import SHIPPED
from perfsweep.table.metrics import describe

PAGE = Path(__file__).parents[2] / "docs" / "metrics.md"
HEADING = "## The catalogue\n"
SECTIONS = {
    "run": "Any run",
    "roofline": "Roofline",
    "gpu": "GPU kernels",
    "trace": "GPU traces",
    "cpu": "CPU counters",
    "samples": "CPU samples",
}
FAMILIES = {"amd": "AMD", "nvidia": "NVIDIA", "cpu": "CPU"}


def catalogue():
    files = sorted(SHIPPED.glob("metrics/*.yaml"), key=lambda path: list(SECTIONS).index(path.stem))
    return "".join(f"\n### {SECTIONS[path.stem]}\n\n{_table(read_document(path).data)}" for path in files)


def _table(names):
    metrics = [describe(name) for name in names]
    families = [family for family in FAMILIES if any(getattr(metric, family).counter for metric in metrics)]
    header = ["Metric", "Unit", "Meaning", *(FAMILIES[family] for family in families)]
    lines = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    for metric in metrics:
        natives = [getattr(metric, family) for family in families]
        # A long formula says less than the counters do.
        formula = f" `{metric.formula}`" if metric.formula and len(metric.formula) < 50 else ""
        counters = [". ".join(filter(None, (n.counter, n.note))).replace("*", r"\*") for n in natives]
        cells = [f"`{metric.name}`", metric.unit, metric.meaning + formula, *counters]
        lines.append(f"| {' | '.join(cells)} |".replace("__", r"\_\_"))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + HEADING + catalogue())
