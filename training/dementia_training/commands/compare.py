"""`dementia-risk compare`"""

import sys
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Table

from dementia_risk.model.manifest import REPORT_FILE
from dementia_training.cohort.exclusions import describe_flow
from dementia_training.commands.options import RECIPE_FILE, data_option, jobs_option, output_option
from dementia_training.recipe import read_recipe
from dementia_training.runs import compare as comparing
from dementia_training.runs.compare_modalities import compare_modalities, has_grid


@click.command()
@click.argument("entries", nargs=-1, required=True)
@data_option
@click.option(
    "--recipe", type=RECIPE_FILE, help="Names the outcome, columns and folds.  [default: the first recipe]"
)
@click.option("--baseline", help="The clinical recipe or model to beat.  [default: age and sex]")
@click.option("--each-learner", is_flag=True, help="Enter each of a recipe's listed learners on its own.")
@output_option
@jobs_option
def compare(
    entries: tuple[str, ...],
    data: Path,
    recipe: Path | None,
    baseline: str | None,
    each_learner: bool,
    output: Path,
) -> None:
    """Rank ENTRIES on the same people and folds. Each is a recipe file, a model folder or a bundled id.

    One recipe with `stages` or several `modalities` is compared with itself, in each of their combinations.
    """
    study = read_recipe(recipe) if recipe else None
    is_alone = len(entries) == 1 and not (study or baseline or each_learner) and Path(entries[0]).is_file()
    if is_alone and has_grid(own := read_recipe(Path(entries[0]))):
        grid, folder = compare_modalities(own, data, output)
        tables = [*grid.tables(in_diagnosis=False), *grid.tables(in_diagnosis=True)]
        verdict = grid.verdict
    else:
        comparison, folder = comparing.compare(
            entries, data, output, study=study, baseline=baseline, each_learner=each_learner
        )
        click.echo(describe_flow(list(comparison.flow)))
        tables, verdict = [comparison.ranking], comparison.verdict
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
