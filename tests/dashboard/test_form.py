"""The form, and the ways in which a slip or a half-given answer could mislead."""

import re

from tests.dashboard.page import expect
from tests.dashboard.patients import THIN_ANSWERS, bundle_of, chart_resources

# THIN calls this patient's risk high, and PAQUID calls it low.
HIGH_BY_THIN = THIN_ANSWERS | {
    "Age": 76,
    "MMSE": 30,
    "Stroke or TIA": "Yes",
    "Depression in the past year": "Yes",
    "Alcohol problem": "Yes",
}
_WATCH = """() => {
    window.seen = [];
    const note = () => seen.push(document.querySelector("[data-view=patient]").textContent);
    new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
}"""
_DROP = """([selector, count]) => {
    const dataTransfer = new DataTransfer();
    for (let at = 0; at < count; at++) dataTransfer.items.add(new File(["{"], "dropped.json"));
    const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
    document.querySelector(selector).dispatchEvent(drop);
}"""


def answer_to(dashboard, answers):
    """What the service says once the last of these answers is given."""
    *earlier, last = answers.items()
    dashboard.enter(dict(earlier))
    with dashboard.page.expect_response("**/v1/assess*") as response:
        dashboard.enter(dict([last]))
    return response.value.json()


def described(dashboard, label, pattern):
    expect(dashboard.field(label)).to_have_accessible_description(re.compile(pattern))


def test_age_and_sex_give_an_answer_and_the_form_asks_for_what_matters_next(dashboard):
    first = dashboard.form.locator("details").first
    expect(first.locator(".name")).to_have_text(["Age", "Sex", "Memory complaint or MCI", "Known dementia"])
    described(dashboard, "Memory complaint or MCI", "worried about their memory")
    expect(dashboard.enter({"Age": 70, "Sex": "Male"}).risk).to_be_visible()
    asked = dashboard.form.get_by_role("group", name="What to answer next").get_by_role("button")
    expect(asked).to_have_text(["Memory complaint or MCI", "Known dementia", "MMSE"])
    assert dashboard.accessibility_faults() == []

    dashboard.enter({"Memory complaint or MCI": "No", "Known dementia": "No"})
    expect(asked).to_have_text(["MMSE"])
    asked.click()
    expect(dashboard.field("MMSE")).to_be_focused()
    dashboard.enter({"MMSE": 20})
    expect(asked).to_have_count(0)


def test_the_first_digit_of_a_number_raises_no_alarm_and_leaves_no_old_result(visit, service):
    # A touch screen has a window of its own, so that its stopped clock reaches no other test.
    dashboard = visit(service.url, touch=True).open()
    page, mmse = dashboard.page, dashboard.field("MMSE")
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.evaluate(_WATCH)
    for label, digits in (("Age", "72"), ("MMSE", "28"), ("Body mass index", "27")):
        dashboard.field(label).press(digits[0])
        expect(dashboard.results).to_contain_text("Waiting for the rest of the number")
        expect(dashboard.risk).to_have_count(0)
        dashboard.field(label).press(digits[1])
        expect(dashboard.risk).to_be_visible()
    assert not re.search("MMSE is under|must be|rules out|No model", " ".join(page.evaluate("seen")))

    # A score that really is 2 is taken as meant after Enter, on leaving the field, or after a pause.
    for finish in (lambda: mmse.press("Enter"), mmse.blur, lambda: page.clock.run_for(2000)):
        dashboard.enter({"MMSE": 28})
        mmse.press("Backspace")
        expect(dashboard.results).to_contain_text("Waiting for the rest of the number")
        finish()
        expect(dashboard.summary).to_contain_text("The MMSE is under 24")


def test_a_weight_typed_as_the_bmi_is_flagged_and_gives_no_low_band(dashboard):
    assert answer_to(dashboard, HIGH_BY_THIN)["summary"]["band"] == "high"
    slip = answer_to(dashboard, {"Body mass index": 82})
    assert slip["summary"]["band"] is None
    assert "low" not in [result.get("band") for result in slip["results"]]
    described(dashboard, "Body mass index", r"Is it a weight\? This value rules out: THIN")
    assert dashboard.accessibility_faults() == []
    dashboard.page.emulate_media(media="print")
    assert "Is it a weight?" in dashboard.page.locator("body").inner_text()
    dashboard.page.emulate_media(media="screen")

    fixed = answer_to(dashboard, {"Body mass index": "", "Weight": 82, "Height": 172.5})
    assert (fixed["summary"]["lead"], fixed["summary"]["band"]) == ("thin", "high")
    expect(dashboard.field("Body mass index")).to_have_value("27.6")
    described(dashboard, "Body mass index", "^8.*From height and weight")
    dashboard.enter({"Height": 1.72})
    described(dashboard, "Height", "Height must be a number from 100")
    expect(dashboard.field("Body mass index")).to_have_value("")


def test_each_model_gets_depression_by_its_own_definition(dashboard):
    more = {"Education": 9, "Parent with dementia": "No", "Hypertension": "No", "High cholesterol": "No"}
    answer = answer_to(dashboard, THIN_ANSWERS | more | {"Lives alone": "No", "Depression": "Yes"})
    taken = {
        result["model"]["id"]: part["value"]
        for result in answer["results"]
        for part in result.get("contributions", ())
        if part["input"] == "depression"
    }
    assert taken == {"thin": False, "ukbdrs": True}


