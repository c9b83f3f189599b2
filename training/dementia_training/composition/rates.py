"""A population's yearly hazards of dementia and of death without it, by age and sex."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from dementia_risk.model.graph import Floats
from dementia_training.composition.tables import AGES, Band, read_incidence, read_life_table
from dementia_training.recipe.composed import ComposedSpec

YEARS = 10
# The middle of each year of follow-up.
MID_YEARS = np.arange(YEARS) + 0.5


class Rates(NamedTuple):
    # Hazards, as [age at entry, sex, year of follow-up].
    dementia: Floats
    death: Floats
    # [age, sex]: each sex's share of those alive.
    sex_shares: Floats


def read_rates(spec: ComposedSpec) -> Rates:
    """The rates in a recipe's two files. Raises `RecipeError` for a gap or an impossible rate."""
    incidence = np.column_stack([_by_year_of_age(bands) for bands in read_incidence(spec.incidence)])
    life_table = read_life_table(spec.life_table)
    death = np.column_stack(
        [
            death_without_dementia(own_incidence, dying, spec.death_ratio)
            for own_incidence, dying in zip(incidence.T, life_table[-len(AGES) :].T, strict=True)
        ]
    )
    # The sexes are taken to be equal in number at the life table's first age.
    alive = np.vstack([np.ones(2), np.cumprod(1 - life_table[:-1], axis=0)])[-len(AGES) :]
    reached = np.minimum(np.arange(len(AGES))[:, None] + np.arange(YEARS), len(AGES) - 1)
    return Rates(
        dementia=incidence[reached].transpose(0, 2, 1),
        death=death[reached].transpose(0, 2, 1),
        sex_shares=alive / alive.sum(axis=1, keepdims=True),
    )


def _by_year_of_age(bands: list[Band]) -> Floats:
    """Log-linear between band middles. The line continues below the first, and is level past the last."""
    middles = np.array([band.middle for band in bands])
    log_rates = np.log([band.per_1000 / 1000 for band in bands])
    first_slope = (log_rates[1] - log_rates[0]) / (middles[1] - middles[0])
    ages = AGES + 0.5
    return np.exp(np.interp(ages, middles, log_rates) + first_slope * np.minimum(ages - middles[0], 0))


def death_without_dementia(incidence: Floats, dying: Floats, death_ratio: float) -> Floats:
    """Each year's hazard of death without dementia, such that all deaths equal the life table's `dying`.

    The life table itself would count deaths with dementia twice. Nobody has dementia at the first age.
    """
    hazards = []
    share_affected = 0.0
    for onset, probability in zip(incidence, dying, strict=True):
        year = (share_affected, onset, death_ratio)
        # Those without dementia die no faster than everyone together, so the answer is well inside this.
        highest = -2 * np.log1p(-probability)
        hazard = optimize.brentq(_excess_survivors, 0, highest, args=(year, probability), xtol=1e-14)
        free, affected = _after_a_year(hazard, *year)
        share_affected = affected / (free + affected)
        hazards.append(hazard)
    return np.array(hazards)


def _excess_survivors(death: float, year: tuple[float, float, float], dying: float) -> float:
    return sum(_after_a_year(death, *year)) - (1 - dying)


def _after_a_year(death: float, affected: float, onset: float, death_ratio: float) -> tuple[float, float]:
    """Of those alive at its start, the shares alive at its end: without dementia, and with it."""
    leaving, death_with = onset + death, death_ratio * death
    newly_affected = (1 - affected) * onset * special.exprel(death_with - leaving)
    return (1 - affected) * np.exp(-leaving), (affected + newly_affected) * np.exp(-death_with)
