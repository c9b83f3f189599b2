import csv
import math
from pathlib import Path

import pytest

from dementia_risk import load
from dementia_training.errors import RecipeError
from dementia_training.export.published import build_published
from dementia_training.recipe import read_recipe
from tests.model.patients import CAIDE, THIN, UKBDRS

NON_CARRIER = {"apoe_e4_carrier": False}
MAN_OF_65 = {
    "age": 65,
    "sex": "male",
    "education_years": 12,
    "depression": False,
    "parent_with_dementia": True,
}


@pytest.mark.parametrize(
    ("model", "patient", "score", "percent"),
    [
        ("caide", CAIDE, 10, "6.91"),
        ("caide-apoe", CAIDE | NON_CARRIER, 10, "4.06"),
        ("ukbdrs", UKBDRS, 1.23748, "2.8591895"),
        ("ukbdrs-apoe", UKBDRS | NON_CARRIER, 1.27107, "1.9283600"),
        ("ukbdrs", UKBDRS | MAN_OF_65, 2.25348, "7.70"),
    ],
)
def test_worked_examples(model, patient, score, percent):
    result = load(model).score(patient)
    assert result["score"] == pytest.approx(score)
    assert f"{100 * result['probability']:.{len(percent) - 2}f}" == percent


def test_thin_is_its_2010_example_a_year_on():
    result = load("thin").score(THIN)
    assert result["score"] == pytest.approx(3.18592 + 0.04477, abs=1e-5)
    assert result["probability"] == pytest.approx(1 - (1 - 0.072353) ** math.exp(0.04477), abs=1e-6)
    assert result["missing"] == ["smoking", "deprivation_fifth"]
    assert result["calibration"] is None
    assert "2011" in " ".join(result["warnings"])


@pytest.mark.parametrize(
    ("change", "points", "observed"),
    [
        ({"age": 46.9}, 7, 0.019),
        ({"age": 47}, 10, 0.074),
        ({"age": 53.9}, 10, 0.074),
        ({"age": 54}, 11, 0.074),
        ({"systolic_bp": 140}, 8, 0.042),
        ({"total_cholesterol_mmol_l": 6.5, "age": 40}, 5, 0.01),
        ({"bmi": 30, "education_years": 10}, 8, 0.042),
        ({"bmi": 30.1, "education_years": 7}, 12, 0.164),
        ({"age": 64, "sex": "male", "education_years": 6, "bmi": 31}, 15, 0.164),
    ],
)
def test_caide_cut_offs_and_published_bands(change, points, observed):
    result = load("caide").score(CAIDE | change)
    assert result["score"] == points
    assert result["calibration"] == {"observed": observed, "low": None, "high": None}
    assert result["band"] == ("high" if points >= 12 else "raised" if points >= 9 else "low")


@pytest.mark.parametrize("model", ["ukbdrs", "ukbdrs-apoe"])
def test_ukbdrs_weights_are_the_authors_own(shared, model):
    with (shared / f"reference/ukbdrs/crr_{model.replace('-', '_')}_coefficients.csv").open() as file:
        published = [round(float(row["coef"]), 3) for row in csv.DictReader(file)]
    # One more of each input, in the order of the authors' file.
    steps = {"age": 61, "parent_with_dementia": True, "education_years": 15, "diabetes": True}
    steps |= {"deprivation_fifth": 5, "depression": True, "stroke_or_tia": True, "hypertension": True}
    steps |= {"high_cholesterol": True, "lives_alone": True, "sex": "male"}
    steps |= {"apoe_e4_carrier": True} if model == "ukbdrs-apoe" else {}
    start = UKBDRS | {name: False for name, value in steps.items() if value is True}
    base, *stepped = load(model).score_many(
        [start, *(start | {name: value} for name, value in steps.items())]
    )
    assert [result["score"] - base["score"] for result in stepped] == pytest.approx(published)


def test_a_default_that_could_move_the_risk_by_a_third_is_refused(tmp_path):
    text = Path("training/recipes/thin.yaml").read_text()
    (tmp_path / "thin.yaml").write_text(
        text.replace("  diabetes:\n", "  diabetes: {optional: true, default: false}\n")
    )
    text = (tmp_path / "thin.yaml").read_text().replace("0.286701", "0.3")
    (tmp_path / "thin.yaml").write_text(text)
    recipe = read_recipe(tmp_path / "thin.yaml")
    with pytest.raises(RecipeError, match="default for diabetes"):
        build_published(recipe, recipe.published)
