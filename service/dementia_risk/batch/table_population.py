"""The patients of a table, in batches that any of the models can score."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

import polars as pl

from dementia_risk.batch.table_match import TableMatch
from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.sequence.graph import NOT_FOR_TABLES
from dementia_risk.model.table_checks import check_table
from dementia_risk.model.table_columns import (
    Column,
    ColumnMap,
    check_mapped_names,
    find_columns,
    find_id,
    wanted_headers,
)
from dementia_risk.records.tables import File, open_table
from dementia_risk.records.tables.table import NO_ROWS, PROBLEM

MOST_NAMES_LISTED = 20


class TableBatch(NamedTuple):
    """Some rows of a table, as a source for assessment."""

    ids: pl.Series
    cells: pl.DataFrame
    # By the owner of the checks, then by input.
    columns: Mapping[str, Mapping[str, Column]]

    @property
    def references(self) -> list[str | None]:
        """A table's id is no FHIR address, unless it is written as one."""
        return self.ids.cast(pl.String).to_list()

    def checked(self, checks: InputChecks) -> Checked:
        """Reads these rows' cells for the given checks, and checks them."""
        problems = self.cells.get_column(PROBLEM, default=None)
        return check_table(checks, self.cells, self.columns[checks.owner], problems)


def rules_for_table(wanted: Sequence[InputChecks], mapped: ColumnMap) -> list[Input]:
    """Every rule that a table is read for. It refuses a model that reads no tables, and a stray mapping."""
    for checks in wanted:
        if checks.coded_domains:
            raise DataError(f"{checks.owner}: {NOT_FOR_TABLES}")
    rules = [rule for checks in wanted for rule in checks.rules]
    check_mapped_names(rules, mapped)
    return rules


class TablePopulation:
    """A table's patients. `wanted` holds the checks, such as each model's, that it will be read for."""

    def __init__(
        self,
        file: File,
        wanted: Sequence[InputChecks],
        mapped: ColumnMap,
        sheet: str | None = None,
        as_of: date | None = None,
    ) -> None:
        rules = rules_for_table(wanted, mapped)
        numbers = [rule.name for rule in rules if rule.is_numeric]
        table = open_table(file, wanted_headers(rules, mapped), sheet=sheet, numbers=numbers)
        self.id_header = find_id(table.headers, mapped)
        batches = (
            batch for batch in table.batches([self.id_header] if self.id_header else []) if batch.height
        )
        if (first := next(batches, None)) is None:
            raise DataError(NO_ROWS)
        id_type = first.schema[self.id_header] if self.id_header else pl.String()
        if id_type.is_nested() or id_type in (pl.Binary, pl.Duration):
            raise DataError(f"The id column, {self.id_header}, must hold text or numbers. Save it as text.")
        self._batches = chain([first], batches)
        self.columns = {checks.owner: find_columns(checks.rules, first, mapped) for checks in wanted}
        used = {column.header for columns in self.columns.values() for column in columns.values()}
        self.ignored_columns = [
            header.strip()
            for header in table.headers
            if header not in used and header != self.id_header and not header.startswith("(column ")
        ]
        if not used:
            raise DataError(
                f"The table has no column for any input. The inputs are {_listed([r.name for r in rules])}; "
                "name the columns after them in a header row, or map them."
            )
        self.unmapped: Counter[str] = Counter()
        self.notes = list(self._notes())
        self.match = TableMatch(sheet, [], self.id_header, [], self.notes)

    def batches(self, most_rows: int = sys.maxsize) -> Iterator[TableBatch]:
        """Reads the table, and so can be called only once."""
        row = 1
        for cells in (part for batch in self._batches for part in batch.iter_slices(most_rows)):
            ids = cells[self.id_header] if self.id_header else pl.int_range(row, row + len(cells), eager=True)
            yield TableBatch(ids.alias("id"), cells, self.columns)
            row += len(cells)

    def _notes(self) -> Iterator[str]:
        if self.id_header is None:
            yield "The table has no id column, so `id` is the number of the row. Name one with --id."
        if self.ignored_columns:
            yield f"Ignored columns: {_listed(self.ignored_columns)}."

    def notes_on_columns(self, model: Model) -> Iterator[str]:
        """Which of the model's own inputs the table lacks."""
        manifest = model.manifest
        absent = [rule for rule in manifest.inputs if rule.name not in self.columns[manifest.id]]
        if names := [rule.name for rule in absent if not rule.optional]:
            yield (
                f"{manifest.id} requires {_listed(names)}, for which the table has no column. "
                f'If it has another name, add --column "{names[0]}=ITS NAME".'
            )
        if names := [rule.name for rule in absent if rule.optional]:
            yield f"{manifest.id} found no column for the optional {_listed(names)}."


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    beyond = len(names) - MOST_NAMES_LISTED
    return ", ".join(names[:MOST_NAMES_LISTED]) + (f" and {beyond} more" if beyond > 0 else "")
