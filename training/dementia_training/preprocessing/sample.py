"""The training rows as a learner gets them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import special

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.recipe.spec import OutcomeKind

# A group with no events is not free of risk, so its rate is moved this share of the way to the cohort's.
PULL_TO_COHORT = 0.1


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Training rows whose outcome is known."""

    kind: OutcomeKind
    inputs: Sequence[Input]
    # [rows, inputs], encoded as a graph takes them: a category's position, and NaN for missing.
    values: Floats
    outcome: Floats
    # Positive, with a mean of 1: survey x prevalence x censoring weights.
    weight: Floats
    person: NDArray[np.intp]
    # By input name: +1 where the score may only rise with the input, -1 where it may only fall.
    monotone: Mapping[str, int] = field(default_factory=dict)
    seed: int


def event_rate(sample: Sample) -> float:
    """The weighted share with the outcome, never quite 0 or 1."""
    return float(np.average(sample.outcome, weights=sample.weight).clip(1e-9, 1 - 1e-9))


def balanced_weight(outcome: Floats, weight: Floats) -> Floats:
    """Weights with a mean of 1, under which those with and without the event count equally."""
    group = outcome.astype(np.intp)
    balanced = weight / np.bincount(group, weight)[group]
    return balanced / balanced.mean()


def group_log_odds(group_rate: Floats, cohort_rate: float) -> Floats:
    """The log-odds of each group's rate, pulled a little towards the cohort's."""
    return special.logit((1 - PULL_TO_COHORT) * group_rate + PULL_TO_COHORT * cohort_rate)
