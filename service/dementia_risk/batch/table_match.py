"""The match between a table's columns and the inputs, as people and programs are shown it."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from typing import Literal

import msgspec
import polars as pl

from dementia_risk.batch.free_text import holds_plain_numbers, holds_text
from dementia_risk.batch.sign_columns import SignColumn, sign_column
from dementia_risk.clinical.as_of import parse_as_of
from dementia_risk.clinical.cognitive_tests import cognitive_tests
from dementia_risk.clinical.column_names import header_is
from dementia_risk.clinical.inputs import Coding, Input
from dementia_risk.errors import DataError
from dementia_risk.model.cells import is_blank
from dementia_risk.model.input_checks import InputChecks
from dementia_risk.model.sequence.graph import NOT_FOR_TABLES
from dementia_risk.model.table_columns import (
    DECEASED,
    PARTS,
    ColumnFinder,
    check_mapped_names,
    wanted_headers,
)
from dementia_risk.model.table_ids import find_id, id_candidates, id_names
from dementia_risk.model.table_map import ColumnMap, entries_of, header_of, mapped_header
from dementia_risk.model.table_readings import Column, Reading
from dementia_risk.records.tables import File, open_table
from dementia_risk.records.tables.table import NO_ROWS, PROBLEM

MOST_NAMES_LISTED = 20
_SAMPLES, _SAMPLE_LENGTH, _ROWS_FOR_SAMPLES = 3, 40, 50
_MOST_CODES, _ROWS_FOR_CODES = 12, 5_000
_WORDS_ARE_READ = "It holds no input. Any words in it are still read for signs of impairment."
_MAY_HOLD_A_SIGN = "may hold dementia, a memory problem or a cognitive test."

Certainty = Literal["given", "sure", "likely", "none", "ignored"]


class ColumnMatch(msgspec.Struct, omit_defaults=True):
    """What one column is taken for. A column appears once for each input that it feeds."""

    header: str
    input: str | None
    certainty: Certainty
    # Nobody is scored until the user maps this column or ignores it.
    needs_answer: bool
    why: str
    # A few of its cells. They are patients' data, and so belong in no log.
    samples: list[str]
    # The codes that the user gave for it.
    codes: Coding | None = None
    # Where it gives an input: what it holds, if that is only a few codes, and some that cannot be read.
    values: tuple[str, ...] = ()
    unreadable: tuple[str, ...] = ()


class TableMatch(msgspec.Struct):
    """How a table is read."""

    sheet: str | None
    sheets: list[str]
    id: str | None
    columns: list[ColumnMatch]
    notes: list[str]


class UnsettledColumns(DataError):
    """Some columns must be mapped or ignored before anyone is scored."""

    def __init__(self, match: TableMatch) -> None:
        causes = list(dict.fromkeys(column.why for column in match.columns if column.needs_answer))
        if beyond := len(causes[MOST_NAMES_LISTED:]):
            causes[MOST_NAMES_LISTED:] = [f"So may {beyond} more."]
        super().__init__(" ".join([*causes, "Map each such column to its input, or say to ignore it."]))
        self.match = match


class Matching:
    """Matches a table's columns, judged from its first rows, to the inputs of the `wanted` checks."""

    def __init__(
        self,
        sample: pl.DataFrame,
        wanted: Sequence[InputChecks],
        mapped: ColumnMap,
        as_of: date | None = None,
    ) -> None:
        if PROBLEM in sample.columns:
            sample = sample.filter(sample[PROBLEM].is_null()).drop(PROBLEM)
        self._sample, self._mapped = sample, mapped
        self._finder = ColumnFinder(sample, mapped, as_of or date.today())
        # By the owner of the checks, then by input.
        self.readings = {checks.owner: self._finder.readings(checks.rules) for checks in wanted}
        self.deceased = self._finder.reading(DECEASED)
        self.id_header: str | None = None
        self._id_rivalry = ""
        try:
            self.id_header = find_id(sample.columns, mapped, sample)
        except DataError as error:
            if "id" in mapped:
                raise
            self._id_rivalry = str(error)
        readings: list[Reading] = [each for own in self.readings.values() for each in own.values()]
        # By header, then by input.
        self._used: dict[str, dict[str, Column]] = {}
        for reading in [*readings, *filter(None, [self.deceased])]:
            for column in reading.columns:
                self._used.setdefault(column.header, {}).setdefault(column.rule.name, column)
        self.unused = [
            header for header in sample.columns if header != self.id_header and header not in self._used
        ]
        others = [header for header in self.unused if header not in self._finder.ignored]
        self.sign_columns = self._sign_columns(others)
        # The columns whose text is read for signs.
        self.watched = [
            header for header in others if header not in self.sign_columns and holds_text(sample[header])
        ]
        columns = [each for header in sample.columns for each in self._matches_of(header)]
        self.match = TableMatch(None, [], self.id_header, columns, [])
        self.match.notes += self._notes()

    def check_settled(self) -> None:
        """Raises `UnsettledColumns` if any column needs the user's word."""
        if any(column.needs_answer for column in self.match.columns):
            raise UnsettledColumns(self.match)

    def _sign_columns(self, headers: list[str]) -> dict[str, SignColumn]:
        """Those of the headers that bear on cognition and can be read without being an input."""
        total_headers = {
            name: header for header, own in self._used.items() for name in own if name in cognitive_tests()
        }
        return {
            header: column
            for header in headers
            if header in self._finder.sign_headers
            and (column := sign_column(self._sample[header], total_headers))
        }

    def _matches_of(self, header: str) -> Iterator[ColumnMatch]:
        samples = _samples(self._sample[header])
        if header == self.id_header:
            certainty: Certainty = "given" if "id" in self._mapped else "sure"
            yield ColumnMatch(header, "id", certainty, False, "It identifies the patient.", samples)
        for name, column in self._used.get(header, {}).items():
            given = [entry for entry in entries_of(self._mapped, name) if isinstance(entry, Coding)]
            headers = self._sample.columns
            codes = next(
                (each for each in given if mapped_header(name, each.column, headers) == header), None
            )
            values, unreadable = _codes_of(column, self._sample[header].head(_ROWS_FOR_CODES))
            yield ColumnMatch(
                header, name, column.certainty, False, column.why, samples, codes, values, unreadable
            )
        # What one model reads as it stands may still be in doubt for another.
        if rival := self._finder.rivals.get(header):
            yield ColumnMatch(header, rival.rule.name, "likely", True, rival.why, samples)
        elif header != self.id_header and header not in self._used:
            yield self._unused(header, samples)

    def _unused(self, header: str, samples: list[str]) -> ColumnMatch:
        if header in self._finder.ignored:
            return ColumnMatch(header, None, "ignored", False, "You said to ignore it.", samples)
        if self._id_rivalry and id_candidates([header], id_names()):
            return ColumnMatch(header, "id", "likely", True, self._id_rivalry, samples)
        if column := self.sign_columns.get(header):
            return ColumnMatch(header, None, "none", False, column.why, samples)
        is_sign = header in self._finder.sign_headers
        why = f'"{header.strip()}" {_MAY_HOLD_A_SIGN}' if is_sign else ""
        if likely := self._finder.proposed.get(header):
            start = f"{why} It" if is_sign else f'"{header.strip()}"'
            why = f"{start} may be {likely.rule.name}, but was not taken. {likely.why}".strip()
            return ColumnMatch(header, likely.rule.name, "likely", is_sign, why, samples)
        if self.id_header is None and not is_sign and header_is("id", header):
            return ColumnMatch(
                header, "id", "likely", False, f'"{header}" may be the id, but was not taken.', samples
            )
        unread = _WORDS_ARE_READ if header in self.watched else "It holds no input."
        return ColumnMatch(header, None, "none", is_sign, why or unread, samples)

    def _notes(self) -> Iterator[str]:
        if self.id_header is None:
            yield 'The table has no id column, so the ids read "row 1", "row 2" and so on down the patients.'
        if self.sign_columns:
            yield f"Read for signs of impairment only: {listed_names(list(self.sign_columns))}."
        watched = {header.strip() for header in self.watched if not holds_plain_numbers(self._sample[header])}
        if searched := [name for name in self.ignored_columns if name in watched]:
            yield f"Text searched for signs of impairment, and otherwise unused: {listed_names(searched)}."
        if unread := [name for name in self.ignored_columns if name not in watched]:
            yield f"Ignored columns: {listed_names(unread)}."

    @property
    def ignored_columns(self) -> list[str]:
        """The named columns that are no input, sign column or id. Their text may still be `watched`."""
        unread = [header for header in self.unused if header not in self.sign_columns]
        return [header.strip() for header in unread if not header.startswith("(column ")]


