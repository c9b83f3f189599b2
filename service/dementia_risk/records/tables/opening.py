"""Tells a table's format from its content, and words whatever goes wrong in reading it."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.tables.delimited import open_delimited
from dementia_risk.records.tables.json_lines import open_json
from dementia_risk.records.tables.labelled import labelled_kind, open_labelled
from dementia_risk.records.tables.layout import Names
from dementia_risk.records.tables.parquet_check import ParquetCheck
from dementia_risk.records.tables.source import CUT_OR_DAMAGED, Source
from dementia_risk.records.tables.table import NO_ROWS, PROBLEM, Table, rows_per_batch
from dementia_risk.records.tables.workbook import open_workbook

MOST_UPLOAD_BYTES = 256 * 2**20

File = str | os.PathLike[str] | bytes


def read_table(
    file: File, wanted: Collection[str] = (), *, sheet: str | None = None, verbatim: Collection[str] = ()
) -> pl.DataFrame:
    """A whole table, refused if any row is malformed. Cells are text, except those of a Parquet file.

    `wanted` names help to find the header row and the sheet. Decimal commas become points, except under
    the headers in `verbatim`.
    """
    return read_described_table(file, wanted, sheet=sheet, verbatim=verbatim)[0]


def read_described_table(
    file: File, wanted: Collection[str] = (), *, sheet: str | None = None, verbatim: Collection[str] = ()
) -> tuple[pl.DataFrame, Table]:
    """As `read_table`, with the opened table, which names its sheet and holds the notes."""
    table = open_table(file, wanted, sheet=sheet, use_column_labels=False)
    frames: list[pl.DataFrame] = []
    for batch in table.batches([header for header in verbatim if header in table.headers]):
        if PROBLEM in batch.columns and len(malformed := batch[PROBLEM].is_not_null().arg_true()):
            row = sum(map(len, frames)) + malformed[0] + 1
            raise DataError(f"{_source(file).name}, row {row} of the data: {batch[PROBLEM][malformed[0]]}")
        frames.append(batch.drop(PROBLEM, strict=False))
    if not any(map(len, frames)):
        raise DataError(NO_ROWS)
    return pl.concat(frames), table


def open_table(
    file: File,
    wanted: Collection[str] = (),
    *,
    sheet: str | None = None,
    numbers: Collection[str] = (),
    use_column_labels: bool = True,
) -> Table:
    """A table on disk, or the bytes of an upload, to be read in batches.

    A column named in `numbers` may come as floats in some batches, and as text in others. With
    `use_column_labels`, a column of an SPSS, Stata or SAS file may be headed by its label.
    """
    source = _source(file)
    with worded_errors(source):
        table = _open_format(source, Names(wanted), sheet, numbers, use_column_labels)

    def batches(verbatim: Collection[str]) -> Iterator[pl.DataFrame]:
        with worded_errors(source):
            yield from table.batches(verbatim)

    return replace(table, batches=batches)


def _source(file: File) -> Source:
    return Source(file, MOST_UPLOAD_BYTES) if isinstance(file, bytes) else Source(Path(file))


def _open_format(
    source: Source, wanted: Names, sheet: str | None, numbers: Collection[str], use_column_labels: bool
) -> Table:
    # A pipe can be read only once, and would lose its first rows to the search for its format.
    if isinstance(source.content, Path) and not stat.S_ISREG(source.content.stat().st_mode):
        raise DataError(f"{source.name} is a folder or a pipe. Give the path of a saved table.")
    with source.open() as stream:
        start = stream.read(32)
        lines = 0
        while source.most_bytes is not None and (block := stream.read(2**20)):
            source.check_size(stream.tell())
            lines += max(block.count(b"\n"), block.count(b"\r"))
    if start.startswith(b"PAR1"):
        return _open_parquet(source)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return open_workbook(source, wanted, sheet)
    if kind := labelled_kind(start):
        return open_labelled(source, kind, wanted if use_column_labels else None, Names(numbers))
    source.check_count("lines", lines)
    encoding = source.encoding()
    with source.open_text(encoding) as text:
        opening = "".join(text.read(1_000).split())
    if opening.startswith(("{", "[{")):
        return open_json(source, encoding, is_array=opening[0] == "[")
    return open_delimited(source, encoding, wanted, numbers)


def _open_parquet(source: Source) -> Table:
    # polars unpacks a page before its size can be known, so a few kilobytes could exhaust a server's memory.
    if source.most_bytes is not None:
        raise DataError("Parquet cannot be uploaded. Save the table as CSV or Excel.")
    assert isinstance(source.content, Path)
    if not ParquetCheck().is_sound(source.content):
        raise damaged(source)
    scan = pl.scan_parquet(source.content, glob=False).drop(PROBLEM, strict=False)
    headers = scan.collect_schema().names()
    return Table(headers, lambda _: iter(scan.collect_batches(chunk_size=rows_per_batch(len(headers)))))


@contextmanager
def worded_errors(source: Source) -> Iterator[None]:
    """Turn any failure to read the source into a DataError that names it."""
    # The libraries' own messages may quote a patient's cell, so they are not passed on.
    try:
        yield
    except UnicodeError:
        raise DataError(
            f"{source.name} mixes text encodings, or is not a table in a known format. "
            "Save it again as CSV (UTF-8)."
        ) from None
    except (*CUT_OR_DAMAGED, pl.exceptions.PolarsError) as error:
        raise damaged(source, getattr(error, "strerror", None)) from None


def damaged(source: Source, cause: str | None = None) -> DataError:
    """The error for a file that cannot be read."""
    cause = cause or "it is damaged or cut short"
    return DataError(f"{source.name} cannot be read: {cause}. Check it, or copy it again.")


@contextmanager
def opened(file: Path) -> Iterator[IO[bytes]]:
    """The bytes of a file, unpacked if gzipped. A failure to read them is a DataError."""
    source = Source(file)
    with worded_errors(source), source.open() as stream:
        yield stream
