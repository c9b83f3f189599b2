"""The worklist: its order, its rows as they open, corrections and the download."""

import io
import re

import polars as pl
import pytest

import dementia_risk
from dementia_risk.assessment.results import figure_of
from tests.dashboard.page import expect
from tests.dashboard.patients import MARKUP, simulated_list

EVERY_KIND = """Patient ID,Date of birth,Sex,MMSE,MoCA,Memory complaint,Dementia,Deceased,Comments
plain,1945-03-24,F,27,,no,no,no,
average,1945-03-24,M,,,no,no,no,
low-score,1945-03-24,F,21,,no,no,no,
commented,1945-03-24,F,29,,no,no,no,Daughter worried about her memory
twice,1945-03-24,M,28,,no,no,no,
twice,1946-03-24,M,26,,no,no,no,
died,1945-03-24,F,28,,no,no,yes,
diagnosed,1945-03-24,F,28,,no,yes,no,
bad-score,1945-03-24,F,2o,,no,no,no,
bad-moca,1945-03-24,F,28,3x,no,no,no,
bad-answer,1945-03-24,F,28,,perhaps,no,no,
bad-date,last spring,F,28,,no,no,no,
no-date,,F,28,,no,no,no,
young,2005-03-24,F,28,,no,no,no,
empty,,,,,,,,
"""
SLIPS = "id,age,sex,mmse\nfine,70,F,29\nsign,75,M,20\nslip,80,F,2o\nold,780,M,27\n"


def column(dashboard, position):
    expect(dashboard.page.locator(".worklist")).to_have_attribute("aria-busy", "false")
    return dashboard.rows.locator(f"td:nth-child({position})").all_inner_texts()


def answers(dashboard):
    expect(dashboard.page.locator(".worklist")).to_have_attribute("aria-busy", "false")
    return dashboard.rows.locator(".answer").all_inner_texts()


def row_of(dashboard, patient):
    return dashboard.rows.filter(has=dashboard.page.get_by_role("button", name=patient, exact=True))


def downloaded(dashboard, button="Download Excel"):
    with dashboard.page.expect_download() as download:
        dashboard.press(button)
    name, content = download.value.suggested_filename, download.value.path().read_bytes()
    return name, pl.read_csv(content) if name.endswith(".csv") else pl.read_excel(io.BytesIO(content))


def test_a_long_list_is_counted_sorted_paged_and_downloaded(dashboard):
    content = simulated_list(10_000)
    table = pl.read_csv(content.encode(), infer_schema=False)
    model = dementia_risk.load("paquid-5y")
    expected = model.score_table(table)
    has_advice = table["mmse"].cast(int) < 24
    led = expected.with_columns(id=table["id"]).filter(~has_advice, status="scored")
    led = led.sort("probability", descending=True)
    risks = [f"{figure_of(model, risk)} within 5 years" for risk in led["probability"]]
    page = dashboard.open_list(content, "paquid-5y").page

    states = [has_advice.sum(), len(led), len(table) - len(led) - has_advice.sum(), 0]
    expect(page.locator(".tally.states b")).to_have_text([f"{rows:,}" for rows in states])
    bands = [led["band"].eq_missing(band).sum() for band in ("high", "raised", None, "low")]
    expect(page.locator(".tally.bands b")).to_have_text([f"{rows:,}" for rows in bands if rows])
    expect(page.get_by_role("img", name="Histogram")).to_be_visible()

    dashboard.press("Estimated")
    dashboard.press("Risk")
    assert answers(dashboard) == risks[:25]
    dashboard.press("Next")
    assert answers(dashboard) == risks[25:50]
    dashboard.press("Risk")
    assert answers(dashboard) == risks[:-26:-1]
    dashboard.press("Patient")
    assert column(dashboard, 1) == sorted(led["id"], key=lambda text: int(text[1:]))[:25]

    name, saved = downloaded(dashboard, "Download CSV")
    assert name == "list-paquid-5y.csv"
    assert saved["id"].to_list() == table["id"].to_list()
    assert (saved["probability"] - expected["probability"]).abs().max() < 1e-6
    assert dashboard.stored() == []


def test_every_kind_of_row_opens_on_the_answer_that_the_worklist_gave(dashboard):
    page = dashboard.choose_list(EVERY_KIND).page
    expect(page.get_by_label("Model", exact=True)).to_have_value("")
    sent = []
    page.route("**/tables/assess*", lambda route: route.fulfill(response=keep(sent, route.fetch())))
    dashboard.assess_list()
    rows = sent[0].json()["rows"]
    assert len({row["summary"]["state"] for row in rows}) == 4
    codes = {code for row in rows for code in row.get("table_findings", [])}
    assert codes >= {"mentioned", "repeated_id", "deceased"}
    assert dashboard.accessibility_faults() == []

    for row in rows:
        summary, line = row["summary"], page.locator(f"[data-row='{row['row']}']")
        expect(line.locator(".answer")).to_have_text(summary["headline"])
        with page.expect_response(re.compile(r"v1/(assess|tables/row)")) as opened:
            line.get_by_role("button", name=row["id"], exact=True).click()
        assert opened.value.json()["summary"] == summary
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Patient {row['id']}")
        expect(dashboard.settled().summary).to_have_attribute("data-state", summary["state"])
        expect(dashboard.summary).to_contain_text(summary["headline"])
        dashboard.go_to("Screening")
    expect(page.locator(".corrected")).to_have_count(0)


