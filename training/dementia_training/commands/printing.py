"""What `train`, `validate` and `recalibrate` print about a run."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table

from dementia_risk.model.manifest import MANIFEST_FILE, REPORT_FILE
from dementia_training.cohort.exclusions import describe_flow
from dementia_training.errors import ExportRefusedError
from dementia_training.evaluation.horizons import in_years
from dementia_training.report import Run
from dementia_training.report.follow_up import follow_up_of
from dementia_training.report.page import Table as ReportTable
from dementia_training.report.verdict import Verdict
from dementia_training.runs.saved_predictions import save_predictions
from dementia_training.runs.steps import Trained

_HEADLINES = (
    "auc",
    "brier",
    "calibration_slope",
    "observed_expected",
    "pearson",
    "concordance",
    "interval_coverage",
)


def echo_result(trained: Trained, predictions: Path | None = None) -> None:
    """Print the run, and save any `predictions`. A refused export ends the command here, after both."""
    run, folder, conclusion = trained
    _echo_figures(run)
    for state, topic, text in conclusion.findings:
        if state == "failed" and text not in run.refusals:
            click.echo(f"{topic}: {text}")
    click.echo(f"Verdict: {conclusion.headline}")
    click.echo(f"Report: {folder / REPORT_FILE}")
    if predictions:
        _save(run, predictions)
    if run.refusals:
        raise ExportRefusedError("\n".join(["Export refused.", *run.refusals]))


def echo_ranking(tables: Sequence[ReportTable], verdict: Verdict, folder: Path) -> None:
    """Print a comparison's tables and findings, and name its report."""
    # Wide enough that a log or pipe gets whole rows.
    console = Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 200)
    for title, columns, rows, _ in tables:
        table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE)
        for row in rows:
            table.add_row(*map(str, row))
        console.print(table)
    for finding in verdict.findings:
        click.echo(f"{finding.topic}: {finding.text}")
    click.echo(f"Verdict: {verdict.headline}")
    click.echo(f"Report: {folder / REPORT_FILE}")


def _save(run: Run, path: Path) -> None:
    save_predictions(run, path)
    click.echo(f"Predictions: {path}")
    if (path.parent / MANIFEST_FILE).exists():
        click.echo(f"Caution: {path} describes single patients. Move it before sharing the folder.", err=True)


def _echo_outcomes(run: Run) -> None:
    if run.cohort is None:
        return
    for code, meaning, people in run.cohort.status_codes:
        click.echo(
            f"Status {code} was taken for {meaning}: {people:,} {'person' if people == 1 else 'people'}."
        )
    if counts := follow_up_of(run.cohort):
        deaths = "" if counts.deaths is None else f"{counts.deaths:,} died without it, "
        click.echo(
            f"By {in_years(counts.horizon_years)}, of {run.cohort.count_people(run.cohort.rows):,} people, "
            f"{counts.events:,} had the outcome, {deaths}and {counts.censored:,} were censored. "
            f"Median follow-up: {in_years(counts.median_years)}."
        )


def _echo_figures(run: Run) -> None:
    if run.flow:
        click.echo(describe_flow(list(run.flow)))
    _echo_outcomes(run)
    for name, figure in run.evaluation.metrics.items() if run.evaluation else ():
        if name in _HEADLINES:
            interval = "" if figure.low is None else f" (95% interval {figure.low:.3f} to {figure.high:.3f})"
            click.echo(f"{name}: {figure.value:.3f}{interval}")
    for caution in run.cautions:
        click.echo(f"Caution: {caution}", err=True)
