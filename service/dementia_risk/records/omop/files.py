"""OMOP tables from a folder of files, or from a zip of them."""

import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import TypeVar

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.omop.plain_csv import BLOCK_BYTES, NotPlain, plain_batches
from dementia_risk.records.omop.tables import FIELDS, OmopSource
from dementia_risk.records.tables import open_table
from dementia_risk.records.tables.opening import damaged, opened, worded_errors
from dementia_risk.records.tables.parquet_check import ParquetCheck
from dementia_risk.records.tables.source import CUT_OR_DAMAGED, DAMAGED_ZIP, LONGEST_LINE, Source
from dementia_risk.records.tables.table import PROBLEM

COLUMNS_FILE = "columns.tsv"
_TABLE_FILE = re.compile(r"(?P<stem>[^.].*?)([._-]\d+)*\.(csv|tsv|txt|parquet)(\.\d+)?(\.gz)?")
_ROWS_PER_BATCH = 100_000
_Rows = TypeVar("_Rows", pl.DataFrame, pl.LazyFrame)


def table_of(file: PurePath) -> str | None:
    """The table in a file: PERSON.csv, person_003.csv.gz and person/part-0.parquet all hold `person`."""
    named = _TABLE_FILE.fullmatch(file.name.lower())
    names = [named["stem"], file.parent.name.lower().removesuffix(".parquet")] if named else []
    return next((name for name in names if name in FIELDS), None)


class OmopFiles:
    """An OmopSource of files, of which a table may have several."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files: dict[str, list[Path]] = defaultdict(list)
        self._parquet = ParquetCheck()
        for file in files:
            # A failed export leaves a file of no bytes, which must not read as "nobody has anything".
            if (table := table_of(file)) and not (file.is_file() and file.stat().st_size == 0):
                self._files[table].append(file)

    def has(self, table: str) -> bool:
        """Whether the table exists, with rows or without."""
        return table in self._files

    def batches(self, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
        """An empty frame, and then the table's rows. Each batch is read while the one before it is used."""
        yield pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
        batches = (batch for file in self._files[table] for batch in self._read(file, table, columns))
        with closing(batches), ThreadPoolExecutor(1) as reader:
            coming = reader.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = reader.submit(next, batches, None)
                yield batch

    def _read(self, file: Path, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
        known = list(dict.fromkeys([*FIELDS[table].values(), *columns]))
        with opened(file) as stream:
            first = stream.readline(2**16).strip(b"\r\n")
        has_header = known[0].encode() in first.lower()
        # Every table but cdm_source starts with an id.
        is_listed = table == "cdm_source" and file.with_name(COLUMNS_FILE).is_file()
        if first.startswith(b"PAR1"):
            batches = self._read_parquet(file, known, columns)
        elif (is_listed or first.lstrip(b"-")[:1].isdigit()) and not has_header:
            batches = _read_unquoted_or_headless(file, first, _column_names(file, table))
        elif has_header and b"\t" in first and b'"' not in first and table.startswith("concept"):
            batches = _read_unquoted_or_headless(file, first, None)
        else:
            batches = _read_with_header(file, known, columns)
        return (_with_only(batch, columns) for batch in batches)

    def _read_parquet(self, file: Path, known: list[str], columns: list[str]) -> Iterator[pl.DataFrame]:
        source = Source(file)
        if not self._parquet.is_sound(file, known):
            raise damaged(source)
        with worded_errors(source):
            scan = _with_only(pl.scan_parquet(file, glob=False), columns)
            yield from scan.collect_batches(chunk_size=_ROWS_PER_BATCH)


def _with_only(rows: _Rows, columns: list[str]) -> _Rows:
    """Those of the columns that the rows have, in any letter case. Rows with none are left as they are."""
    headers = [header for header in rows.collect_schema() if header.strip().lower() in columns]
    return rows.select(pl.selectors.by_name(headers)) if headers else rows


def _read_with_header(file: Path, known: list[str], columns: list[str]) -> Iterator[pl.DataFrame]:
    rows_given = 0
    with suppress(NotPlain):
        for batch in plain_batches(file, columns):
            rows_given += batch.height
            yield batch
        return
    table = open_table(file, known)
    # Every other column stays as written: ICD-9's 250.000 is not a number with a thousands mark.
    for batch in table.batches([header for header in table.headers if header.lower() != "value_as_number"]):
        if PROBLEM in batch.columns and len(problems := batch[PROBLEM].drop_nulls()):
            raise DataError(f"{file.name}: {problems[0]}")
        if batch.height > rows_given:
            yield batch.slice(rows_given)
        rows_given = max(rows_given - batch.height, 0)


def _read_unquoted_or_headless(file: Path, first: bytes, names: list[str] | None) -> Iterator[pl.DataFrame]:
    """Files without a header, and the vocabulary as Athena gives it, whose names hold stray quotes."""
    has_tabs = b"\t" in first
    if names and has_tabs and first.count(b"\t") + 1 != len(names):
        raise DataError(f"{file.name} does not have the {len(names)} columns that {COLUMNS_FILE} names.")
    try:
        if names is None:
            yield from _read_athena(file)
            return
        yield from pl.scan_csv(
            file,
            has_header=False,
            new_columns=names,
            separator="\t" if has_tabs else ",",
            quote_char=None if has_tabs else '"',
            infer_schema=False,
            encoding="utf8-lossy",
            glob=False,
        ).collect_batches(chunk_size=_ROWS_PER_BATCH)
    except (pl.exceptions.PolarsError, *CUT_OR_DAMAGED):
        raise DataError(f"{file.name} is damaged, or its rows differ in length. Export it again.") from None


def _read_athena(file: Path) -> Iterator[pl.DataFrame]:
    """A block at a time, since a scan would map the whole file, of a gigabyte or more, into memory."""
    with Source(file).open() as stream:
        header = stream.readline(LONGEST_LINE)
        while block := stream.read(BLOCK_BYTES) + stream.readline(LONGEST_LINE):
            yield pl.read_csv(
                header + block, separator="\t", quote_char=None, infer_schema=False, encoding="utf8-lossy"
            )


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
    """The tables in a zip, unpacked into a temporary folder until the block ends."""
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
