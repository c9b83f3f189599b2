"""The bare servers that serve.py times ours against. Each function makes an app for uvicorn.

They give the probability and the contributions. They check no range, give no evidence and write no log.
"""

import os
import pickle
from pathlib import Path

import numpy as np
import shap
from fastapi import FastAPI, Request, Response
from sklearn.linear_model import LogisticRegression

from bench.peer_work import INPUTS


def one_thread():
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    return settings


class Explained:
    def __init__(self, file):
        fitted = pickle.loads(file.read_bytes())
        self.slope, self.intercept = fitted["calibration"]
        if "weights" in fitted:
            self.estimator = LogisticRegression()
            self.estimator.classes_ = np.array([0, 1])
            self.estimator.coef_, self.estimator.intercept_ = (
                fitted["weights"][None],
                np.array([fitted["intercept"]]),
            )
            masker = shap.maskers.Independent(fitted["background"], max_samples=len(fitted["background"]))
            self.explain = shap.LinearExplainer(self.estimator, masker).shap_values
        else:
            self.estimator = fitted["estimator"]
            explainer = shap.TreeExplainer(self.estimator)  # path-dependent, its fastest mode
            self.explain = lambda values: explainer.shap_values(values, check_additivity=False)
        self.score = getattr(self.estimator, "decision_function", self.estimator.predict)

    def use_onnxruntime(self):
        import onnxruntime
        from skl2onnx import to_onnx

        options = {"raw_scores": True, "zipmap": False} if hasattr(self.estimator, "classes_") else None
        graph = to_onnx(self.estimator, np.zeros((1, len(INPUTS)), np.float32), options=options)
        session = onnxruntime.InferenceSession(graph.SerializeToString(), one_thread())
        output = [session.get_outputs()[-1].name]
        self.score = lambda values: session.run(output, {"X": values.astype(np.float32)})[0][:, -1]
        return self

    def results(self, records):
        values = np.array([[record[name] for name in INPUTS] for record in records])
        probabilities = 1 / (1 + np.exp(-self.slope * self.score(values) - self.intercept))
        return [
            {"probability": probability, "contributions": dict(zip(INPUTS, parts, strict=True))}
            for probability, parts in zip(probabilities.tolist(), self.explain(values).tolist(), strict=True)
        ]


def models():
    return {file.stem: Explained(file) for file in Path(os.environ["PEER_MODELS"]).glob("*.pickle")}


def usual():
    from pydantic import BaseModel, create_model

    app, loaded = FastAPI(), models()
    inputs_type = create_model("Inputs", **dict.fromkeys(INPUTS, (float, ...)))

    class Record(BaseModel):
        inputs: inputs_type

    class Result(BaseModel):
        probability: float
        contributions: dict[str, float]

    # FastAPI's manual advises a plain function for blocking code.
    @app.post("/v1/models/{name}/score")
    def score(name: str, record: Record) -> Result:
        return loaded[name].results([vars(record.inputs)])[0]

    return app


def tuned():
    import orjson

    app, loaded = FastAPI(), {name: model.use_onnxruntime() for name, model in models().items()}

    @app.post("/v1/models/{name}/score")
    async def score(name: str, request: Request):
        (result,) = loaded[name].results([orjson.loads(await request.body())["inputs"]])
        return Response(orjson.dumps(result), media_type="application/json")

    @app.post("/v1/models/{name}/batch")
    async def batch(name: str, request: Request):
        records = [record["inputs"] for record in orjson.loads(await request.body())["records"]]
        return Response(
            orjson.dumps({"results": loaded[name].results(records)}), media_type="application/json"
        )

    return app


def kserve():
    """KServe's own app, without its launcher, which listens on every address."""
    import logging

    from kserve import Model, ModelRepository, model_server
    from kserve.protocol.dataplane import DataPlane
    from kserve.protocol.model_repository_extension import ModelRepositoryExtension
    from kserve.protocol.rest.server import RESTServer

    class Served(Model):
        def __init__(self, name, explained):
            super().__init__(name)
            self.explained, self.ready, self.enable_latency_logging = explained, True, False

        async def predict(self, payload, headers=None, response_headers=None):
            return self.explained.results([payload["inputs"]])[0]

    for logger in ("kserve", "kserve.trace"):
        logging.getLogger(logger).setLevel(logging.WARNING)
    repository = ModelRepository()
    for name, explained in models().items():
        repository.update(Served(name, explained))
    RESTServer("", DataPlane(repository), ModelRepositoryExtension(repository), 0).create_application()
    return model_server.app
