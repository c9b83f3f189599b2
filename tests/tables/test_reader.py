import csv
import gzip
import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from dementia_risk.clinical.inputs import Input
from dementia_risk.errors import DataError
from dementia_risk.model.cells import encode_column
from dementia_risk.records.tables import delimited, open_table, opening, read_table
from dementia_risk.records.tables.source import TableTooLarge
from dementia_risk.records.tables.table import PROBLEM
from tests.tables.clinic import HEADER, ROWS, as_text, as_workbook


def rows_and_problems(content):
    frame = pl.concat(open_table(content, ["id"]).batches(["id"]), how="diagonal")
    return frame["id"].to_list(), frame[PROBLEM].to_list()


@settings(max_examples=150)
@given(
    rows=st.lists(st.lists(st.text('ab é",;\n', max_size=5), min_size=2, max_size=2), min_size=1, max_size=8),
    block=st.integers(1, 60),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_reads_what_the_standard_library_writes_wherever_blocks_end(rows, block, separator, quoting):
    rows = [[f"p{number}", *row] for number, row in enumerate(rows)]
    text = as_text([["id", "x", "y"], *rows], delimiter=separator, quoting=quoting)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_block_characters", lambda width: block)
        frame = read_table(text.encode(), ["id", "x", "y"])
    assert [[(cell or "").strip() for cell in row] for row in frame.rows()] == [
        [cell.strip() for cell in row] for row in rows
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "name", ["é", "Müller", "Ångström-Ñ", "O\u2019Neil", "£5", "µ²", "Çà et là", "Ø1", "€"]
)
def test_accented_ids_survive(name, encoding):
    assert read_table(f"id,age\n{name},70\n".encode(encoding))["id"].to_list() == [name]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("filler", ["p,70\n", "é,70\n"])
def test_an_accent_late_in_a_long_file(encoding, filler):
    frame = read_table(("id,age\n" + filler * 250_000 + "Zoë,71\n").encode(encoding))
    assert (frame.height, frame.row(-1)) == (250_001, ("Zoë", "71"))


@pytest.mark.parametrize(
    ("flawed", "cause"),
    [
        ("b,72,5,28", "header has 3 cells, but the row has 4"),
        ("b,72,5,", "row has 4"),
        ("b,28", "row has 2"),
        ('b,"72,28', "quotation mark"),
        ('b,"72"x,28', "quotation mark"),
    ],
)
def test_a_malformed_row_spoils_no_other(flawed, cause):
    content = f'id,age,mmse\na,70,\n{flawed}\nc,71,27\nd,"73",26\n'.encode()
    ids, problems = rows_and_problems(content)
    assert ids == ["a", "b", "c", "d"]
    assert [problem and cause in problem for problem in problems] == [None, True, None, None]
    with pytest.raises(DataError, match=f"row 2 of the data: .*{cause}"):
        read_table(content, ["id"])


def test_two_stray_quotes_do_not_swallow_the_rows_between():
    ids, _ = rows_and_problems(b'id,ward,x,y,z\na,",1,2,3\nb,,1,2,3\nc,",1,2,3\nd,,1,2,3\n')
    assert ids == ["a", "b", "c", "d"]


def test_json_lines_keep_long_ids_and_flawed_lines():
    lines = b'{"id": 18446744073709551615}\n{"id": 2, "age": \n{"id": 3, "age": 7, "age": 70}\n[4]\n'
    ids, problems = rows_and_problems(lines)
    assert ids == ["18446744073709551615", None, "3", None]
    assert [problem and problem.split()[-1] for problem in problems] == [None, "line.", "once.", "line."]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("x;y\n7.123;1,5", "7123"),
        ("x;y\n7,123;1,5", "7.123"),
        ("x;y\n7.123;1.5", "7.123"),
        ('x,y\n"7,123",1.5', "7123"),
        ("x,y\n7.123,1", "7.123"),
        ("x;y\n1.007,5;1", "1007.5"),
        ("x;y\n7.123;1,5\n0.5;2", "7.123"),
        # Nothing settles these, and a cell in this form is invalid.
        ('x,y\n"7,123",1', "7,123"),
        ("x;y\n7.123;1", "7,123"),
        ("x;y;z\n7.123;1,5;1.5", "7,123"),
    ],
)
def test_other_numbers_settle_decimals_or_thousands(text, read):
    assert read_table(text.encode())["x"][0] == read