def rules_for_table(wanted: Sequence[InputChecks], mapped: ColumnMap) -> list[Input]:
    """Every rule that a table is read for. It refuses a model that reads no tables, and a stray mapping."""
    for checks in wanted:
        if checks.coded_domains:
            raise DataError(f"{checks.owner}: {NOT_FOR_TABLES}")
    rules = [rule for checks in wanted for rule in checks.rules]
    check_mapped_names(rules, mapped)
    return rules


def day_for_table(as_of: object) -> date | None:
    """The day on which a table's ages are worked out, from a caller's `as_of`. None is today."""
    day = parse_as_of(as_of)
    if day != "last":
        return day
    if as_of:
        raise DataError(
            "as_of can be `last` only for FHIR and OMOP. For a table, give a date such as 2026-03-31."
        )
    return None


def open_matched(
    file: File, wanted: Sequence[InputChecks], mapped: ColumnMap, sheet: str | None, as_of: date | None
) -> tuple[Matching, Iterator[pl.DataFrame]]:
    """A table's matching, settled or not, and all its rows in batches."""
    rules = rules_for_table(wanted, mapped)
    sheet = sheet or next(map(header_of, entries_of(mapped, "sheet")), None)
    numbers = [rule.name for rule in rules if rule.is_numeric]
    table = open_table(file, wanted_headers(rules, mapped), sheet=sheet, numbers=numbers)
    ids = [find_id(table.headers, mapped)] if "id" in mapped else id_candidates(table.headers, id_names())
    batches = (batch for batch in table.batches(list(filter(None, ids))) if batch.height)
    if (first := next(batches, None)) is None:
        raise DataError(NO_ROWS)
    matching = Matching(first, wanted, mapped, as_of)
    matching.match.sheet, matching.match.sheets = table.sheet, list(table.sheets)
    matching.match.notes[:0] = table.notes
    return matching, chain([first], batches)


