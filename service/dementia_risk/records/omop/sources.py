"""Where OMOP tables come from: a folder of files, a zip of them, or PostgreSQL."""

import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.fhir.files import opened
from dementia_risk.records.omop.tables import FIELDS, OmopSource
from dementia_risk.records.tables import open_table
from dementia_risk.records.tables.source import CUT_OR_DAMAGED, DAMAGED_ZIP
from dementia_risk.records.tables.table import PROBLEM

COLUMNS_FILE = "columns.tsv"
_TABLE_FILE = re.compile(r"(?P<stem>[^.].*?)([._-]\d+)*\.(csv|tsv|txt|parquet)(\.\d+)?(\.gz)?")
_ROWS_PER_BATCH = 100_000


def table_of(file: PurePath) -> str | None:
    """PERSON.csv, person_003.csv.gz and person/part-0.parquet are all the person table."""
    named = _TABLE_FILE.fullmatch(file.name.lower())
    names = [named["stem"], file.parent.name.lower().removesuffix(".parquet")] if named else []
    return next((name for name in names if name in FIELDS), None)


class OmopFiles:
    def __init__(self, files: Iterable[Path]) -> None:
        self._files: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            # A failed export leaves a file of no bytes, which must not read as "nobody has anything".
            if (table := table_of(file)) and not (file.is_file() and file.stat().st_size == 0):
                self._files[table].append(file)

    def has(self, table: str) -> bool:
        return table in self._files

    def batches(self, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
        for file in self._files[table]:
            with opened(file) as stream:
                first = stream.readline(2**16).strip(b"\r\n")
            has_header = columns[0].encode() in first.lower()
            # Every table but cdm_source starts with an id.
            is_listed = table == "cdm_source" and file.with_name(COLUMNS_FILE).is_file()
            if (is_listed or first.lstrip(b"-")[:1].isdigit()) and not has_header:
                yield from _plain(file, first, _column_names(file, table))
            elif has_header and b"\t" in first and b'"' not in first and table.startswith("concept"):
                yield from _plain(file, first, None)
            else:
                yield from _ordinary(file, columns)


def _ordinary(file: Path, columns: list[str]) -> Iterator[pl.DataFrame]:
    table = open_table(file, columns)
    # ICD-9's 250.000 is no number to respell.
    for batch in table.batches([header for header in table.headers if header.lower() != "value_as_number"]):
        if PROBLEM in batch.columns and len(problems := batch[PROBLEM].drop_nulls()):
            raise DataError(f"{file.name}: {problems[0]}")
        yield batch


def _plain(file: Path, first: bytes, names: list[str] | None) -> Iterator[pl.DataFrame]:
    """Files without a header, and the vocabulary as Athena gives it, whose names hold stray quotes."""
    has_tabs = b"\t" in first
    if names and has_tabs and first.count(b"\t") + 1 != len(names):
        raise DataError(f"{file.name} does not have the {len(names)} columns that {COLUMNS_FILE} names.")
    try:
        yield from pl.scan_csv(
            file,
            has_header=names is None,
            new_columns=names,
            separator="\t" if has_tabs else ",",
            quote_char=None if has_tabs else '"',
            infer_schema=False,
            encoding="utf8-lossy",
            glob=False,
        ).collect_batches(chunk_size=_ROWS_PER_BATCH)
    except (pl.exceptions.PolarsError, OSError):
        raise DataError(f"{file.name} is damaged, or its rows differ in length. Export it again.") from None


def _column_names(file: Path, table: str) -> list[str]:
    """The order of columns differs between versions of the CDM, so it is never guessed."""
    listing = file.with_name(COLUMNS_FILE)
    for line in listing.read_text("utf-8-sig", "replace").splitlines() if listing.is_file() else ():
        name, _, columns = line.partition("\t")
        if name.lower() == table:
            return columns.strip().split(",")
    raise DataError(
        f"{file.name} has no header row. Add one, or put {COLUMNS_FILE} beside it with a line for each "
        "table: its name, a tab, and its columns separated by commas."
    )


@contextmanager
def open_zip(archive: Path) -> Iterator[OmopSource]:
    with tempfile.TemporaryDirectory(prefix="dementia-risk-") as folder:
        try:
            with zipfile.ZipFile(archive) as packed:
                wanted = [n for n in packed.namelist() if table_of(PurePath(n)) or n.endswith(COLUMNS_FILE)]
                files = [Path(packed.extract(name, folder)) for name in sorted(wanted)]
        except (*CUT_OR_DAMAGED, *DAMAGED_ZIP) as error:
            raise DataError(
                f"{archive} cannot be unpacked ({error}). Unpack it, and give the folder."
            ) from error
        yield OmopFiles(files)


class OmopDatabase:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def _relation(self, table: str) -> str | None:
        """The name as PostgreSQL itself quotes it, whether the table was made in lower case or upper."""
        query = "SELECT coalesce(to_regclass(%s), to_regclass(%s))::text"
        relation: str | None = self._connection.execute(query, (table, f'"{table.upper()}"')).fetchone()[0]
        return relation

    def has(self, table: str) -> bool:
        return self._relation(table) is not None

    def batches(self, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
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
    """Reads one snapshot and writes nothing. `?schema=cdm,vocabulary` says where the tables are."""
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
