"""Heads turn a score into a probability or an estimate, in float64. Recalibration swaps them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
from scipy import special

from dementia_risk.model.graph import HEAD_OUTPUTS, SCORER_OUTPUTS, Floats
from dementia_training.export.additive import Term, build_terms
from dementia_training.graph_builder import GraphBuilder


class Predicted(NamedTuple):
    """What a head answers, with one entry for each row."""

    # The probability or the estimate.
    value: Floats
    # [rows, 2], for an estimate.
    interval: Floats | None = None
    # [rows, years]: the risks of dementia and of death without it, by each of the model's `curve_years`.
    curve: Floats | None = None
    death: Floats | None = None
    # The risk at the horizon for people of the same age and sex.
    average: Floats | None = None


class BuildsAnswer(Protocol):
    """Any head, as `assemble` sees it."""

    def build(self, graph: GraphBuilder, baseline_score: float) -> None:
        """Add nodes that give the outputs in `HEAD_OUTPUTS`, and any in `OPTIONAL_OUTPUTS`, by name."""


@dataclass(frozen=True)
class RiskHead:
    """A rising curve from the score to the link scale: log-odds, or the log cumulative hazard."""

    curve: Term
    link: Literal["logit", "cloglog"] = "logit"

    def __call__(self, score: Floats) -> Floats:
        linked = self.curve(score)
        return special.expit(linked) if self.link == "logit" else -np.expm1(-np.exp(linked))

    def answer(self, score: Floats) -> Predicted:
        """The probability at each score."""
        return Predicted(self(score))

    def build(self, graph: GraphBuilder, baseline_score: float) -> None:
        linked = build_terms(graph, graph.op("Unsqueeze", SCORER_OUTPUTS[0], [1]), [self.curve])
        if self.link == "logit":
            # onnxruntime's own Sigmoid is an approximation.
            odds_against = graph.op("Exp", graph.op("Neg", linked))
            probability = graph.op("Reciprocal", graph.op("Add", odds_against, 1.0))
        else:
            probability = graph.op("Sub", 1.0, graph.op("Exp", graph.op("Neg", graph.op("Exp", linked))))
        _finish(graph, self, graph.op("Squeeze", probability, [1]), baseline_score, HEAD_OUTPUTS["risk"])


@dataclass(frozen=True)
class EstimateHead:
    """The score itself and its conformal interval, kept within the values that the outcome can take."""

    half_width: float
    possible: tuple[float, float] = (-np.inf, np.inf)

    def __call__(self, score: Floats) -> Floats:
        return score.clip(*self.possible)

    def answer(self, score: Floats) -> Predicted:
        """The estimate at each score, with its interval."""
        estimate = self(score)
        return Predicted(estimate, self(estimate[:, None] + [-self.half_width, self.half_width]))

    def build(self, graph: GraphBuilder, baseline_score: float) -> None:
        possible = [float(bound) for bound in self.possible]
        estimate = graph.op("Clip", SCORER_OUTPUTS[0], *possible)
        names = HEAD_OUTPUTS["continuous"]
        _finish(graph, self, estimate, baseline_score, names)
        ends = graph.op("Add", graph.op("Unsqueeze", estimate, [1]), [-self.half_width, self.half_width])
        graph.name_as(names[2], graph.op("Clip", ends, *possible))


Head = RiskHead | EstimateHead

# Closer to the baseline than this, dividing by the gap would magnify rounding error.
AT_BASELINE = 1e-7


def _finish(
    graph: GraphBuilder, head: Head, value: str, baseline_score: float, names: tuple[str, ...]
) -> None:
    """Scales the contributions by one factor, so that they add up from the baseline on the head's scale."""
    score, contributions = SCORER_OUTPUTS
    below, baseline, above = head(baseline_score + np.array([-1e-5, 0, 1e-5]))
    gap = graph.op("Sub", score, baseline_score)
    chord = graph.op("Div", graph.op("Sub", value, baseline), gap)
    at_baseline = graph.op("Less", graph.op("Abs", gap), AT_BASELINE)
    factor = graph.op("Where", at_baseline, (above - below) / 2e-5, chord)
    graph.name_as(names[0], value)
    graph.name_as(names[1], graph.op("Mul", contributions, graph.op("Unsqueeze", factor, [1])))
