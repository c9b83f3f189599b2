"""`hazards` beside R 4.2.2, survival 3.5-3 and riskRegression 2022.11.28, on a simulated cohort.

To get R's numbers again, write the table with `python -m tests.learners.test_hazards_against_r cohort.csv`,
and run the commands beside them after:

    library(survival); library(prodlim); library(riskRegression)
    d <- read.csv("cohort.csv")
    new <- data.frame(age = c(68, 78, 88), mmse = c(29, 27, 23), carrier = c(0, 1, 0))
"""

import sys

import numpy as np
import polars as pl

from dementia_risk.clinical.inputs import Input
from dementia_training.fitting.hazards_pipeline import fit_curves
from dementia_training.learners import additive
from dementia_training.learners.hazards import FollowedSample
from tests.training.support import FIVE_YEARS, recipe, trained_model

NAMES = ["age", "mmse", "carrier"]
NEW = np.array([[68.0, 29, 0], [78, 27, 1], [88, 23, 0]])

# sapply(1:2, function(k) coef(coxph(Surv(years, status == k) ~ age + mmse + carrier, d)))
COEFFICIENTS = [[0.090211, -0.230588, 0.724347], [0.099214, -0.086352, -0.064557]]
# sapply(1:2, function(k)
#     coef(coxph(Surv(ceiling(years), status == k) ~ age + mmse + carrier, d, weights = w)))
WEIGHTED_AND_TIED = [[0.086694, -0.250441, 0.713254], [0.093365, -0.067693, -0.078248]]
# fit <- CSC(Hist(years, status) ~ age + mmse + carrier, d)
# predictRisk(fit, new, times = c(1, 3, 5), cause = 1, product.limit = FALSE), and then with cause = 2
DEMENTIA = [[0.007391, 0.024484, 0.038444], [0.057408, 0.173596, 0.253354], [0.154462, 0.364903, 0.449764]]
DEATH = [[0.013814, 0.041136, 0.064748], [0.039774, 0.109274, 0.160035], [0.142489, 0.314895, 0.390155]]
# sapply(fit$models, function(m) predictCox(m, newdata = new[3, ], times = c(1, 3, 5))$cumhazard)
CUMULATIVE_HAZARDS = [[0.180858, 0.614200, 0.984320], [0.170560, 0.519186, 0.833772]]
# DEMENTIA and DEATH again, after d <- transform(d, status = status * (years <= 5), years = pmin(years, 5))
DEMENTIA_TO_5 = [
    [0.007432, 0.024648, 0.038724],
    [0.055702, 0.169003, 0.247186],
    [0.16228, 0.374452, 0.454932],
]
DEATH_TO_5 = [[0.012501, 0.037496, 0.05938], [0.03831, 0.106189, 0.156623], [0.15263, 0.331924, 0.406616]]


def cohort():
    random = np.random.RandomState(14)  # the generator whose stream NumPy has frozen
    age, mmse = random.randint(65, 91, 4000), 30 - random.binomial(10, 0.25, 4000)
    carrier = random.binomial(1, 0.25, 4000)
    dementia = 0.02 * np.exp(0.08 * (age - 75) - 0.2 * (mmse - 28) + 0.7 * carrier)
    death = 0.03 * np.exp(0.1 * (age - 75) - 0.05 * (mmse - 28))
    lost = np.minimum(random.exponential(15 * np.exp(-0.08 * (age - 75))), 8)
    years = np.array([lost, random.exponential(1 / dementia), random.exponential(1 / death)])
    return pl.DataFrame({"age": age, "mmse": mmse, "carrier": carrier}).with_columns(
        years=years.min(axis=0).round(2), status=years.argmin(axis=0), w=random.randint(1, 5, 4000)
    )


def unpenalised(monkeypatch, table, weight):
    monkeypatch.setattr(additive, "RIDGE", 1e-9)
    sample = FollowedSample(
        kind="risk",
        inputs=[Input(name=name, type="number", label=name) for name in NAMES],
        values=table.select(NAMES).to_numpy().astype(float),
        outcome=np.zeros(len(table)),
        weight=weight / weight.mean(),
        person=np.arange(len(table)),
        seed=0,
        years=table["years"].to_numpy(),
        ended_in=table["status"].to_numpy() == np.array([[1], [2]]),
    )
    # R was given all eight years, and coefficients are fitted on follow-up to the horizon.
    scorer, head = fit_curves(sample, {"bends": False}, (1.0, 1.0), 8)
    coefficients = scorer.score(np.eye(3)) - scorer.score(np.zeros((1, 3)))
    return coefficients.T, head, scorer.score(NEW)


def test_coefficients_and_cumulative_incidence_are_rs(monkeypatch):
    coefficients, head, scores = unpenalised(monkeypatch, cohort(), np.ones(4000))
    np.testing.assert_allclose(coefficients, COEFFICIENTS, atol=1e-5)
    cumulative = np.exp(scores[2])[:, None] * head.hazards.cumsum(axis=1)
    np.testing.assert_allclose(cumulative[:, [0, 2, 4]], CUMULATIVE_HAZARDS, rtol=1e-4)
    answer = head.answer(scores)
    # R steps at every event, where ours holds each hazard level within a year.
    np.testing.assert_allclose(answer.curve[:, [0, 2, 4]], DEMENTIA, rtol=0.015)
    np.testing.assert_allclose(answer.death[:, [0, 2, 4]], DEATH, rtol=0.015)


def test_coefficients_are_rs_with_weights_and_yearly_visits(monkeypatch):
    table = cohort().with_columns(pl.col("years").ceil())
    coefficients, _, _ = unpenalised(monkeypatch, table, table["w"].to_numpy())
    np.testing.assert_allclose(coefficients, WEIGHTED_AND_TIED, atol=1e-5)


def test_the_served_model_is_near_rs_with_its_penalty_and_shrinkage(tmp_path):
    inputs = {"age": {}, "mmse": {}, "carrier": {"type": "boolean"}}
    outputs = trained_model(tmp_path, cohort(), recipe(outcome=FIVE_YEARS, inputs=inputs)).graph.run(NEW)
    np.testing.assert_allclose(outputs.curve[:, [0, 2, 4]], DEMENTIA_TO_5, rtol=0.04)
    np.testing.assert_allclose(outputs.death[:, [0, 2, 4]], DEATH_TO_5, rtol=0.04)


if __name__ == "__main__":
    cohort().write_csv(sys.argv[1])
