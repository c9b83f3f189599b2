import re

import pytest

import dementia_risk
from tests.dashboard.page import expect
from tests.dashboard.patients import CAIDE_ANSWERS, DIGIT_SYMBOL, THIN_ANSWERS
from tests.web.patients import THIN

ONLY_THE_AVERAGE = "This is the average for people of this age and sex"


def score(model, **inputs):
    return dementia_risk.load(model).score(inputs)


def in_100(risk):
    return f"{risk * 100:.0f} in 100"


def test_a_risk_is_shown_with_its_context_contributions_and_evidence(dashboard):
    expected = score("paquid-5y", age=72, sex="male", mmse=25, dsst_90s=14)
    dashboard.enter({"Age": 72, "Sex": "Male", "MMSE": 25, DIGIT_SYMBOL: 14})
    page, seen = dashboard.page, expected["calibration"]

    expect(dashboard.risk).to_have_text(f"{in_100(expected['probability'])} within 5 years")
    marked = page.locator(".icon-array .affected").first.get_attribute("d").count("M")
    assert marked == int(expected["probability"] * 100)
    assert page.locator(".icon-array .unaffected").get_attribute("d").count("M") == 100 - marked
    at_five, at_ten = expected["curve"][4], expected["curve"][9]
    expect(page.locator(".context b")).to_have_text([in_100(expected["average"]), in_100(at_five["death"])])
    expect(page.locator(".years")).to_contain_text(f"within 10 years: {in_100(at_ten['probability'])}")
    expect(page.locator(".observed")).to_contain_text(
        f"{in_100(seen['observed'])} (95% interval {seen['low'] * 100:.0f} to {seen['high'] * 100:.0f})"
    )
    expect(page.locator(".contributions .points")).to_have_text(
        [
            f"{expected['baseline']['probability'] * 100:.1f}",
            *(
                f"{part['probability'] * 100:+.1f}".replace("-", "\N{MINUS SIGN}")
                for part in expected["contributions"]
            ),
            in_100(expected["probability"]),
        ]
    )
    expect(page.locator(".about")).to_contain_text(expected["model"]["version"])

    # Read the patient's point off the axes, as a clinician would.
    page.locator(".about > summary").click()
    point, diagonal = page.locator(".about .patient-point").bounding_box(), page.locator(".about path.ideal")
    axes, top = diagonal.bounding_box(), float(page.locator(".about text.end").last.text_content()) / 100
    across = (point["x"] + point["width"] / 2 - axes["x"]) / axes["width"]
    up = 1 - (point["y"] + point["height"] / 2 - axes["y"]) / axes["height"]
    assert (across * top, up * top) == pytest.approx((expected["probability"], seen["observed"]), abs=0.004)

    dashboard.choose_model("paquid-mmse-5y")
    other = score("paquid-mmse-5y", age=72, sex="male", mmse=25)["probability"]
    # Just under the 5% at which the next band starts, so it is not rounded up to that.
    expect(page.locator(".evidence")).to_contain_text(f"{other * 100:.1f} in 100 within 5 years")
    expect(dashboard.risk).to_contain_text("within 5 years")


def test_unanswered_is_not_no_and_the_missing_input_is_named(dashboard):
    dashboard.enter({label: answer for label, answer in THIN_ANSWERS.items() if label != "Takes aspirin"})
    expect(dashboard.summary).to_contain_text(ONLY_THE_AVERAGE)
    row = dashboard.page.locator(".unscored li", has_text="THIN")
    expect(row.get_by_role("button")).to_have_text(["Takes aspirin"])

    row.get_by_role("button").click()
    dashboard.page.keyboard.press("ArrowLeft")  # from Unknown to No
    expect(dashboard.risk).to_contain_text(in_100(score("thin", **THIN)["probability"]))
    expect(dashboard.results).to_contain_text("Nothing here shows how often people given this figure")

    dashboard.enter({"Takes aspirin": "Unknown"})
    expect(dashboard.summary).to_contain_text(ONLY_THE_AVERAGE)


def test_disagreeing_models_are_all_shown_with_the_higher_first(dashboard):
    assert score("thin", **THIN)["band"] == "low"
    higher = score("paquid-mmse-5y", age=72, sex="female", mmse=24)
    dashboard.enter({**THIN_ANSWERS, "MMSE": 24})
    headline = dashboard.summary
    expect(dashboard.risk).to_contain_text(in_100(higher["probability"]))
    expect(headline).to_contain_text("The models disagree")
    rows = dashboard.results.locator(".others .model-row")
    expect(rows.locator(".band")).to_have_text([higher["band"].capitalize(), "Low"])
    expect(rows).to_contain_text(["Ignores body mass", "Ignores MMSE."])


def test_advice_leads_whatever_the_status(dashboard):
    first = dashboard.results.locator("> *").first
    for answers, then in [
        ({"Age": 81, "MMSE": 22}, "Estimates that do not change the above"),
        ({"MMSE": 12}, "This model supports MMSE from 18 to 30 only."),
        ({"Age": 810}, "No result until this is corrected"),
        ({"Age": "", "MMSE": 22}, "The MMSE is under 24"),
    ]:
        dashboard.enter(answers)
        expect(first).to_contain_text("consider diagnostic assessment", ignore_case=True)
        expect(dashboard.results).to_contain_text(then)
        expect(dashboard.risk).to_have_count(0)


