"""What the genotype learners share: inputs as a few levels, and scores that add up small tables."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.export.tree_blocks import Condition, Leaf
from dementia_training.export.tree_tables import explain_leaves
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.bins import Bins
from dementia_training.preprocessing.sample import Sample

Levels = NDArray[np.intp]


class Factor(NamedTuple):
    """Log-odds for each combination of some columns' levels."""

    columns: tuple[int, ...]
    table: Floats


class Counter:
    """Weighted counts of training rows by level. The outcome is the last column."""

    def __init__(self, levels: Levels, outcome: ArrayLike, weight: Floats) -> None:
        self.columns = np.vstack([levels.T, np.asarray(outcome, np.intp)])
        self.sizes = np.r_[levels.max(axis=0) + 1, 2]
        self.weight = weight
        self.outcome = levels.shape[1]

    def __call__(self, *columns: int) -> Floats:
        shape = self.sizes[list(columns)]
        cell = np.ravel_multi_index(tuple(self.columns[list(columns)]), tuple(shape))
        return np.bincount(cell, self.weight, shape.prod()).reshape(shape).astype(float, copy=False)

    def pairs(self) -> Floats:
        """As [outcome, column, column, level, level], for every two columns at once."""
        size = self.sizes.max()
        flags = (self.columns[:-1].T[:, :, None] == np.arange(size)).reshape(len(self.weight), -1)
        counts = [
            flags[rows].T * self.weight[rows] @ flags[rows]
            for rows in (self.columns[-1] == 0, self.columns[-1] == 1)
        ]
        return np.reshape(counts, (2, self.outcome, size, self.outcome, size)).swapaxes(2, 3)


class TableClassifier(ClassifierMixin, BaseEstimator):
    """Takes columns of whole numbers from 0, and outcomes of 0 and 1. Its log-odds is a sum of factors."""

    def fit(self, X: Levels, y: ArrayLike, sample_weight: Floats | None = None) -> Self:
        levels = np.asarray(X, np.intp)
        count = Counter(levels, y, np.ones(len(levels)) if sample_weight is None else sample_weight)
        self.classes_, self.n_features_in_, self.sizes_ = np.arange(2), levels.shape[1], count.sizes[:-1]
        self.factors_ = self._factors(count)
        return self

    def _factors(self, count: Counter) -> list[Factor]:
        raise NotImplementedError

    def decision_function(self, X: Levels) -> Floats:
        """A level above those seen in training counts as the highest that was seen."""
        levels = np.minimum(np.asarray(X, np.intp), self.sizes_ - 1).T
        return sum((table[tuple(levels[list(own)])] for own, table in self.factors_), np.zeros(len(X)))

    def predict_proba(self, X: Levels) -> Floats:
        return special.expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Levels) -> Levels:
        return (self.decision_function(X) > 0).astype(np.intp)


@dataclass(frozen=True)
class OnLevels:
    bins: Bins
    # By input, the level that stands in for a missing value.
    commonest: Levels
    classifier: TableClassifier

    @classmethod
    def fit(cls, classifier: TableClassifier, sample: Sample) -> "OnLevels":
        bins = Bins(
            [_edges(rule, column) for rule, column in zip(sample.inputs, sample.values.T, strict=True)]
        )
        seen = [column[~np.isnan(column)].astype(np.intp) for column in bins.transform(sample.values).T]
        scorer = cls(
            bins, np.array([np.bincount(column, minlength=1).argmax() for column in seen]), classifier
        )
        classifier.fit(scorer.levels(sample.values), sample.outcome, sample.weight)
        return scorer

    def levels(self, values: Floats) -> Levels:
        return np.where(np.isnan(values), self.commonest, self.bins.transform(values)).astype(np.intp)

    def score(self, values: Floats) -> Floats:
        return self.classifier.decision_function(self.levels(values))

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        """A table is a tree with a leaf for each cell."""
        trees = [self._leaves(factor) for factor in self.classifier.factors_]
        return explain_leaves(graph, values, self.bins, trees, 0.0, background)

    def _leaves(self, factor: Factor) -> Sequence[Leaf]:
        choices = []
        for column, size in zip(factor.columns, factor.table.shape, strict=True):
            level_of_bin = np.r_[np.arange(self.bins.missing).clip(max=size - 1), self.commonest[column]]
            choices.append(
                [(Condition(column, (level_of_bin == level).tobytes()), True) for level in range(size)]
            )
        cells = zip(factor.table.flat, itertools.product(*choices), strict=True)
        return [Leaf(float(value), path) for value, path in cells]


def _edges(rule: Input, column: Floats) -> Floats:
    """Categories and allele counts keep their levels. Any other number is cut into thirds."""
    if not rule.is_numeric:
        return np.arange(1.0, len(rule.values) or 2)
    if rule.valid == (0, 2):
        return np.array([0.5, 1.5])
    given = column[~np.isnan(column)]
    distinct = np.unique(given)
    halfway = (distinct[:-1] + distinct[1:]) / 2
    if len(distinct) <= 3:
        return halfway
    return halfway[
        np.unique(halfway.searchsorted(np.quantile(given, [1 / 3, 2 / 3])).clip(max=len(halfway) - 1))
    ]
