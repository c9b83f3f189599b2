"""Reads the CSV that databases export, parsing only the wanted columns.

It judges nothing. At the first block that is not plainly sound it gives up, and the general table reader,
which knows every flaw and has a message for each, takes over.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from dementia_risk.records.tables.opening import opened
from dementia_risk.records.tables.source import LONGEST_LINE

BLOCK_BYTES = 2**23
# A stretch that fits in the processor's cache is checked several times faster than a whole block.
_CHECKED_AT_ONCE = 2**18
_NAME = r'(?:\w+|"\w+")'
_HEADER = re.compile(rf"{_NAME}(,{_NAME})+\r?\n", re.ASCII)
_VALUE = "value_as_number"
_WHOLE_NUMBER = re.compile(r"person_id|\w+_occurrence_id|(measurement|observation|note)_id|\w*concept_id")
_COMMA, _QUOTE, _NEWLINE, _RETURN = b',"\n\r'


class NotPlain(Exception):
    """The rest of the file needs the general table reader."""


def plain_batches(file: Path, columns: Collection[str]) -> Iterator[pl.DataFrame]:
    """Those of the columns that the file has, under names in lower case. It may raise NotPlain midway."""
    with opened(file) as stream:
        header = stream.readline(2**16).decode("utf-8-sig", "replace")
        names = header.strip().replace('"', "").lower().split(",")
        if not _HEADER.fullmatch(header) or len(set(names)) < len(names) or not names[0].endswith("_id"):
            raise NotPlain
        # A row that starts with a whole number is no title, footer, blank line or repeated header.
        as_text = pl.Schema(dict.fromkeys(names, pl.String) | {names[0]: pl.Int64})
        as_numbers = pl.Schema({name: _type_of(name, columns) or kind for name, kind in as_text.items()})
        wanted = [name for name in names if name in columns]
        schema = as_numbers
        while block := stream.read(BLOCK_BYTES) + stream.readline(LONGEST_LINE):
            if not block.endswith(b"\n") and stream.read(1):
                raise NotPlain
            rows = _parsed(block, schema, wanted)
            if rows is None and schema is as_numbers:
                # R writes NA among numbers, and pandas writes 38.0 for a whole one.
                schema = as_text
                rows = _parsed(block, schema, wanted)
            if rows is None or _has_decimal_commas(rows):
                raise NotPlain
            yield rows


def _type_of(name: str, columns: Collection[str]) -> pl.DataType | None:
    if name in columns and _WHOLE_NUMBER.fullmatch(name):
        return pl.Int64()
    return pl.Float64() if name in columns and name == _VALUE else None


def _has_decimal_commas(rows: pl.DataFrame) -> bool:
    return rows.schema.get(_VALUE) == pl.String and bool(rows[_VALUE].str.contains(",", literal=True).any())


def _parsed(block: bytes, schema: pl.Schema, wanted: list[str]) -> pl.DataFrame | None:
    """None unless the block is UTF-8, and each of its lines is a row with an id and the header's width."""
    if not block.endswith(b"\n") or block.endswith((b"\n\n", b"\n\r\n")):
        block = block.rstrip(b"\r\n") + (b"\r\n" if b"\r" in block else b"\n")
    if not all(_are_whole_rows(lines, len(schema)) for lines in _stretches(block)):
        return None
    first = schema.names()[0]
    try:
        if not block.isascii():
            block.decode()
        scan = pl.scan_csv(block, has_header=False, schema=schema)
        rows = scan.select(dict.fromkeys([first, *wanted]).keys()).collect()
    except (UnicodeError, pl.exceptions.PolarsError):
        return None
    return None if rows[first].has_nulls() else rows.select(wanted)


def _stretches(block: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(block):
        end = block.find(b"\n", start + _CHECKED_AT_ONCE) + 1 or len(block)
        yield block[start:end]
        start = end


def _are_whole_rows(lines: bytes, width: int) -> bool:
    """Whether each line has so many cells. polars does not check that when it parses only some columns."""
    text = np.frombuffer(lines, np.uint8)
    is_separator, ends = text == _COMMA, np.flatnonzero(text == _NEWLINE)
    if b"\r" in lines and (text[np.flatnonzero(text == _RETURN) + 1] != _NEWLINE).any():
        return False
    if b'"' in lines:
        is_quote = text == _QUOTE
        is_quoted, quotes = np.logical_xor.accumulate(is_quote), np.flatnonzero(is_quote)
        if is_quoted[ends].any():
            return False
        # Each opens a cell, closes one, or is one of the pair that stands for a quotation mark inside it.
        around = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
        if not np.isin(around, [_COMMA, _QUOTE, _NEWLINE, _RETURN]).all():
            return False
        is_separator &= ~is_quoted
    # A count in one byte is quickest. It wraps around at 256, which the total would show.
    by_line = np.add.reduceat(is_separator.view(np.uint8), np.append(0, ends[:-1]), dtype=np.uint8)
    return bool((by_line == width - 1).all() and np.count_nonzero(is_separator) == len(ends) * (width - 1))
