"""The Excel files that we write, read back by another library and as plain XML."""

import io
import zipfile
from xml.etree import ElementTree

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dementia_risk.errors import DataError
from dementia_risk.outputs import workbook
from dementia_risk.outputs.table_files import write_excel


def written(*batches):
    write_excel(batches, stream := io.BytesIO())
    return stream.getvalue()


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        return {name: ElementTree.fromstring(package.read(name)) for name in package.namelist()}


def test_any_text_stays_the_same_text():
    texts = ["=1+1", "https://example.org", "</t></is><f>1</f>", "<r>a</r>", "a & b", " padded ", "é 認知 🙂"]
    texts += ["two\nlines", "a\rb", "a\tb", "bell\x07", "_x000D_", "_x0041_x0042_", "007"]
    table = pl.DataFrame({"<id> & more": texts})
    content = written(table)
    assert_frame_equal(pl.read_excel(content, infer_schema_length=0), table)
    cells = parts(content)["xl/worksheets/sheet1.xml"].findall(".//{*}c")
    assert [cell.get("t") for cell in cells] == ["inlineStr"] * (1 + len(texts))


def test_numbers_keep_every_digit_and_their_column_past_z():
    numbers = [0.1 + 0.2, None, -1.5e-300, 2e21]
    table = pl.DataFrame({"id": list("abcd")} | {f"n{column}": numbers for column in range(60)})
    assert_frame_equal(
        pl.read_excel(written(table[:1], table[1:]), schema_overrides=table.schema), table, check_exact=True
    )


def test_what_excel_cannot_hold_does_not_spoil_the_file():
    table = pl.DataFrame({"text": ["é" * 40_000, "\uffff"], "number": [float("nan"), float("inf")]})
    sheet = parts(written(table))["xl/worksheets/sheet1.xml"]
    assert [len(text.text) for text in sheet.findall(".//{*}t")[2:]] == [32_767, len("_xFFFF_")]
    assert not sheet.findall(".//{*}v")


def test_a_sheet_that_grows_too_large_goes_on_to_the_next(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_SHEET_BYTES", 10)
    table = pl.DataFrame({"id": list("abc")})
    sheets = pl.read_excel(written(table[:2], table[2:]), sheet_id=0)
    assert {name: sheet["id"].to_list() for name, sheet in sheets.items()} == {
        "Sheet1": ["a", "b"],
        "Sheet2": ["c"],
    }


def test_a_table_too_wide_for_excel_is_refused_and_not_cut_short():
    with pytest.raises(DataError, match="16,384 columns"):
        written(pl.DataFrame({f"gene{column}": [1.0] for column in range(16_385)}))


def test_no_rows_still_make_a_workbook():
    assert pl.read_excel(written(), raise_if_empty=False).is_empty()
