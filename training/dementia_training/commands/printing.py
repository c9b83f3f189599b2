"""What `train`, `validate` and `recalibrate` print about a run."""

import click

from dementia_risk.model.manifest import REPORT_FILE
from dementia_training.cohort.exclusions import describe_flow
from dementia_training.errors import ExportRefusedError
from dementia_training.report import Run
from dementia_training.runs.steps import Trained

_HEADLINES = ("auc", "brier", "calibration_slope", "pearson", "concordance", "interval_coverage")


def echo_result(trained: Trained) -> None:
    """A refused export ends the command here, once its report has been named."""
    run, folder, conclusion = trained
    _echo_figures(run)
    for state, topic, text in conclusion.findings:
        if state == "failed" and text not in run.refusals:
            click.echo(f"{topic}: {text}")
    click.echo(f"Verdict: {conclusion.headline}")
    click.echo(f"Report: {folder / REPORT_FILE}")
    if run.refusals:
        raise ExportRefusedError("\n".join(["Export refused.", *run.refusals]))


def _echo_figures(run: Run) -> None:
    if run.flow:
        click.echo(describe_flow(list(run.flow)))
    for name, figure in run.evaluation.metrics.items() if run.evaluation else ():
        if name in _HEADLINES:
            interval = "" if figure.low is None else f" (95% interval {figure.low:.3f} to {figure.high:.3f})"
            click.echo(f"{name}: {figure.value:.3f}{interval}")
    for caution in run.cautions:
        click.echo(f"Caution: {caution}", err=True)
