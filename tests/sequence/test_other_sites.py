"""`validate` and `recalibrate` on another site's OMOP tables."""

import msgspec
import polars as pl
import pytest
from click.testing import CliRunner

import dementia_risk
from dementia_risk.cli import main
from dementia_risk.model.catalog import open_model
from dementia_training.errors import RecipeError
from dementia_training.runs.recalibrate import recalibrate
from dementia_training.runs.validate import validate
from dementia_training.sequence import simulated
from dementia_training.sequence.simulated import FIRST, SECOND
from tests.sequence.support import patient, recipe


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Diagnoses half as many, and has codes of its own for the first hundred people."""
    tables = simulated.simulate(1500, seed=2)
    person = pl.col("person_id")
    is_diagnosis = pl.col("condition_concept_id").is_in([simulated.ALZHEIMERS, simulated.FAMILIAL_ALZHEIMERS])
    tables["condition_occurrence"] = tables["condition_occurrence"].remove(is_diagnosis & (person % 2 == 0))
    for table, column in (
        ("measurement", "measurement"),
        ("drug_exposure", "drug"),
        ("procedure_occurrence", "procedure"),
    ):
        tables[table] = tables[table].with_columns(pl.col(f"{column}_concept_id") + (person < 100) * 10**6)
    return simulated.write_tables(tables, tmp_path_factory.mktemp("site") / "cdm")


def test_validation_finds_the_ranking_kept_and_the_risks_too_high(model, site, tmp_path):
    run = validate(open_model(model.folder), recipe(), site, tmp_path).run
    assert run.evaluation.metrics["auc"].low > 0.7
    assert run.evaluation.metrics["observed_expected"].value == pytest.approx(0.5, abs=0.1)
    assert 70 < run.flow[-2].rows_left - run.flow[-1].rows_left <= 100
    assert "Age and sex" in run.baselines


def test_recalibration_halves_the_risks_and_keeps_the_explanation(model, site, tmp_path):
    (tmp_path / "recipe.yaml").write_bytes(msgspec.json.encode(recipe(validation={"folds": 3})))
    arguments = [model.folder, "--data", site, "--recipe", tmp_path / "recipe.yaml", "-o", tmp_path / "new"]
    done = CliRunner().invoke(
        main, ["recalibrate", *map(str, arguments), "--jobs", "1"], catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    new = dementia_risk.load(tmp_path / "new")
    before, after = (each.score(patient(FIRST, SECOND)) for each in (model, new))
    assert after["probability"] / before["probability"] == pytest.approx(0.5, abs=0.12)
    assert [part["score"] for part in after["contributions"]] == [
        part["score"] for part in before["contributions"]
    ]
    added = after["baseline"]["probability"] + sum(part["probability"] for part in after["contributions"])
    assert added == pytest.approx(after["probability"])
    assert new.score(patient(age=40))["status"] == "ineligible"


def test_the_level_alone_can_be_refitted(model, site, tmp_path):
    recalibrate(open_model(model.folder), recipe(validation={"folds": 3}), site, tmp_path, level_only=True)
    before, after = (each.score(patient(FIRST, SECOND)) for each in (model, dementia_risk.load(tmp_path)))
    assert after["probability"] < 0.8 * before["probability"]
    added = after["baseline"]["probability"] + sum(part["probability"] for part in after["contributions"])
    assert added == pytest.approx(after["probability"])


def test_a_recipe_of_another_kind_or_target_is_refused(model, site, tmp_path):
    table = recipe(omop=None, outcome={"description": "", "column": "ill", "event": 1})
    with pytest.raises(RecipeError, match="needs `omop`"):
        validate(open_model(model.folder), msgspec.structs.replace(table, omop=None), site, tmp_path)
    with pytest.raises(RecipeError, match="target: horizon"):
        validate(open_model(model.folder), recipe({"target": "next_visit"}), site, tmp_path)
    with pytest.raises(RecipeError, match="must not have `omop`"):
        recalibrate(open_model("thin"), recipe({"target": "next_visit"}), site, tmp_path)
