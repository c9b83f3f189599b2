"""CSV and its relatives. polars reads sound blocks of lines; a block with a flaw is read row by row."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from typing import NamedTuple

import polars as pl

from dementia_risk.clinical.headers import header_key
from dementia_risk.errors import DataError
from dementia_risk.records.tables.decimals import with_decimal_points
from dementia_risk.records.tables.header import read_header
from dementia_risk.records.tables.layout import ROWS_SEARCHED, Names, find_header, without_empty_rows
from dementia_risk.records.tables.other_rows import with_other_rows_marked
from dementia_risk.records.tables.source import Source
from dementia_risk.records.tables.table import PROBLEM, Table, rows_per_batch

SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 2**18
_NARROW = 20
# R's write.table separates with spaces unless told otherwise.
_QUOTED_AND_SPACED = re.compile(r'"[^"]*"( "[^"]*")+$')
_ROW_NAMES = (
    "The header is one cell short, as R writes it, so the first cell of each row was taken as its name."
)
_LARGEST_UPLOAD_BLOCK = 2**23


class _Row(NamedTuple):
    cells: list[str]
    lines: int
    is_sound: bool = True


class _Split(NamedTuple):
    """How a file's first lines read with one separator."""

    # Higher is likelier: wanted names in the header, then rows of the commonest width, then that width.
    fit: tuple[int, int, int]
    separator: str
    rows: list[_Row]
    header_position: int


class _Layout(NamedTuple):
    separator: str
    headers: list[str]
    lines_before_data: int


def open_delimited(source: Source, encoding: str, wanted: Names, numbers: Collection[str]) -> Table:
    """A table in text. `wanted` names help to find the header; `numbers` is as for `open_table`."""
    with source.open_text(encoding) as text:
        head = text.read(_HEAD_CHARACTERS) + "".join(source.read_line(text) for _ in range(5))
    if not head.strip(SEPARATORS + " \n"):
        raise DataError(f"{source.name} is empty. It needs a header row and a row for each patient.")
    lines = io.StringIO(head).readlines()[:ROWS_SEARCHED]
    source.check_count("columns", 1 + max(line.count(mark) for line in lines for mark in SEPARATORS))
    separators = SEPARATORS + " " if _QUOTED_AND_SPACED.match(lines[0]) else SEPARATORS
    split = max((_split(lines, separator, wanted) for separator in separators), key=lambda it: it.fit)
    rows = [row.cells for row in split.rows]
    rows[split.header_position], notes = _fitted_header(split, lines)
    header = read_header(source.name, rows, split.header_position, wanted)
    header.notes.extend(notes)
    lines_before_data = sum(row.lines for row in split.rows[: header.first_data_row])
    layout = _Layout(split.separator, header.names, lines_before_data)

    def batches(verbatim: Collection[str]) -> Iterator[pl.DataFrame]:
        # Between semicolons, 1.234 may be a thousand and more.
        keys = set(map(header_key, numbers)) if layout.separator == "," else ()
        plain = [name for name in layout.headers if header_key(name) in keys and name not in verbatim]
        blocks = with_other_rows_marked(source.name, _blocks(source, encoding, layout, plain), header, wanted)
        return with_decimal_points(blocks, verbatim, commas_usual=layout.separator == ";")

    return Table(layout.headers, batches, notes=header.notes)


def _split(lines: list[str], separator: str, wanted: Names) -> _Split:
    rows = list(_rows(deque(lines), separator, read_on=lambda: ""))
    position, hits = find_header([row.cells for row in rows], wanted)
    [(width, count)] = Counter(len(row.cells) for row in rows if row.cells).most_common(1) or [(0, 0)]
    return _Split((hits, count if width > 1 else 0, width), separator, rows, position)


def _fitted_header(split: _Split, lines: list[str]) -> tuple[list[str], list[str]]:
    """The header's cells, as many as the rows have where it is plain which are lacking, and any notes."""
    header = split.rows[split.header_position].cells
    body = [row.cells for row in split.rows[split.header_position + 1 :] if any(row.cells)]
    extra_cells = {len(cells) - len(header) for cells in body}
    if extra_cells == {1}:
        # R quotes the header and each row's name. Without quotes, any cell could be the extra one.
        starts = accumulate((row.lines for row in split.rows[:-1]), initial=0)
        is_quoted = all(lines[start][0] in '"\n' for start in islice(starts, split.header_position, None))
        has_names = is_quoted and len({cells[0] for cells in body}) == len(body)
        # Some programs end the header, or every row but the header, with a separator.
        if any(cells[-1] for cells in body):
            return (["", *header], [_ROW_NAMES]) if has_names else (header, [])
        if has_names and [cells[0] for cells in body] == [str(n + 1) for n in range(len(body))]:
            return header, []  # R's with an empty last column, or ids from 1 and a separator too many
        return [*header, ""], []
    if extra_cells == {-1} and header[-1:] == [""]:
        return header[:-1], []
    return header, []


