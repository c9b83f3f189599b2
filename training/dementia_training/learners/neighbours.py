"""`knn`: the weighted event rate among the nearest training rows."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.graph_builder import GraphBuilder
from dementia_training.learners.column_scorer import (
    MOST_ROWS_COMPARED,
    OnColumns,
    build_squared_distances,
    squared_distances,
)
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.settings import read_settings
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import PULL_TO_COHORT, Sample, event_rate, group_log_odds

# Rows tied with the last neighbour all count, fading out over this squared distance. Otherwise the order of
# the cohort, or rounding, would choose among patients with the same answers.
TIE = 1e-4


class NeighbourSettings(StrictStruct, frozen=True):
    neighbours: Annotated[int, msgspec.Meta(ge=1, le=200)] = 25


@dataclass(frozen=True)
class Neighbours:
    rows: Floats
    counts: Floats  # [rows, 2]: each row's weight if it had the event, and its weight
    neighbours: int
    cohort_rate: float

    @property
    def numbers_per_row(self) -> int:
        return 2 * len(self.rows)  # finding the nearest costs as much again

    def score(self, columns: Floats) -> Floats:
        distance = squared_distances(columns, self.rows)
        last = np.partition(distance, self.neighbours - 1)[:, self.neighbours - 1, None]
        events, everyone = ((last + TIE - distance).clip(0, TIE) @ self.counts).T
        return group_log_odds(events / everyone, self.cohort_rate)

    def build(self, graph: GraphBuilder, columns: str) -> str:
        distance = build_squared_distances(graph, columns, self.rows)
        nearest, _ = graph.op_with_outputs(2, "TopK", distance, [self.neighbours], largest=0, sorted=0)
        reach = graph.op("Add", graph.op("ReduceMax", nearest, [1]), TIE)
        counted = graph.op("Clip", graph.op("Sub", reach, distance), 0.0, TIE)
        # The rate's pull towards the cohort's is linear, so it moves into each row's own counts.
        events, everyone = self.counts.T
        pulled = (1 - PULL_TO_COHORT) * events + PULL_TO_COHORT * self.cohort_rate * everyone
        logs = graph.op("Log", graph.op("MatMul", counted, np.column_stack([pulled, everyone - pulled])))
        return graph.op("MatMul", logs, [[1.0], [-1.0]])


def _fit(sample: Sample, settings: Settings) -> Scorer:
    neighbours = min(read_settings(settings, NeighbourSettings).neighbours, len(sample.outcome))
    features = Features.fit(sample)
    counts = np.column_stack([sample.weight * sample.outcome, sample.weight])
    model = Neighbours(features.transform(sample.values), counts, neighbours, event_rate(sample))
    return OnColumns(features, model, embeds_training_rows=True)


LEARNERS = [
    Learner(
        name="knn",
        kind="risk",
        fit=_fit,
        complexity=90,
        search_space=({"neighbours": 60}, {"neighbours": 25}, {"neighbours": 10}),
        most_rows=MOST_ROWS_COMPARED,
    )
]
