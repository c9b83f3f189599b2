"""The top of the patient view is the service's summary, in every state."""

import re

import pytest

from tests.dashboard.page import expect
from tests.dashboard.patients import THIN_ANSWERS, bundle_of, chart, chart_resources

# By name: what is typed, the state, and words that the summary must hold.
PATIENTS = {
    "risk": ({"Age": 72, "MMSE": 25, "Smoking": "Current"}, "risk", "help to stop smoking"),
    "memory complaint": (
        {"Age": 72, "MMSE": 30, "Memory complaint or MCI": "Yes"},
        "needs_assessment",
        "consider diagnostic assessment",
    ),
    "rare test": ({"Age": 72, "MMSE": 30, "AD8": 4}, "needs_assessment", "The AD8 is over 1"),
    "medicine": ({"Age": 72, "Dementia medicine": "Yes"}, "needs_assessment", "check its indication"),
    "dementia": ({"Age": 72, "MMSE": 25, "Known dementia": "Yes"}, "known_dementia", "care plan"),
    "Down syndrome": (
        {**THIN_ANSWERS, "Age": 62, "Down syndrome or a learning disability": "Yes"},
        "not_assessed",
        "general figures would mislead",
    ),
    "missing inputs": ({"Age": 62}, "not_assessed", "consider supplying sex"),
}


@pytest.mark.parametrize("name", PATIENTS)
def test_the_summary_is_shown_word_for_word_and_only_a_risk_has_a_figure(dashboard, name):
    answers, state, words = PATIENTS[name]
    *earlier, last = answers.items()
    dashboard.enter(dict(earlier))
    with dashboard.page.expect_response("**/v1/assess*") as response:
        dashboard.enter(dict([last]))
    summary, card = response.value.json()["summary"], dashboard.summary

    assert summary["state"] == state
    expect(card).to_contain_text(words)
    expect(card.locator(".risk, .verdict")).to_have_text(summary["headline"])
    # A leading model's cautions stand under "How far to trust it", and missing inputs are one next step.
    findings = [each["text"] for each in summary["findings"] if each["code"] != "missing_input"]
    shown = dashboard.results.locator(".alerts li, .findings li, .trust > .found li + li").filter(
        visible=True
    )
    assert sorted(shown.all_inner_texts()) == sorted(findings)
    expect(card.locator(".next-steps li")).to_have_text([each["text"] for each in summary["next_steps"]])
    expect(dashboard.page.locator("#announcement")).to_contain_text(summary["headline"])
    readable = dashboard.results.inner_text()
    assert bool(re.search(r"\d in 100|\b(Low|Raised|High)\b(?! cholesterol)", readable)) == (state == "risk")
    assert dashboard.accessibility_faults() == []


def test_figures_beside_advice_are_folded_away_and_stay_off_paper(dashboard):
    page = dashboard.enter(PATIENTS["memory complaint"][0]).page
    row = page.locator("[data-model=paquid-mmse-5y]")
    expect(row).to_be_hidden()
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert "A memory complaint" in printed and "in 100" not in printed

    page.emulate_media(media="screen")
    page.locator(".folded > summary").click()
    expect(row).to_be_visible()
    expect(row.locator(".band")).to_have_text("No band")
    expect(dashboard.risk).to_have_count(0)
    assert dashboard.accessibility_faults() == []


def test_the_lead_and_its_figure_are_the_services_own(dashboard):
    def led_by_thin(route):
        answer = route.fetch().json()
        answer["summary"] |= {"lead": "thin", "band": "low", "headline": "A headline", "findings": []}
        next(each for each in answer["results"] if each["model"]["id"] == "thin")["figure"] = "A figure"
        route.fulfill(json=answer)

    page = dashboard.enter(THIN_ANSWERS).page
    page.route("**/v1/assess*", led_by_thin)
    dashboard.enter({"MMSE": 24})  # by which another model has a higher band
    expect(dashboard.risk).to_have_text("A headline")
    expect(page.locator(".by")).to_contain_text("THIN")
    for place in ("[data-model=thin] > b", ".total .points"):
        expect(page.locator(place).last).to_have_text("A figure")
    expect(dashboard.results).not_to_contain_text("disagree")
    assert "Ignores" not in dashboard.results.inner_text()


def test_a_score_that_is_not_for_clinical_use_says_so(dashboard):
    more = {"Education": 9, "Parent with dementia": "No", "Hypertension": "No", "Lives alone": "No"}
    page = dashboard.open_chart(chart()).enter(more).page
    marked = page.locator(".model-row", has_text="Not meant for clinical use")
    expect(marked).to_have_attribute("data-model", "ukbdrs")
    dashboard.choose_model("ukbdrs")
    expect(page.locator(".evidence .card-head").first).to_contain_text("Not meant for clinical use")
    dashboard.go_to("Models")
    expect(page.locator("#catalogue").get_by_text("Not meant for clinical use")).to_have_count(2)


def test_the_form_offers_every_patient_input_and_unfolds_a_test_that_a_chart_gave(dashboard, service):
    with service.client() as client:
        rules = client.get("/v1/models").json()["patient_inputs"]
    assert len(rules) > 20
    for rule in rules:
        expect(dashboard.field(rule["label"])).to_have_count(1)
    expect(dashboard.field("In palliative care")).to_be_visible()
    expect(dashboard.field("Mini-Cog")).to_be_hidden()

    resources = chart_resources(mmse=2)
    resources[5]["code"]["coding"][0]["code"] = "72233-0"  # LOINC's Mini-Cog
    resources[6]["medicationCodeableConcept"]["coding"][0]["code"] = "135447"  # RxNorm's donepezil
    dashboard.open_chart(bundle_of(resources))
    expect(dashboard.field("Mini-Cog")).to_be_visible()
    expect(dashboard.field("Mini-Cog")).to_have_value("2")
    expect(dashboard.field("Dementia medicine").get_by_label("Yes")).to_be_checked()
    expect(dashboard.field("Known dementia").get_by_label("No", exact=True)).to_be_checked()
    expect(dashboard.summary).to_contain_text("The Mini-Cog is under 3")

    dashboard.press("New patient")
    expect(dashboard.field("Mini-Cog")).to_be_hidden()
