"""Exports any score that is a sum of one term per input.

An input's Shapley value in such a score is its own term less that term's mean, so contributions are exact.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike

from dementia_risk.model.graph import Floats
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.preprocessing.sample import Sample


@dataclass(frozen=True)
class Term:
    """A polynomial in pieces. A value equal to a break falls in the piece above it."""

    breaks: Floats  # [pieces - 1]
    origins: Floats  # [pieces]
    coefficients: Floats  # [pieces, degree + 1], of rising powers of (value - origin)
    when_missing: float = np.nan

    @classmethod
    def polynomial(cls, coefficients: ArrayLike, origin: float = 0.0) -> "Term":
        return cls(np.empty(0), np.array([origin], float), np.array([coefficients], float))

    @classmethod
    def steps(cls, breaks: ArrayLike, levels: ArrayLike) -> "Term":
        heights = np.array(levels, float)
        return cls(np.array(breaks, float), np.zeros(len(heights)), heights[:, None])

    @classmethod
    def categories(cls, levels: ArrayLike) -> "Term":
        heights = np.array(levels, float)
        if len(heights) == 2:  # a line through both spares the graph a look-up
            return cls.polynomial([heights[0], heights[1] - heights[0]])
        return cls.steps(np.arange(1, len(heights)), heights)

    @classmethod
    def through(
        cls, function: Callable[[Floats], Floats], breaks: Floats, degree: int, span: Floats
    ) -> "Term":
        """Recover a function known to be of this form. `span` holds two values of the usual size."""
        width = np.ptp(span) or 1.0
        inner = breaks if len(breaks) else span[:1]
        edges = np.r_[inner[0] - width, breaks, inner[-1] + width]
        origins, widths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
        offsets = np.linspace(-0.4, 0.4, degree + 1)
        heights = function((origins[:, None] + widths[:, None] * offsets).ravel()).reshape(len(origins), -1)
        per_width = polynomial.polyfit(offsets, heights.T, degree).T
        return cls(breaks, origins, per_width / widths[:, None] ** np.arange(degree + 1))

    def missing_as(self, height: float) -> "Term":
        return Term(self.breaks, self.origins, self.coefficients, float(height))

    def __call__(self, values: Floats) -> Floats:
        piece = self.breaks.searchsorted(values, side="right")
        heights = polynomial.polyval(values - self.origins[piece], self.coefficients[piece].T, tensor=False)
        return np.where(np.isnan(values), self.when_missing, heights)


def build_terms(graph: GraphBuilder, values: str, terms: Sequence[Term], less: Floats | None = None) -> str:
    """Each input's term, less a constant, for a float64 tensor of [rows, inputs]."""
    less = np.zeros(len(terms)) if less is None else less
    pieces = max(len(term.origins) for term in terms)
    powers = max(2, *(term.coefficients.shape[1] for term in terms))
    breaks = np.full((pieces - 1, 1, len(terms)), np.inf)
    # [origin and coefficients, input, piece]
    tables = np.zeros((powers + 1, len(terms), pieces))
    for position, term in enumerate(terms):
        own_pieces, own_powers = term.coefficients.shape
        breaks[: own_pieces - 1, 0, position] = term.breaks
        tables[0, position, :own_pieces] = term.origins
        tables[1 : own_powers + 1, position, :own_pieces] = term.coefficients.T
    tables[1] -= less[:, None]
    if powers == 2:  # a line needs no origin, which saves the graph a step
        tables[1] -= tables[2] * tables[0]

    if pieces > 1:
        passed = graph.op("Cast", graph.op("GreaterOrEqual", values, breaks), to=onnx.TensorProto.INT32)
        piece = graph.op("ReduceSum", passed, [0], keepdims=0)
        cell = graph.op("Add", piece, np.arange(len(terms), dtype=np.int32) * np.int32(pieces))

    def look_up(table: Floats) -> str:
        return graph.op("Gather", table.ravel(), cell) if pieces > 1 else graph.constant(table.ravel())

    offset = graph.op("Sub", values, look_up(tables[0])) if powers > 2 else values
    heights = look_up(tables[-1])
    for table in tables[-2:0:-1]:
        heights = graph.op("Add", graph.op("Mul", heights, offset), look_up(table))
    when_missing = np.array([term.when_missing for term in terms]) - less
    if np.isnan(when_missing).all():
        return heights
    return graph.op("Where", graph.op("IsNaN", values), when_missing, heights)


def explain_terms(
    graph: GraphBuilder, values: str, terms: Sequence[Term], means: Floats, baseline: float
) -> Explained:
    """Add a score of `baseline` plus each term less its mean, and those contributions."""
    contributions = build_terms(graph, values, terms, less=means)
    score = graph.op("Add", graph.op("ReduceSum", contributions, [1], keepdims=0), baseline)
    return Explained(score, contributions, baseline)


def explain_additive(
    graph: GraphBuilder,
    values: str,
    score: Callable[[Floats], Floats],
    background: Sample,
    *,
    degree: int = 1,
    breaks: Mapping[int, Floats] | None = None,
) -> Explained:
    """Export an additive `score` by varying one input at a time.

    In each numeric input it must be a polynomial of at most `degree`, in pieces if `breaks` lists the input.
    """
    # Means and spreads, because these points are written into the graph and must not be any patient's.
    given = np.ma.masked_invalid(background.values)
    anchor = given.mean(axis=0).filled(0) * [rule.is_numeric for rule in background.inputs]
    above = anchor + given.std(axis=0).filled(0)
    anchor_score = float(score(anchor[None, :])[0])
    terms = []
    for position, rule in enumerate(background.inputs):

        def term_at(points: Floats, position: int = position) -> Floats:
            rows = np.tile(anchor, (len(points), 1))
            rows[:, position] = points
            return score(rows) - anchor_score

        if rule.is_numeric:
            own_breaks = (breaks or {}).get(position, np.empty(0))
            term = Term.through(term_at, own_breaks, degree, np.array([anchor[position], above[position]]))
        else:
            term = Term.categories(term_at(np.arange(len(rule.values) or 2, dtype=float)))
        terms.append(term.missing_as(term_at(np.array([np.nan]))[0]))
    means = np.array(
        [
            np.average(term(column), weights=background.weight)
            for term, column in zip(terms, background.values.T, strict=True)
        ]
    )
    return explain_terms(graph, values, terms, means, anchor_score + float(means.sum()))
