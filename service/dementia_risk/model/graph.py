"""Runs a model's ONNX graph, which does all the arithmetic."""

import json
import struct
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import repeat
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


class Outputs(NamedTuple):
    """One row per patient; contributions have one column per predictor."""

    score: Floats
    score_contributions: Floats
    value: Floats  # the probability, or the estimate of a continuous outcome
    contributions: Floats
    interval: Floats | None = None

    def rows(self) -> Iterator["Row"]:
        largest_first = np.copysign(self.score_contributions, -1.0).argsort(kind="stable")
        columns = [column.tolist() for column in (largest_first, *self[:4])]
        return zip(*columns, repeat([]) if self.interval is None else self.interval.tolist(), strict=False)


# The predictors in order of the size of their contributions, then one patient's `Outputs`.
Row = tuple[list[int], float, list[float], float, list[float], list[float]]


class Graph:
    # A program that has the machine to itself may lend its threads.
    pool: Executor | None = None

    def __init__(self, serialized: bytes, outcome_kind: str) -> None:
        options = onnxruntime.SessionOptions()
        # A session survives the fork into a worker only if it has no threads of its own.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(serialized, options, ["CPUExecutionProvider"])
        self._outputs = [*SCORER_OUTPUTS, *HEAD_OUTPUTS[outcome_kind]]
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.input_names: list[str] = json.loads(metadata[INPUT_NAMES_KEY])
        # Graphs that evaluate many coalitions per patient state how many rows fit in memory at once.
        self._rows_per_run = int(metadata[ROWS_PER_RUN_KEY])
        self._idle: list[_OneRow] = []  # a thread takes one out while it uses it

    def try_once(self) -> None:
        self.run(np.zeros((1, len(self.input_names))))

    def run(self, predictors: Floats) -> Outputs:
        """Score a matrix of at least one row, with one column per predictor and NaN for missing."""
        if len(predictors) <= self._rows_per_run:
            return Outputs(*self._session.run(self._outputs, {INPUT: predictors}))
        starts = range(0, len(predictors), self._rows_per_run)
        feeds = ({INPUT: predictors[start : start + self._rows_per_run]} for start in starts)
        # Handing a light graph's runs to threads would cost as much as it saves.
        run_each = pool.map if (pool := self.pool) and self._rows_per_run < MOST_ROWS_PER_RUN else map
        parts = run_each(partial(self._session.run, self._outputs), feeds)
        return Outputs(*map(np.concatenate, zip(*parts, strict=True)))

    def run_one(self, predictors: Sequence[float]) -> Row:
        try:
            one = self._idle.pop()
        except IndexError:
            one = _OneRow(self._session, self._outputs, len(self.input_names))
        row = one.run(predictors)
        self._idle.append(one)
        return row


class _OneRow:
    """Memory that the session reads and writes in place. For one patient, arrays cost more than sums."""

    def __init__(self, session: onnxruntime.InferenceSession, names: list[str], width: int) -> None:
        self._session = session
        self._columns = range(width)
        self._pack = struct.Struct(f"{width}d").pack_into
        self._predictors = np.zeros((1, width)).data
        examples = session.run(names, {INPUT: self._predictors.obj})
        self._outputs = np.zeros(sum(example.size for example in examples)).data
        self._binding = binding = session.io_binding()
        binding.bind_input(INPUT, "cpu", 0, np.float64, (1, width), np.asarray(self._predictors).ctypes.data)
        address = np.asarray(self._outputs).ctypes.data
        for name, example in zip(names, examples, strict=True):
            binding.bind_output(name, "cpu", 0, np.float64, example.shape, address)
            address += example.nbytes

    def run(self, predictors: Sequence[float]) -> Row:
        self._pack(self._predictors, 0, *predictors)
        self._session.run_with_iobinding(self._binding)
        flat: list = self._outputs.tolist()
        value_at = len(predictors) + 1
        on_score, on_scale, interval = (
            flat[1:value_at],
            flat[value_at + 1 : 2 * value_at],
            flat[2 * value_at :],
        )
        largest_first = sorted(self._columns, key=[*map(abs, on_score)].__getitem__, reverse=True)
        return largest_first, flat[0], on_score, flat[value_at], on_scale, interval
