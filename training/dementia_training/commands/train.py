"""`dementia-risk train`"""

from functools import partial
from pathlib import Path

import click
import joblib

from dementia_risk.model.manifest import REPORT_FILE
from dementia_training import training
from dementia_training.cohort.exclusions import describe_flow
from dementia_training.errors import ExportRefusedError
from dementia_training.recipe import read_recipe
from dementia_training.report import Run
from dementia_training.report.evidence import Evidence
from dementia_training.report.verdict import verdict

_HEADLINES = ("auc", "brier", "calibration_slope", "pearson", "concordance", "interval_coverage")

source_option = partial(
    click.option,
    "--data",
    metavar="PATH",
    help="The cohort's table; or OMOP tables as a folder, a zip or a postgresql:// URL.",
)
output_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=joblib.cpu_count,
    envvar="DEMENTIA_RISK_JOBS",
    help="Folds to run at once.  [default: every core]",
)


@click.command()
@click.argument("recipe", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@source_option()
@output_option
@click.option("--study", is_flag=True, help="Evaluate without the export gates, and write no graph.")
@jobs_option
def train(recipe: Path, data: str | None, output: Path, study: bool, jobs: int) -> None:
    """Validate RECIPE on the data, and write the model folder with its report."""
    with joblib.parallel_config(n_jobs=jobs):
        run, folder = training.train(read_recipe(recipe), data, output, study=study)
    echo_result(run, folder)
    if run.refusals:
        raise ExportRefusedError("\n".join(["Export refused.", *run.refusals]))
    if run.manifest:
        click.echo(f"Model: {run.manifest.id} {run.manifest.version} ({run.manifest.method}) in {folder}")


def echo_result(run: Run, folder: Path) -> None:
    echo_figures(run)
    conclusion = verdict(Evidence(run))
    for state, topic, text in conclusion.findings:
        if state == "failed" and text not in run.refusals:
            click.echo(f"{topic}: {text}")
    click.echo(f"Verdict: {conclusion.headline}")
    click.echo(f"Report: {folder / REPORT_FILE}")


def echo_figures(run: Run) -> None:
    if run.flow:
        click.echo(describe_flow(list(run.flow)))
    for name, figure in run.evaluation.metrics.items() if run.evaluation else ():
        if name in _HEADLINES:
            interval = "" if figure.low is None else f" (95% interval {figure.low:.3f} to {figure.high:.3f})"
            click.echo(f"{name}: {figure.value:.3f}{interval}")
    for caution in run.cautions:
        click.echo(f"Caution: {caution}", err=True)
