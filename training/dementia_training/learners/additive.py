"""Scores with a straight line or a smooth curve per input, and their fit to any likelihood.

A curve is described by its slope at a few knots. The slope changes linearly between them and is constant
outside, so the curve is monotone exactly when the slopes share a sign, and straight when they are equal.
scikit-learn cannot bound coefficients, hence the direct call to SciPy's optimiser.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, sparse

from dementia_risk.model.graph import Floats
from dementia_training.export.additive import explain_additive
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.features import Features, monotone_signs
from dementia_training.preprocessing.sample import Sample

# Harrell, Regression Modeling Strategies, 2nd edition, section 2.4.6.
KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
# Just enough to keep separable data finite: scikit-learn's default on standardised columns.
RIDGE = 1.0


@dataclass(frozen=True)
class AdditiveScore:
    """A fitted scorer: the sum of one line or curve for each input."""

    features: Features
    knots: dict[int, Floats]  # by feature column, on its standardised scale
    slopes: Floats
    intercept: float

    def design(self, values: Floats) -> Floats:
        """The columns that the slopes multiply, for values of [rows, inputs]."""
        return _design(self.features.transform(values), self.knots)

    def score(self, values: Floats) -> Floats:
        return self.design(values) @ self.slopes + self.intercept

    @property
    def breaks(self) -> dict[int, Floats]:
        """The knots by input, on its own scale."""
        features = self.features
        return {
            int(features.owner[column]): features.mean[column] + features.scale[column] * knots
            for column, knots in self.knots.items()
        }

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        degree = 2 if self.knots else 1
        return explain_additive(graph, values, self.score, background, degree=degree, breaks=self.breaks)


class Likelihood(NamedTuple):
    """What a score is fitted to."""

    # From each row's score, to the negative log-likelihood and its gradient in those scores.
    loss_and_residuals: Callable[[Floats], tuple[float, Floats]]
    # The best score that is the same for everyone, and the loss's curvature there for a row of weight 1.
    level: float
    curvature: float


class Basis:
    """A sample's columns, one for each slope, to which any number of scores can be fitted."""

    def __init__(self, sample: Sample, smoothing: float | None) -> None:
        """`smoothing` penalises changes of slope; with None, every input is a straight line."""
        self._features = Features.fit(sample)
        columns = self._features.transform(sample.values)
        self._knots = {} if smoothing is None else _find_knots(sample, self._features, columns)
        counts = [len(self._knots.get(column, [0])) for column in range(columns.shape[1])]
        self._penalties = [_penalty(count, smoothing or 0) for count in counts]
        self._blocks = [slice(*ends) for ends in pairwise(np.cumsum([0, *counts]))]
        # By slope: the input that it belongs to, and +1 or -1 where that input is monotone.
        self.input_of_slope = np.repeat(self._features.owner, counts)
        self.signs = np.repeat(monotone_signs(sample, self._features), counts)
        # By slope: whether it is that of a flag for a missing value, which tests for no category.
        self.is_gap_flag = np.repeat(~self._features.is_value & (self._features.category < 0), counts)

        self._total_weight = sample.weight.sum()
        # [rows, slopes], centred on the weighted mean.
        self.design = _design(columns, self._knots)
        self._centre = sample.weight @ self.design / self._total_weight
        self.design -= self._centre
        self._squares = [
            (self.design[:, own].T * sample.weight) @ self.design[:, own] for own in self._blocks
        ]

    @property
    def monotone_bounds(self) -> Floats:
        """The lowest and highest slopes, as [2, slopes], that keep the score monotone where it must be."""
        return np.array([np.where(self.signs > 0, 0, -np.inf), np.where(self.signs < 0, 0, np.inf)])

    def fit(self, likelihood: Likelihood, bounds: Floats | None = None) -> AdditiveScore:
        """The score with the best penalised likelihood, among slopes within any `bounds`, of [2, slopes]."""
        if bounds is None:
            bounds = np.tile([[-np.inf], [np.inf]], len(self.signs))
        rescale = self._rescaling(likelihood.curvature, np.isfinite(bounds[0]) | np.isfinite(bounds[1]))
        rescale_gradient, penalise = rescale.T, sparse.block_diag(self._penalties, "csr")
        intercept_scale = (likelihood.curvature * self._total_weight) ** -0.5

        def unpack(point: Floats) -> tuple[Floats, float]:
            return rescale @ point[1:], likelihood.level + intercept_scale * point[0]

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            slopes, intercept = unpack(point)
            loss, residuals = likelihood.loss_and_residuals(self.design @ slopes + intercept)
            shrinkage = penalise @ slopes
            by_slope = rescale_gradient @ (residuals @ self.design + shrinkage)
            return float(loss + slopes @ shrinkage / 2), np.append(
                intercept_scale * residuals.sum(), by_slope
            )

        lowest, highest = bounds / rescale.diagonal()
        # The gradient is in standard errors, so `gtol` is how near the optimum is near enough.
        best = optimize.minimize(
            loss_and_gradient,
            np.zeros(1 + len(self.signs)),
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(np.r_[-np.inf, lowest], np.r_[np.inf, highest]),
            options={"gtol": 1e-4, "ftol": 1e-14, "maxiter": 1000},
        )
        slopes, intercept = unpack(best.x)
        return AdditiveScore(self._features, self._knots, slopes, float(intercept - self._centre @ slopes))

    def _rescaling(self, row_curvature: float, is_bounded: NDArray[np.bool_]) -> sparse.csr_matrix:
        """Searching where each input's own curvature is the identity takes a tenth of the steps."""
        rescalings = []
        for own, squares, penalty in zip(self._blocks, self._squares, self._penalties, strict=True):
            curvature = row_curvature * squares + penalty
            if is_bounded[own].any():  # mixing the slopes would lose their bounds
                curvature = np.diag(np.diag(curvature))
            rescalings.append(linalg.inv(np.linalg.cholesky(curvature).T))
        return sparse.block_diag(rescalings, "csr")


def _find_knots(sample: Sample, features: Features, columns: Floats) -> dict[int, Floats]:
    knots = {}
    for column in np.flatnonzero(features.is_value):
        given = ~np.isnan(sample.values[:, features.owner[column]])
        if sample.inputs[features.owner[column]].is_numeric and given.any():
            # Rounded so that no knot is a patient's own value, for which a few thousand rows do.
            some = columns[given, column][:: 1 + given.sum() // 8192]
            found = np.unique(np.quantile(some, KNOT_QUANTILES, method="nearest").round(1))
            if len(found) > 2:
                knots[int(column)] = found
    return knots


def _design(columns: Floats, knots: dict[int, Floats]) -> Floats:
    """Replaces each curved column by one per knot: how far the curve rises for a unit slope there."""
    if not knots:
        return columns
    rows = np.zeros((columns.shape[1] + sum(len(own) - 1 for own in knots.values()), len(columns)))
    at = 0
    for column, value in enumerate(np.ascontiguousarray(columns.T)):
        if column not in knots:
            rows[at] = value
        else:
            own = knots[column]
            rows[at] = np.minimum(value - own[0], 0)
            for start, end in pairwise(own):
                covered = value.clip(start, end) - start
                rows[at + 1] = covered * covered * (0.5 / (end - start))
                rows[at] += covered - rows[at + 1]
                at += 1
            rows[at] += np.maximum(value - own[-1], 0)
        at += 1
    return rows.T


def _penalty(slopes: int, smoothing: float) -> Floats:
    changes = np.diff(np.eye(slopes), axis=0)
    return RIDGE * np.eye(slopes) / slopes + smoothing * changes.T @ changes
