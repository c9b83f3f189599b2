"""For a cohort that recorded tests but not ages: each person's chance of being each age and sex."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from dementia_risk.model.graph import Floats
from dementia_training.composition.tables import AGES
from dementia_training.recipe.composed import ComposedSpec

# Added to each count, so that no age in the table is ruled out for either sex.
PRIOR_COUNT = 0.5
MMSE_SCORES = np.arange(31)
_DECADES = (AGES - 75) / 10


class DigitSymbol(NamedTuple):
    """The digit symbol score is normal, about a line in the MMSE and age."""

    intercept: float
    per_mmse_point: float
    per_year: float
    sd: float


class ScoresByAge(NamedTuple):
    """How a cohort's people are spread over ages and sexes, and their scores at each age."""

    # [age, sex]; 0 past the oldest age counted.
    prior: Floats
    # [MMSE, age]: the chance of the score at the age.
    mmse: Floats
    digit_symbol: DigitSymbol | None

    def chances(self, scores: Floats) -> Floats:
        """From test scores as [people, tests], chances as [people, age, sex] that sum to 1 for a person."""
        likelihood = self.mmse[scores[:, 0].astype(int)]
        if line := self.digit_symbol:
            expected = line.intercept + line.per_mmse_point * scores[:, [0]] + line.per_year * AGES
            likelihood = likelihood * special.softmax(-0.5 * ((scores[:, [1]] - expected) / line.sd) ** 2, 1)
        joint = likelihood[:, :, None] * self.prior
        return joint / joint.sum(axis=(1, 2), keepdims=True)


def fit_scores_by_age(scores: Floats, counts: Floats, spec: ComposedSpec) -> ScoresByAge:
    """The spread that gives back these `scores`, from `counts` by age and sex and the recipe's slopes."""
    prior = np.zeros((len(AGES), 2))
    prior[: len(counts)] = counts + PRIOR_COUNT
    prior /= prior.sum()
    mmse = _proportional_odds(scores[:, 0], prior.sum(axis=1), spec.mmse_log_odds_per_decade)
    by_mmse = ScoresByAge(prior, mmse, None)
    if scores.shape[1] == 1:
        return by_mmse

    chance_of_age = by_mmse.chances(scores).sum(axis=2)
    mean_age = chance_of_age @ AGES
    age_variance = np.mean(chance_of_age @ AGES**2 - mean_age**2)
    per_year = spec.digit_symbol_sd_per_year * scores[:, 1].std()
    without_age = scores[:, 1] - per_year * mean_age
    per_mmse_point, intercept = np.polyfit(scores[:, 0], without_age, 1)
    # Part of what the line leaves unexplained is that people with one MMSE differ in age.
    variance = np.var(without_age - per_mmse_point * scores[:, 0]) - per_year**2 * age_variance
    return by_mmse._replace(digit_symbol=DigitSymbol(intercept, per_mmse_point, per_year, np.sqrt(variance)))


def _proportional_odds(mmse: Floats, age_shares: Floats, slope: float) -> Floats:
    """[MMSE, age], with cut points at which each score has the share that it has in the cohort."""
    # A held-out person may have a score that nobody here has, and it must stay possible.
    counts = np.bincount(mmse.astype(int), minlength=len(MMSE_SCORES)) + 0.01

    def at_most(cut: float) -> Floats:
        return special.expit(cut - slope * _DECADES)

    cuts = [
        optimize.brentq(lambda cut, share: at_most(cut) @ age_shares - share, -50, 50, args=(share,))
        for share in counts.cumsum()[:-1] / counts.sum()
    ]
    return np.diff([at_most(cut) for cut in (-np.inf, *cuts, np.inf)], axis=0)
