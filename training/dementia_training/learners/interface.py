"""What a learner is, to the validation loop and to the exporter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from dementia_risk.model.graph import Floats
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.sample import Sample
from dementia_training.recipe.spec import OutcomeKind

Settings = Mapping[str, Any]


class Scorer(Protocol):
    """A fitted learner, with its own imputation and scaling."""

    def score(self, values: Floats) -> Floats:
        """Rises with risk, on a scale like the log-odds; for a continuous outcome, the estimate."""

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        """Add the score and its Shapley values against `background`, given the float64 tensor `values`."""


@dataclass(frozen=True, kw_only=True)
class Learner:
    name: str
    kind: OutcomeKind
    fit: Callable[[Sample, Settings], Scorer]
    # Among candidates that do equally well, the lowest wins.
    complexity: int
    # The settings tried in the inner folds, simplest first.
    search_space: Sequence[Settings] = ({},)
    most_rows: int | None = None
    keeps_monotone: bool = False