def test_a_withheld_band_an_unchecked_risk_and_stepped_evidence_say_so(dashboard):
    dashboard.enter({"Age": 66, "MMSE": 30, DIGIT_SYMBOL: 50, "Memory complaint or MCI": "Yes"})
    dashboard.page.locator(".folded > summary").click()
    expect(dashboard.page.locator("[data-model=paquid-5y] .band")).to_have_text("No band")
    dashboard.enter({"Age": 90, "MMSE": 18, DIGIT_SYMBOL: 0})
    dashboard.page.locator(".folded > summary").click()
    dashboard.page.locator("[data-model=paquid-5y]").click()
    expect(dashboard.page.locator(".observed")).to_contain_text("the nearest risk that was checked")
    expect(dashboard.page.locator(".patient-point")).to_have_count(0)

    dashboard.press("New patient")
    dashboard.enter(CAIDE_ANSWERS)
    expect(dashboard.risk).to_contain_text("within 20 years")
    # Twelve points, the authors' top band: 16.4%, with no interval.
    expect(dashboard.page.locator(".observed")).to_contain_text("16 in 100.")


def test_a_typing_slip_is_an_error_beside_its_field(dashboard):
    dashboard.enter(THIN_ANSWERS)
    risk, field = dashboard.risk.inner_text(), dashboard.field("Body mass index")
    for slip in ("2o", "275", "27,500", "1e999", "0x1b", "27 5"):
        dashboard.enter({"Body mass index": slip})
        expect(field).to_have_accessible_description(re.compile("^Body mass index must be a number from 8"))
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(dashboard.risk).to_have_count(0)
    dashboard.enter({"Body mass index": " 27,5 "})
    assert dashboard.risk.inner_text() == risk
    expect(field).not_to_have_attribute("aria-invalid", "true")


def test_a_stale_result_is_never_readable(dashboard):
    page, held = dashboard.page, []
    dashboard.enter({"Age": 72, "MMSE": 29})
    page.route("**/v1/assess*", lambda route: held.append(route))
    for mmse in ("22", "26"):
        with page.expect_request("**/v1/assess*"):
            dashboard.field("MMSE").fill(mmse)
        assert dashboard.results.inner_text().strip() == ""
    page.wait_for_timeout(50)

    for route in reversed(held):  # the earlier answer comes last
        route.continue_()
    risk = score("paquid-mmse-5y", age=72, mmse=26)["probability"]
    expect(dashboard.risk).to_have_text(f"{in_100(risk)} within 5 years")
    page.wait_for_timeout(100)
    expect(dashboard.summary).to_have_attribute("data-state", "risk")

    page.route("**/v1/assess*", lambda route: route.abort())
    dashboard.enter({"MMSE": 27})
    expect(dashboard.results).to_have_text("No resultThe service did not answer. Try again")
    page.unroute_all()
    dashboard.press("Try again")
    expect(dashboard.risk).to_be_visible()


def test_a_model_replaced_on_the_server_is_not_drawn_on_the_old_curve(dashboard):
    def newer(route):
        answer = route.fetch().json()
        answer["results"][0]["model"]["version"] = "2"
        route.fulfill(json=answer)

    dashboard.page.route("**/v1/assess*", newer)
    dashboard.enter({"Age": 72, "MMSE": 22})
    expect(dashboard.results).to_contain_text("Reload the page")
    expect(dashboard.results).to_contain_text("Consider diagnostic assessment")
    expect(dashboard.risk).to_have_count(0)


def test_a_what_if_leaves_the_patient_as_they_are(dashboard):
    dashboard.enter(THIN_ANSWERS)
    risk, card = dashboard.risk.inner_text(), dashboard.page.locator(".what-if")
    for label, answer in (("Stroke or TIA", "Yes"), ("Age", 78)):
        card.get_by_label("Input to change").select_option(label=label)
        dashboard.press("Change it")
        dashboard.enter({label: answer}, card)
    changed = score("thin", **THIN | {"stroke_or_tia": True, "age": 78})["probability"]
    expect(card.locator(".sides b")).to_have_text(
        [in_100(score("thin", **THIN)["probability"]), in_100(changed)]
    )
    expect(card).to_contain_text("An association, not a treatment effect")
    assert dashboard.risk.inner_text() == risk
    expect(dashboard.field("Age")).to_have_value("72")

    dashboard.enter({"Age": 85}, card)
    expect(card).to_contain_text("This model supports age from 60 to 79 years only.")
    expect(card.locator(".sides")).to_have_count(0)
    dashboard.enter({"Age": 73})
    expect(card.locator(".field")).to_have_count(0)


def test_the_keyboard_alone_reaches_a_result(dashboard):
    keyboard = dashboard.page.keyboard
    for _ in range(12):
        keyboard.press("Tab")
        if dashboard.field("Age").evaluate("(field) => field === document.activeElement"):
            break
    keyboard.type("72")
    while not dashboard.field("MMSE").evaluate("(field) => field === document.activeElement"):
        keyboard.press("Tab")
    keyboard.type("24")
    keyboard.press("Enter")
    expect(dashboard.page.locator("#announcement")).to_contain_text(
        re.compile(r"\d+ in 100 within 5 years\. Raised")
    )
    expect(dashboard.field("MMSE")).to_be_focused()
