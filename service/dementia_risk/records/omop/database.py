"""OMOP tables from PostgreSQL, which can drop unwanted rows before it sends any."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.omop.tables import (
    AMOUNTS,
    FIELDS,
    LEFT_OUT_SCHEMA,
    ORDINARY_DAYS,
    TEXTS,
    OmopSource,
)

_ROWS_PER_BATCH = 100_000
# PostgreSQL's own numbers for its types: bigint, smallint and integer; real, double precision and numeric;
# date and timestamp.
_WHOLE_NUMBERS = (20, 21, 23)
_NUMBERS = (*_WHOLE_NUMBERS, 700, 701, 1700)
_DAYS = (1082, 1114)


class _Column(NamedTuple):
    name: str
    type: int

    @property
    def quoted(self) -> str:
        return f'"{self.name}"'


class OmopDatabase:
    """An OmopSource on an open psycopg connection."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._described: dict[str, list[_Column]] = {}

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
        person = self._column(table, "person") if table == "person" else None
        return self._selected(table, columns, f"ORDER BY {person.quoted}" if person else "")

    def distinct(self, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
        """As `batches`, but each distinct row once, and with no column of measured numbers."""
        if (value := self._column(table, "value")) and value.type in _NUMBERS:
            columns = [name for name in columns if name != value.name.lower()]
        grouped = ", ".join(each.quoted for each in self._columns(table, columns))
        return self._selected(table, columns, f"GROUP BY {grouped}" if grouped else "")

    def with_values(self, table: str, wanted: Mapping[str, list]) -> Iterator[pl.DataFrame]:
        """As `batches`, with at least the rows in which any of these fields has one of its wanted values."""
        tests = ["false"]
        for field, values in wanted.items():
            column = self._column(table, field)
            if column and field in TEXTS:
                tests.append(
                    f"btrim({column.quoted}::text, E' \\t\\r\\n\\u00a0') = ANY({self._array(values)})"
                )
            elif column and column.type in _WHOLE_NUMBERS:
                tests.append(self._is_among(column, values))
            else:
                tests.append("true")
        return self._selected(table, FIELDS[table].values(), f"WHERE {' OR '.join(tests)}")

    def can_sift(self, table: str) -> bool:
        """Whether the column types of a table of events vouch for its ids and dates."""
        for field in FIELDS[table]:
            column = self._column(table, field)
            if column is None and field in ("person", "concept", "date"):
                return False
            types = _DAYS if field in ("date", "end") else _WHOLE_NUMBERS
            if column and field not in (*TEXTS, *AMOUNTS) and column.type not in types:
                return False
        return True

    def of_concepts(self, table: str, concepts: list[int]) -> Iterator[pl.DataFrame]:
        """As `batches`, with only the rows of these concepts and those whose dates need a closer look."""
        # An index or a parallel scan would reorder the rows, and so change which of two equal ones is cited.
        query = "SELECT relkind IN ('r', 'p', 'm') FROM pg_class WHERE oid = %s::regclass"
        is_stored = self._connection.execute(query, (self._relation(table),)).fetchone()[0]
        order = "ORDER BY tableoid, ctid" if is_stored else ""
        clause = f"WHERE {self._is_kept(table, concepts)} {order}"
        return self._selected(table, FIELDS[table].values(), clause)

    def latest_of_others(self, table: str, concepts: list[int], day: date) -> Iterator[pl.DataFrame]:
        """The latest date and count of the rows that `of_concepts` leaves, by person and side of a day."""
        person, dated = (
            self._columns(table, [FIELDS[table][field]])[0].quoted for field in ("person", "date")
        )
        query = (
            f"SELECT {person}, max({dated})::date, count(*) FROM {self._relation(table)} "
            f"WHERE {self._is_kept(table, concepts)} IS NOT TRUE GROUP BY {person}, {dated} < date '{day}'"
        )
        return self._copied(query, LEFT_OUT_SCHEMA)

    def _is_kept(self, table: str, concepts: list[int]) -> str:
        tests = [self._is_among(self._columns(table, [FIELDS[table]["concept"]])[0], concepts)]
        first, last = ORDINARY_DAYS
        for column in filter(None, (self._column(table, field) for field in ("date", "end"))):
            tests.append(f"{column.quoted} NOT BETWEEN date '{first}' AND date '{last}'")
        return f"({' OR '.join(tests)})"

    def _is_among(self, column: _Column, concepts: list[int]) -> str:
        # A concept that is not given is 0.
        return f"coalesce({column.quoted}, 0)::bigint = ANY({self._array(concepts)}::bigint[])"

    def _array(self, values: list) -> str:
        from psycopg.sql import Literal

        return Literal(list(map(str, values))).as_string(self._connection)

    def _columns(self, table: str, names: Collection[str]) -> list[_Column]:
        """Those of the columns that the table has, in any letter case."""
        if table not in self._described:
            described = self._connection.execute(f"SELECT * FROM {self._relation(table)} LIMIT 0").description
            self._described[table] = [_Column(column.name, column.type_code) for column in described]
        return [column for column in self._described[table] if column.name.lower() in names]

    def _column(self, table: str, field: str) -> _Column | None:
        return next(iter(self._columns(table, [FIELDS[table].get(field, "")])), None)

    def _selected(self, table: str, names: Collection[str], clause: str) -> Iterator[pl.DataFrame]:
        columns = self._columns(table, names)
        schema = pl.Schema(
            {each.name: pl.Int64 if each.type in _WHOLE_NUMBERS else pl.String for each in columns}
        )
        yield pl.DataFrame(schema=schema)
        selected = ", ".join(column.quoted for column in columns)
        yield from self._copied(f"SELECT {selected} FROM {self._relation(table)} {clause}", schema)

    def _copied(self, query: str, schema: pl.Schema) -> Iterator[pl.DataFrame]:
        with self._connection.cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT csv)") as copy:
            rows = iter(copy)
            while block := b"".join(islice(rows, _ROWS_PER_BATCH)):
                yield pl.read_csv(block, has_header=False, schema=schema, raise_if_empty=False)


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
