"""A site's lists, OMOP's descendants and source values, and the sheet for review."""

import csv
import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from dementia_risk.cli import main
from dementia_risk.errors import SettingsError
from dementia_risk.records.omop.vocabulary import Concept, Vocabulary
from dementia_risk.records.terminology.code_sets import code_sets
from tests.charts import descendants
from tests.charts.fhir import ICD10, SNOMED

LOCAL = "http://hospital.example/problems"
LONG = "107557061000119108"
MEMBERS = [{"display": "Group", "contains": [{"system": LOCAL, "code": "0123", "display": "=Morbus X"}]}]


def value_set(**expansion):
    return json.dumps({"resourceType": "ValueSet", "url": "urn:x:dementia", "expansion": expansion})


@pytest.fixture
def site(tmp_path, monkeypatch):
    def write(content, entry="dementia: {lists: [{file: list, system: SNOMED CT}]}", encoding="utf-8"):
        (tmp_path / "list").write_bytes(content.encode(encoding))
        (tmp_path / "codes.yaml").write_text(entry)
        monkeypatch.setenv("DEMENTIA_RISK_CODES", str(tmp_path / "codes.yaml"))

    return write


def sets(system, code):
    return code_sets().match("condition", [(system, code)]).sets


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("dem", "dementia"),
        ("strk", "stroke_or_tia"),
        ("tia", "stroke_or_tia"),
        ("depr", "depression"),
        ("depres", "depression_resolved"),
        ("dmres", "diabetes_resolved"),
        ("dmtype1audit", "diabetes"),
        ("dmtype2audit", "diabetes"),
        ("hyp", "hypertension"),
    ],
)
def test_every_code_of_an_nhs_list_is_found(shared, file, name):
    codes = pl.read_csv(shared / f"data/codelists/{file}_cod.csv", infer_schema=False)["code"]
    assert len(codes) and [code for code in codes if name not in sets(SNOMED, code)] == []


def test_a_value_set_adds_its_nested_codes(site):
    site(value_set(total=1, contains=MEMBERS), "dementia: {lists: [{file: list}]}")
    assert sets(LOCAL, "0123") == sets(SNOMED, "26929004") == ("dementia",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_csv_list_adds_its_codes(site, encoding, delimiter):
    site(f"Term,Code\r\nDémence,{LONG}\r\n,\r\n".replace(",", delimiter), encoding=encoding)
    assert "dementia" in sets(SNOMED, LONG)


def test_a_list_may_name_its_systems_and_its_column(site):
    site("system,dx\nICD-10,A81X\n", "dementia: {lists: [{file: list, column: dx}]}")
    assert sets(ICD10, "A81.0") == ("dementia", "memory_complaint")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"resourceType": "ValueSet", "compose": {}}', "not expanded"),
        ('{"resourceType": "OperationOutcome"}', "not a FHIR ValueSet"),
        (value_set(total=50, contains=MEMBERS), "only one page"),
        (value_set(offset=10, contains=MEMBERS), "only one page"),
        (value_set(), "no codes"),
        ("code\n1.23E+15\n", r"spreadsheet has turned a code into 1.23E\+15"),
        ("code\n107557061000119000\n", "round codes"),
        (f"{LONG},Stroke\n", "no header `code`"),
        ("code,term\n,Dementia\n", "line 2 has no code"),
        ('code,term\n26929004,"Cut short\n', "unexpected end"),
    ],
)
def test_a_faulty_list_is_refused_with_its_cause(site, content, cause):
    site(content)
    with pytest.raises(SettingsError, match=f"dementia: list: .*{cause}"):
        code_sets()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("dementia:\n  codes:\n    local: DEM1, DEM2", "not commas"),
        ("dementia: {codes: {local: DEM1, DEM2}}", "not commas"),
        ("dementia: {codes: {local: A}}\ndementia: {codes: {local: B}}", "line 2 repeats `dementia`"),
        ("dementia: {lists: [{file: list}]}", "no coding system"),
        ("dementia: {lists: [{file: list, system: icd10}]}", "no range"),
        ("dementia: {lists: [{file: absent.csv}]}", "absent.csv"),
    ],
)
def test_a_slip_in_the_site_file_is_named(site, entry, cause):
    site("code\nF00-F03\n", entry)
    with pytest.raises(SettingsError, match=cause):
        code_sets()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("F03.92", ["dementia"]),
        ("ICD10CM:F03.92", ["dementia"]),
        ("290.20", ["dementia"]),
        ("26929004", ["dementia"]),
        ("F0392", ["memory_complaint"]),
        ("250", []),
    ],
)
def test_a_source_value_adds_to_a_known_concept(source, expected):
    vocabulary = Vocabulary({444401: Concept("SNOMED", "2073000", "Delusions")})
    assert vocabulary.meaning("condition", 444401, 0, source, False).sets == expected


def test_descendants_of_listed_concepts_count_in_files(tmp_path):
    for name, table in descendants.TABLES.items():
        table.write_csv(tmp_path / f"{name}.csv")
    assert descendants.sets_in(tmp_path) == descendants.EXPECTED
    (tmp_path / "concept_ancestor.csv").unlink()
    assert not any(descendants.sets_in(tmp_path))


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_the_sheet_holds_every_set_with_codes_as_text(site, tmp_path, suffix):
    site(value_set(contains=MEMBERS), "dementia: {lists: [{file: list}]}")
    file = tmp_path / f"sheet.{suffix}"
    assert CliRunner().invoke(main, ["codes", "-o", str(file)]).exit_code == 0
    if suffix == "xlsx":
        rows = pl.read_excel(file).to_dicts()
    else:
        rows = list(csv.DictReader(file.read_text("utf-8").splitlines()))
    assert {row["set"] for row in rows} == set(code_sets().sets)
    by_code = {row["code"]: row for row in rows}
    assert by_code[LONG]["source"] == "NHS STRK_COD"
    assert by_code["0123"]["source"] == "urn:x:dementia"
    assert by_code["0123"]["name"] == {"xlsx": "=Morbus X", "csv": "'=Morbus X"}[suffix]
    assert by_code["G45.4"]["name"] == "Transient global amnesia"
    assert by_code["G45.4"]["rule"].startswith("leaves out")


def test_the_documented_lists_and_command(site, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/charts.md").read_text()
    site("", re.search(r"```yaml\n(dementia:\n  lists:.*?)```", page, re.DOTALL)[1])
    monkeypatch.chdir(tmp_path)
    Path("dementia-valueset.json").write_text(value_set(contains=MEMBERS))
    Path("dementia.csv").write_text(f"code\n{LONG}\n")
    command = re.search("^dementia-risk (codes .*)", page, re.MULTILINE)[1]
    assert CliRunner().invoke(main, shlex.split(command)).exit_code == 0
    assert {"Our register", "urn:x:dementia"} <= set(pl.read_excel("codes.xlsx")["source"])
