import numpy as np
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight

from dementia_training.cohort.weights import censoring_weights


@pytest.mark.parametrize("seed", range(5))
def test_weighted_share_of_events_is_the_aalen_johansen_risk(seed):
    random = np.random.default_rng(seed)
    years = random.integers(1, 12, 400).astype(float)  # many ties, some on the horizon
    status = random.choice(3, 400, p=[0.4, 0.3, 0.3])
    copies = random.integers(1, 4, 400)
    weight = copies * censoring_weights(years, status == 0, 5, copies)

    reference = CumIncidenceRight(years.repeat(copies), status.repeat(copies))
    expected = reference.cinc[0][reference.times <= 5][-1]
    assert np.average((status == 1) & (years <= 5), weights=weight) == pytest.approx(expected)


def test_follow_up_that_ends_on_the_horizon_is_complete():
    weights = censoring_weights(np.array([2.0, 5, 5]), np.array([False, True, True]), 5, np.ones(3))
    assert weights.tolist() == [1, 1, 1]
