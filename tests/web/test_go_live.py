"""The go-live guide's settings and commands, against simulated servers."""

import csv
import gzip
import json
import time
import uuid
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest

from dementia_risk.web.app import create_app
from tests.dashboard.ehr import (
    CLIENT_ID,
    PUBLIC_URL,
    SECRET,
    SIGNING_KEY,
    TOKEN,
    assess_launched,
    launch,
    running_ehr,
)
from tests.documentation import code_blocks, run_shell
from tests.web.patients import HOOK, chart, days_ago, hook_call, observation
from tests.web.test_audit import details, events_in, who_whom_what

EPIC, ROUTINE_WARNING, ORACLE = code_blocks("docs/go-live.md", "ini")
LOW_MMSE = observation("72106-8", 21, "{score}")
# The search parameters that Oracle's pages list, of those that we might send.
ORACLE_PARAMETERS = {
    "Condition": {"patient"},
    "MedicationRequest": {"patient", "intent"},
    "Observation": {"patient", "code", "category"},
    "Encounter": {"patient"},
    "ServiceRequest": {"patient"},
    "Procedure": {"patient"},
    "QuestionnaireResponse": {"patient"},
    "CarePlan": {"patient", "category"},
    "AllergyIntolerance": {"patient"},
    "DiagnosticReport": {"patient", "date", "_count"},
    "DocumentReference": {"patient", "category", "_count"},
}


@pytest.fixture
def ehr():
    with running_ehr() as server:
        server.reset(chart(LOW_MMSE))
        server.page_size = 50
        yield server


@pytest.fixture
def set_up(models, monkeypatch, tmp_path, ehr):
    """Makes a client from a block of settings, with every address in it turned to a loopback server."""

    def client_from(block, login=ehr):
        blanks = {
            "https://epic.example/interconnect/api/FHIR/R4": ehr.url,
            "https://fhir-ehr.cerner.com/r4/<tenant>": ehr.url,
            "https://authorization.cerner.com": login.origin,
            "<jku>": f"{ehr.origin}/keys",
            "<order>": "MEMORY",
            "<client>": CLIENT_ID,
            "<secret>": SECRET,
            "<key>": "a-key",
            "/var/log/dementia-risk": str(tmp_path),
        }
        for blank, value in blanks.items():
            block = block.replace(blank, value)
        assert "<" not in block
        for line in block.splitlines():
            monkeypatch.setenv(*line.split("=", 1))
        return create_app(models).test_client()

    return client_from


def as_epic(client, ehr, path, body):
    """Posts with a token like the one in Epic's tutorial."""
    now = int(time.time())
    claims = {"aud": PUBLIC_URL + path, "iss": ehr.url, "sub": CLIENT_ID, "jti": str(uuid.uuid4())}
    claims |= {"iat": now, "nbf": now - 300, "exp": now + 900}
    token = jwt.encode(claims, SIGNING_KEY, "RS384", {"kid": "first", "jku": f"{ehr.origin}/keys"})
    return client.post(path, json=body, headers={"Authorization": f"Bearer {token}"})


def test_epic_runs_silently_and_then_gives_a_card_with_its_own_order(set_up, ehr, tmp_path):
    call = hook_call(
        chart(), "PractitionerRole/e-1", fhirServer=ehr.url, fhirAuthorization={"access_token": TOKEN}
    )
    del call["prefetch"]
    assert as_epic(set_up(EPIC), ehr, HOOK, call).json == {"cards": []}
    client = set_up(EPIC.replace("SILENT=true", "SILENT="))
    (card,) = as_epic(client, ehr, HOOK, call).json["cards"]
    draft = card["suggestions"][0]["actions"][0]["resource"]
    system = "urn:com.epic.cdshooks.action.code.system.preference-list-item"
    assert draft["code"]["coding"] == [{"system": system, "code": "MEMORY"}]
    assert draft["category"][0]["coding"][0]["code"] == "outpatient"
    item = {"card": card["uuid"], "outcome": "overridden", "overrideReasons": {"reason": {"code": "not-now"}}}
    assert as_epic(client, ehr, f"{HOOK}/feedback", {"feedback": [item]}).status_code == 200
    assert assess_launched(client, launch(client, ehr).json).json["summary"]["state"] == "needs_assessment"

    events = events_in(tmp_path / "audit.ndjson")
    assert [who_whom_what(event)[2] for event in events] == [
        "silent_card",
        "card",
        "feedback",
        "launch",
        "assessment",
    ]
    assert details(events[2], "card")[0]["reason"] == "not-now"


