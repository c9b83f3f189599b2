"""What every learner owes the validation loop and the exporter."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from dementia_training.errors import RecipeError
from dementia_training.export import coalitions
from dementia_training.learners import learners_for
from dementia_training.learners.ensemble import combine
from tests.learners.simulated import Exported, brute_force_shapley, clinic, make_sample

LEARNERS = {
    f"{kind} {name}": learner
    for kind in ("risk", "continuous")
    for name, learner in learners_for(kind).items()
    if name not in ("logistic", "spline")
}
LEARNERS["risk ensemble"] = combine(
    [LEARNERS[f"risk {name}"] for name in ("naive-bayes", "tree", "boosting")]
)
LEARNERS["continuous ensemble"] = combine([LEARNERS["continuous robust"], LEARNERS["continuous tree"]])
SAMPLED = ["risk svm-poly", "risk svm-pearson", "risk mlp"]
EXPORTED = [name for name in LEARNERS if name != "risk knn"]
EXACT = [name for name in EXPORTED if name not in (*SAMPLED, "risk svm-rbf")]
every_learner = pytest.mark.parametrize("name", LEARNERS)
every_exported_learner = pytest.mark.parametrize("name", EXPORTED)


def fit(name, sample):
    return LEARNERS[name].fit(sample, LEARNERS[name].search_space[-1])


@functools.cache
def trained(name):
    sample = clinic(300, kind=LEARNERS[name].kind)
    scorer = fit(name, sample)
    return sample, scorer, Exported(scorer, sample)


def test_the_recipe_names_are_all_there():
    assert set(learners_for("risk")) >= {
        *("lasso", "ridge", "elastic-net", "naive-bayes", "tree", "forest", "boosting"),
        *("svm-linear", "svm-poly", "svm-rbf", "svm-pearson", "knn", "mlp"),
    }
    assert set(learners_for("continuous")) >= {"linear", "robust", "forest", "boosting"}
    limited = {name for name, learner in learners_for("risk").items() if learner.most_rows}
    assert limited == {"svm-poly", "svm-rbf", "svm-pearson", "knn"}


@every_learner
def test_every_candidate_predicts_new_patients(name):
    learner = LEARNERS[name]
    sample, new = clinic(500, kind=learner.kind), clinic(1000, kind=learner.kind, seed=9)
    for settings in learner.search_space:
        score = learner.fit(sample, settings).score(new.values)
        if learner.kind == "risk":
            assert roc_auc_score(new.outcome, score) > 0.72
        else:
            assert r2_score(new.outcome, score) > 0.45


@every_exported_learner
def test_graph_matches_on_training_rows_range_ends_and_gaps(name):
    sample, scorer, graph = trained(name)
    probes = [sample.values[:40], np.full((1, 5), np.nan)]
    for position, ends in enumerate([(-1e15, 0, 120, 1e15), (0, 30), (0, 1, 2), (0, 1), (-1e6, 1e6)]):
        for value in (*ends, np.nan):
            probes.append(sample.values[:2].copy())
            probes[-1][:, position] = value
    rows = np.concatenate(probes)
    score, contributions = graph(rows)
    np.testing.assert_allclose(score, scorer.score(rows), atol=5e-6, rtol=1e-8)
    added = contributions.sum(axis=1) + graph.explained.baseline_score
    np.testing.assert_allclose(added, score, atol=1e-12, rtol=1e-12)


@every_exported_learner
def test_a_patient_gets_the_same_answer_alone_and_in_a_batch(name):
    sample, _, graph = trained(name)
    together = graph(sample.values[:20])[1]
    alone = np.concatenate([graph(row[None])[1] for row in sample.values[:20]])
    np.testing.assert_allclose(alone, together, rtol=0, atol=1e-10)


@pytest.mark.parametrize("name", EXACT)
def test_contributions_are_the_shapley_values_of_the_weighted_population(name):
    sample, scorer, graph = trained(name)
    patients = np.array([sample.values[0], [90, np.nan, 1, 1, 2], [np.nan, 20, np.nan, 0, -1]])
    expected = [brute_force_shapley(scorer.score, row, sample.values, sample.weight) for row in patients]
    np.testing.assert_allclose(graph(patients)[1], expected, atol=3e-6)
    assert graph.explained.explanation.relative_error is None


@pytest.mark.parametrize("name", SAMPLED)
def test_the_stated_error_is_near_the_true_one(name):
    sample, scorer, graph = trained(name)
    patients = sample.values[:12]
    expected = np.array(
        [brute_force_shapley(scorer.score, row, sample.values, sample.weight) for row in patients]
    )
    error = np.abs(graph(patients)[1] - expected).sum() / np.abs(expected).sum()
    assert error < 0.12
    assert graph.explained.explanation.relative_error == pytest.approx(error, rel=0.6)


@every_learner
def test_weights_decide_which_rows_are_believed(name):
    random = np.random.default_rng(0)
    values, believed = random.normal(size=(600, 2)), random.random(600) < 0.35
    outcome = (values[:, 0] > 0) == believed
    new = np.column_stack([np.repeat([-1.0, 1], 50), random.normal(size=100)])

    def rise(weight):
        scorer = fit(name, make_sample(values, outcome, weight=weight, kind=LEARNERS[name].kind))
        return np.diff(scorer.score(new).reshape(2, -1).mean(axis=1))[0]

    assert rise(np.ones(600)) < 0 < rise(np.where(believed, 20.0, 1))


@every_learner
def test_one_seed_gives_one_model(name):
    sample = clinic(300, kind=LEARNERS[name].kind)
    first, second = (fit(name, sample).score(sample.values) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("name", ["risk forest", "risk mlp"])
def test_one_seed_gives_one_graph(name):
    sample, scorer, graph = trained(name)
    assert Exported(scorer, sample).serialized == graph.serialized


@pytest.mark.parametrize("name", [name for name in LEARNERS if LEARNERS[name].keeps_monotone])
def test_monotone_inputs_hold_against_the_data(name):
    sample = replace(clinic(300, kind=LEARNERS[name].kind), monotone={"age": 1, "mmse": 1, "marker_0": -1})
    scorer = fit(name, sample)
    for position, sign, grid in ((0, 1, range(55, 95)), (1, 1, range(15, 31)), (4, -1, range(-4, 5))):
        rows = np.repeat(sample.values[:20], len(grid), axis=0)
        rows[:, position] = np.tile(grid, 20)
        assert (sign * np.diff(scorer.score(rows).reshape(20, -1)) >= -1e-12).all()


@every_exported_learner
@pytest.mark.parametrize("inputs", [1, 4])
def test_a_tiny_sample_with_empty_and_constant_inputs_still_exports(name, inputs, monkeypatch):
    monkeypatch.setattr(coalitions, "MOST_MIXES", 256)
    sample = clinic(14, kind=LEARNERS[name].kind, seed=4)
    values = sample.values[:, :inputs].copy()
    values[:, 1:3], values[:, 3:] = np.nan, 1
    sample = replace(sample, inputs=sample.inputs[:inputs], values=values)
    scorer = fit(name, sample)
    rows = np.concatenate([values, clinic(10).values[:, :inputs]])
    score, contributions = Exported(scorer, sample)(rows)
    assert np.isfinite(contributions).all()
    np.testing.assert_allclose(score, scorer.score(rows), atol=5e-6)


@every_exported_learner
def test_a_graph_says_whether_it_holds_training_rows(name):
    embeds = name in ("risk svm-rbf", "risk svm-pearson", "risk svm-poly")
    assert trained(name)[2].explained.embeds_training_rows == embeds


@every_learner
def test_an_unknown_setting_is_named(name):
    with pytest.raises(RecipeError, match="dept"):
        LEARNERS[name].fit(clinic(50), {"dept": 2})
