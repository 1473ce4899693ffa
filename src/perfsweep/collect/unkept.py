"""The compiled text of a counting build from a release that kept none. Its log has each command line."""

import os
import re
import shutil
from pathlib import Path

from perfsweep.execute.compiler_shim import SOURCE, compiled_files
from perfsweep.execute.keeping import Kept, keep
from perfsweep.fortran.counted.counts import ObjectCounts


def keep_afterwards(build: Path, counts: list[ObjectCounts]) -> list[Kept]:
    """Runs gfortran's preprocessor again, and writes nothing."""
    source = build / "source"
    # The study may have been moved since.
    old_place = re.compile(rf"/[^=]*/{re.escape(build.parent.name)}/{re.escape(build.name)}(?=/|$)")

    def moved(text: str) -> str:
        return old_place.sub(lambda _: str(build), text)

    objects = {
        os.path.realpath(Path(moved(each.folder), moved(file))): each
        for each in counts
        for file in each.files
    }
    folders = [*dict.fromkeys(Path(moved(each.folder)) for each in counts), source]
    # MPI's wrapper adds the folder of mpif.h.
    compilers = [each for each in ("mpif90", "gfortran") if shutil.which(each)]
    found = []
    for name, arguments in compiled_files(build).items():
        path, words = (source / name).resolve(), [*map(moved, arguments)]
        flags = [each for each in words if not SOURCE.fullmatch(each)]
        places = ((folder, file) for file in words if file not in flags for folder in (*folders, path.parent))
        if place := next((each for each in places if (each[0] / each[1]).resolve() == path), None):
            folder, file = place
            made = moved(objects[str(path)].object) if str(path) in objects else str(path.with_suffix(""))
            kept = (keep([each, *flags, file], file, Path(f"{made}.o"), folder, source) for each in compilers)
            found.append(next(filter(None, kept), None))
    return [_as_compiled(each, build, old_place, counts) for each in found if each]


def _as_compiled(kept: Kept, build: Path, old_place: re.Pattern[str], counts: list[ObjectCounts]) -> Kept:
    """The counts name files by the place where the build was then."""
    if then := next(filter(None, (old_place.match(each.folder) for each in counts)), None):
        kept.file, kept.text = (each.replace(str(build), then[0]) for each in (kept.file, kept.text))
    return kept
