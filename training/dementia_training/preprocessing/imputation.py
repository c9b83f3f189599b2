"""Fills gaps before a learner sees them, so that it cannot learn from which calls or assays failed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_training.graph_builder import GraphBuilder
from dementia_training.preprocessing.sample import Sample

NEIGHBOURS = 10
MOST_DONORS = 2000
_ROWS_AT_ONCE = 512
# Donors as near as the last neighbour all count, so that rounding cannot break a tie between genotypes.
_TIE = 1e-7


@dataclass(frozen=True)
class Imputation:
    chosen: NDArray[np.bool_]
    mean: Floats
    spread: Floats
    # Standardised training rows, NaN where missing or not chosen. With none, a gap takes the mean.
    donors: Floats

    @classmethod
    def fit(cls, sample: Sample, chosen: NDArray[np.bool_], *, by_neighbours: bool) -> "Imputation":
        weight = sample.weight[:, None] * ~np.isnan(sample.values)
        share = weight / weight.sum(axis=0).clip(1e-300)
        mean = np.nansum(share * sample.values, axis=0)
        spread = np.sqrt(np.nansum(share * (sample.values - mean) ** 2, axis=0))
        spread = np.where(spread > 1e-10 * np.abs(mean), spread, 1)
        donors = MOST_DONORS if by_neighbours else 0
        rows = np.random.default_rng(sample.seed).permutation(len(weight))[:donors]
        return cls(chosen, mean, spread, np.where(chosen, (sample.values[rows] - mean) / spread, np.nan))

    def __call__(self, values: Floats) -> Floats:
        gaps = np.isnan(values) & self.chosen
        filled = np.where(gaps, self.mean, values)
        if not len(self.donors):
            return filled
        rows = np.flatnonzero(gaps.any(axis=1))
        donors = np.nan_to_num(self.donors)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows[start : start + _ROWS_AT_ONCE]
            own = (values[part] - self.mean) / self.spread
            # Over the patient's own inputs, less a term that is the same for every donor.
            distance = ~np.isnan(own) @ (donors**2).T - 2 * np.nan_to_num(own) @ donors.T
            near = distance <= np.partition(distance, self._neighbours - 1)[:, [self._neighbours - 1]] + _TIE
            found = near.astype(float) @ ~np.isnan(self.donors)
            filled[part] += gaps[part] * self.spread * (near @ donors) / found.clip(1)
        return filled

    def build(self, graph: GraphBuilder, values: str) -> str:
        lacking, guess = graph.op("IsNaN", values), graph.constant(self.mean)
        if len(self.donors):
            graph.rows_per_run = min(graph.rows_per_run, _ROWS_AT_ONCE)
            donors = np.nan_to_num(self.donors)
            own = graph.op(
                "Where", lacking, 0.0, graph.op("Div", graph.op("Sub", values, self.mean), self.spread)
            )
            squares = graph.op("MatMul", graph.to_float64(graph.op("Not", lacking)), (donors**2).T)
            distance = graph.op("Sub", squares, graph.op("MatMul", own, 2 * donors.T))
            nearest, _ = graph.op_with_outputs(2, "TopK", distance, [self._neighbours], largest=0)
            limit = graph.op("Add", graph.op("ReduceMax", nearest, [1]), _TIE)
            near = graph.to_float64(graph.op("LessOrEqual", distance, limit))
            found = graph.op("Max", graph.op("MatMul", near, 1.0 * ~np.isnan(self.donors)), 1.0)
            guess = graph.op(
                "Add", guess, graph.op("Div", graph.op("MatMul", near, donors * self.spread), found)
            )
        return graph.op("Where", graph.op("And", lacking, self.chosen), guess, values)

    @property
    def _neighbours(self) -> int:
        return min(NEIGHBOURS, len(self.donors))
