"""Every way of saving one table must give the answers of the same patients sent as records."""

import csv
import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import dementia_risk
from dementia_risk.batch.upload import Upload
from dementia_risk.cli import main
from dementia_risk.clinical.headers import match_headers
from dementia_risk.errors import DataError
from dementia_risk.model.cells import encode_column
from dementia_risk.records.tables import read_table
from tests.tables.clinic import (
    HEADER,
    IDS,
    RECORDS,
    ROWS,
    as_text,
    as_workbook,
    results_of_upload,
    scored_upload,
)

THIN = dementia_risk.load("thin")
EXPECTED = THIN.score_many(RECORDS)
CLEAN = as_text()
TABLE = [HEADER, *ROWS]
TITLE = [["Memory clinic, list for January"], ["Sex", "all"], []]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def words(**spellings):
    return as_text(spell=lambda cell: spellings.get(str(cell) or "empty", cell))


def comma(cell):
    return str(cell).replace(".", ",")


def parquet():
    content = io.BytesIO()
    pl.DataFrame(OBJECTS).write_parquet(content)
    return content.getvalue()


def with_header(spell):
    return as_text([list(map(spell, HEADER)), *ROWS])


SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "cp1252", "utf-16", "utf-16-le")},
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "unicode text from Excel": as_text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "gzip": gzip.compress(as_text(delimiter="\t").encode()),
    "old Mac": as_text(lineterminator="\r"),
    "doubled line ends": as_text(lineterminator="\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bars": as_text(delimiter="|"),
    "semicolons": as_text(delimiter=";"),
    "semicolons and decimal commas": as_text(delimiter=";", spell=comma),
    "quoted decimal commas": as_text(spell=comma),
    "all quoted": as_text(quoting=csv.QUOTE_ALL),
    "spaces before quotes": as_text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "padded cells": as_text(spell=lambda cell: f" {cell}\u00a0"),
    "separator hint": "sep=;\n" + as_text(delimiter=";"),
    "comments": "# exported today, by hand\n# list 4\n" + CLEAN,
    "title": as_text([*TITLE, *TABLE]),
    "empty rows": as_text([HEADER, [], ROWS[0], [""] * len(HEADER), ["  "], *ROWS[1:], [], []]),
    "separator after every row": CLEAN.replace("\n", ",\n"),
    "separator after the header": CLEAN.replace("\n", ",\n", 1),
    "separator after data rows": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "line break in a cell": words(**{"Bob Ray": 'Bob "B"\nRay, jr'}),
    "inches in a cell": CLEAN.replace("Bob Ray", "Bob 6'2\" Ray"),
    "capital headers": with_header(str.upper),
    "headers as words": with_header(lambda name: f" {name.replace('_', ' ').title()} "),
    "headers with units": with_header(lambda n: {"age": "Age (years)", "bmi": "BMI (kg/m2)"}.get(n, n)),
    "yes and no": words(**{"True": "Yes", "False": "no"}),
    "initials": words(**{"True": "Y", "False": "N", "female": "F", "male": "m"}),
    "ones and zeros": words(**{"True": "1", "False": "0.0"}),
    "capitals": words(**{"True": "TRUE", "False": "FALSE", "female": "Female", "never": "NEVER"}),
    "units in cells": words(**{"66": "66 years", "24": "24 kg/m2"}),
    **{f"missing as {word}": words(empty=word) for word in ("NA", "n/a", "NULL", "NaN", ".", "#N/A")},
    "workbook": as_workbook(list=TABLE),
    "workbook with notes and a title": as_workbook(notes=[["Read me"]], blank=[], list=[*TITLE, *TABLE]),
    "workbook of typed commas": as_workbook(list=list(csv.reader(io.StringIO(as_text(spell=comma))))),
    "parquet": parquet(),
    "JSON Lines": "\n\n".join(json.dumps({k: v for k, v in o.items() if v is not None}) for o in OBJECTS),
    "JSON array": json.dumps(OBJECTS, indent=2),
    "API records": "\n".join(json.dumps({"id": id, "inputs": r}) for id, r in zip(IDS, RECORDS, strict=True)),
}


@pytest.fixture(params=SAVED)
def content(request):
    saved = SAVED[request.param]
    return saved if isinstance(saved, bytes) else saved.encode()


def test_command(content, tmp_path):
    (tmp_path / "list").write_bytes(content)
    run = CliRunner().invoke(main, ["score", "thin", str(tmp_path / "list"), "-o", str(tmp_path / "out.csv")])
    assert run.exit_code == 0, run.output
    scored = pl.read_csv(tmp_path / "out.csv", schema_overrides={"id": pl.String})
    assert scored["id"].to_list() == IDS
    assert scored["status"].to_list() == ["scored", "scored", "ineligible", "scored"]
    assert scored["probability"].fill_null(-1).to_list() == pytest.approx(
        [r.get("probability", -1) for r in EXPECTED], rel=1e-12
    )


def test_upload(content):
    if content.startswith(b"PAR1"):
        with pytest.raises(DataError, match="Parquet cannot be uploaded"):
            Upload(content, THIN, most_rows=4)
        return
    upload = Upload(content, THIN, most_rows=4)
    assert scored_upload(upload)["id"].cast(pl.String).to_list() == IDS
    assert results_of_upload(upload) == EXPECTED
    assert [name.lower() for name in upload.ignored_columns] == ([] if b"inputs" in content else ["name"])


def test_training_reader(content, tmp_path):
    rules = [rule for rule in THIN.manifest.inputs if rule.name in HEADER[3:] and rule.name != "bmi"]
    rules += [rule for rule in THIN.manifest.inputs if rule.name in ("age", "bmi")] * (
        b"(years)" not in content
    )
    (tmp_path / "cohort").write_bytes(content)
    frame = read_table(tmp_path / "cohort", HEADER)
    headers = match_headers(HEADER, frame.columns)
    for rule in rules:
        values, invalid = encode_column(frame[headers[rule.name]], rule)
        given = [record[rule.name] for record in RECORDS]
        np.testing.assert_array_equal(values, [np.nan if v is None else rule.encode(v) for v in given])
        assert not invalid.any()
