"""A table sent to the service. It is read and checked to its end before any of it is answered."""

from collections.abc import Iterator

import polars as pl

from dementia_risk.assessment.answers import Answers
from dementia_risk.batch.screening import RESULTS_PER_BATCH
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.model.input_checks import Checked
from dementia_risk.model.model import Model
from dementia_risk.records.tables.source import TableTooLarge


class Upload:
    def __init__(self, content: bytes, model: Model, *, most_rows: int) -> None:
        population = TablePopulation(content, [model.checks], {})
        self.ignored_columns = population.ignored_columns
        self._model = model
        self._batches: list[tuple[pl.Series, Checked]] = []
        rows = 0
        for batch in population.batches(RESULTS_PER_BATCH):
            rows += len(batch.ids)
            if rows > most_rows:
                raise TableTooLarge(
                    f"The table has more than {most_rows:,} rows. Split it, or use `dementia-risk score`."
                )
            # A row's other cells are dropped at once, however many there are.
            self._batches.append((batch.ids, batch.checked(model.checks)))

    def answers(self) -> Iterator[tuple[pl.Series, Answers]]:
        """The ids and the model's answers, a batch at a time."""
        for ids, checked in self._batches:
            yield ids, Answers(self._model, checked)
