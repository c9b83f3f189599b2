"""Entries that stand for an input, and values that may be slips."""

import pytest

import dementia_risk
from dementia_risk.records.assessment import assess
from dementia_risk.web.app import create_app
from tests.web.patients import THIN

WITHOUT_BMI = {name: value for name, value in THIN.items() if name != "bmi"}


@pytest.fixture(scope="module")
def client():
    return create_app().test_client()


def assessed(inputs, models=("thin", "paquid-mmse-5y")):
    return assess(map(dementia_risk.load, models), inputs=inputs)


def codes(assessment):
    return [found["code"] for found in assessment.summary["findings"]]


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ({"depression": True}, True),
        ({"depression": True, "depression_past_year": False}, False),
        ({"depression": True, "depression_past_year": None}, None),
        ({"depression": False, "depression_past_year": None}, False),
        ({"depression": False, "depression_past_year": True}, True),
        ({"depression": None, "depression_past_year": True}, True),
    ],
)
def test_thin_takes_the_past_year_where_it_is_named(given, taken):
    (result,) = assessed(THIN | given, ["thin"]).results
    values = {part["input"]: part["value"] for part in result.get("contributions", ())}
    assert values.get("depression") is taken
    if taken is None:
        assert [error["input"] for error in result["errors"]] == ["depression_past_year"]


def test_height_and_weight_give_the_bmi_unless_it_is_given():
    measured = {"height_cm": 170, "weight_kg": 82}
    assert assessed(WITHOUT_BMI | measured).results == assessed(THIN | {"bmi": 28.4}).results
    assert "half_of_bmi" in codes(assessed(WITHOUT_BMI | {"weight_kg": 82, "mmse": 29}))
    assert "bmi_disagrees" in codes(assessed(THIN | measured | {"bmi": 20}))


@pytest.mark.parametrize(
    "slip", [{"bmi": 82}, {"bmi": "heavy"}, {"systolic_bp": 70}, {"dsst_90s": 88}], ids=str
)
def test_a_slip_is_named_and_no_band_is_low(slip):
    models, patient = ["thin", "paquid-mmse-5y", "paquid-5y"], THIN | {"mmse": 30}
    assert assessed(patient, models).summary["band"] == "low"
    assessment = assessed(patient | slip, models)
    assert "low" not in [assessment.summary["band"], *(each.get("band") for each in assessment.results)]
    assert slip.keys() <= {found["input"] for found in assessment.summary["findings"]}
    assert "review_weight" not in [step["code"] for step in assessment.summary["next_steps"]]


@pytest.mark.parametrize(
    "bad", [{"height_cm": 1.7}, {"weight_kg": "80"}, {"depression_past_year": 1}], ids=str
)
def test_an_entry_that_cannot_be_used_is_refused_by_its_own_name(client, bad):
    answer = client.post("/v1/assess", json={"inputs": WITHOUT_BMI | bad})
    assert answer.status_code == 422
    assert [error["input"] for error in answer.json["errors"]] == list(bad)


def test_no_other_input_is_read_from_a_chart_in_two_ways(client):
    ways = {}
    for model in client.get("/v1/models").json["models"]:
        for rule in model["inputs"]:
            ways.setdefault(rule["name"], set()).add(str([rule["type"], rule["unit"], rule["chart"]]))
    assert [name for name, own in ways.items() if len(own) > 1] == ["depression"]
