"""Scores a polars or pandas frame that is already in memory."""

from typing import Any

import numpy as np
import polars as pl

from dementia_risk.assessment.answers import Answers
from dementia_risk.clinical.headers import ambiguous_columns, header_key
from dementia_risk.model.model import Model
from dementia_risk.model.table_checks import check_table
from dementia_risk.model.table_columns import find_columns, find_id, wanted_headers
from dementia_risk.outputs.scored_table import scored_table


def score_frame(model: Model, frame: Any) -> Any:
    """Score a polars or pandas frame. Its id comes first, if it has one, and a pandas index is kept."""
    if isinstance(frame, pl.LazyFrame):
        return score_frame(model, frame.collect()).lazy()
    is_polars = isinstance(frame, pl.DataFrame)
    if not is_polars and not hasattr(frame, "iloc"):
        raise TypeError(f"score_table takes a polars or pandas DataFrame, not {type(frame).__name__}.")
    rules = model.checks.rules
    cells = frame if is_polars else _from_pandas(frame, wanted_headers(rules, {}))
    scored = scored_table(Answers(model, check_table(model.checks, cells, find_columns(rules, cells, {}))))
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
