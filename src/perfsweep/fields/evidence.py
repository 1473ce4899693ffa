"""What a comparison leaves for the report to draw."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """How one variable's difference from the reference went from step to step."""

    variable: str
