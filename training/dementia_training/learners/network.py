"""`mlp`: a neural network with one hidden layer."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from dementia_risk.model.graph import Floats
from dementia_risk.model.stored import Stored
from dementia_training.export.builder import GraphBuilder
from dementia_training.learners.base import Learner, Sample, Scorer, Settings
from dementia_training.learners.columns import OnColumns
from dementia_training.learners.common import Positive, read_settings
from dementia_training.learners.features import Features

STEPS = 100


class NetworkSettings(Stored, frozen=True):
    units: Annotated[int, msgspec.Meta(ge=1, le=256)] = 16
    strength: Positive = 10.0


@dataclass(frozen=True)
class Network:
    estimator: MLPClassifier

    @property
    def numbers_per_row(self) -> int:
        return len(self.estimator.intercepts_[0])

    def score(self, columns: Floats) -> Floats:
        (inner, outer), (inner_bias, outer_bias) = self.estimator.coefs_, self.estimator.intercepts_
        return np.maximum(columns @ inner + inner_bias, 0) @ outer[:, 0] + outer_bias

    def build(self, graph: GraphBuilder, columns: str) -> str:
        (inner, outer), (inner_bias, outer_bias) = self.estimator.coefs_, self.estimator.intercepts_
        return graph.op(
            "Gemm", graph.op("Relu", graph.op("Gemm", columns, inner, inner_bias)), outer, outer_bias
        )


def _fit(sample: Sample, settings: Settings) -> Scorer:
    chosen = read_settings(settings, NetworkSettings)
    features = Features.fit(sample)
    estimator = MLPClassifier(
        (chosen.units,), solver="lbfgs", alpha=chosen.strength, max_iter=STEPS, random_state=sample.seed
    )
    # Stopping after a fixed number of steps is meant: later ones cost time and fit only noise.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(features.transform(sample.values), sample.outcome, sample.weight)
    return OnColumns(features, Network(estimator))


LEARNERS = [
    Learner(
        name="mlp", kind="risk", fit=_fit, complexity=85, search_space=({"strength": 10.0}, {"strength": 3.0})
    )
]
