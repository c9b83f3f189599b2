"""What `score` and `assess` share: the options that name a population, and the run through it."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from dementia_risk.batch.column_map import column_file, column_map
from dementia_risk.batch.model_counts import commonest
from dementia_risk.batch.screening import RESULTS_PER_BATCH, RISK_ASSESSMENTS, Batch, output_format
from dementia_risk.batch.table_match import TableMatch, UnsettledColumns, day_for_table, listed_names
from dementia_risk.batch.table_population import TablePopulation
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.model.catalog import open_named
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.model import Model
from dementia_risk.outputs.whole_file import whole_file
from dementia_risk.records.chart_inputs import needs_codes
from dementia_risk.records.populations import ChartPopulation, open_population
from dementia_risk.records.side_table import SideTable

FILE_TO_WRITE = click.Path(dir_okay=False, path_type=Path)
_ANSWERS_PER_BATCH = 50_000
# Each holds a run of the graph in memory.
_MOST_THREADS = 8
_PATIENTS_PER_LOG_LINE = 500_000

complete_option = click.option(
    "--complete", is_flag=True, help="For FHIR: each chart is whole, so what it lacks is absent."
)
side_table_option = click.option(
    "--with",
    "side_table",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For FHIR and OMOP: a table that adds inputs by id, such as education or APOE.",
)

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
        "--as-of",
        help="The day of assessment (default today). For FHIR and OMOP, `last` is each patient's latest.",
    ),
    complete_option,
    side_table_option,
    click.option("--column", "pairs", multiple=True, metavar="INPUT=COLUMN", help="The column of an input."),
    click.option(
        "--columns",
        "map_file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A YAML or JSON file of inputs, their columns and their codes.",
    ),
    click.option("--id", "id_header", metavar="COLUMN", help="The column that identifies a patient."),
    click.option(
        "--ignore", multiple=True, metavar="COLUMN", help="A column to leave unread; * is any text."
    ),
    click.option("--save-columns", type=FILE_TO_WRITE, help="Save the match as a file for --columns."),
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
    ignore: tuple[str, ...]
    save_columns: Path | None
    side_table: Path | None

    def check_outputs(self, *others: Path) -> None:
        """Refuses an output of unknown format, or one that would overwrite an input or another output."""
        output_format(self.output)
        read = [self.source, self.map_file, self.side_table]
        protect(read, [self.output, *others, *filter(None, [self.save_columns])])

    def open_charts(self, wanted: Sequence[InputChecks]) -> ChartPopulation | None:
        """The source as FHIR or OMOP, to be read for these checks, or None if it is a table."""
        charts = open_population(self.source, parse_as_of(self.as_of), complete=self.complete)
        for_tables = (self.pairs, self.map_file, self.id_header, self.sheet, self.ignore, self.save_columns)
        if charts and any(for_tables):
            raise click.UsageError(
                "--ignore, --save-columns, --column, --columns, --id and --sheet are for tables, "
                f"not {charts.description}."
            )
        if self.side_table:
            if charts is None:
                raise click.UsageError("--with is for FHIR and OMOP. Add its columns to the table itself.")
            charts.side_table = SideTable(self.side_table, wanted)
        return charts

    def open_table(self, wanted: Sequence[InputChecks]) -> TablePopulation:
        """The source as a table, to be read for these checks."""
        pairs = [*self.pairs, f"id={self.id_header}"] if self.id_header else self.pairs
        mapped = column_map(self.map_file, pairs, self.ignore)
        try:
            population = TablePopulation(self.source, wanted, mapped, self.sheet, day_for_table(self.as_of))
        except UnsettledColumns as error:
            self._save(error.match)
            click.echo("\n".join(match_lines(error.match)))
            first = next(column for column in error.match.columns if column.needs_answer)
            header = first.header.strip()
            options = f'--column "{first.input or "INPUT"}={header}" or --ignore "{header}"'
            raise click.ClickException(f"{error} For example, add {options}.") from error
        self._save(population.match)
        return population

    def _save(self, match: TableMatch) -> None:
        if self.save_columns:
            with whole_file(self.save_columns) as file:
                file.write(column_file(match).encode())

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
    if isinstance(population, TablePopulation):
        naming = [] if population.id_header else ["Name the id column with --id."]
        return [*match_lines(population.match), *population.notes, *naming]
    if not population.unmapped:
        return population.notes
    return [*population.notes, "Commonest unmapped codes:", *commonest(population.unmapped)]


def match_lines(match: TableMatch) -> list[str]:
    """The match for a terminal. It quotes headers, and never a cell."""
    lines = [f"Sheet: {match.sheet}"] if match.sheet else []
    taken = [column for column in match.columns if column.certainty in ("given", "sure")]
    if plain := [column.header for column in taken if column.header == column.input]:
        lines.append(f"Columns read under their own names: {listed_names(plain)}.")
    for column in taken:
        if column.header != column.input or "codes of" in column.why or column.input == "date_of_birth":
            lines.append(f'"{column.header.strip()}" is read as {column.input}. {column.why}')
    for column in match.columns:
        if column.certainty == "likely" and not column.needs_answer:
            lines.append(f'{column.why} To take it, add --column "{column.input}={column.header.strip()}".')
    return lines


def notes_on_lacking(population: TablePopulation, model: Model) -> Iterator[str]:
    """Which of the model's own inputs the table lacks."""
    if names := population.lacking(model, optional=False):
        yield (
            f"{model.manifest.id} requires {listed_names(names)}, for which the table has no column. "
            f'If it has another name, add --column "{names[0]}=ITS NAME".'
        )
    if names := population.lacking(model, optional=True):
        yield f"{model.manifest.id} found no column for the optional {listed_names(names)}."


def protect(sources: Sequence[str | Path | None], written: list[Path]) -> None:
    """Refuses to write over anything that is read, among charts, or twice to one file."""
    read = [Path(source) for source in sources if source and "://" not in str(source)]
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
