"""The patients of a table, in batches that any of the models can score."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from dementia_risk.errors import DataError
from dementia_risk.model.graph import Floats
from dementia_risk.model.scoring import Model
from dementia_risk.model.sequence.scoring import refuse_sequence_models
from dementia_risk.model.table_checks import CheckedTable, check_table
from dementia_risk.model.table_columns import (
    Column,
    ColumnMap,
    check_mapped_names,
    find_columns,
    find_id,
    wanted_headers,
)
from dementia_risk.model.table_scoring import results_of, score_checked
from dementia_risk.records.tables import File, open_table
from dementia_risk.records.tables.table import NO_ROWS, PROBLEM

MOST_NAMES_LISTED = 20


class Scored(NamedTuple):
    table: pl.DataFrame  # without the id
    encoded: Floats


class TableBatch(NamedTuple):
    ids: pl.Series
    cells: pl.DataFrame
    columns: Mapping[str, Mapping[str, Column]]  # by model id, then by input

    def checked(self, model: Model) -> CheckedTable:
        problems = self.cells.get_column(PROBLEM, default=None)
        return check_table(model.manifest.inputs, self.cells, self.columns[model.manifest.id], problems)

    def scored(self, model: Model) -> Scored:
        checked = self.checked(model)
        return Scored(score_checked(model, checked), checked.encoded)

    def resources(self, model: Model) -> list[dict]:
        """A table's id is no FHIR address, unless it is written as one."""
        from dementia_risk.outputs.risk_assessment import as_resource

        results: list[Any] = results_of(model, self.checked(model))
        return list(map(partial(as_resource, model), results, self.ids.cast(pl.String)))


class TablePopulation:
    def __init__(
        self, file: File, models: Sequence[Model], mapped: ColumnMap, sheet: str | None = None
    ) -> None:
        refuse_sequence_models(models)
        rules = [rule for model in models for rule in model.manifest.inputs]
        check_mapped_names(rules, mapped)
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
        self.columns = {
            model.manifest.id: find_columns(model.manifest.inputs, first, mapped) for model in models
        }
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
        self.notes = list(self._notes(models))

    def batches(self, most_rows: int = sys.maxsize) -> Iterator[TableBatch]:
        """Reads the table, and so can be called only once."""
        row = 1
        for cells in (part for batch in self._batches for part in batch.iter_slices(most_rows)):
            ids = cells[self.id_header] if self.id_header else pl.int_range(row, row + len(cells), eager=True)
            yield TableBatch(ids.alias("id"), cells, self.columns)
            row += len(cells)

    def _notes(self, models: Sequence[Model]) -> Iterator[str]:
        if self.id_header is None:
            yield "The table has no id column, so `id` is the number of the row. Name one with --id."
        if self.ignored_columns:
            yield f"Ignored columns: {_listed(self.ignored_columns)}."
        for manifest in (model.manifest for model in models):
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
