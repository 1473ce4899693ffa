"""A page as Markdown for a merge request or a terminal: its sentences and main tables, without the detail."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from perfsweep import phrases
from perfsweep.report import wording
from perfsweep.report.blocks import (
    Block,
    Branch,
    Facts,
    Fold,
    Heading,
    Inline,
    Items,
    Listing,
    Page,
    Paragraph,
    Picture,
    Sentence,
    Table,
    Tree,
    as_span,
    with_code,
)

MOST_ROWS = 30
LEAST_BRANCH_SHARE = 0.05
#: An underscore between letters is plain text. An escaped @, # or : stops mentions, references and links.
_MARKUP = re.compile(r"[\\`*\[\]<>|&$~#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def render_markdown(page: Page) -> str:
    pieces = [f"# {_escape(page.title)}", _line([page.subtitle])]
    for section in (*page.opening, *page.sections):
        if shown := _without_bare_headings([text for block in section.blocks if (text := _block(block))]):
            pieces += [f"## {section.title}", *shown]
    absent = [
        [f"{each.title}: ", *with_code(each.absent)]
        for each in page.sections
        if each.absent and not each.blocks
    ]
    if absent:
        pieces += ["## Not in this report", _block(Items(absent))]
    return "\n\n".join(pieces) + "\n"


def _without_bare_headings(pieces: list[str]) -> list[str]:
    """What stood under such a heading was all folded detail."""
    return [
        piece
        for piece, following in pairwise([*pieces, "### "])
        if not (piece.startswith("### ") and following.startswith("### "))
    ]


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _line(block.parts)
        case Heading():
            return f"### {_escape(block.text)}"
        case Items():
            marker = "1." if block.numbered else "-"
            return "\n".join(f"{marker} {_line(item)}" for item in block.items)
        case Table():
            return _table(block)
        case Facts():
            return "\n".join(f"- {_line([name, ': ', value])}" for name, value in block.pairs)
        case Listing():
            text = wording.printable("\n".join(block.lines))
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}text\n{text}\n{fence}"
        case Tree():
            return _table(Table(block.columns, list(_branch_rows(block.branches, 0))))
        case Picture():
            return f"![{_escape(block.caption)}](charts/{block.chart.stem}.svg)"
        case Fold(open=True):
            return "\n\n".join(filter(None, [f"#### {_line(block.title)}", *map(_block, block.blocks)]))
    return ""


def _branch_rows(branches: Sequence[Branch], depth: int) -> Iterator[list[str]]:
    for branch in (each for each in branches if each.share >= LEAST_BRANCH_SHARE):
        yield ["· " * depth + branch.name, *branch.cells]
        yield from _branch_rows(branch.children, depth + 1)


def _table(table: Table) -> str:
    lines = [[_inline(cell) for cell in row] for row in (table.columns, *table.rows[:MOST_ROWS])]
    widths = [min(40, max(3, *map(len, column))) for column in zip(*lines, strict=True)]
    layout = list(zip(widths, table.numeric, strict=True))
    lines.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in layout])
    padded = (
        [
            cell.rjust(width) if right else cell.ljust(width)
            for cell, (width, right) in zip(line, layout, strict=True)
        ]
        for line in lines
    )
    text = "\n".join(f"| {' | '.join(line)} |" for line in padded)
    hidden = len(table.rows) - MOST_ROWS
    return f"{text}\n\nThe HTML report has {phrases.counted(hidden, 'more row')}." if hidden > 0 else text


def _line(sentence: Sentence) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", "".join(map(_inline, sentence)).strip())


def _inline(inline: Inline) -> str:
    span = as_span(inline)
    if span.style == "prose":
        return "".join(map(_inline, with_code(span.text)))
    # A backtick would end the code, and a bar the table's cell.
    if span.style == "code" and span.text.strip() and not {"`", "|"} & set(span.text):
        return f"`{wording.one_line(span.text)}`"
    text = _escape(span.text)
    if span.style == "strong" and text.strip():
        text = f"**{text.strip()}**"
    return f"[{text}]({span.link})" if span.link and not span.link.startswith("#") else text


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", wording.one_line(text))
