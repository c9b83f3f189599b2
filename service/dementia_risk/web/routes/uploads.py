"""Answers uploaded tables. Imported on first use: polars is large, and its threads do not survive a fork."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from math import isnan
from typing import Any, TypedDict
from urllib.parse import quote

import msgspec
import polars as pl
from flask import Response, request

from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.assessment import every_check
from dementia_risk.assessment.results import results_of
from dementia_risk.batch.column_map import column_file, read_column_file
from dementia_risk.batch.corrections import Correction
from dementia_risk.batch.table_match import TableMatch, UnsettledColumns, day_for_table, propose_match
from dementia_risk.batch.upload import Upload, UploadedTable
from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import DataError
from dementia_risk.model.model import Model
from dementia_risk.model.table_columns import DECEASED, PARTS
from dementia_risk.model.table_map import ColumnMap
from dementia_risk.outputs.scored_table import scored_table
from dementia_risk.outputs.table_files import write_csv, write_excel
from dementia_risk.records.tables.source import TableTooLarge
from dementia_risk.records.tables.table import SheetNeeded
from dementia_risk.web import limits, metrics
from dementia_risk.web.capacity import keep_memory
from dementia_risk.web.problems import Problem, invalid
from dementia_risk.web.responses import CSV, EXCEL, JSON, compress_if_accepted, streamed_json
from dementia_risk.web.routes import table_rows
from dementia_risk.web.table_request import TableRequest

LONGEST_HEADER = 2000  # proxies refuse an answer with a few kilobytes of headers


class ProposedMatch(TypedDict):
    """`ready` is false while a sheet must be chosen, a column needs an answer, or none gives an input."""

    ready: bool
    match: TableMatch
    # What a column can be mapped to.
    inputs: list[Input]
    # Further names for a column, such as a date of birth, from which an input is worked out.
    parts: list[str]
    column_file: str


def propose(sent: TableRequest, models: Sequence[Model]) -> ProposedMatch:
    """How the table would be read for these models together."""
    wanted = every_check(models)
    with _as_problems():
        try:
            match = propose_match(sent.content, wanted, _mapped(sent), sent.sheet, _day(sent))
        except SheetNeeded as error:
            match = _choice_of_sheets(error)
    inputs: dict[str, Input] = {}
    for checks in wanted:
        inputs |= {rule.name: _for_any_model(rule) for rule in checks.rules if rule.name not in inputs}
    return ProposedMatch(
        ready=_is_ready(match),
        match=match,
        inputs=list(inputs.values()),
        parts=[*PARTS, DECEASED.name],
        column_file=column_file(match),
    )


def assess(sent: TableRequest, models: Sequence[Model]) -> Response:
    """One assessment for each patient, in the form that the caller accepts."""
    with _as_problems():
        table = UploadedTable(sent.content, every_check(models), **_options(sent))
    if _accepted() != JSON:
        return _as_file(table_rows.as_frames(table, models), table)
    versions = {model.manifest.id: model.manifest.version for model in models}
    members = {"row_count": table.row_count, "match": table.match, "models": versions}
    _keep_only(table, sent)
    response = streamed_json(members, "rows", table_rows.as_rows(table, models, with_inputs=sent.with_inputs))
    compress_if_accepted(response)
    return response


def open_row(sent: TableRequest, models: Sequence[Model], number: int) -> table_rows.OpenedRow:
    """One patient's whole assessment, read as the whole table is."""
    with _as_problems():
        table = UploadedTable(sent.content, every_check(models), **_options(sent))
    return table_rows.opened_row(table, models, number)


def score(sent: TableRequest, model: Model) -> Response:
    """One model's result for each patient, in the form that the caller accepts."""
    with _as_problems():
        upload = Upload(sent.content, model, **_options(sent))
    if _accepted() != JSON:
        frames = (scored_table(answers).insert_column(0, ids) for ids, answers in _counted(upload))
        return _as_file(frames, upload.table)
    members = {"match": upload.table.match, "ignored_columns": upload.ignored_columns}
    _keep_only(upload.table, sent)
    return streamed_json(members, "results", _as_results(upload, with_inputs=sent.with_inputs))


def _keep_only(table: UploadedTable, sent: TableRequest) -> None:
    """While a client reads the answer, its request holds the file and the rows, and needs no more."""
    cell_bytes = sum(int(each.cells.estimated_size() + each.ids.estimated_size()) for each in table.batches)
    keep_memory(len(sent.content) + cell_bytes + limits.WORK_PER_ROW * table.row_count)


def _options(sent: TableRequest) -> dict[str, Any]:
    return {
        "most_rows": limits.BATCH_RECORDS,
        "mapped": _mapped(sent),
        "sheet": sent.sheet,
        "as_of": _day(sent),
        "corrections": [Correction(**correction) for correction in sent.corrections],
    }


def _day(sent: TableRequest) -> date | None:
    try:
        return day_for_table(sent.as_of)
    except DataError as error:
        raise invalid("as_of", str(error)) from error


def _mapped(sent: TableRequest) -> ColumnMap:
    try:
        return read_column_file(sent.column_file) if sent.column_file else {}
    except DataError as error:
        raise invalid("columns", str(error)) from error


def _is_ready(match: TableMatch) -> bool:
    taken = {column.input for column in match.columns if column.certainty in ("given", "sure")}
    return bool(taken - {"id", DECEASED.name}) and not any(column.needs_answer for column in match.columns)


def _for_any_model(rule: Input) -> Input:
    """An input's name, label and allowed values, without what holds only for one model."""
    shared = ("name", "type", "label", "unit", "help", "values", "valid")
    return Input(optional=True, **{field: getattr(rule, field) for field in shared})


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except TableTooLarge as error:
        raise Problem("too_large", str(error)) from error
    except SheetNeeded as error:
        raise _unsettled("sheet", error, _choice_of_sheets(error)) from error
    except UnsettledColumns as error:
        raise _unsettled("columns", error, error.match) from error


def _unsettled(name: str, error: DataError, match: TableMatch) -> Problem:
    problem = invalid(name, str(error))
    problem.details["match"] = msgspec.to_builtins(match)
    return problem


def _choice_of_sheets(error: SheetNeeded) -> TableMatch:
    return TableMatch(sheet=None, sheets=list(error.sheets), id=None, columns=[], notes=[str(error)])


def _accepted() -> str:
    return request.accept_mimetypes.best_match([CSV, JSON, EXCEL], default=CSV)


def _as_file(frames: Iterable[pl.DataFrame], table: UploadedTable) -> Response:
    """Whole, and not streamed: a file that was cut off would look like a shorter list."""
    stream, media_type = io.BytesIO(), _accepted()
    write = write_excel if media_type == EXCEL else write_csv
    write(frames, stream)
    response = Response(stream.getvalue(), mimetype=media_type)
    response.headers["X-Row-Count"] = str(table.row_count)
    for header, names in (
        ("X-Ignored-Columns", table.ignored_columns),
        ("X-Sheet", [table.match.sheet or ""]),
    ):
        if text := ",".join(quote(name, safe=" ") for name in names)[:LONGEST_HEADER].strip():
            response.headers[header] = text
    return response


def _as_results(upload: Upload, *, with_inputs: bool) -> Iterator[list[Any]]:
    """Full results, a batch at a time. `with_inputs` adds each row as it was read, for display."""
    for ids, answers in _counted(upload):
        results: list[Any] = results_of(answers, for_display=with_inputs, for_sending=True)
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
