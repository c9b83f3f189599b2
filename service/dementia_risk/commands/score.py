"""`dementia-risk score`"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from dementia_risk.batch.chart_scoring import ChartScoring
from dementia_risk.batch.column_map import column_map
from dementia_risk.batch.screening import RISK_ASSESSMENTS, Batch, open_distinct, output_format, screen
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.batch.tally import Tally, commonest
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.model.scoring import Model
from dementia_risk.model.table_scoring import RESULTS_PER_CHUNK
from dementia_risk.outputs.whole_file import whole_file
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.populations import ChartPopulation, open_population

_FILE_TO_WRITE = click.Path(dir_okay=False, path_type=Path)
_SCORED_ROWS_PER_BATCH = 50_000
# Each holds a run of the graph in memory.
_MOST_THREADS = 8
_PATIENTS_PER_LOG_LINE = 500_000


@click.command()
@click.argument("model_names", metavar="MODEL[,MODEL]")
@click.argument("source", metavar="INPUT")
@click.option(
    "-o",
    "--output",
    required=True,
    type=_FILE_TO_WRITE,
    help="Ends in .csv, .tsv, .parquet, .xlsx, .jsonl, or .ndjson for FHIR RiskAssessments; .gz may follow.",
)
@click.option(
    "--summary", type=_FILE_TO_WRITE, help="An HTML page that compares the population with the model's."
)
@click.option(
    "--as-of", help="For FHIR and OMOP: a date (default today), or `last` for each patient's latest."
)
@click.option("--complete", is_flag=True, help="For FHIR: each chart is whole, so what it lacks is absent.")
@click.option("--column", "pairs", multiple=True, metavar="INPUT=COLUMN", help="The column of an input.")
@click.option(
    "--columns",
    "map_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A YAML or JSON file of inputs, their columns and their codes.",
)
@click.option("--id", "id_header", metavar="COLUMN", help="The column that identifies a patient.")
@click.option("--sheet", help="The sheet to read, if a workbook has several tables.")
def score(
    model_names: str,
    source: str,
    output: Path,
    summary: Path | None,
    as_of: str | None,
    complete: bool,
    pairs: tuple[str, ...],
    map_file: Path | None,
    id_header: str | None,
    sheet: str | None,
) -> None:
    """Score every patient in INPUT with each MODEL (a bundled id or a model folder).

    INPUT is a table (CSV, TSV, Excel, Parquet, JSON Lines), a folder of FHIR bundles, a Bulk FHIR export,
    or OMOP tables as a folder or a postgresql:// URL.
    """
    ending, _ = output_format(output)
    models = _open_models(model_names)
    _protect(
        [*[Path(source)] * ("://" not in source), *filter(None, [map_file])],
        [output, *filter(None, [summary])],
    )
    mapped = column_map(map_file, [*pairs, *([f"id={id_header}"] if id_header else [])])
    population: ChartPopulation | TablePopulation
    batches: Iterable[Batch]
    if charts := open_population(source, parse_as_of(as_of), complete=complete):
        if mapped or sheet:
            raise click.UsageError(
                f"--column, --columns, --id and --sheet are for tables, not {charts.description}."
            )
        population, batches = charts, map(ChartScoring, charts.batches(keep_codes=needs_codes(models)))
    elif as_of:
        raise click.UsageError("--as-of is for FHIR and OMOP. A table's inputs are scored as they stand.")
    else:
        population = TablePopulation(source, models, mapped, sheet)
        batches = population.batches(
            RESULTS_PER_CHUNK if ending == RISK_ASSESSMENTS else _SCORED_ROWS_PER_BATCH // len(models)
        )
    tallies = [Tally(model, compare=summary is not None) for model in models]
    with ExitStack() as stack:
        # Opened first, so that a mistyped folder is found before a long run and not after it.
        page = stack.enter_context(whole_file(summary)) if summary else None
        pool = stack.enter_context(ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)))
        for model in models:
            model.graph.pool = pool
        with _progress() as advance:
            screen(batches, tallies, output, advance)
        if page:
            from dementia_risk.batch.summary_page import summary_page

            page.write(summary_page(tallies, population.notes).encode())
    lines = [line for tally in tallies for line in tally.lines()] + population.notes
    if population.unmapped:
        lines += ["Commonest unmapped codes:", *commonest(population.unmapped)]
    click.echo("\n".join([*lines, f"Wrote {output}" + (f" and {summary}" if summary else "")]))
    if not any(tally.statuses["scored"] for tally in tallies):
        raise click.ClickException(f"Nobody was scored. {output} gives the reason for each patient.")


def _open_models(names: str) -> list[Model]:
    parts = [names] if Path(names).is_dir() else [name.strip() for name in names.split(",")]
    return open_distinct(parts)


def _protect(read: list[Path], written: list[Path]) -> None:
    for position, target in enumerate(written):
        for other in [*read, *written[:position]]:
            is_same = target.resolve() == other.resolve() or (
                other.exists() and target.exists() and target.samefile(other)
            )
            if is_same:
                raise click.ClickException(f"Writing {target} would overwrite {other}. Choose another name.")
            if other.resolve() in target.resolve().parents:
                raise click.ClickException(
                    f"{target} lies among the charts, and could replace one. Write it elsewhere."
                )


@contextmanager
def _progress() -> Iterator[Callable[[int], None]]:
    """A running count: on one line of a terminal, or now and then in a log."""
    done = 0

    def advance(patients: int) -> None:
        nonlocal done
        done += patients
        if sys.stderr.isatty():
            click.echo(f"\r{done:,} patients done", err=True, nl=False)
        elif done == patients or done % _PATIENTS_PER_LOG_LINE < patients:
            click.echo(f"{done:,} patients done", err=True)

    try:
        yield advance
    finally:
        if done and sys.stderr.isatty():
            click.echo(err=True)
