"""Runs the graph of a sequence model, which scores and explains one patient at a time."""

from typing import NamedTuple, NoReturn

import msgspec
import numpy as np

from dementia_risk.errors import DataError
from dementia_risk.model.graph import INPUT, Floats, Graph, Outputs
from dementia_risk.model.sequence.codebook import CODEBOOK_KEY, Codebook
from dementia_risk.model.sequence.visits import Ints

# Each code that is explained is one more copy of the visits, and this many visits fit in a cache.
VISITS_PER_RUN = 8192
NOT_FOR_TABLES = (
    "A sequence model reads each patient's coded events, which a table of inputs does not hold. Give it OMOP "
    "tables, FHIR, or `events` in JSON."
)


class History(NamedTuple):
    """One patient's visits, under the names of the graph's inputs."""

    # By visit, oldest first.
    days_before: Ints
    # Each pair of a visit and a code, once: their positions in `days_before` and in the codebook.
    visits: Ints
    codes: Ints


LEFT_OUT = "left_out"
NOTHING: Ints = np.zeros(0, np.int64)
NO_CODES = History(np.zeros(1, np.int64), NOTHING, NOTHING)


class SequenceGraph(Graph):
    def __init__(self, serialized: bytes, outcome_kind: str) -> None:
        super().__init__(serialized, outcome_kind)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.codebook = msgspec.json.decode(metadata[CODEBOOK_KEY], type=Codebook)

    def try_once(self) -> Outputs:
        return self.run_history(np.zeros((1, len(self.input_names))), NO_CODES)

    def run(self, predictors: Floats) -> NoReturn:
        raise DataError(NOT_FOR_TABLES)

    def run_history(self, predictors: Floats, history: History, left_out: Ints = NOTHING) -> Outputs:
        """For one row of predictors. Contributions are theirs, each `left_out` code's, and the remainder."""
        feed = {INPUT: predictors, **history._asdict()}
        step = max(16, VISITS_PER_RUN // len(history.days_before))
        first, *rest = (
            Outputs(*self._session.run(self._outputs, feed | {LEFT_OUT: left_out[start : start + step]}))
            for start in range(0, len(left_out) or 1, step)
        )
        if not rest:
            return first

        def joined(name: str) -> Floats:
            own = getattr(first, name)
            more = np.hstack([getattr(run, name)[:, predictors.shape[1] : -1] for run in rest])
            return np.hstack([own[:, :-1], more, own[:, -1:] - more.sum()])

        return first._replace(**{name: joined(name) for name in ("score_contributions", "contributions")})
