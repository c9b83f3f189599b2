"""Fits how much test scores move the hazard of dementia, in a cohort that has no ages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from dementia_risk.model.graph import Floats
from dementia_training.composition.model import Composition, Ratios, shortfalls
from dementia_training.composition.rates import MID_YEARS, YEARS, Rates
from dementia_training.errors import CohortError

FASTEST_FADE = 0.4
# No test multiplies a hazard by e^3 a point. The bound keeps the search's trial steps from overflowing.
LARGEST_WEIGHT = 3.0


class Followed(NamedTuple):
    """One entry for each person. An event after `YEARS` counts as none."""

    # [people, tests]
    scores: Floats
    years: Floats
    had_dementia: NDArray[np.bool_]
    died: NDArray[np.bool_]

    def subset(self, rows: NDArray[np.intp]) -> "Followed":
        return Followed(self.scores[rows], self.years[rows], self.had_dementia[rows], self.died[rows])


def fit_composition(rates: Rates, people: Followed, chances: Floats) -> Composition:
    """The model for these people, whose `chances` of each age and sex are [people, age, sex]."""
    ratios = _fit_ratios(Likelihood(rates, people, chances))
    return Composition(rates, ratios, _mean_ratio(rates, ratios.by_year(people.scores), chances))


class Likelihood:
    """Each person's likelihood is summed over the ages and sexes that they could have.

    The parameters are the weights, the fade, and then a level and a yearly slope for each log hazard. Those
    four serve the fit alone: a cohort that was screened at entry starts healthier than its population.
    """

    def __init__(self, rates: Rates, people: Followed, chances: Floats) -> None:
        self.terms = shortfalls(people.scores)
        # Dementia, then death, each as [age and sex, year].
        self._hazards = (rates.dementia.reshape(-1, YEARS), rates.death.reshape(-1, YEARS))
        # The rest is [people, year], and [people, age and sex].
        self._exposure = (people.years[:, None] - np.arange(YEARS)).clip(0, 1)
        is_last_year = (np.ceil(people.years) - 1).clip(0)[:, None] == np.arange(YEARS)
        self._events = [is_last_year & had[:, None] for had in (people.had_dementia, people.died)]
        self._prior = chances.reshape(len(chances), -1)
        for events, hazard in zip(self._events, self._hazards, strict=True):
            self._prior = self._prior * np.exp(events @ np.log(hazard).T)

    def loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Minus the mean log-likelihood, and its gradient."""
        *weights, fade, dementia_level, dementia_slope, death_level, death_slope = parameters
        at_entry, remaining = self.terms @ weights, np.exp(-fade * MID_YEARS)
        log_ratios = (
            np.outer(at_entry, remaining) + dementia_level + dementia_slope * MID_YEARS,
            death_level + death_slope * MID_YEARS,
        )
        exposures = [self._exposure * np.exp(log_ratio) for log_ratio in log_ratios]
        cumulative = exposures[0] @ self._hazards[0].T + exposures[1] @ self._hazards[1].T
        least = cumulative.min(axis=1, keepdims=True)
        joint = self._prior * np.exp(least - cumulative)
        total = joint.sum(axis=1, keepdims=True)
        log_likelihood = np.sum(np.log(total) - least)
        log_likelihood += np.sum(self._events[0] * log_ratios[0] + self._events[1] * log_ratios[1])

        # The derivative by a log ratio is the events seen less those expected.
        dementia, death = (
            events - exposure * ((joint / total) @ hazard)
            for events, exposure, hazard in zip(self._events, exposures, self._hazards, strict=True)
        )
        gradient = [
            *(self.terms.T @ dementia @ remaining),
            -at_entry @ dementia @ (MID_YEARS * remaining),
            dementia.sum(),
            dementia.sum(axis=0) @ MID_YEARS,
            death.sum(),
            death.sum(axis=0) @ MID_YEARS,
        ]
        return -log_likelihood / len(total), -np.array(gradient) / len(total)


def _fit_ratios(likelihood: Likelihood) -> Ratios:
    count = likelihood.terms.shape[1]
    # No weight is below 0, so a better score never raises the risk.
    bounds = [(0, LARGEST_WEIGHT)] * count + [(0, FASTEST_FADE)] + [(-10, 10), (-1, 1)] * 2
    found = optimize.minimize(
        likelihood.loss,
        np.zeros(len(bounds)),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"ftol": 1e-13, "gtol": 1e-6, "maxcor": 20},
    )
    if not found.success:
        raise CohortError(
            f"The search for the hazard ratios did not converge ({found.message}). "
            "Check the outcome's codes and `time_unit`, or use a cohort with more events."
        )
    return Ratios(found.x[:count], float(found.x[count]))


def _mean_ratio(rates: Rates, ratios: Floats, chances: Floats) -> Floats:
    """[age at entry, sex, year]. Those at high risk leave first, so each year's mean is of those left."""
    # Anyone older than the cohort's oldest is taken to score as they did.
    oldest = np.flatnonzero(chances.any(axis=(0, 2)))[-1]
    free = chances[:, np.minimum(np.arange(chances.shape[1]), oldest)]
    means = np.empty_like(rates.dementia)
    for year in range(YEARS):
        ratio = ratios[:, year, None, None]
        means[..., year] = (free * ratio).sum(axis=0) / free.sum(axis=0)
        free = free * np.exp(-rates.dementia[..., year] * ratio / means[..., year])
    return means
