"""Drops, while the tables are scanned, the rows that can mean nothing to any model.

The tables are read twice. The first reading lists their distinct codings, and the vocabulary judges each.
The second keeps the rows of every concept that has a coding of interest. Of the others, a timeline needs only
the day of the latest.
"""

from collections.abc import Iterator
from datetime import date
from functools import cached_property

import polars as pl

from dementia_risk.records.omop.database import OmopDatabase
from dementia_risk.records.omop.events import codings_of, meanings_of
from dementia_risk.records.omop.notes import may_say_something
from dementia_risk.records.omop.tables import (
    ERAS,
    EVENT_TABLES,
    FIELDS,
    LEFT_OUT,
    LEFT_OUT_SCHEMA,
    TEXTS,
    OmopSource,
    Partitioned,
    concepts_in,
    gathered,
    read,
    typed,
)
from dementia_risk.records.omop.vocabulary import Vocabulary, read_concepts

# A concept with more codings than this, as free text gives it, is kept whole. That bounds the list of them.
MOST_CODINGS = 200
_CODING_TEXTS = ("source", "value", "value_source", "value_text")


class Sifted(Partitioned):
    """A CDM in parts, with the table LEFT_OUT in place of the rows that were dropped.

    With an `index_date`, that table has each person's latest day before it, and their latest of all.
    """

    def __init__(self, source: OmopSource, tables: tuple[str, ...], index_date: date | None) -> None:
        super().__init__(source, tables)
        # The rows that are kept become Python objects, which take far more memory.
        self._people_per_part //= 4
        self._index_date = index_date or date.max
        self._left_out = [pl.DataFrame(schema=LEFT_OUT_SCHEMA)]

    def _rows(self) -> Iterator[tuple[str, pl.DataFrame]]:
        codings: dict[str, pl.DataFrame] = {}
        for table in self._tables:
            has_occurrences = table in ERAS and ERAS[table] in codings and codings[ERAS[table]].height
            if table in EVENT_TABLES and self._source.has(table) and not has_occurrences:
                codings[table] = self._codings(table)
        for table in self._tables_to_read():
            if table not in (*EVENT_TABLES, "note"):
                yield from self._counted(table, read(self._source, table))
        for table, own in codings.items():
            yield from self._counted(table, self._events(table, self._wanted(table, own)))
        if "note" in self._tables and self._source.has("note"):
            yield from self._counted("note", self._notes())
        yield LEFT_OUT, self._latest(pl.concat(self._left_out))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The meaning of the concepts in use. It is kept, so ask only once `_rows` has noted them all."""
        return Vocabulary(read_concepts(self._source, self.concepts))

    def _codings(self, table: str) -> pl.DataFrame:
        """The table's distinct codings. Every concept that it uses is noted, to be looked up."""
        fields = [field for field in FIELDS[table] if field.endswith("concept") or field in _CODING_TEXTS]
        columns = [FIELDS[table][field] for field in fields]
        if isinstance(self._source, OmopDatabase):
            batches = self._source.distinct(table, columns)
        else:
            batches = (_distinct(batch) for batch in self._source.batches(table, columns))
        found: list[pl.DataFrame] = []
        for rows in gathered(typed(table, batch, fields) for batch in batches):
            self.concepts |= concepts_in(rows)
            # A row with a number and one without may differ in meaning, so each coding is tried both ways.
            if "value" in fields:
                rows = pl.concat(rows.with_columns(value=pl.lit(value, pl.Float64)) for value in (None, 0))
            codings = pl.concat([*found, codings_of(rows)]).unique()
            found = [codings.filter(pl.int_range(pl.len()).over("concept") <= MOST_CODINGS)]
        return found[0]

    def _wanted(self, table: str, codings: pl.DataFrame) -> list[int]:
        """The concepts whose rows are kept."""
        has_many = pl.len().over("concept") > MOST_CODINGS
        of_interest = meanings_of(codings.filter(~has_many), EVENT_TABLES[table], self.vocabulary)
        return sorted({*codings.filter(has_many)["concept"], *of_interest["concept"]})

    def _events(self, table: str, wanted: list[int]) -> Iterator[pl.DataFrame]:
        """The typed rows of the wanted concepts. The ids and dates of all the others are checked too."""
        if isinstance(self._source, OmopDatabase) and self._source.can_sift(table):
            for batch in self._source.latest_of_others(table, wanted, self._index_date):
                self._leave_out(table, batch)
            yield from (typed(table, batch) for batch in self._source.of_concepts(table, wanted))
            return
        checked = [field for field in FIELDS[table] if field not in (*TEXTS, "value")]
        for batch in self._source.batches(table, list(FIELDS[table].values())):
            rows = typed(table, batch, checked)
            is_wanted = rows["concept"].is_in(wanted)
            self._leave_out(table, rows.select("person", "date", records=1).filter(~is_wanted))
            yield typed(table, batch.filter(is_wanted))

    def _notes(self) -> Iterator[pl.DataFrame]:
        for rows in read(self._source, "note"):
            is_wanted = may_say_something(rows, self.vocabulary.prose)
            # A note's date does not count as the day of a record.
            self._leave_out("note", rows.filter(~is_wanted).select("person", date=None, records=1))
            yield rows.filter(is_wanted)

    def _leave_out(self, table: str, rows: pl.DataFrame) -> None:
        latest = self._latest(rows.cast(LEFT_OUT_SCHEMA))
        self.rows[table] += int(latest["records"].sum())
        self._left_out.append(latest)
        # Merging only when the newer rows outnumber the merged ones keeps both time and memory in bounds.
        if sum(map(len, self._left_out[1:])) > len(self._left_out[0]):
            self._left_out = [self._latest(pl.concat(self._left_out))]

    def _latest(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row for each person and side of the index date, with the latest day and the count."""
        sides = [] if self._index_date == date.max else [(pl.col("date") < self._index_date).alias("side")]
        latest = rows.group_by("person", *sides).agg(pl.max("date"), pl.sum("records"))
        return latest.select(*LEFT_OUT_SCHEMA)


def _distinct(batch: pl.DataFrame) -> pl.DataFrame:
    """The batch's distinct rows, whatever their measured values, which mean nothing unless they are text."""
    value = FIELDS["measurement"]["value"]
    numbers = [each.name for each in batch if each.name.lower() == value and each.dtype.is_numeric()]
    return batch.drop(numbers).unique()
