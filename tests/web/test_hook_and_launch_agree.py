"""The same charts, pages and failures through the hook and the SMART launch, on another's search engine."""

import json
import re

import pytest

from dementia_risk.web.routes import cds_hooks
from tests.dashboard.ehr import TOKEN, assess_launched, launch
from tests.web.medplum_ehr import medplum_ehr
from tests.web.patients import (
    DEMENTIA_FLAG,
    HOOK,
    PALLIATIVE_CARE,
    SNOMED,
    bundle,
    chart,
    coded,
    condition,
    days_ago,
    hook_call,
    observation,
)

INCOMPLETE, ADVICE, DEMENTIA = "search_incomplete", "needs_assessment", "known_dementia"
FAILURE = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "exception"}]}


def visit(reason="185349003", days=60):
    period = {"start": days_ago(days), "end": days_ago(days)}
    return {
        "resourceType": "Encounter",
        "status": "finished",
        "period": period,
        "reasonCode": [coded(SNOMED, reason)],
    }


def finding(snomed):
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": coded(SNOMED, snomed),
        "effectiveDateTime": days_ago(30),
    }


COMPLAINT = visit("386807006")
# The complaint is on the second page.
VISITS = [visit(), visit(), COMPLAINT, visit()]
LOCAL_MOCA = observation("", 15, "{score}") | {
    "code": coded("urn:example", "3040") | {"text": "MoCA Total Score"}
}
SURVEY = {"category": [coded("http://terminology.hl7.org/CodeSystem/observation-category", "survey")]}
DONEPEZIL = {"resourceType": "MedicationStatement", "status": "active"} | {
    "medicationCodeableConcept": {"text": "Donepezil 5 mg"}
}
HOUSING = finding("") | {
    "code": coded("http://loinc.org", "71802-3"),
    "valueCodeableConcept": coded(SNOMED, "160734000"),
}


@pytest.fixture(scope="module")
def running():
    with medplum_ehr() as ehr:
        yield ehr


@pytest.fixture
def summary_of(running, client_with, monkeypatch):
    """Gives the summary of a woman of 62, whose risk is otherwise low, once both ways in agree on it.

    `fault` takes the path and the engine's answer, and gives the answer to send.
    """
    behind_hook, assess = [], cds_hooks.assess_and_count

    def recording(*arguments, **options):
        behind_hook.append(assess(*arguments, **options))
        return behind_hook[-1]

    monkeypatch.setattr(cds_hooks, "assess_and_count", recording)

    def both_ways(records, fault=lambda path, answer: answer):
        running.reset(chart(*records, age=62))
        running.interfere = lambda path: fault(path, running.answer(path)) if "?patient=" in path else None
        client = client_with(**running.settings, fetch_seconds=60)
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {running.settings['api_keys'][0]}"
        access = {"fhirServer": running.url, "fhirAuthorization": {"access_token": TOKEN}}
        hook = client.post(HOOK, json=hook_call(running.resources, prefetch={}, **access))
        launched = launch(client, running)
        assert launched.status_code == 200, launched.text
        summary = assess_launched(client, launched.json).json["summary"]
        assert summary == json.loads(json.dumps(behind_hook.pop().summary))
        is_refused = summary["state"] == "not_assessed" and INCOMPLETE in codes_of(summary)
        assert hook.status_code == (412 if is_refused else 200)
        assert bool(hook.json.get("cards")) == (summary["state"] == ADVICE)
        return summary

    return both_ways


def codes_of(summary):
    return {found["code"] for found in summary["findings"]}


def assert_incomplete(summary):
    assert (summary["state"], summary["band"]) == ("not_assessed", None)
    assert INCOMPLETE in codes_of(summary)


def answering(pattern, status):
    return lambda path, answer: (status, {}, FAILURE) if re.search(pattern, path) else answer


def changing(pattern, change):
    return lambda path, answer: (200, {}, change(answer[2])) if re.search(pattern, path) else answer


def test_a_whole_chart_with_nothing_in_it_is_low(summary_of):
    summary = summary_of([visit()] * 5)
    assert (summary["state"], summary["band"]) == ("risk", "low")
    assert "chart_note" not in codes_of(summary)


@pytest.mark.parametrize(
    ("records", "state"),
    [
        pytest.param(VISITS, ADVICE, id="complaint-on-page-2"),
        pytest.param(
            [condition("38341003")] * 4 + [condition("26929004")], DEMENTIA, id="dementia-on-page-4"
        ),
        pytest.param([LOCAL_MOCA], ADVICE, id="local-moca"),
        pytest.param([LOCAL_MOCA | SURVEY], ADVICE, id="local-moca-in-a-survey"),
        pytest.param([DONEPEZIL], ADVICE, id="medication-statement"),
        pytest.param([PALLIATIVE_CARE], "not_assessed", id="palliative-procedure"),
        pytest.param([DEMENTIA_FLAG], ADVICE, id="flag"),
    ],
)
def test_what_matters_is_found_wherever_it_lies(summary_of, records, state):
    assert summary_of(records)["state"] == state


