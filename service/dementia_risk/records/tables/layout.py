"""Finds the table among the rows of a sheet or text file: under titles and notes, between empty rows."""

from collections.abc import Collection, Sequence

import polars as pl

from dementia_risk.clinical.headers import header_key

ROWS_SEARCHED = 200

Row = Sequence[str | None]


def find_header(rows: Sequence[Row], wanted: Collection[str]) -> tuple[int, int]:
    """The header's position, and how many of the wanted names it holds."""
    keys = set(map(header_key, wanted))
    filled = [[cell for cell in row if cell and not cell.isspace()] for row in rows]
    # Numbers are passed over because a table may have many thousands of columns.
    hits = [len(keys & {header_key(c) for c in row if c[0] not in "-0123456789"}) for row in filled]
    most = max(hits, default=0)
    # "Sex: | female" above a table holds a wanted name too, so among equals the fullest row wins.
    widths = []
    for row, count in zip(filled, hits, strict=True):
        is_comment = bool(row) and count == 0 and row[0].startswith("# ")
        widths.append(len(row) if count == most and not is_comment else 0)
    widest = max(widths, default=0)
    # A column of row names often has no header.
    enough = max(widest - 1, min(widest, 2))
    return next((position for position, width in enumerate(widths) if width >= enough), 0), most


def name_columns(header: Row) -> list[str]:
    """A distinct name for each column. A repeat gains a space, so later checks still see it as a repeat."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, cell in enumerate(header, 1):
        name = (cell or "").replace("\0", "").strip() or f"(column {position})"
        repeats[name] = repeats.get(name, -1) + 1
        names[name + " " * repeats[name]] = None
    return list(names)


def without_empty_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame, less the rows in which every cell is null or blank."""
    # Blanks sort first, so the first column usually settles it at a glance.
    if not frame.to_series().has_nulls() and str(frame.to_series().min())[:1] > " ":
        return frame
    is_empty = pl.repeat(True, frame.height, eager=True)
    for column in frame.iter_columns():
        is_empty &= column.cast(pl.String).str.strip_chars().fill_null("") == ""
        if not is_empty.any():
            return frame
    return frame.filter(~is_empty)
