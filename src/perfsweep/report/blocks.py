"""What a report is made of. Sections build these blocks from plain text; only the renderers know markup."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Literal

from perfsweep.report.charts.chart import Chart

Tone = Literal["", "good", "bad", "doubt", "quiet"]


@dataclass(frozen=True)
class TextSpan:
    """A piece of a sentence, or a cell of a table."""

    text: str
    #: "#anchor", or a URL-quoted path relative to the report.
    link: str = ""
    tone: Tone = ""
    #: prose is a sentence of our own, in which backticks mark code.
    style: Literal["", "code", "strong", "prose"] = ""
    #: Shown when the pointer rests on it.
    hint: str = ""
    #: What a cell sorts by, if it holds a number.
    value: float | None = None


Inline = str | TextSpan
Sentence = Sequence[Inline]


@dataclass(frozen=True)
class Paragraph:
    parts: Sentence
    tone: Tone = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Items:
    items: Sequence[Sentence]
    numbered: bool = False


@dataclass(frozen=True)
class Table:
    columns: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]

    def without_empty_columns(self) -> "Table":
        kept = [
            index for index in range(len(self.columns)) if any(as_span(row[index]).text for row in self.rows)
        ]
        return Table(
            [self.columns[index] for index in kept], [[row[index] for index in kept] for row in self.rows]
        )

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [
            any(as_span(row[index]).value is not None for row in self.rows)
            for index in range(len(self.columns))
        ]


@dataclass(frozen=True)
class Facts:
    """Names and their values."""

    pairs: Sequence[tuple[str, Inline]]


@dataclass(frozen=True)
class Listing:
    """Source code or a log."""

    lines: Sequence[str]
    #: The indices of the lines to point at.
    marked: Container[int] = ()


@dataclass(frozen=True)
class Branch:
    name: str
    #: Of the whole tree.
    share: float
    #: What stands beside its name in a tree.
    cells: Sequence[str]
    #: Picks its colour in a flame graph.
    kind: str
    children: Sequence["Branch"] = ()


@dataclass(frozen=True)
class Tree:
    """Drawn twice: as a flame graph, and as rows that fold."""

    columns: Sequence[str]
    branches: Sequence[Branch]


@dataclass(frozen=True)
class Picture:
    chart: Chart
    caption: str = ""


@dataclass(frozen=True)
class Fold:
    """Detail that the reader opens."""

    title: Sentence
    blocks: Sequence["Block"]
    anchor: str = ""
    open: bool = False


Block = Paragraph | Heading | Items | Table | Facts | Listing | Tree | Picture | Fold


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block] = ()
    #: Shown in place of the section if it has no blocks: how to get its data.
    absent: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    #: The first screen, as short titled parts.
    opening: list[Section]
    sections: list[Section] = field(default_factory=list)

    @property
    def charts(self) -> list[Chart]:
        blocks = [block for section in (*self.opening, *self.sections) for block in section.blocks]
        return _charts(blocks)


def as_span(inline: Inline) -> TextSpan:
    return TextSpan(inline) if isinstance(inline, str) else inline


def plain(sentence: Sentence) -> str:
    spans = map(as_span, sentence)
    return "".join(f"`{span.text}`" if span.style == "code" else span.text for span in spans)


def with_code(text: str) -> list[Inline]:
    """For our own sentences, in which backticks mark code."""
    pieces = re.split(r"`([^`]+)`", text)
    return [TextSpan(piece, style="code") if index % 2 else piece for index, piece in enumerate(pieces)]


def note(text: str) -> Paragraph:
    return Paragraph([text], "quiet")


def tip(text: str) -> Paragraph:
    """A note that holds no name from a user or tool, so that its backticks mark code."""
    return Paragraph(with_code(text), "quiet")


def first_few(blocks: list[Block], noun: str, most: int = 8) -> list[Block]:
    """The rest go into one fold, so that a large study's report stays short."""
    rest = blocks[most:]
    return [*blocks[:most], Fold([f"{len(rest):,} more {noun}"], rest)] if len(rest) > 1 else blocks


def _charts(blocks: Sequence[Block]) -> list[Chart]:
    charts = []
    for block in blocks:
        if isinstance(block, Picture):
            charts.append(block.chart)
        elif isinstance(block, Fold):
            charts += _charts(block.blocks)
    return charts
