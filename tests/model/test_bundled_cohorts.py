"""The bundled models that were trained here."""

import itertools
import json
from pathlib import Path

import msgspec
import numpy as np
import pytest

from dementia_risk import load
from dementia_risk.model.catalog import bundled_dir, open_models
from dementia_training.recipe import read_recipe
from dementia_training.training import train
from training.recipes.nhanes_screen import derive
from training.recipes.paquid_age_rates import age_rates

# Untuned logistic regression on the same data, computed independently.
REFERENCE_AUC = {"paquid-5y": 0.782, "paquid-10y": 0.724, "paquid-mmse-5y": 0.717, "paquid-mmse-10y": 0.667}


def figures(model):
    return json.loads((bundled_dir() / model / "validation.json").read_text())


def risks(name):
    """[MMSE, digit symbol score] over all that the model supports."""
    records = [
        {"age": 70, "mmse": mmse} | ({} if "mmse" in name else {"dsst_90s": dsst})
        for mmse, dsst in itertools.product(range(18, 31), range(81))
    ]
    return np.array([result["probability"] for result in load(name).score_many(records)]).reshape(13, -1)


@pytest.mark.parametrize("model", REFERENCE_AUC)
def test_paquid_reaches_the_reference_and_is_calibrated_in_each_band(model):
    assert figures(model)["auc"]["value"] == pytest.approx(REFERENCE_AUC[model], abs=0.01)
    assert len(figures(model)["bands"]) == 3
    for band in figures(model)["bands"]:
        assert band["observed"]["low"] <= band["mean_predicted"] <= band["observed"]["high"]


@pytest.mark.parametrize("family", ["paquid", "paquid-mmse"])
def test_risk_falls_with_better_scores_and_rises_with_the_horizon(family):
    five, ten = risks(f"{family}-5y"), risks(f"{family}-10y")
    assert (ten >= five).all()
    for grid, axis in itertools.product((five, ten), (0, 1)):
        assert np.diff(grid, axis=axis).max() <= 1e-12


def test_paquid_says_that_ages_are_pooled_and_gives_no_comfort_from_75():
    younger, older = load("paquid-5y").score_many(
        {"age": age, "mmse": 29, "dsst_90s": 40} for age in (74.9, 75)
    )
    assert younger["probability"] == older["probability"]
    assert (younger["band"], older["band"]) == ("low", None)
    assert [round(result["age_group"]["observed"], 3) for result in (younger, older)] == [0.022, 0.083]
    assert "all ages pooled" in younger["warnings"][0]


@pytest.mark.parametrize("model", REFERENCE_AUC)
def test_rates_by_age_are_those_of_the_data(shared, model):
    manifest = load(model).manifest
    derived = age_rates(shared / "data/cohorts/paquid_1000/paquid_1000.csv", manifest.outcome.horizon_years)
    assert list(msgspec.to_builtins(manifest.age_rates)) == derived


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
        derive(shared / "data/cohorts/nhanes_2011_2014/nhanes_2011_2014.csv").write_csv(data)
    train(recipe, data, tmp_path / "built")
    built = load(tmp_path / "built")
    assert (built.manifest.inputs, built.manifest.limits) == (model.manifest.inputs, model.manifest.limits)
    # Another processor may round differently, so numbers are compared and not bytes.
    highs = [(rule.supported or rule.valid or (0, 1))[1] for rule in model.manifest.predictors]
    rows = (np.random.default_rng(0).random((200, len(highs))) * highs).round()
    assert built.graph.run(rows).value == pytest.approx(model.graph.run(rows).value, abs=1e-4)
