"""`dementia-risk rates`"""

from pathlib import Path

import click

from dementia_risk.clinical.signs import CIRCUMSTANCES
from dementia_risk.clinical.vocabulary import vocabulary
from dementia_risk.errors import DataError
from dementia_risk.records.cohort.follow_up import DAYS_PER_YEAR
from dementia_training.cohort.charts import checks_for
from dementia_training.cohort.cohort import Step
from dementia_training.cohort.exclusions import describe_flow
from dementia_training.commands.cohort_data import ChartOptions, chart_options, open_charts
from dementia_training.composition.incidence import count_incidence
from dementia_training.composition.tables import read_incidence
from dementia_training.errors import RecipeError


@click.command()
@click.option("--data", required=True, metavar="PATH", help="OMOP or FHIR charts, or a postgresql:// URL.")
@chart_options
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The CSV file to write.",
)
def rates(data: str, charts: ChartOptions, output: Path) -> None:
    """Count new dementia by age and sex in a site's charts, for `incidence` in a `composed` recipe."""
    if output.suffix.lower() != ".csv":
        raise click.BadParameter("a recipe reads its rates from CSV. End the name in .csv.", param_hint="-o")
    # Incidence is among everyone without dementia. Naming a circumstance as an input keeps those who have it.
    source = open_charts(data, charts._replace(keep_signs=True))
    inputs = [vocabulary()[name] for name in ("age", "sex", *CIRCUMSTANCES)]
    cohort = source.extract(checks_for("rates", inputs))
    click.echo(describe_flow([Step(*step) for step in cohort.flow]))
    for note in cohort.notes:
        click.echo(f"Caution: {note}", err=True)
    table = count_incidence(cohort.frame, source.design.gap_days / DAYS_PER_YEAR)
    try:
        table.write_csv(output)
    except OSError as error:
        raise DataError(f"Cannot write {output}. Choose a folder that exists and is yours.") from error
    for sex, ages, per_1000, cases, person_years in table.rows():
        click.echo(f"{sex} {ages}: {per_1000:g} per 1,000 a year ({cases:,} cases in {person_years:,} years)")
    click.echo(f"Rates: {output}")
    try:
        read_incidence(str(output))
    except RecipeError as error:
        click.echo(f"Caution: `train` will refuse these rates. {error}", err=True)