def keep(responses, response):
    responses.append(response)
    return response


def test_an_edit_does_not_lose_what_a_comment_said(dashboard):
    dashboard.open_list(EVERY_KIND).press("commented")
    expect(dashboard.settled().enter({"MMSE": 30}).summary).to_contain_text('The column "Comments"')
    expect(dashboard.risk).to_have_count(0)


def test_bad_cells_come_first_and_corrections_reach_the_worklist_and_the_download(dashboard):
    page = dashboard.open_list(SLIPS).page
    assert column(dashboard, 1) == ["slip", "old", "sign", "fine"]
    expect(page.locator(".worklist mark")).to_have_text(["2o", "780"])

    page.get_by_label("MMSE for slip").fill("26")
    page.keyboard.press("Enter")
    expect(row_of(dashboard, "slip")).to_contain_text("Corrected. MMSE: 26.")
    dashboard.press("old")
    expect(dashboard.settled().field("Age")).to_have_value("780")
    in_patient_view = dashboard.enter({"Age": 78}).risk.inner_text()
    dashboard.go_to("Screening")
    expect(row_of(dashboard, "old").locator(".answer")).to_have_text(" ".join(in_patient_view.split()))
    expect(page.get_by_role("button", name="To correct")).to_have_text("To correct 0")
    assert dashboard.accessibility_faults() == []

    name, saved = downloaded(dashboard)
    assert name == "list-assessed.xlsx"
    assert saved["state"].to_list() == ["risk", "needs_assessment", "risk", "risk"]
    assert dict(saved["id", "headline"].rows()) == dict(
        zip(column(dashboard, 1), answers(dashboard), strict=True)
    )

    row_of(dashboard, "old").get_by_role("button", name="Undo").click()
    expect(page.locator(".worklist mark")).to_have_text(["780"])
    assert downloaded(dashboard)[1]["state"][3] == "not_assessed"
    dashboard.go_to("Patient")
    expect(dashboard.field("Age")).to_have_value("")


def test_a_search_covers_every_tab(dashboard):
    dashboard.open_list(SLIPS).press("Estimated")
    dashboard.page.get_by_label("Find an id").fill("SIG")
    assert column(dashboard, 1) == ["sign"]
    expect(dashboard.page.get_by_role("button", name="Need assessment")).to_have_text("Need assessment 1")


def test_an_opened_row_keeps_its_advice_and_its_errors(dashboard):
    rows = pl.DataFrame(
        {
            "id": [MARKUP, "unreadable", "young"],
            "age": [70, 70, 50],
            "mmse": [28, 28, 28],
            "memory_complaint": ["yes", MARKUP, "no"],
            MARKUP: ["", "", ""],
        }
    )
    rows.write_excel(workbook := io.BytesIO())
    page = dashboard.open_list(workbook.getvalue(), "paquid-mmse-5y", "list.xlsx").page
    expect(page.locator("#list")).to_contain_text(f"and otherwise unused: {MARKUP}.")
    expect(page.locator(".worklist mark")).to_have_text(MARKUP)
    expect(page.locator(".worklist")).not_to_contain_text("in 100")

    dashboard.press(MARKUP)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Patient {MARKUP}")
    expect(dashboard.results).to_contain_text("A memory complaint or mild cognitive impairment is recorded")
    expect(dashboard.risk).to_have_count(0)
    expect(page.locator("main img")).to_have_count(0)
    assert page.url.endswith("/#patient")

    page.go_back()
    dashboard.press("unreadable")
    expect(dashboard.results).to_contain_text("Memory complaint or MCI must be yes or no.")
    expect(dashboard.risk).to_have_count(0)
    expect(dashboard.enter({"Memory complaint or MCI": "No"}).risk).to_be_visible()

    dashboard.go_to("Screening")
    dashboard.press("young")
    expect(dashboard.results).to_contain_text("from 65")


def test_a_list_never_stays_beside_another_model_and_waiting_shows_progress(dashboard):
    page, held = dashboard.open_list(simulated_list(30)).page, []
    page.route("**/tables/assess*", lambda route: held.append(route))
    dashboard.press("Download Excel")
    expect(page.get_by_role("progressbar", name="Preparing list-assessed.xlsx")).to_be_visible()
    assert dashboard.accessibility_faults() == []

    page.get_by_label("Model", exact=True).select_option("thin")
    expect(dashboard.rows).to_have_count(0)
    expect(page.get_by_role("button", name="Download")).to_have_count(0)
    expect(page.get_by_role("progressbar")).to_have_count(0)
    dashboard.matched().press("Assess the list")
    expect(page.get_by_role("progressbar", name="Assessing")).to_be_visible()
    dashboard.press("Cancel")
    expect(page.locator("#list")).to_contain_text("Check how the list will be read")
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("lost", [2, 200])
def test_an_answer_that_was_cut_off_is_not_shown_as_a_shorter_list(dashboard, lost):
    page = dashboard.page
    page.route("**/tables/assess*", lambda route: route.fulfill(body=route.fetch().body()[:-lost]))
    dashboard.open_list(SLIPS)
    expect(page.get_by_role("alert")).to_contain_text("The answer was cut off")
    expect(dashboard.rows).to_have_count(0)
