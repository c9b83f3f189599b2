"""The step that confirms a list's sheet, id and columns."""

import io
import re

import polars as pl
import pytest
import xlsxwriter

from tests.dashboard.page import expect

CODED = "Ref,Locker,Age,Sex,MMSE,Memory clinic letter\nA1,7,72,1,28,0\nA2,8,81,2,99,2\nA3,9,77,2,26,1\n"


def choose(dashboard, answers):
    for label, answer in answers.items():
        dashboard.page.get_by_label(label, exact=True).select_option(label=answer)
        dashboard.matched()


def test_columns_and_codes_are_mapped_and_the_match_is_saved_and_used_again(visit, service):
    dashboard = visit(service.url, viewport={"width": 380, "height": 800}).open().choose_list(CODED)
    page = dashboard.page
    expect(page.get_by_label("Read Age as")).to_have_value("age")
    expect(page.locator(".columns.read tr", has_text="Age").first.locator(".samples")).to_have_text("728177")
    expect(page.locator(".columns.asked tbody th")).to_have_text(["Sex", "Memory clinic letter"])
    expect(page.get_by_role("button", name="Assess the list")).to_be_disabled()
    assert dashboard.accessibility_faults() == []

    choose(dashboard, {"Read Locker as": "Patient id", "Read Ref as": "Patient id"})
    choose(dashboard, {"1 in Sex means": "Male", "2 in Sex means": "Female"})
    page.get_by_text("“99” cannot be read").click()
    choose(dashboard, {"99 in MMSE means": "Not known", "Read Memory clinic letter as": "Leave out"})
    with page.expect_download() as saved:
        dashboard.press("Save this match")
    assert saved.value.suggested_filename == "list-match.yaml"
    first = dashboard.assess_list().rows.all_inner_texts()
    expect(page.get_by_role("button", name="Estimated")).to_have_text("Estimated 3")
    assert dashboard.accessibility_faults() == []
    dashboard.press("A2")
    expect(dashboard.field("Sex").get_by_label("Female")).to_be_checked()

    dashboard.open().choose_list(CODED)
    page.locator("#match-file").set_input_files(saved.value.path())
    expect(page.get_by_label("2 in Sex means")).to_have_value("female")
    choose(dashboard, {"Read Locker as": "Leave out"})
    assert dashboard.assess_list().rows.all_inner_texts() == first

    dashboard.choose_list("id,age\n1,70\n")
    page.locator("#match-file").set_input_files(saved.value.path())
    expect(page.get_by_role("alert")).to_contain_text("The saved match does not fit this list")
    expect(dashboard.assess_list().rows).to_have_count(1)


def test_a_second_column_for_a_yes_or_no_does_not_displace_the_first(dashboard):
    dashboard.choose_list("id,age,dementia,Flag\na,70,yes,no\nb,70,no,yes\nc,70,no,no\n")
    choose(dashboard, {"Read Flag as": "Known dementia"})
    tab = dashboard.assess_list().page.get_by_role("button", name="Known dementia")
    expect(tab).to_have_text("Known dementia 2")


def test_a_sheet_is_chosen(dashboard):
    with xlsxwriter.Workbook(content := io.BytesIO()) as workbook:
        for sheet, ids in (("North", ["n1"]), ("South", ["s1", "s2"])):
            pl.DataFrame({"id": ids, "age": 70, "mmse": 28}).write_excel(workbook, sheet)
    page = dashboard.choose_list(content.getvalue(), name="list.xlsx").page
    expect(page.locator(".match [role=status]")).to_have_text("Choose the sheet that holds the patients.")
    assert dashboard.accessibility_faults() == []
    choose(dashboard, {"Sheet": "South"})
    expect(dashboard.assess_list().rows.locator("td:first-child")).to_have_text(["s1", "s2"])


def test_spss_stata_and_sas_files_can_be_chosen(dashboard, tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    offered = dashboard.page.locator("#list-file").get_attribute("accept").split(",")
    assert {".sav", ".dta", ".sas7bdat", ".xpt"} <= set(offered)
    writers = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
    for suffix, write in writers.items():
        path = tmp_path / f"list.{suffix}"
        write(pl.DataFrame({"id": [suffix], "age": [70.0], "mmse": [28.0]}), str(path))
        expect(dashboard.open_list(path.read_bytes(), name=path.name).rows).to_contain_text([suffix])


def test_no_message_names_a_command_or_its_flags(dashboard):
    pl.DataFrame({"age": [70]}).write_parquet(parquet := io.BytesIO())
    said = {
        b"name,town\nA,B\n": "No column gives an input yet",
        b"age,mmse,MMSE\n70,28,27\n": "need your answer",
        b"age,mmse\n70,28\n": "The table has no id column",
        b"id,age\n": "The list could not be read",
        parquet.getvalue(): "Save the table as CSV or Excel",
    }
    for content, message in said.items():
        shown = dashboard.choose_list(content).page.locator("#list")
        expect(shown).to_contain_text(message)
        assert not re.search(r"--\w|`|dementia-risk", shown.inner_text())
