"""The HTTP side of charts, on the public samples."""

import gzip
import json
from collections import Counter, defaultdict
from unittest.mock import ANY

import pytest

from dementia_risk.web.routes import cds_hooks
from tests.web.fhir_server import fhir_server
from tests.web.patients import ASSESS, HOOK, THIN, bundle, chart, hook_call, observation
from tests.web.strict import assert_fhir


@pytest.fixture(scope="module")
def fhir(shared):
    return shared / "data" / "fhir"


def by_model(answer):
    assert answer.status_code == 200, answer.text
    return {result["model"]["id"]: result for result in answer.json["results"]}


def assert_number_or_reason(results):
    for result in results.values():
        assert ("probability" in result) == (result["status"] == "scored") != bool(result.get("errors"))


def test_flat_inputs_get_one_result_from_each_model(client, models):
    results = by_model(client.post("/v1/assess", json={"inputs": THIN | {"mmse": 28}}))
    assert list(results) == list(models)
    for_display = {"figure": "2 in 100", "findings": ANY}
    assert results["thin"] == models["thin"].score(THIN | {"mmse": 28}) | for_display
    assert results["paquid-5y"]["status"] == "insufficient_data"
    assert list(by_model(client.post("/v1/assess?model=paquid-5y,caide", json={"inputs": THIN}))) == [
        "paquid-5y",
        "caide",
    ]


@pytest.mark.parametrize("narrative", ["short", "long" * 100_000], ids=len)
def test_inputs_add_to_a_chart_and_win_over_it(client, narrative):
    body = {
        "bundle": bundle(chart(observation("72106-8", 29, "{score}")), text=narrative),
        "inputs": {"mmse": 22, "dsst_90s": 20},
    }
    answer = client.post("/v1/assess?complete=true", json=body)
    used = {part["input"]: part["value"] for part in by_model(answer)["paquid-5y"]["contributions"]}
    assert used == {"mmse": 22, "dsst_90s": 20, "age": 78, "sex": "female"}
    fallen, low = answer.json["advice"]
    assert ("MMSE has fallen from 29" in fallen, "MMSE is under 24" in low) == (True, True)
    repeated = json.dumps(body).replace('"mmse": 22', '"mmse": 22, "mmse": 28')
    assert "more than once" in client.post("/v1/assess", data=repeated).json["detail"]


def test_a_bundle_with_only_a_patient_gets_only_the_average_and_says_what_is_unknown(client):
    answer = client.post("/v1/assess", json=bundle(chart()[:1]))
    assert [name for name, result in by_model(answer).items() if result["status"] == "scored"] == ["age-sex"]
    assert "dementia_unanswered" in [found["code"] for found in answer.json["summary"]["findings"]]


@pytest.mark.parametrize(
    ("query", "body", "status"),
    [
        ("", b"<Bundle/>", 400),
        ("", {"resourceType": "Bundle"}, 422),
        ("", bundle(chart() + chart(patient_id="p2")), 422),
        ("?as_of=yesterday", bundle(chart()), 422),
        ("?asof=2020-01-01", bundle(chart()), 422),
        ("?complete=perhaps", bundle(chart()), 422),
        ("?model=thn", bundle(chart()), 404),
    ],
)
def test_a_refusal_is_an_operation_outcome_under_fhir_and_a_problem_elsewhere(client, query, body, status):
    data = body if isinstance(body, bytes) else json.dumps(body)
    answer = client.post(ASSESS + query, data=data)
    assert (answer.status_code, answer.mimetype) == (status, "application/fhir+json")
    assert answer.json["resourceType"] == "OperationOutcome"
    assert_fhir(answer.json)
    assert client.post("/v1/assess" + query, data=data).json["status"] == status


def test_the_operation_takes_the_parameters_that_it_declares(client):
    def post(*parameters):
        return client.post(ASSESS, json={"resourceType": "Parameters", "parameter": parameters})

    given = {"name": "chart", "resource": bundle(chart())}
    answer = post(given, {"name": "complete", "valueBoolean": True}, {"name": "model", "valueString": "thin"})
    plain = client.post(ASSESS + "?complete=true&model=thin", json=bundle(chart()))
    [ours], [theirs] = answer.json["entry"], plain.json["entry"]
    assert ours["resource"]["prediction"] == theirs["resource"]["prediction"]
    for faulty in ([], [given, given], [given, {"name": "asof"}], [given, {"name": "as_of"}], [{"name": 1}]):
        assert post(*faulty).status_code == 422


def test_the_capability_statement_names_the_operation_that_is_defined(client):
    statement = client.get("/fhir/metadata").json
    definition = client.get("/fhir/OperationDefinition/assess").json
    assert_fhir(statement)
    assert_fhir(definition)
    assert statement["rest"][0]["resource"][0]["operation"] == [
        {"name": "assess", "definition": definition["url"]}
    ]


