import time
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qs, urlsplit

import pytest

from dementia_risk.records.terminology.code_sets import code_sets
from tests.web.fhir_server import fhir_server
from tests.web.patients import HOOK, bundle, chart, hook_call

FORMER_KEYS = ("patient", "conditions", "medications", "observations", "encounters", "referrals")


def templates_of(client):
    return client.get("/cds-services").json["services"][0]["prefetch"]


def test_the_code_searches_hold_every_code_and_fit_in_an_address(client):
    templates = templates_of(client).values()
    assert not any("_include" in template for template in templates)
    # Epic's ids reach 130 characters.
    addresses = [
        f"https://{'h' * 120}/" + each.replace("{{context.patientId}}", "p" * 130) for each in templates
    ]
    assert max(map(len, addresses)) < 2048
    lists = [parse_qs(urlsplit(address).query).get("code", [""])[0] for address in addresses]
    asked = {token.rpartition("|")[2] for each in lists for token in each.split(",")}
    assert {"71802-3", "8302-2", "29463-7", "52448006"} <= asked
    for name in ("dementia", "memory_complaint", "learning_disability", "care_home"):
        assert {code for code in code_sets().sets[name].codes["snomed"].split() if code[0] != "-"} <= asked


@pytest.mark.parametrize(
    ("as_of", "bound"),
    [("", f"&date=ge{date.today().year - 5}-01-01"), ("2019-06-30", "&date=ge2014-01-01"), ("last", "")],
)
def test_visits_are_bounded_by_a_plain_date_that_a_site_can_replace(client_with, monkeypatch, as_of, bound):
    monkeypatch.setenv("DEMENTIA_RISK_AS_OF", as_of)
    every_visit = "Encounter?patient={{context.patientId}}"
    assert templates_of(client_with())["encounters"] == every_visit + bound
    assert templates_of(client_with(prefetch={"encounters": every_visit}))["encounters"] == every_visit


@pytest.mark.parametrize("lists_another_server", [False, True])
def test_an_ehr_that_prefetches_only_the_former_keys_still_gets_its_card(client_with, lists_another_server):
    with fhir_server() as ehr:
        client = client_with(fhir_servers=(f"{ehr.origin}/other",) if lists_another_server else ())
        call = hook_call(chart(), fhirServer=ehr.url)
        (whole,) = client.post(HOOK, json=call).json["cards"]
        call["prefetch"] = {key: call["prefetch"][key] for key in FORMER_KEYS}
        (card,) = client.post(HOOK, json=call).json["cards"]
        assert ehr.calls == []
    assert card["summary"] == whole["summary"]
    assert "Not searched in full: MedicationStatement" in card["detail"]


@pytest.mark.parametrize(("code", "status"), [("not-supported", 200), ("timeout", 412)])
def test_a_prefetched_outcome_says_whether_statements_are_unsupported(client, code, status):
    call = hook_call(chart())
    outcome = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": code}]}
    call["prefetch"]["statements"] = outcome
    assert client.post(HOOK, json=call).status_code == status


def test_statements_do_not_stand_in_for_missing_orders(client):
    call = hook_call(chart())
    del call["prefetch"]["medications"]
    answer = client.post(HOOK, json=call)
    assert (answer.status_code, answer.json["errors"][0]["input"]) == (412, "medications")


def test_a_repeated_record_with_no_id_counts_once(client):
    call = hook_call(chart())
    diabetes = {key: value for key, value in chart()[2].items() if key != "id"}
    call["prefetch"]["conditions"] = bundle([diabetes, diabetes], "searchset", total=2)
    assert "1 of 2 matches" in client.post(HOOK, json=call).text


def in_seconds(seconds):
    return format_datetime(datetime.now(UTC) + timedelta(seconds=seconds), usegmt=True)


@pytest.mark.parametrize(
    ("retry_after", "busy_calls", "status", "calls", "least_seconds"),
    [
        (lambda: "1", 1, 200, 2, 1),
        (lambda: in_seconds(2), 1, 200, 2, 0.5),
        (lambda: in_seconds(-60), 1, 200, 2, 0),
        (lambda: "0", 99, 412, 3, 0),
        (lambda: "120", 1, 412, 1, 0),
        (lambda: "9" * 400, 1, 412, 1, 0),
        (lambda: "soon", 1, 412, 1, 0),
    ],
)
def test_retry_after_is_honoured_within_the_deadline(
    client_with, retry_after, busy_calls, status, calls, least_seconds
):
    with fhir_server(chart()) as ehr:
        ehr.interfere = lambda path: (
            (503, {"Retry-After": retry_after()}, {}) if len(ehr.calls) <= busy_calls else None
        )
        client = client_with(fhir_servers=(ehr.url,), fetch_seconds=60)
        call = hook_call(chart(), fhirServer=ehr.url)
        del call["prefetch"]["conditions"]
        started = time.monotonic()
        assert (client.post(HOOK, json=call).status_code, len(ehr.calls)) == (status, calls)
        assert least_seconds <= time.monotonic() - started < 30


@pytest.mark.parametrize(
    "user", ["7", "", "Practitioner", "Practitioner/", "practitioner/7", "Practitioner/7/"]
)
def test_a_malformed_user_id_is_an_error(client, user):
    answer = client.post(HOOK, json=hook_call(chart(), user))
    assert answer.status_code == 400
    assert "userId" in answer.json["detail"]
