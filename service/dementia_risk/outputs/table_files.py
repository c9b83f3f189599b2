"""Writes scored batches, as they come, in each format."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, cast

import polars as pl
from isal import igzip
from polars.io.plugins import register_io_source

EXCEL_ROWS = 1_048_576

Writer = Callable[[Iterable[pl.DataFrame], BinaryIO], None]

_FORMULA_STARTS = "=+-@\t\r\uff1d\uff0b\uff0d\uff20"
_FORMULA = f"^ *[{re.escape(_FORMULA_STARTS)}]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def write_csv(batches: Iterable[pl.DataFrame], stream: BinaryIO, separator: str = ",") -> None:
    """Writes the batches under one header, with no text that a spreadsheet would run."""
    for count, batch in enumerate(batches):
        if inert := [_inert(column) for column in batch if _may_hold_formula(column)]:
            batch = batch.with_columns(inert)
        batch.write_csv(stream, include_header=count == 0, separator=separator)


def _may_hold_formula(column: pl.Series) -> bool:
    """Ten times quicker than a search, and it clears nearly every column."""
    if column.dtype != pl.String:
        return False
    first, last = str(column.min())[:1], str(column.max())[:1]
    return any(first <= start <= last for start in " " + _FORMULA_STARTS)


def _inert(texts: pl.Series) -> pl.Series:
    """An apostrophe stops a spreadsheet from running text as a formula. A negative id needs none."""
    is_formula = texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)
    return ("'" + texts).zip_with(is_formula, texts).alias(texts.name)


def write_json_lines(batches: Iterable[pl.DataFrame], stream: BinaryIO) -> None:
    """Writes one JSON object for each row."""
    for batch in batches:
        _with_text_ids(batch).write_ndjson(stream)


def write_parquet(batches: Iterable[pl.DataFrame], stream: BinaryIO) -> None:
    """Writes the batches as one Parquet file, without holding them all."""
    batches = iter(batches)
    first = next(batches)
    failures: list[Exception] = []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        # polars would turn our own errors into its own.
        try:
            yield from chain([first], batches)
        except Exception as failure:
            failures.append(failure)

    try:
        register_io_source(source, schema=first.schema).sink_parquet(stream, row_group_size=50_000)
    except pl.exceptions.ComputeError as error:
        # polars keeps no trace of the system's own error.
        raise OSError("writing stopped part-way") from error
    if failures:
        raise failures[0]


def write_excel(batches: Iterable[pl.DataFrame], stream: BinaryIO) -> None:
    """Rows beyond what one sheet holds go on to the next."""
    import xlsxwriter

    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(stream, options)
        row = EXCEL_ROWS
        for batch in map(_with_text_ids, batches):
            for cells in batch.iter_rows():
                if row == EXCEL_ROWS:
                    sheet, row = book.add_worksheet(), 1
                    sheet.freeze_panes(1, 1)
                    _write_row(sheet, 0, batch.columns)
                _write_row(sheet, row, cells)
                row += 1
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_row(sheet: Any, row: int, cells: Iterable[str | float | None]) -> None:
    # `write` would take some texts for formulas or links.
    for column, cell in enumerate(cells):
        if isinstance(cell, str):
            # The library would write a text that ends so as markup, unescaped.
            sheet.write_string(row, column, f"{cell} " if cell.endswith("</r>") else cell)
        elif cell is not None:
            sheet.write_number(row, column, cell)


def _with_text_ids(batch: pl.DataFrame) -> pl.DataFrame:
    """Excel and many JSON parsers keep only 15 digits of a number."""
    return batch.with_columns(pl.col("^id$").cast(pl.String))


def gzipped(stream: BinaryIO) -> BinaryIO:
    """A stream that compresses into the given one."""
    return cast(BinaryIO, igzip.IGzipFile("", "wb", compresslevel=1, fileobj=stream, mtime=0))


WRITERS: dict[str, Writer] = {
    "csv": write_csv,
    "tsv": partial(write_csv, separator="\t"),
    "parquet": write_parquet,
    "xlsx": write_excel,
    "jsonl": write_json_lines,
}