@pytest.mark.parametrize(
    ("wording", "status"),
    [("Results for Dental Finding are not included.", 200), ("Results for Problems are not included.", 412)],
)
def test_only_the_listed_warning_is_routine(set_up, ehr, wording, status):
    issue = {"severity": "warning", "code": "suppressed", "details": {"text": wording}}
    call = hook_call(chart(age=61))
    warning = {"resourceType": "OperationOutcome", "issue": [issue]}
    call["prefetch"]["conditions"]["entry"].append({"resource": warning})
    assert as_epic(set_up(EPIC + ROUTINE_WARNING), ehr, HOOK, call).status_code == status


def test_oracle_launches_by_its_own_searches_and_the_launch_is_audited(set_up, ehr, tmp_path):
    with running_ehr() as login:
        ehr.configuration = login.configuration
        client = set_up(ORACLE, login)
        launched = launch(client, ehr).json
    assert launched["gaps"] == {}
    answer = assess_launched(client, launched).json
    assert answer["summary"]["state"] == "needs_assessment"
    searches = [parts for parts in (urlsplit(path) for path, _ in ehr.calls) if parts.query]
    assert {parts.path for parts in searches} == {f"/fhir/{kind}" for kind in ORACLE_PARAMETERS}
    for parts in searches:
        assert dict(parse_qsl(parts.query)).keys() <= ORACLE_PARAMETERS[parts.path.removeprefix("/fhir/")]

    assess_launched(client, launched, mmse=29)
    signed_in, event, what_if = events_in(tmp_path / "audit.ndjson")
    assert who_whom_what(signed_in) == ("Practitioner/7", ["Patient/p1"], "launch")
    assert "input_given" not in details(event, "request")[0]
    assert details(what_if, "request")[0]["input_given"] == "mmse"
    assert who_whom_what(event) == ("Practitioner/7", ["Patient/p1"], "assessment")
    versions = [result["model"]["version"] for result in answer["results"]]
    assert [model["version"] for model in details(event, "model")] == versions
    for secret in (TOKEN, launched["pass"]):
        assert secret not in json.dumps([signed_in, event])


def test_screening_a_folder_laid_out_as_smart_fetch_writes_it(tmp_path, shared):
    order = {"resourceType": "MedicationRequest", "status": "active", "intent": "order"}
    order |= {"authoredOn": days_ago(9), "medicationReference": {"reference": "Medication/m1"}}
    files = {
        "Medication.referenced": [{"resourceType": "Medication", "id": "m1", "code": {"text": "donepezil"}}]
    }
    for name, more in {"a": [], "b": [LOW_MMSE], "c": [order]}.items():
        patient, *records = chart(*more, patient_id=name)
        for each in [patient, *(record | {"id": name + record["id"]} for record in records)]:
            files.setdefault(f"{each['resourceType']}.001", []).append(each)
    export = tmp_path / "export"
    export.mkdir()
    for name, resources in files.items():
        lines = "".join(json.dumps(each) + "\n" for each in resources)
        (export / f"{name}.ndjson.gz").write_bytes(gzip.compress(lines.encode()))
    (export / "log.ndjson").write_bytes((shared / "data/fhir/bulk-fhir-synthea/log.ndjson").read_bytes())
    (export / ".metadata").write_text("{}")

    (example,) = code_blocks("docs/go-live.md", "sh")
    run_shell(example, tmp_path)
    rows = csv.DictReader((tmp_path / "assessed.csv").read_text().splitlines())
    assert [row["state"] for row in rows] == ["risk", "needs_assessment", "needs_assessment"]
