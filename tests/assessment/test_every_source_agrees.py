"""Each simulated patient gets the same whole answer from JSON, a table, FHIR, the hook and OMOP."""

import json
import re
from collections import defaultdict

import pytest
from click.testing import CliRunner

from dementia_risk.cli import main
from dementia_risk.model.catalog import open_models
from dementia_risk.outputs import card
from dementia_risk.web.app import create_app
from dementia_risk.web.settings import Settings
from tests.assessment.generated import CIRCUMSTANCES, TODAY, generate
from tests.charts import simulated
from tests.charts.fhir import bundle

PATIENTS, CONCEPTS = generate(150, seed=13)
HOOK = "/cds-services/dementia-risk"
# These describe the source, and not the patient.
ABOUT_THE_SOURCE = ("chart_note", "search_incomplete")


@pytest.fixture(scope="module")
def models():
    return open_models()


@pytest.fixture(scope="module")
def client(models):
    return create_app(models, Settings()).test_client()


def posted(client, path, body):
    response = client.post(path, json=body)
    assert response.status_code == 200, response.text
    return response.json


@pytest.fixture(scope="module")
def from_json(client):
    return {each.id: posted(client, "/v1/assess", {"inputs": each.inputs}) for each in PATIENTS}


def clinical(findings):
    """A chart says more of why an input is missing, so only the input is compared."""
    return [
        (found["code"], found["input"], "" if found["code"] == "missing_input" else found["text"])
        for found in findings
        if found["code"] not in ABOUT_THE_SOURCE
    ]


def comparable(summary):
    same = {name: summary[name] for name in ("state", "lead", "band", "headline", "next_steps")}
    return same | {"findings": clinical(summary["findings"])}


def numbers(result):
    return result["status"], result.get("probability"), result.get("band")


def whole(answer):
    results = {each["model"]["id"]: (*numbers(each), each["advice"]) for each in answer["results"]}
    return comparable(answer["summary"]) | {"advice": answer["advice"], "results": results}


def states_allowed(patient):
    """The order of precedence, worked out from what the patient was given and not by the service."""
    inputs = patient.inputs
    if inputs["dementia"]:
        return {"known_dementia"}
    signs = ("memory_complaint", "memory_referral", "dementia_medicine")
    if patient.is_impaired or any(inputs[name] for name in signs):
        return {"needs_assessment"}
    if any(inputs[name] for name in CIRCUMSTANCES):
        return {"not_assessed"}
    if 60 <= inputs["age"] <= 79 and 18 <= inputs.get("bmi", 0) <= 40:  # within THIN's range
        return {"risk"}
    return {"risk", "not_assessed"}


def test_the_answers_that_the_others_must_match_are_right_and_varied(from_json):
    summaries = {key: answer["summary"] for key, answer in from_json.items()}
    for patient in PATIENTS:
        assert summaries[patient.id]["state"] in states_allowed(patient), patient.inputs
    assert len({each["state"] for each in summaries.values()}) == 4
    assert {each["band"] for each in summaries.values()} == {None, "low", "raised", "high"}
    assert len({each["lead"] for each in summaries.values()}) > 2


def test_a_bundle(client, from_json):
    for patient in PATIENTS:
        answer = posted(client, "/v1/assess?complete=true", bundle(*patient.resources))
        assert whole(answer) == whole(from_json[patient.id]), patient.inputs


def hook_call(patient, templates):
    """A call in which each search gives all the patient's resources of its type."""
    prefetch = {}
    for key, template in templates.items():
        kind = re.split("[/?]", template)[0]
        found = [each for each in patient.resources if each["resourceType"] == kind]
        prefetch[key] = found[0] if kind == "Patient" else bundle(*found, type="searchset", total=len(found))
    return {
        "hook": "patient-view",
        "hookInstance": "d1577c69-dfbe-44ad-ba6d-3e05e953b2ea",
        "context": {"userId": "Practitioner/1", "patientId": patient.id},
        "prefetch": prefetch,
    }


