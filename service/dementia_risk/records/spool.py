"""Groups a population's records by patient on disk, so that memory does not grow with the population."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dementia_risk.errors import DataError


class Spool:
    """Bytes filed under keys: all are added first, and then read."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._database = database
        self._name = name
        database.execute(f"CREATE TABLE {name} (key TEXT, value BLOB)")

    def add(self, items: Iterable[tuple[str, bytes]]) -> None:
        """File each value under its key. A key may have many."""
        self._database.executemany(f"INSERT INTO {self._name} VALUES (?, ?)", items)

    def seal(self) -> None:
        """End the adding. One sort now is far quicker than an index kept up all along."""
        self._database.execute(f"CREATE INDEX {self._name}_keys ON {self._name} (key)")

    def get(self, key: str) -> list[bytes]:
        """The values of a key, in the order in which they were added."""
        rows = self._database.execute(f"SELECT value FROM {self._name} WHERE key = ? ORDER BY rowid", (key,))
        return [value for (value,) in rows]

    def distinct_keys(self) -> Iterator[str]:
        """The keys, in the order of their first appearance."""
        rows = self._database.execute(f"SELECT key FROM {self._name} GROUP BY key ORDER BY min(rowid)")
        return (key for (key,) in rows)

    def count(self) -> int:
        """The number of distinct keys."""
        return int(self._database.execute(f"SELECT count(DISTINCT key) FROM {self._name}").fetchone()[0])


@contextmanager
def spools(*names: str) -> Iterator[list[Spool]]:
    """One empty spool for each name, which lasts until the block ends.

    SQLite unlinks a nameless database as it opens it, so not even a kill leaves patient data behind.
    """
    database = sqlite3.connect("", check_same_thread=False)
    try:
        database.execute("PRAGMA journal_mode = OFF")
        yield [Spool(database, name) for name in names]
    except sqlite3.OperationalError as error:
        raise DataError(
            f"Cannot write temporary data ({error}). Point TMPDIR at a disk with room."
        ) from error
    finally:
        database.close()
