"""A table beside charts, which adds by id the inputs that charts seldom hold, such as education or APOE."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dementia_risk.clinical.column_names import shared_name
from dementia_risk.clinical.signs import CIRCUMSTANCES
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.table_columns import DIAGNOSIS_INPUTS, ColumnFinder, wanted_headers
from dementia_risk.model.table_ids import find_id, id_candidates, id_names
from dementia_risk.records.tables import open_table
from dementia_risk.records.tables.table import NO_ROWS, PROBLEM

# A table's age is that of some other day.
_FROM_CHARTS_ONLY = ("age", "sex")
# A table's "no" to one of these must not hide what the chart says.
_ONLY_YES_COUNTS = (*DIAGNOSIS_INPUTS, *CIRCUMSTANCES)
# No input takes this value, so the checks report it as they would a caller's own mistake.
_UNREADABLE = float("inf")


class SideTable:
    """The table's rows by id, read for the `wanted` checks. Its values win over the chart's."""

    def __init__(self, file: Path, wanted: Sequence[InputChecks]) -> None:
        self._name = file.name
        rules = [rule for checks in wanted for rule in checks.rules if rule.name not in _FROM_CHARTS_ONLY]
        numbers = [rule.name for rule in rules if rule.is_numeric]
        table = open_table(file, wanted_headers(rules, {}), numbers=numbers)
        batches = (batch for batch in table.batches(id_candidates(table.headers, id_names())) if batch.height)
        if (first := next(batches, None)) is None:
            raise DataError(f"{self._name}: {NO_ROWS}")
        sample = self._sound(first)
        id_header = find_id(sample.columns, {}, sample)
        if id_header is None:
            raise DataError(
                f"{self._name} has no id column. Add one called `id`, with each OMOP person_id or Patient id."
            )
        finder = ColumnFinder(sample, {}, None)
        # By the owner of the checks, then by input.
        self._readings = {
            checks.owner: finder.readings(
                [rule for rule in checks.rules if rule.name not in _FROM_CHARTS_ONLY]
            )
            for checks in wanted
        }
        # By header, the input that it gives.
        self._taken = {
            column.header: name
            for own in self._readings.values()
            for name, reading in own.items()
            for column in reading.columns
        }
        self._ignored = [header for header in sample.columns if header not in (id_header, *self._taken)]
        self._check_columns(finder)

        kept = [self._sound(batch).select(id_header, *self._taken) for batch in chain([first], batches)]
        self._cells = pl.concat(kept, how="vertical_relaxed")
        self._index_rows(id_header)
        self._is_matched = np.zeros(self._cells.height, bool)
        self._charts_without_row = 0

    def _sound(self, batch: pl.DataFrame) -> pl.DataFrame:
        if PROBLEM in batch.columns and len(problems := batch[PROBLEM].drop_nulls()):
            raise DataError(f"{self._name}: {problems[0]}")
        return batch.drop(PROBLEM, strict=False)

    def _check_columns(self, finder: ColumnFinder) -> None:
        if rival := next(iter(finder.rivals.values()), None):
            raise DataError(f"{self._name} has several columns that could hold {rival.rule.name}. Keep one.")
        if doubtful := [header for header in self._ignored if header in finder.sign_headers]:
            raise DataError(
                f'{self._name}: "{doubtful[0]}" may hold a sign of impairment, but is no input. '
                "Name it after its input, or remove it."
            )
        if not self._taken:
            raise DataError(
                f"{self._name} has no column for any input but age and sex, which come from the charts. "
                "Name its columns after the inputs, such as education_years."
            )

    def _index_rows(self, id_header: str) -> None:
        """Rows that share an id and disagree are not used, since either could be the patient's."""
        ids = self._cells[id_header]
        text = ids.cast(pl.String).str.strip_chars().str.strip_prefix("Patient/")
        if ids.dtype.is_float():
            text = text.str.strip_suffix(".0")
        rows = self._cells.with_columns(text).filter(pl.col(id_header) != "")
        self._without_id = self._cells.height - rows.height
        self._repeated = rows.filter(pl.col(id_header).is_duplicated())[id_header].n_unique()
        distinct = rows.unique(maintain_order=True)
        self._cells = distinct.filter(pl.col(id_header).is_unique())
        self._disputed = distinct[id_header].n_unique() - self._cells.height
        self._row_of = {key: row for row, key in enumerate(self._cells[id_header])}

    def meet(self, ids: Sequence[str]) -> None:
        """Counts which of these patients have a row. Call it once for each patient."""
        rows = [self._row_of[key] for key in ids if key in self._row_of]
        self._is_matched[rows] = True
        self._charts_without_row += len(ids) - len(rows)

    def inputs_of(self, ids: Sequence[str], checks: InputChecks) -> list[dict[str, Any]]:
        """What the table gives for each of these patients, by the names of the checks' inputs."""
        given: list[dict[str, Any]] = [{} for _ in ids]
        matched = [
            (own, self._row_of[key]) for own, key in zip(given, ids, strict=True) if key in self._row_of
        ]
        if not matched:
            return given
        cells = self._cells[[row for _, row in matched]]
        for name, reading in self._readings[checks.owner].items():
            rule = checks.by_name[name]
            encoded, invalid, _ = reading.read(cells)
            values = list(map(rule.decode, encoded.tolist()))
            for _, rows in invalid:
                for row in np.flatnonzero(rows):
                    values[row] = _UNREADABLE
            only_yes_counts = shared_name(rule) in _ONLY_YES_COUNTS
            for (own, _), value in zip(matched, values, strict=True):
                if value is not None and (value or not only_yes_counts):
                    own[name] = value
        return given

    def notes(self) -> Iterator[str]:
        """How the table was read and matched, once every patient has been met. No id is quoted."""
        read = [
            name if header == name else f'{name} (from "{header}")' for header, name in self._taken.items()
        ]
        yield f"{self._name} gave {', '.join(read)} for {self._is_matched.sum():,} patients."
        if self._ignored:
            yield f"Columns of {self._name} that were ignored: {', '.join(self._ignored)}."
        if self._charts_without_row:
            yield f"Patients with no usable row in {self._name}: {self._charts_without_row:,}."
        if unmatched := int((~self._is_matched).sum()) + self._without_id:
            yield (
                f"Rows of {self._name} that match no patient: {unmatched:,}. "
                "An id must be the OMOP person_id, or the id of the FHIR Patient."
            )
        if self._repeated:
            yield (
                f"Ids that {self._name} repeats: {self._repeated:,}. "
                f"The rows of {self._disputed:,} of them disagree, and were not used."
            )
