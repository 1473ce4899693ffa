"""NVIDIA's own report files, which only its tools can open. They are converted if the tool is on PATH."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.nvidia.ncu_csv import NCU_CSV
from perfsweep.readers.nvidia.nsys_export import open_export
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.traces.trace import Trace, trace_reader

_NCU_OPTIONS = ["--csv", "--page", "raw", "--print-units", "base"]


@contextlib.contextmanager
def _workspace(report: Path, program: str, suffix: str, by_hand: str) -> Iterator[Path]:
    """A link to the report in a temporary folder, under the suffix that the tool insists on."""
    if not shutil.which(program):
        remedy = f"Put {program} on PATH, or run `{by_hand}` where it is installed and read the result."
        raise FormatError(f"only {program} can open this report", file=report, remedy=remedy)
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, f"report{suffix}")
        link.symlink_to(report.resolve())
        try:
            yield link
        except FormatError as error:
            error.file, error.line = report, None
            raise


def _convert(command: list[str], log: Path) -> None:
    with log.open("wb") as output:
        environment = {**os.environ, "LC_ALL": "C"}
        status = subprocess.call(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment
        )
    if status:
        said = " ".join(log.read_text(errors="replace").split())[-300:]
        remedy = f"Check that the file is whole, and that it was not written by a newer {command[0]}."
        raise FormatError(f"{command[0]} could not convert the report: {said}", remedy=remedy)


@contextlib.contextmanager
def _open_nsys(path: Path) -> Iterator[Trace]:
    suffix = ".qdrep" if path.suffix == ".qdrep" else ".nsys-rep"
    with _workspace(path, "nsys", suffix, f"nsys export --type sqlite {shlex.quote(path.name)}") as report:
        export = report.with_suffix(".sqlite")
        _convert(
            ["nsys", "export", "--type=sqlite", f"--output={export}", str(report)], report.with_name("log")
        )
        with open_export(export) as trace:
            yield trace


def _read_ncu(path: Path) -> Reading:
    by_hand = shlex.join(["ncu", "--import", path.name, *_NCU_OPTIONS]) + " > counters.csv"
    with _workspace(path, "ncu", ".ncu-rep", by_hand) as report:
        table = report.with_suffix(".csv")
        _convert(["ncu", "--import", str(report), *_NCU_OPTIONS], table)
        return NCU_CSV.read(table)


NSYS_REPORT = trace_reader(
    "nsys report", lambda path, head: head.startswith("NVIDIA Tegra Profiler Report"), _open_nsys
)
NCU_REPORT = Reader("ncu report", lambda path, head: head.startswith(("NVR\0", "NVP\0")), _read_ncu)
