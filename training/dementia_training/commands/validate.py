"""`dementia-risk validate`"""

from pathlib import Path

import click
import joblib

from dementia_risk.model.catalog import open_model
from dementia_training import validating
from dementia_training.commands.train import echo_result, jobs_option, output_option, source_option
from dementia_training.recipe import read_recipe

RECIPE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
data_option = click.option(
    "--data", required=True, type=click.Path(exists=True, path_type=Path), help="The cohort's table."
)
recipe_option = click.option(
    "--recipe", required=True, type=RECIPE_FILE, help="Names the cohort's outcome and columns."
)


@click.command()
@click.argument("model")
@source_option(required=True)
@recipe_option
@output_option
@jobs_option
def validate(model: str, data: str, recipe: Path, output: Path, jobs: int) -> None:
    """Test MODEL, a bundled id or a model folder, on a new cohort, and write the report."""
    with joblib.parallel_config(n_jobs=jobs):
        run, folder = validating.validate(open_model(model), read_recipe(recipe), data, output)
    echo_result(run, folder)
