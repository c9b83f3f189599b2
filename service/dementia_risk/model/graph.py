"""Runs a model's ONNX graph, which does all the arithmetic."""

import json
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Floats = NDArray[np.float64]

INPUT = "inputs"
INPUT_NAMES_KEY = "input_names"
ROWS_PER_RUN_KEY = "rows_per_run"
MOST_ROWS_PER_RUN = 4096
SCORER_OUTPUTS = ("score", "score_contributions")
HEAD_OUTPUTS = {
    "risk": ("probability", "probability_contributions"),
    "continuous": ("estimate", "estimate_contributions", "interval"),
}
# A risk model may also give these. The first two have a column for each of its manifest's `curve_years`.
OPTIONAL_OUTPUTS = ("curve", "death", "average")


class Outputs(NamedTuple):
    """One row per patient; contributions have one column per predictor."""

    score: Floats
    score_contributions: Floats
    value: Floats  # the probability, or the estimate of a continuous outcome
    contributions: Floats
    interval: Floats | None = None
    # The risk of dementia by each year, and of dying without it.
    curve: Floats | None = None
    death: Floats | None = None
    # The risk at the horizon for people of the patient's age and sex.
    average: Floats | None = None


_FIELDS = {
    "probability": "value",
    "probability_contributions": "contributions",
    "estimate": "value",
    "estimate_contributions": "contributions",
}


class Graph:
    # A program that has the machine to itself may lend its threads.
    pool: Executor | None = None

    def __init__(self, serialized: bytes, outcome_kind: str) -> None:
        options = onnxruntime.SessionOptions()
        # A session survives the fork into a worker only if it has no threads of its own.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(serialized, options, ["CPUExecutionProvider"])
        offered = {output.name for output in self._session.get_outputs()}
        optional = [name for name in OPTIONAL_OUTPUTS if name in offered]
        self._outputs = [*SCORER_OUTPUTS, *HEAD_OUTPUTS[outcome_kind], *optional]
        self._fields = [_FIELDS.get(name, name) for name in self._outputs]
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.input_names: list[str] = json.loads(metadata[INPUT_NAMES_KEY])
        # Graphs that evaluate many coalitions per patient state how many rows fit in memory at once.
        self._rows_per_run = int(metadata[ROWS_PER_RUN_KEY])

    def gives(self, output: str) -> bool:
        """Whether the graph has one of the optional outputs."""
        return output in self._outputs

    def try_once(self) -> Outputs:
        """Runs one made-up row, so that a broken graph is found at loading and not by a patient."""
        return self.run(np.zeros((1, len(self.input_names))))

    def run(self, predictors: Floats) -> Outputs:
        """Score a matrix of at least one row, with one column per predictor and NaN for missing."""
        if len(predictors) <= self._rows_per_run:
            return self._named(self._session.run(self._outputs, {INPUT: predictors}))
        starts = range(0, len(predictors), self._rows_per_run)
        feeds = ({INPUT: predictors[start : start + self._rows_per_run]} for start in starts)
        # Handing a light graph's runs to threads would cost as much as it saves.
        is_heavy = self._rows_per_run < MOST_ROWS_PER_RUN
        run = partial(self._session.run, self._outputs)
        parts = self.pool.map(run, feeds) if self.pool and is_heavy else map(run, feeds)
        return self._named(map(np.concatenate, zip(*parts, strict=True)))

    def _named(self, tensors: Iterable[Floats]) -> Outputs:
        return Outputs(**dict(zip(self._fields, tensors, strict=True)))
