"""Signs of impairment that stand outside a record's own code or value, and diagnoses that are withheld."""

import pytest

from tests.charts.fhir import ICD10, LOINC, SNOMED, assessed, bmi, coded, mmse, resource

DEMENTIA = coded(ICD10, "F03.90")
PANEL = resource("Observation", id="panel", code=coded(LOINC, "72107-6"), effectiveDateTime="2021-03-01")
ORDER = resource("MedicationRequest", medicationCodeableConcept={"text": "Risperidone"}, intent="order")


def part(name, value):
    return {"code": {"text": name}, "valueInteger": value}


def summary_with(*records):
    return assessed(bmi(), *records).summary


@pytest.mark.parametrize(
    "record",
    [
        ORDER | {"reasonCode": [DEMENTIA]},
        ORDER | {"reasonCode": DEMENTIA},
        resource("ServiceRequest", code={"text": "Neurology"}, reasonReference=[{"display": "Memory loss"}]),
        resource("Encounter", diagnosis=[{"condition": {"display": "Vascular dementia"}}]),
        resource("Encounter", contained=[{"resourceType": "Condition", "id": "c", "code": DEMENTIA}]),
        resource("Flag", status="active", code=coded(SNOMED, "52448006")),
        PANEL | {"component": [part("Recall", 0), part("Total score", 17)]},
        resource("Condition", code=coded(ICD10, "R41.0")),
        resource("Condition", code={"text": "Sundowning"}),
        resource("Procedure", code={"text": "Dementia annual review"}),
        resource("Encounter", type=[coded("http://www.ama-assn.org/go/cpt", "99483")]),
        PANEL | {"component": [part("Recall", 3)]},
        PANEL | {"hasMember": [{"reference": "Observation/total"}]},
        PANEL | {"interpretation": [{"coding": [{"code": "A"}]}]},
        PANEL | {"note": [{"text": "Scored 18/30"}]},
    ],
)
def test_these_give_advice(record):
    assert summary_with(record)["state"] == "needs_assessment"


@pytest.mark.parametrize(
    "records",
    [
        [ORDER | {"reasonCode": [{"text": "Family history of dementia"}, 7]}],
        [resource("Flag", status="entered-in-error", code=DEMENTIA)],
        [resource("Condition", code={"text": "Demenz in der Familienanamnese"})],
        [resource("Condition", code={"text": "No confusion"})],
        [resource("Observation", code={"text": "Raising awareness about dementia and memory clinics"})],
        [PANEL],
        [PANEL | {"component": [part("Recall", 0), part("Total score", 29)]}],
        [PANEL | {"hasMember": [{"reference": "Observation/observation"}]}, mmse(29, "2021-03-01")],
    ],
)
def test_these_do_not(records):
    assert summary_with(*records)["state"] == "risk"


@pytest.mark.parametrize(
    "record",
    [
        resource(
            "Condition", code=coded("http://terminology.hl7.org/CodeSystem/data-absent-reason", "masked")
        ),
        resource("Condition", code={"extension": [{"url": "data-absent-reason", "valueCode": "masked"}]}),
        resource("Condition", meta={"security": [{"code": "REDACTED"}]}),
        resource("Condition", meta={"security": [{"code": "SUBSETTED"}]}),
        ORDER
        | {"medicationCodeableConcept": coded("http://terminology.hl7.org/CodeSystem/v3-NullFlavor", "MSK")},
    ],
)
def test_a_withheld_diagnosis_or_medicine_gives_no_risk(record):
    summary = summary_with(record)
    assert summary["reason"] == "chart_incomplete"
    assert "withheld" in summary["findings"][0]["text"]


def test_a_visit_in_a_care_home_shows_that_figures_would_mislead():
    visit = resource("Encounter", type=[{"text": "Nursing Home Visit"}])
    assert summary_with(visit)["reason"] == "figures_mislead"
