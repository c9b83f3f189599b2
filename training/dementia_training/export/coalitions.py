"""Explains any score by evaluating it on mixes of the patient's inputs and a background row's.

Every coalition of inputs is evaluated where that is cheap. Otherwise inputs join in a few fixed orders.
Either way the contributions are fixed combinations of those scores, and add up exactly.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Explanation
from dementia_training.export.background import real_rows, standardised_population, summary_rows
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.features import Features
from dementia_training.preprocessing.sample import Sample

# What one patient's explanation may cost: in mixes, and in numbers computed for them.
MOST_MIXES = 8192
MOST_NUMBERS = 9_000_000
MOST_PAIRS = 64
NUMBERS_PER_RUN = 1_000_000
# The error is measured on this many patients, against an explanation that costs this many times more.
CHECKED_PATIENTS = 12
REFERENCE_EFFORT = 8


class ColumnModel(Protocol):
    """A score of standardised columns."""

    @property
    def numbers_per_row(self) -> int:
        """The width of its widest step, which stands for its cost."""

    def score(self, columns: Floats) -> Floats: ...

    def build(self, graph: GraphBuilder, columns: str) -> str:
        """One score for each row of the two-dimensional tensor `columns`, in any shape."""


class _Mixes(NamedTuple):
    from_patient: NDArray[np.bool_]  # [mixes, inputs]
    background: Floats  # [mixes, columns]
    credit: Floats  # [mixes, inputs]: what each mix's score adds to each contribution

    def contributions(self, model: ColumnModel, features: Features, patients: Floats) -> Floats:
        kept = self.from_patient[:, features.owner]
        return np.array([model.score(np.where(kept, own, self.background)) for own in patients]) @ self.credit


def explain_by_coalitions(
    graph: GraphBuilder, values: str, features: Features, model: ColumnModel, background: Sample
) -> Explained:
    """Add the model's score of the tensor `values`, and its Shapley values against `background`."""
    random = np.random.default_rng(background.seed)
    columns, inputs = standardised_population(features, background), len(background.inputs)
    affordable = min(MOST_MIXES, MOST_NUMBERS // model.numbers_per_row)
    exhaustive = 2**inputs * MOST_PAIRS <= affordable
    pairs = affordable // (2 * (2**inputs if exhaustive else 2 * (inputs + 1)))
    rows = summary_rows(columns, background.weight, min(max(pairs, 1), MOST_PAIRS), random)
    share = np.full(len(rows), 1 / len(rows))
    if exhaustive:
        mixes = _every_coalition(rows, share, inputs)
    else:  # a row and its mirror take the same orders, so that their errors cancel
        mixes = _in_orders(rows, share, np.tile(_orders(len(rows) // 2, inputs, random), (2, 1)))

    kept = mixes.from_patient[:, features.owner]
    mixed = graph.op(
        "Where", kept, graph.op("Unsqueeze", features.build(graph, values), [1]), mixes.background
    )
    scores = model.build(graph, graph.op("Reshape", mixed, [-1, kept.shape[1]]))
    contributions = graph.op("MatMul", graph.op("Reshape", scores, [-1, len(kept)]), mixes.credit)
    baseline = float(share @ model.score(rows))
    score = graph.op("Add", graph.op("ReduceSum", contributions, [1], keepdims=0), baseline)
    numbers = len(kept) * max(model.numbers_per_row, kept.shape[1])
    graph.rows_per_run = min(graph.rows_per_run, max(1, NUMBERS_PER_RUN // numbers))

    reference = _reference(columns, background.weight, inputs, REFERENCE_EFFORT * affordable, random)
    patients, _ = real_rows(columns, background.weight, CHECKED_PATIENTS, random)
    expected = sum(part.contributions(model, features, patients) for part in reference)
    error = np.abs(mixes.contributions(model, features, patients) - expected).sum()
    method = "Shapley values from every coalition" if exhaustive else "Shapley values from sampled orders"
    explanation = Explanation(
        f"{method}, against a summary of the training population",
        round(float(error / max(np.abs(expected).sum(), 1e-12)), 4),
    )
    return Explained(score, contributions, baseline, explanation)


def _reference(
    columns: Floats, weight: Floats, inputs: int, mixes: int, random: np.random.Generator
) -> Iterator[_Mixes]:
    """Against real rows, so that the error includes the summary's. In parts, to bound memory."""
    per_row = 2 * (inputs + 1)
    rows, share = real_rows(columns, weight, max(32, mixes // per_row), random)
    repeats = max(1, mixes // per_row // len(rows))
    rows, share = rows.repeat(repeats, axis=0), share.repeat(repeats) / repeats
    for part in np.array_split(np.arange(len(rows)), REFERENCE_EFFORT):
        yield _in_orders(rows[part], share[part], _orders(len(part), inputs, random))


def _orders(count: int, inputs: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Each input's turn to join, as [count, inputs]."""
    return random.random((count, inputs)).argsort()


def _in_orders(rows: Floats, share: Floats, turns: NDArray[np.intp]) -> _Mixes:
    """Each row's order forwards and backwards, which is exact for interactions of two inputs."""
    inputs = turns.shape[1]
    turns = np.stack([turns, inputs - 1 - turns], axis=1)[:, :, None, :]
    joined = np.arange(inputs + 1)[:, None]
    credit = ((turns == joined - 1) * 1.0 - (turns == joined)) * share[:, None, None, None] / 2
    return _Mixes(
        (turns < joined).reshape(-1, inputs),
        rows.repeat(2 * (inputs + 1), axis=0),
        credit.reshape(-1, inputs),
    )


def _every_coalition(rows: Floats, share: Floats, inputs: int) -> _Mixes:
    members = (np.arange(2**inputs)[:, None] >> np.arange(inputs) & 1).astype(bool)
    by_others = np.array([1 / (inputs * math.comb(inputs - 1, others)) for others in range(inputs)])
    credit = np.where(members, 1, -1) * by_others[members.sum(axis=1, keepdims=True) - members]
    return _Mixes(
        np.tile(members, (len(rows), 1)), rows.repeat(len(members), axis=0), np.kron(share[:, None], credit)
    )
