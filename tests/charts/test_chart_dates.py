"""What periods, supplies, statuses and placeholders say of when a thing was true, in FHIR and in OMOP."""

from datetime import date

import pytest

from dementia_risk.records.assessment import assess
from dementia_risk.records.dates import ONGOING
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.omop.vocabulary import Concept
from tests.charts.fhir import (
    ICD10,
    LOINC,
    SNOMED,
    bundle,
    coded,
    condition,
    encounter,
    mmse,
    models,
    order,
    patient,
    quantity,
    resource,
    status,
    value,
    values,
)
from tests.charts.test_partial_charts import MODIFIER, thin_on
from tests.charts.test_same_record import from_fhir, from_omop

ACTIVE = {"clinicalStatus": status("active")}
OF_A_VISIT = ACTIVE | {"category": [status("encounter-diagnosis")]}
AT_THE_VISIT = {"encounter": {"reference": "Encounter/encounter"}}
PLACEHOLDERS = ["0001-01-01", "1899-12-30", "1900-01-01", "9999-12-31"]


@pytest.mark.parametrize(
    ("case", "risk"),
    [("depression-resolved", 0.037), ("old-encounter-diagnosis", 0.037), ("bounds-period", 0.083)],
)
def test_depression_counts_only_within_the_year(case, risk, shared):
    assert thin_on(shared / f"cases/charts/{case}.json")["probability"] == pytest.approx(risk, abs=5e-4)


@pytest.mark.parametrize(
    ("case", "name", "expected"),
    [("smoking-period.json", "smoking", "current"), ("omop-days-supply", "aspirin", True)],
)
def test_a_period_reaches_into_the_look_back(case, name, expected, shared):
    assert values(thin_on(shared / "cases/charts" / case))[name] == expected


def test_an_icd_source_value_counts_beside_another_concept(shared):
    assert values(thin_on(shared / "cases/charts/omop-source-code"))["dementia"] is True


@pytest.mark.parametrize(("source", "counts"), [("290.42", True), ("G30..00", False), ("29042", False)])
def test_a_source_value_that_may_be_no_icd_code_adds_nothing_to_a_known_concept(source, counts):
    row = {"condition_concept_id": 1, "condition_start_date": "2020-01-01", "condition_source_value": source}
    timeline = from_omop("condition_occurrence", row, {1: Concept(SNOMED, "2073000", "Delusions")})
    assert ("dementia" in timeline.events) is counts


def test_a_death_before_birth_hides_no_advice(shared):
    timeline = read_chart([(shared / "cases/charts/death-before-birth.json").read_bytes()])
    assessment = assess([models()["thin"]], timeline, date(2027, 1, 2))
    assert assessment.summary["state"] == "needs_assessment"
    assert "date of death" in str(assessment.summary["findings"])


@pytest.mark.parametrize("day", [*PLACEHOLDERS, "1930-05-05"])
def test_a_placeholder_is_no_death(day):
    in_fhir = read_chart([bundle(patient(deceasedDateTime=day))])
    for timeline in (in_fhir, from_omop("death", {"death_date": day})):
        assert timeline.death is None
        assert "taken as living" in timeline.warnings[0]


@pytest.mark.parametrize("day", PLACEHOLDERS)
def test_a_placeholder_is_no_date(day):
    row = {"measurement_concept_id": 42869860, "measurement_date": day, "value_as_number": 15}
    for timeline in (from_fhir(mmse(15, day)), from_omop("measurement", row)):
        assert timeline.events["mmse"][0].start is None
    assert read_chart([bundle(patient(birthDate=day))]).birth is None
    depressed = condition("F32.9", ICD10, onsetDateTime=day, recordedDate="2021-01-01", **ACTIVE)
    assert value("depression", depressed | {"abatementDateTime": day}) is True


@pytest.mark.parametrize(
    ("fields", "visit", "is_recent"),
    [
        (ACTIVE, None, True),
        (OF_A_VISIT, None, False),
        (OF_A_VISIT | {"category": [status("encounter-diagnosis"), status("problem-list-item")]}, None, True),
        (OF_A_VISIT | {"recordedDate": "2021-01-01"}, None, True),
        (OF_A_VISIT | AT_THE_VISIT, "2021-01-01", True),
        (OF_A_VISIT | AT_THE_VISIT, "2016-01-01", False),
        (OF_A_VISIT | AT_THE_VISIT, None, True),
    ],
)
def test_an_encounter_diagnosis_ends_with_its_visit(fields, visit, is_recent):
    visits = [encounter("AMB", visit, visit)] if visit else []
    assert value("depression", condition("F32.9", ICD10, **fields), *visits) is is_recent


