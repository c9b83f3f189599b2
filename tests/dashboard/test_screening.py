import io

import polars as pl

import dementia_risk
from dementia_risk.assessment.results import figure_of
from tests.dashboard.page import expect
from tests.dashboard.patients import MARKUP, simulated_list


def column(dashboard, position):
    return dashboard.rows.locator(f"td:nth-child({position})").all_inner_texts()


def test_ten_thousand_rows_are_counted_sorted_paged_and_downloaded(dashboard):
    content = simulated_list(10_000)
    table = pl.read_csv(content.encode(), infer_schema=False)
    model = dementia_risk.load("paquid-5y")
    expected = model.score_table(table)
    scored = expected.filter(status="scored").sort("probability", descending=True)
    risks = [figure_of(model, risk) for risk in scored["probability"]]
    page = dashboard.open_list(content, "paquid-5y").page

    bands = [scored["band"].eq_missing(band).sum() for band in ("high", "raised", None, "low")]
    tally = [f"{rows:,}" for rows in (*bands, len(expected) - len(scored))]
    expect(page.locator(".tally:not(.reasons) b")).to_have_text(tally)
    expect(page.locator(".advice")).to_contain_text(f"{(table['mmse'].cast(int) < 24).sum():,} patients")
    expect(page.get_by_role("img", name="Histogram")).to_be_visible()

    assert column(dashboard, 2) == risks[:25]
    dashboard.press("Next")
    assert column(dashboard, 2) == risks[25:50]
    dashboard.press("Risk")
    assert column(dashboard, 2) == risks[:-26:-1]
    dashboard.press("Patient")
    assert column(dashboard, 1) == sorted(scored["id"], key=lambda text: int(text[1:]))[:25]
    dashboard.press("Not scored")
    page.get_by_label("Find an id").fill("p9960")
    expect(dashboard.rows).to_have_text(
        [r"P9960Missing inputDigit symbol score (90 seconds) is required: give a whole number from 0 to 93."]
    )

    with page.expect_download() as download:
        dashboard.press("Download results")
    assert download.value.suggested_filename == "list-paquid-5y.csv"
    saved = pl.read_csv(download.value.path())
    assert saved["id"].to_list() == table["id"].to_list()
    assert (saved["probability"] - expected["probability"]).abs().max() < 1e-6
    assert dashboard.stored() == []


def test_an_opened_row_keeps_its_advice_and_its_errors(dashboard):
    rows = pl.DataFrame(
        {
            "id": [MARKUP, "unreadable", "young"],
            "age": [70, 70, 50],
            "mmse": [28, 28, 28],
            "memory_complaint": ["yes", "perhaps", "no"],
            MARKUP: ["", "", ""],
        }
    )
    rows.write_excel(workbook := io.BytesIO())
    page = dashboard.open_list(workbook.getvalue(), "paquid-mmse-5y", "list.xlsx").page
    expect(page.locator("#list")).to_contain_text(f"Ignored columns: {MARKUP}.")
    (risk,) = column(dashboard, 2)

    dashboard.press(MARKUP)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Patient {MARKUP}")
    expect(dashboard.results).to_contain_text("A memory complaint or mild cognitive impairment is recorded")
    expect(dashboard.risk).to_have_count(0)
    expect(page.locator(".folded .evidence")).to_contain_text(f"{risk} within 5 years")
    expect(page.locator("main img")).to_have_count(0)
    assert page.url.endswith("/#patient")

    page.go_back()
    dashboard.press("Not scored")
    dashboard.press("unreadable")
    expect(dashboard.results).to_contain_text("Memory complaint or MCI must be yes or no.")
    expect(dashboard.risk).to_have_count(0)
    expect(dashboard.enter({"Memory complaint or MCI": "No"}).risk).to_be_visible()

    dashboard.go_to("Screening")
    dashboard.press("young")
    expect(dashboard.results).to_contain_text("This model supports age from 65 to 120 years only.")


def test_a_list_never_stays_beside_another_model_or_file(dashboard):
    page, held = dashboard.open_list(simulated_list(30), "paquid-5y").page, []
    page.route("**/batch*", lambda route: held.append(route))
    page.get_by_label("Model", exact=True).select_option("thin")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(dashboard.rows).to_have_count(0)
    expect(page.get_by_role("button", name="Download")).to_be_hidden()
    dashboard.press("Cancel")
    expect(page.locator("#list")).to_contain_text("Columns for THIN")

    page.unroute_all(behavior="ignoreErrors")
    dashboard.open_list("name,town\nA,B\n", "thin")
    expect(page.get_by_role("alert")).to_contain_text("The table has no column for any input")
