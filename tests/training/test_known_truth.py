"""Training on simulated cohorts, where the right answer is known."""

import numpy as np
import polars as pl
import pytest

from dementia_training.cohort import read_cohort
from dementia_training.runs.table_training import TableTraining
from dementia_training.runs.train import run_training as validate_and_export
from dementia_training.simulation import simulate_cohort
from tests.training.support import (
    CLINIC_INPUTS,
    FIVE_YEARS,
    binary_table,
    recipe,
    run_training,
    trained_model,
)


def test_risks_are_recovered_despite_censoring_and_deaths(tmp_path):
    model = trained_model(tmp_path, simulate_cohort(20_000), recipe(outcome=FIVE_YEARS, inputs=CLINIC_INPUTS))
    new = simulate_cohort(3000, seed=2)
    error = model.score_table(new)["probability"] - new["true_risk"]
    assert abs(error.mean()) < 0.005
    assert error.abs().mean() < 0.012
    assert model.manifest.population_risk == pytest.approx(new["true_risk"].mean(), abs=0.008)


def test_case_control_model_and_evidence_are_corrected_to_the_prevalence(tmp_path):
    everyone = binary_table(100_000, intercept=-3.5)
    sampled = everyone.group_by("impaired", maintain_order=True).head(2000)
    prevalence = everyone["impaired"].mean()
    model = trained_model(tmp_path, sampled, recipe(sampling="case-control", prevalence=prevalence))
    scored = model.score_table(everyone.tail(5000))
    truth = everyone["truth"].tail(5000)
    assert (scored["probability"] - truth).abs().mean() < 0.006
    assert (scored["observed"] - truth).abs().mean() < 0.008
    assert model.manifest.population_risk == pytest.approx(prevalence)


def test_survey_weights_undo_biased_sampling(tmp_path):
    everyone = binary_table(12_000)
    sampled = everyone.filter((pl.col("impaired") == 1) | (pl.int_range(pl.len()) % 4 == 0))
    model = trained_model(
        tmp_path, sampled.with_columns(w=4000 - 3000 * pl.col("impaired")), recipe(weight="w")
    )
    assert (model.score_table(everyone)["probability"] - everyone["truth"]).abs().mean() < 0.02


def study_auc(table, **keys):
    study = recipe(**keys)
    run, _ = validate_and_export(TableTraining(read_cohort(study, table), study), study=True)
    return run.evaluation.metrics["auc"].value


def test_selection_among_thousands_of_noise_inputs_gives_chance():
    noise = binary_table(200, slopes=np.zeros(3000), intercept=0)
    assert study_auc(noise, select={"method": "univariate", "keep": 20}) == pytest.approx(0.5, abs=0.08)


def test_many_rows_per_person_give_chance_only_if_people_stay_together():
    people = binary_table(150, slopes=np.zeros(60), intercept=0).with_row_index("person")
    visits = pl.concat([people] * 10)
    assert study_auc(visits, person="person", learners=["logistic"]) == pytest.approx(0.5, abs=0.08)
    assert study_auc(visits, learners=["logistic"]) == pytest.approx(0.5, abs=0.08)
    assert study_auc(visits.with_row_index("visit"), person="visit", learners=["logistic"]) > 0.7
    with_ids = visits.rename({"person": "Patient ID"})
    assert study_auc(with_ids, learners=["logistic"]) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(("bend", "chosen"), [(0, "logistic"), (1, "spline")])
def test_the_simplest_learner_that_is_as_good_wins(tmp_path, bend, chosen):
    table = binary_table(2000).with_columns(pl.col("x0") + bend * pl.col("x0") ** 3)
    assert run_training(tmp_path, table, recipe()).manifest.method.startswith(chosen)


@pytest.mark.parametrize("method", ["under", "over", "smote"])
def test_resampling_does_not_distort_the_probability(tmp_path, method):
    table = binary_table(5000, intercept=-2.5)
    model = trained_model(tmp_path, table, recipe(resample=method, learners=["logistic"]))
    assert (model.score_table(table)["probability"] - table["truth"]).abs().mean() < 0.015


def test_a_continuous_outcome_gets_an_interval_that_covers_it(tmp_path):
    def simulated(seed):
        noise = np.random.default_rng(seed + 10).standard_t(4, 2000)
        return binary_table(2000, seed=seed).with_columns(
            mmse_now=(26 + 2 * pl.col("x0") + noise).clip(0, 30)
        )

    outcome = {"description": "MMSE now", "kind": "continuous", "column": "mmse_now", "valid": [0, 30]}
    model = trained_model(tmp_path, simulated(0), recipe(outcome=outcome))
    new = simulated(1)
    results = model.score_many(new.select("x0", "x1", "x2").to_dicts())
    low, high = np.array([[result["interval"]["low"], result["interval"]["high"]] for result in results]).T
    truth = new["mmse_now"].to_numpy()
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(0.9, abs=0.025)
    assert high.max() == 30
    for result in results[:200]:
        parts = sum(part["estimate"] for part in result["contributions"])
        assert result["baseline"]["estimate"] + parts == pytest.approx(result["estimate"])
