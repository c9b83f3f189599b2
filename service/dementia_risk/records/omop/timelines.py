"""Timelines from OMOP tables. polars sifts the rows; only those in a code set become events."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import date

import polars as pl

from dementia_risk.clinical.as_of import AsOf
from dementia_risk.errors import DataError
from dementia_risk.records.chart_batch import ChartBatch
from dementia_risk.records.dates import ONGOING, day_of
from dementia_risk.records.omop.coded_rows import coded_rows
from dementia_risk.records.omop.events import Run, events_of, with_meanings
from dementia_risk.records.omop.index_date import NO_PERIODS, PERIODS, observation_periods, split_at
from dementia_risk.records.omop.notes import events_in_notes
from dementia_risk.records.omop.sifting import Sifted
from dementia_risk.records.omop.tables import (
    COLUMNS,
    EVENT_TABLES,
    LEFT_OUT,
    OmopSource,
    Part,
    Partitioned,
    typed,
)
from dementia_risk.records.omop.vocabulary import (
    HISTORY_OF,
    Concepts,
    Vocabulary,
    concepts_of,
    read_concepts,
    with_ancestors,
)
from dementia_risk.records.terminology.code_sets import count_unmapped
from dementia_risk.records.timeline import Domain, Timeline

_SEXES = {8507: "male", 8532: "female"}
# Inpatient visit, emergency room and inpatient visit, inpatient hospital, and intensive care.
_INPATIENT = [9201, 262, 8717, 32037]
_TABLES: dict[Domain, tuple[str, ...]] = {
    "condition": ("condition_occurrence", "condition_era"),
    "drug": ("drug_exposure", "drug_era"),
    "observation": ("measurement", "observation"),
}
People = dict[int, Timeline]


class OmopData:
    """The people of an OMOP source. `unmapped` and `notes` fill up as their timelines are read."""

    description = "OMOP tables"

    def __init__(self, open_source: Callable[[], AbstractContextManager[OmopSource]]) -> None:
        self.open_source = open_source
        self.unmapped: Counter[str] = Counter()
        self.notes: list[str] = []

    def timelines(self, keep_codes: bool, index_date: date | None = None) -> Iterator[Timeline]:
        """Each person's timeline, in the order of the person table."""
        with self.open_source() as source:
            tables = (*COLUMNS, PERIODS) if index_date else tuple(COLUMNS)
            # A sequence model reads every record.
            is_whole = keep_codes and not index_date
            cdm = Partitioned(source, tables) if is_whole else Sifted(source, tables, index_date)
            if index_date and not source.has(PERIODS):
                raise DataError(NO_PERIODS)
            vocabulary = None
            for part in cdm.parts():
                if vocabulary is None:
                    vocabulary = (
                        cdm.vocabulary
                        if isinstance(cdm, Sifted)
                        else Vocabulary(read_concepts(source, cdm.concepts))
                    )
                    self.notes += _notes(cdm, vocabulary)
                if index_date:
                    yield from _timelines_before(index_date, part, vocabulary, self.unmapped)
                else:
                    yield from omop_timelines(part, vocabulary, self.unmapped, keep_codes)


def _notes(cdm: Partitioned, vocabulary: Vocabulary) -> Iterator[str]:
    if not vocabulary.has_concepts:
        yield "There is no concept table, so only listed concept ids and source codes could be recognised."
    if cdm.orphans:
        yield f"Rows whose person_id is not in the person table were left out: {cdm.orphans}."
    for tables in [*_TABLES.values(), ("death",)]:
        if not any(cdm.rows[table] for table in tables):
            yield f"There are no rows of {' or '.join(tables)}."


def omop_batch(
    frames: Mapping[str, pl.DataFrame],
    as_of: AsOf,
    concepts: Concepts | None = None,
    *,
    keep_codes: bool = False,
) -> ChartBatch:
    """For frames, by table name, that hold all the rows of some people, as in one partition on Spark.

    The vocabulary is `concepts`, or the tables `concept` and `concept_ancestor` among the frames.
    """
    if concepts is None:
        concepts = concepts_of(typed("concept", frames["concept"])) if "concept" in frames else {}
        if "concept_ancestor" in frames:
            concepts = with_ancestors(concepts, typed("concept_ancestor", frames["concept_ancestor"]))
    part = {table: typed(table, frame) for table, frame in frames.items() if table in COLUMNS}
    return ChartBatch(omop_timelines(part, Vocabulary(concepts), Counter(), keep_codes), as_of)


def omop_timelines(
    part: Part, vocabulary: Vocabulary, unmapped: Counter[str], keep_codes: bool
) -> list[Timeline]:
    """The timeline of each person of a part. Codes that nothing recognises are counted in `unmapped`."""
    people = _unfinished(part, vocabulary, unmapped, keep_codes)
    for timeline in people.values():
        timeline.finish()
    return list(people.values())


