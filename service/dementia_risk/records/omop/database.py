"""OMOP tables from PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.omop.tables import OmopSource

_ROWS_PER_BATCH = 100_000


class OmopDatabase:
    """An OmopSource on an open psycopg connection."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def _relation(self, table: str) -> str | None:
        """The name as PostgreSQL itself quotes it, whether the table was made in lower case or upper."""
        query = "SELECT coalesce(to_regclass(%s), to_regclass(%s))::text"
        relation: str | None = self._connection.execute(query, (table, f'"{table.upper()}"')).fetchone()[0]
        return relation

    def has(self, table: str) -> bool:
        """Whether the table exists, with rows or without."""
        return self._relation(table) is not None

    def batches(self, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
        """An empty frame, and then the table's rows."""
        relation = self._relation(table)
        described = self._connection.execute(f"SELECT * FROM {relation} LIMIT 0").description
        names = [column.name for column in described if column.name.lower() in columns]
        schema = dict.fromkeys(names, pl.String)
        yield pl.DataFrame(schema=schema)
        selected = ", ".join(f'"{name}"' for name in names)
        order = next((f'ORDER BY "{n}"' for n in names if table == "person" and n.lower() == "person_id"), "")
        query = f"COPY (SELECT {selected} FROM {relation} {order}) TO STDOUT (FORMAT csv)"
        with self._connection.cursor().copy(query) as copy:
            rows = iter(copy)
            while block := b"".join(islice(rows, _ROWS_PER_BATCH)):
                yield pl.read_csv(block, has_header=False, schema=schema)


@contextmanager
def open_database(url: str) -> Iterator[OmopSource]:
    """One read-only snapshot of a database. `?schema=cdm,vocabulary` says where the tables are."""
    try:
        import psycopg
    except ImportError:
        raise DataError('Reading a database needs the postgres extra: pip install ".[postgres]"') from None
    address, _, query = url.partition("://")[2].partition("?")
    settings = {"connect_timeout": "15"} | dict(parse_qsl(query))
    schemas = settings.pop("schema", None)
    try:
        connection = psycopg.connect(
            f"postgresql://{address}?{urlencode(settings, quote_via=quote)}", client_encoding="utf8"
        )
    except psycopg.Error as error:
        # The library quotes back a malformed URL, and takes the end of a password with @ in it for the host.
        is_safe = isinstance(error, psycopg.OperationalError) and address.count("@") <= 1
        cause = str(error).splitlines()[0] if is_safe else "the URL is malformed"
        raise DataError(
            f"Cannot connect to the database: {cause}. Write "
            "postgresql://USER@HOST:PORT/DATABASE?schema=NAME, with the password in PGPASSWORD."
        ) from None
    try:
        connection.read_only = True
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        connection.execute("SET DateStyle = ISO")
        if schemas:
            connection.execute("SELECT set_config('search_path', %s, false)", (schemas,))
        yield OmopDatabase(connection)
    except psycopg.Error as error:
        raise DataError(f"The database stopped the reading: {str(error).splitlines()[0]}.") from None
    finally:
        connection.close()
