"""`dementia-risk validate`"""

from pathlib import Path

import click

from dementia_risk.model.catalog import open_model
from dementia_training.commands.options import jobs_option, output_option, recipe_option, source_option
from dementia_training.commands.printing import echo_result
from dementia_training.recipe import read_recipe
from dementia_training.runs import validate as validating


@click.command()
@click.argument("model")
@source_option(required=True)
@recipe_option
@output_option
@jobs_option
def validate(model: str, data: str, recipe: Path, output: Path) -> None:
    """Test MODEL, a bundled id or a model folder, on a new cohort, and write the report."""
    trained = validating.validate(open_model(model), read_recipe(recipe), data, output)
    echo_result(trained)
