"""Fits the head that turns a score into a probability or an interval, from out-of-fold scores."""

from typing import Literal

import numpy as np

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.export.additive import Term
from dementia_training.export.heads import EstimateHead, RiskHead
from dementia_training.learners.regression import fit_additive_logistic, log_loss
from dementia_training.preprocessing.sample import Sample

CalibrationMethod = Literal["auto", "logistic", "monotone"]

# Van Calster et al., J Clin Epidemiol 2016;74:167: flexible curves need 200 events and 200 non-events.
FEWEST_EVENTS_FOR_A_CURVE = 200
_SCORE = Input(name="score", type="number", label="Score")


def fit_risk_head(
    score: Floats, outcome: Floats, weight: Floats, method: CalibrationMethod = "auto"
) -> RiskHead:
    """`auto` is logistic, unless there are events enough for a curve and the curve wins on BIC."""
    known = weight > 0
    score, outcome, weight = score[known], outcome[known], weight[known]
    # Scaled to the information that the rarer outcome holds, so that neither the penalty nor the test
    # depends on the units of a survey weight or on a stated prevalence.
    rarer = min((outcome == 1, outcome == 0), key=lambda rows: weight[rows].sum())
    weight = weight * weight[rarer].sum() / np.square(weight[rarer]).sum()

    line = _fit_curve(score, outcome, weight, None)
    events = min(outcome.sum(), (1 - outcome).sum())
    if method == "logistic" or (method == "auto" and events < FEWEST_EVENTS_FOR_A_CURVE):
        return RiskHead(line)
    curve = _fit_curve(score, outcome, weight, 1.0)
    deviance_saved = 2 * weight @ (log_loss(line(score), outcome) - log_loss(curve(score), outcome))
    justified = deviance_saved > (len(curve.breaks) - 1) * np.log(events)
    return RiskHead(curve if method == "monotone" or justified else line)


def _fit_curve(score: Floats, outcome: Floats, weight: Floats, smoothing: float | None) -> Term:
    sample = Sample(
        kind="risk",
        inputs=[_SCORE],
        values=score[:, None],
        outcome=outcome,
        weight=weight,
        person=np.arange(len(score)),
        monotone={_SCORE.name: 1},
        seed=0,
    )
    fitted = fit_additive_logistic(sample, smoothing)
    breaks = fitted.breaks.get(0, np.empty(0))
    span = score.mean() + np.array([0, max(score.std(), 1e-6)])
    return Term.through(lambda points: fitted.score(points[:, None]), breaks, 2 if len(breaks) else 1, span)


def fit_estimate_head(
    score: Floats,
    outcome: Floats,
    weight: Floats,
    *,
    people: int,
    coverage: float,
    possible: tuple[float, float],
) -> EstimateHead:
    """Cross-conformal (Vovk, Ann Math Artif Intell 2015;74:9): a quantile of the out-of-fold errors."""
    errors = np.abs(score.clip(*possible) - outcome)
    level = min(1.0, coverage * (people + 1) / people)
    return EstimateHead(float(np.quantile(errors, level, weights=weight, method="inverted_cdf")), possible)
