"""likwid-perfctr and likwid-mpirun: whole programs, marker regions and timelines, or why they failed."""

import re
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.hardware import Hardware
from perfsweep.readers.cpu.likwid.bench import BENCH_CLUE, add_benchmarks
from perfsweep.readers.cpu.likwid.counts import add_counts
from perfsweep.readers.cpu.likwid.processor import named_processor, split_field
from perfsweep.readers.cpu.likwid.tables import HEADER, read_tables
from perfsweep.readers.cpu.likwid.timeline import add_timeline, holds_timeline
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import HEAD_CHARACTERS, numbered_lines

_PROCESSOR = re.compile(r'^"?CPU type:"?[\t,; ]', re.MULTILINE)
_ACCESS = "Ask the site to set kernel.perf_event_paranoid to 0, or to install LIKWID's access daemon."
_MARKERS = "Build with -DLIKWID_PERFMON, and call the marker API's init and close routines."
#: Cause and remedy, the most telling first: LIKWID's last message often blames something else.
_FAILURES = {
    r"Cannot read group file (\w+)": (
        r"this processor has no group \1",
        "List its groups with `likwid-perfctr -a`.",
    ),
    r"cupti\w*Ptr.* failed with error 35": (
        "CUPTI error 35: this user may not read the GPU's counters",
        "Ask the site to load the driver with NVreg_RestrictProfilingToAdminUsers=0.",
    ),
    r"cupti\w*Ptr.* failed with error (\d+)": (
        r"CUPTI error \1",
        "Check that LIKWID was built for this CUDA version, and that the group fits into one pass.",
    ),
    r"Setup of event \S+ on CPU \d+ failed: Permission denied|Cannot get access to MSRs|"
    r"Cannot use performance monitoring with perf_event_paranoid": (
        "access to the counters was denied",
        _ACCESS,
    ),
    r"No valid eventset|Unsupported (?:\w+ )?[Pp]rocessor": (
        "LIKWID cannot count these events on this processor",
        "List what it can count with `likwid-perfctr -a`.",
    ),
    r"Marker API result file does not exist|No regions could be found": (
        "no marker region was recorded",
        _MARKERS,
    ),
    r"WARN: Linux kernel configured with paranoid level": (
        "this is its stderr, with a warning about the paranoid level that successful runs print too",
        "Read the file that holds its stdout.",
    ),
}


def _recognises(path: Path, head: str) -> bool:
    if HEADER.search(head) or _PROCESSOR.search(head) or BENCH_CLUE in head or holds_timeline(head):
        return True
    if any(re.search(pattern, head) for pattern in _FAILURES):
        return True
    # likwid-mpirun prints nothing of its own until the program has finished.
    return len(head) > HEAD_CHARACTERS // 2 and bool(HEADER.search(_tail(path)))


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - HEAD_CHARACTERS))
        return file.read().decode("latin-1")


def _read(path: Path) -> Reading:
    reading = Reading("likwid")
    lines = (line for _, line in numbered_lines(path) if "CPU " in line[:5])
    reading.hardware = Hardware(named_processor(dict(filter(None, map(split_field, lines)))))
    if tables := read_tables(path, reading.warnings):
        add_counts(path, tables, reading)
    else:
        add_timeline(path, reading)
    add_benchmarks(path, reading)
    if not reading.records and not reading.warnings:
        raise _failure(path)
    return reading


def _failure(path: Path) -> FormatError:
    for pattern, (cause, remedy) in _FAILURES.items():
        compiled = re.compile(pattern)
        for number, line in numbered_lines(path):
            if found := compiled.search(line[:1_000]):
                return FormatError(
                    f"LIKWID measured nothing: {found.expand(cause)}", file=path, line=number, remedy=remedy
                )
    last = max((number for number, _ in numbered_lines(path)), default=1)
    remedy = "Check that the program ran to its end, and that the file is whole."
    return FormatError("LIKWID's output ends before its results", file=path, line=last, remedy=remedy)


LIKWID_PERFCTR = Reader("likwid-perfctr and likwid-bench", _recognises, _read)
