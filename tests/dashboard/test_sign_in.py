"""Who a SMART launch admits, to what and for how long, against the tests' own EHR."""

import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import g

from dementia_risk.errors import SettingsError
from dementia_risk.model.catalog import open_models
from dementia_risk.records.fhir.chart import read_chart
from dementia_risk.web.app import create_app
from dementia_risk.web.auth.seals import Chart, Seals
from dementia_risk.web.settings import Settings
from tests.dashboard.ehr import (
    CLIENT_ID,
    KEY,
    SECRET,
    SIGNING_KEY,
    TOKEN,
    assess_launched,
    launch,
    running_ehr,
    signed_in,
)
from tests.dashboard.patients import AS_OF, chart, chart_resources


@pytest.fixture(scope="module")
def servers():
    with running_ehr() as ehr, running_ehr() as unlisted:
        yield ehr, unlisted


@pytest.fixture
def ehr(servers, monkeypatch):
    monkeypatch.setenv("DEMENTIA_RISK_AS_OF", AS_OF)
    servers[0].reset(chart_resources())
    return servers[0]


@pytest.fixture
def unlisted(servers):
    yield servers[1]
    assert servers[1].calls == []


@pytest.fixture(scope="module")
def replica(servers):
    models = open_models()

    def client(**changes):
        settings = Settings(**servers[0].settings | changes)
        return create_app(models, settings).test_client()

    return client


@pytest.fixture
def client(replica):
    return replica()


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def assert_refused(answer, ehr, reason):
    assert answer.status_code == 401
    assert reason in answer.json["detail"]
    assert [path for path, token in ehr.calls if token] == []  # no chart was read


@pytest.mark.parametrize("inputs", [{}, {"mmse": 22}, {"smoking": "former", "bmi": 31}])
def test_each_step_may_meet_another_replica_and_answers_as_the_whole_chart_does(replica, ehr, inputs):
    launched = replica().post("/launch/finish", json=signed_in(replica(), ehr))
    assert TOKEN not in launched.text
    assert launched.json["patient"]["birthDate"] == "1952-09-14"
    ehr.calls.clear()
    answer = assess_launched(replica(), launched.json, **inputs)
    body = {"bundle": chart(), "inputs": inputs}
    posted = replica().post("/v1/assess?complete=true", json=body, headers=bearer(KEY))
    assert answer.status_code == 200
    assert answer.json["summary"] == posted.json["summary"]
    assert ehr.calls == []


def test_a_sealed_chart_comes_back_whole_with_the_codes_that_sequence_models_read(ehr):
    timeline = read_chart([json.dumps(chart()).encode()], complete={"Patient", "Condition"}, keep_codes=True)
    assert timeline.coded and timeline.events and timeline.failed
    seal = Seals(Settings(**ehr.settings)).chart
    assert seal.open(seal.close(Chart("a launch", timeline))).timeline == timeline


def test_a_failed_search_still_counts_after_an_entry(client, ehr):
    ehr.interfere = lambda path: (500, {}, {}) if "/Condition" in path else None
    launched = launch(client, ehr).json
    assert "conditions" in launched["gaps"]
    assert assess_launched(client, launched, mmse=29).json["summary"]["state"] == "not_assessed"


def test_the_launch_assesses_with_the_models_of_the_card(replica, ehr):
    client = replica(card_models=("paquid-mmse-10y",))
    launched = launch(client, ehr).json
    results = assess_launched(client, launched).json["results"]
    assert launched["models"] == [result["model"]["id"] for result in results] == ["paquid-mmse-10y"]


def test_a_site_is_told_who_saw_whom_and_the_log_is_not(replica, ehr, capfd):
    client, seen = replica(), []
    client.application.teardown_request(lambda error: seen.append(dict(vars(g))))
    assess_launched(client, launch(client, ehr).json)
    expected = {"caller": "smart-launch", "user": "Practitioner/7", "patient": "Patient/p1"}
    assert seen[-1].items() >= expected.items()
    log = "".join(capfd.readouterr())
    assert "smart-launch" in log
    assert not any(private in log for private in (TOKEN, "Practitioner", "Patient/p1"))


