"""The file form of /batch. Imported on first use: polars is large, and its threads do not survive a fork."""

import io
from collections.abc import Iterator
from math import isnan
from typing import Any

import polars as pl

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.results import results_of
from dementia_risk.batch.upload import Upload
from dementia_risk.model.model import Model
from dementia_risk.outputs.scored_table import scored_table
from dementia_risk.outputs.table_files import write_csv
from dementia_risk.records.tables.source import TableTooLarge
from dementia_risk.web import limits, metrics
from dementia_risk.web.problems import Problem


def read(body: bytes, model: Model) -> Upload:
    """The checked table, or else a 413 or 422."""
    try:
        return Upload(body, model, most_rows=limits.BATCH_RECORDS)
    except TableTooLarge as error:
        raise Problem("too_large", str(error)) from error


def as_csv(upload: Upload) -> bytes:
    """The scored file."""
    stream = io.BytesIO()
    write_csv((scored_table(answers).insert_column(0, ids) for ids, answers in _counted(upload)), stream)
    return stream.getvalue()


def as_results(upload: Upload, *, with_inputs: bool) -> Iterator[list[Any]]:
    """Full results, a batch at a time. `with_inputs` adds each row as it was read, for display."""
    for ids, answers in _counted(upload):
        results: list[Any] = results_of(answers, for_display=with_inputs)
        for result, row_id, row in zip(results, ids.cast(pl.String), answers.checked.encoded, strict=True):
            if row_id is not None:
                result["id"] = row_id
            if with_inputs:
                cells = zip(answers.model.checks.rules, row.tolist(), strict=True)
                result["inputs"] = {rule.name: rule.decode(cell) for rule, cell in cells if not isnan(cell)}
        yield results


def _counted(upload: Upload) -> Iterator[tuple[pl.Series, Answers]]:
    for ids, answers in upload.answers():
        metrics.count_answers(answers)
        yield ids, answers
