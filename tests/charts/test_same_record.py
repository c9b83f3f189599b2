"""One record, written as FHIR and as OMOP, has the same meaning in both."""

from collections import Counter

import polars as pl
import pytest

from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.records.omop.tables import typed
from dementia_risk.records.omop.timelines import omop_timelines
from dementia_risk.records.omop.vocabulary import Concept, Vocabulary
from tests.charts.fhir import ICD10, LOINC, SNOMED, bundle, coded, encounter, patient, resource, status

DAY = "2021-01-10"
DEMENTIA = Concept(SNOMED, "52448006", "")
NURSING_HOME = Concept(SNOMED, "160734000", "")
HOUSING = Concept(LOINC, "71802-3", "Housing status")
YES, NO = Concept(LOINC, "LA33-6", ""), Concept(LOINC, "LA32-8", "")
SUSPECTED = "memory_complaint"


def from_fhir(*resources):
    return read_chart([bundle(patient(), *resources)], complete=True)


def from_omop(table, row, concepts=()):
    tables = {"person": {"gender_concept_id": 8532, "year_of_birth": 1950}, table: row}
    part = {name: typed(name, pl.DataFrame([{"person_id": 1} | each])) for name, each in tables.items()}
    [timeline] = omop_timelines(part, Vocabulary(dict(concepts)), Counter(), False)
    return timeline


def as_fhir(question, answer):
    """A question is a Concept or a name. An answer may also be a number, or None."""
    fields = {"code": coded(*question) if isinstance(question, Concept) else {"text": question}}
    if isinstance(answer, Concept):
        fields["valueCodeableConcept"] = coded(*answer)
    else:
        fields["valueString" if isinstance(answer, str) else "valueInteger"] = answer
    return from_fhir(resource("Observation", effectiveDateTime=DAY, **fields))


def as_omop(question, answer, table="observation"):
    row, concepts = {f"{table}_concept_id": 0, f"{table}_date": DAY}, {}
    if isinstance(question, Concept):
        row[f"{table}_concept_id"], concepts[1] = 1, question
    else:
        row[f"{table}_source_value"] = question
    if isinstance(answer, Concept):
        row["value_as_concept_id"], concepts[2] = 2, answer
    elif isinstance(answer, str):
        row["value_as_string" if table == "observation" else "value_source_value"] = answer
    else:
        row["value_as_number"] = answer
    return from_omop(table, row, concepts)


def as_omop_measurement(question, answer):
    return as_omop(question, answer, "measurement")


def sets(timeline):
    return " ".join(sorted(timeline.events))


@pytest.mark.parametrize("read", [as_fhir, as_omop, as_omop_measurement])
@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (DEMENTIA, YES, "dementia"),
        (DEMENTIA, "Y", "dementia"),
        (DEMENTIA, None, "dementia"),
        ("Dementia", "Yes", "dementia"),
        ("Does the patient have dementia?", "Yes", "dementia"),
        ("Diabetes", YES, "diabetes"),
        ("TIA", "yes", "stroke_or_tia"),
        (DEMENTIA, NO, ""),
        ("Dementia", "No", ""),
        ("Dementia", "Not assessed", ""),
        ("Memory problems", "Never", ""),
        (Concept(ICD10, "F03.90", ""), "No", ""),
        ("Dementia screening", "yes", ""),
        ("Family history of dementia", "yes", ""),
        ("Family history of dementia", "unknown", ""),
        ("Family history", DEMENTIA, ""),
        ("Diabetes", "unknown", ""),
        ("Diabetes", None, ""),
        ("Depression scale", "yes", ""),
        (DEMENTIA, "unknown", SUSPECTED),
        (Concept(ICD10, "F03.90", ""), "unknown", SUSPECTED),
        ("Dementia", "possibly", SUSPECTED),
        ("Dementia", "no information", SUSPECTED),
        ("Dementia", 2, SUSPECTED),
        ("Dementia", None, SUSPECTED),
        ("Suspected dementia", "yes", SUSPECTED),
        ("Dementia assessment", "yes", SUSPECTED),
        ("Dementia screening", "Positive", SUSPECTED),
        ("Diagnosis", DEMENTIA, "dementia"),
        ("Six-item Cognitive Impairment Test", 2, "six_cit"),
        ("MoCA", 28, "moca"),
        (NURSING_HOME, None, "care_home"),
        ("Lives in a care home", None, "care_home"),
        ("Lives in a care home", "No", ""),
        ("Lives in a care home?", None, ""),
        (HOUSING, NURSING_HOME, "care_home"),
        ("Living situation", "Nursing home", "care_home"),
        (HOUSING, "I have housing", ""),
        ("Preferred place of care", "Hospice", ""),
        ("Hospice care", YES, "palliative_care palliative_services"),
        ("Hospice care", NO, ""),
        ("Referral to memory clinic", None, "memory_referral"),
        ("Referral to memory clinic", "No", ""),
    ],
)
def test_what_an_observation_shows(read, question, answer, expected):
    assert sets(read(question, answer)) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"valueBoolean": True}, "dementia"),
        ({"valueBoolean": False}, ""),
        ({"dataAbsentReason": status("not-asked")}, ""),
        ({"dataAbsentReason": status("masked")}, SUSPECTED),
    ],
)
def test_answers_that_only_fhir_can_write(fields, expected):
    assert sets(from_fhir(resource("Observation", code=coded(*DEMENTIA), **fields))) == expected


