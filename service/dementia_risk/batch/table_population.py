"""The patients of a table, in batches that any of the models can score."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import polars as pl

from dementia_risk.batch.free_text import Mention, findings_of, mentions_in
from dementia_risk.batch.sign_columns import SignColumn
from dementia_risk.batch.table_match import Matching, listed_names, open_matched
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.errors import DataError
from dementia_risk.model.input_checks import Checked, InputChecks
from dementia_risk.model.model import Model
from dementia_risk.model.row_findings import Rows
from dementia_risk.model.table_checks import check_table
from dementia_risk.model.table_ids import SeenIds
from dementia_risk.model.table_map import ColumnMap
from dementia_risk.model.table_readings import Read, Reading, shared
from dementia_risk.records.tables import File
from dementia_risk.records.tables.table import PROBLEM


@dataclass(frozen=True)
class TableBatch:
    """Some rows of a table, as a source for assessment."""

    ids: pl.Series
    cells: pl.DataFrame
    # By the owner of the checks, then by input.
    readings: Mapping[str, Mapping[str, Reading]]
    # What was found of the rows outside the inputs' columns.
    reported: Sequence[tuple[Finding, Rows]]
    mentions: Sequence[Mention]
    # By the identity of a reading, what it gave, since models share most inputs. A copy starts without it.
    _reads: dict[int, Read] = field(default_factory=dict, init=False, repr=False)

    @property
    def references(self) -> list[str | None]:
        """A table's id is no FHIR address, unless it is written as one."""
        return self.ids.cast(pl.String).to_list()

    def only(self, position: int) -> "TableBatch":
        """One of these rows, with what was found of it."""
        one = slice(position, position + 1)
        reported = [(found, rows[one]) for found, rows in self.reported]
        mentions = [(header, said, rows[one]) for header, said, rows in self.mentions]
        return TableBatch(self.ids[one], self.cells[one], self.readings, reported, mentions)

    def checked(self, checks: InputChecks) -> Checked:
        """Reads these rows' cells for the given checks, and checks them."""
        problems = self.cells.get_column(PROBLEM, default=None)
        reported = [*self.reported, *findings_of(self.mentions, checks)]
        reads = {name: self._read(reading) for name, reading in self.readings[checks.owner].items()}
        return check_table(checks, reads, self.cells.height, problems, reported)

    def _read(self, reading: Reading) -> Read:
        if id(reading) not in self._reads:
            self._reads[id(reading)] = reading.read(self.cells)
        return self._reads[id(reading)]


class RowReader(NamedTuple):
    """All that is needed of a matching to read rows. It holds no patient's data."""

    readings: Mapping[str, Mapping[str, Reading]]
    deceased: Reading | None
    watched: Sequence[str]
    sign_columns: Sequence[SignColumn]

    @classmethod
    def of(cls, matching: Matching) -> "RowReader":
        """Raises `UnsettledColumns` if any column needs the user's word."""
        matching.check_settled()
        sign_columns = list(matching.sign_columns.values())
        return cls(shared(matching.readings), matching.deceased, matching.watched, sign_columns)

    def batch(self, ids: pl.Series, cells: pl.DataFrame, is_repeated: Rows | None = None) -> TableBatch:
        """Some rows with their ids. `is_repeated` marks those whose id another row has too."""
        reported = [] if is_repeated is None else [(finding("repeated_id", "id"), is_repeated)]
        if self.deceased:
            reported.append((finding("deceased"), self.deceased.read(cells).values == 1))
        for column in self.sign_columns:
            doubt = finding("mentioned", where=f'The column "{column.header.strip()}"')
            reported.append((doubt, column.doubtful(cells)))
        return TableBatch(ids.alias("id"), cells, self.readings, reported, mentions_in(cells, self.watched))


def check_some_input_is_read(matching: Matching, wanted: Sequence[InputChecks]) -> None:
    """Refuses a table in which no column gives any input of the `wanted` checks."""
    if not any(matching.readings.values()):
        names = listed_names([rule.name for checks in wanted for rule in checks.rules])
        raise DataError(
            f"The table has no column for any input. The inputs are {names}; "
            "name the columns after them in a header row, or map them."
        )


class TablePopulation:
    """A table's patients. `wanted` holds the checks, such as each model's, that it will be read for.

    A date of birth gives the age at `as_of`, by default today. Raises `UnsettledColumns` if any column needs
    the user's word.
    """

    def __init__(
        self,
        file: File,
        wanted: Sequence[InputChecks],
        mapped: ColumnMap,
        sheet: str | None = None,
        as_of: date | None = None,
    ) -> None:
        matching, self._batches = open_matched(file, wanted, mapped, sheet, as_of)
        self._reader = RowReader.of(matching)
        check_some_input_is_read(matching, wanted)
        self.match = matching.match
        self.id_header = matching.id_header
        self.ignored_columns = matching.ignored_columns
        self.unmapped: Counter[str] = Counter()
        # Once the table has been read, these count its repeated ids too.
        self.notes = self.match.notes

    def batches(self, most_rows: int = sys.maxsize) -> Iterator[TableBatch]:
        """Reads the table, and so can be called only once."""
        seen, first_row = SeenIds(), 1
        for cells in self._batches:
            ids = self._written_ids(cells)
            is_repeated = seen.add(ids)
            if ids.dtype == pl.String and ids.has_nulls():
                rows = pl.int_range(first_row, first_row + len(cells), eager=True)
                ids = ids.fill_null("row " + rows.cast(pl.String))
            for start in range(0, len(cells), most_rows):
                part = slice(start, min(start + most_rows, len(cells)))
                yield self._reader.batch(ids[part], cells[part], is_repeated[part])
            first_row += len(cells)
        if seen.repeats:
            self.notes.append(f"Rows that repeat an earlier row's id: {seen.repeats:,}. Each is flagged.")

    def lacking(self, model: Model, *, optional: bool) -> list[str]:
        """The model's own optional inputs, or its required ones, for which the table has no column."""
        found = self._reader.readings[model.manifest.id]
        inputs = model.manifest.inputs
        return [rule.name for rule in inputs if rule.name not in found and rule.optional == optional]

    def _written_ids(self, cells: pl.DataFrame) -> pl.Series:
        """Null where a row has none."""
        if self.id_header is None:
            return pl.Series(dtype=pl.String).clear(len(cells))
        ids = cells[self.id_header]
        if ids.dtype.is_nested() or ids.dtype in (pl.Binary, pl.Duration):
            raise DataError(f"The id column, {self.id_header}, must hold text or numbers. Save it as text.")
        return (
            ids.set((ids.str.strip_chars() == "").fill_null(False), None) if ids.dtype == pl.String else ids
        )
