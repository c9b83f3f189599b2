"""`dementia-risk train`"""

from pathlib import Path

import click

from dementia_training import training
from dementia_training.commands.cohort_data import (
    ChartOptions,
    chart_options,
    cohort_data,
)
from dementia_training.commands.options import (
    RECIPE_FILE,
    jobs_option,
    output_option,
    predictions_option,
    source_option,
)
from dementia_training.commands.printing import echo_result
from dementia_training.recipe import read_recipe


@click.command()
@click.argument("recipe", type=RECIPE_FILE)
@source_option()
@chart_options
@output_option
@predictions_option
@click.option("--study", is_flag=True, help="Evaluate without the export gates, and write no graph.")
@jobs_option
def train(
    recipe: Path, data: str | None, charts: ChartOptions, output: Path, predictions: Path | None, study: bool
) -> None:
    """Validate RECIPE on the data, and write the model folder with its report."""
    source, stated = None, read_recipe(recipe)
    if data is not None:
        source, stated = cohort_data(data, charts, stated)
    trained = training.train(stated, source, output, study=study)
    echo_result(trained, predictions)
    if manifest := trained.run.manifest:
        click.echo(f"Model: {manifest.id} {manifest.version} ({manifest.method}) in {trained.folder}")
