"""What a learner is, to the validation loop and to the exporter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from dementia_risk.model.graph import Floats
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.sample import Sample
from dementia_training.recipe.spec import OutcomeKind

Settings = Mapping[str, Any]


Values = TypeVar("Values", contravariant=True)
Background = TypeVar("Background", contravariant=True)


class Scorer(Protocol[Values, Background]):
    """A fitted learner. It only ranks or estimates: a head turns its score into the answer.

    For a table, `Values` is an array of [rows, inputs] and `Background` is a `Sample` of the population.
    For coded records, both are `Histories`.
    """

    def score(self, values: Values) -> Floats:
        """Each row's score. It rises with risk, on a scale like the log-odds, or else is the estimate."""

    def build(self, graph: GraphBuilder, values: str, background: Background) -> Explained:
        """Add to the graph the score of the float64 tensor `values`, explained against `background`."""


@dataclass(frozen=True, kw_only=True)
class Learner:
    """One way to fit a scorer to a table, under the name that recipes use."""

    name: str
    kind: OutcomeKind
    fit: Callable[[Sample, Settings], Scorer]
    # Among candidates that do equally well, the lowest wins.
    complexity: int
    # The settings tried in the inner folds, simplest first.
    search_space: Sequence[Settings] = ({},)
    most_rows: int | None = None
    keeps_monotone: bool = False