def propose_match(
    file: File,
    wanted: Sequence[InputChecks],
    mapped: ColumnMap,
    sheet: str | None = None,
    as_of: date | None = None,
) -> TableMatch:
    """How the table would be read. Columns that would stop a run are marked `needs_answer`."""
    return open_matched(file, wanted, mapped, sheet, as_of)[0].match


def listed_names(names: list[str]) -> str:
    """The first few names, and how many more there are."""
    names = list(dict.fromkeys(names))
    beyond = len(names) - MOST_NAMES_LISTED
    return ", ".join(names[:MOST_NAMES_LISTED]) + (f" and {beyond} more" if beyond > 0 else "")


def _codes_of(column: Column, cells: pl.Series) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A column's distinct cells if they are few, and the first of those that it cannot read."""
    if column.rule.name in PARTS or not (cells.dtype == pl.String or cells.dtype.is_numeric()):
        return (), ()
    distinct = cells.filter(~is_blank(cells)).unique().sort()
    refused = {row for _, rows in column.read(distinct.to_frame()).invalid for row in rows.nonzero()[0]}
    texts = [as_written(cell) for cell in distinct]
    unreadable = [texts[row] for row in sorted(refused)[:_MOST_CODES]]
    return tuple(texts if len(texts) <= _MOST_CODES else ()), tuple(unreadable)


def as_written(cell: object) -> str:
    """A cell's text, as its user knows it."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")  # a column of numbers comes as floats
    return "" if cell is None else str(cell)


def _samples(cells: pl.Series) -> list[str]:
    texts = (str(cell) for cell in cells.head(_ROWS_FOR_SAMPLES).to_list() if cell is not None)
    distinct = dict.fromkeys(text.removesuffix(".0")[:_SAMPLE_LENGTH] for text in texts)
    return list(distinct)[:_SAMPLES]
