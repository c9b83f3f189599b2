"""Recalibrates a finished graph by adding nodes after it, whatever kind of model it holds.

One rising map takes the risk at the horizon, and the average for age and sex, to their new values. The rest
of a patient's curve follows in proportion on the cumulative hazard, so it still rises with time.
"""

from dataclasses import dataclass

import numpy as np
import onnx
from scipy import special

from dementia_risk.model.graph import HEAD_OUTPUTS, OPTIONAL_OUTPUTS, Floats, Outputs
from dementia_training.export.additive import Term, build_terms
from dementia_training.export.heads import Predicted
from dementia_training.graph_builder import GraphBuilder

PROBABILITY, CONTRIBUTIONS = HEAD_OUTPUTS["risk"]
# Keeps logarithms finite where a model says 0 or 1.
_LEAST_RISK = 1e-9
# Closer to the baseline than this share of it, dividing by the gap would magnify rounding error.
_AT_BASELINE = 1e-6


def log_odds_of(risk: Floats) -> Floats:
    """The scale on which a `Recalibration` takes a risk."""
    return special.logit(_inside(risk))


@dataclass(frozen=True)
class Recalibration:
    # From the old log-odds to the new. It must not fall.
    log_odds: Term

    def __call__(self, risk: Floats) -> Floats:
        return special.expit(self.log_odds(log_odds_of(risk)))

    def answer(self, old: Outputs) -> Predicted:
        """The new answers, from the old graph's outputs."""
        risk = self(old.value)
        average = None if old.average is None else self(old.average)
        if old.curve is None or old.death is None:
            return Predicted(risk, average=average)
        old_free = 1 - _inside(old.curve)
        free = (1 - risk[:, None]) ** (np.log(old_free) / np.log(1 - _inside(old.value))[:, None])
        # Those without dementia die as often as before. Where more now get dementia later on, all years are
        # scaled down together, so that the same share of the rest has died by the last.
        deaths = (np.diff(old.death, prepend=0) * free / old_free).cumsum(axis=1)
        most = (old.death * free / old_free)[:, -1:]
        death = deaths * np.minimum(1, most / np.maximum(deaths[:, -1:], _LEAST_RISK))
        return Predicted(risk, curve=1 - free, death=death, average=average)

    def added_to(self, serialized: bytes, baseline_risk: float) -> bytes:
        """The graph with these answers in place of its own. `baseline_risk` is the old graph's."""
        model = onnx.load_from_string(serialized)
        # Under `head/`, `swap_head` drops these nodes too. The count tells one recalibration from the next.
        prefix = f"head/recalibration_{len(model.graph.node)}"
        answers = (PROBABILITY, CONTRIBUTIONS, *OPTIONAL_OUTPUTS)
        old = {each.name: f"{prefix}/old_{each.name}" for each in model.graph.output if each.name in answers}
        for node in model.graph.node:
            node.input[:] = [old.get(name, name) for name in node.input]
            node.output[:] = [old.get(name, name) for name in node.output]

        graph = GraphBuilder(prefix)
        risk = self._build_map(graph, old[PROBABILITY])
        graph.name_as(PROBABILITY, risk)
        factor = self._build_factor(graph, old[PROBABILITY], risk, baseline_risk)
        graph.name_as(CONTRIBUTIONS, graph.op("Mul", old[CONTRIBUTIONS], _as_column(graph, factor)))
        if "average" in old:
            graph.name_as("average", self._build_map(graph, old["average"]))
        if "curve" in old:
            _build_curves(graph, old, risk)
        model.graph.node.extend(graph.nodes)
        model.graph.initializer.extend(graph.constants)
        onnx.checker.check_model(model)
        return model.SerializeToString(deterministic=True)

    def _build_map(self, graph: GraphBuilder, risk: str) -> str:
        inside = _build_inside(graph, _as_column(graph, risk))
        log_odds = graph.op("Log", graph.op("Div", inside, graph.op("Sub", 1.0, inside)))
        odds_against = graph.op("Exp", graph.op("Neg", build_terms(graph, log_odds, [self.log_odds])))
        return graph.op("Squeeze", graph.op("Reciprocal", graph.op("Add", odds_against, 1.0)), [1])

    def _build_factor(self, graph: GraphBuilder, old_risk: str, risk: str, baseline_risk: float) -> str:
        """What the contributions are multiplied by, so that they add up from the new baseline."""
        step = _AT_BASELINE * baseline_risk
        below, baseline, above = self(baseline_risk + np.array([-step, 0, step]))
        gap = graph.op("Sub", old_risk, baseline_risk)
        chord = graph.op("Div", graph.op("Sub", risk, baseline), gap)
        return graph.op(
            "Where", graph.op("Less", graph.op("Abs", gap), step), (above - below) / (2 * step), chord
        )


def _build_curves(graph: GraphBuilder, old: dict[str, str], risk: str) -> None:
    """The steps of `Recalibration.answer`, as nodes."""
    old_free = graph.op("Sub", 1.0, _build_inside(graph, old["curve"]))
    old_free_at_horizon = graph.op("Sub", 1.0, _build_inside(graph, _as_column(graph, old[PROBABILITY])))
    power = graph.op("Div", graph.op("Log", old_free), graph.op("Log", old_free_at_horizon))
    free = graph.op("Pow", graph.op("Sub", 1.0, _as_column(graph, risk)), power)
    graph.name_as("curve", graph.op("Sub", 1.0, free))

    # Slicing from column 0 up to the last, after padding one column on the left, shifts the years by one.
    a_year_before = graph.op("Slice", graph.op("Pad", old["death"], [0, 1, 0, 0]), [0], [-1], [1])
    still_free = graph.op("Div", free, old_free)
    deaths = graph.op("CumSum", graph.op("Mul", graph.op("Sub", old["death"], a_year_before), still_free), 1)
    most = graph.op("Gather", graph.op("Mul", old["death"], still_free), [-1], axis=1)
    total = graph.op("Max", graph.op("Gather", deaths, [-1], axis=1), _LEAST_RISK)
    graph.name_as("death", graph.op("Mul", deaths, graph.op("Min", graph.op("Div", most, total), 1.0)))


def _inside(risk: Floats) -> Floats:
    return risk.clip(_LEAST_RISK, 1 - _LEAST_RISK)


def _build_inside(graph: GraphBuilder, risk: str) -> str:
    return graph.op("Clip", risk, _LEAST_RISK, 1 - _LEAST_RISK)


def _as_column(graph: GraphBuilder, tensor: str) -> str:
    return graph.op("Unsqueeze", tensor, [1])
