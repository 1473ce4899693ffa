"""What a variant's output is read for, and checked against."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from os.path import normpath
from typing import Literal

#: rtol and atol; or `auto`, to derive them from runs with other rounding.
Tolerance = dict[str, float] | Literal["auto"]


@dataclass(frozen=True)
class FigureRule:
    pattern: str
    stream: str = "output"
    match: Literal["first", "last", "all"] = "last"
    unit: str = ""
    better: Literal["lower", "higher"] = "lower"
    min: float | None = None
    max: float | None = None
    #: None unless it must agree with the reference.
    agree: Tolerance | None = None
    decimal: str = ""


@dataclass(frozen=True)
class FieldRule:
    #: A name or wildcard pattern in the run folder.
    files: str
    agree: Tolerance
    #: Names or wildcard patterns. Empty for every numeric variable.
    variables: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    #: Of a binary file's numbers. Empty for NetCDF, HDF5 and text.
    type: str = ""
    #: Of one step in a binary file, in Fortran's order.
    shape: list[int] = field(default_factory=list)
    byte_order: Literal["little", "big"] = "little"


@dataclass(frozen=True)
class TextRule:
    pattern: str
    must_match: bool
    stream: str = "output"


@dataclass
class AnswerRules:
    figures: dict[str, FigureRule] = field(default_factory=dict)
    checks: list[TextRule] = field(default_factory=list)
    fields: list[FieldRule] = field(default_factory=list)
    #: The user's own comparisons of $RUN with $REFERENCE.
    commands: list[str] = field(default_factory=list)
    gpu_evidence: str = ""
    keep_outputs: str = "one"

    @property
    def tolerances(self) -> dict[str, Tolerance]:
        """By the name of each figure or field that must agree with the reference."""
        figures = {name: rule.agree for name, rule in self.figures.items() if rule.agree is not None}
        return figures | {rule.files: rule.agree for rule in self.fields}

    @property
    def is_compared(self) -> bool:
        """Whether it is held to a reference."""
        return bool(self.tolerances or self.commands)

    def reads(self, name: str) -> bool:
        """Whether a check or a figure may read this file of the run folder."""
        patterns = [
            *(rule.stream for rule in self.figures.values()),
            *(rule.stream for rule in self.checks),
            *(rule.files for rule in self.fields),
        ]
        return bool(self.commands) or any(
            name == each or fnmatchcase(name, each.replace("**/", "*")) for each in map(normpath, patterns)
        )

    @property
    def derived_tolerances(self) -> list[str]:
        return [name for name, tolerance in self.tolerances.items() if tolerance == "auto"]
