"""Chooses a few inputs out of many, from training rows alone.

The methods here see weighted, standardised columns, and keep an input whole if they keep any of its columns.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from dementia_risk.model.graph import Floats
from dementia_training.errors import RecipeError
from dementia_training.preprocessing import differential_expression as differential
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample

Indices = NDArray[np.intp]

# mRMR takes a column this closely correlated with a chosen one only when nothing else is left.
NEAR_COPY = 0.95
BOOTSTRAPS = 20
LEAST_SHARE_OF_BOOTSTRAPS = 0.15


@dataclass(frozen=True)
class _Candidates:
    """Centred and scaled so that the product of two vectors is their weighted correlation."""

    sample: Sample
    owner: Indices
    root_share: Floats  # each row was multiplied by this
    columns: Floats
    outcome: Floats

    @classmethod
    def of(cls, sample: Sample) -> "_Candidates":
        features = Features.fit(sample)
        root_share = np.sqrt(sample.weight / sample.weight.sum())
        columns = features.transform(sample.values)
        columns *= root_share[:, None]
        outcome = (sample.outcome - np.average(sample.outcome, weights=sample.weight)) * root_share
        return cls(sample, features.owner, root_share, columns, outcome / (np.linalg.norm(outcome) or 1))

    @property
    def effective_rows(self) -> float:
        return 1 / np.sum(self.root_share**4)


def select(
    sample: Sample,
    method: str,
    keep: int,
    adjusted_p: float | None = None,
    log_fold_change: float | None = None,
) -> Indices:
    """The positions, in order, of at least one input and at most `keep`."""
    if method not in (known := [*METHODS, *differential.METHODS]):
        raise RecipeError(f"select: {method} is no method of selection. Use {', '.join(known)}.")
    if keep < 1:
        raise RecipeError("select: keep must be at least 1.")
    if method in differential.METHODS:
        return differential.select_differential(sample, method, keep, adjusted_p, log_fold_change)
    candidates = _Candidates.of(sample)
    ranked = list(METHODS[method](candidates, keep)) or list(_univariate(candidates, 1))[:1]
    return np.sort(np.array(list(dict.fromkeys(ranked))[:keep], np.intp))


def _univariate(candidates: _Candidates, keep: int) -> Iterable[int]:
    """By squared z-score, less Bonferroni's price for an input that has several columns to try."""
    owner = candidates.owner
    evidence = candidates.effective_rows * (candidates.outcome @ candidates.columns) ** 2
    return owner[np.argsort(2 * np.log(np.bincount(owner))[owner] - evidence, kind="stable")]


def _mrmr(candidates: _Candidates, keep: int) -> Iterable[int]:
    """Ding and Peng's quotient (2005): the F-statistic over the mean correlation with those chosen."""
    columns, owner = candidates.columns, candidates.owner
    explained = (candidates.outcome @ columns) ** 2
    relevance = explained / (1 - explained).clip(1e-12)
    total, closest, taken = np.zeros(len(owner)), np.zeros(len(owner)), np.zeros(len(owner), bool)
    for chosen in range(min(keep, owner[-1] + 1)):
        # A correlation below its own standard error is no sign of being less redundant.
        redundancy = (total / max(chosen, 1)).clip(candidates.effective_rows**-0.5)
        merit = np.where(closest > NEAR_COPY, 0, relevance / redundancy)
        best = np.where(taken, -1, merit).argmax()
        yield owner[best]
        taken |= owner == owner[best]
        correlation = np.abs(columns[:, best] @ columns)
        total += correlation
        closest = np.maximum(closest, correlation)


def _lasso(candidates: _Candidates, keep: int) -> Iterable[int]:
    """In order of entry as the penalty of a least-squares lasso relaxes."""
    columns, owner = candidates.columns, candidates.owner
    # Enough steps for the widest inputs to enter column by column, and for some columns to leave again.
    steps = 2 * int(np.sort(np.bincount(owner))[-keep:].sum())
    # The path warns of each column that repeats others, as a category's last one does, and skips it.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        *_, slopes = lars_path(
            columns, candidates.outcome * len(columns), Gram="auto", method="lasso", max_iter=steps
        )
    return owner[np.nonzero(slopes.T)[1]]


def _stagewise(candidates: _Candidates, keep: int) -> Iterable[int]:
    """Bootstrapped stage-wise: by how often forward selection takes an input among redrawn people."""
    random = np.random.default_rng(candidates.sample.seed)
    people, person = np.unique(candidates.sample.person, return_inverse=True)
    squares = candidates.columns**2
    votes, gains = np.zeros((2, candidates.owner[-1] + 1))
    for _ in range(BOOTSTRAPS):
        draws = np.bincount(random.integers(len(people), size=len(people)), minlength=len(people))[person]
        for chosen, gain in _forward(candidates, draws.astype(float), squares, keep).items():
            votes[chosen] += 1
            gains[chosen] += gain
    ranked = np.lexsort([-gains, -votes])
    return ranked[votes[ranked] >= LEAST_SHARE_OF_BOOTSTRAPS * BOOTSTRAPS]


def _forward(candidates: _Candidates, draws: Floats, squares: Floats, keep: int) -> dict[int, float]:
    """Add the column that best fits the drawn rows, while the error on the other rows falls; by how much."""
    columns, left_out = candidates.columns, draws == 0
    residual, unexplained = candidates.outcome, draws @ squares
    basis = np.empty((0, len(draws)))
    gains: dict[int, float] = {}

    def new_direction(column: Floats) -> Floats:
        column = column - basis @ (draws * column) @ basis
        return column / np.sqrt(draws @ column**2)

    direction = new_direction(candidates.root_share)  # the intercept
    residual = residual - (draws * direction) @ residual * direction
    while len(gains) < keep:
        basis = np.vstack([basis, direction])
        overlap, fit = (draws * np.array([direction, residual])) @ columns
        unexplained = unexplained - overlap**2
        merit = np.divide(fit**2, unexplained, out=np.zeros(len(fit)), where=unexplained > 1e-8)
        best = merit.argmax()
        if merit[best] < 1e-12:
            break
        direction = new_direction(columns[:, best])
        before, residual = residual, residual - (draws * direction) @ residual * direction
        gain = np.sum(before[left_out] ** 2 - residual[left_out] ** 2)
        if gain <= 0:
            break
        chosen = int(candidates.owner[best])
        gains[chosen] = gains.get(chosen, 0) + gain
    return gains


# Each gives inputs best first, and may repeat them or give more than `keep`.
METHODS: dict[str, Callable[[_Candidates, int], Iterable[int]]] = {
    "univariate": _univariate,
    "mrmr": _mrmr,
    "lasso": _lasso,
    "stagewise": _stagewise,
}
