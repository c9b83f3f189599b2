from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.feature_selection import f_classif
from sklearn.linear_model import lasso_path
from sklearn.preprocessing import scale

from dementia_training.errors import RecipeError
from dementia_training.preprocessing.selection import METHODS, select
from tests.learners.simulated import clinic, make_sample

every_method = pytest.mark.parametrize("method", METHODS)


def wide(inputs, kind="risk", rows=500):
    """Only inputs 3, 20 and 41 matter."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, inputs))
    signal = values[:, [3, 20, 41]] @ [1.5, -1.2, 1]
    outcome = random.random(rows) < expit(signal) if kind == "risk" else signal + random.normal(size=rows)
    return make_sample(values, outcome, kind=kind)


@every_method
@pytest.mark.parametrize("kind", ["risk", "continuous"])
def test_finds_the_few_that_matter_among_thousands(method, kind):
    assert list(select(wide(2000, kind), method, 3)) == [3, 20, 41]


@every_method
def test_follows_the_weights(method):
    random = np.random.default_rng(0)
    values, few = random.normal(size=(600, 10)), np.arange(600) < 150
    outcome = np.where(few, values[:, 2], values[:, 7]) > 0
    assert list(select(make_sample(values, outcome), method, 1)) == [7]
    assert list(select(make_sample(values, outcome, weight=np.where(few, 20.0, 1)), method, 1)) == [2]


@every_method
def test_takes_categories_and_gaps_as_whole_inputs(method):
    sample = clinic(1500, inputs=12)
    smoking, mmse = sample.values[:, 2], sample.values[:, 1]
    sample = replace(sample, outcome=((smoking == 1) | np.isnan(mmse)).astype(float))
    assert list(select(sample, method, 2)) == [1, 2]


@every_method
@pytest.mark.parametrize("keep", [1, 4, 99])
def test_keeps_between_one_and_keep_even_of_useless_inputs(method, keep):
    random = np.random.default_rng(1)
    values = random.normal(size=(30, 8))
    values[:, 0], values[:, 1], values[:, 2] = 1, np.nan, values[:, 3]
    for sample in (make_sample(own, random.random(30) < 0.5) for own in (values, values[:, :2])):
        kept = select(sample, method, keep)
        assert 1 <= len(kept) <= keep
        assert list(kept) == sorted(set(kept)) == list(select(sample, method, keep))


def test_univariate_ranks_as_the_f_test_does():
    sample = wide(200)
    expected = np.argsort(-f_classif(sample.values, sample.outcome)[0])[:25]
    assert list(select(sample, "univariate", 25)) == sorted(expected)


def test_lasso_follows_the_coordinate_descent_path():
    sample = wide(100)
    _, slopes, _ = lasso_path(scale(sample.values), scale(sample.outcome), alphas=[0.06])
    assert 5 < np.count_nonzero(slopes) < 20
    assert list(select(sample, "lasso", np.count_nonzero(slopes))) == list(np.flatnonzero(slopes))


@pytest.mark.parametrize("method", ["mrmr", "lasso"])
def test_near_copies_do_not_crowd_out_other_inputs(method):
    sample = wide(50)
    sample.values[:, 4:8] = sample.values[:, [20]] + np.random.default_rng(1).normal(0, 0.02, (500, 4))
    assert 41 not in select(sample, "univariate", 4)
    assert {3, 41} <= set(select(sample, method, 4))


def test_stagewise_stops_short_of_noise_and_resamples_people():
    sample = wide(300, rows=300)
    assert {3, 20, 41} <= set(select(sample, "stagewise", 20))
    visits = np.repeat(np.arange(300), 5)
    by_row = make_sample(sample.values[visits], sample.outcome[visits])
    assert (
        len(select(replace(by_row, person=visits), "stagewise", 20))
        <= 6
        < len(select(by_row, "stagewise", 20))
    )


def test_an_unknown_method_lists_the_known():
    with pytest.raises(RecipeError, match="univariate, mrmr, lasso, stagewise"):
        select(clinic(), "best", 3)
