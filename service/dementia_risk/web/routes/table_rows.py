"""An uploaded list's assessments, as the rows of a file or of JSON. Imported with `uploads`."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NotRequired, TypedDict

import numpy as np
import polars as pl

from dementia_risk.assessment.assessment import Assessments, every_check
from dementia_risk.assessment.results import results_of
from dementia_risk.assessment.summary import Summary, may_lead
from dementia_risk.batch.corrections import text_of
from dementia_risk.batch.table_population import TableBatch
from dementia_risk.batch.upload import UploadedTable
from dementia_risk.clinical.bands import Band
from dementia_risk.clinical.findings import Effect
from dementia_risk.clinical.inputs import Value
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.row_findings import RowFindings
from dementia_risk.outputs.assessed_table import assessed_table
from dementia_risk.records.entries import Entries
from dementia_risk.web import metrics
from dementia_risk.web.routes.assess import Assessed, answer_for


class Estimate(TypedDict):
    """The answer of a model that never leads. `value` is its probability, or its estimate of an amount."""

    value: float
    figure: str | None
    band: Band | None


class AssessedRow(TypedDict):
    """One patient of a list. `row` counts patients from 1, and `probability` is the risk that leads."""

    id: str | None
    row: int
    probability: float | None
    summary: Summary
    # Where the only model that was asked never leads, and nothing graver stands in its way.
    estimate: NotRequired[Estimate]
    inputs: NotRequired[dict[str, Value | None]]
    # The text of each input's cell that could not be read.
    unreadable: NotRequired[dict[str, str]]
    # The codes of findings that the table gave, and that `inputs` alone would not give again.
    table_findings: NotRequired[list[str]]


class OpenedRow(Assessed):
    """One patient of a list in full: what /v1/assess gives, and their row as the whole list has it."""

    row: AssessedRow


def as_frames(table: UploadedTable, models: Sequence[Model]) -> Iterator[pl.DataFrame]:
    """The rows that `dementia-risk assess` writes, a batch at a time."""
    for batch in table.batches:
        yield assessed_table(batch.ids, _counted(Assessments(models, batch.checked)))


def as_rows(
    table: UploadedTable, models: Sequence[Model], *, with_inputs: bool
) -> Iterator[list[AssessedRow]]:
    """Each patient's row of the JSON answer, a batch at a time."""
    first_row = 1
    for batch in table.batches:
        yield _rows_of(batch, models, first_row, with_inputs=with_inputs)
        first_row += len(batch.ids)


def opened_row(table: UploadedTable, models: Sequence[Model], number: int) -> OpenedRow:
    """The whole assessment behind one row. The first patient is row 1."""
    batch = table.row(number)
    (row,) = _rows_of(batch, models, number, with_inputs=True)
    (whole,) = Assessments(models, batch.checked).in_full([None])
    return {**answer_for(models, whole, Entries({})), "row": row}


def _rows_of(
    batch: TableBatch, models: Sequence[Model], first_row: int, *, with_inputs: bool
) -> list[AssessedRow]:
    checked = cache(batch.checked)
    assessments = Assessments(models, checked)
    summaries = zip(batch.ids.cast(pl.String), _counted(assessments), strict=True)
    rows = [
        AssessedRow(id=row_id, row=number, probability=risk, summary=summary)
        for number, (row_id, (summary, risk)) in enumerate(summaries, first_row)
    ]
    if len(models) == 1 and not may_lead(models[0]):
        _add_estimates(rows, results_of(assessments.answers[0], for_display=True))
    if with_inputs:
        readings = {checks: checked(checks) for checks in every_check(models)}
        _add_inputs(rows, readings)
        _add_what_inputs_lack(rows, readings, batch)
    return rows


def _add_estimates(rows: list[AssessedRow], results: Sequence[Any]) -> None:
    for row, result in zip(rows, results, strict=True):
        if result["status"] == "scored" and row["summary"]["reason"] == "no_model":
            value = result.get("probability", result.get("estimate"))
            row["estimate"] = Estimate(value=value, figure=result.get("figure"), band=result.get("band"))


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
