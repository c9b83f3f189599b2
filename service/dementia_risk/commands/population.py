"""What `score` and `assess` share: the options that name a population, and the run through it."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from dementia_risk.batch.column_map import column_map
from dementia_risk.batch.model_counts import commonest
from dementia_risk.batch.screening import RESULTS_PER_BATCH, RISK_ASSESSMENTS, Batch, output_format
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.model.catalog import open_named
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.model import Model
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.populations import ChartPopulation, open_population

FILE_TO_WRITE = click.Path(dir_okay=False, path_type=Path)
_ANSWERS_PER_BATCH = 50_000
# Each holds a run of the graph in memory.
_MOST_THREADS = 8
_PATIENTS_PER_LOG_LINE = 500_000

_OPTIONS = [
    click.argument("source", metavar="INPUT"),
    click.option(
        "-o",
        "--output",
        required=True,
        type=FILE_TO_WRITE,
        help="Ends in .csv, .tsv, .parquet, .xlsx, .jsonl, or .ndjson for FHIR; .gz may follow.",
    ),
    click.option(
        "--as-of", help="For FHIR and OMOP: a date (default today), or `last` for each patient's latest."
    ),
    click.option(
        "--complete", is_flag=True, help="For FHIR: each chart is whole, so what it lacks is absent."
    ),
    click.option("--column", "pairs", multiple=True, metavar="INPUT=COLUMN", help="The column of an input."),
    click.option(
        "--columns",
        "map_file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A YAML or JSON file of inputs, their columns and their codes.",
    ),
    click.option("--id", "id_header", metavar="COLUMN", help="The column that identifies a patient."),
    click.option("--sheet", help="The sheet to read, if a workbook has several tables."),
]


def population_options(command: Callable) -> Callable:
    """Gives a command the arguments of `Run`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


class Run(NamedTuple):
    """What the user said of the population to read and the file to write."""

    source: str
    output: Path
    as_of: str | None
    complete: bool
    pairs: tuple[str, ...]
    map_file: Path | None
    id_header: str | None
    sheet: str | None

    def check_outputs(self, *others: Path) -> None:
        """Refuses an output of unknown format, or one that would overwrite an input or another output."""
        output_format(self.output)
        read = [] if "://" in self.source else [Path(self.source)]
        if self.map_file:
            read.append(self.map_file)
        _protect(read, [self.output, *others])

    def open_charts(self) -> ChartPopulation | None:
        """The source as FHIR or OMOP, or None if it is a table."""
        charts = open_population(self.source, parse_as_of(self.as_of), complete=self.complete)
        if charts and (self.pairs or self.map_file or self.id_header or self.sheet):
            raise click.UsageError(
                f"--column, --columns, --id and --sheet are for tables, not {charts.description}."
            )
        return charts

    def open_table(self, wanted: Sequence[InputChecks]) -> TablePopulation:
        """The source as a table, to be read for these checks."""
        if self.as_of:
            raise click.UsageError("--as-of is for FHIR and OMOP. A table's inputs are scored as they stand.")
        pairs = [*self.pairs, f"id={self.id_header}"] if self.id_header else self.pairs
        return TablePopulation(self.source, wanted, column_map(self.map_file, pairs), self.sheet)

    @contextmanager
    def batches(
        self, population: ChartPopulation | TablePopulation, models: Sequence[Model]
    ) -> Iterator[Iterator[Batch]]:
        """The population's batches, with progress shown and every core lent to the models."""
        batches: Iterator[Batch]
        if isinstance(population, ChartPopulation):
            batches = population.batches(keep_codes=needs_codes(models))
        elif output_format(self.output)[0] == RISK_ASSESSMENTS:
            batches = population.batches(RESULTS_PER_BATCH)
        else:
            batches = population.batches(_ANSWERS_PER_BATCH // len(models))
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
            for model in models:
                model.graph.pool = pool
            yield _with_progress(batches)


def open_listed(names: str) -> list[Model]:
    """Opens the models of a list separated by commas, or the one folder whose name has a comma."""
    return open_named([names] if Path(names).is_dir() else [name.strip() for name in names.split(",")])


def notes_on(population: ChartPopulation | TablePopulation) -> list[str]:
    """What the user should know of how the source was read, once it has been."""
    if not population.unmapped:
        return population.notes
    return [*population.notes, "Commonest unmapped codes:", *commonest(population.unmapped)]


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


def _with_progress(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Keeps a running count: on one line of a terminal, or now and then in a log."""
    done = 0
    try:
        for batch in batches:
            yield batch
            patients = len(batch.ids)
            done += patients
            if sys.stderr.isatty():
                click.echo(f"\r{done:,} patients done", err=True, nl=False)
            elif done == patients or done % _PATIENTS_PER_LOG_LINE < patients:
                click.echo(f"{done:,} patients done", err=True)
    finally:
        if done and sys.stderr.isatty():
            click.echo(err=True)
