"""Ways in which the page could mislead: slow replies, leftovers and clutter."""

from tests.dashboard.page import expect
from tests.dashboard.paper import printed

LIST = "id,age,sex,mmse\nA1,78,F,29\nA2,7o,M,28\n"


def _hold_rows(page):
    held = []
    page.route("**/v1/tables/row*", lambda route: held.append(route))
    return held


def _release(page, held):
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    page.unroute("**/v1/tables/row*")


def test_the_form_has_no_box_of_requests_when_there_is_nothing_to_ask(dashboard):
    asks = dashboard.form.locator(".asks")
    expect(asks).to_be_hidden()
    dashboard.enter({"Age": 78, "Sex": "Female"})
    expect(asks).to_contain_text("MMSE")
    dashboard.enter({"MMSE": 45})
    expect(asks).to_contain_text("MMSE")
    dashboard.enter({"MMSE": 22})
    expect(asks).to_be_hidden()


def test_a_slow_worklist_does_not_undo_a_later_entry(dashboard):
    dashboard.open_list(LIST).press("A1")
    dashboard.enter({"MMSE": 28})
    held = _hold_rows(dashboard.page)
    dashboard.go_to("Screening")
    expect(dashboard.rows.first).to_be_visible()
    dashboard.go_to("Patient")
    dashboard.enter({"MMSE": 20})
    _release(dashboard.page, held)
    expect(dashboard.page.locator("#list [inert]")).to_have_count(0)
    dashboard.go_to("Screening")
    row = dashboard.rows.filter(has_text="A1")
    expect(row).to_contain_text("MMSE: 20")
    expect(row).to_contain_text("Signs of cognitive impairment")


def test_a_row_opened_before_its_correction_arrives_is_not_left_stale(dashboard):
    page = dashboard.open_list(LIST).page
    held = _hold_rows(page)
    page.get_by_label("Age for A2").fill("70")
    page.keyboard.press("Enter")
    dashboard.press("A2")
    _release(page, held)
    expect(dashboard.field("Age")).to_have_value("70")
    dashboard.enter({"MMSE": 20}).go_to("Screening")
    expect(dashboard.rows.filter(has_text="A2")).to_contain_text("Age: 70; MMSE: 20")


def test_an_age_that_no_model_covers_is_one_reason(dashboard):
    dashboard.enter({"Age": 30, "Sex": "Male"})
    expect(dashboard.summary.get_by_text("No model gives a risk at this age.")).to_have_count(1)
    expect(dashboard.summary).not_to_contain_text("This model supports")


def test_an_average_is_not_called_the_patients_own_risk(dashboard):
    total = dashboard.results.locator(".contributions tr").last
    dashboard.enter({"Age": 78, "Sex": "Female"})
    expect(total).to_contain_text("Average for such people")
    dashboard.enter({"MMSE": 28})
    expect(total).to_contain_text("This patient")


def test_a_handout_does_not_outlast_its_patient(dashboard):
    dashboard.enter({"Age": 78, "Sex": "Female"}).press("Patient handout")
    expect(dashboard.page.get_by_role("dialog")).to_be_visible()
    dashboard.open_chart({"resourceType": "Bundle", "type": "collection"})
    expect(dashboard.page.get_by_role("dialog")).to_have_count(0)


def test_the_models_print_on_four_pages(dashboard):
    dashboard.go_to("Models")
    expect(dashboard.page.locator("#catalogue")).to_be_visible()
    paper = printed(dashboard.page)
    assert paper.pages <= 4
    assert paper.smallest_points >= 9
