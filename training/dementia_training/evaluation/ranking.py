"""The weight of cases and of non-cases at each score, from which ranking and calibration figures follow."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from dementia_risk.model.graph import Floats
from dementia_training.evaluation.bootstrap import Resampler, ratio

# Keeps the log-odds finite where a model says 0 or 1.
LEAST_RISK = 1e-6
# No honest predictor of dementia comes near this, as an AUC or as a correlation.
LIKELY_LEAK = 0.98


class ScoreWeights(NamedTuple):
    """`score` rises along the last axis of `cases` and `others`, which may be series.

    scikit-learn's metrics take one sample at a time. These take every draw of the bootstrap at once.
    """

    score: Floats
    cases: Floats
    others: Floats

    def auc(self) -> Floats:
        outranked = self.others.cumsum(axis=-1) - self.others / 2
        pairs = self.cases.sum(axis=-1) * self.others.sum(axis=-1)
        return ratio((self.cases * outranked).sum(axis=-1), pairs)

    def flagged(self) -> tuple[Floats, Floats]:
        """The cases and non-cases at or above each score, from the highest score down."""
        return self.cases[..., ::-1].cumsum(axis=-1), self.others[..., ::-1].cumsum(axis=-1)

    def auprc(self) -> Floats:
        """Average precision, which does not flatter as the trapezoid rule does (Davis and Goadrich 2006)."""
        cases, others = self.flagged()
        return ratio(np.nansum(self.cases[..., ::-1] * ratio(cases, cases + others), axis=-1), cases[..., -1])


def log_odds(risk: Floats) -> Floats:
    """The log-odds of each risk, kept finite."""
    return logit(np.clip(risk, LEAST_RISK, 1 - LEAST_RISK))


def exact_weights(observed: Floats, score: Floats, weight: Floats) -> ScoreWeights:
    """The weight of cases and of non-cases at each distinct score."""
    levels, level = np.unique(score, return_inverse=True)
    cases, others = (np.bincount(level, weight * part).astype(float) for part in (observed, 1 - observed))
    return ScoreWeights(levels, cases, others)


def auc(observed: Floats, score: Floats, weight: Floats | None = None) -> float:
    """The weighted chance that a case outscores a non-case, with ties as half; NaN without both."""
    if np.ptp(observed) == 0:
        return np.nan
    return float(roc_auc_score(observed, score, sample_weight=weight))


def binned_weights(resampler: Resampler, weight: Floats, bins: int) -> ScoreWeights:
    """A series of weights by log-odds, in bins that are narrow among cases, overall and in the tails."""
    predictions = resampler.predictions
    score, observed = log_odds(predictions.predicted), predictions.observed
    known = score[:, weight > 0]
    starts = np.unique(known)
    if len(starts) > bins:
        steps = np.linspace(0, 1, bins // 3, endpoint=False)
        quantiles = [
            np.quantile(part, steps, method="inverted_cdf")
            for part in (known, score[:, weight * observed > 0])
        ]
        starts = np.unique([*quantiles, starts[0] + steps * (starts[-1] - starts[0])])
    cell = starts[1:].searchsorted(score, side="right")
    weights = np.broadcast_to(weight, score.shape).ravel()
    centre = ratio(
        *(np.bincount(cell.ravel(), part, len(starts)) for part in (weights * score.ravel(), weights))
    )
    return ScoreWeights(
        np.where(np.isnan(centre), starts, centre),
        resampler.totals(weight * observed, cell, len(starts)),
        resampler.totals(weight * (1 - observed), cell, len(starts)),
    )
