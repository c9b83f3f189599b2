"""The least number of people with which to develop a model (Riley et al. 2020, BMJ 368:m441)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr, expit, logit, ndtri

from dementia_training.evaluation.bootstrap import Z_95
from dementia_training.evaluation.predictions import Predictions
from dementia_training.evaluation.summary import Evaluation

SHRINKAGE = 0.9
# The largest gap between apparent and adjusted R-squared, and the largest error in the overall risk.
MARGIN = 0.05
# The share of variation that Riley assumes explained where nothing is known. A weaker model is held to it,
# since no number of people would be enough for a model that explains nothing.
LEAST_EXPLAINED = 0.15
# People beyond the parameters who fix a residual standard deviation to within 10%.
FOR_RESIDUAL_SPREAD = 234


class SampleSize(NamedTuple):
    parameters: int
    people_with_known_outcome: int
    riley_minimum: int
    # By people with the rarer outcome; None for a continuous outcome.
    events_per_variable: float | None


def sample_size(predictions: Predictions, evaluation: Evaluation, parameters: int) -> SampleSize:
    """The people tested, beside the number that so many parameters call for."""
    known = predictions.weight > 0
    people, parameters = predictions.count_people(known), max(parameters, 1)
    if predictions.kind == "continuous":
        explained = evaluation.metrics["r_squared"].value if "r_squared" in evaluation.metrics else 0
        minimum = minimum_for_continuous(parameters, float(np.clip(explained, LEAST_EXPLAINED, 0.99)))
        return SampleSize(parameters, people, minimum, None)
    counts = predictions.count_outcomes(known)
    share = counts[0] / sum(counts)
    explained = cox_snell(evaluation.metrics["auc"].value, share)
    minimum = minimum_for_risk(parameters, share, max(explained, LEAST_EXPLAINED * _most_explained(share)))
    return SampleSize(parameters, people, minimum, min(counts) / parameters)


def minimum_for_risk(parameters: int, prevalence: float, cox_snell_r_squared: float) -> int:
    """The people needed to meet all three of Riley's criteria for a yes-or-no outcome."""

    def for_shrinkage(shrinkage: float) -> float:
        return parameters / ((shrinkage - 1) * math.log(1 - cox_snell_r_squared / shrinkage))

    little_optimism = cox_snell_r_squared / (cox_snell_r_squared + MARGIN * _most_explained(prevalence))
    for_overall_risk = (Z_95 / MARGIN) ** 2 * prevalence * (1 - prevalence)
    return math.ceil(max(for_shrinkage(max(SHRINKAGE, little_optimism)), for_overall_risk))


def minimum_for_continuous(parameters: int, r_squared: float) -> int:
    """The people needed to meet Riley's criteria for a continuous outcome."""

    def spare_shrinkage(people: float) -> float:
        apparent = (r_squared * (people - parameters - 1) + parameters) / (people - 1)
        return 1 + (parameters - 2) / (people * math.log(1 - apparent)) - SHRINKAGE

    people = max(FOR_RESIDUAL_SPREAD + parameters, 1 + parameters * (1 - r_squared) / MARGIN)
    return math.ceil(people if spare_shrinkage(people) >= 0 else brentq(spare_shrinkage, people, 1e12))


def cox_snell(auc: float, prevalence: float) -> float:
    """The R-squared that an AUC implies, with normal scores in cases and non-cases (Riley et al. 2021)."""
    gap = math.sqrt(2) * ndtri(np.clip(auc, 0.5, 0.9999))
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    risk = expit(logit(prevalence) + gap * np.array([nodes + gap / 2, nodes - gap / 2]))
    entropy = np.array([prevalence, 1 - prevalence]) @ (entr(risk) + entr(1 - risk)) @ weights / weights.sum()
    return 1 - (1 - _most_explained(prevalence)) * math.exp(2 * entropy)


def _most_explained(prevalence: float) -> float:
    return 1 - math.exp(-2 * (entr(prevalence) + entr(1 - prevalence)))
