"""Figures for a predicted risk: overall, at a threshold and within a band."""

from dataclasses import dataclass

import numpy as np

from dementia_risk.clinical.bands import Threshold
from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation import calibration
from dementia_training.evaluation.bootstrap import Mask, Resampler, ratio
from dementia_training.evaluation.ranking import ScoreWeights, binned_weights, exact_weights, log_odds

BINS = 384
SUBGROUP_BINS = 96


@dataclass(frozen=True)
class ThresholdFigures:
    """What follows from flagging everyone at or above `risk`. An undefined figure is left out."""

    risk: float
    figures: dict[str, Estimate]

    def for_manifest(self, reason: str) -> Threshold:
        kept = {
            name: figure.value for name, figure in self.figures.items() if name in Threshold.__struct_fields__
        }
        return Threshold(risk=self.risk, reason=reason, **kept)


@dataclass(frozen=True, kw_only=True)
class BandFigures:
    """People given a risk from `from_risk` up to `to_risk`. Rates are None where too few were."""

    from_risk: float
    to_risk: float
    share: float
    mean_predicted: float | None = None
    observed: Estimate | None = None


def overall_series(resampler: Resampler, binned: ScoreWeights) -> dict[str, Floats]:
    """By name, the series of each figure of ranking and calibration."""
    predictions = resampler.predictions
    weight = predictions.weight
    exact = _exact_by_repeat(resampler, weight)
    series = {
        name: resampler.recentre(figure(binned), np.hstack([figure(by_score) for by_score in exact]))
        for name, figure in {
            "auc": ScoreWeights.auc,
            "auprc": ScoreWeights.auprc,
            "calibration_slope": calibration.slope,
            "calibration_intercept": calibration.intercept,
        }.items()
    }
    series["brier"] = resampler.mean((predictions.predicted - predictions.observed) ** 2, weight)
    series["observed_expected"] = _observed_expected(resampler, weight)
    return series


def threshold_figures(resampler: Resampler, risk: float) -> ThresholdFigures:
    """Sensitivity, specificity and the rest, for flagging everyone at or above `risk`."""
    predictions = resampler.predictions
    flagged, case = predictions.predicted >= risk, predictions.observed == 1
    cells = resampler.totals(predictions.weight, 2 * case + flagged, 4).T
    cleared, false_alarms, missed, found = ratio(cells, cells.sum(axis=0))
    sensitivity, specificity = ratio(found, found + missed), ratio(cleared, cleared + false_alarms)
    margins = (found + false_alarms) * (found + missed) * (cleared + false_alarms) * (cleared + missed)
    shares = {
        "sensitivity": (flagged, case),
        "specificity": (~flagged, ~case),
        "positive_predictive_value": (case, flagged),
        "negative_predictive_value": (~case, ~flagged),
    }
    series = {
        "share_flagged": resampler.mean(flagged, predictions.population_weight),
        "accuracy": found + cleared,
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "geometric_mean": np.sqrt(sensitivity * specificity),
        "f1": ratio(2 * found, 2 * found + false_alarms + missed),
        "mcc": ratio(found * cleared - false_alarms * missed, np.sqrt(margins)),
    }
    return ThresholdFigures(risk, resampler.shares(shares) | resampler.estimates(series))


def band_figures(resampler: Resampler, from_risk: float, to_risk: float) -> BandFigures:
    """The share of people in a band, with their predicted and observed rates."""
    predictions = resampler.predictions
    predicted = predictions.predicted
    inside = (predicted >= from_risk) & ((predicted < to_risk) | (to_risk == 1))
    share = float(np.average(inside.mean(axis=0), weights=predictions.population_weight))
    if (
        np.mean([predictions.count_people(rows & (predictions.weight > 0)) for rows in inside])
        < SMALLEST_GROUP
    ):
        return BandFigures(from_risk=from_risk, to_risk=to_risk, share=share)
    means = resampler.mean(predicted, predictions.weight * inside)[: resampler.repeats]
    return BandFigures(
        from_risk=from_risk,
        to_risk=to_risk,
        share=share,
        mean_predicted=float(np.nanmean(means)),
        observed=resampler.share(predictions.observed == 1, inside),
    )


def subgroup_figures(resampler: Resampler, rows: Mask, threshold: float | None) -> dict[str, Estimate]:
    """The figures of these rows alone; with a `threshold`, sensitivity and specificity too."""
    predictions = resampler.predictions
    weight, case = predictions.weight * rows, predictions.observed == 1
    exact = [by_score.auc() for by_score in _exact_by_repeat(resampler, weight)]
    series = {
        "auc": resampler.recentre(binned_weights(resampler, weight, SUBGROUP_BINS).auc(), exact),
        "mean_predicted": resampler.mean(predictions.predicted, weight),
        "observed_expected": _observed_expected(resampler, weight),
    }
    shares = {"observed": (case, rows)}
    if threshold is not None:
        flagged = predictions.predicted >= threshold
        shares |= {"sensitivity": (flagged, rows & case), "specificity": (~flagged, rows & ~case)}
    return resampler.estimates(series) | resampler.shares(shares)


def _exact_by_repeat(resampler: Resampler, weight: Floats) -> list[ScoreWeights]:
    predictions, rows = resampler.predictions, weight > 0
    return [
        exact_weights(predictions.observed[rows], log_odds(predicted[rows]), weight[rows])
        for predicted in predictions.predicted
    ]


def _observed_expected(resampler: Resampler, weight: Floats) -> Floats:
    predictions = resampler.predictions
    return ratio(resampler.mean(predictions.observed, weight), resampler.mean(predictions.predicted, weight))
