"""Flags, procedures and the like: what they hold counts, and an EHR need not offer them."""

import re
import threading

import pytest

from dementia_risk.web.prefetch import FURTHER_TYPES
from tests.dashboard.ehr import KEY, assess_launched, launch, running_ehr
from tests.web.patients import (
    DEMENTIA_FLAG,
    HOOK,
    PALLIATIVE_CARE,
    bundle,
    chart,
    condition,
    days_ago,
    hook_call,
)
from tests.web.test_gathering import FORMER_KEYS
from tests.web.test_hooks import leading_to, redirecting_to

WITH_KEY = {"Authorization": f"Bearer {KEY}"}


@pytest.fixture
def ehr():
    with running_ehr() as server:
        server.reset(chart())
        yield server


@pytest.fixture
def client(client_with, ehr):
    return client_with(**ehr.settings, fetch_seconds=60)


def summary_of(client, ehr):
    return assess_launched(client, launch(client, ehr).json).json["summary"]


def noted(summary):
    return re.findall(r"Not searched in full: (\w+)", str(summary["findings"]))


def is_further(path):
    return path.removeprefix("/fhir/").partition("?")[0] in FURTHER_TYPES


def test_each_type_is_searched_and_its_scope_asked_for(client, ehr):
    assert noted(summary_of(client, ehr)) == []
    assert sum(is_further(path) for path, _ in ehr.calls) == len(FURTHER_TYPES)
    assert {f"patient/{kind}.rs" for kind in FURTHER_TYPES} <= set(ehr.asked["scope"].split())


def test_removing_a_search_removes_its_scope(client_with, ehr):
    assert launch(client_with(**ehr.settings, prefetch={"flags": ""}), ehr).status_code == 200
    assert "Flag" not in ehr.asked["scope"]


@pytest.mark.parametrize(
    "record",
    [
        DEMENTIA_FLAG,
        PALLIATIVE_CARE,
        {"resourceType": "CarePlan", "status": "active", "intent": "plan", "title": "Dementia care plan"},
        {"resourceType": "DocumentReference", "status": "current", "description": "Dementia review"},
        {"resourceType": "DiagnosticReport", "status": "final", "conclusion": "Alzheimer's disease"},
    ],
    ids=lambda record: record["resourceType"],
)
def test_a_gathered_chart_answers_as_the_posted_one(client, ehr, record):
    assert summary_of(client, ehr)["state"] == "risk"
    ehr.reset(chart(record))
    posted = client.post("/v1/assess?complete=true", json=bundle(ehr.resources), headers=WITH_KEY)
    assert summary_of(client, ehr) == posted.json["summary"]
    assert posted.json["summary"]["state"] != "risk"


def test_a_site_that_prefetches_only_the_former_keys_has_the_rest_fetched(client, ehr):
    call = hook_call(chart(), fhirServer=ehr.url)
    call["prefetch"] = {key: call["prefetch"][key] for key in FORMER_KEYS}
    assert len(client.post(HOOK, json=call, headers=WITH_KEY).json["cards"]) == 1
    ehr.reset(chart(PALLIATIVE_CARE))
    assert client.post(HOOK, json=call, headers=WITH_KEY).json["cards"] == []


def test_a_site_with_no_server_to_fetch_from_gets_no_note(client_with):
    call = hook_call(chart())
    whole = client_with().post(HOOK, json=call).json["cards"][0]["detail"]
    del call["prefetch"]["flags"], call["prefetch"]["procedures"]
    assert client_with().post(HOOK, json=call).json["cards"][0]["detail"] == whole


@pytest.mark.parametrize(
    ("status", "reason"), [(400, "unsupported"), (401, "forbidden"), (403, "forbidden"), (404, "unsupported")]
)
def test_a_refusal_changes_nothing_but_the_metrics(client, ehr, status, reason):
    def refusals():
        series = rf'short_searches_total{{reason="{reason}",type="Flag"}} (\S+)'
        return sum(map(float, re.findall(series, client.get("/metrics", headers=WITH_KEY).text)))

    whole, before = summary_of(client, ehr), refusals()
    ehr.interfere = lambda path: (status, {}, {}) if is_further(path) else None
    assert summary_of(client, ehr) == whole
    assert refusals() == before + 1


@pytest.mark.parametrize(
    "answer",
    [
        (500, {}, {}),
        (429, {}, {}),
        (200, {}, b"<html>"),
        (200, {}, bundle([], "searchset", total=3)),
        redirecting_to("/unlisted"),
    ],
)
def test_a_search_that_fails_or_stops_short_is_named(client, ehr, answer):
    ehr.interfere = lambda path: answer if "/Flag" in path else None
    summary = summary_of(client, ehr)
    assert (summary["state"], noted(summary)) == ("risk", ["Flag"])


def test_a_refused_second_page_is_named_and_the_first_counts(client, ehr):
    ehr.reset(chart(*[PALLIATIVE_CARE] * 3))
    ehr.interfere = lambda path: (403, {}, {}) if "/Procedure" in path and "start=" in path else None
    summary = summary_of(client, ehr)
    assert (summary["state"], noted(summary)) == ("not_assessed", ["Procedure"])


def test_endless_documents_use_up_none_of_the_pages_for_diagnoses(client, ehr):
    is_spent = threading.Event()

    def interfere(path):
        if "/Condition" in path:
            is_spent.wait(20)
        if "/DocumentReference" not in path:
            return None
        if sum(is_further(each) for each, _ in ehr.calls) >= 100:
            is_spent.set()
        return leading_to("DocumentReference?patient=p1")

    ehr.reset(chart(condition("38341003")))  # so the diagnoses need a second page
    ehr.interfere = interfere
    summary = summary_of(client, ehr)
    assert (summary["state"], noted(summary)) == ("risk", ["DocumentReference"])


def test_a_slow_search_is_named_and_leaves_time_to_fetch_a_medication(client_with, ehr):
    order = {"resourceType": "MedicationRequest", "status": "active", "intent": "order"}
    order |= {"authoredOn": days_ago(9), "medicationReference": {"reference": "Medication/m1"}}
    ehr.reset([*chart(order), {"resourceType": "Medication", "id": "m1", "code": {"text": "paracetamol"}}])
    may_answer = threading.Event()

    def stall(path):
        if "/Flag" in path:
            may_answer.wait(20)

    ehr.interfere = stall
    summary = summary_of(client_with(**ehr.settings, fetch_seconds=3), ehr)
    may_answer.set()
    assert (summary["state"], noted(summary)) == ("risk", ["Flag"])


@pytest.mark.parametrize(
    ("kind", "category"), [("CarePlan", "assess-plan"), ("DocumentReference", "clinical-note")]
)
def test_a_server_that_insists_on_a_category_is_asked_again(client, ehr, kind, category):
    ehr.interfere = lambda path: (400, {}, {}) if f"/{kind}" in path and "category=" not in path else None
    assert noted(summary_of(client, ehr)) == []
    _, again = (path for path, _ in ehr.calls if f"/{kind}" in path)
    assert again.endswith(f"&category={category}")


def test_the_hook_heeds_a_scope_that_reads_only_some_diagnoses(client, ehr):
    granted = {"access_token": "t0ken", "scope": "patient/Condition.rs?category=encounter-diagnosis"}
    call = hook_call(chart(), prefetch={}, fhirServer=ehr.url, fhirAuthorization=granted)
    answer = client.post(HOOK, json=call, headers=WITH_KEY)
    assert answer.status_code == 412
    assert "scope covers only some" in answer.json["errors"][0]["message"]
