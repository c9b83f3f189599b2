"""The patient's answer: always in sight, never more comforting than the whole, and legible on paper."""

import re

import pytest

import dementia_risk
from tests.dashboard.page import DESKTOP, expect
from tests.dashboard.paper import printed
from tests.dashboard.patients import (
    CAIDE_ANSWERS,
    DIGIT_SYMBOL,
    THIN_ANSWERS,
    bundle_of,
    chart,
    chart_resources,
)

FRAME = {"width": 380, "height": 600}
NO_RISK_FACTORS = {**THIN_ANSWERS, "Diabetes": "No", "Takes antihypertensives": "No", "Smoking": "Never"}
# Low within five years, and high within twenty.
MIDLIFE = {
    **NO_RISK_FACTORS,
    **CAIDE_ANSWERS,
    "Age": 62,
    "Total cholesterol": 7,
    "Physically inactive": "Yes",
}

_IS_IN_SIGHT = """(words) => [...document.querySelectorAll("[data-brief], #state-bar p")].some((part) => {
    const { top, bottom, left } = part.getClientRects()[0] ?? {};
    const isUncovered = top >= 0 && part.contains(document.elementFromPoint(left + 4, top + 8));
    return part.textContent.includes(words) && isUncovered && bottom <= innerHeight;
})"""


def assert_in_sight(page, *phrases):
    """At the top of the page, in the middle and at the foot."""
    for share in (0, 0.1, 0.5, 1):
        page.evaluate("(share) => scrollTo(0, share * document.body.scrollHeight)", share)
        for words in phrases:
            for _ in range(40):
                if page.evaluate(_IS_IN_SIGHT, words):
                    break
                page.wait_for_timeout(50)
            else:
                pytest.fail(f"{words!r} is out of sight at {share:.0%} of the page")


@pytest.mark.parametrize("viewport", [DESKTOP, FRAME], ids=["desk", "frame"])
def test_the_state_is_in_sight_wherever_the_page_is(visit, service, viewport):
    dashboard = visit(service.url, viewport=viewport).open().enter({"Age": 72, "Sex": "Female"})
    page = dashboard.page
    assert_in_sight(page, dashboard.risk.inner_text(), "Population average")

    page.locator(".unlock").get_by_role("button", name="MMSE", exact=True).first.click()
    page.keyboard.type("22")
    expect(dashboard.summary).to_have_attribute("data-state", "needs_assessment")
    expect(dashboard.field("MMSE")).to_be_in_viewport(ratio=1)
    assert_in_sight(page, "consider diagnostic assessment")
    assert dashboard.accessibility_faults() == []

    dashboard.enter({"Age": 720})
    assert_in_sight(page, "Consider diagnostic assessment", "No result")


def test_the_bar_holds_no_stale_answer_and_leads_to_the_result(visit, service):
    dashboard = visit(service.url, viewport=FRAME).open().enter({"Age": 72, "MMSE": 29})
    page, bar = dashboard.page, dashboard.page.locator("#state-bar")
    bar.get_by_role("button", name="Details").click()
    expect(dashboard.risk).to_be_in_viewport(ratio=1)

    page.route("**/v1/assess*", lambda route: None)
    with page.expect_request("**/v1/assess*"):
        dashboard.field("MMSE").fill("22")
    assert bar.inner_text().strip() == ""
    dashboard.press("New patient")
    expect(bar).not_to_contain_text("in 100")


@pytest.mark.parametrize("viewport", [DESKTOP, FRAME], ids=["desk", "frame"])
def test_a_low_band_is_never_seen_without_a_higher_one(visit, service, viewport):
    dashboard = visit(service.url, viewport=viewport).open().enter(MIDLIFE)
    expect(dashboard.summary.locator(".band")).to_have_text("Low")
    assert_in_sight(dashboard.page, "Low", "20 years is in the high band: 36 in 100")
    assert dashboard.accessibility_faults() == []

    # At 55 no five-year model applies, and the high band leads.
    dashboard.enter({"Age": 55})
    assert_in_sight(dashboard.page, "36 in 100 within 20 years", "High")