def _timelines_before(
    index_date: date, part: Part, vocabulary: Vocabulary, unmapped: Counter[str]
) -> list[Timeline]:
    """Each person's timeline from the rows before the index date, with the other rows as its hindsight."""
    people, afterwards = (
        _unfinished(rows, vocabulary, unmapped, False) for rows in split_at(part, index_date)
    )
    periods: dict[str, list[tuple[str, str]]] = {timeline.id: [] for timeline in people.values()}
    for timeline, start, end in _rows_of(people, observation_periods(part), "date", "end"):
        periods[timeline.id].append((start, end))
    for timeline, later in zip(people.values(), afterwards.values(), strict=True):
        hindsight = timeline.rewind(index_date.isoformat())
        hindsight.events += [event for events in later.events.values() for event in events]
        hindsight.periods = periods[timeline.id]
        hindsight.contacts = set(filter(None, [later.last or timeline.last]))
        hindsight.may_hide_dementia = "condition" in later.gaps
        timeline.finish()
    return list(people.values())


def _unfinished(part: Part, vocabulary: Vocabulary, unmapped: Counter[str], keep_codes: bool) -> People:
    people = {row[0]: person_timeline(*row) for row in part["person"].iter_rows()}
    for domain, tables in _TABLES.items():
        if part.keys().isdisjoint(tables):
            for timeline in people.values():
                timeline.gaps[domain] = f"The data has no {tables[0]} table."
    if keep_codes:
        for person, coded in zip(part["person"]["person"], coded_rows(part), strict=True):
            people[person].coded = coded
    _add_dates(people, part)
    visits = _add_visits(people, part, vocabulary)
    for table, table_domain in EVENT_TABLES.items():
        if table in part and not part[table].is_empty():
            rows = with_meanings(part[table], table_domain, vocabulary)
            _note_unknown(people, rows.drop_nulls("unmapped"), table_domain, unmapped)
            _add_events(people, events_of(table, rows, visits, vocabulary))
    if "note" in part:
        _add_events(people, events_in_notes(part["note"], vocabulary.prose))
    return people


def person_timeline(person: int, sex: int, year: int | None, month: int | None, day: int | None) -> Timeline:
    """A timeline with no events yet, from a typed row of the person table."""
    birth = f"{year or 0:04}" + (f"-{month:02}" if month else "") + (f"-{day:02}" if month and day else "")
    return Timeline(id=str(person), reference=f"Patient/{person}", birth=day_of(birth), sex=_SEXES.get(sex))


def _rows_of(people: People, rows: pl.DataFrame, *columns: str) -> Iterator[tuple]:
    """Each row's timeline, and then its cells in these columns, with dates as text."""
    for person, *cells in rows.select("person", *columns).cast({pl.Date: pl.String}).iter_rows():
        if person in people:
            yield people[person], *cells


def _add_dates(people: People, part: Part) -> None:
    """The day of death, and that of the latest record."""
    if "death" in part:
        # The earliest real date is noted last, and so stands.
        for timeline, day in _rows_of(people, part["death"].sort("date", descending=True), "date"):
            timeline.note_death(day)
    days = [part[table].select("person", "date") for table in (*EVENT_TABLES, LEFT_OUT) if table in part]
    if "visit_occurrence" in part:
        days += [part["visit_occurrence"].select("person", date=column) for column in ("date", "end")]
    if days:
        real = pl.concat(days).filter(pl.col("date") < date.fromisoformat(ONGOING))
        for timeline, day in _rows_of(people, real.group_by("person").agg(pl.max("date")), "date"):
            timeline.last = day


def _add_visits(people: People, part: Part, vocabulary: Vocabulary) -> pl.DataFrame:
    """Add stays in hospital and visits to services. Gives each visit, with whether it was such a stay."""
    if "visit_occurrence" not in part:
        return pl.DataFrame(schema={"person": pl.Int64, "visit": pl.Int64, "inpatient": pl.Boolean})
    rows = part["visit_occurrence"].with_columns(
        pl.coalesce("end", "date"), inpatient=pl.col("concept").is_in(_INPATIENT)
    )
    for timeline, start, end in _rows_of(people, rows.filter("inpatient").drop_nulls("date"), "date", "end"):
        timeline.stays.append((start, end))
    visits = rows.select("person", "inpatient", visit="id").unique(["person", "visit"])
    services = with_meanings(rows, "visit", vocabulary)
    _add_events(people, events_of("visit_occurrence", services, visits, vocabulary))
    return visits


def _add_events(people: People, runs: Iterator[Run]) -> None:
    for person, code_set, events in runs:
        if person in people:
            people[person].events.setdefault(code_set, []).extend(events)


def _note_unknown(people: People, rows: pl.DataFrame, table_domain: str, unmapped: Counter[str]) -> None:
    """Count rows of unknown meaning, and note on the timeline those that may be diagnoses or medicines."""
    for code, count in rows["unmapped"].value_counts().sort("unmapped").iter_rows():
        count_unmapped(unmapped, code, count)
    if table_domain not in ("condition", "drug"):
        rows = rows.filter(pl.col("concept").is_in(HISTORY_OF), pl.col("answer_concept") != 0)
    domain: Domain = "drug" if table_domain == "drug" else "condition"
    counts = rows.group_by("person").agg(pl.len(), (pl.col("concept") != 0).any())
    for timeline, count, has_concept in _rows_of(people, counts, "len", "concept"):
        if has_concept:
            # A concept that we cannot look up may well be diabetes, or a brand of donepezil.
            reason = f"Some {domain} concepts cannot be looked up: supply the full concept table."
            timeline.gaps[domain] = reason
        else:
            timeline.warn_of_nameless(count)
