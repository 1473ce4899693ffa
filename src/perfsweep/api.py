"""The results as pandas tables. docs/python.md describes this as the public API."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

# Every job imports this module, so pandas and the rest wait until a table is asked for.
if TYPE_CHECKING:
    from pandas import DataFrame


class Results:
    """Each table is read when it is first used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __repr__(self) -> str:
        return f"perfsweep.load({str(self.folder)!r})"

    @functools.cached_property
    def summary(self) -> "DataFrame":
        """One row for each variant."""
        from perfsweep.report import frames

        return frames.summary(self.folder / "summary.csv")

    @functools.cached_property
    def measurements(self) -> "DataFrame":
        """One row for each number that a tool gave."""
        from perfsweep.report import frames

        return frames.measurements(self.folder / "measurements.csv")

    @functools.cached_property
    def findings(self) -> "DataFrame":
        """One row for each pattern's outcome, by variant and kernel."""
        from perfsweep.report import frames

        return frames.findings(self.folder / "findings.json")

    @functools.cached_property
    def forecast(self) -> "DataFrame":
        """One row for each loop nest and GPU."""
        from perfsweep.report import frames

        return frames.forecast(self.folder / "forecast.csv")


def load(folder: str | os.PathLike[str] = ".") -> Results:
    """`folder` is a results folder, one of its files, or a study that holds one."""
    from perfsweep.report.stored import find_results

    return Results(find_results(Path(folder).expanduser()).absolute())
