"""A loop's verdict, with the clauses that are part of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from perfsweep.fortran.effects.effects import Obstacle, Parallel
from perfsweep.fortran.names.entities import Variable


class Total(NamedTuple):
    """A reduction."""

    operator: str
    #: Into one element of the array, or one component, and not into a scalar of its own.
    is_part: bool = False


@dataclass
class Judgement:
    """The clauses are those that it needs once its obstacles are gone."""

    obstacles: list[Obstacle] = field(default_factory=list)
    #: Each iteration needs its own. The indices of the loops inside it are among them.
    private: list[Variable] = field(default_factory=list)
    #: Private too, and the last iteration's value is needed. The loop's own index may be among them.
    last: list[Variable] = field(default_factory=list)
    reductions: dict[Variable, Total] = field(default_factory=dict)

    @property
    def verdict(self) -> Parallel:
        verdicts = {each.verdict for each in self.obstacles}
        return "no" if "no" in verdicts else "unknown" if verdicts else "yes"

    @property
    def is_conditional(self) -> bool:
        """Whether it is parallel if the conditions of its obstacles hold."""
        return bool(self.obstacles) and all(each.condition for each in self.obstacles)
