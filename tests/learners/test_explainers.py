import itertools
from dataclasses import replace

import numpy as np
import pytest

from dementia_risk.clinical.inputs import Input
from dementia_training.errors import RecipeError
from dementia_training.export import coalitions, tree_blocks, tree_tables
from dementia_training.export.background import summary_rows
from dementia_training.learners import find_learner
from dementia_training.learners.ensemble import combine
from tests.learners.simulated import Exported, brute_force_shapley, clinic, make_sample


def fit(name, sample, **settings):
    return find_learner(name, sample.kind).fit(sample, settings)


@pytest.mark.parametrize("name", ["forest", "boosting"])
def test_trees_agree_on_and_beside_every_threshold(name):
    sample = clinic()
    scorer = fit(name, sample, trees=30)
    probes = []
    for position in (0, 1, 4):
        edges = scorer.columns.bins.edges[position]
        near = np.r_[
            edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf), edges.astype(np.float32)
        ]
        probes.append(sample.values[: len(near)].copy())
        probes[-1][:, position] = near
    rows = np.concatenate(probes)
    np.testing.assert_allclose(Exported(scorer, sample)(rows)[0], scorer.score(rows), atol=2e-6)


@pytest.mark.parametrize("most_cells", [1, 64, 4096])
def test_the_deepest_trees_are_exact_however_they_are_packed(most_cells, monkeypatch):
    monkeypatch.setattr(tree_blocks, "CELLS_PER_BLOCK", (most_cells,))
    monkeypatch.setattr(tree_blocks, "OPEN_BLOCKS", 20)
    sample = clinic(3000, inputs=9)
    scorer = fit("forest", sample, trees=4, depth=8)
    background = replace(sample, values=sample.values[:30], weight=sample.weight[:30])
    patient = sample.values[77]
    expected = brute_force_shapley(scorer.score, patient, background.values, background.weight)
    np.testing.assert_allclose(Exported(scorer, background)(patient[None])[1][0], expected, atol=2e-6)


def test_a_category_with_many_values_is_one_player_in_trees():
    random = np.random.default_rng(0)
    values = np.column_stack([random.integers(0, 70, 2000), random.normal(size=2000)])
    site = Input(name="site", type="category", label="Site", values=tuple(map(str, range(70))))
    inputs = [site, Input(name="x", type="number", label="X")]
    sample = make_sample(
        values,
        (values[:, 0] % 9 == 0) * values[:, 1] + 3 * (values[:, 0] > 65),
        inputs=inputs,
        kind="continuous",
    )
    scorer = fit("boosting", sample, trees=20, depth=5)
    patients = np.array([[69.0, 1], [9, -2], [np.nan, 0]])
    expected = [brute_force_shapley(scorer.score, row, values, sample.weight) for row in patients]
    np.testing.assert_allclose(Exported(scorer, sample)(patients)[1], expected, atol=2e-6)


def test_tree_tables_are_bounded(monkeypatch):
    sample = clinic()
    with pytest.raises(RecipeError, match="`trees` may be at most 128"):
        fit("forest", sample, trees=200, depth=8)
    with pytest.raises(RecipeError, match="depth"):
        fit("tree", sample, depth=9)
    monkeypatch.setattr(tree_tables, "MOST_TABLE_MB", 0.01)
    with pytest.raises(RecipeError, match="Lower `depth` or `trees`"):
        Exported(fit("forest", sample, trees=20), sample)


def test_the_gaussian_closed_form_is_exact_for_independent_inputs():
    sample = clinic()
    scorer = fit("svm-rbf", sample, cost=10, width=0.7)
    levels = [(68, 75, 84), (22, 29, np.nan), (0, 1, 2, np.nan), (0, 1), (-1, 1)]
    values = np.array(list(itertools.product(*levels)))
    weight = np.prod(list(itertools.product(*(range(1, len(own) + 1) for own in levels))), axis=1)
    background = replace(sample, values=values, weight=weight / weight.mean())
    expected = [brute_force_shapley(scorer.score, row, values, weight) for row in sample.values[:4]]
    np.testing.assert_allclose(Exported(scorer, background)(sample.values[:4])[1], expected, atol=1e-10)


