"""Censoring weights, where the old and the impaired drop out sooner."""

import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from dementia_training.cohort import read_cohort
from dementia_training.cohort.cox import CoxLikelihood
from dementia_training.cohort.drop_out import MOST_TERMS, Covariates, fit_drop_out
from dementia_training.cohort.weights import censoring_weights
from dementia_training.evaluation import auc, evaluate
from dementia_training.recipe import read_recipe
from tests.training.support import FIVE_YEARS, recipe, run_training

INPUTS = {"age": {}, "impairment": {"type": "number"}}


def simulated(people, leaving_per_year_of_age=0.07, is_yearly=False):
    """`by_5_years` is what happened, whether or not it was seen."""
    random = np.random.default_rng(0)
    age, impairment = random.integers(60, 91, people), random.normal(size=people).round(2)
    dementia = 0.025 * np.exp(0.08 * (age - 75) + 0.5 * impairment)
    death = 0.03 * np.exp(0.08 * (age - 75))
    leaving = 0.1 * np.exp(leaving_per_year_of_age * (age - 75) + 0.3 * impairment)
    years = random.exponential(1 / np.array([leaving, dementia, death]))
    if is_yearly:  # people leave only at a yearly visit, so their times tie
        years[0] = np.ceil(years[0])
    return pl.DataFrame(
        {
            "age": age,
            "impairment": impairment,
            "years": years.min(axis=0).clip(max=30),
            "status": years.argmin(axis=0),
            "true_risk": dementia / (dementia + death) * -np.expm1(-5 * (dementia + death)),
            "by_5_years": (years[1] < np.minimum(years[2], 5)) * 1,
        }
    )


def cohort_of(table, inputs=INPUTS):
    return read_cohort(recipe(outcome=FIVE_YEARS, inputs=inputs), table)


def test_figures_agree_with_r():
    """After `python -m tests.evaluation.test_drop_out > cohort.csv`, in R:

    library(riskRegression); library(survival); library(prodlim)
    d <- read.csv("cohort.csv")
    d$status[d$years > 5] <- 2  # drop-out after the horizon plays no part
    s <- Score(list(d$true_risk), Hist(years, status) ~ age + impairment, data = d, times = 5, cause = 1,
               cens.model = "cox", se.fit = FALSE, null.model = FALSE)
    c(s$AUC$score$AUC, s$Brier$score$Brier)
    """
    table = simulated(3000)
    cohort = cohort_of(table)
    predictions = cohort.predictions(cohort.rows, table["true_risk"].to_numpy()[None])
    metrics = evaluate(predictions, thresholds=[], seed=1).metrics
    assert metrics["auc"].value == pytest.approx(0.71779955, abs=1e-4)
    # R divides by the number of people, and we by the sum of their weights.
    assert metrics["brier"].value * predictions.weight.mean() == pytest.approx(0.11146230, abs=1e-4)
    assert predictions.weight.mean() == pytest.approx(1, abs=0.02)


def test_the_cox_model_agrees_with_r_under_ties_and_weights():
    """With the same file:

    d <- read.csv("cohort.csv")
    coxph(Surv(ceiling(years) - 0.5 * (status != 0), status == 0) ~ age + impairment, d,
          weights = age %% 3 + 1)
    """
    table = simulated(3000)
    terms = table.select("age", "impairment").to_numpy().T.astype(float)
    likelihood = CoxLikelihood(
        np.ceil(table["years"].to_numpy()), table["status"].to_numpy() == 0, terms[0] % 3 + 1
    )
    centred = terms - terms.mean(axis=1, keepdims=True)
    score = likelihood.fit(centred / terms.std(axis=1, keepdims=True))
    assert np.linalg.lstsq(centred.T, score)[0] == pytest.approx([0.071864082, 0.298806985], rel=2e-3)


@pytest.mark.parametrize("is_yearly", [False, True])
def test_weighted_figures_are_those_of_complete_follow_up(is_yearly):
    table = simulated(60_000, 0.11, is_yearly)
    cohort = cohort_of(table)
    weight, is_old = cohort.weights(cohort.rows).outcome, table["age"].to_numpy() >= 85
    truth, risk = table["by_5_years"].to_numpy(), table["true_risk"].to_numpy()
    plain = censoring_weights(*cohort.follow_up[:3], cohort.survey_weight)

    def error(weights):
        return np.average(cohort.outcome[is_old], weights=weights[is_old]) - truth[is_old].mean()

    assert error(plain) > 0.03
    assert abs(error(weight)) < 0.012
    assert auc(cohort.outcome, risk, weight) == pytest.approx(auc(truth, risk), abs=0.007)


