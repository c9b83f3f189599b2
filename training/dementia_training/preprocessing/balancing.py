"""Evens out the numbers of training rows with and without the event.

A learner fitted to such rows overstates a rare risk. The calibrator puts that right, because it is fitted to
the scores of rows that were neither resampled nor seen.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.neighbors import NearestNeighbors

from dementia_training.cohort import Rows
from dementia_training.errors import RecipeError
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample, balanced_weight

# Chawla, Bowyer, Hall and Kegelmeyer, SMOTE, 2002.
SMOTE_NEIGHBOURS = 5


def resample(sample: Sample, method: str) -> Sample:
    """Both classes end with the same number of rows and the same total weight."""
    if method not in METHODS:
        raise RecipeError(f"resample: {method} is no method of resampling. Use {', '.join(METHODS)}.")
    if sample.kind != "risk":
        raise RecipeError("resample: a continuous outcome has no classes to even out. Remove `resample`.")
    fewer, more = sorted((np.flatnonzero(sample.outcome == event) for event in (1, 0)), key=len)
    if not len(fewer):
        return sample
    even = METHODS[method](sample, fewer, more, np.random.default_rng(sample.seed))
    return replace(even, weight=balanced_weight(even.outcome, even.weight))


def _under(sample: Sample, fewer: Rows, more: Rows, random: np.random.Generator) -> Sample:
    return _take(sample, np.sort(np.r_[fewer, random.choice(more, len(fewer), replace=False)]))


def _over(sample: Sample, fewer: Rows, more: Rows, random: np.random.Generator) -> Sample:
    return _take(sample, np.r_[np.arange(len(sample.outcome)), _copies(fewer, more, random)])


def _smote(sample: Sample, fewer: Rows, more: Rows, random: np.random.Generator) -> Sample:
    """Each new row lies between a row and one of its neighbours, and has the first one's gaps and weight.

    imbalanced-learn's SMOTE takes neither gaps nor weights, and does not say whose row it started from.
    """
    if len(fewer) == 1:
        return _over(sample, fewer, more, random)
    columns = Features.fit(sample).transform(sample.values[fewer])
    finder = NearestNeighbors(n_neighbors=min(SMOTE_NEIGHBOURS, len(fewer) - 1)).fit(columns)
    neighbours = fewer[finder.kneighbors(return_distance=False)]
    copied = _copies(fewer, more, random)
    partner = neighbours[fewer.searchsorted(copied), random.integers(neighbours.shape[1], size=len(copied))]
    start, end, way = sample.values[copied], sample.values[partner], random.random((len(copied), 1))
    end = np.where(np.isnan(start + end), start, end)
    types = np.array([rule.type for rule in sample.inputs])
    between = start + way * (end - start)
    made = np.select(
        [types == "number", types == "integer"], [between, between.round()], np.where(way < 0.5, start, end)
    )
    even = _take(sample, np.r_[np.arange(len(sample.outcome)), copied])
    even.values[len(sample.outcome) :] = made
    return even


def _copies(fewer: Rows, more: Rows, random: np.random.Generator) -> Rows:
    """Every row equally often, as nearly as the numbers allow."""
    return np.resize(random.permutation(fewer), len(more) - len(fewer))


def _take(sample: Sample, rows: Rows) -> Sample:
    return replace(
        sample,
        values=sample.values[rows],
        outcome=sample.outcome[rows],
        weight=sample.weight[rows],
        person=sample.person[rows],
    )


METHODS: dict[str, Callable[[Sample, Rows, Rows, np.random.Generator], Sample]] = {
    "under": _under,
    "over": _over,
    "smote": _smote,
}
