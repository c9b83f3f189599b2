"""Finds the table among the rows of a sheet or text file: under titles and notes, between empty rows."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from dementia_risk.clinical.headers import header_key

ROWS_SEARCHED = 200
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
_DATE_IN_WORDS = rf"(?:\d\d?[ /-]?{_MONTH}[ /-]?|{_MONTH} \d\d?,? )\d\d[\d\s:]*"
# A number or a date, but not a name such as 6CIT. Written for both `re` and polars.
FIGURE = rf"^\s*(?:[-+]?\d[\d\s.,:/-]*|{_DATE_IN_WORDS})$"
is_figure = re.compile(FIGURE).match

Row = Sequence[str | None]


class Names:
    """Header names, which match however they are typed and whatever unit follows them in brackets."""

    def __init__(self, names: Collection[str]) -> None:
        self._keys = set(map(header_key, names))

    def __contains__(self, cell: str) -> bool:
        return header_key(cell) in self._keys or (
            "(" in cell and header_key(cell.split("(")[0]) in self._keys
        )

    def count_in(self, row: Row) -> int:
        """How many different names the row holds."""
        # Figures are passed over because a table may have many thousands of columns.
        return len({header_key(cell) for cell in filled(row) if not is_figure(cell) and cell in self})


def filled(row: Row) -> list[str]:
    """The cells of a row that are not blank."""
    return [cell for cell in row if cell and not cell.isspace()]


def is_record(row: Row, fewest_cells: int = 2) -> bool:
    """Whether a row could be a patient's: it has enough cells, and a number or a date among them."""
    cells = filled(row)
    return len(cells) >= fewest_cells and any(map(is_figure, cells))


def find_header(rows: Sequence[Row], wanted: Names) -> tuple[int, int]:
    """The header's position, and how many of the wanted names it holds."""
    hits = [wanted.count_in(row) for row in rows]
    for position, row in enumerate(rows):
        # A patient's cells may be wanted names too, such as diagnoses of "Diabetes" and "Stroke".
        could_be_patient = hits[position] == 1 or (hits[position] > 1 and filled(row)[0] not in wanted)
        if could_be_patient and is_record(row) and _is_under_a_full_header(rows, position):
            hits[position] = 0
    most = max(hits, default=0)
    # "Sex: | female" above a table holds a wanted name too, so among equals the fullest row wins.
    widths = []
    for cells, count in zip(map(filled, rows), hits, strict=True):
        is_comment = bool(cells) and count == 0 and cells[0].startswith("# ")
        widths.append(len(cells) if count == most and not is_comment else 0)
    widest = max(widths, default=0)
    # A column of row names often has no header.
    enough = max(widest - 1, min(widest, 2))
    best = next((position for position, width in enumerate(widths) if width >= enough), 0)
    # An earlier table with fewer wanted names must not pass for a title.
    for position in range(best - 1):
        if hits[position] >= 2 and not is_record(rows[position]):
            below = zip(rows[position], rows[position + 1], strict=False)
            if any(name and name in wanted and cell and is_figure(cell) for name, cell in below):
                return position, hits[position]
    return best, most


def _is_under_a_full_header(rows: Sequence[Row], position: int) -> bool:
    width = len(filled(rows[position]))
    return any(len(filled(row)) >= width and not is_record(row) for row in rows[:position])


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