def test_an_undated_record_leaves_open_the_question_that_is_asked(dashboard):
    resources = chart_resources()
    resources[3]["clinicalStatus"] = {"coding": [{"code": "resolved"}]}
    del resources[3]["onsetDateTime"], resources[3]["abatementDateTime"]
    dashboard.open_chart(bundle_of(resources))
    expect(dashboard.field("Depression").get_by_label("Yes")).to_be_checked()
    past_year = dashboard.field("Depression in the past year").get_by_label("Unknown")
    expect(past_year).to_be_checked()
    expect(dashboard.page.get_by_role("button", name="Depression", exact=True)).to_have_count(0)
    dashboard.form.get_by_role("button", name="Depression in the past year").click()
    expect(past_year).to_be_focused()
    answer = answer_to(dashboard, {"Depression in the past year": "No"})
    assert {each["model"]["id"]: each["status"] for each in answer["results"]}["thin"] == "scored"


def test_undo_brings_back_nothing_of_the_last_patient_and_the_form_is_at_its_top(dashboard):
    dashboard.enter({"Age": 72})
    dashboard.field("MMSE").press_sequentially("22")
    dashboard.field("MMSE").press("Control+a")
    dashboard.field("MMSE").press_sequentially("29")
    dashboard.enter({"In palliative care": "No"})
    assert dashboard.form.evaluate("(form) => form.scrollTop") > 0
    dashboard.press("New patient")
    assert dashboard.form.evaluate("(form) => [form.scrollTop, scrollY]") == [0, 0]
    dashboard.field("MMSE").focus()
    for keys in ["Control+z"] * 4 + ["Control+Shift+z"] * 2:
        dashboard.page.keyboard.press(keys)
        expect(dashboard.field("MMSE")).to_have_value("")
    assert answer_to(dashboard, {"Age": 72})["summary"]["lead"] == "age-sex"


def test_a_merged_patient_is_headed_with_the_current_name_and_number(dashboard):
    def number(value, **more):
        return {"type": {"coding": [{"code": "MR"}]}, "value": value, **more}

    retired, *records = chart_resources(family="Retired")
    link = [{"type": "replaced-by", "other": {"reference": "Patient/p2"}}]
    current = retired | {
        "id": "p2",
        "name": [
            {"use": "maiden", "family": "Maiden"},
            {"use": "official", "family": "Earlier", "period": {"end": "1990"}},
            {"use": "usual", "given": ["Test"], "family": "Current"},
        ],
        "identifier": [number("111", use="old"), number("222")],
    }
    dashboard.open_chart(
        bundle_of([retired | {"link": link, "identifier": [number("111")]}, current, *records])
    )
    expect(dashboard.page.get_by_role("heading", level=1)).to_have_text("Test Current")
    expect(dashboard.page.locator("#patient-facts")).to_contain_text("MRN 222")
    expect(dashboard.field("MMSE")).to_have_value("25")

    dashboard.open_chart(bundle_of([retired, current]))
    expect(dashboard.page.get_by_role("heading", level=1)).to_have_text("Patient not identified")


def test_one_failed_search_is_told_once_with_a_way_on(dashboard):
    failure = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "timeout"}]}
    dashboard.open_chart(bundle_of([*chart_resources()[:-1], failure]))
    assert dashboard.results.inner_text().count("search failed") == 1
    assert dashboard.accessibility_faults() == []
    with dashboard.page.expect_file_chooser():
        dashboard.press("Try another file…")


def test_a_converted_value_has_no_false_precision(dashboard):
    resources = chart_resources()
    cholesterol = {"id": "c", "code": {"coding": [{"system": "http://loinc.org", "code": "2093-3"}]}}
    resources.append(resources[4] | cholesterol | {"valueQuantity": {"value": 232, "code": "mg/dL"}})
    expect(dashboard.open_chart(bundle_of(resources)).field("Total cholesterol")).to_have_value("6")


def test_no_drop_is_ignored_and_no_parser_speaks(dashboard):
    page, parser = dashboard.page, re.compile("position|token|Unexpected|Expected")
    page.evaluate(_DROP, [".masthead", 1])
    expect(page.get_by_role("alert")).to_contain_text("dropped.json is not JSON")
    expect(page.get_by_role("alert")).not_to_contain_text(parser)
    page.route("**/v1/assess*", lambda route: route.fulfill(body="<html>A proxy's own page</html>"))
    expect(dashboard.enter({"Age": 72}).results).to_contain_text("could not read")
    expect(dashboard.results).not_to_contain_text(parser)

    page.evaluate(_DROP, ["body", 2])
    expect(page.locator("#drop-problem")).to_contain_text("one file at a time")
    dashboard.go_to("Models")
    expect(page.locator("#catalogue")).to_be_visible()
    expect(page.locator("#drop-problem")).to_be_empty()
    page.evaluate(_DROP, ["#catalogue", 1])
    expect(page.locator("#drop-problem")).to_contain_text("Drop a chart on the Patient view")
    assert dashboard.accessibility_faults() == []
