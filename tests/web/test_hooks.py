import json
import re
import time

import pytest
from hypothesis import HealthCheck, given, settings
from markdown_it import MarkdownIt

from dementia_risk.errors import SettingsError
from dementia_risk.outputs import card as cards
from dementia_risk.web import limits
from tests.web.fhir_server import fhir_server
from tests.web.fuzz import damaged
from tests.web.patients import HOOK, bundle, chart, condition, days_ago, hook_call, observation
from tests.web.server import sample
from tests.web.strict import assert_card

LOW_MMSE = observation("72106-8", 21, "{score}")
FAILURE = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "exception"}]}


def cards_of(client, call):
    answer = client.post(HOOK, json=call)
    assert answer.status_code == 200, answer.text
    for card in answer.json["cards"]:
        assert_card(card)
    return answer.json["cards"]


def test_discovery_offers_templates_that_a_site_can_change(client, client_with):
    (service,) = client.get("/cds-services").json["services"]
    assert (service["id"], service["hook"]) == ("dementia-risk", "patient-view")
    assert "http://loinc.org%7C72106-8" in service["prefetch"]["observations"]
    own = {"conditions": "Condition?subject={{context.patientId}}", "referrals": ""}
    prefetch = client_with(prefetch=own).get("/cds-services").json["services"][0]["prefetch"]
    assert prefetch["conditions"] == own["conditions"]
    assert "referrals" not in prefetch


@pytest.mark.parametrize(
    "faulty",
    [
        {"prefetch": {"conditions": ""}},
        {"prefetch": {"conditions": "Condition?code=1"}},
        {"card_models": ("thn",)},
    ],
)
def test_settings_that_could_never_give_a_right_card_stop_start_up(client_with, faulty):
    with pytest.raises(SettingsError):
        client_with(**faulty)


def test_a_raised_risk_gets_one_card_with_the_number_its_reasons_and_options(client):
    (thin,) = client.post("/v1/assess?complete=true&model=thin", json=bundle(chart())).json["results"]
    (card,) = cards_of(client, hook_call(chart()))
    assert f"{round(thin['probability'] * 100)} in 100 within 5 years" in card["summary"]
    for words in (
        "Age (78 years) adds",
        "Stroke or TIA (yes",
        "Evidence: Published",
        "**Bear in mind**",
        "only dementia that reaches the GP record",
        "**Options**",
    ):
        assert words in card["detail"]
    assert "links" not in card


def test_models_that_disagree_are_both_shown_and_the_higher_leads(client):
    (card,) = cards_of(client, hook_call(chart(observation("72106-8", 30, "{score}"), age=74)))
    risks = re.findall(r"([\d.]+) in 100 \((?:low|raised|high)\)", card["detail"])
    assert len(risks) == 2
    assert f": {max(risks, key=float)} in 100" in card["summary"]
    assert "disagree" in card["detail"]


def test_a_card_gives_the_evidence_for_its_risk(client_with):
    call = hook_call(chart(observation("72106-8", 25, "{score}"), age=74))
    (card,) = cards_of(client_with(card_models=("paquid-mmse-5y",)), call)
    assert "95% interval" in card["detail"]


@pytest.mark.parametrize("age", [50, 62, 78, 95])
@pytest.mark.parametrize("sign", [LOW_MMSE, condition("386805003")])
def test_signs_of_impairment_get_advice_at_any_age_and_no_number(client, age, sign):
    (card,) = cards_of(client, hook_call(chart(sign, age=age)))
    assert "consider diagnostic assessment" in card["summary"]
    assert "in 100" not in card["summary"] + card["detail"]


def referral(days):
    request = {"resourceType": "ServiceRequest", "status": "active", "intent": "order"}
    return request | {"code": {"text": "Referral to memory clinic"}, "authoredOn": days_ago(days)}


@pytest.mark.parametrize(
    "call",
    [
        hook_call(chart(age=61)),
        hook_call(chart(LOW_MMSE, condition("26929004"))),
        hook_call(chart(LOW_MMSE, referral(10))),
        hook_call([chart()[0] | {"deceasedBoolean": True}, *chart(LOW_MMSE)[1:]]),
        *(
            hook_call(chart(LOW_MMSE), user)
            for user in ("Patient/p1", "RelatedPerson/2", "http://a/Patient/1")
        ),
    ],
    ids=["low", "dementia", "referred", "dead", "patient", "proxy", "patient-url"],
)
def test_no_card(client, call):
    assert cards_of(client, call) == []


