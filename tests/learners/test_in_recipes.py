"""From a recipe to a served model, through the parity gate."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

from dementia_training.learners import learners_for
from dementia_training.preprocessing.balancing import METHODS
from tests.training.support import binary_table, recipe, run_training, trained_model

PAGE = (Path(__file__).parents[2] / "docs" / "learners.md").read_text()


@pytest.mark.parametrize("method", METHODS)
def test_resampling_leaves_the_probability_true(method, tmp_path):
    table = binary_table(6000, intercept=-3.0)
    model = trained_model(tmp_path, table, recipe(learners=["ridge"], resample=method))
    probability = model.score_table(table)["probability"].to_numpy()
    assert probability.mean() == pytest.approx(table["impaired"].mean(), abs=0.005)
    assert np.abs(probability - table["truth"].to_numpy()).mean() < 0.015


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(.*?)```", PAGE, re.S), ids=["choice", "rows"])
def test_the_documented_recipes_train(example, tmp_path):
    model = trained_model(tmp_path, binary_table(300), recipe(**yaml.safe_load(example)))
    table = pl.DataFrame({"x0": [-1.0, 1.0], "x1": [1.0, -1.0], "x2": [0.0, 0.0]})
    low, high = model.score_table(table)["probability"]
    assert low < 0.2 < 0.4 < high


def test_support_vectors_are_not_exported_unasked(tmp_path):
    assert run_training(tmp_path, binary_table(200), recipe(learners=["svm-rbf"])).refusals
    assert not list(tmp_path.rglob("*.onnx"))


def test_the_page_lists_the_learners_simplest_first():
    section = PAGE.split("## For a risk")[1].split("## ")[0]
    assert re.findall(r"^\| `([a-z-]+)` \|", section, re.M) == [*learners_for("risk"), "ensemble"]
