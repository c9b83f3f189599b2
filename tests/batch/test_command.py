import gzip
import json
import re
from pathlib import Path

import polars as pl
import pytest
from fhir.resources.R4B import get_fhir_model_class
from polars.testing import assert_frame_equal

import dementia_risk
from dementia_risk.outputs import table_files as writers
from dementia_risk.records.tables import delimited
from tests.batch.support import read_scored, score, simulated_patients
from tests.tables.clinic import HEADER, IDS, RECORDS, ROWS, as_text

THIN = dementia_risk.load("thin")
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "\t=1", "{=A1}", "http://a.example"]


@pytest.fixture(autouse=True)
def clinic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "clinic.csv"
    path.write_text(as_text())
    return path


def read_as_text(path):
    if path.endswith(".xlsx"):
        return pl.concat(pl.read_excel(path, sheet_id=0, infer_schema_length=0).values())
    if path.endswith(".parquet"):
        return pl.read_parquet(path)
    if path.endswith(".jsonl"):
        rows = list(map(json.loads, Path(path).read_text().splitlines()))
        return pl.DataFrame(rows, infer_schema_length=None)
    content = Path(path).read_bytes()
    content = gzip.decompress(content) if path.endswith(".gz") else content
    return pl.read_csv(content, separator="\t" if ".tsv" in path else ",", infer_schema=False)


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "parquet", "xlsx", "jsonl"])
def test_each_format_holds_every_row_of_every_model_in_order(ending, clinic, monkeypatch):
    monkeypatch.setattr(delimited, "_block_characters", lambda width: 3_000)
    monkeypatch.setattr(writers, "EXCEL_ROWS", 250)
    patients = simulated_patients(200)
    patients.write_csv(clinic)
    assert score("thin,paquid-5y", clinic, "-o", f"out.{ending}").exit_code == 0
    written = read_as_text(f"out.{ending}")
    assert written["model"].to_list() == ["thin", "paquid-5y"] * 200
    assert written.columns[-5:] == ["advice", "reason", "model_version", "missing", "warnings"]
    for name in ("thin", "paquid-5y"):
        expected = dementia_risk.load(name).score_table(patients)
        own = written.filter(model=name).select(expected.columns).cast(expected.schema)
        assert_frame_equal(own, expected, rel_tol=1e-12, abs_tol=1e-9 if ending == "xlsx" else 1e-15)


def test_risk_assessments_are_valid_fhir_and_refusals_keep_their_line(clinic):
    assert score("thin", clinic, "-o", "out.ndjson.gz").exit_code == 0
    resources = list(
        map(json.loads, gzip.decompress(clinic.with_name("out.ndjson.gz").read_bytes()).splitlines())
    )
    for resource, patient, result in zip(resources, IDS, THIN.score_many(RECORDS), strict=True):
        get_fhir_model_class(resource["resourceType"]).model_validate(resource)
        assert json.dumps(patient) in json.dumps(resource)
        if result["status"] == "scored":
            assert resource["prediction"][0]["probabilityDecimal"] == pytest.approx(
                100 * result["probability"]
            )
        else:
            assert resource["resourceType"] == "OperationOutcome"


def test_formulas_stay_text(clinic):
    clinic.write_text(as_text([HEADER, *([name, *ROWS[0][1:]] for name in [*FORMULAS, "-42", "a=b"])]))
    for ending in ("csv", "xlsx", "parquet"):
        score("thin", clinic, "-o", f"out.{ending}")
    guarded = [f"'{text}" for text in FORMULAS[:6]]
    assert read_as_text("out.csv")["id"].to_list() == [*guarded, *FORMULAS[6:], "-42", "a=b"]
    assert read_as_text("out.parquet")["id"].to_list() == [*FORMULAS, "-42", "a=b"]
    assert read_as_text("out.xlsx")["id"].to_list() == [*FORMULAS, "-42", "a=b"]


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "jsonl"])
def test_64_bit_ids_keep_every_digit(ending):
    ids = [2**63 - 1, -(2**63), 2**53 + 1, 0]
    pl.DataFrame(RECORDS).with_columns(person_id=pl.Series(ids)).write_parquet("in.parquet")
    score("thin", "in.parquet", "-o", f"out.{ending}")
    assert read_as_text(f"out.{ending}")["id"].to_list() == (
        ids if ending == "parquet" else list(map(str, ids))
    )


