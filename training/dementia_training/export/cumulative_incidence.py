"""From the hazards of dementia and of death in each period, to the risk of each by the end of every period.

Both hazards are constant within a period, so those who leave it are shared out in proportion to the two.
"""

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.graph_builder import GraphBuilder

# Stands in for a total hazard of 0, where nobody leaves and so there is nothing to share out.
_TINY = 1e-300


def cumulative_incidence(dementia: Floats, death: Floats) -> tuple[Floats, Floats]:
    """The risks of dementia and of death without it, by the end of each period.

    Each hazard is finite, and summed over its period: a yearly rate times the period's length in years.
    The last axis of all four arrays is the periods.
    """
    total = dementia + death
    free_at_start = np.ones_like(total)
    free_at_start[..., 1:] = np.exp(-total[..., :-1].cumsum(axis=-1))
    leaving_per_hazard = free_at_start * -np.expm1(-total) / np.maximum(total, _TINY)
    return (leaving_per_hazard * dementia).cumsum(axis=-1), (leaving_per_hazard * death).cumsum(axis=-1)


def build_cumulative_incidence(graph: GraphBuilder, dementia: str, death: str) -> tuple[str, str]:
    """`cumulative_incidence`, for float64 tensors whose last axis is the periods."""
    total = graph.op("Add", dementia, death)
    free_at_start = graph.op("Exp", graph.op("Neg", graph.op("CumSum", total, -1, exclusive=1)))
    leaving = graph.op("Mul", free_at_start, graph.op("Sub", 1.0, graph.op("Exp", graph.op("Neg", total))))
    leaving_per_hazard = graph.op("Div", leaving, graph.op("Max", total, _TINY))
    return (
        graph.op("CumSum", graph.op("Mul", leaving_per_hazard, dementia), -1),
        graph.op("CumSum", graph.op("Mul", leaving_per_hazard, death), -1),
    )