@pytest.mark.parametrize(
    ("record", "state"),
    [
        (finding("26929004"), DEMENTIA),
        (finding("49049000"), "not_assessed"),
        (finding("41040004"), "not_assessed"),
        (finding("103735009"), "not_assessed"),
        (HOUSING, "not_assessed"),
    ],
    ids=["alzheimers", "parkinsons", "down-syndrome", "palliative", "nursing-home"],
)
def test_a_diagnosis_filed_as_an_observation_is_found_by_its_code(summary_of, record, state):
    summary = summary_of([record | {"category": [coded("urn:example", "other")]}])
    assert summary["state"] == state
    assert INCOMPLETE not in codes_of(summary)


def test_old_visits_are_not_fetched(summary_of, running):
    assert summary_of([visit(days=7 * 365)] * 9 + [visit("386807006", days=5 * 365 - 9)])["state"] == ADVICE
    assert sum(path.startswith("/fhir/Encounter") for path, _ in running.calls) == 2  # one page each way


@pytest.mark.parametrize(
    ("record", "search", "status"),
    [
        (COMPLAINT, "Encounter", 500),
        (COMPLAINT, "Encounter", 403),
        (COMPLAINT, "Encounter", 400),
        (COMPLAINT, "Encounter", 429),
        (condition("26929004"), "Condition.*_offset", 500),
        (DONEPEZIL | {"resourceType": "MedicationRequest", "intent": "order"}, "MedicationRequest", 404),
        (DONEPEZIL, "MedicationStatement", 500),
        (LOCAL_MOCA | SURVEY, "category=", 403),
        (LOCAL_MOCA, "missing", 503),
        (finding("26929004") | {"category": [coded("urn:example", "other")]}, r"\b26929004", 400),
    ],
)
def test_a_failed_search_that_hides_a_sign_gives_no_risk(summary_of, record, search, status):
    assert summary_of([record])["state"] in (ADVICE, DEMENTIA)
    assert_incomplete(summary_of([record], answering(search, status)))


def without(name):
    return lambda page: {key: value for key, value in page.items() if key != name}


def repeating_the_first(page):
    """The complaint gives way to a visit that the first page also held."""
    entries = [entry for entry in page["entry"] if entry["resource"]["reasonCode"] != COMPLAINT["reasonCode"]]
    return page | {"entry": [{"resource": chart(*VISITS)[4]}, *entries]}


def padded_with_includes(page):
    included = [chart(visit())[-1] | {"id": f"part-of-{number}"} for number in range(2)]
    entries = [{"resource": each, "search": {"mode": "include"}} for each in included]
    return without("link")(page) | {"entry": page["entry"] + entries}


def someone_elses(kind, *more):
    record = {"resourceType": kind, "id": "x", "status": "active", "subject": {"reference": "Patient/p2"}}
    return changing(f"/{kind}", lambda page: bundle([record, *more], "searchset", total=1))


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(changing("Encounter", without("link")), id="no-next-link"),
        pytest.param(changing("Encounter", padded_with_includes), id="includes-make-up-the-total"),
        pytest.param(changing("Encounter.*_offset", repeating_the_first), id="overlap"),
        pytest.param(
            lambda path, answer: changing("Encounter", without("total"))(
                path, changing("Encounter.*_offset", repeating_the_first)(path, answer)
            ),
            id="overlap-with-no-total",
        ),
        pytest.param(changing("Encounter.*_offset", lambda page: FAILURE), id="outcome-for-a-page"),
        pytest.param(changing("Encounter.*_offset", lambda page: b"<html>"), id="html-for-a-page"),
        pytest.param(someone_elses("Encounter"), id="another-patient"),
        pytest.param(
            someone_elses("Encounter", {"resourceType": "Patient", "id": "p2"}), id="with-her-patient"
        ),
    ],
)
def test_pages_that_lose_the_complaint_give_no_risk(summary_of, fault):
    assert_incomplete(summary_of(VISITS, fault))


@pytest.mark.parametrize("kind", ["Condition", "Observation", "MedicationStatement", "ServiceRequest"])
def test_another_patients_records_give_no_risk(summary_of, kind):
    assert_incomplete(summary_of([], someone_elses(kind)))


@pytest.mark.parametrize(
    "fault", [answering("Encounter.*_offset", 500), changing("Encounter.*_offset", lambda page: FAILURE)]
)
def test_a_sign_on_the_page_before_a_failure_still_gives_advice(summary_of, fault):
    summary = summary_of([COMPLAINT, visit(), visit()], fault)
    assert summary["state"] == ADVICE
    assert INCOMPLETE in codes_of(summary)


@pytest.mark.parametrize(
    ("search", "status", "noted"),
    [
        ("ServiceRequest", 500, ["ServiceRequest"]),
        ("MedicationStatement", 404, ["MedicationStatement"]),
        ("MedicationStatement", 403, ["MedicationStatement"]),
        ("category=", 400, ["Observation"]),
        ("missing", 400, []),
    ],
)
def test_a_search_that_an_ehr_need_not_offer_leaves_the_risk(summary_of, search, status, noted):
    summary = summary_of([], answering(search, status))
    assert summary["headline"] == summary_of([])["headline"]
    assert re.findall(r"Not searched in full: (\w+)", json.dumps(summary)) == noted


def test_a_busy_server_is_asked_again(summary_of):
    asked = []

    def busy_at_first(path, answer):
        asked.append(path)
        return (429, {"Retry-After": "0"}, FAILURE) if asked.count(path) % 2 else answer

    summary = summary_of(VISITS, busy_at_first)
    assert summary["state"] == ADVICE
    assert INCOMPLETE not in codes_of(summary)
