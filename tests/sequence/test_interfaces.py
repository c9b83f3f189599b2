"""JSON, FHIR, CDS Hooks and OMOP files give one patient the same answer."""

import json
import pickle
import shutil
from unittest.mock import ANY

import httpx
import jsonschema_rs
import polars as pl
import pytest
import yaml

import dementia_risk
from dementia_risk.api import LoadedModel
from dementia_risk.model.catalog import open_model
from dementia_risk.web.app import create_app
from dementia_risk.web.settings import Settings
from dementia_training.sequence import simulated
from dementia_training.sequence.simulated import FIRST, SECOND
from dementia_training.sequence.vocabulary import FHIR_SYSTEMS
from tests.batch.support import read_scored, score
from tests.sequence.support import AS_OF, SIMULATED_CAUTION, event, patient, timeline_of
from tests.web.patients import HOOK, bundle, hook_call
from tests.web.server import serve
from tests.web.strict import assert_card, assert_fhir

SCORE, ASSESS = "/v1/models/record/score", f"/v1/assess?as_of={AS_OF}"
SUBJECT = {"subject": {"reference": "Patient/p"}}
RESOURCES = {
    "condition": ("Condition", "code", "recordedDate"),
    "measurement": ("Observation", "code", "effectiveDateTime"),
    "drug": ("MedicationRequest", "medicationCodeableConcept", "authoredOn"),
    "procedure": ("Procedure", "code", "performedDateTime"),
}
INPUTS = patient(FIRST, SECOND)
INPUTS["events"].append(event(simulated.PROCEDURES, "2017-03-12", "procedure"))


@pytest.fixture
def client(model, tmp_path):
    models = {"thin": dementia_risk.load("thin"), "record": model}
    return create_app(models, Settings(card_models=("record",)), tmp_path).test_client()


@pytest.fixture(scope="module")
def coded(tables):
    """A concept as FHIR would code it."""
    concepts = {row["concept_id"]: row for row in tables["concept"].iter_rows(named=True)}

    def coded(concept_id):
        row = concepts[concept_id]
        return {"coding": [{"system": FHIR_SYSTEMS[row["vocabulary_id"]], "code": row["concept_code"]}]}

    return coded


@pytest.fixture
def chart(coded):
    resources = [{"resourceType": "Patient", "id": "p", "gender": "female", "birthDate": "1942-06-01"}]
    for number, each in enumerate(INPUTS["events"]):
        kind, code, date = RESOURCES[each["domain"]]
        own = {"resourceType": kind, "id": f"r{number}", code: coded(each["concept_id"]), date: each["date"]}
        resources.append(own | SUBJECT)
    return resources


def assessed(client, resources, query=""):
    answer = client.post(f"{ASSESS}&model=record{query}", json=bundle(resources))
    assert answer.status_code == 200, answer.text
    return answer.json["results"][0]


def of_kind(resources, kind):
    return [each for each in resources if each["resourceType"] == kind]


def test_json_routes_give_the_librarys_result_and_fit_their_description(client, model):
    expected = model.score(INPUTS)
    assert client.post(SCORE, json={"inputs": INPUTS}).json == expected
    batch = client.post(
        "/v1/models/record/batch", json={"records": [{"inputs": {}}, {"inputs": INPUTS}]}
    ).json
    assert [batch["results"][0]["status"], batch["results"][1]] == ["insufficient_data", expected]
    undated = {name: value for name, value in INPUTS.items() if name != "as_of"}
    thin, own = client.post(ASSESS, json={"inputs": undated}).json["results"]
    assert (thin["status"], own) == ("insufficient_data", expected | {"figure": ANY, "findings": ANY})
    assert client.post(ASSESS, json={"inputs": INPUTS}).json["errors"][0]["input"] == "as_of"

    document = yaml.safe_load(client.get("/openapi.yaml").text)
    for name, value in (
        ("Inputs-record", INPUTS),
        ("RecordResult", expected),
        ("Manifest", client.get("/v1/models/record").json),
    ):
        jsonschema_rs.validate(document | {"$ref": f"#/components/schemas/{name}"}, value)
    assert 'model="record"' in client.get("/metrics").text


def test_an_event_that_gives_a_key_twice_and_a_file_of_inputs_are_refused(client):
    body = json.dumps({"inputs": INPUTS}).replace(
        '"date": "2017-03-12"', '"date": "2017-03-12", "date": "2016-03-12"'
    )
    assert "more than once" in client.post(SCORE, data=body, content_type="application/json").json["detail"]
    answer = client.post("/v1/models/record/batch", data="age,sex\n70,male\n", content_type="text/csv")
    assert (answer.status_code, "coded events" in answer.json["detail"]) == (422, True)


def test_fhir_passes_through_the_code_map(client, model, chart, coded):
    expected = model.score(INPUTS)["contributions"]
    assert assessed(client, chart)["contributions"] == expected

    # The same, as another EHR would write it.
    (first,) = (each for each in chart if each.get("code") == coded(FIRST))
    codings = [
        ("urn:local", "77"),
        ("urn:oid:2.16.840.1.113883.6.90", simulated.ICD_CODE_OF_FIRST.replace(".", "")),
    ]
    first["code"] = {"coding": [{"system": system, "code": code} for system, code in codings]}
    first["encounter"] = {"reference": "Encounter/e"}
    chart.append(
        {"resourceType": "Encounter", "id": "e", "period": {"start": first.pop("recordedDate")}} | SUBJECT
    )
    (order,) = of_kind(chart, "MedicationRequest")
    chart.append({"resourceType": "Medication", "id": "m", "code": order.pop("medicationCodeableConcept")})
    order["medicationReference"] = {"reference": "Medication/m"}
    never = {"resourceType": "Condition", "code": coded(FIRST), "recordedDate": "2017-12-01"} | SUBJECT
    chart += [
        never | {"verificationStatus": {"coding": [{"code": status}]}}
        for status in ("refuted", "differential")
    ]
    chart.append(
        never | {"resourceType": "Procedure", "status": "not-done", "performedDateTime": "2017-12-01"}
    )
    chart.append(never | {"recordedDate": "2018-01-01"})
    assert assessed(client, chart)["contributions"] == expected


