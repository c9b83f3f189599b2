"""Scores a table column by column, to the same answers as `Model.score` gives row by row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from dementia_risk.model.graph import Floats
from dementia_risk.model.headers import ambiguous_columns, header_key
from dementia_risk.model.result import Result
from dementia_risk.model.result_form import SIMULATED_CAUTION
from dementia_risk.model.scoring import Model
from dementia_risk.model.table_checks import CheckedTable, Remark, Rows, as_records, check_table
from dementia_risk.model.table_columns import find_columns, find_id, wanted_headers

# A full result takes some kilobytes, so few are held at once.
RESULTS_PER_CHUNK = 1_000

_RISK_FIGURES = ("probability", "band", "observed", "observed_low", "observed_high")
_ESTIMATE_FIGURES = ("estimate", "interval_low", "interval_high")
_LAST_TEXTS = ("advice", "reason", "model_version", "missing", "warnings")
_STATUSES = pl.Series(["scored", "invalid", "ineligible", "insufficient_data"])


def score_frame(model: Model, frame: Any) -> Any:
    """Score a polars or pandas frame. Its id comes first, if it has one, and a pandas index is kept."""
    if isinstance(frame, pl.LazyFrame):
        return score_frame(model, frame.collect()).lazy()
    is_polars = isinstance(frame, pl.DataFrame)
    if not is_polars and not hasattr(frame, "iloc"):
        raise TypeError(f"score_table takes a polars or pandas DataFrame, not {type(frame).__name__}.")
    rules = model.manifest.inputs
    cells = frame if is_polars else _from_pandas(frame, wanted_headers(rules, {}))
    scored = score_checked(model, check_table(rules, cells, find_columns(rules, cells, {})))
    id_header = find_id(cells.columns, {})
    if is_polars:
        return scored if id_header is None else scored.insert_column(0, frame[id_header].alias("id"))
    import pandas as pd

    ids = {} if id_header is None else {"id": frame[id_header].array}
    return pd.DataFrame(ids | {column.name: column.to_numpy() for column in scored}, index=frame.index)


def _from_pandas(frame: Any, wanted: list[str]) -> pl.DataFrame:
    """Converted here because polars needs pyarrow for it, and refuses a column of mixed types."""
    keys = set(map(header_key, wanted))
    columns: dict[str, pl.Series] = {}
    for label, column in frame.items():
        if header_key(header := str(label)) not in keys:
            continue
        if header in columns:
            raise ambiguous_columns(header, [header, header])
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            columns[header] = pl.Series(column.to_numpy())
        else:
            texts = column.astype("string").to_numpy(object, na_value=None)
            columns[header] = pl.Series(texts.tolist(), dtype=pl.String)
    return pl.DataFrame(columns, height=len(frame))


def scored_schema(models: Sequence[Model]) -> dict[str, type[pl.DataType]]:
    """The columns that follow the id in a table scored by these models."""
    has_codes = any(model.manifest.sequence for model in models)
    figures = [
        *_RISK_FIGURES * any(model.is_risk for model in models),
        *_ESTIMATE_FIGURES * any(not model.is_risk for model in models),
        *(f"contribution_{rule.name}" for model in models for rule in model.manifest.predictors),
        *("contribution_codes", "contribution_interaction") * has_codes,
        *(f"modality_{name}" for model in models for name in model.modalities),
    ]
    return {
        **dict.fromkeys(["model", "status"], pl.String),
        **{name: pl.String if name == "band" else pl.Float64 for name in figures},
        **dict.fromkeys([*["main_codes"] * has_codes, *_LAST_TEXTS], pl.String),
    }


def score_checked(model: Model, checked: CheckedTable) -> pl.DataFrame:
    """One row per row, with the columns of `scored_schema`."""
    encoded, height = checked.encoded, len(checked.encoded)
    status, reasons = _statuses(model, checked)
    accepted = status == 0
    figures = pl.DataFrame(height=height)
    if accepted.all() and height:
        figures = _figures(model, encoded)
    elif accepted.any():
        # Refused rows gather nothing, and so have no numbers.
        source_rows = pl.Series(accepted.cumsum() - accepted).set(pl.Series(~accepted), None)
        figures = _figures(model, encoded[accepted]).select(pl.all().gather(source_rows))
    advice = [Remark(s.message, s.applies(encoded[:, model.positions[s.input]])) for s in model.advice]
    columns = figures.to_dict() | {
        "model": _repeated(model.manifest.id, pl.String, height),
        "status": _STATUSES.gather(status),
        "advice": _joined(advice, height),
        "reason": _joined(reasons, height),
        "model_version": _repeated(model.manifest.version, pl.String, height),
    }
    if model.manifest.data.simulated:
        columns["warnings"] = columns.get("warnings", _repeated(None, pl.String, height)).fill_null(
            SIMULATED_CAUTION
        )
    return pl.DataFrame(
        {
            name: columns[name] if name in columns else _repeated(None, dtype, height)
            for name, dtype in scored_schema([model]).items()
        }
    )


def results_of(model: Model, checked: CheckedTable) -> list[Result]:
    """The same rows as full results, for answers in JSON and FHIR."""
    results = model.score_many(as_records(model.manifest.inputs, checked.encoded))
    for error in checked.errors:
        for row in np.flatnonzero(error.rows).tolist():
            if results[row]["status"] != "invalid":
                results[row] = model.refuse("invalid", [], results[row]["advice"])
            results[row]["errors"].append({"input": error.input, "message": error.text})
    return results


def _statuses(model: Model, checked: CheckedTable) -> tuple[Any, list[Remark]]:
    """Each row's position in `_STATUSES`, and the reasons for the first kind of refusal that it meets."""
    column = {name: checked.encoded[:, position] for name, position in model.positions.items()}
    ineligible = [Remark(found.message, found.applies(column[found.input])) for found in model.ineligibility]
    lacking = [
        Remark(rule.missing_message, np.isnan(column[rule.name]))
        for rule in model.manifest.inputs
        if not rule.optional
    ]
    optional = [column[rule.name] for rule in model.manifest.predictors if rule.optional]
    if len(optional) > model.most_missing:
        has_required = ~np.any([remark.rows for remark in lacking], axis=0)
        lacking.append(
            Remark(model.too_sparse, has_required & (np.isnan(optional).sum(0) > model.most_missing))
        )
    status = np.zeros(len(checked.encoded), np.uint32)
    reasons = []
    for position, remarks in enumerate([checked.errors, ineligible, lacking], 1):
        unrefused = status == 0
        for text, rows, _ in remarks:
            if rows.any():
                reasons.append(Remark(text, rows & unrefused))
                status[reasons[-1].rows] = position
    return status, reasons


