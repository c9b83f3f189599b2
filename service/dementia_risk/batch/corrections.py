"""A user's corrections to a table's cells, made before any check so that every output has them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from dementia_risk.batch.table_population import TableBatch
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.record_schema import echoed
from dementia_risk.model.table_columns import Column


class Correction(NamedTuple):
    """New text for one input of one patient. The first patient is row 1."""

    row: int
    input: str
    text: str


class Corrections:
    """The corrections to one table. `wanted` holds the checks that it is read for."""

    def __init__(self, corrections: Iterable[Correction], wanted: Sequence[InputChecks]) -> None:
        self._wanted = wanted
        # By input, then by row.
        self._texts: dict[str, dict[int, str]] = defaultdict(dict)
        known = dict.fromkeys(name for checks in wanted for name in checks.by_name)
        for row, name, text in corrections:
            if name not in known:
                raise DataError(f"A correction names {echoed(name)}, but the inputs are {', '.join(known)}.")
            if row in self._texts[name]:
                raise DataError(f"{name} is corrected twice in row {row}. Send only the one that holds.")
            self._texts[name][row] = text

    def applied(self, batch: TableBatch, first_row: int) -> TableBatch:
        """The batch with its cells corrected. An input that had no column gains one."""
        rows = range(first_row, first_row + len(batch.ids))
        for name, by_row in self._texts.items():
            if texts := {row - first_row: text for row, text in by_row.items() if row in rows}:
                batch = self._with_texts(batch, name, texts)
        return batch

    def check_rows(self, row_count: int) -> None:
        """Refuses a correction beyond the table's end, which must have been meant for another file."""
        last = max((max(by_row) for by_row in self._texts.values()), default=0)
        if last > row_count:
            raise DataError(
                f"A correction is for row {last}, but the table ends at row {row_count}. "
                "Check that it was made for this file and sheet."
            )

    def _with_texts(self, batch: TableBatch, name: str, texts: dict[int, str]) -> TableBatch:
        columns = {owner: dict(own) for owner, own in batch.columns.items()}
        for checks in self._wanted:
            if name in checks.by_name:
                added = Column(f"\0corrected {name}", replace(checks.by_name[name], coding=None))
                columns[checks.owner].setdefault(name, added)
        cells = batch.cells
        blank = pl.Series([None] * cells.height, dtype=pl.String)
        for header in {own[name].header for own in columns.values() if name in own}:
            column = cells.get_column(header, default=blank)
            if not can_be_text(column):
                raise DataError(f"{name} cannot be corrected: its column holds lists. Save it as text.")
            corrected = column.cast(pl.String).clone().scatter(list(texts), list(texts.values()))
            cells = cells.with_columns(corrected.alias(header))
        return batch._replace(cells=cells, columns=columns)


def can_be_text(column: pl.Series) -> bool:
    """Whether a column's cells can be written as text."""
    return not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration))