def test_a_malformed_answer_to_a_dementia_question_leaves_a_gap():
    assert from_fhir(resource("Observation", code=coded(*DEMENTIA), valueBoolean=[])).failed


@pytest.mark.parametrize("read", [as_fhir, as_omop, as_omop_measurement])
@pytest.mark.parametrize(
    ("name", "text", "unit"), [("Mini-Cog", "2/5", "/5"), ("ACE-III", "2 of 100", "/100")]
)
def test_a_score_out_of_its_total(read, name, text, unit):
    [[event]] = read(name, text).events.values()
    assert (event.value, event.unit) == (2, unit)


def test_omop_keeps_the_total_that_is_written_beside_a_number():
    row = {"measurement_concept_id": 43054915, "measurement_date": DAY}
    timeline = from_omop("measurement", row | {"value_as_number": 18, "value_source_value": "18/22"})
    assert timeline.events["moca"][0].unit == as_fhir("MoCA", "18/22").events["moca"][0].unit == "/22"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Memory clinic", "memory_referral"), ("Hospice", "palliative_services"), ("Eye clinic", "")],
)
def test_a_visit_to_a_service(name, expected):
    fhir = from_fhir(encounter("AMB", DAY, "9999-12-31", type=[{"text": name}]))
    row = {"visit_concept_id": 9202, "visit_start_date": DAY, "visit_end_date": "9999-12-31"}
    concepts = {9202: Concept("Visit", "OP", "Outpatient Visit")}
    omop = from_omop("visit_occurrence", row | {"visit_source_value": name}, concepts)
    assert sets(fhir) == sets(omop) == expected
    assert fhir.last == omop.last == DAY


def test_a_name_adds_to_a_vaguer_code():
    vague, name = Concept(SNOMED, "999999001", "Disorder of brain"), "Vascular dementia"
    fhir = from_fhir(resource("Condition", code=coded(*vague) | {"text": name}))
    row = {"condition_concept_id": 1, "condition_start_date": DAY, "condition_source_value": name}
    assert sets(fhir) == sets(from_omop("condition_occurrence", row, {1: vague})) == "dementia"


@pytest.mark.parametrize(
    ("certainty", "expected"),
    [("confirmed", "dementia"), ("provisional", SUSPECTED), ("differential", SUSPECTED), ("refuted", "")],
)
def test_a_diagnosis_that_is_not_certain(certainty, expected):
    fhir = from_fhir(resource("Condition", code=coded(*DEMENTIA), verificationStatus=status(certainty)))
    row = {"condition_concept_id": 1, "condition_start_date": DAY}
    concepts = {1: DEMENTIA, 2: Concept("Condition Status", "", f"{certainty.title()} diagnosis")}
    for given in ({"condition_status_concept_id": 2}, {"condition_status_source_value": certainty}):
        assert sets(from_omop("condition_occurrence", row | given, concepts)) == sets(fhir) == expected
