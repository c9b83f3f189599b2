"""The simulated outcomes follow the true risks, whatever the seed."""

import numpy as np
import pytest
from scipy.stats import chi2

from dementia_training.simulated_charts.omop import write_omop
from dementia_training.simulated_charts.people import DROP_OUTS_A_YEAR, INDEX_DATE, LAST_DAY, simulate
from dementia_training.simulated_charts.truth import AGEING, hazards, thin_risk
from tests.local_evidence.support import FROM_2015, validated

STEP = 0.1
YEARS = np.arange(STEP / 2, 5, STEP)


def cases_among(people):
    """How many have dementia recorded within five years."""
    return sum(
        record.what == "dementia" and (record.day - INDEX_DATE).days + 1 <= 5 * 365.25
        for person in people
        for record in person.records
    )


def excess_and_variance(seed):
    """The cases recorded in five years less those expected, and the binomial variance of that."""
    people = [person for person in simulate(1000, seed) if person.is_at_risk]
    dementia, death = np.array([hazards(person.traits) for person in people]).T[:, :, None]
    still_there = np.exp(-(dementia + death) * np.expm1(AGEING * YEARS) / AGEING - DROP_OUTS_A_YEAR * YEARS)
    chances = (dementia * np.exp(AGEING * YEARS) * still_there).sum(axis=1) * STEP
    return cases_among(people) - chances.sum(), (chances * (1 - chances)).sum()


def test_the_count_of_cases_is_unbiased_with_a_binomial_spread():
    """Each limit would fail about one set of seeds in 10,000."""
    excess, variance = np.array([excess_and_variance(seed) for seed in range(1, 41)]).T
    assert abs(excess.sum()) < 3.9 * variance.sum() ** 0.5
    low, high = chi2.interval(0.9999, len(excess))
    assert low < (excess**2 / variance).sum() < high


@pytest.mark.parametrize("seed", [1, 2])
def test_validate_gives_what_happened_to_the_people_of_any_seed(seed, tmp_path):
    """Where nobody moves away no weights are needed, so the figure is exact and owes nothing to chance."""
    people = [person for person in simulate(2000, seed) if person.died or person.last_seen == LAST_DAY]
    write_omop(people, tmp_path / "cdm")
    figures = validated("thin", tmp_path / "cdm", tmp_path / "checked", *FROM_2015)
    scored = [person for person in people if person.suits_thin]
    expected = sum(thin_risk(person.traits) for person in scored)
    assert figures["observed_expected"]["value"] == pytest.approx(cases_among(scored) / expected, rel=1e-4)
