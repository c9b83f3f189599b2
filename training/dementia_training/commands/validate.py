"""`dementia-risk validate`"""

from pathlib import Path

import click
import joblib

from dementia_risk.model.catalog import open_model
from dementia_risk.model.manifest import REPORT_FILE
from dementia_training import validating
from dementia_training.commands.train import echo_figures, jobs_option, output_option
from dementia_training.recipe import read_recipe
from dementia_training.report.evidence import Evidence
from dementia_training.report.verdict import verdict
from dementia_training.training import Trained

RECIPE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
data_option = click.option(
    "--data", required=True, type=click.Path(exists=True, path_type=Path), help="The cohort's table."
)
recipe_option = click.option(
    "--recipe", required=True, type=RECIPE_FILE, help="Names the cohort's outcome and columns."
)


@click.command()
@click.argument("model")
@data_option
@recipe_option
@output_option
@jobs_option
def validate(model: str, data: Path, recipe: Path, output: Path, jobs: int) -> None:
    """Test MODEL, a bundled id or a model folder, on a new cohort, and write the report."""
    with joblib.parallel_config(n_jobs=jobs):
        echo_result(validating.validate(open_model(model), read_recipe(recipe), data, output))


def echo_result(result: Trained) -> None:
    run = result.run
    echo_figures(run)
    conclusion = verdict(Evidence(run))
    for state, topic, text in conclusion.findings:
        if state == "failed" and text not in run.refusals:
            click.echo(f"{topic}: {text}")
    click.echo(f"Verdict: {conclusion.headline}")
    click.echo(f"Report: {result.folder / REPORT_FILE}")