def test_a_classifier_learns_the_risk_of_the_old_and_its_report_says_how(tmp_path):
    table = simulated(20_000, 0.11)
    run = run_training(tmp_path, table, recipe(outcome=FIVE_YEARS, inputs=INPUTS, learners=["spline"]))
    is_old = table["age"].to_numpy() >= 85
    predicted = run.predictions.predicted[0]
    assert predicted[is_old].mean() == pytest.approx(table["true_risk"].to_numpy()[is_old].mean(), abs=0.02)
    assert "Cox model of drop-out on age, impairment" in (tmp_path / "model" / "report.html").read_text(
        "utf-8"
    )
    assert run.baselines["Age"].weight.tolist() == run.predictions.weight.tolist()


def test_the_cohort_whose_old_drop_out(shared):
    """One Kaplan-Meier curve gives a rate of 32% from 85, and an AUC of 0.76. The truth is 27% and 0.73.

    The pinned AUC is R's, by the first test's commands with `Hist(t, status) ~ age`.
    """
    table = pl.read_csv(shared / "cases/cohorts/old-drop-out.csv.gz")
    cohort = read_cohort(read_recipe(shared / "cases/cohorts/recipe.yaml"), table)
    weight, is_old = cohort.weights(cohort.rows).outcome, table["age"].to_numpy() >= 85
    assert np.average(cohort.outcome[is_old], weights=weight[is_old]) == pytest.approx(0.27, abs=0.01)
    assert auc(cohort.outcome, table["true_risk"].to_numpy(), weight) == pytest.approx(0.72421658, abs=1e-4)


def test_age_counts_even_where_the_model_does_not_take_it():
    cohort = cohort_of(simulated(2000), {"impairment": {"type": "number"}})
    assert cohort.drop_out(cohort.rows).depends_on == ("age", "impairment")


def test_weights_of_training_rows_know_nothing_of_the_others():
    cohort = cohort_of(simulated(2000))
    rows = cohort.rows[::2]
    years = cohort.follow_up.years.copy()
    years[1::2] = 0.1
    altered = replace(cohort, follow_up=cohort.follow_up._replace(years=years))
    assert altered.weights(rows).learning.tolist() == cohort.weights(rows).learning.tolist()


def test_the_one_input_that_matters_is_found_among_thousands():
    table = simulated(1500)
    noise = np.random.default_rng(1).normal(size=(3000, len(table)))
    covariates = Covariates(
        ["age", *(f"gene_{number}" for number in range(len(noise))), "impairment"],
        np.vstack([table["age"], noise, table["impairment"]]),
    )
    found = fit_drop_out(
        table["years"].to_numpy(), table["status"].to_numpy() == 0, 5, np.ones(len(table)), covariates
    )
    assert found.depends_on[:2] == ("age", "impairment")
    assert len(found.depends_on) < 5 < MOST_TERMS


def test_a_group_that_is_hardly_followed_gets_bounded_weights_and_a_caution():
    table = simulated(2000).with_columns(late=pl.int_range(pl.len()) < 300)
    is_cut_short = pl.col("late") & (pl.int_range(pl.len()) > 0)
    table = table.with_columns(
        years=pl.when(is_cut_short)
        .then(pl.col("years").clip(0, 0.5))
        .when("late")
        .then(6)
        .otherwise("years"),
        status=pl.when(is_cut_short & (pl.col("years") > 0.5)).then(0).otherwise("status"),
    )
    cohort = cohort_of(table, INPUTS | {"late": {"type": "boolean"}})
    found = cohort.drop_out(cohort.rows)
    assert found.weights[0] == found.weights.max() == pytest.approx(68, abs=0.1)
    assert "1 had to be cut" in found.method
    assert any("chance of being followed" in note for note in cohort.notes)


if __name__ == "__main__":
    simulated(3000).write_csv(sys.stdout)
