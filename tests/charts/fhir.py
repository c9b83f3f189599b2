"""Small FHIR resources for tests. They are about Patient/p unless told otherwise."""

from datetime import date
from functools import cache

import polars as pl

from dementia_risk import load
from dementia_risk.assessment.answers import Answers
from dementia_risk.assessment.results import results_of
from dementia_risk.model.catalog import open_models
from dementia_risk.records.assessment import assess
from dementia_risk.records.fhir.chart import read_chart

AS_OF = date(2021, 4, 1)
SNOMED = "http://snomed.info/sct"
LOINC = "http://loinc.org"
RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
ICD10 = "http://hl7.org/fhir/sid/icd-10-cm"
ICD9 = "http://hl7.org/fhir/sid/icd-9-cm"


@cache
def models():
    return {name: load(name) for name in open_models()}


def coded(system, code, display=None):
    return {"coding": [{"system": system, "code": code} | ({"display": display} if display else {})]}


def status(code):
    return {"coding": [{"code": code}]}


def resource(kind, **fields):
    fields = {"resourceType": kind, "id": kind.lower(), "subject": {"reference": "Patient/p"}} | fields
    return {name: value for name, value in fields.items() if value is not None}


def patient(**fields):
    usual = {"id": "p", "subject": None, "gender": "female", "birthDate": "1950-01-15"}
    return resource("Patient", **usual | fields)


def condition(code, system=SNOMED, **fields):
    return resource("Condition", **{"code": coded(system, code), "onsetDateTime": "2015-06-01"} | fields)


def quantity(value, unit, **more):
    return {"value": value, "system": "http://unitsofmeasure.org", "code": unit} | more


def observation(code, value, unit, when="2021-01-10", **fields):
    usual = {"status": "final", "code": coded(LOINC, code), "valueQuantity": quantity(value, unit)}
    return resource("Observation", **usual | {"effectiveDateTime": when} | fields)


def bmi(value=27.0, when="2021-01-10", **fields):
    return observation("39156-5", value, "kg/m2", when, **fields)


def mmse(value, when="2021-01-10", **fields):
    return observation("72106-8", value, "{score}", when, **fields)


def order(name, **fields):
    usual = {"status": "active", "intent": "order", "authoredOn": "2021-01-10"}
    return resource(
        "MedicationRequest", **usual | {"medicationCodeableConcept": name and {"text": name}} | fields
    )


def encounter(setting, start, end, **fields):
    return resource("Encounter", period={"start": start, "end": end}, **{"class": {"code": setting}} | fields)


def bundle(*resources, **fields):
    entries = [each if "resource" in each else {"resource": each} for each in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries} | fields


def assessed(*resources, complete=True, as_of=AS_OF, inputs=None):
    has_patient = any(each.get("resource", each)["resourceType"] == "Patient" for each in resources)
    timeline = read_chart([bundle(*resources, *[patient()] * (not has_patient))], complete=complete)
    return assess(models().values(), timeline, as_of, inputs)


def result(*resources, model="thin", **options):
    return next(each for each in assessed(*resources, **options).results if each["model"]["id"] == model)


def values(answer):
    """Every input that the chart answered."""
    found = {source["input"]: source["value"] for source in answer["sources"]}
    return found | dict.fromkeys(answer["assumed_absent"], False)


def value(name, *resources, **options):
    return values(result(*resources, **options)).get(name)


def results_in(batch, model):
    """One model's full results for a batch of charts."""
    return results_of(Answers(model, batch.checked(model.checks)))


def inputs_in(batch, model):
    """What was read for each of a model's inputs, as a frame with the id first."""
    rules, encoded = model.checks.rules, batch.checked(model.checks).encoded
    columns = {
        rule.name: pl.Series(list(map(rule.decode, column.tolist())), strict=False)
        for rule, column in zip(rules, encoded.T, strict=True)
    }
    return pl.DataFrame({"id": batch.ids} | columns)
