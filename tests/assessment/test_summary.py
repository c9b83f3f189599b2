"""The summary's states, their precedence, and what it says in each."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_risk import load
from dementia_risk.clinical.bands import in_100
from dementia_risk.clinical.signs import CIRCUMSTANCES
from dementia_risk.errors import SettingsError
from dementia_risk.records.assessment import assess
from tests.charts.fhir import models
from tests.model.patients import THIN

WELL = THIN | {"age": 66, "diabetes": False, "stroke_or_tia": False, "smoking": "never", "bmi": 24}
WELL |= {"depression": False, "alcohol_problem": False, "dementia": False, "memory_complaint": False}
MIDLIFE = {"age": 55, "sex": "male", "education_years": 6, "systolic_bp": 160, "bmi": 33}
MIDLIFE |= {"total_cholesterol_mmol_l": 7, "physically_inactive": True}
UKBDRS = {"age": 72, "sex": "male", "education_years": 8, "parent_with_dementia": True, "diabetes": True}
UKBDRS |= dict.fromkeys(
    ["depression", "stroke_or_tia", "hypertension", "high_cholesterol", "lives_alone"], True
)
# The last normal score and the first that suggests impairment, from the tests' own manuals.
CUTOFFS = {"mmse": (24, 23), "moca": (26, 25), "mini_cog": (3, 2), "ad8": (1, 2), "slums": (27, 26)}
CUTOFFS |= {"ace_iii": (89, 88), "six_cit": (7, 8), "rudas": (25, 24), "gpcog": (9, 8)}


def assessed(inputs, *ids):
    return assess([models()[name] for name in ids or models()], inputs=inputs)


def codes(items):
    return [item["code"] for item in items]


@pytest.mark.parametrize(
    ("change", "state"),
    [
        ({}, "risk"),
        ({"care_home": True}, "not_assessed"),
        ({"care_home": True, "mmse": 15}, "needs_assessment"),
        ({"dementia_medicine": True}, "needs_assessment"),
        ({"dementia_medicine": True, "mmse": 15, "care_home": True, "dementia": True}, "known_dementia"),
        ({"age": 30}, "not_assessed"),
        ({"age": 30, "memory_complaint": True}, "needs_assessment"),
    ],
)
def test_states_in_order_of_precedence(change, state):
    assessment = assessed(WELL | change)
    summary = assessment.summary
    assert summary["state"] == state
    assert summary["next_steps"]
    assert (summary["lead"] is not None) == (summary["band"] is not None) == (state == "risk")
    if state != "risk":
        assert summary["findings"]
        assert "in 100" not in summary["headline"]
        assert all(result.get("band") != "low" for result in assessment.results)


@pytest.mark.parametrize("test", CUTOFFS)
def test_each_test_is_a_sign_for_every_model_from_its_cutoff(test):
    normal, impaired = CUTOFFS[test]
    assert assessed(WELL | {test: normal}).summary["state"] == "risk"
    assert assessed(WELL | {test: impaired}).summary["state"] == "needs_assessment"
    stored = load("tests/model/stored/format-1")
    patient = {"age": 74, "sex": "male", "mmse": 28, "apoe_e4_carrier": False, "bmi": 31.4}
    assert stored.score(patient)["band"] == "low"
    result = stored.score(patient | {test: impaired})
    assert result["advice"]
    assert result["band"] != "low"


def test_a_test_without_a_sure_cutoff_is_never_passed_over():
    assert "unconfirmed_cutoff" in codes(assessed(WELL | {"gpcog": 9}).summary["findings"])
    assert assessed(WELL | {"iqcode": 3.2}).summary["state"] == "needs_assessment"


@pytest.mark.parametrize(("years", "score", "is_sign"), [(9, 25, False), (9, 24, True), (12, 26, True)])
def test_slums_allows_for_schooling(years, score, is_sign):
    patient = {"age": 70, "mmse": 29, "slums": score, "education_years": years}
    assert bool(models()["paquid-mmse-5y"].score(patient)["advice"]) == is_sign
    assert bool(assessed(patient).advice) == is_sign


@pytest.mark.parametrize("doubt", [{"mmse": "low"}, {"mini_cog": 9}, {"dementia": "possible"}])
def test_doubt_is_never_no(doubt):
    assert assessed(WELL | doubt).summary["state"] == "needs_assessment"
    assert models()["thin"].score_many([WELL, WELL | doubt])[1]["advice"]


@pytest.mark.parametrize("circumstance", CIRCUMSTANCES)
def test_people_whom_general_figures_mislead_get_none(circumstance):
    assessment = assessed(WELL | {"age": 62, circumstance: True})
    assert assessment.summary["reason"] == "figures_mislead"
    assert not any("probability" in result for result in assessment.results)


def test_five_year_risk_leads_and_a_higher_band_elsewhere_is_named():
    summary = assessed(WELL | MIDLIFE | {"age": 61}).summary
    assert (summary["lead"], summary["band"]) == ("thin", "low")
    (higher,) = [found["text"] for found in summary["findings"] if found["code"] == "higher_band"]
    assert "20 years is in the high band" in higher
    assert "cognition_untested" in codes(summary["findings"])
    assert assessed(MIDLIFE).summary["lead"] == "caide"


def test_a_research_score_answers_but_never_leads():
    assessment = assessed(UKBDRS, "ukbdrs")
    assert assessment.results[0]["band"] == "high"
    assert (assessment.summary["state"], assessment.summary["lead"]) == ("not_assessed", None)


def test_next_steps_name_this_patients_own_risk_factors_and_missing_inputs():
    treatable = {code for code in codes(assessed(MIDLIFE).summary["next_steps"]) if "review_" in code}
    assert treatable == {"review_blood_pressure", "review_weight", "review_activity", "review_cholesterol"}
    steps = assessed(WELL | {"bmi": None}, "thin").summary["next_steps"]
    assert steps[0] == {
        "code": "supply_missing",
        "text": "For this patient's own estimate, consider supplying body mass index.",
    }


def test_a_value_that_rules_a_model_out_is_named():
    summary = assessed(WELL | {"bmi": 82, "mmse": 29}).summary
    assert ("out_of_range", "bmi") in [(found["code"], found["input"]) for found in summary["findings"]]
    assert "correct_value" in codes(summary["next_steps"])


@given(st.floats(0, 1), st.sampled_from([0.0004, 0.025, 0.05, 0.07, 0.125, 0.999]), st.floats(-0.01, 0.01))
def test_a_figure_never_contradicts_its_band(anywhere, start, offset):
    for risk in (anywhere, min(1, max(0, start + offset))):
        *words, number, _, _ = in_100(risk, [start]).split()
        nudge = {"under": -1e-9, "over": 1e-9}.get(words[-1] if words else "", 0)
        assert (float(number) + nudge >= round(100 * start, 8)) == (risk >= start)
        assert float(number) == pytest.approx(100 * risk, abs=1)


def test_a_site_sets_any_cutoff(monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_CUTOFFS", '{"mmse": 27, "iqcode": 3.3}')
    thin = load("thin")
    given = [{"mmse": 26}, {"mmse": 27}, {"iqcode": 3.4}, {"iqcode": 3.3}]
    assert [bool(thin.score(WELL | each)["advice"]) for each in given] == [True, False, True, False]
    for wrong in ('{"msme": 27}', '{"mmse": 31}', '{"ad8": 8}'):
        monkeypatch.setenv("DEMENTIA_RISK_CUTOFFS", wrong)
        with pytest.raises(SettingsError, match="DEMENTIA_RISK_CUTOFFS"):
            load("thin")


def test_a_referral_is_followed_up_whatever_the_risk():
    steps = codes(assessed(WELL | {"memory_referral": True}).summary["next_steps"])
    assert ("follow_up_referral" in steps, "review_later" in steps) == (True, False)


def test_doubt_alone_is_not_called_a_sign_and_no_answer_is_not_doubt():
    assert "needs checking" in assessed(WELL | {"iqcode": 1}).summary["headline"]
    table = pl.DataFrame({"age": [70, 70], "mmse": [29, 29], "moca": ["not done", "unable"]})
    assert models()["paquid-mmse-5y"].score_table(table)["advice"].is_null().to_list() == [True, False]
