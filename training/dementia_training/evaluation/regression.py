"""Unpenalised regression with standard errors, for the intervals beside a model's coefficients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation.bootstrap import Z_95

MOST_STEPS = 15
# A coefficient that still moves this far in the last step is running to infinity, as with no events.
SETTLED = 1e-4
_NUDGE = 1e-6

# From each row's score to the slope of the log likelihood in that score, weights included.
Residuals = Callable[[Floats], Floats]
# From the columns and each row's score, to each row's share of the gradient, as [rows, columns].
Influence = Callable[[Floats, Floats], Floats]


class Regression(NamedTuple):
    """A fit, with one coefficient for each column of its design."""

    coefficients: Floats
    covariance: Floats
    last_step: Floats
    # [columns, rank]: the directions in which the design varies.
    span: Floats

    def contrast(self, difference: Floats) -> Estimate | None:
        """The effect of this difference in the columns, with Wald's interval; None if it is undefined."""
        is_estimable = np.allclose(self.span @ (self.span.T @ difference), difference, atol=1e-6)
        if not is_estimable or abs(difference @ self.last_step) > SETTLED:
            return None
        value = float(difference @ self.coefficients)
        margin = Z_95 * float(np.sqrt(abs(difference @ self.covariance @ difference)))
        return Estimate(value, value - margin, value + margin)


def fit_regression(
    design: Floats,
    residuals: Residuals,
    influence: Influence | None,
    person: NDArray[np.intp],
    *,
    rows_stand_alone: bool = False,
) -> Regression:
    """Maximum likelihood by Newton's method, on a `design` of [rows, columns] that may repeat itself.

    With an `influence`, the covariance is the sandwich estimate, which allows for weights and for several
    rows of one person (Liang and Zeger 1986; Lin and Wei 1989). Without, it is the inverse information.
    `rows_stand_alone` says that each row's residual depends on its own score only, which is quicker to fit.
    """
    sizes, directions = np.linalg.eigh(design.T @ design)
    span = directions[:, sizes > 1e-10 * sizes.max()]
    columns = np.asfortranarray(design @ span)
    point = np.zeros(columns.shape[1])
    for _ in range(MOST_STEPS):
        score = columns @ point
        found = residuals(score)
        if rows_stand_alone:
            falls = (found - residuals(score + _NUDGE)) * columns.T
        else:
            falls = np.array([found - residuals(score + _NUDGE * each) for each in columns.T])
        information = falls @ columns
        inverse = np.linalg.pinv((information + information.T) / (2 * _NUDGE), hermitian=True)
        step = inverse @ (found @ columns)
        point = point + _shortened(step, columns, score, residuals)
        if np.abs(step).max() < 1e-7:
            break
    covariance = inverse
    if influence:
        rows_of_people = sparse.csr_array((np.ones(len(person)), (person, np.arange(len(person)))))
        by_person = rows_of_people @ influence(columns, columns @ point)
        covariance = inverse @ by_person.T @ by_person @ inverse
    return Regression(span @ point, span @ covariance @ span.T, span @ step, span)


def _shortened(step: Floats, columns: Floats, score: Floats, residuals: Residuals) -> Floats:
    """Halves a step that would land far beyond the best point along it."""
    change = columns @ step
    rise = abs(residuals(score) @ change)
    with np.errstate(all="ignore"):
        for share in 0.5 ** np.arange(30):
            if residuals(score + share * change) @ change >= -rise / 2:
                break
    return share * step


def cox_influence(years: Floats, is_event: NDArray[np.bool_], weight: Floats) -> Influence:
    """The weighted score residuals of a Cox model, with Breslow's handling of ties."""
    at = np.unique(years, return_inverse=True)[1]
    rows_at_times = sparse.csr_array((np.ones(len(at)), (at, np.arange(len(at)))))

    def influence(columns: Floats, score: Floats) -> Floats:
        risk, events = (weight * np.exp(score))[:, None], (weight * is_event)[:, None]
        at_risk = (rows_at_times @ risk)[::-1].cumsum(axis=0)[::-1]
        mean = (rows_at_times @ (risk * columns))[::-1].cumsum(axis=0)[::-1] / at_risk
        hazard = (rows_at_times @ events) / at_risk
        expected = columns * hazard.cumsum(axis=0)[at] - (hazard * mean).cumsum(axis=0)[at]
        return events * (columns - mean[at]) - risk * expected

    return influence
