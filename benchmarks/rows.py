"""One line of the benchmark table."""

from dataclasses import dataclass

#: Neighbours on a shared machine move both sides, so short work and its baseline take this many turns.
ROUNDS = 5


@dataclass(frozen=True)
class Row:
    """Our figure beside its baseline's, both taken in this run."""

    work: str
    ours: float
    baseline: float
    unit: str
    baseline_name: str
    #: The bounds that `ours / baseline` should keep.
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.ours / self.baseline

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.ratio <= (self.at_most or float("inf"))
