"""Stand-ins for the training population, for explanations that must evaluate the model against it."""

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_training.errors import RecipeError
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample

# The graphs that use these grow with the square of the columns.
MOST_COLUMNS = 500


def standardised_population(features: Features, background: Sample) -> Floats:
    """The background as standardised columns. Raises `RecipeError` if they are too many."""
    if len(features.owner) > MOST_COLUMNS:
        raise RecipeError(
            f"learners: this learner can be explained with up to {MOST_COLUMNS} inputs, counting each value "
            f"of a category, and there are {len(features.owner):,}. Keep fewer with `select`."
        )
    return features.transform(background.values)


def rare_columns(columns: Floats) -> NDArray[np.bool_]:
    """Those in which only a few rows stand out. Their products with other columns would reveal the rows."""
    unusual = np.array([len(own) - np.unique(own, return_counts=True)[1].max() for own in columns.T])
    return (unusual > 0) & (unusual < SMALLEST_GROUP)


def summary_rows(columns: Floats, weight: Floats, pairs: int, random: np.random.Generator) -> Floats:
    """Made-up rows, then their mirror images, with the population's spread of values and its correlations.

    Each column holds the means of slices of the population, in the order of normal scores that have the
    population's covariance (Iman and Conover, 1982). No row of the cohort goes into them.
    """
    covariance = np.atleast_2d(np.cov(columns.T, aweights=weight, ddof=0))
    variance = covariance.diagonal().copy()
    rare = rare_columns(columns)
    covariance[rare] = covariance[:, rare] = 0
    np.fill_diagonal(covariance, variance)

    sizes, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(sizes.clip(0)) @ directions.T
    left, _, right = np.linalg.svd(random.normal(size=(pairs, len(variance))), full_matrices=False)
    normal = left @ right @ root
    ranks = np.concatenate([normal, -normal]).argsort(axis=0).argsort(axis=0)
    most_slices = max(1, len(columns) // SMALLEST_GROUP)
    slices = max(count for count in range(1, min(most_slices, len(ranks)) + 1) if len(ranks) % count == 0)
    means = np.column_stack([_slice_means(own, weight, slices) for own in columns.T])
    return np.take_along_axis(means, ranks * slices // len(ranks), axis=0)


def _slice_means(column: Floats, weight: Floats, slices: int) -> Floats:
    """The means of equally heavy slices of the population, in rising order."""
    order = column.argsort()
    share = weight[order] / weight.sum()
    totals = np.interp(
        np.linspace(0, 1, slices + 1), np.r_[0, share.cumsum()], np.r_[0, (share * column[order]).cumsum()]
    )
    return np.diff(totals) * slices


def real_rows(
    columns: Floats, weight: Floats, most: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """At most `most` training rows, and the share of the population that each stands for."""
    share = weight / weight.sum()
    if len(columns) <= most:
        return columns, share
    return columns[random.choice(len(columns), most, p=share)], np.full(most, 1 / most)