def test_an_old_referral_does_not_silence_the_card(client):
    assert cards_of(
        client, hook_call(chart(LOW_MMSE, referral(400)), "https://ehr.example/PractitionerRole/1")
    )


def test_a_site_chooses_what_gets_a_card(client, client_with):
    call = hook_call(chart(age=75))
    assert cards_of(client, call)[0]["summary"].startswith("Raised")
    assert cards_of(client_with(card_band="high"), call) == []
    assert cards_of(client_with(card_models=("caide",)), call) == []
    launch = {"smart_client_id": "app", "smart_secret": "s" * 32, "fhir_servers": ("https://ehr.example",)}
    guarded = client_with(**launch, public_url="https://risk.example/", api_keys=("key",))
    guarded.environ_base["HTTP_AUTHORIZATION"] = "Bearer key"
    (card,) = cards_of(guarded, call)
    assert [(link["type"], link["url"]) for link in card["links"]] == [
        ("smart", "https://risk.example/launch")
    ]


def test_silent_mode_scores_and_counts_but_shows_nothing(client_with):
    client = client_with(silent=True)

    def counts():
        text = client.get("/metrics").text
        scored = sample(text, "results_total", model="thin", status="scored")
        return sample(text, "hook_calls_total", outcome="silent_card"), scored

    before = counts()
    assert cards_of(client, hook_call(chart())) == []
    assert counts() == (before[0] + 1, before[1] + 1)


@pytest.mark.parametrize(
    "text",
    ["[a](https://x.example) ![b](c) <img src=x> <https://x.example>", "*a* _b_ `c` &amp; \\*", "# a\n\n> b"],
)
def test_text_stays_text_in_markdown(text):
    (line,) = [token for token in MarkdownIt().parse(cards._list("Why", [text])) if token.type == "inline"][
        1:
    ]
    assert [(part.type, part.content) for part in line.children] == [("text", " ".join(text.split()))]


def test_the_specifications_feedback_is_counted_without_its_free_text(client, shared):
    def overridden(reason):
        return sample(client.get("/metrics").text, "card_feedback_total", outcome="overridden", reason=reason)

    before = overridden("other"), overridden("declined")
    for path in (shared / "data/fhir/cds-hooks/spec-2.0.1-examples").glob("feedback-*.json"):
        assert client.post(f"{HOOK}/feedback", data=path.read_bytes()).status_code == 200
    ours = {"card": "1", "outcome": "overridden", "overrideReason": {"reason": {"code": "declined"}}}
    client.post(f"{HOOK}/feedback", json={"feedback": [ours]})
    assert (overridden("other"), overridden("declined")) == (before[0] + 1, before[1] + 1)
    assert (
        client.post(f"{HOOK}/feedback", json={"feedback": [ours | {"outcome": "liked"}]}).status_code == 400
    )


def short_calls():
    """Every way in which a prefetch key can fall short. Each hides the Alzheimer's that comes last."""
    call = hook_call(chart(condition("26929004")))
    first = [entry["resource"] for entry in call["prefetch"].pop("conditions")["entry"][:2]]
    states = {
        "failed": FAILURE,
        "truncated": bundle(first, "searchset", total=3),
        "repeated": bundle([*first, first[0]], "searchset", total=3),
        "failed-inside": bundle([*first, FAILURE], "searchset"),
        "paged": bundle(
            first, "searchset", link=[{"relation": "next", "url": "Condition?patient=p1&start=2"}]
        ),
        "nonsense": [1],
    }
    others = (
        pytest.param(call | {"prefetch": call["prefetch"] | {"conditions": v}}, id=k)
        for k, v in states.items()
    )
    return [pytest.param(call, id="absent"), *others]


@pytest.mark.parametrize("call", short_calls())
def test_a_search_that_is_not_whole_is_fetched_or_else_refused(client, client_with, call):
    with fhir_server(chart(condition("26929004"))) as ehr:
        call = call | {"fhirServer": ehr.url}
        refusal = client.post(HOOK, json=call)
        assert (refusal.status_code, refusal.json["errors"][0]["input"]) == (412, "conditions")
        assert ehr.calls == []
        assert cards_of(client_with(fhir_servers=(ehr.url,)), call) == []
        assert {path.partition("?")[0] for path, _ in ehr.calls} == {"/fhir/Condition"}


