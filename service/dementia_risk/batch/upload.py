"""A table sent to the service. It is read to its end before any of it is answered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import polars as pl

from dementia_risk.assessment.answers import Answers
from dementia_risk.batch.corrections import Correction, Corrections
from dementia_risk.batch.screening import RESULTS_PER_BATCH
from dementia_risk.batch.table_population import TableBatch, TablePopulation
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.table_map import ColumnMap
from dementia_risk.records.tables.source import TableTooLarge
from dementia_risk.records.tables.table import PROBLEM


class UploadedTable:
    """The corrected rows of an upload. `wanted` holds the checks that it is read for."""

    def __init__(
        self,
        content: bytes,
        wanted: Sequence[InputChecks],
        *,
        most_rows: int,
        mapped: ColumnMap | None = None,
        sheet: str | None = None,
        as_of: date | None = None,
        corrections: Iterable[Correction] = (),
    ) -> None:
        to_make = Corrections(corrections, wanted)
        population = TablePopulation(content, wanted, mapped or {}, sheet, as_of)
        self._batches: list[TableBatch] = []
        self.row_count = 0
        for batch in population.batches(RESULTS_PER_BATCH):
            first_row = self.row_count + 1
            self.row_count += len(batch.ids)
            if self.row_count > most_rows:
                raise TableTooLarge(
                    f"The table has more than {most_rows:,} rows. Split it into shorter ones."
                )
            self._batches.append(to_make.applied(_without_unused_cells(batch), first_row))
        to_make.check_rows(self.row_count)
        self.ignored_columns = population.ignored_columns
        self.match = population.match

    @property
    def batches(self) -> Iterator[TableBatch]:
        """Copies, so that what is read from a batch is dropped once it has been answered."""
        return map(replace, self._batches)

    def row(self, number: int) -> TableBatch:
        """One patient, with all that the rest of the table says of them. The first is row 1."""
        position = number - 1
        for batch in self._batches:
            if position < len(batch.ids):
                return batch.only(position)
            position -= len(batch.ids)
        raise DataError(f"There is no row {number}: the table ends at row {self.row_count}.")


class Upload:
    """An upload for one model. `options` are those of `UploadedTable`."""

    def __init__(self, content: bytes, model: Model, **options: Any) -> None:
        self.table = UploadedTable(content, [model.checks], **options)
        self.ignored_columns = self.table.ignored_columns
        self._model = model

    def answers(self) -> Iterator[tuple[pl.Series, Answers]]:
        """The ids and the model's answers, a batch at a time."""
        for batch in self.table.batches:
            yield batch.ids, Answers(self._model, batch.checked(self._model.checks))


def _without_unused_cells(batch: TableBatch) -> TableBatch:
    """A row's other cells are dropped at once, however many there are."""
    readings = [reading for own in batch.readings.values() for reading in own.values()]
    used = {PROBLEM} | {column.header for reading in readings for column in reading.columns}
    return replace(batch, cells=batch.cells[[header for header in batch.cells.columns if header in used]])