def test_the_audit_file_names_the_clinician_and_the_patient(replica, ehr, tmp_path):
    client = replica(audit_file=str(tmp_path / "audit"))
    assess_launched(client, launch(client, ehr).json)
    _signing_in, event = (tmp_path / "audit").read_text().splitlines()
    assert "Practitioner/7" in event and "Patient/p1" in event
    assert TOKEN not in event


def test_scopes_are_of_the_version_that_the_server_offers(client, replica, ehr):
    assert launch(client, ehr).status_code == 200
    assert {"launch", "openid", "fhirUser", "patient/Condition.rs"} <= set(ehr.asked["scope"].split())
    for name in ("capabilities", "issuer", "jwks_uri"):
        del ehr.configuration[name]
    assert launch(replica(), ehr).status_code == 200
    assert "patient/Condition.read" in ehr.asked["scope"].split()
    assert ".rs" not in ehr.asked["scope"]


@pytest.mark.parametrize("user", ["PractitionerRole/7", "{server}/Practitioner/e3.x-9"])
def test_a_clinician_is_admitted_by_either_kind_of_reference(client, ehr, user):
    ehr.claims["fhirUser"] = user.format(server=ehr.url)
    assert launch(client, ehr).status_code == 200


@pytest.mark.parametrize(
    "user",
    [
        "Patient/p1",
        "RelatedPerson/7",
        "Person/7",
        "NotAPractitioner/7",
        "https://ehr.example/Practitioner/Patient/p1",
        "https://ehr.example/Patient/p1?by=/Practitioner/7",
        ["Practitioner/7"],
        None,
    ],
)
def test_nobody_else_is_admitted(client, ehr, user):
    ehr.claims["fhirUser"] = user
    assert_refused(launch(client, ehr), ehr, "for clinicians")


@pytest.mark.parametrize(
    "claims",
    [
        {"iss": "https://other.example"},
        {"iss": "http"},
        {"iss": None},
        {"aud": "another-client"},
        {"aud": [CLIENT_ID, "another-client"]},
        {"aud": None},
        {"azp": "another-client"},
        {"exp": 1_000_000_000},
        {"exp": None},
        {"nonce": "another"},
        {"nonce": None},
    ],
)
def test_an_id_token_with_a_wrong_claim_is_refused(client, ehr, claims):
    ehr.claims = claims
    assert_refused(launch(client, ehr), ehr, "could not be verified")


def test_an_id_token_that_the_issuer_did_not_sign_is_refused(client, ehr, unlisted):
    stranger = rsa.generate_private_key(65537, 2048)
    for key, algorithm, header in [
        (None, "none", {"kid": "first"}),
        (SECRET, "HS256", {"kid": "first"}),
        (stranger, "RS256", {"kid": "first"}),
        (stranger, "RS256", {"jku": f"{unlisted.origin}/keys"}),
        (SIGNING_KEY, "RS256", {"kid": "second"}),
    ]:
        ehr.sign = lambda claims, signing=(key, algorithm, header): jwt.encode(claims, *signing)
        assert_refused(launch(client, ehr), ehr, "could not be verified")


@pytest.mark.parametrize(
    ("granted", "reason"),
    [
        ({"id_token": None}, "did not say who"),
        ({"id_token": "a.b.c"}, "could not be verified"),
        ({"patient": None}, "named no patient"),
        ({"patient": ".."}, "named no patient"),
        ({"patient": "p1,p2"}, "named no patient"),
        ({"access_token": None}, "does not allow"),
        ({"access_token": ""}, "does not allow"),
    ],
)
def test_a_token_response_that_falls_short_is_refused(client, ehr, granted, reason):
    ehr.granted = granted
    assert_refused(launch(client, ehr), ehr, reason)