@pytest.fixture
def ehr():
    with fhir_server(chart(*[condition("38341003")] * 4)) as server:
        yield server


def fetching_call(ehr):
    return hook_call(chart(), prefetch={}, fhirServer=ehr.url, fhirAuthorization={"access_token": "t0ken"})


def test_a_fetched_chart_gives_the_same_card_as_a_prefetched_one(client_with, ehr):
    client = client_with(fhir_servers=(ehr.url,))
    (fetched,) = cards_of(client, fetching_call(ehr))
    assert sum(path.startswith("/fhir/Condition") for path, _ in ehr.calls) == 3
    assert {token for _, token in ehr.calls} == {"Bearer t0ken"}
    assert fetched["detail"] == cards_of(client, hook_call(ehr.resources))[0]["detail"]


def test_a_failed_search_for_referrals_is_stated_on_the_card(client_with, ehr):
    ehr.interfere = lambda path: (403, {}, FAILURE) if "ServiceRequest" in path else None
    (card,) = cards_of(client_with(fhir_servers=(ehr.url,)), fetching_call(ehr))
    assert "Not searched in full: ServiceRequest" in card["detail"]


def leading_to(url):
    return 200, {}, bundle([], "searchset", link=[{"relation": "next", "url": url}])


def redirecting_to(url):
    return 302, {"Location": url}, b""


@pytest.mark.parametrize("detour", [leading_to, redirecting_to])
def test_links_and_redirects_stay_within_the_allow_list(client_with, ehr, detour):
    with fhir_server(ehr.resources) as other:
        elsewhere = f"{other.url}/Condition?patient=p1"
        for target in (elsewhere, f"{ehr.url}-2/x", f"{ehr.url}/../x", f"{ehr.url}/%2e%2e/x"):
            ehr.interfere = lambda path, target=target: detour(target) if "Condition" in path else None
            answer = client_with(fhir_servers=(ehr.url,)).post(HOOK, json=fetching_call(ehr))
            assert "not in DEMENTIA_RISK_FHIR_SERVERS" in answer.json["errors"][0]["message"]
        assert other.calls == []
        assert not any(path.endswith("/x") for path, _ in ehr.calls)

        ehr.interfere = lambda path: detour(elsewhere) if "Condition" in path else None
        answer = client_with(fhir_servers=(ehr.url, other.url)).post(HOOK, json=fetching_call(ehr))
        assert "belongs to another server" in answer.json["errors"][0]["message"]
        assert other.calls == []


def test_a_server_that_is_not_listed_is_never_called(client_with, ehr):
    assert (
        client_with(fhir_servers=(f"{ehr.origin}/other",)).post(HOOK, json=fetching_call(ehr)).status_code
        == 412
    )
    assert ehr.calls == []


@pytest.mark.parametrize(
    ("interference", "reason"),
    [
        (lambda: leading_to("Condition?patient=p1"), f"over {limits.FETCH_PAGES} pages"),
        (lambda: redirecting_to("Condition?patient=p1"), "redirected more than"),
        (lambda: (200, {}, b" " * (limits.FETCH_BYTES + 1)), "bytes"),
        (lambda: (200, {}, b"[" * 100_000), "nested"),
        (lambda: (200, {}, b"<html>"), "not a FHIR resource"),
        (lambda: (500, {}, FAILURE), "answered 500"),
        (lambda: time.sleep(3), "took over"),
    ],
)
def test_fetching_has_limits(client_with, ehr, interference, reason):
    ehr.interfere = lambda path: interference()
    call = hook_call(chart(), fhirServer=ehr.url)
    del call["prefetch"]["conditions"]
    client = client_with(fhir_servers=(ehr.url,), fetch_seconds=0.2 if reason == "took over" else 60)
    answer = client.post(HOOK, json=call)
    assert answer.status_code == 412
    assert reason in answer.json["errors"][0]["message"]


ORDER = {"resourceType": "MedicationRequest", "status": "active", "intent": "order"}
BY_REFERENCE = ORDER | {"medicationReference": {"reference": "Medication/m1"}}


@pytest.mark.parametrize(
    "fault",
    [
        BY_REFERENCE,
        condition("26929004") | {"onsetAge": {"value": "x"}},
        condition("26929004") | {"subject": {"reference": "Patient/p2"}},
    ],
)
def test_an_incomplete_chart_is_refused_unless_it_gives_advice(client, fault):
    def refusals():
        return sample(client.get("/metrics").text, "hook_calls_total", outcome="chart_incomplete")

    before = refusals()
    assert client.post(HOOK, json=hook_call(chart(fault))).status_code == 412
    assert "diagnostic assessment" in cards_of(client, hook_call(chart(fault, LOW_MMSE)))[0]["summary"]
    assert refusals() == before + 1


