"""Stand-ins for the training population, for explanations that must evaluate the model against it."""

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.learners.common import SMALLEST_GROUP


def summary_rows(columns: Floats, weight: Floats, pairs: int, random: np.random.Generator) -> Floats:
    """Pairs of mirrored, made-up rows with the population's weighted means and variances.

    With at least as many pairs as columns they have its covariances too, and hold nothing else of it.
    """
    mean = np.average(columns, axis=0, weights=weight)
    covariance = np.atleast_2d(np.cov(columns.T, aweights=weight, ddof=0))
    variance = covariance.diagonal().copy()
    # Covariances with a column that only a few rows stand out in would give those rows away.
    rare = (
        np.array([len(own) - np.unique(own, return_counts=True)[1].max() for own in columns.T])
        < SMALLEST_GROUP
    )
    covariance[rare] = covariance[:, rare] = 0
    np.fill_diagonal(covariance, variance)

    sizes, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(sizes.clip(0)) @ directions.T
    left, _, right = np.linalg.svd(random.normal(size=(pairs, len(mean))), full_matrices=False)
    offsets = left @ right @ root
    offsets *= np.sqrt(variance / np.mean(offsets**2, axis=0).clip(1e-300))
    return np.concatenate([mean + offsets, mean - offsets])


def real_rows(
    columns: Floats, weight: Floats, most: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """At most `most` training rows, and the share of the population that each stands for."""
    share = weight / weight.sum()
    if len(columns) <= most:
        return columns, share
    return columns[random.choice(len(columns), most, p=share)], np.full(most, 1 / most)
