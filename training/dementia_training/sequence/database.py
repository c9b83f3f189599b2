"""Reads an OMOP database, once, into the columns from which cohorts are drawn."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.vocabulary import vocabulary as shared_inputs
from dementia_risk.model.graph import Floats
from dementia_risk.model.sequence.codebook import Markers
from dementia_risk.model.sequence.visits import DOMAINS, NEVER, UNDATED, Domain, Ints
from dementia_risk.records.cohort.follow_up import Periods, end_of_data, is_in_future, real_ends
from dementia_risk.records.dates import birthday
from dementia_risk.records.omop.coded_rows import numbered, records_of
from dementia_risk.records.omop.index_date import NO_PERIODS, PERIODS, observation_periods
from dementia_risk.records.omop.tables import COLUMNS, EVENT_TABLES, OmopSource, Part, Partitioned, read
from dementia_risk.records.omop.timelines import person_timeline
from dementia_training.errors import CohortError
from dementia_training.recipe.omop import OmopSpec
from dementia_training.sequence.signs import Signs
from dementia_training.sequence.stored_records import StoredRecords, stored_records
from dementia_training.sequence.vocabulary import SiteVocabulary

_SYNTHETIC = re.compile(r"synpuf|synthea|synthetic|simulat|eunomia", re.IGNORECASE)


class People(NamedTuple):
    born: Floats  # as YYYYMMDD; NaN if unknown
    sex: Floats
    died: Ints
    # The first day with a diagnosis or drug that the service would take as known dementia.
    dementia_from: Ints
    ids: NDArray[np.str_]

    def age(self, person: Ints, day: Ints) -> Floats:
        date = pl.Series(day).cast(pl.Date).dt
        today = date.year() * 10_000 + date.month().cast(pl.Int32) * 100 + date.day()
        return (today.to_numpy() - self.born[person]) // 10_000


@dataclass(frozen=True)
class Database:
    people: People
    # Joined where they touch, and with no end in the future.
    periods: Periods
    records: StoredRecords
    # Those of the recipe's domains that have any record.
    domains: tuple[Domain, ...]
    vocabulary: SiteVocabulary
    markers: Markers
    nameless_drugs: set[int]
    is_synthetic: bool
    notes: list[str]

    def first_day(self, concepts: tuple[int, ...]) -> Ints:
        """By person; NEVER for someone with none of the concepts."""
        first = np.full(self.records.people, NEVER)
        for part in self.records:
            rows = np.isin(part.concept, concepts)
            np.minimum.at(first, part.person[rows], part.day[rows])
        return first


def read_database(source: OmopSource, spec: OmopSpec) -> Database:
    """The people, periods and coded records of an OMOP source that `spec` needs."""
    if not source.has(PERIODS):
        raise CohortError(NO_PERIODS)
    # Diagnoses and drugs decide who is studied, whether or not they are inputs.
    domains = {"condition", "drug", "observation", *spec.domains}
    tables = [table for table in COLUMNS if EVENT_TABLES.get(table, "condition") in domains]
    tables.remove("note")
    cdm = Partitioned(source, (*tables, PERIODS))
    people, periods = [], []
    signs, has_whole_period = None, False
    has_records = np.zeros(len(DOMAINS), bool)
    with stored_records() as records:
        for part in cdm.parts():
            signs = signs or Signs(source, cdm.concepts, spec)
            people.append(_people(part, _first_dates(part, list(signs.dementia_rows(part)))))
            has_whole_period |= not part[PERIODS].drop_nulls().is_empty()
            seen = numbered(part, observation_periods(part))
            periods.append(seen.select(pl.col("person") + records.people, "date", "end").to_numpy().T)
            own = records_of(part)
            has_records[own.domain] = True
            records.add(own, len(part["person"]))
    assert signs is not None
    if not has_whole_period:
        raise CohortError("No observation_period has both a start and an end date. Export the table again.")
    found = tuple(
        domain for domain, has in zip(DOMAINS, has_records, strict=True) if has and domain in spec.domains
    )
    if not found:
        raise CohortError(f"The OMOP data has no records of {', '.join(spec.domains)}. Check `domains`.")
    return Database(
        people=People(*map(np.concatenate, zip(*people, strict=True))),
        periods=_ended(Periods(*np.hstack(periods)), records),
        records=records,
        domains=found,
        vocabulary=signs.vocabulary,
        markers=signs.markers(),
        nameless_drugs=signs.nameless_drugs,
        is_synthetic=is_synthetic(source),
        notes=list(_notes(cdm, signs, spec, found)),
    )


def _ended(periods: Periods, records: StoredRecords) -> Periods:
    """The periods, joined, and with those that are still open ended where the data ends."""
    last_days = np.full(records.people, UNDATED)
    for person, day in chain([(periods.person, periods.end)], ((part.person, part.day) for part in records)):
        np.maximum.at(last_days, person, np.where(is_in_future(day), UNDATED, day))
    return periods._replace(end=real_ends(periods.end, end_of_data(last_days))).joined()


def _people(part: Part, dementia_from: Ints) -> People:
    timelines = [person_timeline(*row) for row in part["person"].iter_rows()]
    born = [float(birthday(each.birth).replace("-", "")) if each.birth else np.nan for each in timelines]
    sex = [shared_inputs()["sex"].encode(each.sex) if each.sex else np.nan for each in timelines]
    died = _first_dates(part, [part["death"]] if "death" in part else [])
    ids = part["person"].to_series().cast(pl.String).to_numpy().astype(str)
    return People(np.array(born), np.array(sex), died, dementia_from, ids)


def _first_dates(part: Part, tables: list[pl.DataFrame]) -> Ints:
    none = pl.DataFrame(schema={"person": pl.Int64, "date": pl.Date})
    rows = numbered(part, pl.concat([none, *(table.select(none.columns) for table in tables)]))
    first = np.full(len(part["person"]), NEVER)
    np.minimum.at(first, rows["person"].to_numpy(), rows["date"].fill_null(UNDATED).to_numpy())
    return first


def is_synthetic(source: OmopSource) -> bool:
    """Whether the database's own cdm_source table says that its people are not real."""
    batches = read(source, "cdm_source") if source.has("cdm_source") else ()
    return any(_SYNTHETIC.search(" ".join(row)) for batch in batches for row in batch.iter_rows())


