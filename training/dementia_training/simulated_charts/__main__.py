"""`python -m dementia_training.simulated_charts`"""

from pathlib import Path

import click

from dementia_training.simulated_charts.fhir import write_fhir
from dementia_training.simulated_charts.omop import write_omop
from dementia_training.simulated_charts.people import (
    INDEX_DATE,
    LAST_DAY,
    simulate,
    true_observed_over_expected,
)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("people", type=click.IntRange(min=100), default=10_000)
@click.option("--fhir", is_flag=True, help="Write the same people as a Bulk FHIR export, and not as OMOP.")
@click.option("--seed", default=1, show_default=True, help="Another seed gives other people.")
def main(folder: Path, people: int, fhir: bool, seed: int) -> None:
    """Write the charts of simulated PEOPLE, 10,000 by default, into a new FOLDER."""
    if folder.exists() and any(folder.iterdir()):
        raise click.ClickException(f"{folder} already holds files, which may be real charts. Name a new one.")
    simulated = simulate(people, seed)
    write = write_fhir if fhir else write_omop
    write(simulated, folder)
    click.echo(f"Wrote {people:,} simulated people to {folder}, followed until {LAST_DAY}.")
    ratio = true_observed_over_expected(simulated)
    click.echo(f"From {INDEX_DATE}, the true observed / expected of thin is {ratio:.3f}.")


if __name__ == "__main__":
    main()
