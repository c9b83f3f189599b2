"""The visits of a cohort's rows, as learners take them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Explanation
from dementia_risk.model.sequence.visits import Ints, spread
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.regression import log_loss

EXPLANATION = Explanation(
    "Leave one out: the change in the score when every record of a code is left out, or when age or sex is "
    "the reference person's. The interaction is the remainder. These are not Shapley values."
)


@dataclass(frozen=True)
class Histories:
    # [rows, 2]: completed years and sex, less those of the reference person.
    age_and_sex: Floats
    # By row: where its visits start, and one more entry for the end.
    bounds: Ints
    days_before: Ints
    # [visits, codes]: 1 where the visit has the code.
    bags: sparse.csr_array

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    def take(self, rows: Ints) -> "Histories":
        _, visits = spread(self.bounds[rows], self.bounds[rows + 1])
        bounds = np.append(0, self.lengths[rows].cumsum())
        return Histories(self.age_and_sex[rows], bounds, self.days_before[visits], self.bags[visits])

    def keep(self, codes: Ints) -> "Histories":
        return replace(self, bags=self.bags[:, codes])

    def counts(self, within_days: float = np.inf) -> sparse.csr_array:
        """[rows, codes]: the visits with each code."""
        visits = len(self.days_before)
        is_within = (self.days_before < within_days).astype(np.float32)
        return sparse.csr_array((is_within, np.arange(visits), self.bounds), (len(self), visits)) @ self.bags


class Labelled(NamedTuple):
    """Rows whose outcome is known. The weights have a mean of 1."""

    histories: Histories
    outcome: Floats
    weight: Floats

    def loss(self, log_odds: Floats) -> float:
        return float(np.average(log_loss(log_odds, self.outcome), weights=self.weight))


class HistoryScorer(ABC):
    """A `Scorer` of histories. It explains a score by leaving out one thing at a time."""

    @abstractmethod
    def score(self, values: Histories) -> Floats:
        """Each row's score, on the scale of log-odds."""

    @abstractmethod
    def build_scores(self, graph: GraphBuilder, age_and_sex: str) -> str:
        """Add the float64 scores of one patient: as given; as of the reference age; as of the reference sex;
        and without each code of `LEFT_OUT`. `age_and_sex` is a tensor of two values.
        """

    def build(self, graph: GraphBuilder, values: str, background: Histories) -> Explained:
        """Add one patient's score, explained against the one reference person in `background`."""
        op, baseline = graph.op, self.score(background)
        scores = self.build_scores(graph, values)
        score = op("Gather", scores, [0])
        parts = op("Sub", score, op("Slice", scores, [1], [np.iinfo(np.int64).max]))
        remainder = op("Sub", op("Sub", score, baseline), op("ReduceSum", parts))
        contributions = op("Unsqueeze", op("Concat", parts, remainder, axis=0), [0])
        return Explained(score, contributions, baseline.item(), EXPLANATION)