def test_the_gaussian_closed_form_still_adds_up_with_many_inputs():
    sample = clinic(100, inputs=150)
    scorer = fit("svm-rbf", sample, width=0.3)
    rows = np.concatenate([sample.values[:3], sample.values[:3] * np.r_[np.ones(4), np.full(146, 9)]])
    np.testing.assert_allclose(Exported(scorer, sample)(rows)[0], scorer.score(rows), atol=1e-8)


@pytest.mark.parametrize(
    ("name", "inputs", "method"), [("mlp", 5, "every coalition"), ("svm-poly", 8, "sampled orders")]
)
def test_coalitions_are_exact_against_their_background(name, inputs, method, monkeypatch):
    """Sampled orders are so only for a quadratic score."""
    sample = clinic(inputs=inputs)
    scorer = fit(name, sample)
    rows = sample.values[:8]
    monkeypatch.setattr(coalitions, "summary_rows", lambda *_: scorer.features.transform(rows))
    graph = Exported(scorer, sample)
    assert method in graph.explained.explanation.method
    expected = brute_force_shapley(scorer.score, sample.values[50], rows, np.ones(8))
    np.testing.assert_allclose(graph(sample.values[50:51])[1][0], expected, atol=1e-10)


def test_sampled_orders_state_their_error():
    sample = clinic(200, inputs=8)
    scorer = fit("mlp", sample, strength=3)
    graph, patients = Exported(scorer, sample), sample.values[:12]
    expected = np.array(
        [brute_force_shapley(scorer.score, row, sample.values, sample.weight) for row in patients]
    )
    error = np.abs(graph(patients)[1] - expected).sum() / np.abs(expected).sum()
    assert "sampled" in graph.explained.explanation.method
    assert error < 0.1
    assert graph.explained.explanation.relative_error == pytest.approx(error, rel=0.6)


def test_summary_rows_keep_the_weighted_population_and_no_patients_value():
    random = np.random.default_rng(0)
    columns = random.normal(size=(2000, 3)) @ [[1, 0.8, 0], [0, 0.6, 0], [0, 0, 1]]
    columns[:, 2] = np.exp(columns[:, 2])
    weight = np.where(columns[:, 0] > 0, 3.0, 1)
    rows = summary_rows(columns, weight, 64, random)
    np.testing.assert_allclose(rows.mean(axis=0), np.average(columns, axis=0, weights=weight))
    np.testing.assert_allclose(np.cov(rows[:, :2].T), np.cov(columns[:, :2].T, aweights=weight), atol=0.05)
    assert rows[:, 2].min() > 0
    assert np.abs(rows[:, None] - columns).min() > 1e-9


@pytest.mark.parametrize("degree", [2, 3])
def test_a_polynomial_is_written_out_unless_that_would_give_a_patient_away(degree):
    sample = clinic(1000)
    scorer = fit("svm-poly", sample, degree=degree)
    graph = Exported(scorer, sample)
    assert not graph.explained.embeds_training_rows
    np.testing.assert_allclose(graph(sample.values[:5])[0], scorer.score(sample.values[:5]), atol=1e-10)
    sample.values[:6, 4] = np.nan  # the only patients without this marker
    assert fit("svm-poly", sample, degree=degree, cost=0.01).embeds_training_rows


def test_an_ensemble_reports_its_members_rows_and_error():
    sample = clinic(100)
    ensemble = combine([find_learner(name, "risk") for name in ("tree", "mlp", "svm-rbf")]).fit(sample, {})
    graph = Exported(ensemble, sample)
    assert graph.explained.embeds_training_rows
    assert graph.explained.explanation.relative_error > 0
    np.testing.assert_allclose(graph(sample.values[:5])[0], ensemble.score(sample.values[:5]), atol=1e-6)


@pytest.mark.parametrize("name", ["svm-pearson", "svm-rbf"])
def test_too_many_inputs_to_explain_are_refused(name):
    sample = clinic(40, inputs=600)
    with pytest.raises(RecipeError, match="Keep fewer with `select`"):
        Exported(fit(name, sample), sample)
