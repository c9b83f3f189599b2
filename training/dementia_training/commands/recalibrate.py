"""`dementia-risk recalibrate`"""

from pathlib import Path

import click

from dementia_risk.model.catalog import open_model
from dementia_training.commands.cohort_data import (
    ChartOptions,
    chart_options,
    cohort_data,
    recipe_of_model,
)
from dementia_training.commands.options import (
    jobs_option,
    output_option,
    predictions_option,
    recipe_option,
    source_option,
)
from dementia_training.commands.printing import echo_result
from dementia_training.recipe import read_recipe
from dementia_training.runs import recalibrate as recalibrating


@click.command()
@click.argument("model")
@source_option(required=True)
@recipe_option
@chart_options
@click.option(
    "--level-only", is_flag=True, help="Shift every risk by one amount on the log-odds, and keep the slope."
)
@output_option
@predictions_option
@jobs_option
def recalibrate(
    model: str,
    data: str,
    recipe: Path | None,
    charts: ChartOptions,
    level_only: bool,
    output: Path,
    predictions: Path | None,
) -> None:
    """Fit the probabilities of MODEL, a bundled id or a model folder, to a cohort, as a new version."""
    opened = open_model(model)
    stated = read_recipe(recipe) if recipe else recipe_of_model(opened.manifest, data)
    source, stated = cohort_data(data, charts, stated)
    trained = recalibrating.recalibrate(opened, stated, source, output, level_only=level_only)
    echo_result(trained, predictions)
    if manifest := trained.run.manifest:
        click.echo(f"Model: {manifest.id} {manifest.version} in {trained.folder}")
