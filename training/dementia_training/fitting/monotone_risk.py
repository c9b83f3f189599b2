"""Keeps the risk of dementia monotone in an input, and not only its hazard.

People who die sooner have less time to get dementia. So a worse test score that raised the hazard of death
much more than that of dementia would lower the risk. Death's slope is held low enough to prevent that.
"""

from collections.abc import Sequence

import numpy as np

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.export.cumulative_incidence import cumulative_incidence
from dementia_training.learners.additive import Basis

# Logs of a cause's hazard over all the follow-up: from almost nobody, to everyone in the first period.
_LOG_HAZARDS = np.linspace(-7, 10, 52)
_STEP = 1e-3
# Smaller changes in a risk are rounding error.
_SMALLEST_CHANGE = 1e-12
# Allows for what lies between the points of the grid.
_MARGIN = 0.95


def risk_signs(basis: Basis, inputs: Sequence[Input]) -> Floats:
    """By slope: +1 or -1 where the risk must keep that direction, and 0 where it is free.

    Age is free: at the greatest ages death comes first so often that the risk of dementia does fall.
    """
    is_age = np.array([rule.name.lower() == "age" for rule in inputs])
    return np.where(is_age[basis.input_of_slope], 0.0, basis.signs)


def safe_share(hazards: Floats) -> float:
    """How far death's score may rise for each unit that dementia's does, with no fall in anyone's risk.

    `hazards` is [2, periods], and neither cause's is all zero. The share is near 1 where the two keep in
    proportion over time.
    """
    dementia, death = np.exp(_LOG_HAZARDS)[:, None] * (hazards / hazards.sum(axis=1, keepdims=True))[:, None]

    def risk(dementia_rise: float, death_rise: float) -> Floats:
        pairs = np.broadcast_arrays(dementia[:, None] * np.exp(dementia_rise), death * np.exp(death_rise))
        return cumulative_incidence(*pairs)[0]

    gained, lost = risk(_STEP, 0) - risk(-_STEP, 0), risk(0, -_STEP) - risk(0, _STEP)
    matters = lost > _SMALLEST_CHANGE
    return _MARGIN * float((gained[matters] / lost[matters]).min(initial=1).clip(0))


def death_bounds(signs: Floats, dementia_slopes: Floats, share: float) -> Floats:
    """The lowest and highest that death's slopes may be, as [2, slopes]."""
    limit = share * dementia_slopes
    return np.array([np.where(signs < 0, limit, -np.inf), np.where(signs > 0, limit, np.inf)])
