"""Keeps a file as gfortran read it: after its own preprocessor, and with all that Fortran's `include` adds.

It runs inside the stand-in for the compiler, so it imports only the standard library.
"""

import dataclasses
import gzip
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

#: In the build's folder, with one file for each object file.
KEPT = "compiled"
INCLUDE = re.compile(r"""(?im)^[ \t]*include[ \t]*['"]([^'"\n]+)['"][ \t]*(?:!.*|[ \w]*)$""")
_USE = re.compile(r"(?im)^[ \t]*use\b[ \t]*(?:,[ \t\w]*)?(?:::)?[ \t]*(\w+)")
#: These would write files, or leave the line markers out.
_UNWANTED = {"-c", "-S", "-P", "-M", "-MM", "-MD", "-MMD", "-MP"}
_UNWANTED_WITH_VALUE = {"-o", "-MF", "-MT", "-MQ"}


@dataclass(eq=False)
class Kept:
    """One file that was compiled."""

    #: As the command gave it.
    file: str
    #: Where the compiler ran, and the top of the sources.
    folder: str
    root: str
    #: The whole path of the object file, without its suffix.
    object: str
    #: Those that the compiler proper got from its driver and from any MPI wrapper.
    flags: list[str]
    text: str
    #: By the name on an `include` line, the file's path and its text.
    includes: dict[str, list[str]] = field(default_factory=dict)
    #: The public names of each module that comes from a library.
    modules: dict[str, list[str]] = field(default_factory=dict)

    def name_of(self, path: str) -> str:
        """Within the sources, if it lies there. The top may be reached through links, so its end decides."""
        top = "/".join(Path(self.root).parts[-2:])
        return os.path.normpath(Path(self.folder, path)).rpartition(f"/{top}/")[2]

    def is_object(self, path: str) -> bool:
        """Likewise. An object file may lie beside the sources."""
        top = f"/{Path(self.root).parent.name}/"
        return os.path.normpath(self.object).rpartition(top)[2] == path.rpartition(top)[2]


def keep(command: list[str], file: str, object_file: Path, folder: Path, root: Path) -> Kept | None:
    """`command` compiles only `file`, in `folder`. None if the compiler does not say what it read."""
    command = [command[0], *_wanted(command[1:])]
    said = subprocess.run([*command, "-c", "-###"], cwd=folder, capture_output=True, errors="replace").stderr
    flags = next((shlex.split(line) for line in said.splitlines() if "f951 " in line), [])
    if not flags or not (folder / file).is_file():
        return None
    if any(flag.startswith("-cpp") for flag in flags):
        done = subprocess.run([*command, "-E"], cwd=folder, capture_output=True)
        if done.returncode:
            return None
        text = _decoded(done.stdout)
    else:
        text = _decoded((folder / file).read_bytes())
    kept = Kept(file, str(folder), str(root), str((folder / object_file).with_suffix("")), flags, text)
    searched = [(folder / file).parent, *(folder / each for each in _searched(flags))]
    _add_includes(kept, text, searched)
    for module in {name.lower() for name in _USE.findall(text)}:
        path = _find(f"{module}.mod", [folder, *searched])
        if path and not path.resolve().is_relative_to(root.resolve().parent):
            kept.modules[module] = _public_names(path)
    return kept


def save_kept(kept: Kept, build: Path) -> None:
    path = build / KEPT / f"{hashlib.sha256(os.fsencode(kept.object)).hexdigest()[:20]}.json.gz"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(dataclasses.asdict(kept)).encode(), compresslevel=3))


def load_kept(build: Path) -> list[Kept]:
    return [
        Kept(**json.loads(gzip.decompress(path.read_bytes()))) for path in sorted(build.glob(f"{KEPT}/*"))
    ]


def _wanted(arguments: list[str]) -> Iterator[str]:
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if argument not in _UNWANTED | _UNWANTED_WITH_VALUE and before not in _UNWANTED_WITH_VALUE:
            yield argument


def _searched(flags: list[str]) -> Iterator[str]:
    """The driver has put a blank after each of these options."""
    for option in ("-I", "-J", "-fintrinsic-modules-path"):
        yield from (value for flag, value in itertools.pairwise(flags) if flag == option)


def _add_includes(kept: Kept, text: str, searched: list[Path]) -> None:
    for name in INCLUDE.findall(text):
        if name not in kept.includes and (path := _find(name, searched)):
            included = _decoded(path.read_bytes())
            kept.includes[name] = [str(path), included]
            _add_includes(kept, included, searched)


def _find(name: str, searched: list[Path]) -> Path | None:
    return next((folder / name for folder in searched if (folder / name).is_file()), None)


def _public_names(module: Path) -> list[str]:
    """A module file ends with the list of its names. That of a derived type starts with a capital."""
    table = _decoded(gzip.decompress(module.read_bytes())).rstrip().rpartition("\n\n")[2]
    return sorted({name.lower() for name in re.findall(r"'(\w+)'", table)})


def _decoded(data: bytes) -> str:
    """The compiler counts columns in bytes."""
    return data.removeprefix(b"\xef\xbb\xbf").decode("latin-1").replace("\r\n", "\n")
