"""Scores a polars or pandas frame that is already in memory."""

from typing import Any

import numpy as np
import polars as pl

from dementia_risk.assessment.answers import Answers
from dementia_risk.batch.table_match import Matching, day_for_table, rules_for_table
from dementia_risk.batch.table_population import RowReader
from dementia_risk.model.model import Model
from dementia_risk.model.table_ids import SeenIds
from dementia_risk.model.table_map import ColumnMap
from dementia_risk.outputs.scored_table import scored_table
from dementia_risk.records.tables.layout import name_columns


def score_frame(model: Model, frame: Any, mapped: ColumnMap | None = None, as_of: str | None = None) -> Any:
    """Score a polars or pandas frame. Its id comes first, if it has one, and a pandas index is kept."""
    if isinstance(frame, pl.LazyFrame):
        return score_frame(model, frame.collect(), mapped, as_of).lazy()
    is_polars = isinstance(frame, pl.DataFrame)
    if not is_polars and not hasattr(frame, "iloc"):
        raise TypeError(f"score_table takes a polars or pandas DataFrame, not {type(frame).__name__}.")
    rules_for_table([model.checks], mapped or {})
    cells = frame if is_polars else _from_pandas(frame)
    matching = Matching(cells, [model.checks], mapped or {}, day_for_table(as_of))
    id_header = matching.id_header
    ids = pl.Series() if id_header is None else cells[id_header]
    is_repeated = None if id_header is None or ids.dtype == pl.Object else SeenIds().add(ids)
    batch = RowReader.of(matching).batch(ids, cells, is_repeated)
    scored = scored_table(Answers(model, batch.checked(model.checks)))
    if is_polars:
        return scored if id_header is None else scored.insert_column(0, batch.ids)
    import pandas as pd

    own_ids = {} if id_header is None else {"id": frame.iloc[:, cells.columns.index(id_header)].array}
    return pd.DataFrame(own_ids | {column.name: column.to_numpy() for column in scored}, index=frame.index)


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Converted here because polars needs pyarrow for it, and refuses a column of mixed types."""
    columns: dict[str, pl.Series] = {}
    for header, (_, column) in zip(name_columns(list(map(str, frame.columns))), frame.items(), strict=True):
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            columns[header] = pl.Series(column.to_numpy(), nan_to_null=True)
        else:
            texts = column.astype("string").to_numpy(object, na_value=None)
            columns[header] = pl.Series(texts.tolist(), dtype=pl.String)
    return pl.DataFrame(columns, height=len(frame))
