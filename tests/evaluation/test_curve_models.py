"""`validate`, `compare` and `recalibrate` on models that give a curve."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import dementia_risk
from dementia_risk.cli import main
from dementia_risk.model.graph import Outputs
from dementia_training.errors import RecipeError
from dementia_training.evaluation.horizons import value_at
from dementia_training.export.additive import Term
from dementia_training.export.recalibration import Recalibration
from dementia_training.recipe import read_recipe
from dementia_training.runs.compare import compare
from dementia_training.runs.recalibrate import recalibrate
from dementia_training.runs.validate import validate
from dementia_training.simulation import simulate_cohort
from tests.training.support import FIVE_YEARS, recipe, trained_model

INPUTS = {"age": {}, "sex": {}, "mmse": {"column": "MMSE"}}
PATIENTS = [{"age": age, "sex": "male", "mmse": mmse} for age in (66, 78, 90) for mmse in (22, 26, 30)]


def site_recipe(**outcome):
    return recipe(outcome=FIVE_YEARS | outcome, inputs=INPUTS)


def scored(model):
    names = {rule.name for rule in model.manifest.predictors}
    return [model.score({name: value for name, value in each.items() if name in names}) for each in PATIENTS]


@pytest.fixture(scope="module")
def table():
    return simulate_cohort(6000, seed=2).filter(pl.col("age") >= 65)


@pytest.fixture(scope="module")
def data(table, tmp_path_factory):
    """A site where everything happens half as fast again as in the cohort that `hazards` was trained on."""
    path = tmp_path_factory.mktemp("site") / "site.csv"
    table.with_columns(pl.col("years") / 1.5).write_csv(path)
    return path


@pytest.fixture(scope="module", params=["paquid-mmse-5y", "age-sex", "hazards"])
def model(request, tmp_path_factory):
    if request.param != "hazards":
        return dementia_risk.load(request.param)
    trained = recipe(outcome=FIVE_YEARS, inputs=INPUTS, learners=["hazards"])
    return trained_model(tmp_path_factory.mktemp("hazards"), simulate_cohort(), trained)


@pytest.mark.parametrize("years", [0.25, 1, 2.5, 10])
def test_a_steady_hazard_is_read_exactly_at_any_horizon(years):
    manifest = dementia_risk.load("age-sex").manifest
    curve = -np.expm1(-0.2 * np.array([manifest.curve_years]))
    outputs = Outputs(None, None, curve[:, 4], None, curve=curve)
    assert value_at(manifest, outputs, years) == pytest.approx(-np.expm1(-0.2 * years))


def test_a_five_year_model_is_checked_after_one_year(model, table, tmp_path):
    is_later = pl.col("years") > 1
    early = table.with_columns(
        pl.col("years").clip(0, 1), status=pl.when(is_later).then(0).otherwise("status")
    )
    early.write_csv(tmp_path / "early.csv")
    copied_bands = replace(site_recipe(horizon_years=1), bands=model.manifest.bands)
    run, folder, verdict = validate(model, copied_bands, tmp_path / "early.csv", tmp_path / "out")

    names = [rule.name for rule in model.manifest.predictors]
    first = early.rename({"MMSE": "mmse"}).select(names).row(0, named=True)
    assert run.predictions.predicted[0, 0] == pytest.approx(model.score(first)["curve"][0]["probability"])
    assert "Checked at 1 year, not at the model's own 5 years" in verdict.headline
    figures = json.loads((folder / "validation.json").read_bytes())
    assert figures["outcome"]["horizon_years"] == 1
    assert figures["thresholds"] == []
    assert "Why these thresholds" not in (folder / "report.html").read_text("utf-8")


def test_a_horizon_beyond_the_curve_is_refused(model, data, tmp_path):
    with pytest.raises(RecipeError, match=f"to {model.manifest.curve_years[-1]:g} or less"):
        validate(model, site_recipe(horizon_years=11), data, tmp_path)


def test_compare_reads_each_curve_at_the_recipes_horizon(data, tmp_path):
    pair = ["paquid-mmse-5y", "paquid-mmse-10y"]
    comparison, _ = compare(pair, data, tmp_path, study=site_recipe(horizon_years=2.5))
    five, ten = (comparison.figures_of(each) for each in comparison.standings if each.name in pair)
    assert five["brier"].value == pytest.approx(ten["brier"].value)


@pytest.mark.parametrize("level_only", [False, True])
def test_a_curve_stays_a_curve_when_recalibrated_twice(model, data, tmp_path, level_only):
    for name in ("once", "twice"):
        run = recalibrate(model, site_recipe(), data, tmp_path / name, level_only=level_only).run
        assert run.evaluation.metrics["observed_expected"].value == pytest.approx(1, abs=0.03)
        before, model = scored(model), dementia_risk.load(tmp_path / name)
        assert (model.manifest.family, model.manifest.outcome.horizon_years) == (None, 5)
        for old, new in zip(before, scored(model), strict=True):
            years, dementia, death = np.array([list(point.values()) for point in new["curve"]]).T
            assert (np.diff(dementia) > 0).all()
            assert (np.diff(death) > 0).all()
            assert (dementia + death <= 1 + 1e-12).all()
            assert dementia[years == 5] == pytest.approx(new["probability"])
            parts = sum(each["probability"] for each in new["contributions"])
            assert new["baseline"]["probability"] + parts == pytest.approx(new["probability"], abs=1e-5)
            if "average" in old:
                old_gap, new_gap = (round(each["probability"] - each["average"], 9) for each in (old, new))
                assert np.sign(new_gap) == np.sign(old_gap)
            if name == "twice":
                assert new["probability"] == pytest.approx(old["probability"], abs=0.02)


@pytest.mark.parametrize("shift", [-4, 0, 4])
def test_any_shift_gives_possible_curves_and_none_changes_nothing(model, shift):
    record = {"age": 90, "sex": 1, "mmse": 20}
    old = model.graph.run(np.array([[record[rule.name] for rule in model.manifest.predictors]], float))
    new = Recalibration(Term.polynomial([shift, 1])).answer(old)
    assert (np.diff([new.curve, new.death]) >= 0).all()
    assert (new.curve + new.death <= 1 + 1e-12).all()
    if not shift:
        assert new.curve == pytest.approx(old.curve)
        assert new.death == pytest.approx(old.death)


def test_the_level_alone_multiplies_everyones_odds_by_one_factor(model, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("site.yaml").write_text(json.dumps({"outcome": FIVE_YEARS, "inputs": INPUTS}))
    options = ["--data", str(data), "--recipe", "site.yaml", "-o", "new", "--level-only", "--jobs", "1"]
    assert CliRunner().invoke(main, ["recalibrate", str(model.folder), *options]).exit_code == 0
    pairs = zip(scored(model), scored(dementia_risk.load("new")), strict=True)
    ratios = [
        (1 / old[name] - 1) / (1 / new[name] - 1)
        for old, new in pairs
        for name in ("probability", "average")
        if name in old
    ]
    assert ratios[0] > 1.2
    assert ratios == pytest.approx([ratios[0]] * len(ratios))


def test_recalibration_keeps_to_the_models_horizon(model, data, tmp_path):
    with pytest.raises(RecipeError, match="`validate` checks the model at 1 year"):
        recalibrate(model, site_recipe(horizon_years=1), data, tmp_path)
    undated = recipe(outcome={"description": "Dementia so far", "column": "status", "event": 1})
    with pytest.raises(RecipeError, match="no `horizon_years`"):
        recalibrate(model, undated, data, tmp_path)


def test_the_cohort_with_one_year_of_follow_up(shared, tmp_path):
    cases = shared / "cases/cohorts"
    five_years = replace(read_recipe(cases / "recipe.yaml"), validation=site_recipe().validation)
    model = trained_model(tmp_path, pl.read_csv(cases / "clean.csv.gz"), five_years)
    one_year = replace(five_years, outcome=replace(five_years.outcome, horizon_years=1))
    run = validate(model, one_year, cases / "one-year.csv.gz", tmp_path / "checked").run
    ratio = run.evaluation.metrics["observed_expected"]
    assert ratio.low < 1 < ratio.high
    undated = recipe(outcome={"description": "Dementia within 5 years", "column": "status", "event": 1})
    with pytest.raises(RecipeError, match="no `horizon_years`"):
        recalibrate(model, undated, cases / "one-year.csv.gz", tmp_path / "new")
