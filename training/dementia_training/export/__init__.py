"""From a fitted model to an ONNX graph and a model folder."""
