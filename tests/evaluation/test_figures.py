"""Figures against scikit-learn, SciPy and statsmodels, and intervals against known truth."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from dementia_training.errors import CohortError
from dementia_training.evaluation import auc, evaluate, sample_size
from dementia_training.evaluation.curves import Curves
from tests.evaluation.simulated import TRUE_RISKS, band_coverage, predictions_of, risks_and_outcomes


def values(figures):
    return {name: figure.value for name, figure in figures.items()}


def width(figure):
    return figure.high - figure.low


@pytest.mark.parametrize("decimals", [2, 12])
def test_weighted_risk_figures_agree_with_scikit_learn_and_statsmodels(decimals):
    risk, case = risks_and_outcomes(3000)
    risk = (risk**0.8).round(decimals).clip(0.01)
    weight = np.random.default_rng(1).choice([0, 0.5, 1, 4], len(risk))
    found = evaluate(predictions_of(risk, case, weight), thresholds=[0.2])

    def regression(columns, **options):
        return sm.GLM(case, columns, sm.families.Binomial(), freq_weights=weight, **options).fit().params

    weighted = {"sample_weight": weight}
    assert auc(case * 1.0, risk, weight) == pytest.approx(metrics.roc_auc_score(case, risk, **weighted))
    assert values(found.metrics) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(case, risk, **weighted),
            "auprc": metrics.average_precision_score(case, risk, **weighted),
            "brier": metrics.brier_score_loss(case, risk, **weighted),
            "calibration_slope": regression(sm.add_constant(logit(risk)))[1],
            "calibration_intercept": regression(np.ones(len(risk)), offset=logit(risk))[0],
            "observed_expected": weight @ case / (weight @ risk),
        }
    )
    flagged = risk >= 0.2
    sensitivity, specificity = (
        metrics.recall_score(case, flagged, pos_label=on, **weighted) for on in (1, 0)
    )
    assert values(found.thresholds[0].figures) == pytest.approx(
        {
            "share_flagged": np.average(flagged, weights=weight),
            "sensitivity": sensitivity,
            "specificity": specificity,
            "positive_predictive_value": metrics.precision_score(case, flagged, **weighted),
            "negative_predictive_value": metrics.precision_score(case, flagged, pos_label=0, **weighted),
            "accuracy": metrics.accuracy_score(case, flagged, **weighted),
            "balanced_accuracy": metrics.balanced_accuracy_score(case, flagged, **weighted),
            "geometric_mean": np.sqrt(sensitivity * specificity),
            "f1": metrics.f1_score(case, flagged, **weighted),
            "mcc": metrics.matthews_corrcoef(case, flagged, **weighted),
        }
    )
    assert found.bands[1].observed.value == pytest.approx(np.average(case, weights=weight * flagged))
    assert found.bands[1].mean_predicted == pytest.approx(np.average(risk, weights=weight * flagged))


def test_weighted_continuous_figures_agree_with_scipy_on_repeated_rows():
    random = np.random.default_rng(0)
    observed = random.normal(25, 3, 600).round()
    predicted = 0.6 * observed + random.normal(9, 2, 600)
    copies = random.integers(1, 4, 600)
    interval = (predicted[:, None] + [-4, 4])[None]
    found = evaluate(predictions_of(predicted, observed, copies * 1.0, kind="continuous", interval=interval))
    x, y = np.repeat(predicted, copies), np.repeat(observed, copies)
    assert values(found.metrics) == pytest.approx(
        {
            "pearson": stats.pearsonr(x, y).statistic,
            "spearman": stats.spearmanr(x, y).statistic,
            "concordance": 2 * np.cov(x, y, ddof=0)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2),
            "r_squared": metrics.r2_score(y, x),
            "mean_absolute_error": metrics.mean_absolute_error(y, x),
            "root_mean_squared_error": metrics.root_mean_squared_error(y, x),
            "mean_error": (x - y).mean(),
            "calibration_slope": stats.linregress(x, y).slope,
            "interval_coverage": (abs(x - y) <= 4).mean(),
            "interval_width": 8,
        }
    )


@pytest.mark.parametrize("people", [600, 20_000])
def test_the_auc_interval_agrees_with_delong(people):
    risk, case = risks_and_outcomes(people)
    placements = [np.sort(risk[~rows]).searchsorted(risk[rows]) / (~rows).sum() for rows in (case, ~case)]
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in placements))
    assert width(evaluate(predictions_of(risk, case)).metrics["auc"]) == pytest.approx(3.92 * error, rel=0.1)


def test_the_spearman_interval_agrees_with_a_plain_bootstrap():
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    y = x + random.normal(0, 0.7, 300)
    plain = [stats.spearmanr(x[rows], y[rows]).statistic for rows in random.integers(300, size=(1000, 300))]
    found = evaluate(predictions_of(x, y, kind="continuous")).metrics["spearman"]
    assert [found.low, found.high] == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.012)


def test_the_band_covers_the_true_risk_under_censoring_and_death():
    truths = list(TRUE_RISKS.values())
    assert 0.92 < np.mean([band_coverage(400, seed, truths[seed % 3]) for seed in range(90)]) < 0.985


def test_copies_of_a_persons_row_do_not_narrow_intervals():
    risk, case = risks_and_outcomes(400)
    once = evaluate(predictions_of(risk, case), thresholds=[0.02])
    copied = predictions_of(np.tile(risk, 6), np.tile(case, 6), person=np.tile(np.arange(400), 6))
    copied = evaluate(copied, thresholds=[0.02])
    assert width(copied.metrics["auc"]) == pytest.approx(width(once.metrics["auc"]))
    assert width(copied.bands[0].observed) == pytest.approx(width(once.bands[0].observed))
    assert (copied.people, copied.events) == (400, case.sum())


def test_repeats_are_averaged_as_figures_and_do_not_narrow_intervals():
    risk, case = risks_and_outcomes(800)
    repeats = expit(logit(risk) + np.random.default_rng(1).normal(0, 1.5, (5, 800)))
    singly = [evaluate(predictions_of(each, case)).metrics["auc"] for each in repeats]
    together = evaluate(predictions_of(repeats, case)).metrics["auc"]
    assert together.value == pytest.approx(np.mean([each.value for each in singly]))
    assert together.value < metrics.roc_auc_score(case, repeats.mean(axis=0)) - 0.03
    assert width(together) >= np.mean([width(each) for each in singly])


def test_case_control_draws_keep_the_stated_prevalence():
    risk, case = risks_and_outcomes(500)
    weight = np.random.default_rng(1).uniform(0.5, 2, 500)
    weight *= np.where(case, 0.03 / weight[case].sum(), 0.97 / weight[~case].sum())
    found = evaluate(predictions_of(risk, case, weight, case_control=True), thresholds=[0.15])
    rate = found.observed_rate
    assert [rate.low, rate.value, rate.high] == pytest.approx([0.03] * 3)
    assert found.thresholds[0].figures["positive_predictive_value"].high < 0.12


def test_the_share_flagged_counts_the_censored():
    risk, case = risks_and_outcomes(500)
    weight = np.where((risk > 0.2) & ~case, 0.0, 1.0)
    found = evaluate(predictions_of(risk, case, weight, population_weight=np.ones(500)), thresholds=[0.2])
    assert found.thresholds[0].figures["share_flagged"].value == pytest.approx((risk >= 0.2).mean())


def test_a_band_without_events_is_not_called_certain():
    risk, case = risks_and_outcomes(500)
    low = evaluate(predictions_of(risk, case & (risk >= 0.05)), thresholds=[0.05]).bands[0].observed
    assert (low.low, low.high) == pytest.approx(proportion_confint(0, (risk < 0.05).sum(), method="wilson"))


def test_the_curve_ends_before_the_last_few_people():
    risk, case = risks_and_outcomes(500)
    curve = evaluate(predictions_of(risk, case)).calibration
    assert (risk < curve.predicted[0]).sum() >= 10 <= (risk > curve.predicted[-1]).sum()


def test_a_small_subgroup_cannot_be_worked_out_from_the_others():
    risk, case = risks_and_outcomes(2000)
    site = np.repeat(["large", "middle", "small", "tiny"], [1000, 600, 395, 5])
    found = evaluate(predictions_of(risk, case, subgroups={"site": site}), thresholds=[0.1]).subgroups
    assert [(each.label, each.people, bool(each.figures)) for each in found] == [
        ("large", 1000, True),
        ("middle", 600, True),
        ("small", None, False),
        ("tiny", None, False),
        ("the rest together", 400, True),
    ]
    assert found[0].figures["auc"].value == pytest.approx(metrics.roc_auc_score(case[:1000], risk[:1000]))
    assert found[0].figures["sensitivity"].value == pytest.approx(
        metrics.recall_score(case[:1000], risk[:1000] >= 0.1)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("risk", "expected_auc"),
    [(np.full(40, 0.1), 0.5), (np.r_[1.0, np.zeros(39)], 1), (np.linspace(0, 1, 40), 0)],
    ids=["constant", "perfect", "backwards"],
)
def test_extreme_predictions_give_finite_figures(risk, expected_auc):
    found = evaluate(predictions_of(risk, np.arange(40) == 0), thresholds=[0.05, 0.5])
    assert found.metrics["auc"].value == expected_auc
    assert ("calibration_slope" in found.metrics) == (expected_auc != 0.5)
    assert np.isfinite([[each.low, each.high] for each in found.metrics.values()]).all()
    assert np.isfinite([found.calibration.low, found.calibration.high]).all()


def test_no_events_is_a_clear_error():
    with pytest.raises(CohortError, match="No events"):
        evaluate(predictions_of(np.full(50, 0.1), np.zeros(50)))


def test_net_benefit_by_counting():
    risk, case = risks_and_outcomes(1000)
    thresholds = np.array([0.05, 0.2, 0.999])
    counted = [((risk >= at) * np.where(case, 1, -at / (1 - at))).mean() for at in thresholds]
    assert Curves(predictions_of(risk, case)).net_benefit(thresholds) == pytest.approx(counted)


def test_riley_sizes_match_the_examples_of_pmsampsize():
    assert sample_size.minimum_for_risk(24, 0.174, 0.288) == 662
    assert sample_size.minimum_for_continuous(25, 0.2) == 918
    # It finds this one by simulation.
    assert sample_size.cox_snell(0.89, 0.174) == pytest.approx(0.2902, abs=0.002)
