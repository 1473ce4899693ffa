"""nvfortran, nvc++ and pgf90 under -Minfo and -Mneginfo."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from perfsweep.readers.remarks.remark import Dialect, Remark, classifier

_SUFFIX = r"\.(?:[fF](?:90|95|03|08|77|or|tn|pp)?|cuf|CUF|c|cc|cpp|cxx|cu)"
_SOURCE = re.compile(rf"[^\s=-][^\s=]*{_SUFFIX}")
_COMMAND = re.compile(r"(?:^|[\s/])(?:nvfortran|nvc\+*|pgf\w+|pgc\S+|mpi\w+|ftn|h5p?fc)\s")
_CMAKE = re.compile(rf"Building \w+ object (?:\S*\.dir/)?(\S+{_SUFFIX})\.o")
_PARALLEL_BUILD = re.compile(r"\b(?:g?make|cmake)\b.* (?:-j|--jobs|--parallel)(?![ =]?1\b)|^ninja: ")
_HEADING = re.compile(r"([A-Za-z_./][^\s]*|\w.*\)(?: const)?):\s*")
_NUMBERED = re.compile(r"(\s+\d{1,9}), (.*)")
#: The remarks nested under these count the lines of another file.
_OTHER_FILE = re.compile(r'^include "([^"]+)"|inlined, size=.*, file (\S+)')

_classify = classifier(
    ("not_inlined", r"not inline|cannot inline"),
    ("inlined", r"\binlined\b"),
    ("implicit_copy", r"Generating implicit (?:copy|map\((?!alloc))"),
    ("copy", r"Generating (?:copy|update|map\((?!alloc)|.*data (?:copy|map\((?:to|from)))"),
    ("not_vectorised", r"not vectorized|prevents vectorization"),
    ("vectorised", r"Generated vector|Loop vectorized"),
    (
        "not_offloaded",
        r"prevents parallelization|(?:serial|scalar) kernel|Accelerator (?:restriction|region ignored)"
        r"|acc loop seq|Parallelization (?:would )?require|Loop run sequentially|sequential loop scheduled",
    ),
    (
        "offloaded",
        r"Generating (?:Tesla|NVIDIA GPU)|GPU kernel|Accelerator kernel generated|(?:block|thread)idx"
        r"|parallelized across (?:teams|threads\(|CUDA)",
    ),
    (
        "parallelised",
        r"Generating Multicore|parallelized across|Parallel (?:region|loop) activated|omp parallel",
    ),
)


class _Files:
    """Which file is being compiled. The remarks name it only if one command compiles several."""

    def __init__(self) -> None:
        self.by_stem: dict[str, str] = {}
        self.latest = ""
        self.parallel = False

    def notice(self, line: str) -> None:
        self.parallel = self.parallel or bool(_PARALLEL_BUILD.search(line))
        if built := _CMAKE.search(line):
            names = [built[1]]
        elif _COMMAND.search(line):
            names = [word for word in line.replace('"', " ").split() if _SOURCE.fullmatch(word)]
        else:
            return
        self.by_stem |= {PurePosixPath(name).stem.lower(): name for name in names}
        # In a parallel build, the latest command need not be the one that speaks next.
        self.latest = names[0] if len(names) == 1 and not self.parallel else ""

    def holding(self, routine: str) -> str:
        return self.latest or self.by_stem.get(routine.lower(), "")


def _parse(lines: Iterable[str]) -> Iterator[Remark]:
    files, routine, block = _Files(), "", list[str]()
    margin = 0
    for whole in lines:
        # Pasted into a ticket or into Markdown, the whole log is indented.
        indent = len(whole) - len(whole.lstrip())
        if _HEADING.fullmatch(whole.lstrip()) and (indent <= margin or not block):
            margin = indent
        line = whole[min(margin, indent) :]
        if routine and (_NUMBERED.match(line) or (block and line.startswith(("     ", "\t")))):
            block.append(line)
            continue
        yield from _block_remarks(block, files.holding(routine), routine)
        block = []
        if not (heading := _HEADING.fullmatch(line)):
            files.notice(line)
        elif _SOURCE.fullmatch(heading[1]):
            files.latest = heading[1]
        else:
            routine = heading[1]
    yield from _block_remarks(block, files.holding(routine), routine)


def _block_remarks(block: list[str], file: str, routine: str) -> Iterator[Remark]:
    #: Each file whose lines are being counted, with the column past which they stand.
    files = [(0, file)]
    here, number, serial = file, 0, False
    for line in block:
        if numbered := _NUMBERED.match(line):
            column, number, text, serial = len(numbered[1]), int(numbered[1]), numbered[2].strip(), False
            files = [each for each in files if each[0] < column]
            here = files[-1][1]
            if other := _OTHER_FILE.search(text):
                files.append((column, other[1] or other[2]))
        elif not (text := line.strip()):
            continue
        # "Generating Tesla code" follows a serial kernel too.
        remark_class = "other" if serial and _classify(text) == "offloaded" else _classify(text)
        serial = serial or "serial kernel" in text or "scalar kernel" in text
        yield Remark(here, number, routine, "Minfo", text, remark_class)


NVIDIA = Dialect("nvfortran", re.compile(r":[ \t]*\n[ \t]{1,40}\d{1,9}, +[A-Za-z!#_]"), _parse)