@pytest.mark.parametrize(
    ("depression", "resolution", "is_recent"),
    [
        ({}, {}, False),
        ({"onsetDateTime": "2019-01-01"}, {}, True),
        ({"recordedDate": "2019-01-01"}, {}, True),
        ({}, {"onsetDateTime": "2021-01-01"}, True),
        ({}, {"onsetDateTime": None}, True),
        ({}, {"modifierExtension": MODIFIER}, True),
    ],
)
def test_a_resolved_code_ends_only_what_came_before(depression, resolution, is_recent):
    resolved = condition("196381000000100", **{"id": "over", "onsetDateTime": "2018-01-01"} | resolution)
    assert value("depression", condition("F32.9", ICD10, **ACTIVE | depression), resolved) is is_recent


@pytest.mark.parametrize(
    ("fields", "row", "end", "is_resolved"),
    [
        (ACTIVE, {"condition_type_concept_id": 32840}, ONGOING, False),
        (ACTIVE, {"condition_status_source_value": "Active"}, ONGOING, False),
        ({}, {}, None, False),
        ({"clinicalStatus": status("inactive")}, {"condition_status_concept_id": 32906}, None, True),
        (
            {"abatementDateTime": "2016-01-01"},
            {"condition_end_date": "2016-01-01", "stop_reason": "Resolved"},
            "2016-01-01",
            True,
        ),
    ],
)
def test_a_diagnosis_ends_alike_in_both_sources(fields, row, end, is_resolved):
    row = row | {"condition_concept_id": 4304008, "condition_start_date": "2015-06-01"}
    for timeline in (from_fhir(condition("386807006", **fields)), from_omop("condition_occurrence", row)):
        [event] = timeline.events["memory_complaint"]
        assert (event.end, event.is_resolved) == (end, is_resolved)


def test_a_preliminary_status_needs_no_concept_table():
    row = {"condition_concept_id": 4182210, "condition_start_date": "2015-06-01"}
    timeline = from_omop("condition_occurrence", row | {"condition_status_concept_id": 32899})
    assert set(timeline.events) == {"memory_complaint"}


def dosage(**repeat):
    return [{"timing": {"repeat": repeat}}]


NINETY_DAYS = {"expectedSupplyDuration": quantity(90, "d")}


@pytest.mark.parametrize(
    ("fields", "end"),
    [
        ({"dispenseRequest": NINETY_DAYS}, "2019-04-01"),
        ({"dispenseRequest": NINETY_DAYS | {"numberOfRepeatsAllowed": 1}}, "2019-06-30"),
        ({"dispenseRequest": NINETY_DAYS, "status": "active"}, ONGOING),
        ({"dosageInstruction": dosage(boundsDuration=quantity(2, "wk"))}, "2019-01-15"),
        ({"dosageInstruction": dosage(boundsPeriod={"end": "9999-12-31"})}, ONGOING),
        ({"resourceType": "MedicationDispense", "daysSupply": quantity(30, "d")}, "2019-01-31"),
        ({"resourceType": "MedicationStatement", "dosage": dosage(boundsPeriod={"end": "2020"})}, "2020"),
        (
            {
                "status": "stopped",
                "dispenseRequest": NINETY_DAYS,
                "dosageInstruction": dosage(boundsPeriod={"end": "2019-01-05"}),
            },
            "2019-01-05",
        ),
    ],
)
def test_the_end_of_a_medicine(fields, end):
    use = order("aspirin", **{"status": "completed", "authoredOn": "2019-01-01"} | fields)
    assert from_fhir(use).events["aspirin"][0].end == end


@pytest.mark.parametrize(
    ("fields", "end"),
    [
        ({"days_supply": "90.0", "refills": 1}, "2019-06-30"),
        ({"days_supply": 90, "drug_exposure_end_date": "2019-01-01"}, "2019-04-01"),
        ({"days_supply": 90, "drug_exposure_end_date": "2019-01-05"}, "2019-01-05"),
        ({"days_supply": "as needed"}, None),
    ],
)
def test_the_end_of_a_drug_exposure(fields, end):
    row = {"drug_concept_id": 1112807, "drug_exposure_start_date": "2019-01-01"} | fields
    assert from_omop("drug_exposure", row).events["aspirin"][0].end == end


@pytest.mark.parametrize(("end", "smoking"), [(None, "current"), ("2030", "current"), ("1995", None)])
def test_smoking_is_dated_by_when_it_last_held(end, smoking):
    smoker = resource(
        "Observation",
        code=coded(LOINC, "72166-2"),
        valueCodeableConcept=coded(SNOMED, "449868002"),
        effectivePeriod={"start": "1970", "end": end},
        issued="2021-01-10T10:00:00Z",
    )
    assert value("smoking", smoker) == smoking
