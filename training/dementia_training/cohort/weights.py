"""Weights that make the rows with a known outcome stand for the whole population."""

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats

# Past this, a handful of people would stand for everyone who was lost.
LARGEST_CENSORING_WEIGHT = 20


def censoring_weights(
    years: Floats, censored: NDArray[np.bool_], horizon_years: float, weight: Floats
) -> Floats:
    """One over the Kaplan-Meier chance of still being followed when the outcome became known.

    It is 0 for someone lost before the horizon. Death is a known outcome, not a loss, so the weighted share
    of events is the Aalen-Johansen risk (Blanche et al., Stat Med 2013;32:5381).
    """
    times, at = np.unique(years, return_inverse=True)
    lost = np.bincount(at, weight * censored)
    leaving = np.bincount(at, weight)
    # Where times tie, events come first, so those people are no longer there to be lost.
    at_risk = leaving[::-1].cumsum()[::-1] - leaving + lost
    hazard = np.divide(lost, at_risk, out=np.zeros(len(times)), where=at_risk > 0)
    followed_before = np.r_[1.0, np.cumprod(1 - hazard)]
    followed = followed_before[times.searchsorted(np.minimum(years, horizon_years))]
    known = (~censored | (years >= horizon_years)) & (followed > 0)
    return np.divide(1, followed, out=np.zeros(len(years)), where=known)


def prevalence_weights(outcome: Floats, weight: Floats, prevalence: float) -> Floats:
    """Scales cases and controls so that their weighted share of cases is the stated prevalence."""
    sampled = np.average(outcome, weights=weight)
    return np.where(outcome == 1, prevalence / sampled, (1 - prevalence) / (1 - sampled))
