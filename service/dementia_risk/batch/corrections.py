"""A user's corrections to a table's cells, made before any check so that every output has them."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from dementia_risk.batch.table_match import as_written
from dementia_risk.batch.table_population import TableBatch
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.record_schema import echoed
from dementia_risk.model.table_readings import Column, Read, Reading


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
        header = f"\0corrected {name}"
        readings = {owner: dict(own) for owner, own in batch.readings.items()}
        for checks in self._wanted:
            if name not in checks.by_name:
                continue
            original = readings[checks.owner].get(name)
            if isinstance(original, Column):
                corrected = Corrected(header, original.rule, doubt=original.doubt, original=original)
            else:
                corrected = Corrected(header, replace(checks.by_name[name], coding=None), original=original)
            readings[checks.owner][name] = corrected
        column = pl.Series(header, [texts.get(row) for row in range(len(batch.ids))], pl.String)
        return dataclasses.replace(batch, cells=batch.cells.with_columns(column), readings=readings)


@dataclasses.dataclass(frozen=True)
class Corrected(Column):
    """A column of corrections, which is null in the rows where the `original` reading stands."""

    original: Reading | None = None

    def read(self, frame: pl.DataFrame) -> Read:
        """Each row's value and remarks, from its correction if it has one."""
        new = super().read(frame)
        if self.original is None:
            return new
        old = self.original.read(frame)
        stands = frame[self.header].is_null().to_numpy()
        return Read(
            np.where(stands, old.values, new.values),
            new.invalid + [(why, rows & stands) for why, rows in old.invalid],
            new.unclear + [(why, rows & stands) for why, rows in old.unclear],
        )


def text_of(reading: Reading, cells: pl.DataFrame, row: int) -> str:
    """What one row has for an input: its correction, its cell, or the cells that it is worked out from."""
    if isinstance(reading, Corrected) and reading.original and cells[row, reading.header] is None:
        return text_of(reading.original, cells, row)
    return "; ".join(as_written(cells[row, column.header]) for column in reading.columns)
