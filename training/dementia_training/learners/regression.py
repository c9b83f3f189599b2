"""`logistic` and `spline`: penalised logistic regression, straight or with a smooth curve per input.

A curve is described by its slope at a few knots. The slope changes linearly between them and is constant
outside, so the curve is monotone exactly when the slopes share a sign, and straight when they are equal.
scikit-learn cannot bound coefficients, hence the direct call to SciPy's optimiser.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg, optimize, sparse, special

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.export.additive import explain_additive
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.settings import Positive, read_settings
from dementia_training.preprocessing.features import Features, monotone_signs
from dementia_training.preprocessing.sample import Sample, event_rate

# Harrell, Regression Modeling Strategies, 2nd edition, section 2.4.6.
KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
# Just enough to keep separable data finite: scikit-learn's default on standardised columns.
RIDGE = 1.0


@dataclass(frozen=True)
class AdditiveLogistic:
    features: Features
    knots: dict[int, Floats]  # by feature column, on its standardised scale
    slopes: Floats
    intercept: float

    def score(self, values: Floats) -> Floats:
        return _design(self.features.transform(values), self.knots) @ self.slopes + self.intercept

    @property
    def breaks(self) -> dict[int, Floats]:
        """The knots by input, on its own scale."""
        features = self.features
        return {
            int(features.owner[column]): features.mean[column] + features.scale[column] * knots
            for column, knots in self.knots.items()
        }

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        degree = 2 if self.knots else 1
        return explain_additive(graph, values, self.score, background, degree=degree, breaks=self.breaks)


def fit_additive_logistic(sample: Sample, smoothing: float | None = None) -> AdditiveLogistic:
    """`smoothing` penalises changes of slope; with None, every input is a straight line."""
    features = Features.fit(sample)
    columns = features.transform(sample.values)
    knots = {}
    if smoothing is not None:
        for column in np.flatnonzero(features.is_value):
            given = ~np.isnan(sample.values[:, features.owner[column]])
            if sample.inputs[features.owner[column]].is_numeric and given.any():
                # Rounded so that no knot is a patient's own value, for which a few thousand rows do.
                some = columns[given, column][:: 1 + given.sum() // 8192]
                found = np.unique(np.quantile(some, KNOT_QUANTILES, method="nearest").round(1))
                if len(found) > 2:
                    knots[int(column)] = found
    signs = monotone_signs(sample, features).tolist()
    penalties = [_penalty(len(knots.get(column, [0])), smoothing or 0) for column in range(len(signs))]
    slopes, intercept = _maximise_likelihood(_design(columns, knots), sample, penalties, signs)
    return AdditiveLogistic(features, knots, slopes, intercept)


def _design(columns: Floats, knots: dict[int, Floats]) -> Floats:
    """Replaces each curved column by one per knot: how far the curve rises for a unit slope there."""
    if not knots:
        return columns
    rows = np.zeros((columns.shape[1] + sum(len(own) - 1 for own in knots.values()), len(columns)))
    at = 0
    for column, value in enumerate(np.ascontiguousarray(columns.T)):
        if column not in knots:
            rows[at] = value
        else:
            own = knots[column]
            rows[at] = np.minimum(value - own[0], 0)
            for start, end in pairwise(own):
                covered = value.clip(start, end) - start
                rows[at + 1] = covered * covered * (0.5 / (end - start))
                rows[at] += covered - rows[at + 1]
                at += 1
            rows[at] += np.maximum(value - own[-1], 0)
        at += 1
    return rows.T


def _penalty(slopes: int, smoothing: float) -> Floats:
    changes = np.diff(np.eye(slopes), axis=0)
    return RIDGE * np.eye(slopes) / slopes + smoothing * changes.T @ changes


def _maximise_likelihood(
    design: Floats, sample: Sample, penalties: list[Floats], signs: list[int]
) -> tuple[Floats, float]:
    weight, outcome = sample.weight, sample.outcome
    rate = event_rate(sample)
    variance = rate * (1 - rate)
    centre = weight @ design / weight.sum()
    design -= centre

    # Searching where each input's own curvature is the identity takes a tenth of the steps.
    rescalings, bounds, start = [], [(-np.inf, np.inf)], 0
    for penalty, sign in zip(penalties, signs, strict=True):
        own = design[:, start : start + len(penalty)]
        curvature = variance * (own.T * weight) @ own + penalty
        if sign:  # mixing the slopes would lose their bounds
            curvature = np.diag(np.diag(curvature))
        rescalings.append(linalg.inv(np.linalg.cholesky(curvature).T))
        bounds += [(0 if sign > 0 else -np.inf, 0 if sign < 0 else np.inf)] * len(penalty)
        start += len(penalty)
    rescale, penalise = sparse.block_diag(rescalings, "csr"), sparse.block_diag(penalties, "csr")
    rescale_gradient = rescale.T
    intercept_scale = (variance * weight.sum()) ** -0.5

    def unpack(point: Floats) -> tuple[Floats, float]:
        return rescale @ point[1:], special.logit(rate) + intercept_scale * point[0]

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        slopes, intercept = unpack(point)
        log_odds = design @ slopes + intercept
        residual = weight * (special.expit(log_odds) - outcome)
        shrinkage = penalise @ slopes
        loss = weight @ log_loss(log_odds, outcome) + slopes @ shrinkage / 2
        by_slope = rescale_gradient @ (residual @ design + shrinkage)
        return float(loss), np.append(intercept_scale * residual.sum(), by_slope)

    # The gradient is in standard errors, so `gtol` is how near the optimum is near enough.
    best = optimize.minimize(
        loss_and_gradient,
        np.zeros(len(bounds)),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"gtol": 1e-4, "ftol": 1e-14, "maxiter": 1000},
    )
    slopes, intercept = unpack(best.x)
    return slopes, float(intercept - centre @ slopes)


def log_loss(log_odds: Floats, outcome: Floats) -> Floats:
    """Each row's negative log-likelihood."""
    return np.log1p(np.exp(-np.abs(log_odds))) + np.maximum(log_odds, 0) - outcome * log_odds


class _SplineSettings(StrictStruct, frozen=True):
    smoothing: Positive = 1.0


def _fit_logistic(sample: Sample, settings: Settings) -> Scorer:
    read_settings(settings, StrictStruct)
    return fit_additive_logistic(sample)


def _fit_spline(sample: Sample, settings: Settings) -> Scorer:
    return fit_additive_logistic(sample, read_settings(settings, _SplineSettings).smoothing)


LEARNERS = [
    Learner(name="logistic", kind="risk", fit=_fit_logistic, complexity=10, keeps_monotone=True),
    Learner(name="spline", kind="risk", fit=_fit_spline, complexity=30, keeps_monotone=True),
]
