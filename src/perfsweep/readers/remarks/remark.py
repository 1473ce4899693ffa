"""One remark, and the classes that are the same for every compiler."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

#: `not_offloaded` covers loops that reach the GPU but run there on one thread. A loop that was passed over
#: in favour of another in its nest is `other`: that is no defect.
RemarkClass = Literal[
    "vectorised",
    "not_vectorised",
    "offloaded",
    "not_offloaded",
    "parallelised",
    "implicit_copy",
    "copy",
    "inlined",
    "not_inlined",
    "other",
]


class Remark(NamedTuple):
    #: Empty if the compiler did not name it; likewise the routine.
    file: str
    line: int
    routine: str
    #: The message's number, or the option that prints it.
    code: str
    text: str
    remark_class: RemarkClass


class Dialect(NamedTuple):
    """One compiler's way to print remarks."""

    tool: str
    #: Found in any text that holds such remarks.
    clue: re.Pattern[str]
    parse: Callable[[Iterable[str]], Iterator[Remark]]


def classifier(*rules: tuple[RemarkClass, str]) -> Callable[[str], RemarkClass]:
    """Gives a text the class of the first rule whose pattern it holds."""
    compiled = [(name, re.compile(pattern, re.IGNORECASE)) for name, pattern in rules]

    def classify(text: str) -> RemarkClass:
        return next((name for name, pattern in compiled if pattern.search(text)), "other")

    return classify
