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
    """The largest difference found; raises if it is past the tolerance."""
    largest = 0.0
    for where, probe in _probes(inputs, rows):
        outputs = graph.run(np.ascontiguousarray(probe))
        expected = predict(probe)
        # A continuous outcome may be in any unit, so its tolerance is relative to its size.
        size = max(1.0, float(np.abs(expected).max()))
        for what, difference in (
            ("differs from the fitted pipeline", outputs.value - expected),
            (
                "has contributions that fail to add up",
                outputs.contributions.sum(1) + baseline.value - outputs.value,
            ),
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
        tried += [np.nan] * rule.optional
        if tried:
            altered = np.tile(spread, (len(tried), 1))
            altered[:, position] = np.repeat(tried, len(spread))
            probes.append((f"at the ends, categories or absence of {rule.name}", altered))
    return probes
