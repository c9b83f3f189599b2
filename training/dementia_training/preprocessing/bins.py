"""Inputs as a few dozen ordered bins.

Trees split on bin numbers. That bounds the size of their explanation tables, and leaves the only comparison
with a patient's own value in float64, so none can fall on the wrong side of a float32 threshold.
"""

from dataclasses import dataclass

import numpy as np
import onnx

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_training.graph_builder import GraphBuilder
from dementia_training.preprocessing.sample import Sample

MOST_BINS = 32
# Closer together in the tails, where the risk of a rare outcome changes fastest.
_QUANTILES = np.sin(np.linspace(0, np.pi / 2, MOST_BINS + 1)[1:-1]) ** 2


@dataclass(frozen=True)
class Bins:
    edges: list[Floats]  # by input; a value equal to an edge falls in the bin above it

    @classmethod
    def fit(cls, sample: Sample) -> "Bins":
        return cls(
            [
                _edges(column) if rule.is_numeric else np.arange(1.0, len(rule.values) or 2)
                for rule, column in zip(sample.inputs, sample.values.T, strict=True)
            ]
        )

    @property
    def missing(self) -> int:
        """The bin that `build` gives to a missing value, above those of every input."""
        return max(map(len, self.edges)) + 1

    def transform(self, values: Floats) -> Floats:
        """Bin numbers, with NaN for missing. A category's bin is its position."""
        bins = [
            edges.searchsorted(own, side="right") for edges, own in zip(self.edges, values.T, strict=True)
        ]
        return np.where(np.isnan(values), np.nan, np.transpose(bins))

    def build(self, graph: GraphBuilder, values: str) -> str:
        """Bin numbers as an int32 tensor of [inputs, rows], since comparisons are quickest along the rows."""
        padded = np.full((len(self.edges), self.missing, 1), np.inf)
        for row, edges in zip(padded, self.edges, strict=True):
            row[: len(edges), 0] = edges
        columns = graph.op("Transpose", values)
        passed = graph.op("GreaterOrEqual", graph.op("Unsqueeze", columns, [1]), padded)
        count = graph.op("ReduceSum", graph.op("Cast", passed, to=onnx.TensorProto.FLOAT), [1], keepdims=0)
        bins = graph.op("Where", graph.op("IsNaN", columns), np.float32(self.missing), count)
        return graph.op("Cast", bins, to=onnx.TensorProto.INT32)


def _edges(column: Floats) -> Floats:
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    halfway = (distinct[:-1] + distinct[1:]) / 2
    below = counts.cumsum()
    chosen = np.arange(len(halfway))
    if len(distinct) > MOST_BINS:
        chosen = np.unique(below.searchsorted(_QUANTILES * counts.sum()).clip(max=len(halfway) - 1))
    # An edge with a handful of patients beyond it could make no leaf, and would point at them.
    beyond = np.minimum(below, counts.sum() - below)[chosen]
    return halfway[chosen[beyond >= SMALLEST_GROUP]]
