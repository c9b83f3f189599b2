"""A small file that unpacks to far too much is refused under a memory cap, and a large real one is not."""

import gzip
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from dementia_risk.records.tables import read_table
from dementia_risk.records.tables.source import LONGEST_UPLOAD_LINE, MOST_IN_UPLOAD
from dementia_risk.web.limits import MB
from tests.fuzz.damage import zipped
from tests.fuzz.samples import VCF, WORKBOOK_PARTS, parquet

ROOT = Path(__file__).parents[2]
SHEET, TEXTS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"


def bomb(start, unit, megabytes):
    """A gzip may be many gzips end to end, so it is made without ever being held."""
    return gzip.compress(start) + gzip.compress(unit * (MB // len(unit))) * megabytes


def workbook(rows, name="name"):
    sheet = WORKBOOK_PARTS[SHEET].replace("</sheetData>", f"{rows}</sheetData>")
    return zipped(
        WORKBOOK_PARTS | {SHEET: sheet, TEXTS: WORKBOOK_PARTS[TEXTS].replace(">name<", f">{name}<")}
    )


def open_document(rows, columns, text=None):
    """An .ods whose one cell under the header, the text or else 70, is repeated down and across."""

    def row(rows, columns, text):
        cell = f'"string"><text:p>{text}</text:p>' if text else '"float" office:value="70">'
        return (
            f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
            f'table:number-columns-repeated="{columns}" office:value-type={cell}'
            "</table:table-cell></table:table-row>"
        )

    sheet = f'<table:table table:name="a">{row(1, 1, "age")}{row(rows, columns, text)}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:spreadsheet>{sheet}</office:spreadsheet>",
        }
    )


def refusals(folder, cap_mb, reader, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    command = [sys.executable, "-m", "tests.fuzz.capped", reader, str(cap_mb), *(folder / n for n in files)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()


def test_uploads(tmp_path):
    cases = [
        (bomb(b"age,mmse\n", b"70,28\n", 2000), "more than 256 MB"),
        (bomb(b"age,mmse", b",", 60), "line over 2 MB"),
        (bomb(b"age,mmse", b",", 1), "100,000 columns"),
        (bomb(b"age,mmse\n" + b"70,28\n" * 300, b"ab,", 60), "line over 2 MB"),
        (bomb(b"age,mmse\n70,28\n", b"\n", 10), "2,000,000 lines"),
        (bomb(b"age,mmse" + b"," * 50_000 + b"\n", b"7\n", 1), "missing from short rows"),
        (bomb(b"[", b"{},", 60), "brackets and commas"),
        (bomb(b'{"age": [', b"[],", 60), "line over 2 MB"),
        (parquet(pl.DataFrame({"age": [70], "mmse": [28]})), "Parquet cannot be uploaded"),
        (workbook('<row><c t="s"><v>1</v></c></row>' * 90_000, "a" * 32_000), "more than 256 MB"),
        (workbook('<row><c r="XFD1048576"><v>1</v></c><c r="A9"><v>1</v></c></row>'), "stray cells"),
        (workbook('<row><c t="n" r="XFD1048576"><v>1</v></c></row>'), "stray cells"),
        (open_document(1_000_000, 50), "512 MB to open"),
        (open_document(50_000, 1, "a" * 32_000), "512 MB to open"),
        (open_document(2_000, 4_001), "8,000,000 cells"),
        (open_document(5, 1)[:-30], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(1000), "damaged"),
    ]
    files = {str(position): content for position, (content, _) in enumerate(cases)}
    for said, (_, cause) in zip(refusals(tmp_path, 600, "upload", files), cases, strict=True):
        assert cause in said


@pytest.mark.parametrize(
    ("reader", "start", "cap_mb", "cause"),
    [
        ("table", b"age,mmse\n", 400, "line over 64 MB"),
        ("table", b'[{"age": "', 400, "JSON array of at most 64 MB"),
        ("genotypes", VCF.encode(), 400, "line 5, is over 64 MB"),
        ("charts", b'{"resourceType": "', 1400, "over 512 MB"),
    ],
    ids=["line", "array", "vcf", "bundle"],
)
def test_files_on_disk(tmp_path, reader, start, cap_mb, cause):
    # Text that is not ASCII settles the encoding at once.
    content = bomb(start + "é".encode(), b"a,", 1000)
    [said] = refusals(tmp_path, cap_mb, reader, {"file.json.gz": content})
    assert cause in said


def test_an_upload_may_be_as_wide_as_an_expression_array_or_as_long_as_a_sheet():
    header = ",".join(f"probe_{n}_s_at" for n in range(55_000))
    assert read_table(f"{header}\n{','.join(['10.123456789012345'] * 55_000)}\n".encode()).width == 55_000
    assert read_table(b"age,mmse\r\n70,28\r\n" + b",\r\n" * 1_048_574).rows() == [("70", "28")]


def test_an_open_document_of_a_real_size_is_read():
    assert read_table(open_document(100_000, 1))["age"].to_list() == ["70"] * 100_000


def test_the_limits_of_an_upload_are_documented():
    page = (ROOT / "docs/operations.md").read_text()
    assert f"{LONGEST_UPLOAD_LINE:,} characters" in page
    assert all(f"{most:,} {things}" in page for things, most in MOST_IN_UPLOAD.items())
