"""What a comparison leaves for the verdict to say and the report to draw."""

from dataclasses import dataclass, field

#: Stands for the reference's name in a sentence, since that name changes while the comparison holds.
WHOSE = "\0"


@dataclass(frozen=True)
class DifferenceMap:
    """One plane of a variable. A cell holds the largest error of the points that it covers."""

    #: The step and level, as in "step 3 at lev 2".
    where: str
    #: Of the rows, then of the columns.
    axes: tuple[str, str]
    shape: tuple[int, int]
    #: How many points a cell covers.
    strides: tuple[int, int]
    #: Infinite where only one side has a number.
    cells: list[list[float]]


@dataclass(frozen=True)
class Evidence:
    """How one variable's difference from the reference went from step to step."""

    variable: str
    #: The files that hold it. Empty for a figure.
    source: str = ""
    #: Counted from 1. A long series is thinned to the worst step of each stretch.
    steps: list[int] = field(default_factory=list)
    #: The largest error of a step, among the points that fail if any do.
    errors: list[float] = field(default_factory=list)
    #: At the same point. NaN where it is not known, and infinite where nothing can be judged.
    tolerances: list[float] = field(default_factory=list)
    first_failure: int | None = None
    map: DifferenceMap | None = None


@dataclass(frozen=True)
class Outcome:
    """In sentences. It passed if it has no `fault` and is not `unjudged`."""

    fault: str = ""
    unjudged: str = ""
    notes: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
