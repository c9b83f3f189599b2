"""`knn`: the weighted event rate among the nearest training rows. It is for studies, and has no graph.

Its score jumps as neighbours come and go, so contributions that were quick enough to serve were far off.
"""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.errors import ExportRefusedError
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.column_scorer import MOST_ROWS_COMPARED, in_parts, squared_distances
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.settings import read_settings
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample, event_rate, group_log_odds

# Rows tied with the last neighbour all count, fading out over this squared distance. Otherwise the order of
# the cohort, or rounding, would choose among patients with the same answers.
TIE = 1e-4


class NeighbourSettings(StrictStruct, frozen=True):
    neighbours: Annotated[int, msgspec.Meta(ge=1, le=200)] = 25


@dataclass(frozen=True)
class Neighbours:
    features: Features
    rows: Floats
    counts: Floats  # [rows, 2]: each row's weight if it had the event, and its weight
    neighbours: int
    cohort_rate: float

    def score(self, values: Floats) -> Floats:
        """The log-odds among each row's neighbours."""
        return in_parts(self._score_columns, self.features.transform(values), 2 * len(self.rows))

    def _score_columns(self, columns: Floats) -> Floats:
        distance = squared_distances(columns, self.rows)
        last = np.partition(distance, self.neighbours - 1)[:, self.neighbours - 1, None]
        events, everyone = ((last + TIE - distance).clip(0, TIE) @ self.counts).T
        return group_log_odds(events / everyone, self.cohort_rate)

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        """Always raises `ExportRefusedError`, in an ensemble too."""
        raise ExportRefusedError(
            "learners: knn is for studies only, since its contributions cannot be worked out accurately "
            "enough to show. Use it with `train --study` or `compare`, or export another learner, such as "
            "svm-rbf or forest."
        )


def _fit(sample: Sample, settings: Settings) -> Scorer:
    neighbours = min(read_settings(settings, NeighbourSettings).neighbours, len(sample.outcome))
    features = Features.fit(sample)
    counts = np.column_stack([sample.weight * sample.outcome, sample.weight])
    return Neighbours(features, features.transform(sample.values), counts, neighbours, event_rate(sample))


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
