"""`dementia-risk validate`"""

from pathlib import Path

import click

from dementia_risk.errors import SettingsError
from dementia_risk.model.catalog import open_model
from dementia_training.cohort.exclusions import describe_flow
from dementia_training.commands.cohort_data import (
    ChartOptions,
    at_horizon,
    chart_options,
    cohort_data,
    recipe_of_model,
)
from dementia_training.commands.options import (
    horizon_option,
    jobs_option,
    output_option,
    predictions_option,
    recipe_option,
    source_option,
)
from dementia_training.commands.printing import echo_ranking, echo_result
from dementia_training.recipe import read_recipe
from dementia_training.runs import validate as validating
from dementia_training.runs.interim import check_early, needs_early_check
from dementia_training.runs.validate_column import validate_column


@click.command()
@click.argument("model", required=False)
@click.option("--column", help="In place of MODEL: the table's column of predictions made elsewhere.")
@source_option(required=True)
@recipe_option
@chart_options
@horizon_option
@output_option
@predictions_option
@click.option(
    "--attach",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write a new version of MODEL to this folder. It predicts the same, and cites this validation.",
)
@jobs_option
def validate(
    model: str | None,
    column: str | None,
    data: str,
    recipe: Path | None,
    charts: ChartOptions,
    horizon_years: float | None,
    output: Path,
    predictions: Path | None,
    attach: Path | None,
) -> None:
    """Test MODEL, a bundled id or a model folder, on a new cohort, and write the report."""
    if column is not None:
        if model or attach or charts.index_date or not recipe:
            raise SettingsError(
                "--column tests predictions that a table already holds. Give it --recipe for the outcome, "
                "and no MODEL, --attach or --index-date."
            )
        stated = at_horizon(read_recipe(recipe), horizon_years)
        echo_result(validate_column(column, stated, data, output), predictions)
        return
    if model is None:
        raise click.UsageError("Name a MODEL, or a column of predictions with --column.")
    opened = open_model(model)
    stated = read_recipe(recipe) if recipe else recipe_of_model(opened.manifest, data)
    source, stated = cohort_data(data, charts, at_horizon(stated, horizon_years))
    if needs_early_check(opened.manifest, horizon_years):
        if attach or predictions:
            raise SettingsError(
                f"{opened.manifest.id} gives no risk at this interim horizon, so there is nothing "
                "to attach or save. Leave out --attach and --predictions."
            )
        comparison, folder = check_early(opened, stated, source, output)
        click.echo(describe_flow(list(comparison.flow)))
        echo_ranking([comparison.ranking], comparison.verdict, folder)
        return
    trained = validating.validate(opened, stated, source, output, attach=attach)
    echo_result(trained, predictions)
    if attach and (manifest := trained.run.manifest):
        click.echo(f"Model: {manifest.id} {manifest.version} in {trained.folder}")
