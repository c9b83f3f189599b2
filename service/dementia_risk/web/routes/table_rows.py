"""An uploaded list's assessments, as the rows of a file or of JSON. Imported with `uploads`."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NotRequired, TypedDict

import numpy as np
import polars as pl

from dementia_risk.assessment.assessment import Assessments, every_check
from dementia_risk.assessment.summary import Summary
from dementia_risk.batch.corrections import text_of
from dementia_risk.batch.table_population import TableBatch
from dementia_risk.batch.upload import UploadedTable
from dementia_risk.clinical.findings import Effect
from dementia_risk.clinical.inputs import Value
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.row_findings import RowFindings
from dementia_risk.outputs.assessed_table import assessed_table
from dementia_risk.web import metrics


class AssessedRow(TypedDict):
    """One patient of a list. `row` counts patients from 1, and `probability` is the risk that leads."""

    id: str | None
    row: int
    probability: float | None
    summary: Summary
    inputs: NotRequired[dict[str, Value | None]]
    # The text of each input's cell that could not be read.
    unreadable: NotRequired[dict[str, str]]
    # The codes of findings that the table gave, and that `inputs` alone would not give again.
    table_findings: NotRequired[list[str]]


def as_frames(table: UploadedTable, models: Sequence[Model]) -> Iterator[pl.DataFrame]:
    """The rows that `dementia-risk assess` writes, a batch at a time."""
    for batch in table.batches:
        yield assessed_table(batch.ids, _counted(Assessments(models, batch.checked)))


def as_rows(
    table: UploadedTable, models: Sequence[Model], *, with_inputs: bool
) -> Iterator[list[AssessedRow]]:
    """Each patient's row of the JSON answer, a batch at a time."""
    row_number = 0
    for batch in table.batches:
        checked = cache(batch.checked)
        summaries = _counted(Assessments(models, checked))
        rows = []
        for row_id, (summary, risk) in zip(batch.ids.cast(pl.String), summaries, strict=True):
            row_number += 1
            rows.append(AssessedRow(id=row_id, row=row_number, probability=risk, summary=summary))
        if with_inputs:
            readings = {checks: checked(checks) for checks in every_check(models)}
            _add_inputs(rows, readings)
            _add_what_inputs_lack(rows, readings, batch)
        yield rows


def _counted(assessments: Assessments) -> list[tuple[Summary, float | None]]:
    summaries = list(assessments.summaries())
    for answers in assessments.answers:
        metrics.count_answers(answers)
    for summary, _ in summaries:
        metrics.count_summary(summary)
    return summaries


def _add_inputs(rows: list[AssessedRow], readings: dict[InputChecks, Checked]) -> None:
    """Models share inputs, but one may refuse a value that another takes. The first to take it gives it."""
    for row in rows:
        row["inputs"] = {}
    is_open: dict[str, np.ndarray] = {}
    for checks, checked in readings.items():
        for rule, values in zip(checks.rules, checked.encoded.T, strict=True):
            still_open = is_open.setdefault(rule.name, np.ones(len(rows), bool))
            positions = np.flatnonzero(still_open & ~np.isnan(values))
            still_open[positions] = False
            for position, value in zip(positions.tolist(), values[positions].tolist(), strict=True):
                rows[position]["inputs"][rule.name] = rule.decode(value)


def _add_what_inputs_lack(
    rows: list[AssessedRow], readings: dict[InputChecks, Checked], batch: TableBatch
) -> None:
    """Marks the rows of which the table says more than their inputs do, as a comment or a bad cell may."""
    for checks, checked in readings.items():
        by_input = batch.readings[checks.owner]
        # A row's findings begin with the table's own, and end with those that its values give.
        from_values = checks.check_columns(checked.encoded, []).findings
        counts = _counts(checked.findings) - _counts(from_values)
        for position in np.flatnonzero(counts).tolist():
            row = rows[position]
            for found in checked.findings.distinct[checked.findings.by_patient[position]][: counts[position]]:
                if found.code not in row.setdefault("table_findings", []):
                    row["table_findings"].append(found.code)
                name = str(found.input)
                if found.effect is Effect.INVALID and name in by_input and name not in row["inputs"]:
                    row.setdefault("unreadable", {})[name] = text_of(by_input[name], batch.cells, position)


def _counts(findings: RowFindings) -> np.ndarray:
    return np.array([len(each) for each in findings.distinct])[findings.by_patient]
