"""The composed model in numpy, which its graph must match."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.composition.rates import MID_YEARS, Rates
from dementia_training.composition.tables import FIRST_AGE, LAST_AGE
from dementia_training.export.cumulative_incidence import cumulative_incidence
from dementia_training.export.heads import Predicted

# A model takes age and sex, then none of these, the first, or both.
TESTS = ("mmse", "dsst_90s")


class Shortfall(NamedTuple):
    """The points by which a test falls short of `below`, kept from `least` to `most`, and per `points`."""

    test: int
    below: float
    least: float
    most: float
    points: float = 1.0


# The MMSE bends at 24, since a straight line overshoots at 20 and below. 27 is PAQUID's mean digit symbol.
SHORTFALLS = (Shortfall(0, 30, 0, 6), Shortfall(0, 24, 0, np.inf), Shortfall(1, 27, -np.inf, np.inf, 10))


def shortfalls(scores: Floats) -> Floats:
    """From test scores as [people, tests], the terms of the log hazard ratio as [people, terms]."""
    columns = [
        (term.below - scores[:, term.test]).clip(term.least, term.most) / term.points
        for term in SHORTFALLS
        if term.test < scores.shape[1]
    ]
    return np.column_stack([np.empty((len(scores), 0)), *columns])


class Ratios(NamedTuple):
    """How much test scores move the hazard of dementia."""

    # The log hazard ratio of each shortfall, at the time of the test.
    weights: Floats
    # The yearly rate at which a log hazard ratio shrinks, as the test grows old.
    fade: float

    def by_year(self, scores: Floats) -> Floats:
        """Hazard ratios as [people, year of follow-up]."""
        return np.exp(np.outer(shortfalls(scores) @ self.weights, np.exp(-self.fade * MID_YEARS)))


NO_TESTS = Ratios(np.empty(0), 0.0)


@dataclass(frozen=True)
class Composition:
    rates: Rates
    ratios: Ratios = NO_TESTS
    # [age at entry, sex, year]: the mean ratio of those still free of dementia. Dividing by it makes people
    # of one age and sex average back to the population's rate.
    mean_ratio: Floats | float = 1.0

    @property
    def base_hazard(self) -> Floats:
        """The hazard of dementia at a ratio of 1, as [age at entry, sex, year]."""
        return self.rates.dementia / self.mean_ratio

    def answer(self, rows: Floats, horizon_years: int) -> Predicted:
        """For rows of age, sex (NaN if unknown) and test scores, all that the graph gives."""
        age = np.floor(rows[:, 0]).clip(FIRST_AGE, LAST_AGE).astype(int) - FIRST_AGE
        male = rows[:, [1]]
        shares = np.where(np.isnan(male), self.rates.sex_shares[age], np.hstack([1 - male, male]))
        hazard = self.base_hazard[age] * self.ratios.by_year(rows[:, 2:])[:, None]
        curve, death = (
            np.einsum("ps,psy->py", shares, by_sex)
            for by_sex in cumulative_incidence(hazard, self.rates.death[age])
        )
        average = (shares * self.average(horizon_years)[age]).sum(axis=1)
        return Predicted(curve[:, horizon_years - 1], curve=curve, death=death, average=average)

    def average(self, horizon_years: int) -> Floats:
        """The population's risk of dementia by the horizon, as [age, sex]."""
        return cumulative_incidence(self.rates.dementia, self.rates.death)[0][..., horizon_years - 1]

    def averaged_over_ages(self, scores: Floats, chances: Floats, horizon_years: int) -> Floats:
        """Each person's risk by the horizon, given their `chances` of each age and sex."""
        hazard = self.base_hazard * self.ratios.by_year(scores)[:, None, None]
        risks = cumulative_incidence(hazard, self.rates.death)[0][..., horizon_years - 1]
        return (chances * risks).sum(axis=(1, 2))
