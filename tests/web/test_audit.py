"""The audit file: what it holds, what it must not, and what becomes of it when the disk misbehaves."""

import gzip
import json
import os
import resource
import stat
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import jsonschema_rs
import pytest

from dementia_risk.errors import SettingsError
from tests.web.patients import ASSESS, HOOK, THIN, bundle, chart, hook_call, observation
from tests.web.server import command, environment, sample, serve
from tests.web.strict import assert_fhir

LOW_MMSE = observation("72106-8", 21, "{score}")
FEEDBACK = f"{HOOK}/feedback"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "audit.ndjson"


@pytest.fixture
def audited(client_with, path):
    return client_with(audit_file=str(path))


def events_in(path):
    events = list(map(json.loads, path.read_text().splitlines()))
    for event in events:
        assert_fhir(event)
    return events


def named(event, name):
    return [entity for entity in event["entity"] if entity.get("name") == name]


def details(event, name):
    return [{each["type"]: each["valueString"] for each in entity["detail"]} for entity in named(event, name)]


def who_whom_what(event):
    (requestor,) = (agent["who"] for agent in event["agent"] if agent["requestor"])
    patients = [entity["what"]["reference"] for entity in event["entity"] if "role" in entity]
    return (
        requestor.get("reference") or requestor["identifier"]["value"],
        patients,
        event["subtype"][0]["code"],
    )


def test_a_card_and_its_feedback_are_tied_by_the_uuid(audited, path, shared):
    call = hook_call(chart(LOW_MMSE), "Practitioner/7", fhirAuthorization={"access_token": "SECRET"})
    (card,) = audited.post(HOOK, json=call).json["cards"]
    about = {"card": card["uuid"], "outcomeTimestamp": "2026-05-01T12:00:00+02:00"}
    override = {"reason": {"code": "declined", "display": "SECRET"}, "userComment": "SECRET"}
    items = [
        about | {"outcome": "accepted", "acceptedSuggestions": [{"id": card["suggestions"][0]["uuid"]}]},
        about | {"outcome": "overridden", "overrideReason": override},
        dict.fromkeys(about, "SECRET")
        | {"outcome": "overridden", "overrideReason": {"reason": {"code": "SECRET"}}},
    ]
    assert audited.post(FEEDBACK, json={"feedback": items}).status_code == 200
    shown, accepted, overridden, stray = events = events_in(path)
    assert who_whom_what(shown) == ("Practitioner/7", ["Patient/p1"], "card")
    assert details(shown, "card")[0]["summary"] == card["summary"]
    for event in (shown, accepted, overridden):
        assert named(event, "card")[0]["what"]["identifier"]["value"] == f"urn:uuid:{card['uuid']}"
    assert details(accepted, "card") == [{"outcome": "accepted", "reason": "draft-referral"}]
    assert accepted["period"]["start"] == "2026-05-01T10:00:00+00:00"
    assert details(overridden, "card") == [{"outcome": "overridden", "reason": "declined"}]
    assert details(stray, "card") == [{"outcome": "overridden", "reason": "other"}]
    assert "SECRET" not in path.read_text()
    r4 = json.loads(gzip.decompress((shared / "data/fhir/fhir-r4-schema/fhir.schema.json.gz").read_bytes()))
    only_events = {"$ref": "#/definitions/AuditEvent", "definitions": r4["definitions"]}
    schema = jsonschema_rs.Draft6Validator(only_events)
    for event in events:
        schema.validate(event)


def test_each_way_of_assessing_is_recorded_with_the_models_version_and_number(audited, path):
    answer = audited.post("/v1/assess?complete=true&model=thin", json=bundle(chart()))
    audited.post(f"{ASSESS}?complete=true&model=thin", json=bundle(chart()))
    audited.post("/v1/assess", json={"inputs": THIN})
    audited.post("/v1/assess", json={"inputs": {"age": -1, "mmse": 12}})
    audited.get("/v1/models")
    as_json, as_fhir, unnamed, refused = events_in(path)
    (result,) = answer.json["results"]
    for event in (as_json, as_fhir):
        assert who_whom_what(event) == ("local", ["Patient/p1"], "assessment")
        (model,) = details(event, "model")
        assert result["model"].items() <= model.items()
        assert float(model["probability"]) == result["probability"]
        assert details(event, "summary")[0]["headline"] == answer.json["summary"]["headline"]
    assert details(as_json, "request")[0]["id"] == answer.headers["X-Request-Id"]
    assert who_whom_what(unnamed) == ("local", [], "assessment")
    assert (who_whom_what(refused)[2], refused["outcome"]) == ("refusal", "4")


