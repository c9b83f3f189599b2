"""The options that the training commands share."""

from functools import partial
from pathlib import Path

import click
import joblib

RECIPE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

recipe_option = click.option(
    "--recipe", type=RECIPE_FILE, help="Names a table's outcome and columns. Charts need none."
)
source_option = partial(
    click.option,
    "--data",
    metavar="PATH",
    help="The cohort's table; or charts, as OMOP tables, a postgresql:// URL or a FHIR export.",
)
horizon_option = click.option(
    "--horizon-years",
    type=click.FloatRange(0, 100, min_open=True),
    help="Judge by the outcomes within so many years, as an interim check.  [default: the outcome's own]",
)
output_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.",
)
predictions_option = click.option(
    "--predictions",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save each tested person's id, prediction and outcome to this CSV or Parquet file.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=joblib.cpu_count,
    envvar="DEMENTIA_RISK_JOBS",
    # The setting lasts until the command ends, so the command itself need not be told of it.
    callback=lambda context, _, jobs: context.with_resource(joblib.parallel_config(n_jobs=jobs)),
    expose_value=False,
    help="Folds to run at once.  [default: every core]",
)
