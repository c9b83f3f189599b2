"""What several learners need: checked settings, and event rates as log-odds."""

from typing import Annotated, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import special

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.errors import RecipeError
from dementia_training.learners.base import Sample, Settings
from dementia_training.learners.features import Features

Positive = Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)]
Known = TypeVar("Known", bound=StrictStruct)

# A group with no events is not free of risk, so its rate is moved this share of the way to the cohort's.
PULL_TO_COHORT = 0.1


def read_settings(settings: Settings, known: type[Known]) -> Known:
    try:
        return msgspec.convert(dict(settings), known)
    except msgspec.ValidationError as error:
        names = ", ".join(known.__struct_fields__) or "no settings"
        raise RecipeError(f"learners: {error}. This learner takes {names}.") from error


def event_rate(sample: Sample) -> float:
    return float(np.average(sample.outcome, weights=sample.weight).clip(1e-9, 1 - 1e-9))


def group_log_odds(group_rate: Floats, cohort_rate: float) -> Floats:
    return special.logit((1 - PULL_TO_COHORT) * group_rate + PULL_TO_COHORT * cohort_rate)


def balanced_weight(outcome: Floats, weight: Floats) -> Floats:
    """Weights with a mean of 1, under which those with and without the event count equally."""
    group = outcome.astype(np.intp)
    balanced = weight / np.bincount(group, weight)[group]
    return balanced / balanced.mean()


def monotone_signs(sample: Sample, features: Features) -> NDArray[np.intp]:
    """By column: +1 where the score may only rise, -1 where it may only fall, and 0 where it is free."""
    signs = np.array([sample.monotone.get(rule.name, 0) for rule in sample.inputs])
    return signs[features.owner] * features.is_value
