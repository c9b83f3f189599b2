"""Runs the examples of docs/screening.md."""

import shlex

import polars as pl
from click.testing import CliRunner

from dementia_risk.cli import main
from tests.batch.support import manual_examples, read_scored


def test_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = manual_examples(tmp_path)
    for command in "".join(examples["sh"]).splitlines():
        assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0
    assert pl.read_csv("assessed.csv")["state"].to_list() == ["risk", "needs_assessment", "not_assessed"]
    assert read_scored("scored.csv")["id"].to_list() == ["007", "007", "008", "008", "009", "009"]
    nacc = pl.read_excel("scored.xlsx", infer_schema_length=0)
    assert nacc.select("id", "status").rows() == [("N1", "scored"), ("N2", "insufficient_data")]
    assert "diagnostic assessment" in nacc["advice"][1]
    exec(examples["python"][0], {})
