"""The Excel files that we write, read back by another library and as plain XML."""

import io
import zipfile
from xml.etree import ElementTree

import polars as pl

from dementia_risk.outputs.table_files import write_excel


def test_any_text_stays_text():
    texts = ["=1+1", "https://example.org", "</t></is><f>1</f>", "<r>a</r>", "<r><</r>", "a & b", "é 認知 🙂"]
    texts += ["two\nlines", "a\tb", "007"]
    write_excel([pl.DataFrame({"<id> & more": texts})], stream := io.BytesIO())
    read = pl.read_excel(stream.getvalue(), infer_schema_length=0)
    assert read["<id> & more"].str.strip_chars().to_list() == texts
    with zipfile.ZipFile(stream) as package:
        cells = ElementTree.fromstring(package.read("xl/worksheets/sheet1.xml")).findall(".//{*}c")
    assert [cell.get("t") for cell in cells] == ["inlineStr"] * (1 + len(texts))