def test_bad_rows_get_reasons_and_the_summary_counts_them(clinic):
    too_old = ["old", "", 700, *ROWS[0][3:]]
    clinic.write_text(as_text([HEADER, ROWS[0], ["short", "x", 70], too_old, too_old, *ROWS[1:]]))
    run = score("thin", clinic, "-o", "out.csv")
    scored = read_scored("out.csv")
    assert scored["id"].to_list() == [IDS[0], "short", "old", "old", *IDS[1:]]
    assert scored["reason"][1].startswith("The header has 14 cells, but the row has 3.")
    assert run.exit_code == 0
    assert "7 patients done" in run.stderr
    assert "3 scored, 3 invalid, 1 ineligible, 0 insufficient_data" in run.stdout
    assert "Band: 3 low" in run.stdout
    assert re.search(r"reasons:\n +2  age must be a number from 0 to 120 years", run.stdout)
    assert "Ignored columns: name." in run.stdout


def test_a_column_that_is_searched_for_signs_is_not_called_ignored(tmp_path):
    table = tmp_path / "list.csv"
    table.write_text("id,age,mmse,Comments,Ward,Bed\n1,72,29,Worried about memory,East,4\n")
    run = score("paquid-mmse-5y", table, "--ignore", "Ward", "-o", "out.csv")
    assert "Text searched for signs of impairment, and otherwise unused: Comments." in run.stdout
    assert "Ignored columns: Ward, Bed." in run.stdout
    assert read_scored("out.csv")["advice"][0]


def test_a_run_that_scores_nobody_fails_but_still_gives_advice(clinic):
    run = score("paquid-5y", clinic, "-o", "out.csv")
    assert run.exit_code == 1
    assert "paquid-5y requires dsst_90s" in run.stdout
    assert "diagnostic assessment" in read_scored("out.csv")["advice"][2]


def test_rows_are_numbered_when_there_is_no_id(clinic, monkeypatch):
    monkeypatch.setattr(delimited, "_block_characters", lambda width: 100)
    simulated_patients(20).drop("id").write_csv(clinic)
    assert "no id column" in score("thin", clinic, "-o", "out.csv").stdout
    assert pl.read_csv("out.csv")["id"].to_list() == [f"row {number}" for number in range(1, 21)]


def test_columns_and_codes_are_mapped_by_option_and_by_file(clinic):
    score("thin", clinic, "-o", "clean.csv")
    export = read_scored(clinic).with_columns(
        pl.col("sex").replace({"male": "1", "female": "2"}),
        diabetes=2 - pl.col("diabetes").cast(int),
        mmse=pl.col("mmse").fill_null(88),
    )
    export.rename({"id": "NACCID", "age": "Age at visit", "mmse": "NACCMMSE"}).write_csv(clinic)
    clinic.with_name("map.yaml").write_text(
        "age: overruled\n"
        "sex: {map: {1: male, 2: female}}\n"
        "diabetes: {map: {1: yes, 2: no}}\n"
        "mmse: {column: NACCMMSE, missing_codes: [88, -4]}\n"
    )
    options = ["--columns", "map.yaml", "--column", "age=age at visit", "--id", "NACCID"]
    assert score("thin", clinic, "-o", "mapped.csv", *options).exit_code == 0
    assert_frame_equal(read_scored("mapped.csv"), read_scored("clean.csv"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("thin absent.csv -o out.csv", "No such file"),
        ("thin /dev/null -o out.csv", "a folder or a pipe"),
        ("thin clinic.csv -o out.xlsx.gz", "compressed already"),
        ("thin header.csv -o out.csv", "no rows"),
        ("thin other.csv -o out.csv", "no column for any input"),
        ("thin,thin clinic.csv -o out.csv", "Two of the models"),
        ("thin clinic.csv -o out.docx", "which format"),
        ("thin clinic.csv -o absent/out.csv", "was not written"),
        ("thin clinic.csv -o out.csv --summary absent/out.html", "was not written"),
        ("thin clinic.csv -o out.csv --summary out.csv", "would overwrite"),
        ("thin clinic.csv -o out.csv --column agee=age", "mapped to agee"),
        ("thin clinic.csv -o out.csv --column age=years", "no such column"),
        ("thin clinic.csv -o out.csv --column age", "must name an input and a column"),
        ("thin clinic.csv -o out.csv --columns other.csv", "not a map of columns"),
        ("thin clinic.csv -o out.csv --columns codes.yaml", "mapped to mail, but sex must be"),
        ("thin clinic.csv -o out.csv --as-of last", "for FHIR and OMOP"),
        ("thin . -o out.csv", "among the charts"),
    ],
)
def test_mistakes_are_named_and_write_nothing(arguments, cause, tmp_path):
    (tmp_path / "header.csv").write_text(as_text([HEADER]))
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    (tmp_path / "codes.yaml").write_text("sex: {map: {1: mail}}")
    before = set(tmp_path.iterdir())
    run = score(*arguments.split())
    assert run.exit_code != 0
    assert cause in run.stderr
    assert set(tmp_path.iterdir()) == before
