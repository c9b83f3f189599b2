from dataclasses import replace

import numpy as np
import pytest

from dementia_training.errors import RecipeError
from dementia_training.preprocessing.balancing import METHODS, resample
from tests.learners.simulated import clinic, make_sample

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("events_are_rare", [True, False])
def test_classes_end_even_with_valid_values(method, events_are_rare):
    sample = clinic()
    sample = sample if events_are_rare else replace(sample, outcome=1 - sample.outcome)
    before = sample.values.copy()
    even = resample(sample, method)
    assert even.outcome.mean() == 0.5
    assert np.average(even.outcome, weights=even.weight) == pytest.approx(0.5)
    assert even.weight.mean() == pytest.approx(1)
    assert (len(even.outcome) < len(before)) == (method == "under")
    np.testing.assert_array_equal(even.outcome, sample.outcome[even.person])
    np.testing.assert_array_equal(np.isnan(even.values), np.isnan(before[even.person]))
    for position, allowed in ((1, range(31)), (2, range(3)), (3, range(2))):
        column = even.values[:, position]
        assert np.isin(column[~np.isnan(column)], allowed).all()
    np.testing.assert_array_equal(sample.values, before)
    np.testing.assert_array_equal(resample(sample, method).values, even.values)


@every_method
def test_weights_keep_their_proportions_within_a_class(method):
    sample = clinic()
    even = resample(sample, method)
    for event in (0, 1):
        assert np.ptp((even.weight / sample.weight[even.person])[even.outcome == event]) < 1e-12


def test_smote_makes_new_rows_between_near_neighbours():
    random = np.random.default_rng(0)
    events = np.r_[random.uniform(0, 1, 10), random.uniform(10, 11, 10)]
    sample = make_sample(np.r_[events, random.uniform(0, 11, 200)][:, None], np.arange(220) < 20)
    made = resample(sample, "smote").values[220:, 0]
    assert len(set(made) - set(events)) == 180
    assert (((made > 0) & (made < 1)) | ((made > 10) & (made < 11))).all()


@every_method
@pytest.mark.parametrize("events", [1, 2, 10])
def test_very_few_events_or_even_classes(method, events):
    sample = make_sample(np.arange(20.0)[:, None], np.arange(20) < events)
    assert resample(sample, method).outcome.mean() == 0.5


def test_refusals_say_what_to_write():
    with pytest.raises(RecipeError, match="under, over, smote"):
        resample(clinic(), "adasyn")
    with pytest.raises(RecipeError, match="continuous"):
        resample(clinic(kind="continuous"), "smote")
