"""What every check on an answer offers."""

from dataclasses import dataclass, field
from typing import ClassVar

from perfsweep.collect.printed import Output
from perfsweep.config.answer_rules import FigureRule
from perfsweep.fields.evidence import Evidence


@dataclass(frozen=True)
class Fault:
    reason: str
    #: The file that shows it, relative to the execution's folder.
    file: str = ""


@dataclass(frozen=True)
class Rounded:
    """One program's output under ordinary rounding, and under each directed mode in which it ran."""

    ordinary: Output
    directed: list[Output]


@dataclass(frozen=True)
class Reference:
    output: Output
    #: Fits after "in" and "by".
    whose: str
    #: How its figures were read when it was kept. A later build may print them in other words.
    figures: dict[str, FigureRule] = field(default_factory=dict)
    #: For `agree: auto`. None if those runs failed or are still to come.
    rounded: Rounded | None = None


@dataclass(frozen=True)
class Match:
    """How an output compares with the reference."""

    fault: Fault | None = None
    #: Why it could be found neither right nor wrong, as a sentence with the next step.
    unjudged: str = ""
    #: Sentences that the reader needs although it passed, such as the step from which chaos hides all.
    notes: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)


class Check:
    """A kind of check overrides `inspect`, `compare` or both."""

    kind: ClassVar[str]
    #: As the user calls it.
    name: str
    #: Whether passing `inspect` says that the answer is right, and not only that it is there.
    vouches: bool = False
    #: Whether it holds an output to a reference.
    compares: bool = False

    def inspect(self, output: Output) -> Fault | None:
        """What is wrong with one execution's output in itself."""
        return None

    def is_in(self, reference: Reference) -> bool:
        """Whether the reference has this answer. An earlier build may not have written it."""
        return self.inspect(reference.output) is None

    def compare(self, output: Output, reference: Reference) -> Match:
        """The output has passed `inspect`, and the answer `is_in` the reference."""
        return Match()
