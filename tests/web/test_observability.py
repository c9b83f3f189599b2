"""Logs and metrics: what they hold, and what they never do."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pytest

from dementia_risk.api import LoadedModel
from dementia_risk.model.catalog import open_models
from dementia_risk.model.model import Model
from dementia_risk.web import population
from dementia_risk.web.app import create_app
from dementia_risk.web.settings import Settings
from tests.web.fhir_server import fhir_server
from tests.web.patients import ASSESS, BATCH, HOOK, SCORE, THIN, bundle, chart, hook_call
from tests.web.server import environment, sample, serve, wait_for

MODELS = open_models()
NAME, BMI = "Zyxqmark", 27.4813957


def test_each_request_gets_one_log_line(client_with, capfd, models):
    client = client_with(api_keys=("first", "second"))
    own_id = str(uuid.uuid4())
    answer = client.post(
        SCORE, json={"inputs": THIN}, headers={"Authorization": "Bearer second", "X-Request-Id": own_id}
    )
    refusal = client.get("/v1/models")
    scored, refused = map(json.loads, capfd.readouterr().out.splitlines())
    assert scored["request_id"] == answer.headers["X-Request-Id"] == own_id
    assert (scored["caller"], scored["status"]) == ("key-2", 200)
    assert scored["models"] == {"thin": models["thin"].manifest.version}
    assert (refused["request_id"], refused["status"]) == (refusal.headers["X-Request-Id"], 401)


def test_a_fault_is_logged_by_place_and_never_by_message(client, capfd, monkeypatch):
    def fail(self, *_):
        raise ValueError(NAME)

    monkeypatch.setattr(Model, "predict", fail)
    answer = client.post(SCORE, json={"inputs": THIN})
    logged = capfd.readouterr()
    assert answer.status_code == 500
    assert NAME not in logged.out + logged.err + answer.text
    assert "test_observability.py" in json.loads(logged.out)["fault"]["at"][-1]


def test_marked_values_reach_no_log_and_no_metric():
    marked = chart(patient_id=NAME, bmi=BMI)
    record = {"id": NAME, "inputs": THIN | {"bmi": BMI}}
    bodies = [
        record,
        {"inputs": {NAME: BMI, "sex": NAME}},
        {"records": [record] * 30},
        bundle(marked),
        {"bundle": bundle(marked + chart()), "inputs": {"bmi": BMI}},
        hook_call(marked),
        hook_call(marked, hook=NAME),
        {"feedback": [{"card": NAME, "outcome": "overridden", "overrideReason": {"reason": {"code": NAME}}}]},
    ]
    table = (
        f"id,{','.join(THIN)},{NAME}\n" + f"{NAME},{','.join(map(str, record['inputs'].values()))},1\n" * 30
    )
    with fhir_server(marked) as ehr:
        ehr.interfere = lambda path: (200, {}, NAME.encode()) if "Condition" in path else None
        bodies.append(
            hook_call(marked, prefetch={}, fhirServer=ehr.url, fhirAuthorization={"access_token": NAME})
        )
        texts = [text for body in map(json.dumps, bodies) for text in (body, body[:-1])]
        with serve(env={"DEMENTIA_RISK_FHIR_SERVERS": ehr.url}) as server:
            client = server.client(headers={"X-Request-Id": NAME, "Authorization": f"Bearer {NAME}"})
            routes = [
                SCORE,
                BATCH,
                "/v1/assess",
                ASSESS,
                HOOK,
                f"{HOOK}/feedback",
                f"/v1/models/{NAME}/score",
                f"/{NAME}",
            ]
            answers = [
                client.post(route, content=text)
                for route in [*routes, f"{ASSESS}?as_of={NAME}"]
                for text in texts
            ]
            answers += [
                client.post(BATCH, content=text, headers={"Content-Type": "text/csv", "Accept": accept})
                for text in (table, table + f'"{NAME}', f"PK\3\4{NAME}", f"PAR1{NAME}", f"{NAME}\n{BMI}")
                for accept in ("text/csv", "application/json")
            ]
            assert {answer.status_code for answer in answers} == {200, 400, 404, 412, 422}
            wait_for(lambda: len(server.events("request")) == len(answers))
            assert client.request(NAME.upper(), "/").status_code == 400
            published = (client.get("/metrics").text + server.output).lower()
    assert NAME.lower() not in published
    assert str(BMI)[:7] not in published


@pytest.fixture
def fresh_client():
    return create_app(open_models(), Settings()).test_client()


def bins(client, name):
    text = client.get("/metrics").text
    model = MODELS["paquid-5y"]
    (binning,) = (each for each in population.binnings(model.manifest) if each.name == name)
    labels = {"model": "paquid-5y", "input": name}
    assert sample(text, "training_share", **labels) == pytest.approx(1, abs=1e-3)
    counts = [sample(text, "population_total", bin=label, **labels) for label in binning.labels]
    return np.array(counts), [-np.inf, *binning.histogram.edges, np.inf]


def test_the_population_is_released_only_in_groups_of_twenty(fresh_client):
    before, _ = bins(fresh_client, "mmse")
    released = []
    for step in (1, 18, 1, 1, 18, 1):
        for age in [70, 40] * step:  # the younger is refused, and does not count
            fresh_client.post(
                "/v1/models/paquid-5y/score", json={"inputs": {"age": age, "mmse": 28, "dsst_90s": 30}}
            )
        released.append((bins(fresh_client, "mmse")[0] - before).sum())
    assert released == [0, 0, 20, 20, 20, 40]


@pytest.mark.parametrize("form", ["json", "text/csv", "application/json"])
def test_the_bins_hold_what_numpy_counts(fresh_client, form):
    random = np.random.default_rng(1)
    rows = [
        {"age": 70, "mmse": m, "dsst_90s": d}
        for m, d in random.integers([10, 5], [31, 60], (300, 2)).tolist()
    ]
    scored = [
        (row, result) for row in rows if "score" in (result := LoadedModel(MODELS["paquid-5y"]).score(row))
    ]
    values = {
        "mmse": [row["mmse"] for row, _ in scored],
        population.RISK: [result["probability"] for _, result in scored],
    }
    before = {name: bins(fresh_client, name)[0] for name in values}
    table = "age,mmse,dsst_90s\n" + "\n".join(",".join(map(str, row.values())) for row in rows)
    upload = {"data": table, "content_type": "text/csv", "headers": {"Accept": form}}
    body = {"json": {"records": [{"inputs": row} for row in rows]}} if form == "json" else upload
    fresh_client.post("/v1/models/paquid-5y/batch", **body).get_data()
    for name, column in values.items():
        counts, edges = bins(fresh_client, name)
        assert (counts - before[name]).tolist() == [*np.histogram(column, edges)[0], 0]


def test_a_gap_counts_as_missing_and_a_record_refused_for_its_wrapping_is_not_counted(fresh_client):
    def counted():
        text = fresh_client.get("/metrics").text
        labels = {"model": "nhanes-screen", "input": optional.name}
        return [sample(text, "population_total", **labels, **more) for more in ({"bin": "missing"}, {})]

    rules = MODELS["nhanes-screen"].manifest.predictors
    optional = next(rule for rule in rules if rule.optional)
    inputs = {
        rule.name: rule.values[0] if rule.values else (rule.supported or rule.valid or [False])[0]
        for rule in rules
        if rule is not optional
    }
    before = counted()
    records = [{"inputs": inputs}, {"inputs": inputs, "id": 1.5}, {"inputs": inputs, "name": "x"}]
    for record in records * 10:
        fresh_client.post("/v1/models/nhanes-screen/score", json=record)
    answer = fresh_client.post("/v1/models/nhanes-screen/batch", json={"records": records * 10})
    assert [result["status"] for result in answer.json["results"]] == ["scored", "invalid", "invalid"] * 10
    assert np.subtract(counted(), before).tolist() == [20, 20]


def test_by_default_the_service_loads_nothing_heavy_and_calls_nobody():
    script = """
import sys
events = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and events.append(event))
import dementia_risk.web.server.processes
from dementia_risk.web.app import create_app
from tests.web.patients import *
client = create_app().test_client()
assert client.post(SCORE, json={"inputs": THIN}).status_code == 200
call = hook_call(chart(), prefetch={}, fhirServer=sys.argv[1])
assert client.post(HOOK, json=call).status_code == 412
assert not events, events
heavy = {"polars", "httpx", "jwt", "sklearn", "pandas", "dementia_training"} & sys.modules.keys()
assert not heavy, heavy
"""
    with fhir_server() as ehr:
        command = [sys.executable, "-c", script, ehr.url]
        run = subprocess.run(
            command, cwd=Path(__file__).parents[2], env=environment(), capture_output=True, text=True
        )
    assert run.returncode == 0, run.stderr
