"""What a trained model says of values that training never saw."""

import numpy as np
import pytest

from dementia_training.cohort import read_cohort
from tests.training.support import binary_table, recipe, trained_model

PATIENT = {"age": 70, "bmi": 25, "x0": 0}
INPUTS = {"age": {}, "bmi": {}, "x0": {"type": "number"}}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    return binary_table().with_columns(
        age=random.permutation(np.linspace(58.4, 103.2, 600)),
        bmi=random.permutation(np.linspace(17.3, 41.6, 600)),
    )


@pytest.fixture(scope="module")
def model(table, tmp_path_factory):
    return trained_model(
        tmp_path_factory.mktemp("ranges"), table, recipe(inputs=INPUTS, learners=["logistic"])
    )


def is_warned(result):
    return any("trained on" in warning for warning in result["warnings"])


@pytest.mark.parametrize("age", [41, 57.9, 104])
def test_an_age_outside_the_training_range_is_ineligible(model, age):
    assert model.score(PATIENT | {"age": age})["status"] == "ineligible"


@pytest.mark.parametrize("age", [58, 103.9])
def test_the_youngest_and_oldest_years_of_age_are_scored(model, age):
    assert not is_warned(model.score(PATIENT | {"age": age}))


@pytest.mark.parametrize(
    ("bmi", "warned"), [(16.9, True), (17.3, False), (41.6, False), (43, True), (60, True)]
)
def test_another_value_outside_it_is_scored_with_a_warning(model, bmi, warned):
    assert is_warned(model.score(PATIENT | {"bmi": bmi})) == warned


def test_a_value_that_must_be_in_another_unit_is_not_scored(model):
    assert is_warned(model.score(PATIENT | {"x0": 10}))
    assert model.score(PATIENT | {"x0": 1000})["status"] == "ineligible"


def test_the_recipes_own_range_wins(table, tmp_path):
    inputs = INPUTS | {"age": {"supported": [40, 110]}, "bmi": {"supported": [15, 45]}}
    model = trained_model(tmp_path, table, recipe(inputs=inputs, learners=["logistic"]))
    assert is_warned(model.score(PATIENT | {"age": 41}))
    assert model.score(PATIENT | {"bmi": 46})["status"] == "ineligible"


def test_ranges_hold_everyone_and_give_away_no_measurement(table):
    table = table.with_columns(raw=np.exp(table["x1"] + 5), tiny=table["x2"] / 1e6)
    inputs = INPUTS | {"raw": {"type": "number", "log": True}, "tiny": {"type": "number"}}
    for rule in read_cohort(recipe(inputs=inputs), table).inputs[1:]:
        assert rule.trained[0] < table[rule.name].min()
        assert rule.trained[1] > table[rule.name].max()
        assert np.ptp(rule.trained) < 2 * np.ptp(table[rule.name].to_numpy())
