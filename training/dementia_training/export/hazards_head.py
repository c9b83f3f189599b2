"""The head that turns two scores, the log hazard ratios of dementia and of death, into their curves."""

from dataclasses import dataclass

import numpy as np

from dementia_risk.model.graph import HEAD_OUTPUTS, SCORER_OUTPUTS, Floats
from dementia_training.export.cumulative_incidence import build_cumulative_incidence, cumulative_incidence
from dementia_training.export.heads import AT_BASELINE, Predicted
from dementia_training.graph_builder import DEATH_TENSORS, GraphBuilder

# Far beyond any patient, and yet the hazard ratio is finite.
_LARGEST_SCORE = 300.0


@dataclass(frozen=True)
class HazardsHead:
    """Its methods take scores of [rows, 2]: dementia's, then death's."""

    # Where each period of follow-up ends, in years.
    period_ends: tuple[float, ...]
    # [2, periods]: the hazards of dementia and of death at a score of 0, summed over each period.
    hazards: Floats
    # Each of these ends a period, and the horizon is one of them.
    curve_years: tuple[float, ...]
    horizon_years: float

    def __call__(self, score: Floats) -> Floats:
        return self.answer(score).value

    def answer(self, score: Floats) -> Predicted:
        """The probability at the horizon, with both curves."""
        ratios = np.exp(np.minimum(score, _LARGEST_SCORE))
        risks = cumulative_incidence(ratios[:, :1] * self.hazards[0], ratios[:, 1:] * self.hazards[1])
        curve, death = (np.minimum(risk[:, self._periods_shown], 1) for risk in risks)
        return Predicted(curve[:, self.curve_years.index(self.horizon_years)], curve=curve, death=death)

    def build(self, graph: GraphBuilder, baseline_score: float) -> None:
        """Each score's contributions are scaled to add up to its two-player Shapley value."""
        death_score, death_contributions, death_baseline = DEATH_TENSORS
        scores = [graph.op("Unsqueeze", score, [1]) for score in (SCORER_OUTPUTS[0], death_score)]
        baselines = [graph.constant(baseline_score), death_baseline]

        curve, death = (
            graph.op("Min", graph.op("Gather", risk, self._periods_shown, axis=1), 1.0)
            for risk in self._build_risks(graph, scores, len(self.period_ends))
        )
        graph.name_as("curve", curve)
        graph.name_as("death", death)
        probability, contributions = HEAD_OUTPUTS["risk"]
        at_horizon = self.curve_years.index(self.horizon_years)
        graph.name_as(probability, graph.op("Gather", curve, at_horizon, axis=1))

        shares = [
            graph.op("Mul", own, self._build_factor(graph, cause, scores, baselines))
            for cause, own in enumerate((SCORER_OUTPUTS[1], death_contributions))
        ]
        graph.name_as(contributions, graph.op("Add", *shares))

    @property
    def _periods_shown(self) -> list[int]:
        return [self.period_ends.index(year) for year in self.curve_years]

    def _build_risks(self, graph: GraphBuilder, scores: list[str], periods: int) -> tuple[str, str]:
        dementia, death = (
            graph.op("Mul", graph.op("Exp", graph.op("Min", score, _LARGEST_SCORE)), hazards[:periods])
            for score, hazards in zip(scores, self.hazards, strict=True)
        )
        return build_cumulative_incidence(graph, dementia, death)

    def _build_factor(self, graph: GraphBuilder, cause: int, scores: list[str], baselines: list[str]) -> str:
        """One score's Shapley value for each unit that it lies from its baseline, as [rows, 1]."""
        other = 1 - cause
        gap = graph.op("Sub", scores[cause], baselines[cause])
        # A score at its baseline has no chord, and takes the slope there instead.
        gap = graph.op("Where", graph.op("Less", graph.op("Abs", gap), AT_BASELINE), AT_BASELINE, gap)
        other_gap = graph.op("Sub", scores[other], baselines[other])

        # The four coalitions lie along a new first axis: neither score, this one, the other, and both.
        has_own, has_other = np.array([[0.0, 1, 0, 1], [0, 0, 1, 1]])[:, :, None, None]
        corners = {
            cause: graph.op("Add", graph.op("Mul", gap, has_own), baselines[cause]),
            other: graph.op("Add", graph.op("Mul", other_gap, has_other), baselines[other]),
        }
        horizon = self.period_ends.index(self.horizon_years)
        curves, _ = self._build_risks(graph, [corners[0], corners[1]], horizon + 1)
        signed = graph.op("Mul", graph.op("Gather", curves, [horizon], axis=2), has_own - 0.5)
        return graph.op("Div", graph.op("ReduceSum", signed, [0], keepdims=0), gap)
