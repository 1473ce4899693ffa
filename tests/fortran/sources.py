"""Folders of Fortran made from text."""

from perfsweep.fortran.folder import Folder


def folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Folder(str(path))


def outline(path, text, name="a.F90", macros=None):
    return folder(path, {name: text}).outline(name, macros or {})


def loops(found):
    return [(loop.first, loop.last, "".join(sorted(loop.indices))) for loop in found.loops]


def routines(found):
    return [(each.module, each.name, each.first, each.last) for each in found.routines]


def step(body):
    """The body starts on line 2."""
    return f"subroutine step\n{body}\nend\n"
