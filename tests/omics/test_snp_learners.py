"""The genotype learners, against brute force and on outcomes simulated with known structure."""

import itertools

import numpy as np
import pytest
from scipy import special
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, mutual_info_score, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB

from dementia_risk.clinical.inputs import Input
from dementia_training.errors import RecipeError
from dementia_training.learners import find_learner
from dementia_training.learners.bayes_networks import (
    AveragedNaiveBayes,
    K2Network,
    TreeAugmentedNaiveBayes,
    k2_score,
)
from dementia_training.learners.mdr import MultifactorReduction
from tests.learners.simulated import Exported, brute_force_shapley, make_sample


def linked_genotypes(people, seed=0):
    """0 depends on the outcome; 1 on 0 and the outcome; 2 on 1 alone; 3 on nothing."""
    random = np.random.default_rng(seed)
    outcome = random.integers(0, 2, people)
    first = random.binomial(2, 0.25 + 0.4 * outcome)
    second = random.binomial(2, 0.1 + 0.3 * first + 0.2 * outcome)
    third = random.binomial(2, 0.2 + 0.2 * second)
    return np.column_stack([first, second, third, random.binomial(2, 0.3, people)]), outcome


def test_model_averaging_equals_the_sum_over_every_model():
    genotypes, outcome = linked_genotypes(40)

    def log_evidence(levels, labels, depends):
        """The chance of the data, row by row, under uniform priors."""
        total = 0.0
        for row, label in enumerate(labels):
            alike = labels[:row] == label
            total += np.log((alike.sum() + 1) / (row + 2))
            for column, own in enumerate(depends):
                earlier = levels[:row, column][alike | (not own)]
                total += np.log(((earlier == levels[row, column]).sum() + 1) / (len(earlier) + 3))
        return total + sum(np.log(0.25 if own else 0.75) for own in depends)

    patient = np.array([[2, 0, 1, 2]])
    models = list(itertools.product([False, True], repeat=4))
    without, with_event = (
        special.logsumexp(
            [log_evidence(np.vstack([genotypes, patient]), np.r_[outcome, label], each) for each in models]
        )
        for label in (0, 1)
    )
    fitted = AveragedNaiveBayes(expected_inputs=1).fit(genotypes, outcome)
    assert fitted.decision_function(patient)[0] == pytest.approx(with_event - without)


def test_averaging_ignores_noise_that_misleads_naive_bayes():
    random = np.random.default_rng(1)
    genotypes, outcome = linked_genotypes(1200)
    genotypes = np.column_stack([genotypes[:, 0], random.binomial(2, 0.3, (1200, 600))])
    averaged, naive = (
        roc_auc_score(
            outcome[200:], model.fit(genotypes[:200], outcome[:200]).predict_proba(genotypes[200:])[:, 1]
        )
        for model in (AveragedNaiveBayes(), CategoricalNB())
    )
    assert averaged > 0.75 > naive + 0.05


def test_the_tree_has_the_most_conditional_information_of_any():
    genotypes, outcome = linked_genotypes(500)

    def information(links):
        groups = [genotypes[outcome == label] for label in (0, 1)]
        return sum(len(own) * mutual_info_score(own[:, a], own[:, b]) for own in groups for a, b in links)

    pairs = list(itertools.combinations(range(4), 2))
    trees = [links for links in itertools.combinations(pairs, 3) if len(set().union(*links)) == 4]
    parents = TreeAugmentedNaiveBayes().fit(genotypes, outcome).parents_
    found = [(child, own[1]) for child, own in parents.items() if child]
    assert information(found) == pytest.approx(max(map(information, trees)))


def test_k2_scores_cooper_and_herskovits_s_example():
    """Their ten cases give the network x1 -> x2 -> x3 a likelihood of 2.23e-9."""
    tables = [np.array([5, 5]), np.array([[4, 1], [1, 4]]), np.array([[4, 1], [0, 5]])]
    assert np.exp(sum(map(k2_score, tables))) == pytest.approx(2.23e-9, rel=2e-3)


def test_k2_finds_the_markov_blanket():
    assert K2Network().fit(*linked_genotypes(5000)).parents_.keys() == {0, 1}


@pytest.mark.parametrize("model", [K2Network(), TreeAugmentedNaiveBayes()])
def test_networks_approach_the_true_log_odds(model):
    model = clone(model).fit(*linked_genotypes(50_000))
    new, _ = linked_genotypes(200, seed=5)

    def log_chance(label):
        chances = np.array([np.full(200, 0.25 + 0.4 * label), 0.1 + 0.3 * new[:, 0] + 0.2 * label]).T
        return (new[:, :2] * np.log(chances) + (2 - new[:, :2]) * np.log(1 - chances)).sum(axis=1)

    assert np.abs(model.decision_function(new) - log_chance(1) + log_chance(0)).mean() < 0.06
    assert cross_val_score(model, *linked_genotypes(600), scoring="roc_auc").mean() > 0.78


@pytest.mark.parametrize("order", [1, 2, 3])
def test_mdr_keeps_the_combination_with_the_best_balanced_accuracy(order):
    random = np.random.default_rng(order)
    genotypes, outcome = random.binomial(2, 0.4, (300, 6)), (random.random(300) < 0.3).astype(int)

    def accuracy(columns):
        cell = genotypes[:, columns] @ 3 ** np.arange(order)
        rate = np.bincount(cell, outcome) / np.bincount(cell).clip(1)
        return balanced_accuracy_score(outcome, rate[cell] > outcome.mean())

    model = MultifactorReduction(order).fit(genotypes, outcome)
    best = max(map(accuracy, itertools.combinations(range(6), order)))
    score = model.decision_function(genotypes)
    assert (
        accuracy(model.columns_)
        == pytest.approx(best)
        == balanced_accuracy_score(outcome, score > score.min())
    )


@pytest.mark.parametrize("name", ["averaged-bayes", "tree-bayes", "bayes-network", "mdr"])
def test_the_graph_explains_genotypes_with_gaps_exactly(name):
    genotypes, outcome = linked_genotypes(400)
    values = np.where(np.random.default_rng(2).random(genotypes.shape) < 0.1, np.nan, genotypes)
    inputs = [Input(name=f"rs{number}", type="integer", label="", valid=(0, 2)) for number in range(4)]
    sample = make_sample(values, outcome, inputs=inputs)
    scorer = find_learner(name, "risk").fit(sample, {})
    score, contributions = Exported(scorer, sample)(values[:8])
    np.testing.assert_allclose(score, scorer.score(values[:8]), atol=1e-6)
    expected = [brute_force_shapley(scorer.score, row, values, sample.weight) for row in values[:8]]
    np.testing.assert_allclose(contributions, expected, atol=1e-6)


def test_mdr_refuses_a_search_that_would_not_end():
    with pytest.raises(RecipeError, match="keep fewer inputs"):
        find_learner("mdr", "risk").fit(make_sample(np.zeros((4, 300)), [0, 1, 0, 1]), {"order": 3})
