"""Simulated patients whose inputs are known, written as FHIR and as OMOP."""

import csv
import json
import random
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from tests.charts import fhir

# The input, if any, then the OMOP concept id, the code and the name.
CONDITIONS = [
    ("diabetes", 201826, "44054006", "Type 2 diabetes mellitus"),
    ("stroke_or_tia", 381316, "230690007", "Cerebrovascular accident"),
    ("atrial_fibrillation", 313217, "49436004", "Atrial fibrillation"),
    *[(None, 2_000_000_000 + n, f"{n + 100}999001", f"Simulated ailment {n}") for n in range(40)],
]
DRUGS = [
    ("aspirin", 19059056, "243670", "aspirin 81 MG Oral Tablet"),
    ("antihypertensives", 19080128, "314076", "lisinopril 10 MG Oral Tablet"),
    *[(None, 2_000_001_000 + n, f"99{n:05}", f"Simulated medicine {n}") for n in range(20)],
]
MEASUREMENTS = [
    ("bmi", 3038553, "39156-5", "Body mass index"),
    *[(None, 2_000_002_000 + n, f"9999{n}-0", f"Simulated test {n}") for n in range(4)],
]
RECORDS_EACH = 31


class Person(NamedTuple):
    truth: dict
    resources: list
    rows: list


def person(seed, key):
    """`key` is the patient's id. Some records fall after the day of assessment."""
    rng = random.Random(seed)
    age, sex = rng.randint(58, 81), rng.choice(["female", "male"])
    born = fhir.AS_OF.replace(year=fhir.AS_OF.year - age) - timedelta(rng.randrange(365))
    truth = {"age": age, "sex": sex, "bmi": None} | {kind[0]: False for kind in CONDITIONS + DRUGS if kind[0]}
    resources = [fhir.patient(id=key, gender=sex, birthDate=str(born))]
    birth = {"year_of_birth": born.year, "month_of_birth": born.month, "day_of_birth": born.day}
    rows = [("person", {"person_id": key, "gender_concept_id": 8507 if sex == "male" else 8532} | birth)]
    for n, days_ago in enumerate(sorted(rng.sample(range(-200, 2500), RECORDS_EACH - 1), reverse=True)):
        day = str(fhir.AS_OF - timedelta(days_ago))
        about = {"id": f"{key}-{n}", "subject": {"reference": f"Patient/{key}"}}
        if n % 6 == 0:
            resources.append(fhir.encounter("AMB", day, day, **about))
            table, row = "visit_occurrence", {"visit_concept_id": 9202, "visit_start_date": day}
        elif n % 6 == 1:
            name, concept, code, text = rng.choice(CONDITIONS)
            coding = fhir.coded(fhir.SNOMED, code, text)
            resources.append(fhir.resource("Condition", code=coding, onsetDateTime=day, **about))
            table, row = (
                "condition_occurrence",
                {"condition_concept_id": concept, "condition_start_date": day},
            )
            if name and days_ago >= 0:
                truth[name] = True
        elif n % 6 == 2:
            name, concept, code, text = rng.choice(DRUGS)
            about["medicationCodeableConcept"] = fhir.coded(fhir.RXNORM, code, text)
            resources.append(fhir.order(None, status="completed", authoredOn=day, **about))
            table, row = "drug_exposure", {"drug_concept_id": concept, "drug_exposure_start_date": day}
            if name and 0 <= days_ago <= 365:
                truth[name] = True
        else:
            name, concept, code, _ = rng.choice(MEASUREMENTS)
            number = round(rng.uniform(19, 38), 1)
            resources.append(fhir.observation(code, number, "kg/m2", day, **about))
            table, row = "measurement", {"measurement_concept_id": concept, "measurement_date": day}
            row |= {"value_as_number": number, "unit_concept_id": 9531}
            if name and 0 <= days_ago <= 1826:
                truth[name] = number
        rows.append((table, {f"{table}_id": n, "person_id": key} | row))
    return Person(truth, resources, rows)


def people(count):
    """With ids that a float would corrupt, in no order."""
    return {(key := str((-1) ** seed * (2**62 + seed))): person(seed, key) for seed in range(count)}


def export_lines(everyone):
    """The text of each file of a Bulk FHIR export."""
    files = defaultdict(list)
    for each in everyone:
        for resource in each.resources:
            files[f"{resource['resourceType']}.ndjson"].append(json.dumps(resource) + "\n")
    return files


def omop_rows(everyone):
    tables = defaultdict(list)
    for each in everyone:
        for table, row in each.rows:
            tables[table].append(row)
    tables["concept"] = [
        {"concept_id": concept, "concept_name": name, "vocabulary_id": vocabulary, "concept_code": code}
        for vocabulary, kinds in (("SNOMED", CONDITIONS), ("RxNorm", DRUGS), ("LOINC", MEASUREMENTS))
        for _, concept, code, name in kinds
    ]
    return tables


def write_export(folder, everyone):
    for name, lines in export_lines(everyone).items():
        random.Random(1).shuffle(lines)
        (folder / name).write_text("".join(lines))


def write_bundles(folder, everyone):
    for position, each in enumerate(everyone):
        (folder / f"{position:06}.json").write_text(json.dumps(fhir.bundle(*each.resources)))


def write_omop(folder, everyone):
    write_tables(folder, omop_rows(everyone))


def write_tables(folder, tables):
    for table, rows in tables.items():
        with (folder / f"{table}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
            writer.writeheader()
            writer.writerows(rows)
