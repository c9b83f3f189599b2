"""Who each row is and when they entered, for saved predictions and for calibration by period."""

from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.errors import DataError
from dementia_risk.model.table_ids import find_id
from dementia_training.cohort.columns import Columns
from dementia_training.recipe import Recipe

_ENTRIES = ("index", "entry", "baseline", "enrolment", "enrollment", "recruitment", "inclusion")
ENTRY_COLUMNS = [
    name
    for entry in _ENTRIES
    for unit in ("date", "year")
    for name in (f"{entry} {unit}", f"{unit} of {entry}")
]
_ISO_DATE = r"^((?:19|20)\d\d-\d\d-\d\d)"
# A year alone, or the end of a date whose day and month may be in either order.
_YEAR = r"^(?:\d\d?[/. -]\w+[/. -])?((?:19|20)\d\d)(?:\.0)?(?: .*)?$"


def read_ids(frame: pl.DataFrame, person: str | None) -> NDArray[np.str_] | None:
    """The recipe's `person`, or else the column that plainly holds ids. None if there is neither."""
    try:
        name = person or find_id(frame.columns, {})
    except DataError:
        return None
    return Columns(frame, [name]).labels(name) if name else None


def read_entry_dates(frame: pl.DataFrame, recipe: Recipe, index_date: date | None) -> NDArray[np.str_] | None:
    """Each row's date or year of entry, from the first column that holds nothing else. None if none does.

    A cohort from charts has an `index_date`, which everyone shares.
    """
    if index_date:
        return np.full(len(frame), index_date.isoformat())
    split_by = recipe.validation.column if recipe.validation.method == "by-date" else None
    names = [*filter(None, (recipe.outcome.start, recipe.outcome.visit, split_by)), *ENTRY_COLUMNS]
    columns = Columns(frame, names)
    for name in filter(columns.headers.__contains__, names):
        labels = pl.Series(columns.labels(name))
        dates = labels.str.extract(_ISO_DATE).fill_null(labels.str.extract(_YEAR))
        if dates.count() and dates.count() == (labels != "").sum():
            return dates.fill_null("").to_numpy().astype(str)
    return None
