"""Cognitive tests, complaints and delirium, read in context. The day of assessment is 2021-04-01."""

from datetime import date

import pytest

from dementia_risk.assessment.interruption import calls_for_card
from dementia_risk.records.assessment import assess
from dementia_risk.records.fhir.chart import read_chart
from tests.charts.fhir import ICD10, assessed, bmi, coded, condition, models, observation, resource, status

LOINCS = {"mmse": "72106-8", "moca": "72172-0", "mini_cog": "72233-0", "ad8": "71722-3"}
STAY = resource("Encounter", id="stay", period={"start": "2021-01-01", "end": "2021-01-20"}) | {
    "class": {"code": "IMP"}
}
RESOLVED = condition("386807006", clinicalStatus=status("resolved"), abatementDateTime="2016-01-01")
DELIRIUM = condition("F05", ICD10, onsetDateTime="2021-01-03")


def score(test, value, day):
    return observation(LOINCS[test], value, "{score}") | {"id": f"{test}-{day}", "effectiveDateTime": day}


def referral(day):
    return resource(
        "ServiceRequest", code={"text": "Referral to memory clinic"}, status="active", authoredOn=day
    )


def codes(assessment, part="findings"):
    return [each["code"] for each in assessment.summary[part]]


@pytest.mark.parametrize(
    ("chart", "state", "code"),
    [
        ([score("mmse", 15, "2012-03-01")], "needs_assessment", "low_mmse"),
        ([score("mmse", 15, "2018-03-01"), score("mmse", 25, "2021-03-01")], "needs_assessment", "low_mmse"),
        ([score("mmse", 20, "2020-03-01"), score("mmse", 29, "2021-03-01")], "risk", "earlier_sign"),
        ([score("mini_cog", 1, "2020-09-01"), score("moca", 28, "2021-03-01")], "risk", "earlier_sign"),
        (
            [score("mini_cog", 1, "2021-03-01"), score("moca", 28, "2021-03-01")],
            "needs_assessment",
            "low_mini_cog",
        ),
        (
            [score("moca", 15, "2020-09-01"), score("mini_cog", 5, "2021-03-01")],
            "needs_assessment",
            "low_moca",
        ),
        ([score("ad8", 5, "2020-09-01"), score("mmse", 30, "2021-03-01")], "needs_assessment", "high_ad8"),
        (
            [score("mmse", 30, "2019-03-01"), score("mmse", 27, "2021-03-01")],
            "needs_assessment",
            "test_decline",
        ),
        ([score("mmse", 29, "2019-03-01"), score("mmse", 27, "2021-03-01")], "risk", "caution"),
        ([score("mmse", 30, "2005-03-01"), score("mmse", 27, "2021-03-01")], "risk", "caution"),
        ([STAY, score("mmse", 14, "2021-01-05")], "needs_assessment", "low_in_hospital"),
        ([STAY, score("mmse", 14, "2021-01-05"), score("mmse", 26, "2021-03-01")], "risk", "earlier_sign"),
        ([score("mmse", 29, "2020-06-01"), DELIRIUM], "needs_assessment", "delirium"),
        ([DELIRIUM, score("mmse", 28, "2021-03-01")], "risk", "caution"),
        ([RESOLVED], "needs_assessment", "memory_complaint"),
        ([RESOLVED, score("mmse", 29, "2014-01-01")], "needs_assessment", "memory_complaint"),
        ([RESOLVED, score("mmse", 29, "2021-03-01")], "risk", "earlier_complaint"),
        ([condition("386807006"), score("mmse", 30, "2021-03-01")], "needs_assessment", "memory_complaint"),
    ],
)
def test_in_context(chart, state, code):
    for ordered in (chart, chart[::-1]):
        assessment = assessed(bmi(), *ordered)
        assert (assessment.summary["state"], code in codes(assessment)) == (state, True)
        assert {bool(result["advice"]) for result in assessment.results} == {state != "risk"}


def test_illness_calls_for_a_retest_and_no_referral():
    steps = codes(assessed(DELIRIUM, STAY, score("mmse", 14, "2021-01-05")), "next_steps")
    assert ("retest_once_recovered" in steps, "consider_referral" in steps) == (True, False)
    assert "consider_referral" in codes(assessed(DELIRIUM, score("mmse", 20, "2020-06-01")), "next_steps")


@pytest.mark.parametrize(
    ("referred", "has_card"), [("2021-02-01", False), ("2020-11-01", True), ("2019-01-01", True)]
)
def test_a_referral_stops_cards_for_a_year_unless_a_sign_is_newer(referred, has_card):
    assessment = assessed(score("mmse", 20, "2021-01-10"), referral(referred))
    assert calls_for_card(assessment, "raised") == has_card


def read_value(name, *chart):
    sources = next(each for each in assessed(*chart).results if each["model"]["id"] == "thin")["sources"]
    return {source["input"]: source["value"] for source in sources}.get(name)


@pytest.mark.parametrize(
    ("height", "weight", "expected"),
    [
        ((160, "cm"), (64, "kg"), 25),
        ((1.6, "m"), (64000, "g"), 25),
        ((63, "[in_i]"), (141, "[lb_av]"), 25),
        ((1.6, "cm"), (64, "kg"), None),
        ((160, "cubit"), (64, "kg"), None),
    ],
)
def test_bmi_from_height_and_weight(height, weight, expected):
    chart = [observation("8302-2", *height) | {"id": "h"}, observation("29463-7", *weight) | {"id": "w"}]
    assert read_value("bmi", *chart) == expected
    assert read_value("bmi", bmi(31), *chart) == 31


def test_smoking_from_a_diagnosis_unless_a_later_answer_replaces_it():
    smokes = condition("F17.210", ICD10, clinicalStatus=status("active"), onsetDateTime="1980-01-01")
    assert read_value("smoking", smokes) == "current"
    assert read_value("smoking", condition("Z87.891", ICD10)) == "former"
    assert read_value("smoking", smokes | {"clinicalStatus": status("resolved")}) == "former"
    answer = coded("http://snomed.info/sct", "8517006")
    stopped = observation("72166-2", None, None) | {"valueQuantity": None, "valueCodeableConcept": answer}
    assert read_value("smoking", smokes, stopped) == "former"


@pytest.mark.parametrize("case", ["other-cognitive-tests", "old-mmse", "height-weight"])
def test_the_shared_cases(shared, case):
    timeline = read_chart([(shared / f"cases/charts/{case}.json").read_bytes()], complete=True)
    assessment = assess(models().values(), timeline, date(2027, 1, 2))
    assert (assessment.summary["lead"] == "thin") == (case == "height-weight") != bool(assessment.advice)
