"""Counts values in the bins of the training population's histograms."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.inputs import Histogram, Input


def bin_counts(histogram: Histogram, values: NDArray[np.float64]) -> NDArray[np.intp]:
    """A count for each bin, then the count of missing values."""
    missing = len(histogram.edges) + 1
    bins = np.where(np.isnan(values), missing, np.searchsorted(histogram.edges, values, side="right"))
    return np.bincount(bins, minlength=missing + 1)


def bin_labels(histogram: Histogram, rule: Input | None) -> list[str]:
    """A name for each count of `bin_counts`. Without a rule, the histogram is of risks."""
    names = rule.values or ("no", "yes") * (rule.type == "boolean") if rule else ()
    if len(names) == len(histogram.edges) + 1:
        return [*names, "missing"]
    edges = [f"{edge:.6g}" if rule else f"{edge * 100:.6g}%" for edge in histogram.edges]
    if not edges:
        return ["given", "missing"]
    between = [f"{low} to under {high}" for low, high in pairwise(edges)]
    return [f"under {edges[0]}", *between, f"{edges[-1]} and over", "missing"]
