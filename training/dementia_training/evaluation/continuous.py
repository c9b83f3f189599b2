"""Figures for the estimate of a continuous outcome."""

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation.bootstrap import Mask, Resampler, ratio

RANK_BINS = 48


def continuous_figures(resampler: Resampler, rows: Mask) -> dict[str, Estimate]:
    """Every figure of these rows with its interval, the conformal interval's coverage included."""
    predictions = resampler.predictions
    figures = resampler.estimates(continuous_series(resampler, rows))
    if predictions.interval is None:
        return figures
    low, high = np.moveaxis(predictions.interval, -1, 0)
    covered = (low <= predictions.observed) & (predictions.observed <= high)
    figures |= resampler.shares({"interval_coverage": (covered, rows)})
    return figures | resampler.estimates(
        {"interval_width": resampler.mean(high - low, predictions.weight * rows)}
    )


def continuous_series(resampler: Resampler, rows: Mask) -> dict[str, Floats]:
    """By name, the series of each figure of agreement among these rows."""
    predictions = resampler.predictions
    weight = predictions.weight * rows
    # Centred, so that variances are not small differences of large numbers.
    centre = np.average(predictions.observed, weights=weight)
    predicted, observed = predictions.predicted - centre, predictions.observed - centre
    mean_predicted, mean_observed = resampler.mean(predicted, weight), resampler.mean(observed, weight)
    predicted_variance = resampler.mean(predicted**2, weight) - mean_predicted**2
    observed_variance = resampler.mean(observed**2, weight) - mean_observed**2
    covariance = resampler.mean(predicted * observed, weight) - mean_predicted * mean_observed
    squared_error = resampler.mean((predicted - observed) ** 2, weight)
    bias = mean_predicted - mean_observed
    series = {
        # Lin 1989: agreement with the line of identity, not with any line.
        "concordance": ratio(2 * covariance, predicted_variance + observed_variance + bias**2),
        "r_squared": 1 - ratio(squared_error, observed_variance),
        "mean_absolute_error": resampler.mean(np.abs(predicted - observed), weight),
        "root_mean_squared_error": np.sqrt(squared_error),
        "mean_error": bias,
    }
    if np.ptp(predicted[:, weight > 0]) > 0 and np.ptp(observed[weight > 0]) > 0:
        series = {
            "pearson": ratio(covariance, np.sqrt(np.maximum(predicted_variance * observed_variance, 0))),
            "spearman": _spearman(resampler, weight),
            **series,
            "calibration_slope": ratio(covariance, predicted_variance),
        }
    return series


def ranks(values: Floats, weight: Floats) -> Floats:
    """The share of weight below each value, with ties as half."""
    _, level = np.unique(values, return_inverse=True)
    return _midranks(np.bincount(level, weight) / weight.sum())[level]


def correlation(first: Floats, second: Floats, weight: Floats) -> float:
    """Pearson's correlation, weighted."""
    first, second = (values - np.average(values, weights=weight) for values in (first, second))
    return float(ratio(weight @ (first * second), np.sqrt((weight @ first**2) * (weight @ second**2))))


def _midranks(shares: Floats) -> Floats:
    return shares.cumsum(axis=-1) - shares / 2


def _spearman(resampler: Resampler, weight: Floats) -> Floats:
    """Ranks change with each draw, so draws are ranked afresh in a table of predicted by observed."""
    predictions = resampler.predictions
    observed = ranks(predictions.observed, weight)
    predicted = np.array([ranks(values, weight) for values in predictions.predicted])

    def bin_of(rank: Floats) -> NDArray[np.intp]:
        return np.minimum(rank * RANK_BINS, RANK_BINS - 1).astype(np.intp)

    table = resampler.totals(weight, bin_of(predicted) * RANK_BINS + bin_of(observed), RANK_BINS**2)
    table = ratio(table, table.sum(axis=1, keepdims=True)).reshape(-1, RANK_BINS, RANK_BINS)
    margins = np.array([table.sum(axis=2), table.sum(axis=1)])
    centred = _midranks(margins) - 0.5
    spread = np.sqrt((margins * centred**2).sum(axis=2).prod(axis=0))
    binned = ratio(np.einsum("di,dij,dj->d", centred[0], table, centred[1]), spread)
    return resampler.recentre(binned, [correlation(rank, observed, weight) for rank in predicted])
