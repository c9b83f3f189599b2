"""`extract`, and the side table that it shares with `score` and `assess`."""

import polars as pl
import pytest
from click.testing import CliRunner

from dementia_risk.cli import main
from dementia_risk.records.tables import read_table
from tests.charts.cohorts import Person, Record, has, write
from tests.documentation import ROOT, code_blocks, run_shell

BMI = Record("measure", "bmi", "2014-06-01", value=27)
PEOPLE = [Person((BMI,)), Person((BMI, has("dementia", "2017-01-01"))), Person((BMI,)), Person((BMI,))]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "cdm", "omop", PEOPLE)

    def invoked(command, side_table=""):
        (tmp_path / "side.csv").write_text(side_table)
        return CliRunner().invoke(main, command.split())

    return invoked


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet", "out.xlsx", "out.jsonl"])
def test_every_table_format_is_written_and_the_flow_is_printed(run, tmp_path, name):
    done = run(f"extract thin cdm --index-date 2015-01-01 -o {name}")
    assert "5  People in the charts\n         -1  Died before" in done.output
    assert "4  In the cohort: 1 diagnosed with dementia, 0 died without it, 3 censored" in done.output
    assert read_table(tmp_path / name)["status"].cast(pl.Float64).to_list() == [0, 1, 0, 0]


def test_a_recipe_stands_in_for_a_model(run):
    recipe = ROOT / "training/recipes/charts-5y.yaml"
    assert run(f"extract {recipe} cdm --index-date 2015-01-01 -o out.csv").exit_code == 0
    assert {"hearing_loss", "falls", "years"} < set(pl.read_csv("out.csv").columns)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o out.ndjson", "A cohort is a table"),
        ("-o cdm/person.csv", "among the charts"),
        ("-o side.csv --with side.csv", "would overwrite"),
        ("-o out.csv --ages 90 99", '"Not aged 90 to 99" left out 4 of the 4'),
    ],
)
def test_a_refusal_says_why_and_leaves_no_file(run, tmp_path, options, message):
    assert message in run(f"extract thin cdm --index-date 2015-01-01 {options}").output
    assert not list(tmp_path.glob("out*"))


def test_a_side_table_adds_inputs_by_id_and_reports_what_did_not_match(run):
    side = "person_id,Years of education,age\n0,12,30\n0,12,30\n1,9,30\n2,8,30\n2,16,30\n99,10,30\n"
    done = run("extract ukbdrs cdm --index-date 2015-01-01 -o out.csv --with side.csv", side)
    frame = pl.read_csv("out.csv")
    assert frame["education_years"].to_list() == [12, 9, None, None]
    assert frame["age"].to_list() == [69] * 4
    assert "match no patient: 1." in done.output
    assert "repeats: 2. The rows of 1 of them disagree" in done.output
    assert "no usable row in side.csv: 3." in done.output


def test_a_side_table_serves_screening_and_cannot_hide_a_diagnosis(run):
    side = "id,mmse,dementia\n0,28,no\n1,28,no\n2,lots,\n3,28,yes\n"
    run("score paquid-mmse-5y cdm --as-of 2018-01-01 -o scored.csv --with side.csv", side)
    assert pl.read_csv("scored.csv")["status"].to_list()[:4] == [
        "scored",
        "ineligible",
        "invalid",
        "ineligible",
    ]
    run("assess cdm --as-of 2018-01-01 -o assessed.csv --with side.csv", side)
    states = pl.read_csv("assessed.csv")["state"].to_list()
    assert states[:4] == ["risk", "known_dementia", "needs_assessment", "known_dementia"]


@pytest.mark.parametrize(
    ("source", "side", "message"),
    [
        ("cdm", "education_years,bmi\n12,25\n", "has no id column"),
        ("cdm", "id,shoe\n1,40\n", "no column for any input"),
        ("cdm", "id,bmi,memory clinic notes\n1,25,seen\n", "may hold a sign"),
        ("cdm/person.csv", "id,bmi\n1,25\n", "--with is for FHIR and OMOP"),
    ],
)
def test_a_side_table_that_cannot_be_used_is_refused(run, source, side, message):
    assert message in run(f"score thin {source} -o out.csv --with side.csv", side).output


def test_the_documented_examples_run(run, tmp_path):
    (tmp_path / "education.csv").write_text(code_blocks("docs/cohorts.md", "csv")[0])
    run_shell("\n".join(code_blocks("docs/cohorts.md", "sh")), tmp_path)
    names = {}
    exec(code_blocks("docs/cohorts.md", "python")[0], names)
    assert names["cohort"].frame["id"].cast(int).to_list() == pl.read_csv("cohort.csv")["id"].to_list()
