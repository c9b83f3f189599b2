"""The groups of high-risk patients, against scikit-learn."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from dementia_training.report.clusters import k_means, silhouette


@pytest.mark.parametrize("seed", range(10))
def test_the_silhouette_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(40, 3)).round()
    labels = np.append(random.integers(3, size=39), 5)  # the last is alone in its group
    assert silhouette(points, labels) == pytest.approx(silhouette_score(points, labels))


def test_weights_decide_which_clumps_are_merged():
    clump = np.repeat([0, 1, 2], 100)
    points = np.array([0, 1, 2.5])[clump, None] + np.random.default_rng(0).normal(0, 0.01, (300, 1))
    found = []
    for weight in (np.ones(300), np.where(clump == 2, 1.0, 20.0)):
        found.append(k_means(points, weight, 2, seed=1))
        theirs = KMeans(2, n_init=10, random_state=1).fit_predict(points, sample_weight=weight)
        assert adjusted_rand_score(found[-1], theirs) == 1
    assert adjusted_rand_score(*found) < 0.5
