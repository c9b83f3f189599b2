"""`mlp`: a neural network with one hidden layer."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import msgspec
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.export.conversion import embed_regressor
from dementia_training.graph_builder import GraphBuilder
from dementia_training.learners.column_scorer import OnColumns
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.settings import Positive, read_settings
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample

STEPS = 100


class NetworkSettings(StrictStruct, frozen=True):
    units: Annotated[int, msgspec.Meta(ge=1, le=256)] = 16
    strength: Positive = 10.0


@dataclass(frozen=True)
class Network:
    estimator: MLPClassifier

    @cached_property
    def _log_odds(self) -> MLPRegressor:
        """The same layers in a regressor, which stops short of the classifier's last squashing."""
        regressor = MLPRegressor(self.estimator.hidden_layer_sizes)
        for learned in ("coefs_", "intercepts_", "n_layers_", "n_outputs_", "n_features_in_"):
            setattr(regressor, learned, getattr(self.estimator, learned))
        regressor.out_activation_ = "identity"
        return regressor

    @property
    def numbers_per_row(self) -> int:
        return len(self.estimator.intercepts_[0])

    def score(self, columns: Floats) -> Floats:
        return self._log_odds.predict(columns)

    def build(self, graph: GraphBuilder, columns: str) -> str:
        return embed_regressor(graph, self._log_odds, columns)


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
