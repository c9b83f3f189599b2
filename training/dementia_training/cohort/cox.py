"""A weighted Cox model with Efron's handling of ties, as in R's `coxph`.

Every training fold fits one. statsmodels' `PHReg` takes no weights, and loops over each distinct time.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from dementia_risk.model.graph import Floats

# As much as one event tells of a standardised term. It keeps the fit finite where a group has no events.
RIDGE = 1.0


class CoxLikelihood:
    """The partial likelihood of some follow-up. Methods take each row's `score`, its log hazard ratio.

    Someone who leaves without the event at the time of another's event is no longer at risk of it.
    """

    def __init__(self, years: Floats, is_event: NDArray[np.bool_], weight: Floats) -> None:
        self._weight = weight
        self._events = np.flatnonzero(is_event)[np.argsort(years[is_event], kind="stable")]
        times, first, self._time_of_event, tied = np.unique(
            years[self._events], return_index=True, return_inverse=True, return_counts=True
        )
        # How many of the events' times each row was at risk for.
        self._times_at_risk = times.searchsorted(years) + is_event
        # Tied events are taken to happen in turn, each with an even share of the others gone.
        at = self._time_of_event
        self._share_gone = (np.arange(len(at)) - first[at]) / tied[at]
        self._mean_weight = (np.bincount(at, weight[self._events]) / tied)[at]

    def fit(self, terms: Floats) -> Floats:
        """Each row's score under the best coefficients for standardised `terms`, of [terms, rows]."""
        if not len(terms):
            return np.zeros(len(self._weight))
        events = self._mean_weight.sum()

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            log_likelihood, residuals = self.evaluate(np.einsum("tr,t->r", terms, coefficients))
            value = RIDGE * np.square(coefficients).sum() / 2 - log_likelihood
            return value / events, (RIDGE * coefficients - np.einsum("tr,r->t", terms, residuals)) / events

        found = optimize.minimize(loss, np.zeros(len(terms)), jac=True, method="L-BFGS-B", tol=1e-9)
        return np.einsum("tr,t->r", terms, found.x)

    def residuals(self, score: Floats) -> Floats:
        """Each row's weighted martingale residual, which is the slope of the log likelihood in its score."""
        return self.evaluate(score)[1]

    def cumulative_hazards(self, score: Floats) -> tuple[Floats, Floats]:
        """Each row's cumulative hazard over the time that it was at risk, and over all the follow-up."""
        ratio = np.exp(score)
        baseline = self._accumulated(self._mean_weight / self._at_risk(self._weight * ratio))
        return ratio * baseline[self._times_at_risk], ratio * baseline[-1]

    def evaluate(self, score: Floats) -> tuple[float, Floats]:
        """The log likelihood, and the `residuals`."""
        events, at = self._events, self._time_of_event
        risk = self._weight * np.exp(score)
        at_risk = self._at_risk(risk)
        steps = self._mean_weight / at_risk
        residuals = -risk * self._accumulated(steps)[self._times_at_risk]
        residuals[events] += (
            self._weight[events] + risk[events] * np.bincount(at, steps * self._share_gone)[at]
        )
        log_likelihood = np.sum(self._weight[events] * score[events] - self._mean_weight * np.log(at_risk))
        return float(log_likelihood), residuals

    def _at_risk(self, risk: Floats) -> Floats:
        """For each event, the total `risk` of the rows that were still there."""
        at = self._time_of_event
        remaining = np.bincount(self._times_at_risk, risk)[::-1].cumsum()[::-1]
        return remaining[at + 1] - self._share_gone * np.bincount(at, risk[self._events])[at]

    def _accumulated(self, steps: Floats) -> Floats:
        return np.r_[0.0, np.bincount(self._time_of_event, steps).cumsum()]
