"""Hashes the code that a build runs, so that a rebuild with the same outcome measures nothing."""

import hashlib
import os
import re
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from perfsweep.store.files import digest

_SHELL_SCRIPT = re.compile(rb"#! ?\S*/(env +)?(ba|da|k|z)?sh\b")
_OWN_PLACE = re.compile(rb"\$\{?0|BASH_SOURCE")


def shared_libraries(attempt: Path) -> list[Path]:
    found = (path for path in attempt.rglob("*.so*") if re.search(r"\.so(\.\d+)*$", path.name))
    return sorted(path for path in found if path.is_file() and not path.is_symlink())


def code_identity(binary: Path, libraries: list[Path], attempt: Path, build_key: str) -> str:
    """A script that can find its own folder may use anything in it, so then the whole build counts."""
    own = _loaded_sections(binary, attempt)
    if not own:
        text = binary.read_bytes()
        alone = _SHELL_SCRIPT.match(text) and not _OWN_PLACE.search(text) and build_key.encode() not in text
        own = hashlib.sha256(text).hexdigest() if alone else build_key
    return digest([own, *(_loaded_sections(library, attempt) for library in libraries)])


def _loaded_sections(path: Path, attempt: Path) -> str:
    """Line tables, symbols, the build id and the build's own folder do not change what runs."""
    content = hashlib.sha256()
    place = os.fsencode(f"{attempt.parent.name}/{attempt.name}")
    try:
        with path.open("rb") as file:
            for section in ELFFile(file).iter_sections():
                if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name != ".note.gnu.build-id":
                    content.update(f"{section.name} {section.data_size}".encode())
                    if section["sh_type"] != "SHT_NOBITS":
                        content.update(section.data().replace(place, b""))
    except ELFError:
        return ""
    return "" if content.digest() == hashlib.sha256().digest() else content.hexdigest()