def _blocks(source: Source, encoding: str, layout: _Layout, numbers: list[str]) -> Iterator[pl.DataFrame]:
    """Parsing numbers straight away is quicker, and is kept up for as long as all of them are plain."""
    with source.open_text(encoding) as text:
        read_line = partial(source.read_line, text)
        for _ in range(layout.lines_before_data):
            read_line()
        characters = _block_characters(len(layout.headers))
        if source.most_bytes is not None:
            characters = min(characters, _LARGEST_UPLOAD_BLOCK)
        while block := text.read(characters) + read_line():
            frame = _read_sound(block, layout, numbers)
            if frame is None and numbers:
                numbers = []
                frame = _read_sound(block, layout, numbers)
            if frame is None:
                yield from _read_flawed(source, block, layout, read_line)
            else:
                yield without_empty_rows(frame)


def _block_characters(width: int) -> int:
    """Some tens of thousands of rows; fewer in a wide table, but enough to repay the cost of each column."""
    return max(min(100_000 * width, 2**21), 2_000 * width)


def _read_sound(block: str, layout: _Layout, numbers: list[str]) -> pl.DataFrame | None:
    """None unless every line is a row, with the header's number of cells and its quotes in order."""
    separator = layout.separator
    has_quotes = '"' in block
    if has_quotes and (block.count('"') % 2 or f'{separator} "' in block):
        return None
    # Short rows would take memory out of all proportion to the file.
    if len(layout.headers) > _NARROW and block.count("\n") * len(layout.headers) > len(block):
        return None
    try:
        schema = {**dict.fromkeys(layout.headers, pl.String), **dict.fromkeys(numbers, pl.Float64)}
        frame = pl.read_csv(block.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if has_quotes and block.count("\n", 0, -1) >= frame.height:
        return None
    # polars fills a short row with nulls, though any of its cells may be the one that was lost.
    if frame[:, -1].null_count():
        separators = block.count(separator)
        if has_quotes:
            separators -= sum(
                int(texts.str.count_matches(separator, literal=True).sum()) for texts in frame.drop(numbers)
            )
        if separators != frame.height * (frame.width - 1):
            return None
    return frame


def _read_flawed(
    source: Source, block: str, layout: _Layout, read_on: Callable[[], str]
) -> Iterator[pl.DataFrame]:
    width = len(layout.headers)
    schema = dict.fromkeys([*layout.headers, PROBLEM], pl.String)
    rows = _rows(deque(io.StringIO(block)), layout.separator, read_on, width)
    filled = (row for row in rows if any(map(str.strip, row.cells)))
    missing = 0
    while batch := list(islice(filled, rows_per_batch(width))):
        missing += sum(max(width - len(row.cells), 0) for row in batch)
        source.check_count("cells missing from short rows", missing)
        cells = [[*_fitted(row.cells, width), _problem(row, width)] for row in batch]
        yield pl.DataFrame(cells, schema, orient="row").select(pl.all().replace("", None))


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _problem(row: _Row, width: int) -> str:
    if not row.is_sound:
        return 'The row has a misplaced quotation mark. Inside a quoted cell, write it twice ("").'
    if len(row.cells) != width:
        return (
            f"The header has {width} cells, but the row has {len(row.cells)}. "
            "Restore the lost cell, or put quotes around one that holds the separator."
        )
    return ""


def _rows(lines: deque[str], separator: str, read_on: Callable[[], str], width: int = 0) -> Iterator[_Row]:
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
        # Two stray quotes, such as ditto marks, can pass for one cell that holds the rows between them.
        # In a narrow table a true note may chance to look like rows, so there the quote must stand alone.
        is_suspect = width > 4 or '"' in map(str.strip, taken[0].split(separator))
        are_whole_rows = is_suspect and all(line.count(separator) == width - 1 for line in taken)
        if row is None or (len(taken) > 1 and are_whole_rows):
            lines.extendleft(filter(None, reversed(taken[1:])))
            row = _Row(taken[0].rstrip("\n").split(separator), 1, is_sound=False)
        yield row
