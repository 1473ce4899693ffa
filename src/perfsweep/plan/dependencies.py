"""Finds the files that a program reads, apart from its inputs."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from perfsweep.config.variant import Variant
from perfsweep.plan.detect import output_of
from perfsweep.store.outside import is_system_file
from perfsweep.store.records import Attempt, BuildRecord

_LOADED = re.compile(r"(?m)^\s+(?:\S+ => )?(/.*) \(0x\w+\)$")
_SCRIPT_SUFFIXES = (".sh", ".bash", ".ksh", ".py", ".pl", ".jl", ".R")
#: These reach a run through the binary alone.
CODE = re.compile(
    r"(?i)(\.(f|for|ftn|fpp|f\d\d|fypp|h|h90|inc|c|cc|cpp|cxx|hpp|cu|cuf|cmake|mk|md)|makefile|CMakeLists\.txt)$"
)


def linked_libraries(program: Path, env: Mapping[str, str]) -> list[str]:
    """The paths that the loader would take with these variables. None for a script."""
    with program.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            return []
    return _LOADED.findall(output_of([shutil.which("ldd") or "ldd", str(program.absolute())], env))


def named_files(variant: Variant, path: str | None) -> tuple[list[str], list[str]]:
    """The programs and scripts that the command names, and the other files, which may be its output."""
    words = [
        *(shutil.which(word, path=path) or "" for word in variant.invocation.wrapper[:1]),
        *variant.invocation.wrapper,
        *variant.invocation.args,
    ]
    names = (word if word.startswith("/") else word.partition("=")[2] for word in words)
    # pathlib raises for a name that is too long.
    paths = (name for name in dict.fromkeys(names) if name.startswith("/") and os.path.isfile(name))  # noqa: PTH113
    files = [name for name in paths if not is_system_file(name) and os.access(name, os.R_OK)]
    code = [name for name in files if name.endswith(_SCRIPT_SUFFIXES) or _starts_as_program(Path(name))]
    return code, [name for name in files if name not in code]


def _starts_as_program(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF"))


def embedded_paths(build: Attempt[BuildRecord]) -> list[str]:
    """The files and folders of its sources whose paths the binary holds, as after -DDATA=$PWD."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    own = re.escape(os.fsencode(f"{build.folder.parent.name}/{build.folder.name}/source")) + rb"(?=([ -~]*))"
    try:
        with (build.folder / build.record.binary).open("rb") as file:
            sections = [
                each for each in ELFFile(file).iter_sections() if each.name.startswith((".rodata", ".data"))
            ]
            tails = {tail.decode() for section in sections for tail in re.findall(own, section.data())}
    except ELFError:
        return []
    return sorted({_existing_start(tail, build.folder / "source") for tail in tails})


def _existing_start(text: str, folder: Path) -> str:
    """Nothing marks the end of a Fortran string."""
    starts = (text[:end].strip("/") for end in range(min(len(text), 250), 0, -1) if text.startswith("/"))
    return os.path.normpath(next((start for start in starts if (folder / start).exists()), "."))
