"""The draft referral on a card, and what the hook counts."""

import pytest

from dementia_risk.errors import SettingsError
from dementia_risk.outputs.card import card_for
from dementia_risk.outputs.referral import ReferralCodes
from dementia_risk.records.assessment import assess
from dementia_risk.web.settings import Settings
from tests.web.patients import HOOK, chart, condition, days_ago, hook_call, observation
from tests.web.server import sample
from tests.web.strict import assert_card, assert_fhir

LOW_MMSE = observation("72106-8", 21, "{score}")


def cards_for(client, *records):
    return client.post(HOOK, json=hook_call(chart(*records))).json["cards"]


def draft_in(card):
    (suggestion,) = card["suggestions"]
    (action,) = suggestion["actions"]
    assert action["type"] == "create"
    return action["resource"]


def test_advice_offers_a_valid_draft_for_this_patient_and_a_risk_does_not(client):
    (card,) = cards_for(client, LOW_MMSE)
    assert_card(card)
    assert card["selectionBehavior"] == "any"
    draft = draft_in(card)
    assert_fhir(draft)
    assert (draft["resourceType"], draft["status"]) == ("ServiceRequest", "draft")
    assert draft["subject"] == {"reference": "Patient/p1"}
    assert "MMSE" in draft["note"][0]["text"]
    (risk,) = cards_for(client)
    assert not {"suggestions", "selectionBehavior"} & risk.keys()


def test_advice_offers_no_draft_where_the_next_steps_leave_out_a_referral(models):
    assessment = assess(models.values(), None, None, {"age": 78, "mmse": 21})
    assert "suggestions" in card_for(assessment, models, None, ReferralCodes())
    steps = assessment.summary["next_steps"]
    steps[:] = [step for step in steps if step["code"] != "consider_referral"]
    assert "suggestions" not in card_for(assessment, models, None, ReferralCodes())


def test_delirium_alone_gets_a_card_and_no_draft(client):
    delirium = condition("2776000") | {"onsetDateTime": days_ago(32)}
    (card,) = cards_for(client, delirium)
    assert "suggestions" not in card


@pytest.mark.parametrize(
    ("status", "intent", "cards"),
    [("draft", "proposal", 1), ("draft", "order", 1), ("active", "proposal", 1), ("active", "order", 0)],
)
def test_our_own_draft_silences_the_card_only_once_it_is_signed(client, status, intent, cards):
    draft = draft_in(cards_for(client, LOW_MMSE)[0])
    stored = draft | {"status": status, "intent": intent, "authoredOn": days_ago(0)}
    again = cards_for(client, LOW_MMSE, stored)
    assert len(again) == cards
    assert all(draft_in(card) == draft for card in again)


@pytest.mark.parametrize("text", ["1234", "urn:x|", "|1234"])
def test_a_referral_code_needs_its_system(text):
    with pytest.raises(SettingsError, match="REFERRAL_CODE"):
        Settings.from_environment({"DEMENTIA_RISK_REFERRAL_CODE": text})


def test_a_topic_lasts_until_there_is_news(client):
    charts = [[LOW_MMSE], [LOW_MMSE], [LOW_MMSE, condition("386805003")], []]
    first, same, more, risk = (cards_for(client, *each)[0]["source"]["topic"]["code"] for each in charts)
    assert first == same
    assert len({first, more, risk}) == 3
    assert first.isalnum() and risk.isalnum()


def test_only_accepting_this_cards_draft_counts_as_a_referral(client):
    def counted():
        return sample(client.get("/metrics").text, "card_feedback_total", reason="draft-referral")

    card, other = (cards_for(client, LOW_MMSE)[0] for _ in range(2))
    before = counted()
    for accepted, expected in ((other, 0), (card, 1)):
        suggestions = [{"id": accepted["suggestions"][0]["uuid"]}]
        item = {"card": card["uuid"], "outcome": "accepted", "acceptedSuggestions": suggestions}
        assert client.post(f"{HOOK}/feedback", json={"feedback": [item]}).status_code == 200
        assert counted() - before == expected


def without_conditions():
    call = hook_call(chart())
    del call["prefetch"]["conditions"]
    return call


@pytest.mark.parametrize("silent", [False, True])
@pytest.mark.parametrize(
    ("call", "labels"),
    [
        (hook_call(chart(age=61)), {"state": "risk", "band": "low"}),
        (hook_call(chart(LOW_MMSE)), {"state": "needs_assessment"}),
        (hook_call(chart(condition("26929004"))), {"state": "known_dementia"}),
        (hook_call([chart()[0] | {"deceasedBoolean": True}]), {"reason": "deceased"}),
        (hook_call(chart(condition("49049000"))), {"reason": "figures_mislead"}),
        (hook_call(chart(age=20)), {"reason": "no_model"}),
        (without_conditions(), {"reason": "chart_incomplete"}),
    ],
)
def test_the_hook_counts_each_state_and_reason_though_it_shows_nothing(client_with, silent, call, labels):
    client = client_with(silent=silent)
    before = sample(client.get("/metrics").text, "assessments_total", **labels)
    client.post(HOOK, json=call)
    assert sample(client.get("/metrics").text, "assessments_total", **labels) == before + 1