def test_the_hook(client, from_json, monkeypatch):
    behind_cards, card_for = [], card.card_for

    def recording(assessment, *more, **options):
        behind_cards.append(assessment.summary)
        return card_for(assessment, *more, **options)

    monkeypatch.setattr(card, "card_for", recording)
    templates = client.get("/cds-services").json["services"][0]["prefetch"]
    for patient in PATIENTS:
        answer, inputs = from_json[patient.id], patient.inputs
        summary = answer["summary"]
        behind_cards.clear()
        cards = posted(client, HOOK, hook_call(patient, templates))["cards"]
        if cards:
            assert list(map(comparable, behind_cards)) == [comparable(summary)], inputs
            assert summary["state"] in ("risk", "needs_assessment") and not inputs["memory_referral"], inputs
        elif not inputs["memory_referral"]:
            is_borderline = summary["state"] == "needs_assessment" and inputs.get("moca") == 25
            is_distant = summary["state"] == "risk" and "within 5 years" not in summary["headline"]
            is_quiet = summary["state"] != "needs_assessment" and summary["band"] not in ("raised", "high")
            lead = next((each for each in answer["results"] if each["model"]["id"] == summary["lead"]), {})
            is_usual_for_age = lead.get("probability", 1) <= lead.get("average", 0)
            assert is_borderline or is_distant or is_quiet or is_usual_for_age, inputs


def as_table(folder):
    simulated.write_tables(folder, {"patients": [{"id": each.id} | each.inputs for each in PATIENTS]})
    return [str(folder / "patients.csv")]


def as_bulk_export(folder):
    simulated.write_export(folder, PATIENTS)
    return [str(folder), "--as-of", str(TODAY)]


def as_omop(folder):
    tables = defaultdict(list, concept=CONCEPTS)
    for patient in PATIENTS:
        for table, row in patient.rows:
            tables[table].append(row)
    simulated.write_tables(folder, tables)
    return [str(folder), "--as-of", str(TODAY)]


@pytest.fixture(params=[as_table, as_bulk_export, as_omop])
def rows_from(request, tmp_path):
    """Runs a command on every patient, written in one form, and gives the rows of its output."""
    (tmp_path / "source").mkdir()
    source, output = request.param(tmp_path / "source"), tmp_path / "out.jsonl"

    def run(*command):
        result = CliRunner().invoke(main, [*command, *source, "-o", str(output)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return [json.loads(line) for line in output.read_text().splitlines()]

    return run


def test_the_summaries_in_a_file(rows_from, from_json):
    rows = {str(row["id"]): row for row in rows_from("assess")}
    assert rows.keys() == from_json.keys()
    for patient in PATIENTS:
        row, answer = rows[patient.id], from_json[patient.id]
        assert comparable(row | {"lead": row["model"]}) == comparable(answer["summary"]), patient.inputs
        risks = {each["model"]["id"]: each.get("probability") for each in answer["results"]}
        assert row["probability"] == pytest.approx(risks.get(row["model"]))


def test_each_models_numbers_in_a_file(rows_from, from_json):
    # A table is refused for a model if it has no column for an input that the model requires.
    scoring = sorted(
        {
            each["model"]["id"]
            for answer in from_json.values()
            for each in answer["results"]
            if each["status"] == "scored"
        }
    )
    rows = {(str(row["id"]), row["model"]): row for row in rows_from("score", ",".join(scoring))}
    assert len(scoring) >= 3 and len(rows) == len(PATIENTS) * len(scoring)
    for (key, model), row in rows.items():
        [result] = [each for each in from_json[key]["results"] if each["model"]["id"] == model]
        assert numbers(row) == pytest.approx(numbers(result)), (key, model)
        assert (row["advice"] or "") == " ".join(result["advice"]), (key, model)
