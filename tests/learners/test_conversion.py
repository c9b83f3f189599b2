"""Boosting that skl2onnx converts gives scikit-learn's own log-odds."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from dementia_risk.model.graph import INPUT, Graph
from dementia_training.export.additive import Term
from dementia_training.export.assembly import assemble
from dementia_training.export.conversion import embed_boosting
from dementia_training.export.heads import RiskHead
from dementia_training.graph_builder import Explained, GraphBuilder


# onnxruntime reads a classifier's leaves in another way when none is negative, as when no tree could split.
@pytest.mark.parametrize(("trees", "smallest_leaf"), [(1, 10), (100, 10), (1, 2000), (5, 2000)])
@pytest.mark.parametrize("intercept", [-3, 2])
def test_the_graph_gives_the_estimators_log_odds(trees, smallest_leaf, intercept):
    random = np.random.default_rng(trees)
    counts = random.poisson(2, (2000, 2)).astype(float)
    outcome = random.logistic(size=2000) < intercept + counts[:, 0] - counts[:, 1]
    estimator = HistGradientBoostingClassifier(max_iter=trees, max_depth=3, min_samples_leaf=smallest_leaf)
    estimator.fit(counts, outcome)

    builder = GraphBuilder()
    explained = Explained(embed_boosting(builder, estimator, INPUT), INPUT, 0.0)
    graph = Graph(assemble(builder, explained, RiskHead(Term.polynomial([0, 1])), ["a", "b"]), "risk")
    assert graph.run(counts).score == pytest.approx(estimator.decision_function(counts), abs=1e-5)
