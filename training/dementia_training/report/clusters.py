"""Groups points by k-means, with SciPy: importing scikit-learn takes longer than the whole report."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import vq
from scipy.spatial import distance

from dementia_risk.model.graph import Floats

Labels = NDArray[np.intp]
STARTS = 10


def k_means(points: Floats, weight: Floats, count: int, seed: int) -> Labels:
    """Labels from 0, for at most `count` groups."""
    # Systematic sampling repeats each point in proportion to its weight.
    drawn = weight.cumsum().searchsorted((np.arange(len(weight)) + 0.5) * weight.mean())
    centres, _ = vq.kmeans(points[drawn], count, iter=STARTS, rng=seed)
    return np.unique(vq.vq(points, centres)[0], return_inverse=True)[1]


def silhouette(points: Floats, labels: Labels) -> float:
    """How much nearer points lie to their own group than to the next, from -1 to 1 (Rousseeuw 1987)."""
    is_member = labels[:, None] == np.unique(labels)
    sizes = is_member.sum(axis=0)
    if len(sizes) == 1:
        return -1.0
    means = distance.cdist(points, points) @ is_member / np.maximum(sizes - is_member, 1)
    own, other = means[is_member], np.where(is_member, np.inf, means).min(axis=1)
    widths = (other - own) / np.maximum(own, other)
    return float(np.mean(widths * (is_member @ sizes > 1)))
