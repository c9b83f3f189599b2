"""A simulated OMOP database with a known answer, to try the training on.

    python -m dementia_training.sequence.simulated FOLDER [PEOPLE]

Most people have two planted conditions at neighbouring visits before 2018. Alzheimer's is likely only if
FIRST came before SECOND, which counts cannot show. Every other code is noise.
"""

import datetime
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from dementia_risk.model.sequence.events import day_number
from dementia_risk.records.omop.tables import FIELDS

INDEX_DATE = datetime.date(2018, 1, 1)
HORIZON_YEARS = 2
# Real concepts.
ALZHEIMERS, FAMILIAL_ALZHEIMERS, MCI, DONEPEZIL = 378419, 4043241, 4297400, 715997
# Made up, in the range that OMOP leaves to sites. Each kind takes the ids from its own upwards.
FIRST, SECOND, DONEPEZIL_TABLET, DRUG_CLASS = range(2_000_000_001, 2_000_000_005)
CONDITIONS, MEASUREMENTS, PROCEDURES, INGREDIENTS, PRODUCTS = range(2_000_001_000, 2_000_006_000, 1000)
ICD_CODE_OF_FIRST = "X00.1"
# DRUG_CLASS holds the first half of the ingredients, and donepezil.
CODES_PER_KIND = 40

_INDEX = day_number(INDEX_DATE)
_YEARS_BEFORE, _YEARS_AFTER, _VISITS_PER_YEAR = 2, 2.5, 4
_PER_VISIT = {
    "condition_occurrence": (CONDITIONS, 1.2),
    "measurement": (MEASUREMENTS, 1.0),
    "drug_exposure": (PRODUCTS, 1.0),
    "procedure_occurrence": (PROCEDURES, 0.4),
}


def simulate(people: int, seed: int = 1, *, signal: bool = True) -> dict[str, pl.DataFrame]:
    """Tables by name, under the CDM's column names. Without `signal`, everyone has the same risk."""
    random = np.random.default_rng(seed)
    person = np.arange(people)
    age = random.integers(60, 90, people)
    start = np.full(people, _INDEX - 365 * _YEARS_BEFORE - 1)
    died = _INDEX + random.exponential(30 * 365, people).astype(int)
    lost = _INDEX + random.exponential(20 * 365, people).astype(int)
    end = np.minimum(np.minimum(died, lost), _INDEX + int(365 * _YEARS_AFTER))

    visitor = person.repeat(random.poisson(_VISITS_PER_YEAR * (end - start) / 365))
    visit_day = random.integers(start[visitor], end[visitor] + 1)
    visitor, visit_day = np.unique(np.column_stack([visitor, visit_day]), axis=0).T
    visit = np.arange(len(visitor))
    events = {}
    for table, (lowest, per_visit) in _PER_VISIT.items():
        at = visit.repeat(random.poisson(per_visit, len(visit)))
        concept = lowest + (CODES_PER_KIND * random.random(len(at)) ** 2).astype(int)
        events[table] = [(visitor[at], concept, visit_day[at], at)]

    def record(table: str, rows: np.ndarray, concept: np.ndarray | int, day: np.ndarray) -> None:
        own = np.broadcast_arrays(person, concept, day, -1)  # a visit that is not in the table
        events[table].append(tuple(column[rows] for column in own))

    in_look_back = (visit_day >= _INDEX - 700) & (visit_day < _INDEX)
    earlier = np.bincount(visitor, in_look_back, people).astype(int)
    pair = visit[in_look_back][
        (earlier.cumsum() - earlier + random.random(people) * (earlier - 1))
        .astype(int)
        .clip(0, in_look_back.sum() - 1)
    ]
    in_order = random.random(people) < 0.5
    planted = (random.random((2, people)) < 0.8) & (earlier >= 2)
    for has, concept, at in zip(planted, (FIRST, SECOND), (pair + ~in_order, pair + in_order), strict=True):
        events["condition_occurrence"].append(
            (person[has], np.full(has.sum(), concept), visit_day[at[has]], at[has])
        )
    log_odds = -2.8 + 3.2 * (planted.all(axis=0) & in_order) + 0.03 * (age - 75) if signal else -1.3
    is_ill = random.random(people) < special.expit(log_odds)
    diagnosed = _INDEX + random.integers(0, 365 * HORIZON_YEARS, people)
    is_prevalent = random.random(people) < 0.02
    diagnosed -= is_prevalent * 365 * HORIZON_YEARS
    is_seen = (is_ill | is_prevalent) & (diagnosed <= end)
    record(
        "condition_occurrence", is_seen, random.choice([ALZHEIMERS, FAMILIAL_ALZHEIMERS], people), diagnosed
    )
    record("drug_exposure", is_seen & (diagnosed + 30 <= end), DONEPEZIL_TABLET, diagnosed + 30)
    record("condition_occurrence", random.random(people) < 0.3, MCI, random.integers(start, end + 1))

    tables = {
        "person": {
            "person": person,
            "sex_concept": random.choice([8507, 8532], people),
            "year": INDEX_DATE.year - 1 - age,
        },
        "observation_period": {"person": person, "date": start, "end": end},
        "death": {"person": person[died == end], "date": died[died == end]},
        "visit_occurrence": {
            "person": visitor,
            "id": visit,
            "concept": np.full(len(visit), 9202),
            "date": visit_day,
        },
        **_vocabulary(),
    }
    for table, groups in events.items():
        columns = [np.concatenate(column) for column in zip(*groups, strict=True)]
        tables[table] = dict(zip(("person", "concept", "date", "visit"), columns, strict=True))
        tables[table]["id"] = np.arange(len(columns[0]))
    return {
        table: pl.DataFrame(columns)
        .with_columns(pl.col("^(date|end)$").cast(pl.Date))
        .rename(FIELDS[table], strict=False)
        for table, columns in tables.items()
    }


