"""Listed servers are kept apart, and strangers cannot crowd out a launch. All are the tests' own EHRs."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from dementia_risk.errors import SettingsError
from dementia_risk.web.settings import Settings
from tests.dashboard.ehr import assess_launched, launch, running_ehr, signed_in
from tests.web.patients import HOOK, bundle, chart
from tests.web.test_audit import details, events_in, who_whom_what
from tests.web.test_hooks import fetching_call, leading_to, redirecting_to


@pytest.fixture
def ehr():
    with running_ehr() as server:
        server.reset(chart())
        yield server


@pytest.fixture
def other():
    with running_ehr() as server:
        yield server


@pytest.fixture
def client(client_with, ehr, other, tmp_path):
    listed = (ehr.url, f"{ehr.origin}/tenant", other.url)
    return client_with(**ehr.settings | {"fhir_servers": listed}, audit_file=str(tmp_path / "audit"))


def start(client, server, context="context-1"):
    return client.post("/launch/start", json={"iss": server.url, "launch": context})


@pytest.mark.parametrize("detour", [leading_to, redirecting_to])
@pytest.mark.parametrize("also_listed", [(), ("",)])
def test_the_token_does_not_follow_to_another_tenant_of_the_host(client_with, ehr, detour, also_listed):
    ehr.interfere = lambda path: detour(f"{ehr.origin}/tenant/page") if "Condition" in path else None
    listed = tuple(ehr.origin + path for path in ("/fhir", "/tenant", *also_listed))
    assert client_with(fhir_servers=listed).post(HOOK, json=fetching_call(ehr)).status_code == 412
    assert "/tenant/page" not in dict(ehr.calls)


def test_a_server_may_page_from_another_path_once_the_parent_is_listed(client_with, ehr):
    def page_elsewhere(path):
        if path == "/pages/2":
            return 200, {}, bundle([], "searchset")
        return leading_to(f"{ehr.origin}/pages/2") if "Condition" in path else None

    ehr.interfere = page_elsewhere
    for second, status in ((f"{ehr.origin}/pages", 412), (ehr.origin, 200)):
        client = client_with(fhir_servers=(ehr.url, second))
        assert client.post(HOOK, json=fetching_call(ehr)).status_code == status
    assert dict(ehr.calls)["/pages/2"] == "Bearer t0ken"


def test_a_launch_shows_no_patient_of_another_listed_server(client, ehr, other):
    other.reset(chart())
    ehr.interfere = lambda path: redirecting_to(other.origin + path) if "/Patient" in path else None
    launched = launch(client, ehr).json
    assert launched["patient"] == {"id": "p1"}
    assert "another server" in launched["gaps"]["patient"]
    assert other.calls == []


@pytest.mark.parametrize("name", ["authorization_endpoint", "token_endpoint"])
def test_a_server_may_not_name_anothers_endpoint(client, ehr, other, name):
    for address in (f"{other.origin}/oauth", f"{other.url}/oauth", f"{ehr.origin}/tenant/oauth"):
        ehr.configuration[name] = address
        assert start(client, ehr).status_code == 401


@pytest.mark.parametrize("step", ["%2e%2e", ".%2E", "..;"])
def test_a_step_up_does_not_lead_the_browser_to_another_tenants_sign_in(client, ehr, step):
    ehr.configuration["authorization_endpoint"] = f"{ehr.url}/{step}/tenant/oauth"
    assert start(client, ehr).status_code == 401


def test_a_sign_in_origin_serves_only_the_server_that_it_is_given_for(client_with, ehr, other):
    login = "https://login.example"
    settings = ehr.settings | {"fhir_servers": (ehr.url, other.url)}
    client = client_with(**settings, smart_sign_in_origins={ehr.url: (login,)})
    for server, status in ((ehr, 200), (other, 401)):
        server.configuration["authorization_endpoint"] = f"{login}/authorize"
        assert start(client, server).status_code == status
    with pytest.raises(SettingsError, match="another server"):
        Settings(**settings, smart_sign_in_origins={ehr.url: (other.origin,)})


@pytest.mark.parametrize("claims", ["its own issuer", "the other's issuer", "no issuer"])
def test_a_code_from_another_issuer_is_never_posted(client, ehr, other, claims):
    issuers = {"its own issuer": ehr.origin, "the other's issuer": other.origin, "no issuer": None}
    ehr.configuration["issuer"] = issuers[claims]
    ehr.sent_back["iss"] = other.origin
    assert launch(client, ehr).status_code == 401
    assert "/token" not in dict(ehr.calls)


def test_a_promised_issuer_must_be_sent(client, ehr):
    ehr.configuration["authorization_response_iss_parameter_supported"] = True
    assert "did not name its issuer" in launch(client, ehr).json["detail"]
    ehr.sent_back["iss"] = ehr.origin
    assert launch(client, ehr).status_code == 200


def test_a_clinician_of_another_server_is_refused(client, ehr, other):
    for base in (other.url, f"{ehr.origin}/tenant", f"{ehr.url}/../tenant"):
        ehr.claims["fhirUser"] = f"{base}/Practitioner/7"
        assert "another FHIR server" in launch(client, ehr).json["detail"]


def test_the_audit_names_the_ehr_of_a_launch_and_of_its_assessments(client, ehr, tmp_path):
    assess_launched(client, launch(client, ehr).json)
    events = events_in(tmp_path / "audit")
    assert [who_whom_what(event)[2] for event in events] == ["launch", "assessment"]
    assert [details(event, "request")[0]["ehr"] for event in events] == [ehr.url, ehr.url]


def test_a_site_that_logs_everything_logs_no_patients_address(client, ehr, caplog):
    caplog.set_level(logging.DEBUG)
    assert launch(client, ehr).status_code == 200
    assert "/fhir/Patient/p1" in dict(ehr.calls)
    assert "Patient/p1" not in caplog.text


def test_discovery_is_kept_for_a_minute(client, ehr, monkeypatch):
    assert [start(client, ehr).status_code for _ in range(3)] == [200] * 3
    assert len(ehr.calls) == 1
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 61)
    assert start(client, ehr).status_code == 200
    assert len(ehr.calls) == 2


def test_launches_that_wait_on_one_ehr_turn_away_no_clinician_of_another(client, ehr, other):
    body, may_answer = signed_in(client, ehr), threading.Event()

    def stall(path):
        may_answer.wait(20)

    other.interfere = stall
    with ThreadPoolExecutor(9) as pool:
        starts = [pool.submit(start, client.application.test_client(), other) for _ in range(9)]
        try:
            assert next(as_completed(starts)).result().status_code == 503  # so every place is taken
            assert client.post("/launch/finish", json=body).status_code == 200
            assert start(client, ehr).status_code == 200
        finally:
            may_answer.set()


def test_a_launch_value_has_a_limit(client, ehr):
    assert start(client, ehr, "😀" * 4096).status_code == 200
    assert start(client, ehr, "x" * 20_000).status_code == 400


def test_discovery_follows_no_redirect_out_of_the_server(client, ehr):
    for target in ("/unlisted", "/tenant/configuration"):
        ehr.interfere = lambda path, target=target: redirecting_to(target)
        assert start(client, ehr).status_code == 401
        assert target not in dict(ehr.calls)


def test_a_password_in_an_address_stops_start_up_and_is_not_repeated():
    with pytest.raises(SettingsError, match="FHIR_SERVERS") as refusal:
        Settings(fhir_servers=("https://user:hidden@ehr.example/fhir",))
    assert "hidden" not in str(refusal.value)
