"""Bedside screens, form items and bare codes, in FHIR and in OMOP. The day of assessment is 2021-04-01."""

import pytest

from dementia_risk.records.assessment import assess
from dementia_risk.records.omop.vocabulary import Concept
from dementia_risk.records.terminology.code_sets import code_sets
from tests.charts.fhir import (
    AS_OF,
    LOINC,
    SNOMED,
    assessed,
    bmi,
    coded,
    condition,
    encounter,
    models,
    resource,
)
from tests.charts.test_cognitive_history import codes, score
from tests.charts.test_same_record import DAY, as_fhir, as_omop, as_omop_measurement

READ = "http://read.info/readv2"
CPT = "http://www.ama-assn.org/go/cpt"
M1700 = Concept(LOINC, "46589-8", "")
RESULTS = {
    "delirium": [
        ("CAM", "Positive"), ("CAM-ICU Overall", "Positive"), ("bCAM", "Yes"), ("4AT", 4),
        ("4AT score", "8/12"),
        ("Confusion Assessment Method (CAM) result", "CAM positive"),
        (Concept(LOINC, "52495-9", ""), "Positive"),
        ("Nu-DESC", 2), ("ICDSC", 5), ("Delirium screening", "Positive"), ("Orientation", "Disoriented"),
        ("Orientation level", "Oriented x2"), ("Mental status", "A&Ox1"), ("Neuro", "Alert but confused"),
        ("Orientation", "Oriented to person; Disoriented to time"), ("Orientation", "Oriented to self only"),
        ("Orientation", Concept(SNOMED, "62476001", "")), ("Acute change in mental status", "Yes"),
    ],
    "other_test": [
        ("4AT", 2), ("CAM-ICU", "Unable to assess"), ("BIMS", 12), ("BIMS", 99), ("AMTS", 8),
        ("AMTS", "9/30"),
        ("AMT4", 4), ("Clock drawing", 2), ("Clock drawing", "Abnormal"), (M1700, 2),
        (M1700, Concept(LOINC, "LA6359-9", "")), ("When confused", "Constantly"), ("Short-term memory OK", 1),
        ("Short-term memory OK", "No"), ("C0700. Short-term Memory OK", "Memory problem"),
        ("Cognitive skills for daily decision making", "Moderately impaired"), ("Has mental capacity", "No"),
        ("Oriented to time", "No"), (Concept(SNOMED, "720204003", ""), 1),
    ],
    "memory_complaint": [
        ("Lacks mental capacity", None), ("DoLS in place", "Yes"), ("Legal status", "Under guardianship"),
        (Concept(SNOMED, "888271000000101", ""), None), (Concept(READ, "28E0.", ""), None),
    ],
    "high_six_cit": [(Concept(SNOMED, "1085151000000108", ""), 14), (Concept(READ, "3AD3.", ""), 14)],
    "low_mini_cog": [(Concept(SNOMED, "713408000", ""), 1)],
    "unreadable_test": [("Mini-Cog", "Positive"), ("Mini-Cog", "No"), ("MoCA", "Normal")],
    "dementia_care": [(Concept(SNOMED, "249181000000100", ""), None)],
    None: [
        ("Mini-Cog", "Negative"), ("Mini-Cog", "Normal"), ("Mini-Cog result", "Pass"), ("BIMS", 13),
        (Concept(LOINC, "54614-3", ""), 15), ("4AT", 0), ("AMTS", 9), ("AMTS", "10/10"), ("CAM", "Negative"),
        ("CAM-ICU", "No"), ("CAM", "Not done"), ("Nu-DESC", 1), ("Clock drawing test", "Normal"), (M1700, 0),
        (M1700, Concept(LOINC, "LA6153-6", "")), ("When confused", "Never"),
        ("Short-term memory OK", "Memory OK"),
        ("Orientation", "Oriented x3"), ("Mental status", "Alert, not confused"),
        ("Has mental capacity", "Yes"),
        ("DoLS in place", "No"), ("CAM 5.2", "Positive"), ("CAM boot", "Yes"), ("Delirium risk", "Positive"),
        ("Dementia", Concept(SNOMED, "2667000", "Negative")),
        ("When confused", Concept(LOINC, "LA6270-8", "Never")),
    ],
}  # fmt: skip


@pytest.mark.parametrize("read", [as_fhir, as_omop, as_omop_measurement])
@pytest.mark.parametrize(("code", "result"), [(code, each) for code in RESULTS for each in RESULTS[code]])
def test_one_result(read, code, result):
    assessment = assess(models().values(), read(*result), AS_OF)
    if code is None:
        assert not assessment.advice
    else:
        assert assessment.summary["state"] == "needs_assessment"
        assert code in codes(assessment)


def screen(name, value, day=DAY):
    return resource("Observation", id=name, code={"text": name}, effectiveDateTime=day, valueInteger=value)


@pytest.mark.parametrize(
    ("chart", "state"),
    [
        ([screen("Clock drawing", 2), score("mini_cog", 5, DAY)], "risk"),
        ([screen("Clock drawing", 2), score("moca", 28, DAY)], "risk"),
        ([screen("Clock drawing", 2), score("mmse", 28, DAY)], "needs_assessment"),
        ([screen("Clock drawing", 2), score("mini_cog", 5, "2021-01-09")], "needs_assessment"),
        ([screen("BIMS", 6), score("mini_cog", 5, DAY)], "needs_assessment"),
        ([screen("BIMS", 6, "2012-01-01")], "needs_assessment"),
        ([screen("BIMS", 6), score("moca", 28, "2021-02-01")], "risk"),
        ([screen("BIMS", 6, "2021-04-02")], "risk"),
        ([screen("BIMS", 15), score("moca", 15, "2020-01-01")], "needs_assessment"),
        ([screen("4AT", 6), score("mmse", 28, "2021-03-01")], "risk"),
        ([screen("4AT", 6), score("mmse", 28, DAY)], "needs_assessment"),
    ],
)
def test_beside_other_tests(chart, state):
    assert assessed(bmi(), *chart).summary["state"] == state


@pytest.mark.parametrize("kind", [coded(CPT, "99309"), coded("HCPCS", "Q5006")])
@pytest.mark.parametrize(
    ("day", "state"),
    [
        ("2019-04-01", "not_assessed"),
        ("2019", "not_assessed"),
        (None, "not_assessed"),
        ("2019-03-31", "risk"),
    ],
)
def test_a_service_lapses_after_two_years(kind, day, state):
    assert assessed(bmi(), encounter("AMB", day, day, type=[kind])).summary["state"] == state


def test_living_in_a_care_home_never_lapses():
    assert assessed(bmi(), condition("13F61", READ)).summary["reason"] == "figures_mislead"


@pytest.mark.parametrize(
    ("domain", "system", "code", "expected"),
    [
        ("condition", READ, "1B1A.12", "memory_complaint"),
        ("condition", READ, "1B1A0", ""),
        ("condition", READ, "6AB..", "memory_complaint"),
        ("condition", READ, "1461.", "dementia"),
        ("condition", READ, "284..", "delirium"),
        ("service", READ, "8HTY.", "memory_referral"),
        ("service", SNOMED, "415276009", "memory_referral"),
    ],
)
def test_codes_with_no_name(domain, system, code, expected):
    assert " ".join(code_sets().match(domain, [(system, code)]).sets) == expected