def _notes(cdm: Partitioned, signs: Signs, spec: OmopSpec, found: tuple[Domain, ...]) -> Iterator[str]:
    if not signs.vocabulary.has_lineage:
        yield (
            "The data has no concept_ancestor rows for these concepts, so each listed concept stood for "
            "itself alone, and drugs were not grouped by ingredient."
        )
    if signs.nameless_drugs and "drug" in found and not spec.drug_classes:
        yield (
            f"{len(signs.nameless_drugs):,} drug concepts have no name and could be dementia drugs, so "
            "they are no inputs. Add the concept table, or list `dementia_drug_concepts` or `drug_classes`."
        )
    if absent := [domain for domain in spec.domains if domain not in found]:
        yield f"The data has no {' or '.join(absent)} records, so the model reads none."
    if not cdm.rows["visit_occurrence"]:
        yield "The data has no visits, so each day with a record counted as one."
    if spec.target == "horizon" and not cdm.rows["death"]:
        yield "The data has no deaths, so those who died count as lost to follow-up, which overstates risk."
    if cdm.orphans:
        yield f"Rows whose person_id is not in the person table were left out: {cdm.orphans:,}."
    if spec.days_observed_before < spec.look_back_days:
        yield (
            f"People entered after {spec.days_observed_before} days of observation, so some had shorter "
            f"records than the {spec.look_back_days} days that the model reads."
        )
