"""The examples of docs/sequences.md, and the study's recipe."""

import re

import pytest
from msgspec import structs

from dementia_risk.records.populations import open_omop
from dementia_training.evaluation import auc
from dementia_training.recipe import read_recipe
from dementia_training.recipe.omop import LstmSettings, OmopSpec
from dementia_training.sequence.cohort import draw_cohort
from dementia_training.sequence.database import read_database
from dementia_training.sequence.reading import checked
from dementia_training.training import train
from tests.documentation import ROOT, code_blocks, run_shell

PAGE = "docs/sequences.md"


def test_the_examples_run_and_find_the_planted_codes(tmp_path, monkeypatch, capsys):
    pytest.importorskip("torch", reason="needs the sequence extra")
    (tmp_path / "record.yaml").write_text(code_blocks(PAGE, "yaml")[0])
    monkeypatch.setenv("DEMENTIA_RISK_JOBS", "1")
    assert "(LSTM" in run_shell(code_blocks(PAGE, "sh")[0], tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(code_blocks(PAGE, "python")[0])
    largest = capsys.readouterr().out.splitlines()[:2]
    assert {re.match(r"Simulated (\w+) condition \['2017", line)[1] for line in largest} == {
        "first",
        "second",
    }


@pytest.mark.parametrize("keys", [OmopSpec, LstmSettings])
def test_every_key_is_described(keys):
    text = (ROOT / "docs/recipes.md").read_text()
    assert not [key for key in keys.__struct_fields__ if f"`{key}`" not in text]


def test_the_study_runs_on_synpuf_with_the_documented_cohort(shared, tmp_path):
    pytest.importorskip("torch", reason="needs the sequence extra")
    recipe = read_recipe(ROOT / "training/recipes/omop-lstm.yaml")
    # The real networks take minutes.
    quick = structs.replace(
        recipe,
        learners=({"lstm": {"hidden": 2, "embedding": 2, "epochs": 1}},),
        validation=structs.replace(recipe.validation, method="hold-out"),
    )
    run = train(quick, shared / "data/omop/omop-synpuf-1k", tmp_path, study=True).run
    assert f"{run.flow[-2].rows_left} eligible people" in (ROOT / PAGE).read_text()
    titles = [table.title for table in run.tables]
    assert titles == ["By model and domain", "By minimum visits", "By training size", "Other cohorts"]
    assert {row[3] for row in run.tables[-1].rows if "paper" in row[0]} == {"10.0%"}
    assert sorted(file.name for file in tmp_path.iterdir()) == ["report.html", "validation.json"]
    assert "Fewer than 4 visits" in (tmp_path / "report.html").read_text()


def test_under_the_papers_protocol_the_length_of_the_record_gives_the_outcome_away(shared):
    recipe = checked(read_recipe(ROOT / "training/recipes/omop-lstm.yaml"), study=True)
    with open_omop(shared / "data/omop/omop-synpuf-1k") as source:
        database = read_database(source, recipe.omop)
    figures = []
    for protocol in ("paper", "population"):
        drawn = draw_cohort(database, recipe, structs.replace(recipe.omop, protocol=protocol))
        cohort, length = drawn, drawn.histories.days_before[drawn.histories.bounds[:-1]]
        figures.append(auc(cohort.outcome, -length.astype(float), cohort.weights(cohort.rows).outcome))
    assert "an AUC of {:.2f} there, against {:.2f}".format(*figures) in (ROOT / PAGE).read_text()
