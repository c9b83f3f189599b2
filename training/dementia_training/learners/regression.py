"""`logistic` and `spline`: penalised logistic regression, straight or with a smooth curve per input."""

import numpy as np
from scipy import special

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.learners.additive import AdditiveScore, Basis, Likelihood
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.settings import Positive, read_settings
from dementia_training.preprocessing.sample import Sample, event_rate


def fit_additive_logistic(sample: Sample, smoothing: float | None = None) -> AdditiveScore:
    """`smoothing` penalises changes of slope; with None, every input is a straight line."""
    weight, outcome, rate = sample.weight, sample.outcome, event_rate(sample)

    def loss_and_residuals(log_odds: Floats) -> tuple[float, Floats]:
        return float(weight @ log_loss(log_odds, outcome)), weight * (special.expit(log_odds) - outcome)

    basis = Basis(sample, smoothing)
    return basis.fit(
        Likelihood(loss_and_residuals, special.logit(rate), rate * (1 - rate)), basis.monotone_bounds
    )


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
