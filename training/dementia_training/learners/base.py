"""What a learner is, to the validation loop and to the exporter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Explanation
from dementia_training.export.builder import GraphBuilder

OutcomeKind = Literal["risk", "continuous"]
Settings = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Training rows whose outcome is known."""

    kind: OutcomeKind
    inputs: Sequence[Input]
    # [rows, inputs], encoded as a graph takes them: a category's position, and NaN for missing.
    values: Floats
    outcome: Floats
    # Positive, with a mean of 1: survey x prevalence x censoring weights.
    weight: Floats
    person: NDArray[np.intp]
    # By input name: +1 where the score may only rise with the input, -1 where it may only fall.
    monotone: Mapping[str, int] = field(default_factory=dict)
    seed: int


class Explained(NamedTuple):
    """A scorer inside a graph. For each row, `score` is `baseline_score` plus the sum of `contributions`."""

    score: str  # float64 [rows]
    contributions: str  # float64 [rows, inputs]
    baseline_score: float
    explanation: Explanation = Explanation()
    # Whether the graph's constants hold rows of the cohort, which the recipe must then allow.
    embeds_training_rows: bool = False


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