def _figures(model: Model, encoded: Floats) -> pl.DataFrame:
    """The columns that only scored rows have."""
    outputs = model.evaluate(encoded)
    height = len(encoded)
    names = [rule.name for rule in model.manifest.predictors]
    figures: list[Any]
    if outputs.interval is not None:
        figures, warnings = [outputs.value, *outputs.interval.T], []
    else:
        meanings, evidence = model.form.meanings, model.form.evidence
        at = meanings.positions(outputs.value, model.age_in(encoded.T))
        band = pl.Series([meaning.band for meaning in meanings.listed], dtype=pl.String).gather(at)
        figures = [outputs.value, band, *(evidence.at_each(outputs.value) if evidence else [None] * 3)]
        warnings = [
            Remark(" ".join(each.warnings), at == n)
            for n, each in enumerate(meanings.listed)
            if each.warnings
        ]
    missing = [Remark(name, np.isnan(encoded[:, model.positions[name]])) for name in names]
    warnings += [Remark(caution, np.ones(height, bool)) for caution in model.cautions]
    warnings += [
        Remark(model.default_warnings[n], rows) for n, rows, _ in missing if n in model.default_warnings
    ]
    columns = {
        **dict(zip(_RISK_FIGURES if model.is_risk else _ESTIMATE_FIGURES, figures, strict=True)),
        **{
            f"contribution_{name}": part
            for name, part in zip(names, outputs.contributions.T.copy(), strict=True)
        },
        **{
            f"modality_{name}": outputs.contributions[:, own].sum(1) for name, own in model.modalities.items()
        },
        "missing": _joined(missing, height, ", "),
        "warnings": _joined(warnings, height),
    }
    return pl.DataFrame({name: column for name, column in columns.items() if column is not None})


def _joined(remarks: list[Remark], height: int, separator: str = " ") -> pl.Series:
    """Each row's texts in order, or null. Every combination is worded once, and rows share the wording."""
    remarks = [remark for remark in remarks if remark.rows.any()]
    if not remarks:
        return _repeated(None, pl.String, height)
    combination = np.zeros(height, np.intp)
    for count, remark in enumerate(remarks):
        if count and count % 8 == 0:
            combination = np.unique(combination, return_inverse=True)[1]
        combination += combination + remark.rows
    present = np.bincount(combination) > 0
    example = np.empty(len(present), np.intp)
    example[combination] = np.arange(height)
    applies: Rows = np.column_stack([remark.rows[example[present]] for remark in remarks])
    texts = np.array([remark.text for remark in remarks], object)
    wordings = pl.Series([separator.join(texts[row]) or None for row in applies], dtype=pl.String)
    return wordings.gather((present.cumsum() - 1)[combination])


def _repeated(value: str | None, dtype: type[pl.DataType], height: int) -> pl.Series:
    return pl.Series([value], dtype=dtype).new_from_index(0, height)
