"""The sources from which a run's program was built, as its compiler saw them."""

import functools
import re

from perfsweep.collect.run import Run
from perfsweep.fortran.folder import Folder
from perfsweep.fortran.outline import Outline, Routine
from perfsweep.fortran.source.origins import GENERATED, Place
from perfsweep.fortran.source.uncompiled import given_macros

_folder = functools.lru_cache(maxsize=256)(Folder)


def folder_of(run: Run) -> Folder:
    return _folder(run.context.source_folder, run.context.given_folder)


def original_of(run: Run, name: str, line: int) -> Place | None:
    """The user's own line, for one that a compiler or a profiler gave. None outside the sources."""
    return folder_of(run).origins.of_line(name, line)


def outline_of(run: Run, file: str) -> Outline:
    return folder_of(run).outline(file, macros_of(run))


def macros_of(run: Run) -> dict[str, str]:
    return _macros(" ".join(run.context.provenance.get(key, "") for key in ("flags", "build_command")))


def split_location(location: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.*?):?(?<![^:])(\d{1,9})(?::\d+)?", location.removesuffix(GENERATED))
    return (match[1], int(match[2])) if match else (location, None)


def routine_at(run: Run, file: str, line: int) -> Routine | None:
    return outline_of(run, file).routine_at(line) if file else None


def line_text(run: Run, file: str, line: int) -> str:
    return "".join(folder_of(run).lines(file)[line - 1 : line]).strip() if file and line else ""


@functools.lru_cache(maxsize=256)
def _macros(command: str) -> dict[str, str]:
    """A construct's symbol proves that its model was enabled, even where the flags cannot be seen."""
    without_acc = "-fopenmp" in command and "-fopenacc" not in command
    return {"_OPENMP": "201511"} | ({} if without_acc else {"_OPENACC": "201711"}) | given_macros(command)
