"""Each learner against another implementation of the same method."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from dementia_training.errors import RecipeError
from dementia_training.learners import bayes, find_learner
from dementia_training.learners.ensemble import combine
from dementia_training.preprocessing.features import Features
from tests.learners.simulated import clinic, make_sample

SAMPLE, NEW = clinic(), clinic(50, seed=1).values
COLUMNS, NEW_COLUMNS = (Features.fit(SAMPLE).transform(values) for values in (SAMPLE.values, NEW))
RATE = np.average(SAMPLE.outcome, weights=SAMPLE.weight)


def fit(name, sample=SAMPLE, **settings):
    return find_learner(name, sample.kind).fit(sample, settings)


@pytest.mark.parametrize(("name", "share"), [("lasso", 1), ("ridge", 0), ("elastic-net", 0.5)])
def test_penalised_regression_finds_scikit_learns_optimum(name, share):
    lasso = 2 * share * np.sqrt(len(COLUMNS) * RATE * (1 - RATE))
    ridge = 2 * (1 - share) * COLUMNS.shape[1]
    reference = LogisticRegression(
        C=1 / (lasso + ridge), l1_ratio=lasso / (lasso + ridge), solver="saga", tol=1e-9, max_iter=9999
    ).fit(COLUMNS, SAMPLE.outcome, SAMPLE.weight)
    scorer = fit(name, strength=2)
    np.testing.assert_allclose(scorer.score(NEW), reference.decision_function(NEW_COLUMNS), atol=2e-3)
    np.testing.assert_array_equal(scorer.slopes == 0, reference.coef_[0] == 0)


def test_naive_bayes_is_scikit_learns_apart_from_its_prior(monkeypatch):
    monkeypatch.setattr(bayes, "PRIOR_ROWS", 0)
    values = np.nan_to_num(SAMPLE.values)
    expected = -logit(RATE)
    for reference, own in ((GaussianNB(var_smoothing=0), [0, 1, 4]), (CategoricalNB(alpha=0), [2, 3])):
        reference.fit(values[:, own], SAMPLE.outcome, SAMPLE.weight)
        expected = expected + np.diff(reference.predict_joint_log_proba(values[:, own]))[:, 0]
    np.testing.assert_allclose(
        fit("naive-bayes", replace(SAMPLE, values=values)).score(values), expected, atol=1e-8
    )


def pearson_vii(left, right, omega=1):
    """As published, with sigma the width at half height."""
    sigma = 2 * 1.5 * np.sqrt(COLUMNS.shape[1])
    return (
        1 / (1 + (2 * euclidean_distances(left, right) * np.sqrt(2 ** (1 / omega) - 1) / sigma) ** 2) ** omega
    )


@pytest.mark.parametrize(
    ("name", "settings", "parameters"),
    [
        ("svm-poly", {"degree": 2}, {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto"}),
        ("svm-poly", {"degree": 3}, {"kernel": "poly", "degree": 3, "coef0": 1, "gamma": "auto"}),
        ("svm-rbf", {"width": 1}, {"gamma": "auto"}),
        ("svm-pearson", {}, {"kernel": pearson_vii}),
    ],
)
def test_kernel_machines_give_scikit_learns_margin(name, settings, parameters):
    weight = SAMPLE.weight / np.where(SAMPLE.outcome == 1, 2 * RATE, 2 * (1 - RATE))
    margin = SVC(**parameters).fit(COLUMNS, SAMPLE.outcome, weight).decision_function(NEW_COLUMNS)
    np.testing.assert_allclose(fit(name, **settings).score(NEW), 2 * margin + logit(RATE), atol=5e-3)


def test_a_linear_machine_still_ranks_a_rare_outcome():
    random = np.random.default_rng(0)
    values = random.normal(size=(4000, 3))
    scorer = fit("svm-linear", make_sample(values, random.random(4000) < expit(values[:, 0] - 4.5)))
    np.testing.assert_allclose(scorer.slopes, [1, 0, 0], atol=0.3)


def test_neighbours_are_scikit_learns():
    sample = replace(SAMPLE, weight=np.ones(len(COLUMNS)))
    features = Features.fit(sample)
    reference = KNeighborsClassifier(25).fit(features.transform(sample.values), sample.outcome)
    expected = 0.9 * reference.predict_proba(features.transform(NEW))[:, 1] + 0.1 * sample.outcome.mean()
    np.testing.assert_allclose(expit(fit("knn", sample).score(NEW)), expected, atol=1e-9)


def test_tied_neighbours_all_count_whatever_their_order():
    values = np.repeat([0.0, 1], 100)[:, None]
    outcome = np.r_[np.arange(100) < 20, np.arange(100) < 60]
    scorer = fit("knn", make_sample(values, outcome), neighbours=5)
    np.testing.assert_allclose(expit(scorer.score(np.array([[0.0], [1]]))), 0.9 * np.array([0.2, 0.6]) + 0.04)


def test_the_network_gives_scikit_learns_probability():
    scorer = fit("mlp")
    np.testing.assert_allclose(
        expit(scorer.score(NEW)), scorer.model.estimator.predict_proba(NEW_COLUMNS)[:, 1]
    )


def test_binning_changes_nothing_for_trees_on_few_values():
    values = np.nan_to_num(SAMPLE.values[:, 1:4], nan=1).clip(0, 28)
    sample = make_sample(values, SAMPLE.outcome, weight=SAMPLE.weight)
    shared = {"max_depth": 3, "min_samples_leaf": 10}
    boosting = HistGradientBoostingClassifier(learning_rate=0.05, l2_regularization=5, **shared)
    boosting.fit(values, sample.outcome, sample.weight)
    np.testing.assert_allclose(fit("boosting", sample).score(values), boosting.decision_function(values))
    tree = RandomForestClassifier(1, bootstrap=False, max_features=None, **shared)
    rates = tree.fit(values, sample.outcome, sample.weight).predict_proba(values)[:, 1]
    np.testing.assert_allclose(expit(fit("tree", sample).score(values)), 0.9 * rates + 0.1 * RATE)


def test_robust_regression_ignores_wild_outcomes_that_mislead_least_squares():
    random = np.random.default_rng(0)
    values = random.normal(size=(1000, 1))
    outcome = 25 - 2 * values[:, 0] + random.normal(0, 0.5, 1000)
    outcome[np.flatnonzero(values[:, 0] > 1)[:15]] = 99
    sample, ends = make_sample(values, outcome, kind="continuous"), np.array([[-1.0], [1]])
    np.testing.assert_allclose(fit("robust", sample, strength=0.01).score(ends), [27, 23], atol=0.1)
    least_squares = np.polyval(np.polyfit(values[:, 0], outcome, 1), ends[:, 0])
    np.testing.assert_allclose(fit("linear", sample, strength=1e-6).score(ends), least_squares)
    assert least_squares[1] > 25


def test_an_overconfident_member_does_not_outvote_the_ensemble():
    values = np.repeat(SAMPLE.values[:, :1], 10, axis=1)  # naive Bayes counts one input ten times
    sample = make_sample(values, SAMPLE.outcome)
    ensemble = combine([find_learner(name, "risk") for name in ("naive-bayes", "ridge")]).fit(sample, {})
    loud, calm = (np.std(member.score(values)) for member in ensemble.members)
    assert loud > 5 * calm
    assert np.std(ensemble.score(values)) == pytest.approx(calm, rel=0.1)


def test_an_ensemble_keeps_its_members_limits():
    knn, lasso, tree = (find_learner(name, "risk") for name in ("knn", "lasso", "tree"))
    assert (combine([lasso, knn]).most_rows, combine([lasso, knn]).keeps_monotone) == (knn.most_rows, False)
    assert (combine([lasso, tree]).most_rows, combine([lasso, tree]).keeps_monotone) == (None, True)
    for members in ([lasso], [lasso, tree, lasso]):
        with pytest.raises(RecipeError, match="two or more"):
            combine(members)
