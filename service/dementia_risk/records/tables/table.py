"""What every format of table has in common."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

import polars as pl

from dementia_risk.errors import DataError

# A batch has this further column if a row in it is malformed: the cause, or null for a sound row.
PROBLEM = "\0problem"
NO_ROWS = "The table has a header but no rows. Check that the export finished."
CELLS_PER_BATCH = 500_000


@dataclass(frozen=True)
class Table:
    """An opened table, whose rows have yet to be read."""

    headers: list[str]
    # Given the headers whose cells must stay exactly as written, yields the rows in order.
    batches: Callable[[Collection[str]], Iterator[pl.DataFrame]]
    # For a workbook: the sheet that is read, and all those that are visible.
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    # What the user should know of how the file was read. A note never quotes a patient's cell.
    notes: list[str] = field(default_factory=list)


class SheetNeeded(DataError):
    """The user must say which of a workbook's `sheets` to read."""

    def __init__(self, message: str, sheets: list[str]) -> None:
        super().__init__(message)
        self.sheets = sheets


def rows_per_batch(width: int) -> int:
    """How many rows of so many columns to hold at once."""
    return min(50_000, max(100, CELLS_PER_BATCH // max(width, 1)))
