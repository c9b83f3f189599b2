"""Saves a run's held-out predictions. Unlike a report, the file describes single patients."""

from pathlib import Path

import numpy as np
import polars as pl

from dementia_risk.errors import DataError
from dementia_training.report import Run


def predictions_table(run: Run) -> pl.DataFrame:
    """One row for each row that was tested. docs/validation.md lists the columns."""
    predictions, cohort = run.predictions, run.cohort
    if predictions is None or cohort is None:
        raise DataError(f"--predictions: this run of {run.id} has no held-out predictions. Leave it out.")
    rows = run.tested_rows
    columns: dict[str, np.ndarray] = {}
    if cohort.ids is not None:
        columns["id"] = cohort.ids[rows]
    if cohort.table_rows is not None:
        columns["row"] = cohort.table_rows[rows] + 1
    columns["predicted"] = predictions.predicted.mean(axis=0)
    columns["observed"] = np.where(predictions.weight > 0, predictions.observed, np.nan)
    columns["weight"] = predictions.weight
    if cohort.follow_up:
        columns["years"] = cohort.follow_up.years[rows]
    if len(predictions.predicted) > 1:
        columns |= {f"predicted_{repeat}": each for repeat, each in enumerate(predictions.predicted, 1)}
    return pl.DataFrame(columns, nan_to_null=True)


def save_predictions(run: Run, path: Path) -> None:
    """Write `predictions_table` as Parquet if the name ends so, and otherwise as CSV."""
    table = predictions_table(run)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            if path.suffix.lower() == ".parquet":
                table.write_parquet(file)
            else:
                table.write_csv(file)
    except OSError as error:
        raise DataError(
            f"--predictions: cannot write {path}: {error.strerror}. Choose another file."
        ) from error
