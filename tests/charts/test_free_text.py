"""Notes, letters, forms, reports and claims can raise a doubt, and never reassure."""

import base64
import random
from datetime import date

import polars as pl
import pytest

from dementia_risk.records.omop.timelines import omop_batch
from dementia_risk.records.terminology.code_sets import code_sets
from dementia_risk.records.terminology.prose import ProseRule
from tests.charts.fhir import (
    ICD10,
    LOINC,
    assessed,
    bmi,
    bundle,
    coded,
    mmse,
    models,
    order,
    patient,
    read_chart,
    resource,
    results_in,
    status,
    values,
)

SIGNS = [
    "Known Alzheimer's, attends with her son.",
    "Seen for her knee.\nDaughter says she is increasingly forgetful.",
    "She repeats herself and got lost driving home.",
    "BP 130/80. Continue donepezil.",
    "MMSE 18/30 today.",
    "MoCA on 12/03/2020 was 19/30.",
    "Mini-Cog: 1",
    "MoCA 14/22 by telephone.",
    "<div><p>Plan</p><p>Vascular dementia &ndash; review</p></div>",
    "Diagnose: Demenz vom Alzheimer-Typ",
    "Denies chest pain, memory loss has got worse",
    "Nothing of note, " * 60 + "short-term memory loss",
]
HARMLESS = [
    "Mother had dementia.",
    "Family history:\n- Alzheimer's disease",
    "No memory problems. MMSE 29/30.",
    "Negative for confusion, decreased concentration and memory loss.",
    "Denies falls, memory loss, or incontinence.",
    "Call the clinic if you notice confusion or memory problems.",
    "May cause drowsiness and confusion.",
    "Repeat MMSE in 12 months. Last MMSE 2019.",
    "Lives at home. Memory foam mattress helps her back.",
    "Her husband has dementia.",
]


def letter(text, **fields):
    attachment = {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}
    return resource("DocumentReference", date="2021-02-01", content=[{"attachment": attachment}]) | fields


def summary_with(*records):
    return assessed(bmi(), *records).summary


def advice_from_omop_note(text):
    frames = {
        "person": pl.DataFrame({"person_id": [1], "gender_concept_id": [8532], "year_of_birth": [1950]}),
        "note": pl.DataFrame({"person_id": [1], "note_date": ["2021-02-01"], "note_text": [text]}),
    }
    [result] = results_in(omop_batch(frames, date(2021, 4, 1)), models()["age-sex"])
    return result.get("advice")


@pytest.mark.parametrize("text", SIGNS)
def test_a_sign_in_a_note_gives_advice_in_fhir_and_in_omop(text):
    assert summary_with(letter(text))["state"] == "needs_assessment"
    assert advice_from_omop_note(text)


@pytest.mark.parametrize("text", HARMLESS)
def test_a_harmless_note_does_not(text):
    assert summary_with(letter(text))["state"] == "risk"
    assert not advice_from_omop_note(text)


def test_harmless_sentences_never_hide_a_sign():
    rule, chance = ProseRule(code_sets()), random.Random(5)
    for _ in range(100):
        sign = chance.choice(SIGNS)
        lines = [sign, *chance.sample(HARMLESS, 4)]
        chance.shuffle(lines)
        assert rule.in_text("\n".join(lines)) >= rule.in_text(sign) > set()


def answer(text, link="1", **value):
    return {"linkId": link, "text": text, "answer": [value]}


def form(name, *items):
    address = f"http://example.org/Questionnaire/{name}"
    return resource("QuestionnaireResponse", questionnaire=address, authored="2021-02-01", item=list(items))


