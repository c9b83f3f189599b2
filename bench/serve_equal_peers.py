"""Hand-tuned servers that do our work: the same checks, metrics, log line and answer.

One explains with shap, as the bare peers do. The other runs our own graph, and so shows what the rest of our
server costs. Each function makes an app for uvicorn.
"""

import math
import os
import random
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import onnxruntime
import orjson
import prometheus_client
from fastapi import FastAPI, Request, Response

from bench.peer_work import INPUTS, SIMULATED, Rules, on_probability_scale
from bench.serve_peers import Explained, one_thread

BANDS = ("low", "raised", "high")
KNOWN = frozenset(INPUTS)
MOST_BYTES = 64 * 2**20
REQUESTS = prometheus_client.Counter("requests", "", ["route", "status"])
DURATION = prometheus_client.Histogram("duration", "", ["route"])
RESULTS = prometheus_client.Counter("results", "", ["model", "status"])


def by_shap(folder):
    explained = Explained(folder.with_suffix(".pickle")).use_onnxruntime()

    def numbers(values):
        scores, parts = explained.score(values), explained.explain(values)
        baseline = scores[0] - parts[0].sum()
        risks, shares = on_probability_scale(parts, baseline, (explained.slope, explained.intercept))
        return scores, parts, risks, shares

    return numbers


def by_our_graph(folder):
    session = onnxruntime.InferenceSession(folder / "model.onnx", one_thread())
    outputs = ["score", "score_contributions", "probability", "probability_contributions"]
    return lambda values: session.run(outputs, {"inputs": values})


class Scorer:
    def __init__(self, folder, explainer):
        self.rules, self.numbers = Rules(folder), explainer(folder)
        self.manifest = manifest = self.rules.manifest
        self.shared = {
            "model": {"id": manifest["id"], "version": manifest["version"]},
            "question": manifest["question"],
            "outcome": manifest["outcome"]["description"],
            "horizon_years": manifest["outcome"]["horizon_years"],
            "validation": manifest["validation"]["summary"],
            "advice": [],
        }
        self.scored = self.shared | {
            "status": "scored",
            "missing": [],
            "population_risk": manifest["population_risk"],
            "baseline": {
                "probability": manifest["baseline"]["value"],
                "score": manifest["baseline"]["score"],
            },
        }

    def results(self, records):
        values = np.array([as_numbers(record["inputs"]) for record in records], float)
        refusals = self.rules.refusals(values)
        sound = np.delete(values, list(refusals), axis=0) if refusals else values
        results = list(self._scored(sound)) if len(sound) else []
        for row, (status, errors) in refusals.items():
            errors = [{"input": name, "message": message} for name, message in errors]
            results.insert(row, self.shared | {"status": status, "errors": errors, "warnings": [SIMULATED]})
        for status, count in Counter(result["status"] for result in results).items():
            RESULTS.labels(self.manifest["id"], status).inc(count)
        return results

    def _scored(self, values):
        scores, parts, risks, shares = self.numbers(values)
        warnings, positions = self.rules.warnings(values, risks)
        order = (-abs(parts)).argsort(axis=1, kind="stable")
        columns = [risks, scores, self.rules.levels(risks), positions, *self.rules.evidence(risks)]
        rows = zip(*(each.tolist() for each in [*columns, order, values, parts, shares]), strict=True)
        for risk, score, level, position, observed, low, high, ranked, given, own, share in rows:
            yield {
                **self.scored,
                "warnings": warnings[position],
                "probability": risk,
                "band": BANDS[level],
                "calibration": {"observed": observed, "low": low, "high": high},
                "score": score,
                "contributions": [
                    {"input": INPUTS[at], "value": given[at], "score": own[at], "probability": share[at]}
                    for at in ranked
                ],
            }


def as_numbers(inputs):
    """A record with an unknown name is unreadable as a whole."""
    if not inputs.keys() <= KNOWN:
        return [math.inf] * len(INPUTS)
    return [
        value if type(value) in (float, int) else math.nan if value is None else math.inf
        for value in map(inputs.get, INPUTS)
    ]


def app_with(explainer):
    folders = [file.with_suffix("") for file in Path(os.environ["PEER_MODELS"]).glob("*.pickle")]
    app, scorers = FastAPI(), {folder.name: Scorer(folder, explainer) for folder in folders}

    @app.post("/v1/models/{name}/{action}")
    async def answer(name: str, action: str, request: Request):
        started, scorer = time.perf_counter(), scorers[name]
        if int(request.headers["content-length"]) > MOST_BYTES:
            return Response(status_code=413)
        document = orjson.loads(await request.body())
        if action == "batch":
            document, status = {"results": scorer.results(document["records"])}, 200
        else:
            (document,) = scorer.results([document])
            status = 200 if document["status"] == "scored" else 422
        body, request_id = orjson.dumps(document), random.randbytes(16).hex()
        route, seconds = f"/v1/models/<model_id>/{action}", time.perf_counter() - started
        REQUESTS.labels(route, status).inc()
        DURATION.labels(route).observe(seconds)
        line = {"time": datetime.now(UTC), "event": "request", "request_id": request_id, "caller": None}
        line |= {"method": "POST", "route": route, "status": status}
        line |= {"models": {name: scorer.manifest["version"]}, "duration_ms": round(1000 * seconds, 2)}
        os.write(1, orjson.dumps(line) + b"\n")
        headers = {"X-Request-Id": request_id, "Cache-Control": "no-store"}
        return Response(body, status, headers, "application/json")

    return app


def with_shap():
    return app_with(by_shap)


def with_our_graph():
    return app_with(by_our_graph)
