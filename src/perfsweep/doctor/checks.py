"""The result of one check."""

from typing import Literal, NamedTuple


class Checked(NamedTuple):
    #: A problem would fail the study. A note limits what it can measure.
    level: Literal["ok", "note", "problem"]
    subject: str
    #: What was found, and for a note or a problem, what to do.
    text: str
