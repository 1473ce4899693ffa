"""Says what an unreadable file is, where it is one that people take for a profiler's results."""

import re
from pathlib import Path

from perfsweep.errors import UnknownFormatError

_ROCPROF_RESULTS = "Read the CSV files that rocprof wrote."
#: A pattern for the start of the file, the cause and the next step.
_NEAR_MISSES = [
    (
        r"\APERFILE2",
        "these are perf's raw samples",
        "Read the output of `perf script` or `perf report --stdio`, run where the program is.",
    ),
    (
        r"\AHPCRUN-",
        "these are hpcrun's raw measurements",
        "Run hpcstruct and hpcprof on their folder, and read the database that hpcprof writes.",
    ),
    (
        r"\A(PK\x03\x04|..\x11\u0871)",
        "this is a workbook or an archive",
        "Save the sheet as CSV, or unpack the archive.",
    ),
    (r"(?m)^pmc *:", "this is a list of counters for rocprof, and holds no results", _ROCPROF_RESULTS),
    (r"(?m)^RPL: ", "this is rocprof's own log, and holds no results", _ROCPROF_RESULTS),
    (
        r'(?m)^"?(MEMORY_ALLOCATION|SCRATCH_MEMORY)"?[,;\t]',
        "rocprofv3's traces of allocations are not read",
        "Its trace of API calls has their time.",
    ),
    (
        r"(?m)^0\. Top Stats?$",
        "rocprof-compute's printed analysis is not read",
        "Import the workload folder, which holds pmc_perf.csv.",
    ),
]


def unknown_format(path: Path, head: str) -> UnknownFormatError:
    if path.is_dir():
        remedy = "Use `perfsweep import` for a folder of separate files."
        return UnknownFormatError("the folder is not a profiler's database", file=path, remedy=remedy)
    for pattern, cause, remedy in _NEAR_MISSES:
        if re.search(pattern, head):
            return UnknownFormatError(cause, file=path, remedy=remedy)
    remedy = "See docs/formats.md for the formats that can be read."
    return UnknownFormatError("not the output of a known profiler or compiler", file=path, remedy=remedy)