@pytest.mark.parametrize(
    "record",
    [
        resource("Condition", code={"text": "Falls"}, note=[{"text": "On a background of dementia"}]),
        resource("Condition", text={"status": "generated", "div": "<div>Alzheimer's disease</div>"}),
        order("Risperidone", dosageInstruction=[{"text": "At night for agitation in dementia"}]),
        resource("CarePlan", category=[{"text": "Dementia care plan"}]),
        resource("CarePlan", status="draft", addresses=[{"display": "Vascular dementia"}]),
        resource(
            "AllergyIntolerance", subject=None, patient={"reference": "Patient/p"}, code={"text": "Aricept"}
        ),
        resource("Claim", diagnosis=[{"diagnosisCodeableConcept": coded(ICD10, "G30.9")}]),
        resource("ExplanationOfBenefit", item=[{"productOrService": {"text": "Memantine 10 mg"}}]),
        resource("DiagnosticReport", code={"text": "MRI"}, conclusion="In keeping with Alzheimer's disease."),
        resource("DiagnosticReport", code={"text": "MoCA"}, conclusion="Scored 17/30", issued="2021-02-01"),
        resource("Procedure", code={"text": "Mini-Cog"}, outcome={"text": "Abnormal"}),
        resource(
            "Appointment",
            subject=None,
            participant=[{"actor": {"reference": "Patient/p"}}],
            comment="Wife worried about her memory",
        ),
        form("visit", answer("Result", "/72172-0", valueInteger=17)),
        form("mmse", answer("Recall", valueInteger=0), answer("Total", valueInteger=19)),
        form("mmse", answer("What year is it?", valueString="1985")),
        form("wellness", answer("Do you have concerns about your memory?", valueBoolean=True)),
    ],
)
def test_other_places_give_advice(record):
    assert summary_with(record)["state"] == "needs_assessment"


@pytest.mark.parametrize(
    "record",
    [
        letter(SIGNS[0], status="entered-in-error"),
        letter(SIGNS[0], date="2022-01-01"),
        letter(SIGNS[0], subject={"reference": "Patient/other"}),
        resource("FamilyMemberHistory", condition=[{"code": {"text": "Dementia"}}]),
        resource("Composition", section=[{"code": coded(LOINC, "10157-6"), "text": {"div": "Dementia"}}]),
        resource("DiagnosticReport", code={"text": "MoCA"}, conclusion="Scored 28/30", issued="2021-02-01"),
        form("mmse", answer("Recall", valueInteger=3), answer("Total", valueInteger=29)),
        form("wellness", {"text": "Family history", "item": [answer("Dementia", valueBoolean=True)]}),
        form("wellness", answer("Do you have concerns about your memory?", valueBoolean=False)),
        resource("CarePlan", note=7, activity={"detail": [None]}, text="x", date=[]),
    ],
)
def test_these_places_do_not(record):
    assert summary_with(record)["state"] == "risk"


def test_a_doubt_names_its_record_and_is_no_diagnosis():
    [doubt] = [each for each in summary_with(letter(SIGNS[0]))["findings"] if each["code"] == "mentioned"]
    assert "DocumentReference/documentreference" in doubt["text"]


def test_a_score_in_a_note_is_no_input_and_clears_nothing():
    assessment = assessed(bmi(), letter("MMSE 29/30"))
    assert all("mmse" not in values(result) for result in assessment.results)
    assert summary_with(mmse(18, "2020-06-01"), letter("MMSE 29/30"))["state"] == "needs_assessment"


@pytest.mark.parametrize(
    "records",
    [
        [patient(address=[{"use": "home", "line": ["Rosewood Nursing Home", "1 High Street"]}])],
        [resource("Encounter", hospitalization={"dischargeDisposition": {"text": "Hospice"}})],
        [resource("Encounter", reasonCode=[coded(ICD10, "G20")])],
        [letter("She lives in a care home.")],
    ],
)
def test_a_circumstance_counts_wherever_it_is_stated(records):
    assert summary_with(*records)["reason"] == "figures_mislead"


def test_a_discharge_as_expired_is_a_death():
    stay = resource(
        "Encounter",
        period={"start": "2021-02-01", "end": "2021-02-06"},
        hospitalization={"dischargeDisposition": {"text": "Expired"}},
    )
    assert summary_with(stay)["reason"] == "deceased"
    assert assessed(bmi(), stay, as_of=date(2021, 2, 3)).summary["state"] == "risk"


