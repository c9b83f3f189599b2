"""Joins a scorer and a head into one ONNX model."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper

from dementia_risk.model.graph import (
    HEAD_OUTPUTS,
    INPUT,
    INPUT_NAMES_KEY,
    OPTIONAL_OUTPUTS,
    ROWS_PER_RUN_KEY,
    SCORER_OUTPUTS,
)
from dementia_risk.model.manifest import Baseline
from dementia_training.export.hazards_head import HazardsHead
from dementia_training.export.heads import BuildsAnswer, Head
from dementia_training.graph_builder import DEATH_TENSORS, IR_VERSION, OPSETS, Explained, GraphBuilder

_HEAD = "head"


def assemble(
    scorer: GraphBuilder,
    explained: Explained,
    head: BuildsAnswer,
    input_names: Sequence[str],
    *,
    more_inputs: Sequence[onnx.ValueInfoProto] = (),
    metadata: Mapping[str, str] = {},
) -> bytes:
    """`scorer` holds the nodes that lead from the tensor `INPUT`, and any `more_inputs`, to `explained`.

    Each of `curve`, `death` and `average` is an output if the scorer or the head gives a tensor that name.
    """
    scorer.name_as(SCORER_OUTPUTS[0], explained.score)
    scorer.name_as(SCORER_OUTPUTS[1], explained.contributions)
    if death := explained.death:
        tensors = (death.score, death.contributions, scorer.constant(death.baseline_score))
        for name, tensor in zip(DEATH_TENSORS, tensors, strict=True):
            scorer.name_as(name, tensor)
    graph = helper.make_graph(
        scorer.nodes,
        "dementia-risk",
        [
            helper.make_tensor_value_info(INPUT, TensorProto.DOUBLE, ["patients", len(input_names)]),
            *more_inputs,
        ],
        [_output(name) for name in SCORER_OUTPUTS],
        scorer.constants,
    )
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    model = helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="dementia-risk"
    )
    helper.set_model_props(
        model,
        {
            INPUT_NAMES_KEY: json.dumps(list(input_names)),
            ROWS_PER_RUN_KEY: str(scorer.rows_per_run),
            **metadata,
        },
    )
    return _with_head(model, head, explained.baseline_score)


def baseline_of(explained: Explained, head: Head | HazardsHead, description: str) -> Baseline:
    """The score and the answer from which contributions are measured."""
    if explained.death:
        value = head(np.array([[explained.baseline_score, explained.death.baseline_score]])).item()
    else:
        value = head(np.array([explained.baseline_score])).item()
    return Baseline(description=description, score=explained.baseline_score, value=value)


def swap_head(serialized: bytes, head: Head, baseline_score: float) -> bytes:
    """The same graph under another head."""
    model = onnx.load_from_string(serialized)
    graph = model.graph
    head_outputs = {output.name for output in graph.output} - set(SCORER_OUTPUTS)

    def is_scorers(name: str) -> bool:
        return not name.startswith(f"{_HEAD}/") and name not in head_outputs

    for part, kept in (
        (graph.node, [node for node in graph.node if is_scorers(node.output[0])]),
        (graph.initializer, [constant for constant in graph.initializer if is_scorers(constant.name)]),
        (graph.output, [output for output in graph.output if is_scorers(output.name)]),
    ):
        del part[:]
        part.extend(kept)
    return _with_head(model, head, baseline_score)


def _with_head(model: onnx.ModelProto, head: BuildsAnswer, baseline_score: float) -> bytes:
    builder = GraphBuilder(_HEAD)
    head.build(builder, baseline_score)
    model.graph.node.extend(builder.nodes)
    model.graph.initializer.extend(builder.constants)
    given = {name for node in model.graph.node for name in node.output}
    answers = (*HEAD_OUTPUTS["risk"], *HEAD_OUTPUTS["continuous"], *OPTIONAL_OUTPUTS)
    model.graph.output.extend(_output(name) for name in answers if name in given)
    onnx.checker.check_model(model)
    return model.SerializeToString(deterministic=True)


def _output(name: str) -> onnx.ValueInfoProto:
    has_columns = name.endswith(("contributions", "interval", "curve", "death"))
    shape = ["patients", None] if has_columns else ["patients"]
    return helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape)
