"""The lines and numbers of the text files that GEO, FreeSurfer and Clinica write."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.model.cells import MISSING_WORDS
from dementia_risk.records.tables.opening import worded_errors
from dementia_risk.records.tables.source import Source


def opening(path: Path) -> str:
    """Enough of any file to recognise it by."""
    source = Source(path)
    with worded_errors(source), source.open() as stream:
        return stream.read(2_000).decode("ascii", "ignore").replace("\0", "").lstrip()


def lines(path: Path) -> Iterator[str]:
    """Each line of a file, gzipped or not, without its ending."""
    source = Source(path)
    with worded_errors(source), source.open_text(source.encoding()) as text:
        while line := source.read_line(text):
            yield line.rstrip("\n")


def cells(line: str) -> list[str]:
    """The cells of a line between tabs, unquoted and trimmed."""
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter="\t"), [])]
    except csv.Error:
        raise DataError(
            f"A cell has over {csv.field_size_limit():,} characters. Look for a stray quotation mark."
        ) from None


def numbers(texts: pl.Series, names: Sequence[str], path: Path) -> pl.Series:
    """The texts as floats. They hold an equal run of cells for each of `names`, which errors cite."""
    texts = texts.cast(pl.String).str.strip_chars(' "')
    values = texts.cast(pl.Float64, strict=False).fill_nan(None)
    unread = (~values.is_finite().fill_null(False)).arg_true()
    faulty = unread.filter(~texts.gather(unread).str.to_lowercase().is_in(["", *MISSING_WORDS]))
    if len(faulty):
        name = names[faulty[0] * len(names) // len(texts)]
        raise DataError(
            f"{path}: {name} is not a number with a decimal point. Give the file as it was written."
        )
    return values
