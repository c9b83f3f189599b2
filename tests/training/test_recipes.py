"""What a recipe can say, and what happens when it or its table is wrong."""

import joblib
import polars as pl
import pytest

from dementia_risk.errors import DementiaRiskError
from dementia_training.cohort import read_cohort
from dementia_training.fitting import cross_validation
from dementia_training.recipe import read_recipe
from dementia_training.simulation import simulate_cohort
from tests.training.support import (
    CLINIC_INPUTS,
    FIVE_YEARS,
    binary_table,
    recipe,
    run_training,
    trained_model,
)

OUTCOME = "outcome: {description: Impaired, column: impaired, event: 1}\n"
INPUTS = "inputs: {x0: {type: number}}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OUTCOME + INPUTS + "lerners: [spline]", "lerners"),
        (OUTCOME + INPUTS + INPUTS, "duplicate key"),
        (OUTCOME + INPUTS + "sampling: case-control", "needs `prevalence`"),
        (OUTCOME + INPUTS + "sampling: case-control\nprevalence: 7", "prevalence"),
        (OUTCOME + INPUTS + "learners: [splines]", "splines is no learner.*spline"),
        (OUTCOME + INPUTS + "learners: [spline: {smoothness: 1}]", "smoothness"),
        (OUTCOME + INPUTS + "select: {method: best}", "best.*univariate"),
        (OUTCOME + INPUTS + "resample: double", "double.*smote"),
        (OUTCOME + INPUTS + "validation: {method: by-site}", "`column`"),
        (OUTCOME + INPUTS + "title: !!python/object/apply:os.getcwd []", "Cannot read the recipe"),
        (OUTCOME + "inputs: {x0: {type: numbr}}", "input x0.*numbr"),
        (OUTCOME + "inputs: {x0: {}}", "x0 needs a `type`"),
        (OUTCOME + "inputs: {x00: {type: number}}", "no column x00.*x0"),
        (OUTCOME + "inputs: {x0: {type: integer}}", "x0 must be a whole number.*data row 1"),
        (OUTCOME + "inputs: {leak: {type: number, column: impaired}}", "is the outcome"),
        (OUTCOME + "inputs: {x0: {type: number, monotone: increasing}}\nlearners: [knn]", "monotone"),
        (OUTCOME + "inputs: {'gene_*': {type: number}}", "gene_"),
        (OUTCOME, "at least one predictor"),
        (INPUTS + "outcome: {description: Impaired, column: impaired}", "`event`"),
        (
            INPUTS + "outcome: {description: Impaired, column: impaired, event: 1, non_event: 2}",
            "no non-events",
        ),
        ("", "object"),
    ],
)
def test_a_wrong_recipe_is_told_why(tmp_path, text, message):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(DementiaRiskError, match=message):
        run_training(tmp_path, binary_table(), read_recipe(tmp_path / "recipe.yaml"))


@pytest.mark.parametrize(
    ("change", "outcome", "message"),
    [
        (pl.col("years") * 365, {}, "time_unit"),
        (pl.col("years") - 1, {}, "Column years"),
        (pl.col("status"), {"competing": []}, "does not explain: 0, 2"),
        (pl.col("status").replace(1, 0), {}, "no events"),
        (pl.col("status"), {"horizon_years": 10}, "Shorten `horizon_years`"),
        (pl.col("MMSE").replace(30, 88), {}, "MMSE must be.*88.*missing_codes"),
    ],
)
def test_a_table_that_would_need_a_guess_is_refused(change, outcome, message):
    table = simulate_cohort(500).with_columns(change)
    with pytest.raises(DementiaRiskError, match=message):
        read_cohort(recipe(outcome=FIVE_YEARS | outcome, inputs=CLINIC_INPUTS), table)


def test_a_sites_own_codes_serve_in_training_and_in_scoring(tmp_path):
    clean = simulate_cohort(1500)
    coded = clean.with_columns(
        pl.col("bmi").fill_null(888.8), SEX=pl.col("sex").replace_strict({"male": 1, "female": 2})
    ).drop("sex")
    inputs = CLINIC_INPUTS | {
        "sex": {"column": "SEX", "map": {1: "male", 2: "female"}},
        "bmi": {"optional": True, "missing_codes": [888.8]},
    }
    plain = trained_model(tmp_path / "a", clean, recipe(outcome=FIVE_YEARS, inputs=CLINIC_INPUTS))
    own = trained_model(tmp_path / "b", coded, recipe(outcome=FIVE_YEARS, inputs=inputs))
    assert own.score_table(coded)["probability"].equals(plain.score_table(clean)["probability"])


def test_served_rules_follow_the_cohort(tmp_path):
    table = binary_table().with_columns(x1=pl.when(pl.int_range(pl.len()) % 10 > 0).then("x1"))
    model = trained_model(tmp_path, table, recipe())
    assert model.score({"x0": 0, "x2": 0})["missing"] == ["x1"]
    assert model.score({"x1": 0, "x2": 0})["status"] == "insufficient_data"  # nobody was validated without
    assert model.score({"x0": 700, "x2": 0})["status"] == "ineligible"
    assert "diagnostic assessment" in model.score({"x0": 0, "x2": 0, "mmse": 20})["advice"][0]


def test_a_pattern_leaves_the_outcome_and_the_person_alone():
    table = binary_table().drop("truth").with_row_index("patient")
    cohort = read_cohort(recipe(person="patient", inputs={"*": {"type": "number"}}), table)
    assert [rule.name for rule in cohort.inputs] == ["x0", "x1", "x2"]


def test_the_same_seed_gives_the_same_files_on_any_number_of_cores(tmp_path, monkeypatch):
    def files(name, seed):
        run_training(tmp_path / name, binary_table(), recipe(validation={"repeats": 2, "seed": seed}))
        return {file.name: file.read_bytes() for file in (tmp_path / name / "model").iterdir()}

    serial = files("serial", 1)
    assert files("other", 2)["manifest.json"] != serial["manifest.json"]
    monkeypatch.setattr(cross_validation, "_CELLS_WORTH_WORKERS", 0)
    with joblib.parallel_config(n_jobs=2):
        assert files("parallel", 1) == serial
