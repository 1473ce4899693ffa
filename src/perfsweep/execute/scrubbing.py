"""Takes the environment out of what a build, a program or a profiler has written."""

import contextlib
import mmap
import os
import re
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

from perfsweep.confidential import is_secret

#: A short value, a plain word, a number or a path could be there for another reason, and be needed.
_UNMISTAKABLE = re.compile(r"(?s)(?!/|[A-Za-z_ ]{1,15}$|[-+.\deE]+$).{8,}")
_SQLITE = b"SQLite format 3\0"
_COLUMNS = """
    SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"""
#: A variable of the process that starts a profiler. In a tool's files it shows that the tool has pried.
MARK = "PERFSWEEP_NOT_TO_BE_RECORDED"
#: nsys keeps each process's variables as one string, with zero bytes between them.
_NSYS_STRINGS = f"""
    UPDATE StringIds SET value = ''
    WHERE instr(CAST(value AS BLOB), x'00') OR instr(value, '{MARK}') OR value GLOB '*PATH=*'"""


def blot_secrets(paths: Iterable[Path], env: Mapping[str, str]) -> None:
    """Overwrites each secret's value in place, which leaves a binary file valid."""
    values = (value for name, value in env.items() if is_secret(name))
    secrets = [os.fsencode(value) for value in values if _UNMISTAKABLE.fullmatch(value)]
    for path in paths if secrets else []:
        if places := _places(path, secrets):
            with path.open("r+b") as file:
                for start, end in places:
                    file.seek(start)
                    file.write(b"*" * (end - start))


def erase_environment(paths: Iterable[Path]) -> None:
    """From rocprofv3's database, which has a column for it, and from an nsys export that has the mark."""
    for path in filter(_is_database, paths):
        is_marked = has_mark(path)
        with (
            contextlib.suppress(sqlite3.DatabaseError),
            contextlib.closing(sqlite3.connect(path)) as database,
        ):
            with database:
                for table, column in database.execute(_COLUMNS).fetchall():
                    if column == "environment" and table.isidentifier():
                        database.execute(f"UPDATE {table} SET environment = '{{}}'")
                    elif (table, column) == ("StringIds", "value") and is_marked:
                        database.execute(_NSYS_STRINGS)
            if database.total_changes:
                database.execute("VACUUM")


def has_mark(path: Path) -> bool:
    """Whether a tool has got at the environment that was kept from it."""
    return bool(_places(path, [MARK.encode()]))


def _places(path: Path, texts: list[bytes]) -> list[tuple[int, int]]:
    if not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return [match.span() for text in texts for match in re.finditer(re.escape(text), content)]


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
