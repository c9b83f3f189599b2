"""Embeds a bare scikit-learn regressor in a graph, converted by skl2onnx.

Only bare estimators are converted: skl2onnx is silently wrong for calibrators and for a scaler before trees.
"""

from onnx import compose
from sklearn.base import BaseEstimator

from dementia_training.graph_builder import OPSETS, GraphBuilder


def embed_regressor(graph: GraphBuilder, estimator: BaseEstimator, columns: str, width: int) -> str:
    """Its predictions, as [rows, 1], for the float64 tensor `columns` of [rows, width]."""
    # Imported late because it takes a second, and most runs never need it.
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import DoubleTensorType

    model = convert_sklearn(
        estimator, "", [("columns", DoubleTensorType([None, width]))], target_opset=OPSETS
    )
    converted = compose.add_prefix_graph(model.graph, graph.new_name("converted") + "/")
    graph.name_as(converted.input[0].name, columns)
    graph.nodes += converted.node
    graph.constants += converted.initializer
    return converted.output[0].name
