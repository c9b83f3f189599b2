"""Writes simulated people as the CSV files of an OMOP database."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import polars as pl

from dementia_training.simulated_charts.people import CONCEPTS, Person, Record

_GENDERS = {"female": 8532, "male": 8507}
_OUTPATIENT_VISIT, _KG_PER_M2 = 9202, 9531

Row = dict[str, Any]


def write_omop(people: list[Person], folder: Path) -> None:
    """One file for each table, in `folder`."""
    tables: dict[str, list[Row]] = defaultdict(list)
    for person in people:
        for table, row in [*_about(person), *map(_row, person.records)]:
            own_id = {} if table in ("person", "death") else {f"{table}_id": len(tables[table]) + 1}
            tables[table].append(own_id | {"person_id": person.id} | row)
    tables["concept"] = [
        {"concept_id": omop_id, "concept_name": name, "vocabulary_id": vocabulary, "concept_code": code}
        for _, omop_id, vocabulary, code, name in CONCEPTS.values()
    ]
    tables["cdm_source"] = [{"cdm_source_name": "Simulated by dementia-risk"}]
    folder.mkdir(parents=True, exist_ok=True)
    for table, rows in tables.items():
        pl.DataFrame(rows, infer_schema_length=None).write_csv(folder / f"{table}.csv")


def _about(person: Person) -> list[tuple[str, Row]]:
    born = person.born
    birth = {"year_of_birth": born.year, "month_of_birth": born.month, "day_of_birth": born.day}
    period = {
        "observation_period_start_date": person.first_seen,
        "observation_period_end_date": person.last_seen,
    }
    rows: list[tuple[str, Row]] = [
        ("person", {"gender_concept_id": _GENDERS[person.traits.sex]} | birth),
        ("observation_period", period),
    ]
    if person.died:
        rows.append(("death", {"death_date": person.died}))
    return rows


def _row(record: Record) -> tuple[str, Row]:
    day, what, value = record
    if what == "visit":
        dates = {"visit_start_date": day, "visit_end_date": day}
        return "visit_occurrence", {"visit_concept_id": _OUTPATIENT_VISIT, **dates}
    concept = CONCEPTS[what]
    row: Row = {f"{concept.domain}_concept_id": concept.omop_id}
    if concept.domain == "condition":
        return "condition_occurrence", row | {"condition_start_date": day}
    if concept.domain == "drug":
        return "drug_exposure", row | {"drug_exposure_start_date": day}
    if isinstance(value, str):
        return "observation", row | {"observation_date": day, "value_as_concept_id": CONCEPTS[value].omop_id}
    unit = _KG_PER_M2 if what == "bmi" else None
    return "measurement", row | {"measurement_date": day, "value_as_number": value, "unit_concept_id": unit}
