"""The people trained on are the people whom the model will score, and none of them can be picked out."""

import datetime

import numpy as np
import onnx
import polars as pl
import pytest

from dementia_training.cohort import read_cohort
from dementia_training.errors import CohortError
from dementia_training.simulation import simulate_cohort
from tests.training.support import (
    CLINIC_INPUTS,
    FIVE_YEARS,
    binary_table,
    recipe,
    run_training,
    trained_model,
)

ROW = pl.int_range(pl.len())
NUMBERS = {"x*": {"type": "number"}}


def test_recent_patients_with_short_follow_up_cannot_be_the_test_set(tmp_path):
    recent = ROW % 3 == 0
    table = simulate_cohort(900).with_columns(
        seen=pl.date(2010 + 10 * recent, 1, 1),
        years=pl.when(recent).then(pl.col("years").clip(0, 3)).otherwise("years"),
        status=pl.when(recent & (pl.col("years") > 3)).then(0).otherwise("status"),
    )
    by_date = {"method": "by-date", "column": "seen", "test_from": datetime.date(2020, 1, 1)}
    with pytest.raises(CohortError, match="held out were followed for 5 years"):
        run_training(tmp_path, table, recipe(outcome=FIVE_YEARS, inputs=CLINIC_INPUTS, validation=by_date))


def test_known_dementia_is_left_out_unless_the_column_is_the_outcome_again():
    study, table = recipe(outcome=FIVE_YEARS, inputs=CLINIC_INPUTS), simulate_cohort(500)
    assert len(read_cohort(study, table.with_columns(dementia=ROW < 50)).outcome) == 450
    assert len(read_cohort(study, table.with_columns(dementia=pl.col("status") == 1)).outcome) == 500


def test_signs_of_impairment_are_left_out_where_the_model_excludes_them():
    table = simulate_cohort(900)
    study = recipe(outcome=FIVE_YEARS, inputs={"age": {}}, population={"excludes": ["signs_of_impairment"]})
    assert len(read_cohort(study, table).outcome) == (table["MMSE"] >= 24).sum() < 900


@pytest.mark.parametrize("name", ["MMSE", "mmse_total"])
def test_a_low_mmse_gets_advice_under_any_name(tmp_path, name):
    inputs = {name: {"type": "integer", "column": "MMSE"}, "age": {}, "sex": {"column": "Sex"}}
    model = trained_model(tmp_path, simulate_cohort(1500), recipe(outcome=FIVE_YEARS, inputs=inputs))
    assert len(model.score({name: 21, "age": 80, "sex": "male"})["advice"]) == 1


def test_a_rare_answer_has_no_effect_and_an_unseen_one_is_not_scored(tmp_path):
    table = binary_table().with_columns(rare=ROW == 0, cdr=0.5 * (ROW % 2))
    inputs = NUMBERS | {"rare": {"type": "boolean"}, "cdr": {"type": "category", "values": [0, 0.5, 1]}}
    model = trained_model(tmp_path, table, recipe(inputs=inputs))
    patient = {"x0": 0, "x1": 0, "x2": 0, "rare": False, "cdr": "0.5"}
    usual, rare, unseen = model.score_many([patient, patient | {"rare": True}, patient | {"cdr": "1"}])
    assert rare["probability"] == pytest.approx(usual["probability"])
    assert unseen["status"] == "ineligible"
    assert model.manifest.inputs[model.positions["rare"]].distribution.shares == (1, 0)


@pytest.mark.parametrize(("share_of_others", "is_refused"), [(0.02, True), (0.3, False)])
def test_a_required_test_that_was_ordered_for_the_cases_is_noticed(tmp_path, share_of_others, is_refused):
    was_ordered = (pl.col("impaired") == 1) | (100 * share_of_others > ROW % 100)
    table = binary_table(2000).with_columns(mri=pl.when(was_ordered).then("x2")).drop("x2")
    run = run_training(tmp_path, table, recipe(inputs=NUMBERS | {"mri": {"type": "number"}}))
    assert ("whether mri is missing" in " ".join(run.refusals)) == is_refused
    assert "of those with mri recorded" in " ".join(run.cautions)


@pytest.mark.parametrize("learner", ["spline", "naive-bayes", "boosting"])
def test_no_patients_value_is_in_the_graph(tmp_path, learner):
    table = binary_table(200, slopes=(2, 1))
    trained_model(tmp_path, table, recipe(learners=[learner]))
    graph = onnx.load(tmp_path / "model/model.onnx").graph
    held = np.concatenate([onnx.numpy_helper.to_array(constant).ravel() for constant in graph.initializer])
    for values in (table["x0"].sort().to_numpy(), table["x1"].sort().to_numpy()):
        telling = np.r_[values, values[:2].mean(), values[-2:].mean()]
        assert np.abs(held[:, None] - telling).min() > 1e-9


def test_a_model_that_fails_its_calibration_check_says_so_in_every_result(tmp_path):
    early, late = binary_table(1500, intercept=-2), binary_table(1500, intercept=0, seed=1)
    table = pl.concat([early.with_columns(year=2010), late.with_columns(year=2020)])
    model = trained_model(
        tmp_path, table, recipe(validation={"method": "by-date", "column": "year", "test_from": 2015})
    )
    assert "Risks are too low" in " ".join(model.score({"x0": 0, "x1": 0, "x2": 0})["warnings"])


def test_a_record_that_lacks_most_inputs_is_not_scored_from_averages(tmp_path):
    table = binary_table().with_columns(pl.when(at != ROW % 10).then(f"x{at}") for at in range(3))
    model = trained_model(tmp_path, table, recipe())
    records = [{"x0": 1.0, "x1": 1.0, "x2": None}, {"x0": 1.0, "x1": None, "x2": None}]
    expected = ["scored", "insufficient_data"]
    assert [result["status"] for result in model.score_many(records)] == expected
    assert model.score_table(pl.DataFrame(records))["status"].to_list() == expected
