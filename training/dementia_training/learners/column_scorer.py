"""Scores of standardised columns that are explained by evaluating them, and the distances that some use."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.export.coalitions import ColumnModel, explain_by_coalitions
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample

# Comparing every row with every other takes time and memory that grow with the square of the rows.
MOST_ROWS_COMPARED = 5000
_NUMBERS_AT_ONCE = 500_000
# Further out, rounding error would swamp the other columns in a distance.
_FARTHEST_SD = 100.0


@dataclass(frozen=True)
class OnColumns:
    """A scorer of standardised columns, explained by coalitions."""

    features: Features
    model: ColumnModel
    embeds_training_rows: bool = False

    def score(self, values: Floats) -> Floats:
        return in_parts(self.model.score, self.features.transform(values), self.model.numbers_per_row)

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        explained = explain_by_coalitions(graph, values, self.features, self.model, background)
        return explained._replace(embeds_training_rows=self.embeds_training_rows)


def in_parts(score: Callable[[Floats], Floats], columns: Floats, numbers_per_row: int) -> Floats:
    """`score` of every row, a few rows at a time to bound the memory."""
    parts = np.array_split(columns, 1 + len(columns) * numbers_per_row // _NUMBERS_AT_ONCE)
    return np.concatenate([score(part) for part in parts])


def squared_distances(columns: Floats, centres: Floats, plus: float = 0.0) -> Floats:
    """As [rows, centres], each with `plus` added."""
    near = columns.clip(-_FARTHEST_SD, _FARTHEST_SD)
    return np.column_stack([near, (near * near).sum(axis=1), np.ones(len(near))]) @ _expanded(centres, plus)


def build_squared_distances(graph: GraphBuilder, columns: str, centres: Floats, plus: float = 0.0) -> str:
    """`squared_distances`, as one product: each further pass over so large a tensor costs as much again."""
    near = graph.op("Clip", columns, -_FARTHEST_SD, _FARTHEST_SD)
    with_length = graph.op("Concat", near, graph.op("ReduceSumSquare", near, [1]), axis=1)
    return graph.op("MatMul", graph.op("Pad", with_length, [0, 0, 0, 1], 1.0), _expanded(centres, plus))


def _expanded(centres: Floats, plus: float) -> Floats:
    return np.vstack([-2 * centres.T, np.ones(len(centres)), (centres * centres).sum(axis=1) + plus])
