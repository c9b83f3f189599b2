"""A small layer over `onnx.helper` for composing graphs out of operators and converted estimators."""

from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from dementia_risk.model.graph import MOST_ROWS_PER_RUN
from dementia_risk.model.manifest import Explanation

OPSETS = {"": 21, "ai.onnx.ml": 3}
IR_VERSION = 10
# Where a scorer has a second score, for death, these tensors take it to the head.
DEATH_TENSORS = ("death_score", "death_score_contributions", "death_baseline_score")


class GraphBuilder:
    """A tensor is its name. Any other operand becomes a constant: floats are float64, whole numbers int64."""

    def __init__(self, prefix: str = "scorer") -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        # Lowered by a scorer that evaluates many coalitions per patient, to bound a batch's memory.
        self.rows_per_run = MOST_ROWS_PER_RUN
        self._prefix = prefix
        self._count = 0

    def op(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Add an ONNX operator, and give the name of its output."""
        return self.op_with_outputs(1, operator, *operands, **attributes)[0]

    def op_with_outputs(self, count: int, operator: str, *operands: Any, **attributes: Any) -> list[str]:
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        outputs = [self.new_name(operator) for _ in range(count)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def constant(self, value: Any) -> str:
        name = self.new_name("constant")
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def to_float64(self, tensor: str) -> str:
        return self.op("Cast", tensor, to=onnx.TensorProto.DOUBLE)

    def name_as(self, name: str, tensor: str) -> None:
        self.nodes.append(helper.make_node("Identity", [tensor], [name]))

    def new_name(self, hint: str) -> str:
        self._count += 1
        return f"{self._prefix}/{hint}_{self._count}"


class Explained(NamedTuple):
    """A scorer inside a graph. For each row, `score` is `baseline_score` plus the sum of `contributions`."""

    score: str  # float64 [rows]
    contributions: str  # float64 [rows, inputs]
    baseline_score: float
    explanation: Explanation = Explanation()
    # Whether the graph's constants hold rows of the cohort, which the recipe must then allow.
    embeds_training_rows: bool = False
    # The score of death without the outcome, where the scorer has one.
    death: "Explained | None" = None
