"""Scores and assesses on Spark, classic or Connect. Executors run the same code as the commands."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

try:
    import pyarrow  # noqa: F401  (pyspark does not require it, but the work on executors does)
    from pyspark.sql import DataFrame
except ImportError as error:
    raise ImportError('Scoring on Spark needs the `spark` extra: pip install ".[spark]"') from error

from dementia_risk.assessment.assessment import Assessments, every_check
from dementia_risk.batch.screening import Batch, answers_for, scored_rows
from dementia_risk.batch.spark_job import Job
from dementia_risk.batch.spark_omop import run_on_omop
from dementia_risk.batch.spark_table import run_on_table
from dementia_risk.batch.table_match import day_for_table
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.errors import DataError
from dementia_risk.model.catalog import ModelName, open_models, open_named, suited_to_tables
from dementia_risk.model.model import Model
from dementia_risk.model.table_map import ColumnMap
from dementia_risk.outputs.assessed_table import assessed_table
from dementia_risk.outputs.scored_table import scored_schema
from dementia_risk.records.chart_inputs import needs_codes


def score(
    models: ModelName | Sequence[ModelName],
    data: DataFrame | Mapping[str, DataFrame],
    *,
    columns: ColumnMap | None = None,
    as_of: str | None = None,
) -> DataFrame:
    """Scores a DataFrame of patients, or OMOP tables by name, into the rows of `dementia-risk score`.

    The driver opens the models and reads the site's settings and code sets. Executors need only the package.
    """
    opened = _open(models)
    if isinstance(data, Mapping):
        job = Job(opened, _scored, {**scored_schema(opened), "assumed_absent": pl.String})
        return run_on_omop(job, data, parse_as_of(as_of), keep_codes=needs_codes(opened))
    job = Job(opened, _scored, scored_schema(opened))
    return run_on_table(job, data, [model.checks for model in opened], columns or {}, day_for_table(as_of))


def assess(
    data: DataFrame | Mapping[str, DataFrame],
    *,
    models: ModelName | Sequence[ModelName] | None = None,
    columns: ColumnMap | None = None,
    as_of: str | None = None,
) -> DataFrame:
    """Assesses a DataFrame of patients, or OMOP tables by name, into the rows of `dementia-risk assess`.

    Without `models`, it uses those in the folder that DEMENTIA_RISK_MODELS names, or else the bundled ones.
    """
    opened = _models_of_the_site(for_table=not isinstance(data, Mapping)) if models is None else _open(models)
    job = Job(opened, _assessed, assessed_table(pl.Series("id"), []).drop("id").schema)
    if isinstance(data, Mapping):
        return run_on_omop(job, data, parse_as_of(as_of), keep_codes=needs_codes(opened))
    return run_on_table(job, data, every_check(opened), columns or {}, day_for_table(as_of))


def _open(names: ModelName | Sequence[ModelName]) -> list[Model]:
    models = open_named([names] if isinstance(names, str | os.PathLike) else names)
    if not models:
        raise DataError('The list of models is empty. Name at least one, such as "thin".')
    return models


def _models_of_the_site(*, for_table: bool) -> list[Model]:
    folder = os.environ.get("DEMENTIA_RISK_MODELS")
    models = list(open_models(Path(folder) if folder else None).values())
    return suited_to_tables(models) if for_table else models


def _scored(models: Sequence[Model], batch: Batch) -> pl.DataFrame:
    return scored_rows(models, batch, answers_for(models, batch))


def _assessed(models: Sequence[Model], batch: Batch) -> pl.DataFrame:
    return assessed_table(pl.Series("id", batch.ids), Assessments(models, batch.checked).summaries())
