"""Simulated people with a course of events, written as OMOP, as a Bulk FHIR export and as Bundles."""

import json
from collections import defaultdict
from datetime import date
from typing import NamedTuple

from dementia_risk.records.cohort import Design, extract_cohort
from tests.charts import fhir, simulated

INDEX = date(2015, 1, 1)
YEARLY = tuple(f"{year}-12-31" for year in range(2010, 2021))
# The OMOP concept id and the SNOMED code.
CONDITIONS = {
    "dementia": (4182210, "52448006"),
    "diabetes": (201826, "44054006"),
    "depression": (4152280, "370143000"),
    "depression_resolved": (2_000_000_001, "196381000000100"),
    "memory_complaint": (439795, "386805003"),
    "parkinsons": (381270, "49049000"),
    "delirium": (373995, "2776000"),
    "unknown": (777, None),
}
DRUGS = {"donepezil": (715997, "135447"), "aspirin": (19059056, "243670"), "unknown": (778, None)}
MEASURES = {"bmi": (3038553, "39156-5", "kg/m2"), "mmse": (42869860, "72106-8", "{score}")}


class Record(NamedTuple):
    """`kind` is `condition`, `drug`, `measure` or `stay`. Only FHIR has the day `written`."""

    kind: str
    name: str
    start: str | None
    end: str | None = None
    value: float | None = None
    written: str | None = None
    # The position of the stay that it belongs to, among the person's records.
    stay: int | None = None


class Person(NamedTuple):
    """By default someone is observed from their first visit to their last."""

    records: tuple[Record, ...] = ()
    visits: tuple[str, ...] = YEARLY
    periods: tuple[tuple[str, str | None], ...] | None = None
    born: str = "1945-03-01"
    died: str | None = None


def has(name, start, **more):
    return Record("condition", name, start, **more)


def omop_tables(people):
    tables = defaultdict(list)
    for key, person in enumerate(people):
        for table, row in _rows(person):
            tables[table].append({"person_id": key} | row)
    # Someone who never enters keeps these tables from being empty.
    for table, row in _rows(_STRANGER):
        tables[table].append({"person_id": len(people)} | row)
    for vocabulary, kinds in (("SNOMED", CONDITIONS), ("RxNorm", DRUGS), ("LOINC", MEASURES)):
        tables["concept"] += [
            {"concept_id": concept, "concept_name": name, "vocabulary_id": vocabulary, "concept_code": code}
            for name, (concept, code, *_) in kinds.items()
            if code
        ]
    return tables


_STRANGER = Person(
    (
        has("diabetes", "2001-01-01"),
        Record("drug", "aspirin", "2001-01-01"),
        Record("measure", "bmi", "2001-01-01", value=25),
    ),
    visits=("2001-01-01",),
    died="2001-02-01",
)


def _rows(person):
    year, month, day = map(int, person.born.split("-"))
    birth = {"year_of_birth": year, "month_of_birth": month, "day_of_birth": day}
    yield "person", {"gender_concept_id": 8532} | birth
    for start, end in person.periods or [(person.visits[0], person.visits[-1])]:
        yield (
            "observation_period",
            {"observation_period_start_date": start, "observation_period_end_date": end},
        )
    if person.died is not None:
        yield "death", {"death_date": person.died}
    for visit in person.visits:
        yield "visit_occurrence", {"visit_concept_id": 9202, "visit_start_date": visit}
    for number, (kind, name, start, end, value, _, stay) in enumerate(person.records):
        if kind == "condition":
            row = {"condition_concept_id": CONDITIONS[name][0], "condition_start_date": start}
            # On the problem list, as FHIR's active Conditions are.
            row |= {"condition_end_date": end, "condition_type_concept_id": 32840}
            yield "condition_occurrence", row | {"stop_reason": end and "resolved"}
        elif kind == "drug":
            row = {"drug_concept_id": DRUGS[name][0], "drug_exposure_start_date": start}
            yield "drug_exposure", row | {"drug_exposure_end_date": end}
        elif kind == "measure":
            row = {"measurement_concept_id": MEASURES[name][0], "measurement_date": start}
            row |= {"value_as_number": value, "unit_source_value": MEASURES[name][2]}
            yield "measurement", row | {"visit_occurrence_id": stay}
        else:
            row = {"visit_occurrence_id": number, "visit_concept_id": 9201}
            yield "visit_occurrence", row | {"visit_start_date": start, "visit_end_date": end}


def _resources(key, person):
    died = {"deceasedBoolean": True} if person.died == "" else {"deceasedDateTime": person.died}
    yield fhir.patient(id=str(key), birthDate=person.born, **died)
    subject = {"reference": f"Patient/{key}"}
    for number, visit in enumerate(person.visits):
        yield fhir.encounter("AMB", visit, visit, id=f"{key}-visit-{number}", subject=subject)
    for number, (kind, name, start, end, value, written, stay) in enumerate(person.records):
        about = {"id": f"{key}-{number}", "subject": subject}
        if stay is not None:
            about["encounter"] = {"reference": f"Encounter/{key}-{stay}"}
        if kind == "condition":
            about |= {"onsetDateTime": start, "abatementDateTime": end, "recordedDate": written}
            about["clinicalStatus"] = fhir.status("resolved" if end else "active")
            yield fhir.condition(CONDITIONS[name][1] or "1", **about)
        elif kind == "drug":
            about |= {"effectivePeriod": {"start": start, "end": end}, "dateAsserted": written}
            if code := DRUGS[name][1]:
                about["medicationCodeableConcept"] = fhir.coded(fhir.RXNORM, code)
            else:
                about["medicationReference"] = {"reference": "Medication/lost"}
            yield fhir.resource("MedicationStatement", status="completed", **about)
        elif kind == "measure":
            yield fhir.observation(
                MEASURES[name][1], value, MEASURES[name][2], start, issued=written, **about
            )
        else:
            yield fhir.encounter("IMP", start, end, **about)


def write(folder, form, people):
    """Writes the people, with their positions as ids, as `omop`, `export` or `bundles`."""
    folder.mkdir(parents=True)
    charts = [list(_resources(key, person)) for key, person in enumerate([*people, _STRANGER])]
    if form == "omop":
        simulated.write_tables(folder, omop_tables(people))
    elif form == "export":
        lines = [json.dumps(resource) for chart in charts for resource in chart]
        (folder / "export.ndjson").write_text("\n".join(lines))
    else:
        for key, chart in enumerate(charts):
            (folder / f"{key:05}.json").write_text(json.dumps(fhir.bundle(*chart)))
    return folder


def extracted(folder, form, people, model="thin", **design):
    return extract_cohort(write(folder, form, people), fhir.models()[model].checks, Design(INDEX, **design))
