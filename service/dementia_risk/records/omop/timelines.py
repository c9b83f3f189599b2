"""Timelines from OMOP tables. polars sifts the rows; only those in a code set become events."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager

import polars as pl

from dementia_risk.clinical.as_of import AsOf
from dementia_risk.records.chart_batch import ChartBatch
from dementia_risk.records.dates import day_of
from dementia_risk.records.fhir.facts import MOST_UNMAPPED
from dementia_risk.records.omop.coded_rows import coded_rows
from dementia_risk.records.omop.tables import COLUMNS, EVENT_TABLES, OmopSource, Part, Partitioned, typed
from dementia_risk.records.omop.vocabulary import HISTORY_OF, Concepts, Vocabulary, concepts_of, read_concepts
from dementia_risk.records.terminology.units import written_number
from dementia_risk.records.timeline import Domain, Event, Timeline

_SEXES = {8507: "male", 8532: "female"}
# Inpatient visit, emergency room and inpatient visit, inpatient hospital, and intensive care.
_INPATIENT = [9201, 262, 8717, 32037]
_COMPARATORS = {4171756: "<", 4171754: "<=", 4172704: ">", 4171755: ">="}
_TABLES: dict[Domain, tuple[str, ...]] = {
    "condition": ("condition_occurrence", "condition_era"),
    "drug": ("drug_exposure", "drug_era"),
    "observation": ("measurement", "observation"),
}
_KEY = ("concept", "source_concept", "source", "has_value", "answer")
_YES = 4188539


class OmopData:
    description = "OMOP tables"

    def __init__(self, open_source: Callable[[], AbstractContextManager[OmopSource]]) -> None:
        self.open_source = open_source
        self.unmapped: Counter[str] = Counter()
        self.notes: list[str] = []

    def timelines(self, keep_codes: bool) -> Iterator[Timeline]:
        with self.open_source() as source:
            cdm = Partitioned(source)
            vocabulary = None
            for part in cdm.parts():
                if vocabulary is None:
                    concepts = read_concepts(source, cdm.concepts)
                    vocabulary = Vocabulary(concepts)
                    self.notes += _notes(cdm, concepts)
                yield from omop_timelines(part, vocabulary, self.unmapped, keep_codes)


def _notes(cdm: Partitioned, concepts: Concepts) -> Iterator[str]:
    if not concepts:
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

    The vocabulary is `concepts`, or a `concept` table among the frames.
    """
    if concepts is None:
        concepts = concepts_of(typed("concept", frames["concept"])) if "concept" in frames else {}
    part = {table: typed(table, frame) for table, frame in frames.items() if table in COLUMNS}
    return ChartBatch(omop_timelines(part, Vocabulary(concepts), Counter(), keep_codes), as_of)


def omop_timelines(
    part: Part, vocabulary: Vocabulary, unmapped: Counter[str], keep_codes: bool
) -> list[Timeline]:
    people = {row[0]: person_timeline(*row) for row in part["person"].iter_rows()}
    gaps = {
        domain: f"The data has no {tables[0]} table."
        for domain, tables in _TABLES.items()
        if part.keys().isdisjoint(tables)
    }
    for timeline in people.values():
        timeline.gaps.update(gaps)
    if keep_codes:
        for person, coded in zip(part["person"]["person"], coded_rows(part), strict=True):
            people[person].coded = coded

    def rows_of(frame: pl.DataFrame, *columns: str) -> Iterator[tuple]:
        for person, *rest in frame.select("person", *columns).cast({pl.Date: pl.String}).iter_rows():
            if person in people:
                yield people[person], *rest

    if "death" in part:
        for timeline, day in rows_of(part["death"].group_by("person").agg(pl.min("date")), "date"):
            timeline.death = day or ""
    days = [part[table].select("person", "date") for table in EVENT_TABLES if table in part]
    visits = pl.DataFrame(schema={"person": pl.Int64, "visit": pl.Int64, "inpatient": pl.Boolean})
    if "visit_occurrence" in part:
        stays = part["visit_occurrence"].with_columns(
            pl.coalesce("end", "date"), visit="id", inpatient=pl.col("concept").is_in(_INPATIENT)
        )
        visits = stays.select(visits.columns).unique(["person", "visit"])
        days.append(stays.select("person", date="end"))
        for timeline, *stay in rows_of(stays.filter("inpatient").drop_nulls("date"), "date", "end"):
            timeline.stays.append((stay[0], stay[1]))
    if days:
        for timeline, day in rows_of(pl.concat(days).group_by("person").agg(pl.max("date")), "date"):
            timeline.last = day

    for table, domain in EVENT_TABLES.items():
        if table not in part or part[table].is_empty():
            continue
        rows = with_meanings(part[table], domain, vocabulary)
        unknown = rows.drop_nulls("unmapped")
        for code, count in unknown["unmapped"].value_counts().iter_rows():
            if len(unmapped) < MOST_UNMAPPED or code in unmapped:
                unmapped[code] += count
        if domain not in ("condition", "drug"):
            unknown = unknown.filter(pl.col("concept").is_in(HISTORY_OF), pl.col("answer") != 0)
        counts = unknown.group_by("person").agg(pl.len(), (pl.col("concept") != 0).any())
        for timeline, count, has_concept in rows_of(counts, "len", "concept"):
            _note_unknown(timeline, "drug" if domain == "drug" else "condition", count, has_concept)
        found = rows.filter(pl.col("sets").list.len() > 0).explode("sets")
        for person, event in _events(table, found, visits, vocabulary):
            if person in people:
                people[person].add(event)
    return list(people.values())


