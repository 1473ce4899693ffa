"""What is known of the files that a timing read, if an earlier release took it without watching."""

import os
from pathlib import Path

from perfsweep.store.outside import EARLIER, READ, Outside, Read, is_system_file
from perfsweep.store.records import RECORD, Execution, library_stamp, read_attempts


def unwatched_read(folder: Path, named: list[str], outside: Outside) -> Read | None:
    """From the libraries in its record, and the files that its arguments name. None if it was watched."""
    if (folder / READ).exists() or not (first := read_attempts(folder / "time", Execution).get("repeat-1")):
        return None
    stamps = {about.rpartition(" (")[0]: about for about in first.record.libraries.values()}
    is_here = os.uname().nodename in {placement.host for placement in first.record.placements}
    libraries = (path for path in stamps if library_stamp(path) and (is_here or not is_system_file(path)))
    is_same = {path: library_stamp(path) == stamps[path] for path in libraries}
    # A file that a program writes is newer than that program's first record, and older than the last of all.
    began = (first.folder / RECORD).stat().st_mtime - (first.record.seconds or 0) - 1
    for path in named:
        if (edited := Path(path).stat().st_mtime) < began:
            is_same[path] = True
        elif all(edited > record.stat().st_mtime for record in folder.parents[1].glob(f"*/*/*/*/{RECORD}")):
            is_same[path] = False
    files = {path: outside.state(path) if same else EARLIER for path, same in is_same.items()}
    return Read(os.uname().nodename, began, files)
