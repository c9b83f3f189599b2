"""What the training commands say when charts, options and recipes do not fit together."""

import pytest

from tests.documentation import ROOT
from tests.local_evidence.support import FROM_2015, run

CHARTS_5Y = ROOT / "training/recipes/charts-5y.yaml"


@pytest.mark.parametrize(
    "command", [("validate", "thin"), ("recalibrate", "thin"), ("compare", "thin"), ("train", CHARTS_5Y)]
)
def test_charts_need_an_index_date(command, cdm, tmp_path):
    assert "--index-date is needed" in run(*command, "--data", cdm, "-o", tmp_path, exit_code=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [(FROM_2015, "leave --index-date out"), (("--gap-days", 90), "are for charts")],
)
def test_a_table_takes_no_option_for_charts(options, message, tmp_path):
    (tmp_path / "table.csv").write_text("id,age,years,status\n1,70,2.5,1\n")
    data = ("--data", tmp_path / "table.csv")
    assert message in run("validate", "thin", *data, *options, "-o", tmp_path, exit_code=1)


def test_a_table_of_other_columns_needs_a_recipe(tmp_path):
    (tmp_path / "table.csv").write_text("age,sex,ill\n70,female,1\n")
    printed = run("validate", "thin", "--data", tmp_path / "table.csv", "-o", tmp_path, exit_code=1)
    assert "Give --recipe" in printed


def test_a_model_of_something_else_needs_a_recipe(cdm, tmp_path):
    printed = run("validate", "nhanes-screen", "--data", cdm, *FROM_2015, "-o", tmp_path, exit_code=1)
    assert "Give --recipe" in printed


def test_charts_give_no_other_outcome(cdm, tmp_path):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("outcome: {description: A fall, column: fell, event: 1}\ninputs: {age: }")
    printed = run("train", recipe, "--data", cdm, *FROM_2015, "-o", tmp_path, exit_code=1)
    assert "first record of dementia" in printed


def test_an_input_that_no_chart_gives_is_named(cdm, tmp_path):
    printed = run("validate", "caide", "--data", cdm, *FROM_2015, "-o", tmp_path, exit_code=1)
    assert "education_years" in printed and "--with" in printed


def test_too_late_an_index_date_is_explained(cdm, tmp_path):
    printed = run(
        "recalibrate", "thin", "--data", cdm, "--index-date", "2019-01-01", "-o", tmp_path, exit_code=1
    )
    assert "earlier --index-date" in printed and not (tmp_path / "model.onnx").exists()
