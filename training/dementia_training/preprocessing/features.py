"""Inputs as standardised columns: categories spread out, gaps filled with the mean and flagged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_training.graph_builder import GraphBuilder
from dementia_training.preprocessing.sample import Sample

# No category sits at this position, so a column that tests for it is 0 wherever a value is present.
_NO_CATEGORY = -1.0
# An answer that fewer rows hold gets no effect of its own, which would also give away their outcomes.
FEWEST_HOLDERS = 5


@dataclass(frozen=True)
class Features:
    """Each array has one entry per column. Every input has at least one column, in the inputs' order."""

    owner: NDArray[np.intp]  # the input that the column comes from
    is_value: NDArray[np.bool_]  # the input's own number, and not a 0/1 test of it
    category: Floats
    mean: Floats
    scale: Floats
    when_missing: Floats  # already standardised

    @classmethod
    def fit(cls, sample: Sample) -> "Features":
        has_gaps = np.isnan(sample.values).sum(axis=0) > 0
        columns: list[tuple[int, bool, float]] = []
        for position, rule in enumerate(sample.inputs):
            if rule.values:
                # Two categories need one column; more get one each, so that penalties favour none.
                first = int(len(rule.values) == 2)
                columns += [(position, False, category) for category in range(first, len(rule.values))]
            else:
                columns.append((position, True, _NO_CATEGORY))
            if has_gaps[position]:
                columns.append((position, False, _NO_CATEGORY))
        owner, is_value, category = (np.array(part) for part in zip(*columns, strict=True))
        is_flag = ~is_value & (category == _NO_CATEGORY)

        raw = _raw(sample.values, owner, is_value, category, np.where(is_flag, 1.0, np.nan))
        gaps = np.isnan(raw)
        raw[gaps] = 0
        ones = np.count_nonzero(raw, axis=0)
        present_weight = sample.weight @ ~gaps if has_gaps.any() else sample.weight.sum()
        mean = sample.weight @ raw / np.maximum(present_weight, 1e-300)
        raw -= mean
        raw[gaps] = 0
        spread = np.sqrt(sample.weight @ np.square(raw, out=raw) / sample.weight.sum())
        # A constant column's spread is only rounding error, which must not be magnified.
        scale = np.where(spread > 1e-10 * np.abs(mean), spread, 1.0)
        # Standardising a rare answer would free it of its penalty, and let one patient set its effect.
        is_test = ~is_value | np.array([rule.type == "boolean" for rule in sample.inputs])[owner]
        holders = np.minimum(ones, (~gaps).sum(axis=0) - ones)
        scale[is_test & (holders < 2 * FEWEST_HOLDERS)] = 1
        scale[is_test & (holders < FEWEST_HOLDERS)] = np.inf
        return cls(
            owner, is_value, category.astype(float), mean, scale, np.where(is_flag, (1 - mean) / scale, 0)
        )

    def transform(self, values: Floats) -> Floats:
        columns = _raw(values, self.owner, self.is_value, self.category, np.full(len(self.owner), np.nan))
        columns -= self.mean
        columns /= self.scale
        np.copyto(columns, self.when_missing, where=np.isnan(columns))
        return columns

    def build(self, graph: GraphBuilder, values: str) -> str:
        """`transform` for a float64 tensor whose last axis is the inputs."""
        given = graph.op("Gather", values, self.owner.astype(np.int64), axis=-1)
        raw = given
        if not self.is_value.all():
            tests = graph.to_float64(graph.op("Equal", given, self.category))
            raw = graph.op("Where", self.is_value, given, tests)
        standardised = graph.op("Div", graph.op("Sub", raw, self.mean), self.scale)
        return graph.op("Where", graph.op("IsNaN", given), self.when_missing, standardised)


def _raw(
    values: Floats, owner: NDArray[np.intp], is_value: NDArray[np.bool_], category: Floats, gap: Floats
) -> Floats:
    raw = values.take(owner, axis=1)
    tested = raw[:, ~is_value]
    raw[:, ~is_value] = np.where(np.isnan(tested), gap[~is_value], tested == category[~is_value])
    return raw


def monotone_signs(sample: Sample, features: Features) -> NDArray[np.intp]:
    """By column: +1 where the score may only rise, -1 where it may only fall, and 0 where it is free."""
    signs = np.array([sample.monotone.get(rule.name, 0) for rule in sample.inputs])
    return signs[features.owner] * features.is_value