def test_synthea_patients_get_one_number_from_every_route(client_with, fhir, monkeypatch, models):
    monkeypatch.setenv("DEMENTIA_RISK_AS_OF", "2021-04-01")
    client = client_with()
    scored = set()
    for path in sorted((fhir / "synthea-fhir-r4").glob("*.json.gz")):
        body = gzip.decompress(path.read_bytes())
        results = by_model(client.post("/v1/assess?complete=true", data=body))
        assert_number_or_reason(results)
        as_fhir = client.post(f"{ASSESS}?complete=true", data=body).json
        assert_fhir(as_fhir)
        thin = results["thin"]
        resources = [entry["resource"] for entry in json.loads(body)["entry"]]
        if thin["status"] != "scored":
            assert thin["status"] == "ineligible"
            assert client.post(HOOK, json=hook_call(resources)).json == {"cards": []}
            continue
        scored.add(path.name.split("_")[0])
        flat = {part["input"]: part["value"] for part in thin["contributions"]}
        assert (
            client.post("/v1/models/thin/score", json={"inputs": flat}).json["probability"]
            == thin["probability"]
        )
        (prediction,) = as_fhir["entry"][list(models).index("thin")]["resource"]["prediction"]
        assert prediction["probabilityDecimal"] == pytest.approx(100 * thin["probability"])
        assert hook_risk(client_with, resources, monkeypatch) == thin["probability"]
    # From index.csv: alive, aged 60 to 79 on that day, and without Alzheimer's.
    assert scored == {"Alden", "Sharmaine", "Tamatha"}


def hook_risk(client_with, resources, monkeypatch):
    """THIN's risk as the hook works it out from a paged FHIR server, before a card rounds it."""
    seen = []
    with fhir_server(resources) as ehr, monkeypatch.context() as patch:
        ehr.page_size = 10
        patch.setattr(
            cds_hooks, "calls_for_card", lambda assessment, *_, **__: seen.extend(assessment.results)
        )
        client = client_with(fhir_servers=(ehr.url,), fetch_seconds=60)
        assert (
            client.post(HOOK, json=hook_call(resources, prefetch={}, fhirServer=ehr.url)).status_code == 200
        )
    return next(result["probability"] for result in seen if result["model"]["id"] == "thin")


def test_every_mimic_patient_gets_a_result_or_a_reason(client, fhir):
    resources = [
        json.loads(line)
        for path in (fhir / "mimic-iv-demo-fhir").glob("*.ndjson.gz")
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]
    drugs = {f"Medication/{each['id']}": each for each in resources if each["resourceType"] == "Medication"}
    charts = defaultdict(dict)
    for each in resources:
        if each["resourceType"] != "Medication":
            own = charts[each["subject"]["reference"] if "subject" in each else f"Patient/{each['id']}"]
            own[each["resourceType"], each["id"]] = each
            if reference := each.get("medicationReference", {}).get("reference"):
                own[reference] = drugs[reference]
    assert len(charts) == 100
    with_dementia = 0
    for own in charts.values():
        results = by_model(client.post("/v1/assess?as_of=last", data=json.dumps(bundle(own.values()))))
        assert_number_or_reason(results)
        # The sample has no BMI and no cognitive test.
        statuses = {result["status"] for name, result in results.items() if name != "age-sex"}
        assert statuses <= {"ineligible", "insufficient_data"}
        conditions = json.dumps(
            [each["code"] for each in own.values() if each["resourceType"] == "Condition"]
        )
        if "dementia" in conditions.lower():
            with_dementia += 1
            assert results["thin"]["errors"][0]["input"] in ("dementia", "deceased")
    assert with_dementia == 7  # as its source note says


def test_every_hl7_example_gets_a_reason(client, fhir):
    statuses = Counter()
    for path in (fhir / "hl7-r4-examples").glob("*.json"):
        example = json.loads(path.read_bytes())
        for body in (example, bundle([example])):
            answer = client.post(ASSESS, json=body)
            assert_fhir(answer.json)
            assert "RiskAssessment" not in {
                entry["resource"]["resourceType"] for entry in answer.json.get("entry", ())
            }
            statuses[answer.status_code] += 1
    assert statuses.keys() == {200, 422}


@pytest.mark.parametrize(
    ("name", "status"),
    [("no-dementia", 200), ("has-alzheimers", 200), ("no-prefetch", 412), ("truncated-search", 412)],
)
def test_the_sandboxs_requests(client, fhir, name, status, monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_AS_OF", "2021-04-01")
    body = gzip.decompress((fhir / "cds-hooks" / "sandbox-requests" / f"{name}.json.gz").read_bytes())
    answer = client.post(HOOK, data=body)
    assert answer.status_code == status
    if name == "truncated-search":
        assert "10 of 95" in answer.text
    if status == 200:
        assert answer.json == {"cards": []}  # one has Alzheimer's, and the other's risk is low


@pytest.mark.parametrize(("name", "status"), [("request-1", 412), ("request-2", 400)])
def test_the_specifications_requests(client, fhir, name, status):
    body = (fhir / "cds-hooks" / "spec-2.0.1-examples" / f"{name}.json").read_bytes()
    assert client.post(HOOK, data=body).status_code == status
