"""What every format of table has in common."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import polars as pl

# A batch has this further column if a row in it is malformed: the cause, or null for a sound row.
PROBLEM = "\0problem"
NO_ROWS = "The table has a header but no rows. Check that the export finished."
CELLS_PER_BATCH = 500_000


class Table(NamedTuple):
    """An opened table, whose rows have yet to be read."""

    headers: list[str]
    # Given the headers whose cells must stay exactly as written, yields the rows in order.
    batches: Callable[[Collection[str]], Iterator[pl.DataFrame]]


def rows_per_batch(width: int) -> int:
    """How many rows of so many columns to hold at once."""
    return min(50_000, max(100, CELLS_PER_BATCH // max(width, 1)))
