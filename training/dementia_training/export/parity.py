"""The gate that a graph must pass: it gives the fitted pipeline's numbers, and its contributions add up."""

from collections.abc import Callable, Sequence

import numpy as np

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats, Graph
from dementia_risk.model.manifest import Baseline
from dementia_training.errors import ExportRefusedError

TOLERANCE = 1e-5
# Each altered input is tried on this many real rows.
_ROWS_PER_PROBE = 4


def check_parity(
    graph: Graph,
    predict: Callable[[Floats], Floats],
    inputs: Sequence[Input],
    rows: Floats,
    baseline: Baseline,
) -> float:
    """The largest difference from `predict` on `rows` and on altered copies; raises if it is too large."""

    def served(probe: Floats) -> tuple[Floats, Floats]:
        outputs = graph.run(np.ascontiguousarray(probe))
        return outputs.value, outputs.contributions.sum(axis=1)

    return check_answers(served, predict, inputs, rows, baseline)


def check_answers(
    served: Callable[[Floats], tuple[Floats, Floats]],
    predict: Callable[[Floats], Floats],
    inputs: Sequence[Input],
    rows: Floats,
    baseline: Baseline,
) -> float:
    """`check_parity`, for any way of running a graph that gives each row's value and sum of contributions."""
    largest = 0.0
    for where, probe in _probes(inputs, rows):
        value, contributed = served(probe)
        expected = predict(probe)
        # A continuous outcome may be in any unit, so its tolerance is relative to its size.
        size = max(1.0, float(np.abs(expected).max()))
        for what, difference in (
            ("differs from the fitted pipeline", value - expected),
            ("has contributions that fail to add up", contributed + baseline.value - value),
        ):
            worst = float(np.abs(difference).max()) / size
            if not worst <= TOLERANCE:  # NaN fails too
                raise ExportRefusedError(
                    f"The ONNX graph {what} by {worst:.2g} {where}; the limit is {TOLERANCE:g}. "
                    "Choose another learner, and report this as a fault."
                )
            largest = max(largest, worst)
    return largest


def _probes(inputs: Sequence[Input], rows: Floats) -> list[tuple[str, Floats]]:
    probes = [("on the training rows", rows)]
    spread = rows[np.linspace(0, len(rows) - 1, min(len(rows), _ROWS_PER_PROBE), dtype=int)]
    for position, rule in enumerate(inputs):
        tried = (
            [*(rule.supported or rule.valid or ())] if rule.is_numeric else [*range(len(rule.values) or 2)]
        )
        if rule.optional:
            tried.append(np.nan)
        if tried:
            altered = np.tile(spread, (len(tried), 1))
            altered[:, position] = np.repeat(tried, len(spread))
            probes.append((f"at the ends, categories or absence of {rule.name}", altered))
    return probes
