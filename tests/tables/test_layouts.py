"""Sheets, headers and rows that are no patient's are read rightly, or refused by name."""

import io
from datetime import date

import polars as pl
import pytest
import xlsxwriter

from dementia_risk.errors import DataError
from dementia_risk.records.tables import SheetNeeded, delimited, open_table, read_table
from dementia_risk.records.tables.other_rows import REPEATED_HEADER, SUMMARY_ROW, UNITS_ROW
from dementia_risk.records.tables.table import PROBLEM
from tests.tables.clinic import as_workbook

WANTED = [
    "id",
    "patient no",
    "name",
    "age",
    "dob",
    "date of birth",
    "sex",
    "mmse",
    "moca",
    "dementia",
    "stroke",
]
LIST = [["id", "age", "mmse"], ["a", 70, 28], ["b", 80, 22]]
TEXT = "id,age,mmse\na,70,28\nb,80,22\n"


def read(content):
    table = open_table(content, WANTED, numbers=["age", "mmse"])
    ids = [header for header in table.headers if header == "id"]
    return table, pl.concat(table.batches(ids), how="diagonal_relaxed")


def problems(content):
    frame = read(content)[1]
    return frame[PROBLEM].to_list() if PROBLEM in frame.columns else [None] * len(frame)


def edited(rows, edit):
    """A workbook of the rows, after `edit(book, sheet)`."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet("Q&A list")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        edit(book, sheet)
    return content.getvalue()


@pytest.fixture(params=["text", "workbook"])
def saved(request):
    """Saves lines of comma-separated cells in one of the two formats."""
    if request.param == "text":
        return str.encode
    return lambda text: as_workbook(list=[line.split(",") for line in text.splitlines()])


def with_hidden_list(book, _):
    sheet = book.add_worksheet("old")
    sheet.write_row(0, 0, [*LIST[0], "moca"])
    sheet.write_row(1, 0, ["old", 60, 30, 30])
    sheet.hide()


def test_a_hidden_sheet_is_read_only_when_named():
    content = edited(LIST, with_hidden_list)
    table, frame = read(content)
    assert (table.sheet, table.sheets, frame["id"].to_list()) == ("Q&A list", ["Q&A list"], ["a", "b"])
    assert table.notes == ["Hidden sheets, which were not read: old."]
    assert read_table(content, WANTED, sheet="old")["id"].to_list() == ["old"]
    with pytest.raises(SheetNeeded, match="only on hidden sheets: old"):
        read(edited([["Read me"]], with_hidden_list))


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("south", [["id", "age"], ["c", 75]]),
        ("south", [["Pt", "Yrs"], ["c", 75]]),
        ("more", [["c", 75, 20]]),
        ("Notes", [["id", "remark"], [17, "has dementia"]]),
    ],
)
def test_another_sheet_of_patients_is_never_dropped(name, rows):
    content = as_workbook(north=LIST, **{name: rows})
    with pytest.raises(SheetNeeded) as raised:
        read(content)
    assert raised.value.sheets == ["north", name]
    assert "--" not in str(raised.value)
    assert name in open_table(content, WANTED, sheet="north").notes[0]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Sheet2", [["Variable", "Label", "Code"], ["dob", "Date of birth", None], ["sex", "Male", 1]]),
        ("Sheet2", [["age", "At last birthday"], ["mmse", "Out of 30"]]),
        ("Key", [["Code", "Means"], [1, "Male"], [2, "Female"]]),
        ("About", [["Exported", "2027-01-02"], ["Patients", 2]]),
        ("Template", LIST[:1]),
    ],
)
def test_a_sheet_about_the_data_is_passed_over_with_a_note(name, rows):
    table, _ = read(as_workbook(**{name: rows}, list=LIST))
    assert table.sheet == "list"
    assert name in table.notes[0]


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        ("id,Demographics,,Cognition\n,age,sex,mmse", ["id", "age", "sex", "mmse"]),
        ("Patient details,,,Cognition\nid,age,sex,mmse", ["id", "age", "sex", "mmse"]),
        ("id,age,mmse,\n,,2019,2026", ["id", "age", "mmse 2019", "mmse 2026"]),
        ("id,age,mmse,mmse\n,,2019,2026", ["id", "age", "mmse 2019", "mmse 2026"]),
        (",,2019,2026\nid,age,mmse,mmse", ["id", "age", "2019 mmse", "2026 mmse"]),
        (",,,Family history\nid,age,mmse,Dementia", ["id", "age", "mmse", "Family history Dementia"]),
        ("id,age,mmse,Family history\n,,,Dementia", ["id", "age", "mmse", "Family history Dementia"]),
        ("id,age,Mother,\n,,Stroke,Dementia", ["id", "age", "Mother Stroke", "Mother Dementia"]),
        (",,,Medication\nid,age,mmse,Dementia", ["id", "age", "mmse", "Medication Dementia"]),
        ("Family Practice list,,,\nid,age,sex,mmse", ["id", "age", "sex", "mmse"]),
        ("Oak Surgery,,,Date: 2/1/2027\nid,age,sex,mmse", ["id", "age", "sex", "mmse"]),
        ("Sex,all,,\nid,age,sex,mmse", ["id", "age", "sex", "mmse"]),
    ],
)
def test_a_header_of_two_rows_is_joined_and_a_title_is_not(saved, text, headers):
    table, frame = read(saved(f"{text}\na,70,1,2\n"))
    assert (table.headers, len(frame)) == (headers, 1)


def test_a_label_covers_only_its_merged_cells():
    rows = [[], ["id", "Stroke", "Dementia", "mmse"], ["a", "no", "yes", 20]]
    table, _ = read(edited(rows, lambda _, sheet: sheet.merge_range("B1:C1", "Family history")))
    assert table.headers == ["id", "Family history Stroke", "Family history Dementia", "mmse"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",Family history,,\nid,Stroke,Dementia,mmse\na,no,yes,20", 'may or may not cover "Dementia"'),
        (",,Family history\n,,Conditions\nid,age,Dementia\na,70,yes", "three or more rows"),
        (f"{TEXT}\nWard B\nid,mmse,age\nc,29,70", "second table, with other columns"),
        (f"{TEXT}\nid,age,mmse,moca\nc,70,29,20", "second table, with other columns"),
        (f"{TEXT}\nid,Yrs,Score\nc,70,29", "second table, with other columns"),
        (f"Pt,Yrs,Score\nc,70,29\nd,71,20\n\n{TEXT}", "second table above"),
        ("id,age,,Patient No,mmse\na,70,,b,20", 'to the right of "age"'),
        ("id,age,,sex,mmse\na,70,,F,20\n,,,M,29", 'to the right of "age"'),
        ("id,age,,,\na,70,,id,mmse\nb,71,,c,20", "second table"),
    ],
)
def test_a_layout_in_doubt_is_refused_by_name(saved, text, cause):
    with pytest.raises(DataError, match=cause):
        read(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "id,age,,mmse\na,70,,28\nb,80,,22",
        "id,age,mmse,\n,70,28,seen\nb,80,22,",
        "id,age,mmse\nMax,70,28\nCount Basie,80,22",
        "id,age,mmse\nTOTAL-001,70,28\nMean 2b,80,22",
        "id,age,mmse\na,unknown,not done\nb,80,22",
        "Pt,Yrs,Dx\n1,70,Stroke\n2,80,Dementia",
    ],
)
def test_patients_are_not_taken_for_layout(saved, text):
    assert problems(saved(text)) == [None, None]


@pytest.mark.parametrize("block", [10, 10_000])
def test_the_same_header_again_is_dropped(saved, monkeypatch, block):
    monkeypatch.setattr(delimited, "_block_characters", lambda width: block)
    table, frame = read(saved(f"{TEXT}\nID,Age,MMSE\nc,75,27\n"))
    assert (frame["id"].to_list(), table.notes) == (["a", "b", "c"], [REPEATED_HEADER])


@pytest.mark.parametrize(
    "row",
    [
        *(f"{label},75,27" for label in ("Total", "AVERAGE:", "Mean (SD)", "Count", "n=2", "Ward A Average")),
        ",Average,27",
        "Patient count: 12",
        "Total patients 2",
        "Printed by A Nurse on 2/1/2027",
        "(2 rows affected)",
    ],
)
def test_a_summary_is_no_patient(saved, row):
    assert problems(saved(TEXT + row)) == [None, None, SUMMARY_ROW]
    with pytest.raises(DataError, match="row 3 of the data: The row is a summary"):
        read_table(saved(TEXT + row), WANTED)


def test_a_formula_over_its_own_column_is_a_summary_without_a_label():
    content = edited(LIST, lambda _, sheet: sheet.write_formula("B4", "=AVERAGE(B2:B3)", None, 75))
    assert problems(content) == [None, None, SUMMARY_ROW]


@pytest.mark.parametrize("row", [",years,points", "text,(years),0-30", "Patient No,Age,MMSE total"])
def test_a_row_of_units_is_no_patient(saved, row):
    assert problems(saved(TEXT.replace("\n", f"\n{row}\n", 1))) == [UNITS_ROW, None, None]


@pytest.mark.parametrize(
    ("result", "cell"), [("#DIV/0!", "#DIV/0!"), ("#REF!", "#REF!"), ("#N/A", None), ("", "#NOT CALCULATED")]
)
def test_a_cell_in_error_arrives_as_its_text_wherever_the_table_starts(result, cell):
    rows = [[], [], *([None, None, *row] for row in LIST)]
    content = edited(rows, lambda _, sheet: sheet.write_formula("E5", "=A1/A2", None, result))
    assert read(content)[1]["mmse"].to_list() == ["28", cell]


@pytest.mark.parametrize(
    ("code", "shown"),
    [("000000", "001234"), ("00 00", "12 34"), ('"P"00000', "P01234"), ("0-0", "123-4"), ("##-##", "1234")],
)
def test_an_id_is_as_excel_shows_it_or_has_a_note(code, shown):
    content = edited(LIST, lambda book, sheet: sheet.write("A2", 1234, book.add_format({"num_format": code})))
    table, frame = read(content)
    assert frame["id"].to_list() == [shown, "b"]
    assert len(table.notes) == (shown == "1234")


def test_hidden_merged_and_date_cells_are_read():
    def edit(book, sheet):
        sheet.set_row(2, None, None, {"hidden": True})
        sheet.set_column("C:C", None, None, {"hidden": True})
        sheet.write_row("D1", ["dob", "dementia"])
        sheet.write("D2", date(1949, 3, 4), book.add_format({"num_format": "dd/mm/yy"}))
        sheet.merge_range("E2:E3", "yes")

    table, frame = read(edited(LIST, edit))
    assert frame.rows() == [("a", "70", "28", "1949-03-04", "yes"), ("b", "80", "22", None, "yes")]
    assert [note.split()[4] for note in table.notes] == ["rows,", "columns,"]


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_what_r_writes(separator):
    text = '"id"|"age"|"mmse"\n"1"|"007"|70|NA\n"3"|"a b"|80|22\n'.replace("|", separator)
    frame = read_table(text.encode(), WANTED)
    assert frame.select("id", "age").rows() == [("007", "70"), ("a b", "80")]


def test_a_cell_too_many_in_each_row_is_not_taken_for_a_row_name():
    assert all(problems(b"id,age,bmi\n1,70,27,5\n2,80,22,1\n"))


@pytest.mark.parametrize("name", ["Иванов", "Παπαδόπουλος", "王伟", "محمد", "Nguyễn", "Łukasz", "≥65", "😀"])
@pytest.mark.parametrize("bytes_before", [0, 2**20 - 1])
def test_utf8_is_never_garbled(name, bytes_before):
    start = ("id,age\n" + "p,70\n" * (bytes_before // 5 - 2)).ljust(bytes_before, "\n")
    assert read_table(f"{start}{name},72\n".encode())["id"][-1] == name


@pytest.mark.parametrize("born", ["1944-05-03", "03-May-1944", "3 May 1944", "03MAY1944"])
def test_a_patients_diagnoses_are_not_taken_for_the_header(saved, born):
    text = f"id,born,dx 1,dx 2,dx 3\na,{born},,,\nb,{born},Dementia,Stroke,MMSE\nc,{born},,,\n"
    table, frame = read(saved(text))
    assert table.headers == ["id", "born", "dx 1", "dx 2", "dx 3"]
    assert frame["id"].to_list() == ["a", "b", "c"]


def test_a_sheet_whose_only_figures_are_dates_in_words_is_not_passed_over():
    with pytest.raises(SheetNeeded, match="first, second"):
        read(as_workbook(first=LIST, second=[["Who", "Born"], ["A1", "3 May 1944"]]))


def test_a_reports_details_are_no_second_list():
    content = as_workbook(north=LIST, **{"Report details": [["Report", "Reviews"], ["Run", "01/02/2027"]]})
    assert read(content)[0].sheet == "north"
