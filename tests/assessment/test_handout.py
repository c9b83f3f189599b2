"""The patient's handout follows the summary, and never says more than it."""

import re

import pytest

from dementia_risk.clinical import next_steps
from dementia_risk.clinical.plain_words import FACTORS, STEPS
from dementia_risk.web.app import create_app
from tests.web.patients import THIN


@pytest.fixture(scope="module")
def assess():
    client = create_app().test_client()
    return lambda **inputs: client.post("/v1/assess", json={"inputs": inputs}).json


def test_a_risk_has_the_summarys_figure_and_the_patients_own_factors_first(assess):
    answer = assess(age=72, sex="male", mmse=25, hearing_loss=True)
    handout, people = answer["handout"], answer["summary"]["headline"].split()[0]
    assert f"about {people} would be expected to develop dementia within 5 years" in handout["message"]
    assert "in general, the figure is 3 in 100" in handout["explanation"][0]
    assert [each["applies"] for each in handout["factors"]] == [True] + [False] * (len(FACTORS) - 1)
    assert handout["factors"][0]["name"] == "Hearing"
    assert "Nobody can promise" in handout["about_factors"]
    assert "be diagnosed with dementia within 5 years" in assess(**THIN)["handout"]["message"]


def test_an_average_and_a_doubtful_value_say_so(assess):
    handout = assess(**THIN | {"bmi": 82})["handout"]
    assert handout["message"].startswith("Of 100 people of your age")
    assert re.search("needs checking.*This is an average", " ".join(handout["explanation"]))


@pytest.mark.parametrize("sign", [{"mmse": 22}, {"memory_complaint": True}, {"dementia_medicine": True}])
def test_nothing_reassures_beside_advice(assess, sign):
    handout = assess(**{"age": 66, "mmse": 30, "smoking": "current"} | sign)["handout"]
    assert handout["factors"] == [] and handout["next_steps"]
    assert not re.search(r"\d|\blow\b", str(handout))


def test_no_estimate_is_not_a_low_one(assess):
    handout = assess(age=72, mmse=30, parkinsons_disease=True)["handout"]
    assert "tells you nothing about how likely" in handout["explanation"][0]
    assert not re.search(r"\d", str(handout))


@pytest.mark.parametrize("circumstance", ["dementia", "palliative_care"])
def test_there_is_none_where_a_leaflet_would_be_out_of_place(assess, circumstance):
    assert "handout" not in assess(age=72, mmse=22, **{circumstance: True})


def test_the_plain_words_are_for_steps_that_exist():
    assert set(FACTORS) == {code for code, *_ in next_steps._TREATABLE}
    assert set(STEPS) <= set(next_steps._STEPS)