def test_a_chart_that_may_lack_a_domain_or_has_foreign_codes_gets_no_number(client, chart):
    (procedure,) = of_kind(chart, "Procedure")
    without = [each for each in chart if each is not procedure]
    assert "no Procedure" in assessed(client, without)["errors"][0]["message"]
    assert assessed(client, without, "&complete=true")["status"] == "scored"
    cut_short = [*without, bundle([procedure], "searchset", total=2)]
    assert "stopped short" in assessed(client, cut_short, "&complete=true")["errors"][0]["message"]
    for condition in of_kind(chart, "Condition"):
        condition["code"]["coding"][0]["system"] = "urn:local"
    assert "Under 50%" in assessed(client, chart)["errors"][0]["message"]


def test_a_risk_assessment_names_and_dates_the_codes(client, chart):
    answer = client.post(f"/fhir/RiskAssessment/$assess?as_of={AS_OF}&model=record", json=bundle(chart)).json
    assert_fhir(answer)
    for words in ("Simulated first condition", "2017-05-10", "Leave one out", SIMULATED_CAUTION):
        assert words in json.dumps(answer["entry"][0]["resource"])


def test_the_hook_asks_for_the_whole_record_and_needs_it(client, chart, monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_AS_OF", AS_OF)
    asked = client.get("/cds-services").json["services"][0]["prefetch"]
    assert asked["procedures"].startswith("Procedure?")
    call = hook_call(chart)
    assert client.post(HOOK, json=call).status_code == 412
    call["prefetch"]["measurements"] = call["prefetch"]["observations"]
    assert client.post(HOOK, json=call).json["cards"] == []
    call["prefetch"]["procedures"] = bundle(of_kind(chart, "Procedure"), "searchset")
    (card,) = client.post(HOOK, json=call).json["cards"]
    assert_card(card)
    assert "Simulated first condition (last on 2017-05-10) adds" in card["detail"].replace("\\", "")


def test_fhir_files_are_scored_like_a_posted_chart(model, chart, tmp_path):
    (tmp_path / "chart.json").write_text(json.dumps(bundle(chart)))
    (tmp_path / "export.ndjson").write_text("\n".join(map(json.dumps, chart)))
    for source in ("chart.json", "export.ndjson"):
        score(model.folder, tmp_path / source, "-o", tmp_path / "out.csv", "--as-of", AS_OF)
        assert read_scored(tmp_path / "out.csv")["probability"].item() == model.score(INPUTS)["probability"]


def test_omop_tables_in_batch_give_what_json_gives(model, tables, tmp_path):
    some = {
        name: rows.filter(pl.col("person_id") < 150) if "person_id" in rows else rows
        for name, rows in tables.items()
    }
    folder, output = simulated.write_tables(some, tmp_path / "cdm"), tmp_path / "out.csv"
    done = score(
        f"{model.folder},thin", folder, "-o", output, "--as-of", AS_OF, "--summary", tmp_path / "page.html"
    )
    assert done.exit_code == 0, done.output
    rows = read_scored(output).filter(model="record")
    assert set(rows["status"]) == {"scored", "ineligible", "insufficient_data"}
    for row in rows.iter_rows(named=True):
        expected = model.score(timeline_of(some, int(row["id"])))
        assert (row["status"], row["probability"]) == (expected["status"], expected.get("probability"))
        assert SIMULATED_CAUTION in row["warnings"]
    rows = rows.filter(status="scored")
    added = (
        rows.select(pl.sum_horizontal("^contribution_(age|sex|codes|interaction)$")).to_series()
        + model.manifest.baseline.value
    )
    assert added.to_list() == pytest.approx(rows["probability"].to_list())
    assert "Simulated first condition (condition/" in rows.sort("probability")["main_codes"][-1]

    (folder / "procedure_occurrence.csv").unlink()
    assert "no table of procedures" in score(model.folder, folder, "-o", output, "--as-of", AS_OF).output


def test_the_model_travels_to_spark_executors(model):
    spark_job = pytest.importorskip(
        "dementia_risk.batch.spark_job", reason="needs the spark extra", exc_type=ImportError
    )
    shipped = spark_job.ShippedModel.of(open_model(model.folder))
    assert LoadedModel(pickle.loads(pickle.dumps(shipped)).open()).score(INPUTS) == model.score(INPUTS)


def test_the_real_server_scores_a_long_record_without_pytorch(model, tmp_path):
    shutil.copytree(model.folder, tmp_path / "models" / "record")
    for name in ("torch", "sklearn"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the service must not import this')")
    long = INPUTS | {"events": INPUTS["events"] * 2000}
    with serve(models=tmp_path / "models", env={"PYTHONPATH": str(tmp_path)}) as server:
        answer = httpx.post(server.url + SCORE, json={"inputs": long}, timeout=60, trust_env=False)
    assert answer.json() == model.score(INPUTS)
