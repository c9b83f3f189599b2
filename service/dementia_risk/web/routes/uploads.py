"""The file form of /batch. Imported on first use: polars is large, and its threads do not survive a fork."""

import io
from collections.abc import Iterator
from typing import Any

import polars as pl

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.results import results_of
from dementia_risk.batch.screening import RESULTS_PER_BATCH
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.model.input_checks import Checked
from dementia_risk.model.model import Model
from dementia_risk.outputs.scored_table import scored_table
from dementia_risk.outputs.table_files import write_csv
from dementia_risk.records.tables.source import TableTooLarge
from dementia_risk.web import limits, metrics
from dementia_risk.web.problems import Problem


class Upload:
    """A table that is read and checked to its end before any of the answer is sent."""

    def __init__(self, content: bytes, model: Model) -> None:
        self._model = model
        self._batches: list[tuple[pl.Series, Checked]] = []
        try:
            population = TablePopulation(content, [model.checks], {})
            rows = 0
            for batch in population.batches(RESULTS_PER_BATCH):
                rows += len(batch.ids)
                if rows > limits.BATCH_RECORDS:
                    raise TableTooLarge(
                        f"The table has more than {limits.BATCH_RECORDS:,} rows. Split it, or use "
                        "`dementia-risk score`."
                    )
                # A row's other cells are dropped at once, however many there are.
                self._batches.append((batch.ids, batch.checked(model.checks)))
        except TableTooLarge as error:
            raise Problem("too_large", str(error)) from error
        self.ignored_columns = population.ignored_columns

    def csv(self) -> bytes:
        """The scored file."""
        stream = io.BytesIO()
        write_csv((scored_table(answers).insert_column(0, ids) for ids, answers in self._answers()), stream)
        return stream.getvalue()

    def results(self, *, with_inputs: bool) -> Iterator[list[Any]]:
        """Full results, a batch at a time. `with_inputs` adds each row as it was read, for display."""
        rules = self._model.checks.rules
        for ids, answers in self._answers():
            results: list[Any] = results_of(answers, for_display=with_inputs)
            for result, row_id, row in zip(
                results, ids.cast(pl.String), answers.checked.encoded, strict=True
            ):
                if row_id is not None:
                    result["id"] = row_id
                if with_inputs:
                    values = (
                        (rule.name, rule.decode(cell)) for rule, cell in zip(rules, row.tolist(), strict=True)
                    )
                    result["inputs"] = {name: value for name, value in values if value is not None}
            yield results

    def _answers(self) -> Iterator[tuple[pl.Series, Answers]]:
        for ids, checked in self._batches:
            answers = Answers(self._model, checked)
            metrics.count_answers(answers)
            yield ids, answers
