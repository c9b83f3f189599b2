"""Tests every variant against the outcome, allowing for ancestry (Price et al., Nat Genet 2006;38:904)."""

import functools

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from dementia_risk.model.graph import Floats
from dementia_risk.records.genotypes.genotypes import Sites
from dementia_risk.records.genotypes.packed import CODES_IN_BYTE, COPIES, Packed, allele_frequency
from dementia_training.genome.quality import Counts

# Spaced evenly along the genome, so that few of them are in linkage.
MOST_ANCESTRY_MARKERS = 5000
LEAST_MARKER_FREQUENCY = 0.05
# A variant's mean is rounded to one of this many steps, so that one table serves every variant.
_STEPS = 256
_CALLS_AT_ONCE = 200_000


def ancestry_components(
    packed: Packed, sites: Sites, counts: Counts, people: NDArray[np.intp], components: int, seed: int
) -> Floats:
    """Principal components of these people's genotypes, as [people, components]."""
    frequency = allele_frequency(counts)
    common = np.flatnonzero(np.minimum(frequency, 1 - frequency) >= LEAST_MARKER_FREQUENCY)
    markers = common[:: 1 + len(common) // MOST_ANCESTRY_MARKERS]
    if not (components and len(markers)):
        return np.empty((len(people), 0))
    calls = _centred(packed[sites[markers]], _steps(counts[markers])).take(people, axis=1)
    calls /= np.sqrt(frequency * (1 - frequency))[markers, None].astype(np.float32)
    return randomized_svd(calls, components, n_iter=4, random_state=seed)[2].T.astype(float)


def association(
    packed: Packed,
    sites: Sites,
    counts: Counts,
    people: NDArray[np.intp],
    outcome: Floats,
    weight: Floats,
    ancestry: Floats,
) -> Floats:
    """Each variant's trend test as a chi-square on one degree of freedom. A missing call counts as the mean.

    `counts` are of `people`, the columns of `packed` to which the other arguments belong.
    """
    basis = np.linalg.qr(np.column_stack([np.ones(len(people)), ancestry]))[0]
    fitted = basis @ np.linalg.solve(basis.T * weight @ basis, basis.T @ (weight * outcome))
    residual = weight * (outcome - fitted)
    directions = np.zeros((4 * packed.shape[1], basis.shape[1] + 1), np.float32, order="F")
    directions[people] = np.column_stack([residual / (np.linalg.norm(residual) or 1), basis])

    steps, products = _steps(counts), np.empty((len(sites), directions.shape[1]))
    at_once = max(1, _CALLS_AT_ONCE // len(directions))
    for start in range(0, len(sites), at_once):
        part = slice(start, start + at_once)
        products[part] = _centred(packed[sites[part]], steps[part]) @ directions
    squares = (counts * (np.arange(3) - 2 * steps[:, None] / _STEPS) ** 2).sum(axis=1)
    unexplained = squares - (products[:, 1:] ** 2).sum(axis=1)
    explained = np.divide(
        products[:, 0] ** 2, unexplained, out=np.zeros(len(sites)), where=unexplained > 1e-3 * squares
    )
    return (len(people) - basis.shape[1]) * explained


def _steps(counts: Counts) -> NDArray[np.intp]:
    return (np.nan_to_num(allele_frequency(counts)) * _STEPS).round().astype(np.intp)


def _centred(packed: Packed, steps: NDArray[np.intp]) -> NDArray[np.float32]:
    """Copies less the variant's mean, four people at a look-up."""
    return _centred_bytes().take(packed + 256 * steps[:, None], mode="wrap").view(np.float32)


@functools.cache
def _centred_bytes() -> NDArray[np.complex128]:
    means = np.linspace(0, 2, _STEPS + 1)[:, None, None]
    return np.nan_to_num(COPIES[CODES_IN_BYTE] - means).astype(np.float32).view(np.complex128).ravel()
