"""The flags that a binary was really compiled with. Build systems drop or override those they are given."""

import re
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

_LEVEL = re.compile(r"(?<!\S)-O(?:\d|s|g|z|fast)?(?!\S)")

#: How the calls for a parallel region start with gfortran, LLVM and Intel, nvfortran, and Cray.
_OPENMP = re.compile(rb"GOMP_parallel|__kmpc_fork|__nvomp_|_mp_penter|_cray\$mt_")


def calls_openmp(files: list[Path]) -> bool | None:
    """None unless the first is compiled code."""
    found = []
    for path in files:
        try:
            with path.open("rb") as file:
                tables = map(ELFFile(file).get_section_by_name, (".dynstr", ".strtab"))
                found += [bool(_OPENMP.search(table.data())) for table in tables if table]
        except ELFError:
            if path == files[0]:
                return None
    return any(found) if found else None


def overridden_level(binary: Path, flags: str) -> str:
    """A warning, if no Fortran file got the optimisation level in `flags`. Only gfortran records its own."""
    wanted, found = _level(flags), {_level(producer) for producer in _producers(binary)}
    if not found or wanted in found:
        return ""
    return (
        f"It was compiled with {' and '.join(sorted(found))}, although $FFLAGS has {wanted}. "
        "Check that the build passes $FFLAGS last; with CMake, set -DCMAKE_BUILD_TYPE=None."
    )


def _level(flags: str) -> str:
    levels: list[str] = _LEVEL.findall(flags)
    return {"-O": "-O1"}.get(levels[-1], levels[-1]) if levels else "-O0"


def _producers(binary: Path) -> list[str]:
    try:
        with binary.open("rb") as file:
            strings = ELFFile(file).get_section_by_name(".debug_str")
            data = strings.data() if strings else b""
    except ELFError:
        return []
    return [text.decode(errors="replace") for text in re.findall(rb"GNU Fortran\d* [^\0]* -[^\0]*", data)]