def person_timeline(person: int, sex: int, year: int | None, month: int | None, day: int | None) -> Timeline:
    birth = f"{year or 0:04}" + (f"-{month:02}" if month else "") + (f"-{day:02}" if month and day else "")
    return Timeline(id=str(person), reference=f"Patient/{person}", birth=day_of(birth), sex=_SEXES.get(sex))


def _note_unknown(timeline: Timeline, domain: Domain, count: int, has_concept: bool) -> None:
    if has_concept:
        # A concept that we cannot look up may well be diabetes, or a brand of donepezil.
        timeline.gaps[domain] = f"Some {domain} concepts cannot be looked up: supply the full concept table."
    else:
        timeline.warn_of_nameless(count)


def with_meanings(rows: pl.DataFrame, domain: str, vocabulary: Vocabulary) -> pl.DataFrame:
    """Each distinct coding is looked up once."""
    lacking = {"source_concept": pl.lit(0, pl.Int64), "source": pl.lit(""), "has_value": pl.lit(False)}
    lacking["answer"] = pl.lit(0, pl.Int64)
    if "value_text" in rows.columns:
        says_yes = pl.any_horizontal(pl.col("value_text", "value_source").str.to_lowercase() == "yes")
        lacking["answer"] = pl.when(says_yes).then(_YES).otherwise("value_concept")
    if "value" in rows.columns:
        texts = pl.any_horizontal(pl.col("^value_(source|text)$") != "")
        lacking["has_value"] = pl.col("value").is_not_null() | (pl.col("value_concept") != 0) | texts
    rows = rows.with_columns(**{name: column for name, column in lacking.items() if name not in rows.columns})
    keys = rows.select(_KEY).unique()
    meanings = [vocabulary.meaning(domain, *key) for key in keys.iter_rows()]
    keys = keys.with_columns(
        sets=pl.Series([meaning.sets for meaning in meanings], dtype=pl.List(pl.String)),
        unmapped=pl.Series([meaning.unmapped for meaning in meanings], dtype=pl.String),
    )
    of_interest = keys.filter((pl.col("sets").list.len() > 0) | pl.col("unmapped").is_not_null())
    return rows.join(of_interest, on=_KEY, maintain_order="left")


def _events(
    table: str, rows: pl.DataFrame, visits: pl.DataFrame, vocabulary: Vocabulary
) -> Iterator[tuple[int, Event]]:
    rows = rows.with_columns(pl.col(pl.Date).cast(pl.String), id=pl.format(f"{table}/{{}}", "id"))
    if "value" not in rows.columns:
        columns = [rows[name].to_list() for name in ("sets", "id", "date", "end") if name in rows.columns]
        yield from zip(rows["person"].to_list(), map(Event, *columns), strict=True)
        return
    written = pl.coalesce(pl.col("^value_text$").replace("", None), "value_source")
    comparator = pl.coalesce(
        pl.col("^operator_concept$").replace_strict(_COMPARATORS, default=None),
        written.str.extract(r"^([<>]=?)"),
    )
    rows = rows.join(visits, on=("person", "visit"), how="left", maintain_order="left").select(
        "person", "sets", "id", "date", "has_value", "value", "value_concept", written.alias("written"),
        "unit_concept", "unit_source", comparator.alias("comparator"), "moment",
        pl.col("visit").cast(pl.String), "inpatient",
    )  # fmt: skip
    for person, name, cited, day, has_value, value, answer, text, unit, unit_text, *rest in rows.iter_rows():
        if has_value or not vocabulary.is_measured(name):
            event = Event(name, cited, day, None, value, vocabulary.unit(unit, unit_text), *rest)
            if value is None:
                event.value = vocabulary.answer(answer, text)
                if not (event.value or answer) and (number := written_number(text)):
                    event.value, event.unit = number[0], number[1] or event.unit
            yield person, event
