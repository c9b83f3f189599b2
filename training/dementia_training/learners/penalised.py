"""Straight-line scores: `lasso`, `ridge` and `elastic-net`, and `linear` and `robust` for estimates."""

import functools
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from scipy import optimize, special
from sklearn.linear_model import Ridge

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.export.additive import explain_additive
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.regression import log_loss
from dementia_training.learners.settings import Positive, read_settings
from dementia_training.preprocessing.features import Features, monotone_signs
from dementia_training.preprocessing.sample import Sample, event_rate

# Huber's constant for 95% efficiency with normal errors, and a normal's median absolute deviation.
HUBER_LIMIT_SD = 1.345
NORMAL_MAD_SD = 0.6745


class PenaltySettings(StrictStruct, frozen=True):
    strength: Positive = 0.7


class ElasticNetSettings(PenaltySettings, frozen=True):
    lasso_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5


@dataclass(frozen=True)
class Linear:
    features: Features
    slopes: Floats
    intercept: float

    def score(self, values: Floats) -> Floats:
        return self.features.transform(values) @ self.slopes + self.intercept

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        return explain_additive(graph, values, self.score, background)


def _fit_logistic(sample: Sample, settings: Settings, lasso_share: float | None = None) -> Scorer:
    """Each slope is a rise less a fall, both bounded at 0, which makes the lasso's penalty smooth.

    scikit-learn's only elastic-net solver is stochastic and far slower, and cannot keep a slope's sign.
    """
    if lasso_share is None:
        mixed = read_settings(settings, ElasticNetSettings)
        strength, lasso_share = mixed.strength, mixed.lasso_share
    else:
        strength = read_settings(settings, PenaltySettings).strength
    features = Features.fit(sample)
    columns, weight, outcome = features.transform(sample.values), sample.weight, sample.outcome
    count, rate = columns.shape[1], event_rate(sample)
    standard_error = (weight.sum() * rate * (1 - rate)) ** -0.5
    # With the search in standard errors, the lasso drops a slope whose z-score is below `strength`.
    lasso = strength * lasso_share
    ridge = strength * (1 - lasso_share) * count

    def unpack(point: Floats) -> tuple[Floats, float]:
        rises, falls = point[1:].reshape(2, count)
        return standard_error * (rises - falls), special.logit(rate) + standard_error * point[0]

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        slopes, intercept = unpack(point)
        log_odds = columns @ slopes + intercept
        residual = weight * (special.expit(log_odds) - outcome)
        loss = weight @ log_loss(log_odds, outcome) + ridge * slopes @ slopes / 2 + lasso * point[1:].sum()
        gradient = standard_error * (residual @ columns + ridge * slopes)
        return loss, np.r_[standard_error * residual.sum(), lasso + gradient, lasso - gradient]

    signs = monotone_signs(sample, features)
    highest = np.where(np.r_[False, signs < 0, signs > 0], 0, np.inf)
    best = optimize.minimize(
        loss_and_gradient,
        np.zeros(len(highest)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(np.r_[-np.inf, np.zeros(2 * count)], highest),
        options={"gtol": 1e-3, "ftol": 1e-12, "maxiter": 1000},
    )
    return Linear(features, *unpack(best.x))


def _fit_least_squares(sample: Sample, settings: Settings, robust: bool = False) -> Scorer:
    """Ridge regression. If `robust`, outliers' weights are cut and the line refitted until it settles."""
    strength = read_settings(settings, PenaltySettings).strength
    features = Features.fit(sample)
    columns = features.transform(sample.values)
    line, trust = Ridge(strength * columns.shape[1]), np.ones(len(columns))
    for _ in range(50 if robust else 1):
        line.fit(columns, sample.outcome, sample.weight * trust)
        error = np.abs(sample.outcome - line.predict(columns))
        typical = np.quantile(error, 0.5, weights=sample.weight, method="inverted_cdf")
        limit = HUBER_LIMIT_SD * typical / NORMAL_MAD_SD
        before, trust = trust, np.divide(limit, error, out=np.ones(len(error)), where=error > limit)
        if np.abs(trust - before).max() < 1e-3:
            break
    return Linear(features, line.coef_, float(line.intercept_))


def _logistic(name: str, lasso_share: float | None, complexity: int) -> Learner:
    return Learner(
        name=name,
        kind="risk",
        fit=functools.partial(_fit_logistic, lasso_share=lasso_share),
        complexity=complexity,
        search_space=({"strength": 2.0}, {"strength": 0.7}, {"strength": 0.2}),
        keeps_monotone=True,
    )


def _least_squares(name: str, robust: bool, complexity: int) -> Learner:
    return Learner(
        name=name,
        kind="continuous",
        fit=functools.partial(_fit_least_squares, robust=robust),
        complexity=complexity,
        search_space=({"strength": 5.0}, {"strength": 0.5}, {"strength": 0.01}),
    )


LEARNERS = [
    _logistic("lasso", 1.0, complexity=12),
    _logistic("ridge", 0.0, complexity=14),
    _logistic("elastic-net", None, complexity=16),
    _least_squares("linear", False, complexity=10),
    _least_squares("robust", True, complexity=20),
]