def test_the_curve_is_the_leading_models_and_other_models_are_folded_away(dashboard):
    more = {"Education": 9, "Parent with dementia": "No", "Hypertension": "No", "Lives alone": "No"}
    page = dashboard.open_chart(chart()).enter({**more, DIGIT_SYMBOL: 12}).page
    curve = dementia_risk.load("paquid-5y").score({"age": 73, "sex": "female", "mmse": 25, "dsst_90s": 12})[
        "curve"
    ]
    top = float(page.locator(".risk-curve text.end").last.text_content()) / 100
    ceiling = float(page.locator(".risk-curve .grid").last.get_attribute("d").split()[1].split("H")[0])
    for line, name in (("dementia", "probability"), ("death", "death")):
        points = page.locator(f".risk-curve polyline.{line}").get_attribute("points").split()
        floor, *heights = (float(point.split(",")[1]) for point in points)
        drawn = [top * (floor - height) / (floor - ceiling) for height in heights]
        assert drawn == pytest.approx([point[name] for point in curve])

    expect(page.locator(".model-row:visible")).to_have_count(0)
    expect(page.locator(".folds > details").last).to_contain_text("Research scores, not for clinical use")
    dashboard.choose_model("thin")
    expect(page.locator(".trust > .found")).to_contain_text("how often UK GPs diagnosed dementia in 2011")
    expect(page.locator(".trust > .found")).not_to_contain_text(re.compile("calendar term|calibration"))
    assert dashboard.accessibility_faults() == []
    dashboard.enter({"MMSE": 26})
    expect(page.locator("[data-model=thin]")).to_be_visible()  # an edit leaves the fold open
    dashboard.press("Back to the leading model")
    expect(page.locator(".chosen")).to_have_count(0)


def test_paper_is_one_page_at_nine_points_and_flags_a_doubtful_value(dashboard):
    page = (
        dashboard.open_chart(chart())
        .enter({"Body mass index": 82, DIGIT_SYMBOL: 12, "Smoking": "Current"})
        .page
    )
    for paper in ("A4", "Letter"):
        sheet = printed(page, paper)
        assert sheet.pages == 1 and sheet.smallest_points >= 9
    for part in (
        "Test Example",
        dashboard.risk.inner_text(),
        "supports body mass index from",
        "Is it a weight?",
    ):
        assert part in sheet.text
    assert "not a published score" in sheet.text and "What drives" not in sheet.text

    # Beside advice the summary names no model, so the flag stands at the value.
    assert "82 kg/m² (entered) !" in printed(dashboard.enter({"Memory complaint or MCI": "Yes"}).page).text

    dashboard.go_to("Models")
    assert printed(page).smallest_points >= 9


def test_a_converted_value_has_no_false_precision(dashboard):
    resources = chart_resources()
    resources[4]["valueQuantity"]["value"] = 24.221453
    cholesterol = {
        "id": "cholesterol",
        "code": {"coding": [{"system": "http://loinc.org", "code": "2093-3"}]},
        "valueQuantity": {"value": 232, "system": "http://unitsofmeasure.org", "code": "mg/dL"},
    }
    page = dashboard.open_chart(bundle_of([*resources, resources[4] | cholesterol])).page
    expect(dashboard.field("Total cholesterol")).to_have_value("6")
    expect(dashboard.choose_model("thin").results).to_contain_text("24.2 kg/m²")
    sheet = printed(page)
    assert "6 mmol/L" in sheet.text
    assert not re.search(r"\d\.\d{3}", sheet.text + dashboard.results.inner_text())


def test_the_handout_prints_alone_on_one_page_in_the_services_words(dashboard):
    page = dashboard.enter({**MIDLIFE, "Smoking": "Current", "Diabetes": "Yes", "Depression": "Yes"}).page
    with page.expect_response("**/v1/assess*") as response:
        dashboard.enter({"Alcohol problem": "Yes"})
    handout = response.value.json()["handout"]
    dashboard.press("Patient handout")
    expect(page.locator(".factors li:has(.tag) b")).to_have_text(
        [factor["name"] for factor in handout["factors"] if factor["applies"]]
    )
    assert dashboard.accessibility_faults() == []
    for paper in ("A4", "Letter"):
        sheet = printed(page, paper)
        assert sheet.pages == 1 and sheet.smallest_points >= 9
    for sentence in (
        handout["message"],
        *handout["explanation"],
        handout["about_factors"],
        handout["seek_help"],
    ):
        assert sentence in sheet.text
    assert "Consider" not in sheet.text

    page.keyboard.press("Escape")
    expect(page.locator(".handout")).to_have_count(0)
    dashboard.enter({"MMSE": 22}).press("Patient handout")
    expect(page.locator(".handout")).to_contain_text("look more closely")
    expect(page.locator(".handout figure, .factors")).to_have_count(0)
