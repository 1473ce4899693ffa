"""The lines of a compiled text, each numbered as the compiler and gcov number it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from perfsweep.execute.keeping import INCLUDE, Kept

MARKER = re.compile(r'#\s*(?:line\s+)?(\d+)\s+"([^"]*)"')


class Line(NamedTuple):
    file: str
    number: int
    text: str


def marked_lines(text: str, file: str) -> Iterator[Line]:
    """They follow the preprocessor's line markers. Its other directives, and empty lines, are left out."""
    number = 0
    # splitlines would also break at form feeds, which compilers do not count as lines.
    for line in text.split("\n"):
        number += 1
        if line.startswith("#"):
            if marker := MARKER.match(line):
                number, file = int(marker[1]) - 1, marker[2]
        elif line:
            yield Line(file, number, line)


def compiled_lines(kept: Kept) -> Iterator[Line]:
    """An `include` line stays only if its file was not found."""

    def expanded(text: str, file: str, entered: tuple[str, ...]) -> Iterator[Line]:
        for line in marked_lines(text, file):
            include = INCLUDE.match(line.text)
            if include and include[1] in kept.includes and include[1] not in entered:
                yield from expanded(kept.includes[include[1]][1], include[1], (*entered, include[1]))
            else:
                yield line

    return expanded(kept.text, kept.file, ()) if kept.includes else marked_lines(kept.text, kept.file)


def name_in_sources(kept: Kept, file: str) -> str:
    """Of a file as its lines name it. The compiler names an included file as its `include` line does."""
    return kept.name_of(kept.includes[file][0] if file in kept.includes else file)
