"""`dementia-risk score`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from dementia_risk.batch.model_counts import ModelCounts
from dementia_risk.batch.screening import score_into
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.commands.population import (
    FILE_TO_WRITE,
    Run,
    notes_on,
    notes_on_lacking,
    open_listed,
    population_options,
)
from dementia_risk.outputs.whole_file import whole_file


@click.command()
@click.argument("model_names", metavar="MODEL[,MODEL]")
@population_options
@click.option(
    "--summary", type=FILE_TO_WRITE, help="An HTML page that compares the population with the model's."
)
def score(model_names: str, summary: Path | None, **options: Any) -> None:
    """Score every patient in INPUT with each MODEL (a bundled id or a model folder).

    INPUT is a table (CSV, TSV, Excel, Parquet, JSON Lines), a folder of FHIR bundles, a Bulk FHIR export,
    or OMOP tables as a folder or a postgresql:// URL.
    """
    run = Run(**options)
    run.check_outputs(*filter(None, [summary]))
    models = open_listed(model_names)
    wanted = [model.checks for model in models]
    population = run.open_charts(wanted) or run.open_table(wanted)
    if isinstance(population, TablePopulation):
        population.notes += [note for model in models for note in notes_on_lacking(population, model)]
    counts = [ModelCounts(model, compare=summary is not None) for model in models]
    # The page is opened first, so that a mistyped folder is found before a long run and not after it.
    with whole_file(summary) if summary else nullcontext() as page:
        with run.batches(population, models) as batches:
            score_into(run.output, batches, counts)
        if page:
            from dementia_risk.batch.summary_page import summary_page

            page.write(summary_page(counts, population.notes).encode())
    lines = [line for each in counts for line in each.lines()] + notes_on(population)
    click.echo("\n".join([*lines, f"Wrote {run.output}" + (f" and {summary}" if summary else "")]))
    if not any(each.statuses["scored"] for each in counts):
        raise click.ClickException(f"Nobody was scored. {run.output} gives the reason for each patient.")
