"""`dementia-risk validate`"""

from pathlib import Path

import click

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
    recipe_option,
    source_option,
)
from dementia_training.commands.printing import echo_ranking, echo_result
from dementia_training.recipe import read_recipe
from dementia_training.runs import validate as validating
from dementia_training.runs.interim import check_early, needs_early_check


@click.command()
@click.argument("model")
@source_option(required=True)
@recipe_option
@chart_options
@horizon_option
@output_option
@jobs_option
def validate(
    model: str,
    data: str,
    recipe: Path | None,
    charts: ChartOptions,
    horizon_years: float | None,
    output: Path,
) -> None:
    """Test MODEL, a bundled id or a model folder, on a new cohort, and write the report."""
    opened = open_model(model)
    stated = read_recipe(recipe) if recipe else recipe_of_model(opened.manifest, data)
    source, stated = cohort_data(data, charts, at_horizon(stated, horizon_years))
    if needs_early_check(opened.manifest, horizon_years):
        comparison, folder = check_early(opened, stated, source, output)
        click.echo(describe_flow(list(comparison.flow)))
        echo_ranking([comparison.ranking], comparison.verdict, folder)
        return
    trained = validating.validate(opened, stated, source, output)
    echo_result(trained)