@pytest.mark.parametrize(("name", "shown"), [("paracetamol", "dementia risk"), ("donepezil", "indication")])
def test_a_medication_that_was_left_out_is_fetched(client_with, name, shown):
    with fhir_server([{"resourceType": "Medication", "id": "m1", "code": {"text": name}}]) as ehr:
        client, call = (
            client_with(fhir_servers=(ehr.url,)),
            hook_call(chart(BY_REFERENCE), fhirServer=ehr.url),
        )
        (card,) = cards_of(client, call)
        assert shown in card["summary"]
        assert [path for path, _ in ehr.calls] == ["/fhir/Medication/m1"]
        ehr.resources = []
        assert client.post(HOOK, json=call).status_code == 412


def test_another_servers_medication_is_not_looked_up_by_its_id(client_with):
    with fhir_server([{"resourceType": "Medication", "id": "m1", "code": {"text": "Paracetamol"}}]) as ehr:
        client = client_with(fhir_servers=(ehr.url,))
        for base, status in (
            (ehr.url.rstrip("/"), 200),
            (ehr.url.replace("/fhir", "/other").rstrip("/"), 412),
        ):
            order = ORDER | {"medicationReference": {"reference": f"{base}/Medication/m1"}}
            assert client.post(HOOK, json=hook_call(chart(order), fhirServer=ehr.url)).status_code == status
        assert len(ehr.calls) == 1


def test_a_suppressed_warning_fails_a_search_unless_the_site_calls_it_routine(client, monkeypatch):
    warning = FAILURE | {"issue": [{"severity": "warning", "code": "suppressed"}]}
    call = hook_call(chart())
    call["prefetch"]["conditions"]["entry"].append({"resource": warning})
    assert client.post(HOOK, json=call).status_code == 412
    monkeypatch.setenv("DEMENTIA_RISK_ROUTINE_WARNINGS", '["suppressed"]')
    assert cards_of(client, call)


def test_the_observation_search_asks_for_every_sign_of_impairment(client):
    search = client.get("/cds-services").json["services"][0]["prefetch"]["observations"]
    for code in ("72107-6", "72133-2", "447316007", "386807006", "48167000", "55533009"):
        assert f"%7C{code}" in search


def test_a_prefetch_about_someone_else_is_never_scored(client):
    call = hook_call(chart(LOW_MMSE))
    call["context"]["patientId"] = "p2"
    assert client.post(HOOK, json=call).status_code == 422
    assert client.post(HOOK, data=json.dumps(call).replace("patient-view", "order-sign")).status_code == 400


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damaged(hook_call(chart(LOW_MMSE, referral(400)))))
def test_no_damage_to_a_call_breaks_the_hook(client, call):
    assert client.post(HOOK, data=json.dumps(call)).status_code in (200, 400, 412, 422)


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damaged(bundle(chart()[2:], "searchset", total=3, link=[{"relation": "next", "url": "Condition"}])))
def test_no_damage_to_a_page_breaks_the_fetching(client_with, ehr, page):
    call = hook_call(chart(), fhirServer=ehr.url)
    call["prefetch"]["conditions"] = page
    answer = client_with(fhir_servers=(ehr.url,)).post(HOOK, data=json.dumps(call))
    assert answer.status_code in (200, 400, 412, 422)


@pytest.mark.parametrize("cut_short", ["medications", "conditions", "patient"])
def test_advice_is_given_however_incomplete_the_chart(client, cut_short):
    call = hook_call(chart(LOW_MMSE))
    del call["prefetch"][cut_short]
    (card,) = cards_of(client, call)
    assert "consider diagnostic assessment" in card["summary"]
    assert "The chart is incomplete" in card["detail"]


def test_a_borderline_moca_gives_a_card_only_where_the_risk_would(client):
    moca = observation("72172-0", 24, "{score}")
    assert cards_of(client, hook_call(chart(moca, age=62))) == []
    (card,) = cards_of(client, hook_call(chart(moca)))
    assert "consider diagnostic assessment" in card["summary"]


def test_palliative_care_gets_no_risk_card(client):
    assert cards_of(client, hook_call(chart(condition("103735009")))) == []
