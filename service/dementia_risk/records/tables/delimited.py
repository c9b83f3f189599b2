"""CSV and its relatives. polars reads sound blocks of lines; a block with a flaw is read row by row."""

import csv
import io
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.records.tables.decimals import with_decimal_points
from dementia_risk.records.tables.layout import ROWS_SEARCHED, find_header, name_columns, without_empty_rows
from dementia_risk.records.tables.source import Source
from dementia_risk.records.tables.table import PROBLEM, Table

SEPARATORS = ",;\t|"
_BLOCK_CHARACTERS = 2**21
_HEAD_CHARACTERS = 2**18


class _Row(NamedTuple):
    cells: list[str]
    lines: int
    is_sound: bool = True


class _Layout(NamedTuple):
    merit: tuple[int, ...]
    separator: str
    headers: list[str]
    lines_before_data: int


def open_delimited(source: Source, encoding: str, wanted: Collection[str]) -> Table:
    with source.open_text(encoding) as text:
        head = text.read(_HEAD_CHARACTERS) + "".join(source.read_line(text) for _ in range(5))
    if not head.strip(SEPARATORS + " \n"):
        raise DataError(f"{source.name} is empty. It needs a header row and a row for each patient.")
    lines = io.StringIO(head).readlines()[:ROWS_SEARCHED]
    layout = max((_layout(lines, separator, wanted) for separator in SEPARATORS), key=lambda it: it.merit)

    def batches(verbatim: Collection[str]) -> Iterator[pl.DataFrame]:
        blocks = _blocks(source, encoding, layout)
        return with_decimal_points(blocks, verbatim, commas_usual=layout.separator == ";")

    return Table(layout.headers, batches)


def _layout(lines: list[str], separator: str, wanted: Collection[str]) -> _Layout:
    rows = list(_rows(deque(lines), separator, read_on=str))
    position, hits = find_header([row.cells for row in rows], wanted)
    header = rows[position].cells
    body = [row.cells for row in rows[position + 1 :] if any(row.cells)]
    # Some programs end the header, or every row but the header, with a separator.
    if body and all(len(cells) == len(header) + 1 and not cells[-1] for cells in body):
        header = [*header, ""]
    elif body and header[-1:] == [""] and all(len(cells) == len(header) - 1 for cells in body):
        header = header[:-1]
    [(width, count)] = Counter(len(row.cells) for row in rows if row.cells).most_common(1) or [(0, 0)]
    merit = (hits, count * (width > 1), width)
    return _Layout(merit, separator, name_columns(header), sum(row.lines for row in rows[: position + 1]))


def _blocks(source: Source, encoding: str, layout: _Layout) -> Iterator[pl.DataFrame]:
    with source.open_text(encoding) as text:
        read_line = partial(source.read_line, text)
        for _ in range(layout.lines_before_data):
            read_line()
        # A batch has a cost for each column, so wide tables take longer blocks.
        size = max(_BLOCK_CHARACTERS, 2_000 * len(layout.headers))
        while block := text.read(size) + read_line():
            frame = _read_sound(block, layout)
            yield without_empty_rows(_read_flawed(block, layout, read_line) if frame is None else frame)


def _read_sound(block: str, layout: _Layout) -> pl.DataFrame | None:
    """None unless every row has the header's number of cells and its quotes in order."""
    separator = layout.separator
    has_quotes = '"' in block
    if has_quotes and (block.count('"') % 2 or f'{separator} "' in block):
        return None
    try:
        schema = dict.fromkeys(layout.headers, pl.String)
        frame = pl.read_csv(block.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    # polars fills a short row with nulls, though any of its cells may be the one that was lost.
    if frame[:, -1].null_count():
        separators = block.count(separator)
        if has_quotes:
            separators -= int(pl.concat(frame.get_columns()).str.count_matches(separator, literal=True).sum())
        if separators != frame.height * (frame.width - 1):
            return None
    return frame


def _read_flawed(block: str, layout: _Layout, read_on: Callable[[], str]) -> pl.DataFrame:
    width = len(layout.headers)
    rows = []
    for cells, _, is_sound in _rows(deque(io.StringIO(block)), layout.separator, read_on):
        problem = None
        if not is_sound:
            problem = 'The row has a misplaced quotation mark. Inside a quoted cell, write it twice ("").'
        elif len(cells) != width and any(map(str.strip, cells)):
            problem = (
                f"The row has {len(cells)} cells, but the header has {width}. "
                "Restore the lost cell, or put quotes around one that holds the separator."
            )
        rows.append([*(cell or None for cell in cells[:width]), *[None] * (width - len(cells)), problem])
    return pl.DataFrame(rows, dict.fromkeys([*layout.headers, PROBLEM], pl.String), orient="row")


def _rows(lines: deque[str], separator: str, read_on: Callable[[], str]) -> Iterator[_Row]:
    """Use up `lines`, reading on only to finish a row. A stray quote spoils its own line and no other."""
    taken: list[str] = []

    def take() -> str:
        taken.append(lines.popleft() if lines else read_on())
        return taken[-1]

    while lines:
        if '"' not in lines[0]:
            yield _Row(lines.popleft().rstrip("\n").split(separator), 1)
            continue
        taken.clear()
        row = None
        with suppress(csv.Error):
            cells = next(csv.reader(iter(take, ""), delimiter=separator, skipinitialspace=True, strict=True))
            row = _Row(cells, len(taken))
        if row is None:
            lines.extendleft(filter(None, reversed(taken[1:])))
            row = _Row(taken[0].rstrip("\n").split(separator), 1, is_sound=False)
        yield row