EPIC_WARNING = {
    "severity": "warning",
    "code": "processing",
    "diagnostics": "It may not contain the entire record.",
}


@pytest.mark.parametrize(
    "record",
    [
        resource("List", extension=[{"url": "ListWarningCode", "valueCode": "confidential-items"}]),
        resource("List", title="Problems", emptyReason=status("withheld")),
        resource(
            "Composition", section=[{"code": coded(LOINC, "11450-4"), "emptyReason": status("unavailable")}]
        ),
        resource("Condition", code=status("no-problem-info")),
    ],
)
def test_a_chart_that_says_it_is_partial_gives_no_risk(record):
    assert summary_with(record)["reason"] == "chart_incomplete"


def test_a_list_that_is_empty_for_another_reason_is_whole():
    assert summary_with(resource("List", title="Problems", emptyReason=status("nilknown")))["state"] == "risk"
    assert (
        summary_with(resource("List", title="Vaccines", emptyReason=status("unavailable")))["state"] == "risk"
    )


def test_a_redacted_bundle_and_a_warning_in_words_leave_diagnoses_unknown(monkeypatch):
    redacted = bundle(patient(), meta={"security": [{"code": "REDACTED"}]})
    warned = bundle(patient(), {"resourceType": "OperationOutcome", "issue": [EPIC_WARNING]})
    assert "condition" in read_chart([redacted], complete=True).failed
    assert "condition" in read_chart([warned], complete=True).failed
    monkeypatch.setenv("DEMENTIA_RISK_ROUTINE_WARNINGS", f'["{EPIC_WARNING["diagnostics"]}"]')
    assert not read_chart([warned], complete=True).failed


def asked(question, reply):
    return resource("Observation", code={"text": question}, valueString=reply, effectiveDateTime="2021-02-01")


@pytest.mark.parametrize(
    ("record", "state"),
    [
        (asked("SHX Living situation", "Nursing home"), "not_assessed"),
        (asked("Mode de vie", "Réside en EHPAD"), "not_assessed"),
        (asked("Occupation", "Nursing home"), "risk"),
        (asked("Delirium observation screening", "7"), "needs_assessment"),
        (asked("Delirium observation screening", "1"), "risk"),
        (resource("Encounter", type=[{"text": "RACF visit"}]), "not_assessed"),
        (resource("Procedure", code={"text": "Palliativmedizinische Komplexbehandlung"}), "not_assessed"),
        (resource("Condition", code=coded("http://hl7.org/fhir/sid/icpc-2", "N87")), "not_assessed"),
        (resource("Condition", code=coded(ICD10, "G93.41")), "needs_assessment"),
        (
            resource("ServiceRequest", code={"text": "Memory clinic"}, authoredOn="2021-02-01"),
            "needs_assessment",
        ),
        (resource("Observation", code=coded(LOINC, "72133-2"), derivedFrom=[{}]), "needs_assessment"),
        (letter("Carer for her husband, who has dementia."), "risk"),
    ],
)
def test_forms_that_national_guides_use(record, state):
    assert summary_with(record)["state"] == state


def test_a_stay_in_a_home_counts_from_its_end():
    stay = resource("Encounter", type=[{"text": "Long Term Care"}], period={"start": "2012-01-01"})
    assert summary_with(stay | {"status": "in-progress"})["reason"] == "figures_mislead"
    assert summary_with(stay | {"period": {"start": "2012-01-01", "end": "2012-03-01"}})["state"] == "risk"


def test_a_clearly_normal_test_after_a_note_settles_it():
    assert summary_with(letter(SIGNS[1]), mmse(29, "2021-03-01"))["state"] == "risk"
    assert summary_with(letter(SIGNS[1]), mmse(29, "2021-02-01"))["state"] == "needs_assessment"
