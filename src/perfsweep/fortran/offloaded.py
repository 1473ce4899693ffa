"""What a file's own directives say about one of its loops."""

import re

from perfsweep.fortran.outline import Outline


def is_offloaded(outline: Outline, routine: tuple[int, int], line: int) -> bool:
    """`routine` is the first and last line of the routine that holds the loop."""
    starts = (
        each.line
        for each in outline.directives
        if {"acc", "target"} & {*each.constructs} and routine[0] < each.line < line
    )
    return any(outline.construct_end(start, routine[1]) >= line for start in starts)


def shared_levels(outline: Outline, line: int) -> int:
    """How many loops its directive shares out, right or wrong. 0 if it has none."""
    earlier = max((loop.first for loop in outline.loops if loop.first < line), default=0)
    own = [each for each in outline.directives if earlier < each.line < line and each.has_loop]
    if not own or re.search(r"\b(seq|auto|end|serial)\b|kernels(?!.*independent)", own[-1].text):
        return 0
    collapse = re.search(r"collapse\s*\(\s*(\d+)", own[-1].text)
    return int(collapse[1]) if collapse else 1
