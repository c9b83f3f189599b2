import gzip
import json
import re

import pytest

from tests.dashboard.page import expect
from tests.dashboard.patients import DIGIT_SYMBOL, MARKUP, bundle_of, chart, chart_resources

EVERYTHING_ELSE = {
    DIGIT_SYMBOL: 12,
    "Education": 9,
    "Parent with dementia": "Yes",
    "Hypertension": "Yes",
    "Lives alone": "Yes",
    "APOE e4 carrier": "Yes",
    "Difficulty managing money": "Yes",
    "Difficulty preparing meals": "No",
    "Exercises in leisure time": "No",
    "Ever had a stroke": "Yes",
    "PHQ-2": 2,
}


def assert_matches_the_api(dashboard, service, body, query=""):
    with service.client() as client:
        results = client.post(f"/v1/assess{query}", json=body).json()["results"]
    risks = {result["model"]["id"]: result["probability"] for result in results if "probability" in result}
    assert len(risks) > 1
    # A ten-year model is shown in the row of its five-year twin.
    for later in [model for model in risks if model.endswith("-10y")]:
        row = dashboard.page.locator(f"[data-model={later.replace('-10y', '-5y')}]")
        expect(row).to_contain_text(f"within 10 years: {100 * risks.pop(later):.0f}")
    expect(dashboard.page.locator("[data-model]")).to_have_count(len(risks))
    for model, risk in risks.items():
        shown = dashboard.page.locator(f"[data-model={model}] > b").text_content()
        assert float(shown.split()[0]) == pytest.approx(risk * 100, abs=0.5)


def test_a_chart_fills_the_form_and_an_entry_overrides_it(dashboard, service):
    page = dashboard.page
    dashboard.enter({DIGIT_SYMBOL: 5})  # of the patient before
    dashboard.open_chart(chart())
    expect(page.get_by_role("heading", level=1)).to_have_text("Test Example")
    expect(dashboard.field(DIGIT_SYMBOL)).to_have_value("")
    expect(dashboard.field("MMSE")).to_have_value("25")
    expect(dashboard.field("MMSE")).to_have_accessible_description(re.compile("Chart, 3 Apr 2026"))
    expect(dashboard.field("Depression").get_by_label("Yes")).to_be_checked()
    expect(dashboard.field("Depression in the past year").get_by_label("No", exact=True)).to_be_checked()
    assert_matches_the_api(dashboard, service, chart())

    dashboard.choose_model("thin")
    expect(page.locator(".contributions")).to_contain_text("Stroke or TIA: yeschart, 20 Nov 2023")
    expect(dashboard.results).to_contain_text("Not in the chart, so taken as no: depression")

    dashboard.enter({"MMSE": 29, "Diabetes": "No"})
    assert_matches_the_api(dashboard, service, {"bundle": chart(), "inputs": {"mmse": 29, "diabetes": False}})
    dashboard.press("Back to “25”")
    expect(dashboard.field("MMSE")).to_have_value("25")

    page.get_by_label("Read the chart as of").fill("2026-03-01")  # before the MMSE
    expect(dashboard.field("MMSE")).to_have_value("")
    expect(page.locator("[data-model=paquid-mmse-5y]")).to_have_count(0)

    dashboard.press("New patient")
    assert "Example" not in page.content()
    expect(dashboard.field("Age")).to_have_value("")


def test_a_chart_without_medicines_is_not_taken_to_have_none(dashboard):
    dashboard.open_chart(bundle_of(chart_resources()[:-1]))
    row = dashboard.page.locator(".unscored li", has_text="THIN")
    expect(row).to_contain_text("The chart has no MedicationRequest resources")
    expect(dashboard.field("Takes aspirin").get_by_label("Unknown")).to_be_checked()
    dashboard.page.get_by_label("Whole chart").check()
    expect(dashboard.page.locator("[data-model=thin]")).to_contain_text("in 100")


def test_a_file_that_is_not_one_living_patient_gives_a_reason_and_no_number(dashboard):
    patient, *records = chart_resources()
    for content, reason in [
        (b"id,age\n1,72\n", "is not JSON"),
        (patient, "is not a FHIR Bundle"),
        (bundle_of(records), "lacks the patient's Patient resource"),
        (bundle_of([patient, patient | {"id": "p2"}]), "holds 2 patients"),
        (bundle_of([patient | {"deceasedBoolean": True}, *records]), "The patient has died."),
    ]:
        expect(dashboard.open_chart(chart()).risk).to_be_visible()
        expect(dashboard.open_chart(content).results).to_contain_text(reason)
        expect(dashboard.risk).to_have_count(0)


def test_a_dropped_chart_stays_text_and_leaves_no_trace(dashboard, service):
    page, addresses = dashboard.page, []
    page.on("request", lambda request: addresses.append(request.url))
    content = "\ufeff" + json.dumps(chart(family=MARKUP, patient_id="patient-zq7"))
    dropped = page.evaluate_handle(
        """([text, name]) => {
            const data = new DataTransfer();
            data.items.add(new File([text], name));
            return data;
        }""",
        [content, f"{MARKUP}.json"],
    )
    page.locator(".welcome").dispatch_event("drop", {"dataTransfer": dropped})
    expect(dashboard.risk).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Test {MARKUP}")
    expect(page.locator("main img")).to_have_count(0)
    assert dashboard.stored() == []
    assert page.title() == "Dementia Risk"
    assert set(addresses) == {f"{service.url}/v1/assess?"}
    assert "zq7" not in service.output


def test_a_synthea_chart_agrees_with_the_api(dashboard, service, shared):
    (path,) = (shared / "data/fhir/synthea-fhir-r4").glob("Alden_Considine_*")
    content = gzip.decompress(path.read_bytes())
    dashboard.open_chart(content)
    dashboard.page.get_by_label("Read the chart as of").fill("2020-01-01")
    dashboard.enter({"MMSE": 27})
    body = {"bundle": json.loads(content), "inputs": {"mmse": 27}}
    assert_matches_the_api(dashboard, service, body, "?as_of=2020-01-01")


def test_the_fullest_result_prints_on_one_page(dashboard):
    page = dashboard.open_chart(chart()).enter(EVERYTHING_ELSE).page
    expect(page.locator("[data-model]")).to_have_count(7)
    for model, paper in (("paquid-5y", "A4"), ("nhanes-screen", "Letter"), ("thin", "Letter")):
        dashboard.choose_model(model)
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1

    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    for part in (
        "Test Example",
        "within 5 years",
        "MMSE: 25 (chart, 3 Apr 2026)",
        "not a published score",
    ):
        assert part in printed
    assert "What if" not in printed
