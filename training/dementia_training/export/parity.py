"""The gate that a graph must pass: it gives the fitted pipeline's numbers, and its contributions add up."""

from collections.abc import Callable, Sequence

import numpy as np

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import OPTIONAL_OUTPUTS, Floats, Graph
from dementia_risk.model.manifest import Baseline
from dementia_training.errors import ExportRefusedError
from dementia_training.export.heads import Predicted

TOLERANCE = 1e-5
# Each altered input is tried on this many real rows.
_ROWS_PER_PROBE = 4


def check_parity(
    graph: Graph,
    predict: Callable[[Floats], Floats | Predicted],
    inputs: Sequence[Input],
    rows: Floats,
    baseline: Baseline,
) -> float:
    """The largest difference from `predict` on `rows` and on altered copies; raises if it is too large.

    For a graph with a `curve`, `death` or `average`, `predict` must give a `Predicted` that has them too.
    """

    def served(probe: Floats) -> tuple[Predicted, Floats]:
        outputs = graph.run(np.ascontiguousarray(probe))
        optional = {name: getattr(outputs, name) for name in OPTIONAL_OUTPUTS}
        return Predicted(outputs.value, **optional), outputs.contributions.sum(axis=1)

    return check_answers(served, predict, inputs, rows, baseline)


def check_answers(
    served: Callable[[Floats], tuple[Floats | Predicted, Floats]],
    predict: Callable[[Floats], Floats | Predicted],
    inputs: Sequence[Input],
    rows: Floats,
    baseline: Baseline,
) -> float:
    """`check_parity`, for any way of running a graph that gives each row's value and sum of contributions."""
    largest = 0.0
    for where, probe in _probes(inputs, rows):
        given, contributed = served(probe)
        answer, expected = _whole(given), _whole(predict(probe))
        # A continuous outcome may be in any unit, so its tolerance is relative to its size.
        size = max(1.0, float(np.abs(expected.value).max()))
        for what, difference in (
            ("differs from the fitted pipeline", answer.value - expected.value),
            ("has contributions that fail to add up", contributed + baseline.value - answer.value),
            *_optional_differences(answer, expected),
        ):
            worst = float(np.abs(difference).max()) / size
            if not worst <= TOLERANCE:  # NaN fails too
                raise ExportRefusedError(
                    f"The ONNX graph {what} by {worst:.2g} {where}; the limit is {TOLERANCE:g}. "
                    "Choose another learner, and report this as a fault."
                )
            largest = max(largest, worst)
    return largest


def _whole(answer: Floats | Predicted) -> Predicted:
    return answer if isinstance(answer, Predicted) else Predicted(answer)


def _optional_differences(answer: Predicted, expected: Predicted) -> list[tuple[str, Floats]]:
    differences = []
    for name in OPTIONAL_OUTPUTS:
        served, fitted = getattr(answer, name), getattr(expected, name)
        if np.shape(served) != np.shape(fitted):
            raise ExportRefusedError(
                f"The ONNX graph and the fitted pipeline do not give the same kind of `{name}`. "
                "Choose another learner, and report this as a fault."
            )
        if served is not None:
            differences.append((f"gives a `{name}` that differs from the fitted pipeline's", served - fitted))
    return differences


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
