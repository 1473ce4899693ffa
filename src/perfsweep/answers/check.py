"""What every check on an answer offers."""

from dataclasses import dataclass
from typing import ClassVar

from perfsweep.collect.printed import Output


@dataclass(frozen=True)
class Fault:
    reason: str
    #: The file that shows it, relative to the execution's folder.
    file: str = ""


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

    def compare(self, output: Output, reference: Output, whose: str) -> Fault | None:
        """How an output that passed `inspect` differs from the reference, which `whose` names."""
        return None
