"""Writes simulated people as a Bulk FHIR export."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from dementia_training.simulated_charts.people import CONCEPTS, Person, Record

_SYSTEMS = {
    "SNOMED": "http://snomed.info/sct",
    "LOINC": "http://loinc.org",
    "RxNorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
}
_AMBULATORY = {"system": "http://terminology.hl7.org/CodeSystem/v3-ActCode", "code": "AMB"}
_UNITS = {"bmi": "kg/m2", "mmse": "{score}"}

Resource = dict[str, Any]


def write_fhir(people: list[Person], folder: Path) -> None:
    """One NDJSON file for each type of resource, in `folder`."""
    lines: dict[str, list[str]] = defaultdict(list)
    for person in people:
        lines["Patient"].append(json.dumps(_patient(person)))
        subject = {"reference": f"Patient/{person.id}"}
        for number, record in enumerate(person.records):
            kind, fields = _resource(record)
            resource = {"resourceType": kind, "id": f"{person.id}-{number}", "subject": subject, **fields}
            lines[kind].append(json.dumps(resource))
    folder.mkdir(parents=True, exist_ok=True)
    for kind, resources in lines.items():
        (folder / f"{kind}.ndjson").write_text("\n".join(resources) + "\n")


def _patient(person: Person) -> Resource:
    patient = {
        "resourceType": "Patient",
        "id": str(person.id),
        "meta": {"source": "urn:dementia-risk:simulated"},
        "gender": person.traits.sex,
        "birthDate": person.born.isoformat(),
    }
    if person.died:
        patient["deceasedDateTime"] = person.died.isoformat()
    return patient


def _resource(record: Record) -> tuple[str, Resource]:
    day, what, value = record.day.isoformat(), record.what, record.value
    if what == "visit":
        return "Encounter", {"status": "finished", "class": _AMBULATORY, "period": {"start": day, "end": day}}
    if CONCEPTS[what].domain == "condition":
        return "Condition", {"code": _coded(what), "onsetDateTime": day, "recordedDate": day}
    if CONCEPTS[what].domain == "drug":
        order = {"status": "completed", "intent": "order", "authoredOn": day}
        return "MedicationRequest", {**order, "medicationCodeableConcept": _coded(what)}
    observation = {"status": "final", "code": _coded(what), "effectiveDateTime": day}
    if isinstance(value, str):
        return "Observation", {**observation, "valueCodeableConcept": _coded(value)}
    quantity = {"value": value, "system": "http://unitsofmeasure.org", "code": _UNITS[what]}
    return "Observation", {**observation, "valueQuantity": quantity}


def _coded(what: str) -> Resource:
    concept = CONCEPTS[what]
    return {
        "coding": [{"system": _SYSTEMS[concept.vocabulary], "code": concept.code, "display": concept.name}]
    }
