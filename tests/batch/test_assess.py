"""`dementia-risk assess` writes one row for each patient."""

import json

import polars as pl
import pytest
from click.testing import CliRunner
from fhir.resources.R4B.riskassessment import RiskAssessment

from dementia_risk.cli import main

LIST = """id,age,mmse,Mini-Cog,dementia,care_home,smoking
001,72,26,,no,no,current
002,72,29,1,no,no,
003,80,,,yes,,
004,85,28,,no,yes,
005,50,,,,,
006,72,22/3O,,,,
"""
STATES = ["risk", "needs_assessment", "known_dementia", "not_assessed", "not_assessed", "needs_assessment"]


def assess(tmp_path, output, *options, content=LIST):
    (tmp_path / "list.csv").write_text(content)
    return CliRunner().invoke(
        main, ["assess", str(tmp_path / "list.csv"), "-o", str(tmp_path / output), *options]
    )


def test_a_list_gets_a_row_for_each_patient(tmp_path):
    run = assess(tmp_path, "out.csv")
    rows = pl.read_csv(tmp_path / "out.csv", schema_overrides={"id": pl.String})
    assert rows.columns == [
        "id",
        "state",
        "model",
        "probability",
        "band",
        "headline",
        "next_steps",
        "findings",
    ]
    assert rows["id"].to_list() == [f"00{n}" for n in range(1, 7)]
    assert rows["state"].to_list() == STATES
    assert rows["probability"].is_not_null().to_list() == [state == "risk" for state in STATES]
    assert "stop smoking" in rows["next_steps"][0]
    assert "2  needs_assessment" in run.stdout
    assert run.exit_code == 0


def test_json_lines_keep_the_codes(tmp_path):
    assess(tmp_path, "out.jsonl")
    second = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[1])
    assert second["findings"] == [
        {"code": "low_mini_cog", "input": "mini_cog", "text": "The Mini-Cog is under 3."}
    ]


def test_fhir_gives_each_patient_one_risk_assessment_that_predicts_only_in_the_risk_state(tmp_path):
    assess(tmp_path, "out.ndjson")
    resources = map(RiskAssessment.model_validate_json, (tmp_path / "out.ndjson").read_text().splitlines())
    for resource, state in zip(resources, STATES, strict=True):
        assert resource.extension[-1].extension[0].valueString == state
        assert bool(resource.prediction) == (state == "risk")
        assert resource.mitigation


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "tsv.gz"])
def test_other_formats(tmp_path, ending):
    assert assess(tmp_path, f"out.{ending}", "--model", "thin,paquid-mmse-5y").exit_code == 0
    read = {"xlsx": pl.read_excel, "parquet": pl.read_parquet}.get(
        ending, lambda f: pl.read_csv(f, separator="\t")
    )
    assert read(tmp_path / f"out.{ending}")["state"].to_list() == STATES


def test_a_run_that_assesses_nobody_fails(tmp_path):
    run = assess(tmp_path, "out.csv", content="id,age\n1,20\n")
    assert (run.exit_code, "Nobody was assessed" in run.output) == (1, True)