def _vocabulary() -> dict[str, dict]:
    concepts = [
        (ALZHEIMERS, "Alzheimer's disease", "SNOMED", "26929004", ""),
        (FAMILIAL_ALZHEIMERS, "Familial Alzheimer's disease of early onset", "SNOMED", "230265002", ""),
        (MCI, "Mild cognitive disorder", "SNOMED", "386805003", ""),
        (DONEPEZIL, "donepezil", "RxNorm", "135447", "Ingredient"),
        (DONEPEZIL_TABLET, "Simulated brand", "RxNorm", "brand", "Branded Drug"),
        (DRUG_CLASS, "Simulated drug class", "ATC", "class", "ATC 2nd"),
        (FIRST, "Simulated first condition", "SNOMED", "first", ""),
        (SECOND, "Simulated second condition", "SNOMED", "second", ""),
        (icd := DRUG_CLASS + 1, "Simulated first condition, in ICD", "ICD10CM", ICD_CODE_OF_FIRST, ""),
    ]
    lineage = [(FAMILIAL_ALZHEIMERS, ALZHEIMERS), (DONEPEZIL_TABLET, DONEPEZIL), (DONEPEZIL, DRUG_CLASS)]
    for number in range(CODES_PER_KIND):
        for lowest, what, system, kind in (
            (CONDITIONS, "condition", "SNOMED", ""),
            (MEASUREMENTS, "measurement", "LOINC", ""),
            (PROCEDURES, "procedure", "SNOMED", ""),
            (INGREDIENTS, "ingredient", "RxNorm", "Ingredient"),
            (PRODUCTS, "product", "RxNorm", "Clinical Drug"),
        ):
            concepts.append((lowest + number, f"Simulated {what} {number}", system, f"{what}-{number}", kind))
        # Every tenth product combines two ingredients.
        lineage += [
            (PRODUCTS + number, INGREDIENTS + number + part) for part in range(1 + (number % 10 == 0))
        ]
        if number < CODES_PER_KIND // 2:
            lineage.append((INGREDIENTS + number, DRUG_CLASS))

    def columns(names: str, rows: list) -> dict:
        return dict(zip(names.split(), zip(*rows, strict=True), strict=True))

    return {
        "concept": columns("concept name system code kind", concepts),
        "concept_ancestor": columns("concept ancestor_concept", lineage),
        "concept_relationship": columns("concept target_concept name", [(icd, FIRST, "Maps to")]),
        "cdm_source": {"name": ["Simulated by dementia-risk"]},
    }


def write_tables(tables: dict[str, pl.DataFrame], folder: Path) -> Path:
    """Write each table as a file in `folder`."""
    folder.mkdir(parents=True)
    for table, rows in tables.items():
        rows.write_csv(folder / f"{table}.csv")
    return folder


if __name__ == "__main__":
    write_tables(simulate(int(sys.argv[2]) if len(sys.argv) > 2 else 4000), Path(sys.argv[1]))
