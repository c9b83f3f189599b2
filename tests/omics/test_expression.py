"""Selection of genes, adjustment for site and head size, and imputation."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.impute import KNNImputer

from dementia_training.preprocessing import differential_expression as differential
from dementia_training.preprocessing.adjustment import LinearAdjustment, SiteAdjustment
from dementia_training.preprocessing.differential_expression import select_differential
from dementia_training.preprocessing.imputation import NEIGHBOURS, Imputation
from tests.learners.simulated import make_sample


@pytest.fixture(scope="module")
def addneuromed(shared):
    folder = shared / "data/omics/addneuromed_479deg"
    table = pl.read_csv(folder / "anm_ad_vs_cn_479.csv.gz").filter(cohort_inferred="ANM1")
    oracle = pl.read_csv(folder / "limma_oracle_anm1.csv")
    return make_sample(table.select(oracle[:, 0].to_list()).to_numpy(), table["ad"]), oracle


def genes(people=60, count=1000, changed=50, seed=0):
    random = np.random.default_rng(seed)
    outcome = np.arange(people) % 2
    values = random.normal(size=(people, count))
    values[:, :changed] += 1.2 * outcome[:, None]
    return make_sample(8 + values * random.uniform(0.3, 1.5, count), outcome)


def test_limma_agrees_with_r(addneuromed):
    sample, oracle = addneuromed
    tested = differential.limma(sample)
    np.testing.assert_allclose(tested.log_fold_change, oracle["logFC"], rtol=1e-8)
    np.testing.assert_allclose(tested.statistic, oracle["t"], rtol=1e-7)
    np.testing.assert_allclose(tested.adjusted_p(), oracle["adj.P.Val"], rtol=1e-6)
    passing = (oracle["adj.P.Val"] <= 0.01) & (oracle["logFC"].abs() >= 0.3)
    assert 10 < passing.sum() < 400
    assert select_differential(sample, "limma", 479, 0.01, 0.3).tolist() == passing.arg_true().to_list()
    assert select_differential(sample, "limma", 5, 0.01, None).tolist() == sorted(
        oracle["t"].abs().arg_sort()[-5:]
    )


@pytest.mark.parametrize("method", ["limma", "sam", "sam-wilcoxon"])
def test_false_discoveries_stay_near_the_limit_with_gaps_and_dead_probes(method):
    kept = []
    for seed in range(4):
        sample = genes(seed=seed)
        sample.values[np.random.default_rng(seed).random(sample.values.shape) < 0.1] = np.nan
        sample.values[:, -1], sample.values[:, -2], sample.values[1::2, -3] = 0.1, np.nan, np.nan
        kept += select_differential(sample, method, 1000, 0.1, None).tolist()
    assert np.mean(np.array(kept) >= 50) < 0.17 and len(kept) > 150 and max(kept) < 997


def test_sam_is_the_difference_over_its_error_plus_one_constant():
    sample = genes()
    cases, controls = sample.values[1::2], sample.values[::2]
    difference = cases.mean(axis=0) - controls.mean(axis=0)
    error = difference / stats.ttest_ind(cases, controls).statistic
    constant = difference / differential.sam(sample).statistic - error
    assert (
        np.ptp(constant) < 1e-9 and np.isclose(np.quantile(error, np.linspace(0, 1, 21)), constant[0]).any()
    )
    wilcoxon = stats.ranksums(cases, controls).statistic
    assert stats.spearmanr(differential.sam_wilcoxon(sample).statistic, wilcoxon)[0] > 0.9999


def test_top_variance():
    sample = genes()
    expected = np.sort(sample.values.var(axis=0).argsort()[-30:])
    np.testing.assert_array_equal(select_differential(sample, "variance", 30, None, None), expected)


@pytest.mark.parametrize("count", [3, 200])
def test_site_effects_go_and_the_disease_s_stays_though_one_site_has_more_cases(count):
    random = np.random.default_rng(0)
    site = np.arange(3000) % 3
    outcome = random.random(3000) < np.array([0.15, 0.5, 0.85])[site]
    shift, scale = random.normal(0, 2, (3, count)), random.uniform(0.8, 1.25, (3, count))
    values = 8 + outcome[:, None] + shift[site] + scale[site] * random.normal(size=(3000, count))
    values[random.random(values.shape) < 0.05] = np.nan
    sample = make_sample(values[:1500], outcome[:1500])
    adjust = SiteAdjustment.fit("site", site[:1500], 4, sample, np.ones(count, bool))
    new, site, outcome = adjust(values[1500:], site[1500:, None]), site[1500:], outcome[1500:]

    controls = adjust(8 + shift, np.arange(3)[:, None])
    assert controls.std(axis=0).mean() < 0.12
    assert np.nanmean(new[outcome]) - np.nanmean(new[~outcome]) == pytest.approx(1, abs=0.1)
    spreads = np.array([np.nanstd((new - outcome[:, None])[site == own], axis=0) for own in range(3)])
    assert spreads.std(axis=0).mean() < 0.6 * scale.std(axis=0).mean()
    np.testing.assert_array_equal(adjust(values[[1507]], site[[7], None]), new[[7]])
    np.testing.assert_allclose(adjust(values[[0]], np.array([[3]])), values[[0]])


def test_head_size_is_regressed_out_of_the_chosen_measures_only():
    random = np.random.default_rng(0)
    outcome = random.random(2000) < 0.4
    head = random.normal(1.5e6, 1.5e5, 2000) - 1e5 * outcome
    values = np.column_stack([0.002 * head - 500 * outcome + random.normal(0, 100, 2000), head / 1e6])
    adjust = LinearAdjustment.fit("eTIV", head, make_sample(values, outcome), np.array([True, False]))
    assert adjust.slope.tolist() == [pytest.approx(0.002, rel=0.02), 0]


def test_imputation_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 5)) + random.normal(size=(300, 1))
    values = (values - values[:200].mean(axis=0)) / values[:200].std(axis=0)
    new = np.where(random.random((100, 5)) < 0.2, np.nan, values[200:])
    sample, chosen = make_sample(values[:200], np.zeros(200)), np.ones(5, bool)
    expected = KNNImputer(n_neighbors=NEIGHBOURS).fit(values[:200]).transform(new)
    np.testing.assert_allclose(Imputation.fit(sample, chosen, by_neighbours=True)(new), expected, atol=1e-12)
    np.testing.assert_allclose(
        Imputation.fit(sample, chosen, by_neighbours=False)(new), np.nan_to_num(new), atol=1e-12
    )
