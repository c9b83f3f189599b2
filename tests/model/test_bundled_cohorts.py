"""The bundled models that were trained here."""

import json
from pathlib import Path

import numpy as np
import pytest

from dementia_risk import load
from dementia_risk.model.catalog import bundled_dir, open_models
from dementia_training.recipe import read_recipe
from dementia_training.training import train
from training.recipes import french_cohorts, nhanes_screen

# Untuned logistic regression on the same data, computed independently.
REFERENCE_AUC = {"paquid-5y": 0.782, "paquid-10y": 0.724, "paquid-mmse-5y": 0.717, "paquid-mmse-10y": 0.667}


def figures(model):
    return json.loads((bundled_dir() / model / "validation.json").read_text())


@pytest.mark.parametrize("model", REFERENCE_AUC)
def test_paquid_reaches_the_reference_and_is_calibrated_in_each_band(model):
    assert figures(model)["auc"]["value"] == pytest.approx(REFERENCE_AUC[model], abs=0.01)
    assert len(figures(model)["bands"]) == 3
    for band in figures(model)["bands"]:
        assert band["observed"]["low"] <= band["mean_predicted"] <= band["observed"]["high"]


def test_the_screen_is_no_dementia_risk_and_publishes_who_it_misses():
    manifest = load("nhanes-screen").manifest
    assert "dementia" not in f"{manifest.title} {manifest.question} {manifest.outcome.description}".lower()
    shown = {
        group["grouping"]
        for group in figures("nhanes-screen")["subgroups"]
        if "sensitivity" in group["figures"]
    }
    assert {"sex", "ethnicity", "education"} <= shown


@pytest.mark.parametrize("model", open_models().values(), ids=lambda model: model.manifest.id)
def test_each_bundled_model_is_what_its_recipe_builds(shared, tmp_path, model):
    recipe = read_recipe(Path(f"training/recipes/{model.manifest.id}.yaml"))
    data = None if recipe.published else shared / "data/cohorts/paquid_2561/paquid_2561.csv"
    if recipe.weight:
        data = tmp_path / "nhanes.csv"
        nhanes_screen.derive(shared / "data/cohorts/nhanes_2011_2014/nhanes_2011_2014.csv").write_csv(data)
    if model.manifest.population_average:
        data = tmp_path / "french.csv"
        samples = (shared / f"data/cohorts/{name}/{name}.csv" for name in ("paquid_1000", "three_city_500"))
        french_cohorts.derive(*samples).write_csv(data)
    train(recipe, data, tmp_path / "built")
    built = load(tmp_path / "built")
    assert (built.manifest.inputs, built.manifest.limits) == (model.manifest.inputs, model.manifest.limits)
    # Another processor may round differently, so numbers are compared and not bytes.
    highs = [(rule.supported or rule.valid or (0, 1))[1] for rule in model.manifest.predictors]
    rows = (np.random.default_rng(0).random((200, len(highs))) * highs).round()
    assert built.graph.run(rows).value == pytest.approx(model.graph.run(rows).value, abs=1e-4)
