"""SQLite files, opened without writing to them or beside them."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from perfsweep.errors import FormatError
from perfsweep.readers.traces.batches import Integers

_ROWS = 200_000


def is_database(head: str) -> bool:
    return head.startswith("SQLite format 3\0")


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.execute = connection.execute
        #: Views too.
        self.tables = {name for (name,) in self.execute("SELECT name FROM sqlite_master")}

    def columns(self, table: str) -> set[str]:
        return {name for (name,) in self.execute("SELECT name FROM pragma_table_info(?)", [table])}

    def query(self, sql: str) -> Iterator[dict[str, Any]]:
        cursor = self.execute(sql)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)

    def dicts(self, table: str) -> Iterator[dict[str, Any]]:
        """Nothing if there is no such table: tools leave out those that would be empty."""
        return self.query(f'SELECT * FROM "{table}"') if table in self.tables else iter(())

    def integers(self, table: str, expressions: Mapping[str, str]) -> Iterator[dict[str, Integers]]:
        """The expressions' values as arrays, some rows at a time. NULL becomes -1.

        Each column crosses over as one string, which takes half as long as fetching rows.
        """
        if table not in self.tables:
            return
        joined = ", ".join(f"group_concat(ifnull({sql}, -1))" for sql in expressions.values())
        following = f'SELECT min(rowid) FROM "{table}" WHERE rowid >= ?'
        first = self.execute(following, [-(2**63)]).fetchone()[0]
        while first is not None:
            span = [first, first + _ROWS - 1]
            texts = self.execute(
                f'SELECT {joined} FROM "{table}" WHERE rowid BETWEEN ? AND ?', span
            ).fetchone()
            if None in texts:
                raise sqlite3.DatabaseError(f"row {first} of {table} is missing")
            yield {
                name: np.fromstring(text, np.int64, sep=",")
                for name, text in zip(expressions, texts, strict=True)
            }
            first = self.execute(following, [first + _ROWS]).fetchone()[0]


@contextlib.contextmanager
def open_database(path: Path) -> Iterator[Database]:
    # A database that still has its write-ahead log must be read together with it.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    try:
        with contextlib.closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield Database(connection)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        cause = f"the database is cut short or damaged ({error})"
        raise FormatError(cause, file=path, remedy="Copy or export it again.") from error


def has_table(path: Path, head: str, *names: str) -> bool:
    """Whether the file is a database with any of these tables."""
    if not is_database(head):
        return False
    with open_database(path) as database:
        return not database.tables.isdisjoint(names)
