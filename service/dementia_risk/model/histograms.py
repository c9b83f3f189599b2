"""Counts values in the bins of the training population's histograms."""

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.inputs import Histogram


def bin_counts(histogram: Histogram, values: NDArray[np.float64]) -> NDArray[np.intp]:
    """A count for each bin, then the count of missing values."""
    missing = len(histogram.edges) + 1
    bins = np.where(np.isnan(values), missing, np.searchsorted(histogram.edges, values, side="right"))
    return np.bincount(bins, minlength=missing + 1)