def test_an_unlisted_server_is_never_called(replica, ehr, unlisted):
    def start(iss):
        return replica().post("/launch/start", json={"iss": iss, "launch": "context-1"})

    for iss in (unlisted.url, f"{ehr.url}/other", f"{ehr.url}?x", ehr.origin):
        assert_refused(start(iss), ehr, "not among")
    assert ehr.calls == []
    for name in ("authorization_endpoint", "token_endpoint"):
        ehr.reset([])
        ehr.configuration[name] = unlisted.origin
        assert_refused(start(ehr.url), ehr, f"signs users in at {unlisted.origin}")

    ehr.reset([])
    ehr.configuration["jwks_uri"] = f"{unlisted.origin}/keys"
    assert_refused(launch(replica(), ehr), ehr, f"signs users in at {unlisted.origin}")
    del ehr.configuration["jwks_uri"], ehr.configuration["issuer"]
    ehr.claims["iss"] = unlisted.origin
    assert_refused(launch(replica(), ehr), ehr, "could not be verified")

    ehr.interfere = lambda path: (307, {"Location": unlisted.origin + path}, {})
    assert_refused(start(ehr.url), ehr, "could not be fetched")


@pytest.mark.parametrize("moved", ["/token", "/keys"])
def test_a_redirect_to_an_unlisted_server_is_not_followed(client, ehr, unlisted, moved):
    ehr.interfere = lambda path: (307, {"Location": unlisted.origin + path}, {}) if path == moved else None
    assert_refused(launch(client, ehr), ehr, "could not be fetched")


def test_a_sign_in_is_finished_once_by_the_page_that_began_it(client, ehr):
    earlier, body = signed_in(client, ehr), signed_in(client, ehr)
    assert_refused(client.post("/launch/finish", json=body | {"state": "é"}), ehr, "incomplete")
    assert_refused(client.post("/launch/finish", json=body | {"sign_in": "é"}), ehr, "not valid")
    assert_refused(client.post("/launch/finish", json=earlier), ehr, "answered 400")
    assert client.post("/launch/finish", json=body | {"patient": "p2"}).status_code == 400
    assert client.post("/launch/finish", json=body).status_code == 200
    assert client.post("/launch/finish", json=body).status_code == 401


def test_a_pass_opens_only_what_the_patient_view_needs(client, ehr):
    headers = bearer(launch(client, ehr).json["pass"])
    opened = set()
    for rule in client.application.url_map.iter_rules():
        path = rule.rule.replace("<model_id>", "thin")
        method = "POST" if "POST" in rule.methods else "GET"
        needs_credentials = client.open(path, method=method).status_code == 401
        if needs_credentials and client.open(path, method=method, headers=headers).status_code != 401:
            opened.add(path)
    assert opened == {"/launch/assess", "/v1/models", "/v1/models/thin/report"}


def test_a_pass_opens_no_other_patient(client, ehr):
    first = launch(client, ehr).json
    ehr.reset(chart_resources(patient_id="p2"))
    ehr.granted["patient"] = "p2"
    second = launch(client, ehr).json
    assert assess_launched(client, second).status_code == 200
    assert assess_launched(client, first | {"chart": second["chart"]}).status_code == 401
    body = {"chart": first["chart"], "bundle": chart()}
    assert client.post("/launch/assess", json=body, headers=bearer(first["pass"])).status_code == 400


def test_a_forged_pass_opens_nothing(client, replica, ehr):
    launched = launch(client, ehr).json
    real = launched["pass"]
    for forged in (
        real[:60] + real[60:80][::-1] + real[80:],
        launch(replica(smart_secret="another " + SECRET), ehr).json["pass"],
        "launch-pass." + signed_in(client, ehr)["sign_in"],
        "launch-pass." + launched["chart"],
        "launch-pass.é",
        TOKEN,
    ):
        assert assess_launched(client, launched | {"pass": forged}).status_code == 401
        assert client.get("/v1/models", headers=bearer(forged)).status_code == 401
    assert assess_launched(client, launched | {"pass": KEY}).status_code == 401
    unguarded = replica(api_keys=(), public_url="http://localhost:8000")
    assert assess_launched(unguarded, launched | {"pass": ""}).status_code == 401