def test_a_hook_call_that_showed_nothing_says_why(client_with, path):
    client = client_with(audit_file=str(path), silent=True)
    unfetched = hook_call(chart(), prefetch={})
    for call in (
        hook_call(chart(LOW_MMSE)),
        hook_call(chart(age=61)),
        hook_call(chart(), "Patient/p1"),
        unfetched,
    ):
        client.post(HOOK, json=call)
    events = events_in(path)
    assert [who_whom_what(event)[1:] for event in events] == [
        (["Patient/p1"], kind) for kind in ("silent_card", "no_card", "not_clinician", "chart_incomplete")
    ]
    assert not any(named(event, "card") for event in events)


def test_an_odd_id_stays_one_valid_line(audited, path):
    audited.post("/v1/assess", json=bundle(chart(patient_id='a\n\u2028"b' * 500)))
    (event,) = events_in(path)
    assert who_whom_what(event)[1][0].startswith("Patient/a%0A%E2%80%A8%22b")


def test_the_file_is_private_and_survives_rotation(audited, path):
    audited.post(HOOK, json=hook_call(chart()))
    first = path.rename(path.with_suffix(".1"))
    audited.post(HOOK, json=hook_call(chart()))
    second = path.rename(path.with_suffix(".2"))
    path.touch()
    path.chmod(0o644)  # as a careless logrotate rule would leave it
    audited.post(HOOK, json=hook_call(chart()))
    for each in (first, second, path):
        assert len(events_in(each)) == 1
        assert stat.S_IMODE(each.stat().st_mode) == 0o600


def test_a_path_that_cannot_hold_the_audit_stops_start_up(client_with, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for faulty in (tmp_path / "no folder" / "audit", tmp_path, tmp_path / "pipe"):
        with pytest.raises(SettingsError, match="AUDIT_FILE"):
            client_with(audit_file=str(faulty))


def test_the_log_is_refused_as_the_audit_file(path):
    with path.open("ab") as log:
        env = environment({"DEMENTIA_RISK_AUDIT_FILE": str(path)})
        done = subprocess.run(command(), env=env, stdout=log, stderr=subprocess.PIPE, text=True, timeout=60)
    assert done.returncode != 0
    assert "the log is written there" in done.stderr


def test_workers_keep_lines_whole_and_a_full_disk_costs_no_answer(path):
    call = hook_call(chart(LOW_MMSE, patient_id="SECRET-patient"), "Practitioner/SECRET-user")
    feedback = {"feedback": [{"card": str(uuid.uuid4()), "outcome": "overridden"}] * 100}
    with serve(env={"DEMENTIA_RISK_AUDIT_FILE": str(path)}, workers=2) as server:
        client = server.client(headers={"Connection": "close"})

        def visit(_):
            (card,) = client.post(HOOK, json=call).json()["cards"]
            assert client.post(FEEDBACK, json=feedback).status_code == 200
            return card["uuid"]

        def limit_files_to(size_bytes):
            for pid in server.workers:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size_bytes, resource.RLIM_INFINITY))

        with ThreadPoolExecutor(8) as pool:
            cards = list(pool.map(visit, range(16)))
        limit_files_to(path.stat().st_size + 100)  # room for part of a line
        lost = visit(0)
        limit_files_to(resource.RLIM_INFINITY)
        cards.append(visit(0))
        exposition = client.get("/metrics").text
        client.close()
        public = server.output + exposition
    assert sample(exposition, "audit_failures_total") == 2
    text = path.read_text()
    assert len(list(map(json.loads, text.splitlines()))) == 17 * 101
    assert all(card in text and card not in public for card in cards)
    assert lost not in text
    assert "SECRET" in text
    assert "SECRET" not in public
