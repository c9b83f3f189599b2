import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from dementia_training.evaluation.comparison import compare, holm, permutation_p_values
from tests.evaluation.simulated import predictions_of, risks_and_outcomes


def test_holm_agrees_with_statsmodels():
    p_values = np.random.default_rng(0).random(12) ** 3
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_permutation_tests_agree_with_mann_whitney_and_fisher():
    risk, case = risks_and_outcomes(150)
    risk = expit(logit(risk) + np.random.default_rng(2).normal(0, 8, 150))
    table = stats.contingency.crosstab(case, risk > risk.mean()).count
    expected = [
        stats.mannwhitneyu(risk[case], risk[~case], alternative="greater").pvalue,
        stats.fisher_exact(table, alternative="greater").pvalue,
    ]
    assert min(expected) > 0.005
    assert permutation_p_values([predictions_of(risk, case)], 1)[0] == pytest.approx(expected, abs=0.01)


def test_permutation_tests_agree_with_tests_of_correlation():
    random = np.random.default_rng(1)
    x = random.normal(size=200)
    y = 0.1 * x + random.normal(size=200)
    expected = [test(x, y, alternative="greater").pvalue for test in (stats.pearsonr, stats.spearmanr)]
    found = permutation_p_values([predictions_of(x, y, kind="continuous")], 1)[0]
    assert found == pytest.approx(expected, abs=0.015)


def test_many_rows_per_person_do_not_make_noise_significant():
    random = np.random.default_rng(0)
    person, case = np.repeat(np.arange(60), 20), np.repeat(random.random(60) < 0.4, 20)
    noise = [predictions_of(random.random(60)[person], case, person=person) for _ in range(200)]
    assert (permutation_p_values(noise, 1)[:, 0] < 0.05).mean() < 0.09


def test_ranks_ties_and_gains_recover_a_known_order():
    risk, case = risks_and_outcomes(2000)
    random = np.random.default_rng(1)
    risks = {
        "noise": random.random(2000),
        "weak": expit(logit(risk) + random.normal(0, 2, 2000)),
        "true": risk,
        "twin": risk,
        "constant": np.full(2000, 0.1),
    }
    standings = compare({name: predictions_of(each, case) for name, each in risks.items()}, baseline="weak")
    assert [(each.name, each.tied_with_leader, each.better_than_chance) for each in standings[:3]] == [
        ("true", True, True),
        ("twin", True, True),
        ("weak", False, True),
    ]
    assert not any(each.better_than_chance for each in standings[3:])
    gain = standings[0].gain
    assert gain.value == pytest.approx(roc_auc_score(case, risk) - roc_auc_score(case, risks["weak"]))
    assert 0 < gain.low < gain.value < gain.high


def test_gains_are_paired():
    risk, case = risks_and_outcomes(1000)
    repeated = predictions_of(np.tile(risk, (5, 1)), case)
    gain = compare({"once": predictions_of(risk, case), "repeated": repeated}, baseline="repeated")[0].gain
    assert [gain.low, gain.value, gain.high] == pytest.approx([0, 0, 0])
