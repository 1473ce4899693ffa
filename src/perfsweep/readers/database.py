"""SQLite files, opened without writing to them or beside them."""

import contextlib
import os
import sqlite3
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from perfsweep.errors import FormatError
from perfsweep.readers.traces.batches import Integers

_ROWS = 100_000
_MOST_THREADS = 4


def is_database(head: str) -> bool:
    return head.startswith("SQLite format 3\0")


class Database:
    def __init__(self, connection: sqlite3.Connection, address: str) -> None:
        self._address = address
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

        Each column crosses over as one string, which takes half as long as fetching rows, and lets other
        threads run meanwhile.
        """
        if table not in self.tables:
            return
        joined = ", ".join(f"group_concat(ifnull({sql}, -1))" for sql in expressions.values())

        def fetch(first: int) -> dict[str, Integers]:
            select = f'SELECT {joined} FROM "{table}" WHERE rowid BETWEEN ? AND ?'
            with contextlib.closing(sqlite3.connect(self._address, uri=True)) as connection:
                connection.text_factory = bytes
                texts = connection.execute(select, [first, first + _ROWS - 1]).fetchone()
            if None in texts:
                raise sqlite3.DatabaseError(f"row {first} of {table} is missing")
            return {
                name: np.fromstring(text, np.int64, sep=",")
                for name, text in zip(expressions, texts, strict=True)
            }

        following = f'SELECT min(rowid) FROM "{table}" WHERE rowid >= ?'
        first = self.execute(following, [-(2**63)]).fetchone()[0]
        threads = min(_MOST_THREADS, len(os.sched_getaffinity(0)))
        ahead: deque[Future[dict[str, Integers]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            while first is not None:
                ahead.append(pool.submit(fetch, first))
                if len(ahead) > threads:
                    yield ahead.popleft().result()
                first = self.execute(following, [first + _ROWS]).fetchone()[0]
            yield from (each.result() for each in ahead)


@contextlib.contextmanager
def open_database(path: Path) -> Iterator[Database]:
    # A database that still has its write-ahead log must be read together with it.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    address = f"{path.resolve().as_uri()}?{mode}"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield Database(connection, address)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        cause = f"the database is cut short or damaged ({error})"
        raise FormatError(cause, file=path, remedy="Copy or export it again.") from error


def has_table(path: Path, head: str, *names: str) -> bool:
    """Whether the file is a database with any of these tables."""
    if not is_database(head):
        return False
    with open_database(path) as database:
        return not database.tables.isdisjoint(names)
