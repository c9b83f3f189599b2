"""The simulated outcomes follow the true risks, whatever the seed."""

import numpy as np
from scipy.stats import chi2

from dementia_training.simulated_charts.people import DROP_OUTS_A_YEAR, INDEX_DATE, simulate
from dementia_training.simulated_charts.truth import AGEING, hazards

STEP = 0.1
YEARS = np.arange(STEP / 2, 5, STEP)


def excess_and_variance(seed):
    """The cases recorded in five years less those expected, and the binomial variance of that."""
    people = [person for person in simulate(1000, seed) if person.is_at_risk]
    dementia, death = np.array([hazards(person.traits) for person in people]).T[:, :, None]
    still_there = np.exp(-(dementia + death) * np.expm1(AGEING * YEARS) / AGEING - DROP_OUTS_A_YEAR * YEARS)
    chances = (dementia * np.exp(AGEING * YEARS) * still_there).sum(axis=1) * STEP
    cases = sum(
        record.what == "dementia" and (record.day - INDEX_DATE).days < 5 * 365.25
        for person in people
        for record in person.records
    )
    return cases - chances.sum(), (chances * (1 - chances)).sum()


def test_the_count_of_cases_is_unbiased_with_a_binomial_spread():
    """Each limit would fail about one set of seeds in 10,000."""
    excess, variance = np.array([excess_and_variance(seed) for seed in range(1, 41)]).T
    assert abs(excess.sum()) < 3.9 * variance.sum() ** 0.5
    low, high = chi2.interval(0.9999, len(excess))
    assert low < (excess**2 / variance).sum() < high
