"""A table sent to the service, read and checked once and answered as CSV or as results."""

import io
from collections.abc import Iterator

import numpy as np
import polars as pl

from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.model.result import Result
from dementia_risk.model.scoring import Model
from dementia_risk.model.table_scoring import RESULTS_PER_CHUNK, results_of, score_checked
from dementia_risk.outputs.table_files import write_csv
from dementia_risk.records.tables.source import TableTooLarge


class Upload:
    def __init__(self, content: bytes, model: Model, *, most_rows: int) -> None:
        population = TablePopulation(content, [model], {})
        batches = []
        for batch in population.batches():
            # A row's other cells are dropped at once, however many there are.
            batches.append((batch.ids, batch.checked(model)))
            if sum(len(ids) for ids, _ in batches) > most_rows:
                raise TableTooLarge(
                    f"The table has more than {most_rows:,} rows. Split it, or use `dementia-risk score`."
                )
        self._model = model
        self._ids = pl.concat(ids for ids, _ in batches)
        self._checked = [checked for _, checked in batches]
        self.ignored_columns = population.ignored_columns
        self.ids: list[str | None] = self._ids.cast(pl.String).to_list()
        self.encoded = np.concatenate([checked.encoded for checked in self._checked])

    def scored(self) -> pl.DataFrame:
        table = pl.concat(score_checked(self._model, checked) for checked in self._checked)
        return table.insert_column(0, self._ids)

    def result_chunks(self) -> Iterator[list[Result]]:
        for checked in self._checked:
            for start in range(0, len(checked.encoded), RESULTS_PER_CHUNK):
                yield results_of(self._model, checked.slice(start, RESULTS_PER_CHUNK))


def csv_bytes(scored: pl.DataFrame) -> bytes:
    stream = io.BytesIO()
    write_csv([scored], stream)
    return stream.getvalue()