def test_a_pass_and_a_sign_in_end_when_their_server_is_no_longer_listed(client, replica, ehr, unlisted):
    launched, unfinished = launch(client, ehr).json, signed_in(client, ehr)
    changed = replica(fhir_servers=(unlisted.url,))
    assert assess_launched(changed, launched).status_code == 401
    assert changed.get("/v1/models", headers=bearer(launched["pass"])).status_code == 401
    assert changed.post("/launch/finish", json=unfinished).status_code == 401


@pytest.mark.parametrize(
    ("scope", "state"),
    [
        ("launch patient/Condition.rs?category=encounter-diagnosis", "not_assessed"),
        ("patient/Condition.r patient/Condition.s?category=encounter-diagnosis", "not_assessed"),
        ("patient/Observation.rs?category=laboratory patient/Condition.rs", "not_assessed"),
        ("patient/Condition.rs?category=encounter-diagnosis patient/Condition.rs", "risk"),
        ("patient/Condition.rs?category=encounter-diagnosis user/*.read", "risk"),
        ("launch openid fhirUser CONDITION.SEARCH", "risk"),
    ],
)
def test_a_token_that_reads_only_some_categories_gives_no_risk(client, ehr, scope, state):
    ehr.granted["scope"] = scope
    assert assess_launched(client, launch(client, ehr).json).json["summary"]["state"] == state


def test_a_body_may_begin_with_a_byte_order_mark(client, ehr):
    body = json.dumps(signed_in(client, ehr)).encode("utf-8-sig")
    assert client.post("/launch/finish", data=body).status_code == 200


def test_a_sign_in_lasts_five_minutes_and_a_pass_fifteen(client, ehr, monkeypatch):
    launched, unfinished, now = launch(client, ehr).json, signed_in(client, ehr), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 6 * 60)
    assert "expired" in client.post("/launch/finish", json=unfinished).json["detail"]
    monkeypatch.setattr(time, "time", lambda: now + 14 * 60)
    assert assess_launched(client, launched).status_code == 200
    monkeypatch.setattr(time, "time", lambda: now + 16 * 60)
    assert assess_launched(client, launched).status_code == 401
    assert client.get("/v1/models", headers=bearer(launched["pass"])).status_code == 401


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"smart_secret": ""}, "SMART_SECRET"),
        ({"smart_secret": "short"}, "SMART_SECRET"),
        ({"api_keys": (SECRET,)}, "also an API key"),
        ({"smart_client_id": ""}, "SMART_CLIENT_ID"),
        ({"fhir_servers": ()}, "FHIR_SERVERS"),
        ({"public_url": ""}, "PUBLIC_URL"),
        ({"api_keys": ()}, "API_KEYS"),
        ({"public_url": "https://risk.example/?site=1"}, "PUBLIC_URL"),
        ({"public_url": "https://risk.example/#"}, "PUBLIC_URL"),
        ({"fhir_servers": ("https://ehr.example:port/fhir",)}, "FHIR_SERVERS"),
        ({"fhir_servers": ("https://*.example/fhir",)}, "FHIR_SERVERS"),
        ({"fhir_servers": ("https://[ehr/fhir",)}, "FHIR_SERVERS"),
        ({"smart_sign_in_origins": {"https://unlisted.example": ()}}, "SIGN_IN_ORIGINS"),
        ({"public_url": "http://risk.example"}, "PUBLIC_URL"),
    ],
)
def test_settings_that_cannot_work_together_stop_start_up(ehr, changes, named):
    with pytest.raises(SettingsError, match=named):
        Settings(**ehr.settings | changes)
