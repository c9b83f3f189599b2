"""`dementia-risk extract`"""

import importlib
from datetime import datetime
from pathlib import Path

import click

from dementia_risk.batch.screening import RISK_ASSESSMENTS, opened_output, output_format
from dementia_risk.commands.population import FILE_TO_WRITE, complete_option, protect, side_table_option
from dementia_risk.model.catalog import open_model
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.outputs.table_files import WRITERS
from dementia_risk.records.cohort import Design, Extracted, extract_cohort
from dementia_risk.records.cohort.design import MOST_DAYS
from dementia_risk.records.cohort.extraction import flow_lines
from dementia_risk.records.cohort.follow_up import CENSORED, DEATH, DEMENTIA

_DAYS = click.IntRange(0, MOST_DAYS)


@click.command()
@click.argument("model", metavar="MODEL")
@click.argument("source", metavar="INPUT")
@click.option(
    "--index-date",
    required=True,
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Inputs are read as of the day before, and people are followed from this day.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=FILE_TO_WRITE,
    help="Ends in .csv, .tsv, .parquet, .xlsx or .jsonl; .gz may follow.",
)
@click.option(
    "--observed-days",
    type=_DAYS,
    default=Design.observed_days,
    show_default=True,
    help="The days of history that a person needs.",
)
@click.option(
    "--gap-days",
    type=_DAYS,
    default=Design.gap_days,
    show_default=True,
    help="Leave out those diagnosed within so many days, as diagnoses already under way.",
)
@click.option("--ages", type=(int, int), metavar="YOUNGEST OLDEST", help="Keep only people of these ages.")
@click.option("--keep-signs", is_flag=True, help="Keep people with signs of cognitive impairment.")
@complete_option
@side_table_option
def extract(
    model: str,
    source: str,
    index_date: datetime,
    output: Path,
    observed_days: int,
    gap_days: int,
    ages: tuple[int, int] | None,
    keep_signs: bool,
    complete: bool,
    side_table: Path | None,
) -> None:
    """Write a cohort from the charts in INPUT: each person's inputs for MODEL, and what became of them.

    MODEL is a bundled id, a model folder or a recipe. INPUT is OMOP tables as a folder or a postgresql://
    URL, a Bulk FHIR export, or a folder of FHIR bundles. In the output, `years` runs from the index date,
    and `status` is 0 for censored, 1 for dementia and 2 for death.
    """
    if output_format(output)[0] == RISK_ASSESSMENTS:
        raise click.UsageError(f"A cohort is a table, not FHIR. End {output.name} in .{', .'.join(WRITERS)}.")
    protect([source, side_table], [output])
    checks = _checks_of(model)
    design = Design(index_date.date(), observed_days, gap_days, ages, keep_signs)
    # The file is opened first, so that a mistyped folder is found before a long run and not after it.
    with opened_output(output) as (ending, stream):
        cohort = extract_cohort(source, checks, design, complete=complete, side_table=side_table)
        WRITERS[ending]([cohort.frame], stream)
    click.echo("\n".join([*flow_lines(cohort.flow), _outcomes(cohort), *cohort.notes, f"Wrote {output}"]))


def _checks_of(model: str) -> InputChecks:
    """Only a recipe needs the training package, which is therefore imported by name."""
    if not model.lower().endswith((".yaml", ".yml")):
        return open_model(model).checks
    try:
        recipes = importlib.import_module("dementia_training.recipe")
        charts = importlib.import_module("dementia_training.cohort.charts")
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"Reading a recipe needs the `train` extra ({error.name} is not installed). "
            'In the project folder, run: pip install ".[train]"'
        ) from error
    recipe = recipes.read_recipe(Path(model))
    if recipe.omop:
        raise click.ClickException(
            f"{model} is for a sequence model, whose visits no table can hold. Give it to `train`."
        )
    checks: InputChecks = charts.checks_of(recipe)
    return checks


def _outcomes(cohort: Extracted) -> str:
    status = cohort.frame["status"]
    dementia, deaths, censored = ((status == code).sum() for code in (DEMENTIA, DEATH, CENSORED))
    return (
        f"{len(status):>11,}  In the cohort: {dementia:,} diagnosed with dementia, "
        f"{deaths:,} died without it, {censored:,} censored"
    )
