"""What the text of a Fortran loop nest suggests about its speed. A scan of lines, so only ever a hint."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

_DO = re.compile(r"\s*(?:\w+\s*:\s*)?do\b\s*(?:(\w+)\s*=)?(?![=(])")
_END_DO = re.compile(r"\s*end\s*do\b")
#: Subscripts may hold one more level of brackets, as in h(min(i + 1, n), j).
_REFERENCE = re.compile(r"(\w+)\(((?:[^()]|\([^()]*\))*)\)")
_ASSIGNMENT = re.compile(r"([\w%]+(?:\([^=]*\))?)=(?!=)(.*)")
_INTRINSICS = {"min", "max", "mod", "modulo", "merge", "sign", "real", "int", "atan2", "dim", "if", "size"}

#: Compilers unroll a loop this short, and the next outer one streams each of its arrays.
SHORT_LOOP = 16


@dataclass
class InnerLoop:
    """A counted loop that holds no other."""

    index: str
    outer_indices: set[str]
    first: int
    #: The upper bound as written.
    bound: str
    last: int = 0
    #: In lower case and without blanks.
    statements: list[str] = field(default_factory=list)

    def references(self) -> list[bool]:
        """For each array reference that moves with the loop, whether an outer loop has its first index."""
        moving = [each for each in _subscripts(self.statements) if any(self.index in names for names in each)]
        # In a(i, k + s), a loop over s only walks a stencil's few points.
        if any(self.index in names and names & self.outer_indices for each in moving for names in each):
            return []
        return [self.index not in each[0] and bool(each[0] & self.outer_indices) for each in moving]

    def is_chain(self) -> bool:
        """Whether an iteration updates a value that the last one left."""
        assigned: set[str] = set()
        for found in filter(None, map(_ASSIGNMENT.fullmatch, self.statements)):
            target, value = found.groups()
            fixed = not _names(target.partition("(")[2]) & {self.index, *assigned}
            reused = re.search(rf"(?<![\w%]){re.escape(target)}(?![\w(])", value)
            if fixed and reused and target not in assigned:
                return True
            assigned.add(target)
        return False


def inner_loops(lines: Iterable[tuple[int, str]]) -> list[InnerLoop]:
    loops = []
    open_loops: list[InnerLoop] = []
    newest = None
    for number, text in lines:
        code = text.partition("!")[0].lower()[:500]
        if start := _DO.match(code):
            bound = code.rpartition(",")[2].strip() if code.count(",") == 1 else ""
            newest = InnerLoop(start[1] or "", {loop.index for loop in open_loops}, number, bound)
            open_loops.append(newest)
        elif open_loops and _END_DO.match(code):
            if open_loops.pop() is newest and newest and newest.index:
                newest.last = number
                loops.append(newest)
        elif open_loops and not code.lstrip().startswith("call "):
            open_loops[-1].statements.append("".join(code.split()))
    return loops


def is_short(loop: InnerLoop, file_text: str) -> bool:
    """Whether its bound is a small number, or a parameter of the same file that is one."""
    constant = rf"(?im)^.*\bparameter\b.*\b{re.escape(loop.bound)}\s*=\s*(\d{{1,9}})\s*(?:[,!)]|$)"
    found = re.fullmatch(r"(\d{1,9})", loop.bound) or (loop.bound and re.search(constant, file_text))
    return bool(found and int(found[1]) <= SHORT_LOOP)


def _subscripts(texts: Iterable[str]) -> Iterator[list[set[str]]]:
    """The names in each subscript of each reference."""
    for found in (found for text in texts for found in _REFERENCE.finditer(text)):
        if found[1] in _INTRINSICS or ("(" in found[2] and "," not in re.sub(r"\([^()]*\)", "", found[2])):
            yield from _subscripts([found[2]])
        else:
            flat = re.sub(r"\([^()]*\)", lambda inner: inner[0].replace(",", " "), found[2])
            yield [_names(subscript) for subscript in flat.split(",")]


def _names(text: str) -> set[str]:
    return set(re.findall(r"[a-z]\w*", text))
