"""Keeps each chart's SVG, PDF and CSV files in step with its data."""

import contextlib
import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

from perfsweep.errors import StoreError
from perfsweep.report.charts.chart import Chart
from perfsweep.report.spreadsheet import write_csv
from perfsweep.store.files import digest, load, save, write_atomically

SUFFIXES = ("svg", "pdf", "csv")


@dataclass(frozen=True)
class _Index:
    digests: dict[str, str]


def save_charts(charts: list[Chart], folder: Path, owner: str) -> dict[str, bytes]:
    """Draws those that changed and removes those that left the page `owner`. Returns SVG by stem."""
    index = folder / f".{owner}.json"
    earlier: dict[str, str] = {}
    with contextlib.suppress(StoreError):
        earlier = load(index, _Index).digests
    digests = {chart.stem: digest([_drawing_code(), ascii(chart)]) for chart in charts}
    if digests != earlier:
        # If drawing is interrupted, no digest may vouch for a file that was already replaced.
        unchanged = {stem: old if old == digests.get(stem) else "" for stem, old in earlier.items()}
        save(index, _Index(unchanged))
    for chart in charts:
        present = all((folder / f"{chart.stem}.{suffix}").is_file() for suffix in SUFFIXES)
        if not present or earlier.get(chart.stem) != digests[chart.stem]:
            _save(chart, folder)
    for stem in earlier.keys() - digests.keys():
        for suffix in SUFFIXES:
            (folder / Path(f"{stem}.{suffix}").name).unlink(missing_ok=True)
    if digests != earlier:
        save(index, _Index(digests))
    return {stem: (folder / f"{stem}.svg").read_bytes() for stem in digests}


def _save(chart: Chart, folder: Path) -> None:
    # matplotlib takes longer to import than the rest to run.
    from perfsweep.report.charts.drawing import draw

    for suffix, content in draw(chart).items():
        write_atomically(folder / f"{chart.stem}.{suffix}", content)
    write_csv(folder / f"{chart.stem}.csv", chart.rows)


@functools.cache
def _drawing_code() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
