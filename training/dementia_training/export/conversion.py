"""Embeds a fitted scikit-learn estimator whole in a graph, converted by skl2onnx.

Only bare estimators are converted: skl2onnx is silently wrong for calibrators and for a scaler before trees.
"""

from typing import Any

from onnx import TensorProto, compose
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier

from dementia_training.graph_builder import OPSETS, GraphBuilder


def embed_regressor(graph: GraphBuilder, estimator: BaseEstimator, columns: str) -> str:
    """Add its predictions, as [rows, 1], for the float64 tensor `columns` of [rows, features]."""
    (predictions,) = _embed(graph, estimator, columns, DoubleTensorType)
    return predictions


def embed_boosting(graph: GraphBuilder, estimator: HistGradientBoostingClassifier, whole_numbers: str) -> str:
    """Add its log-odds, as float64 [rows], for a tensor of [rows, features].

    The converted trees compare in float32, which is exact for whole numbers but not for measurements.
    """
    columns = graph.op("Cast", whole_numbers, to=TensorProto.FLOAT)
    _, by_class = _embed(graph, estimator, columns, FloatTensorType, raw_scores=True, zipmap=False)
    return graph.to_float64(graph.op("Gather", by_class, 1, axis=1))


def _embed(
    graph: GraphBuilder, estimator: BaseEstimator, columns: str, tensor_type: type, **options: Any
) -> list[str]:
    inputs = [("columns", tensor_type([None, estimator.n_features_in_]))]
    model = convert_sklearn(estimator, "", inputs, target_opset=OPSETS, options=options)
    converted = compose.add_prefix_graph(model.graph, graph.new_name("converted") + "/")
    graph.name_as(converted.input[0].name, columns)
    graph.nodes += converted.node
    graph.constants += converted.initializer
    return [output.name for output in converted.output]