def test_the_header_is_found_without_wanted_names():
    frame = read_table(b"Export;;\n;;\n;a,b;c\nr1;1,5;2,5\nr2;3,5;4,5\n")
    assert frame.columns == ["(column 1)", "a,b", "c"]
    assert frame.rows() == [("r1", "1.5", "2.5"), ("r2", "3.5", "4.5")]


def test_workbook_numbers_keep_every_digit():
    numbers = [1.25e-12, 0.123456789012345, 123456789012345]
    frame = read_table(as_workbook(one=[["x", "y"], *([number, "007"] for number in numbers)]))
    assert frame["x"].cast(float).to_list() == numbers
    assert frame.row(2) == ("123456789012345", "007")


def test_two_sheets_of_patients_need_a_choice():
    content = as_workbook(north=[HEADER, *ROWS], south=[HEADER, ROWS[0]])
    with pytest.raises(DataError, match="north, south"):
        read_table(content, HEADER)
    assert read_table(content, HEADER, sheet="south").height == 1
    with pytest.raises(DataError, match="no sheet east"):
        read_table(content, sheet="east")


def test_a_stray_cell_in_the_far_corner_is_refused():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "age")
        sheet.write("XFD1048576", "x")
    with pytest.raises(DataError, match="column XFD and row 1048576"):
        read_table(content.getvalue())


@pytest.mark.parametrize("pack", [gzip.compress, lambda text: as_workbook(one=[[text.decode()]])])
def test_an_upload_may_unpack_only_so_far(pack, monkeypatch):
    monkeypatch.setattr(opening, "MOST_UPLOAD_BYTES", 20_000)
    with pytest.raises(TableTooLarge):
        read_table(pack(b"a,b\n" * 7_000))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"id,age\n\n", "no rows"),
        (b",,\n\n", "is empty"),
        (gzip.compress(as_text().encode())[:-20], "cut short"),
        (b"PAR1 and no more", "cut short"),
        (as_workbook(one=ROWS)[:-100], "not a workbook"),
        (b'[{"age": 70}', "JSON array"),
        (bytes(range(255, 0, -1)), "not a table"),
        (b"id,age\n" + "é,70\n".encode() * 250_000 + b"\xe9,70\n", "mixes text encodings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "table").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_table(tmp_path / "table")


def test_a_real_wide_table_is_the_same_as_text_and_as_a_workbook(shared):
    folder = shared / "data/omics/bader2020_csf_proteome"
    expected = pl.read_csv(folder / "Alzheimer.csv.gz", infer_schema_length=None).select(pl.selectors.float())
    for name in ("Alzheimer.csv.gz", "Alzheimer.xlsx"):
        frame = read_table(folder / name).select(expected.columns).cast(pl.Float64)
        np.testing.assert_allclose(frame.to_numpy(), expected.to_numpy(), rtol=1e-14)


@settings(max_examples=300)
@given(st.text("019.+-e_ xdinfa", max_size=5))
def test_numbers_parsed_straight_away_mean_what_their_text_means(cell):
    rule = Input(name="x", label="X", type="number")
    content = f"id,x\na,1.5\nb,{cell}\n".encode()
    quick, plain = (
        encode_column(pl.concat(open_table(content, ["x"], numbers=numbers).batches([]))["x"], rule)
        for numbers in (["x"], [])
    )
    np.testing.assert_equal(tuple(quick), tuple(plain))
