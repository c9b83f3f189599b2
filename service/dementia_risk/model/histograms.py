"""Counts values in the bins of the training population's histograms."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Histogram, Input


def bin_counts(edges: Sequence[float], values: NDArray[np.float64]) -> NDArray[np.intp]:
    """A count for each bin, then the count of missing values."""
    # Sorting is quicker than a search for each value, and puts NaN last.
    below = np.sort(values).searchsorted([-np.inf, *edges, np.nan])
    counts = np.empty_like(below)
    counts[:-1], counts[-1] = below[1:], len(values)
    return counts - below


def bin_labels(histogram: Histogram, rule: Input | None) -> list[str]:
    """A name for each count of `bin_counts`. Without a rule, the histogram is of risks."""
    names: tuple[str, ...] = ()
    if rule:
        names = ("no", "yes") if rule.type == "boolean" else rule.values
    if len(names) == len(histogram.edges) + 1:
        return [*names, "missing"]
    edges = [f"{edge:.6g}" if rule else f"{edge * 100:.6g}%" for edge in histogram.edges]
    if not edges:
        return ["given", "missing"]
    between = [f"{low} to under {high}" for low, high in pairwise(edges)]
    return [f"under {edges[0]}", *between, f"{edges[-1]} and over", "missing"]
