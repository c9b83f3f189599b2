"""`age-sex` and the PAQUID models, as they are served."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dementia_risk import load
from dementia_risk.model.catalog import bundled_dir

FAMILIES = ("paquid-mmse", "paquid")
MODELS = {name: load(name) for name in ("age-sex", *(f"{f}-{y}y" for f in FAMILIES for y in (5, 10)))}

# Per cent at five and ten years, at ages 67, 77 and 87, from a prototype that shares no code with ours.
REFERENCE = [
    ("age-sex", {"sex": "female"}, [(1.7, 5.0), (7.2, 16.8), (18.1, 28.4)]),
    ("age-sex", {"sex": "male"}, [(1.8, 4.8), (6.7, 15.0), (15.8, 23.1)]),
    ("paquid-mmse-5y", {"mmse": 29}, [(1.3, 3.9), (4.2, 11.2), (8.7, 15.7)]),
    ("paquid-mmse-5y", {"mmse": 26}, [(2.2, 6.0), (7.1, 17.0), (14.3, 23.8)]),
    ("paquid-mmse-5y", {"mmse": 23}, [(3.4, 8.8), (11.1, 24.2), (21.8, 33.4)]),
    ("paquid-5y", {"mmse": 29, "dsst_90s": 35}, [(1.1, 3.5), (2.9, 8.4), (5.2, 10.4)]),
    ("paquid-5y", {"mmse": 26, "dsst_90s": 25}, [(2.3, 6.6), (6.1, 15.5), (11.0, 19.5)]),
    ("paquid-5y", {"mmse": 23, "dsst_90s": 14}, [(5.2, 12.9), (13.5, 28.8), (23.3, 35.7)]),
]
DEATH_BY_FIVE_YEARS = {"female": [6.3, 14.4, 31.7], "male": [9.8, 19.7, 40.5]}
AGES = (67, 77, 87)


def everyone(name):
    """The graph's outputs for every patient that the model supports, and the shape of their grid."""
    axes = [np.arange(65, 102), [0, 1, np.nan], np.arange(18, 31), np.arange(0, 81, 4)]
    grid = np.meshgrid(*axes[: len(MODELS[name].predictors)], indexing="ij")
    return MODELS[name].graph.run(np.column_stack([axis.ravel() for axis in grid])), grid[0].shape


@pytest.mark.parametrize(("name", "inputs", "expected"), REFERENCE)
def test_risks_are_within_a_tenth_of_the_reference(name, inputs, expected):
    for age, per_cents in zip(AGES, expected, strict=True):
        result = MODELS[name].score({"age": age, "sex": "female"} | inputs)
        risks = [result["probability"], result["curve"][9]["probability"]]
        assert [100 * risk for risk in risks] == pytest.approx(per_cents, rel=0.1)


@pytest.mark.parametrize("sex", DEATH_BY_FIVE_YEARS)
def test_deaths_are_within_a_tenth_of_the_reference(sex):
    deaths = [100 * MODELS["age-sex"].score({"age": age, "sex": sex})["curve"][4]["death"] for age in AGES]
    assert deaths == pytest.approx(DEATH_BY_FIVE_YEARS[sex], rel=0.1)


@pytest.mark.parametrize("name", MODELS)
def test_risk_never_falls_with_time_or_rises_with_a_better_score(name):
    outputs, shape = everyone(name)
    for curve in (outputs.curve, outputs.death):
        assert np.diff(curve, prepend=0).min() > 0
    assert (outputs.curve + outputs.death).max() <= 1 + 1e-12
    for test in range(2, len(shape)):
        assert np.diff(outputs.curve.reshape(*shape, 10), axis=test).max() <= 1e-12
    horizon = MODELS[name].manifest.outcome.horizon_years
    np.testing.assert_allclose(outputs.value, outputs.curve[:, horizon - 1], atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pair_is_one_fit(family):
    (five, _), (ten, _) = everyone(f"{family}-5y"), everyone(f"{family}-10y")
    np.testing.assert_array_equal(five.curve, ten.curve)
    np.testing.assert_array_equal(five.death, ten.death)
    assert MODELS[f"{family}-5y"].manifest.family == MODELS[f"{family}-10y"].manifest.family is not None


@pytest.mark.parametrize("name", MODELS)
def test_the_average_is_that_of_age_and_sex(name):
    outputs, shape = everyone(name)
    horizon = MODELS[name].manifest.outcome.horizon_years
    average = everyone("age-sex")[0].curve[:, horizon - 1]
    by_age_and_sex = outputs.average.reshape(shape[0] * shape[1], -1)
    np.testing.assert_allclose(by_age_and_sex - average[:, None], 0, atol=1e-12)


@pytest.mark.parametrize("name", MODELS)
@given(
    age=st.floats(65, 120),
    sex=st.sampled_from([0, 1, np.nan]),
    scores=st.tuples(st.integers(18, 30), st.integers(0, 80)),
)
def test_contributions_are_shapley_values(name, age, sex, scores):
    model = MODELS[name]
    count = len(model.predictors)
    patient, reference = np.array([age, sex, *scores])[:count], np.array([75, np.nan, 27, 26])[:count]
    expected = np.zeros(count)
    for order in itertools.permutations(range(count)):
        rows = np.array(
            [np.where(np.isin(range(count), order[:n]), patient, reference) for n in range(count + 1)]
        )
        risks = model.graph.run(rows).value
        expected[list(order)] += np.diff(np.log(risks / (1 - risks))) / math.factorial(count)
    assert model.graph.run(patient[None]).score_contributions[0] == pytest.approx(expected, abs=1e-8)
    assert model.graph.run(reference[None]).value[0] == pytest.approx(model.manifest.baseline.value)


def test_without_sex_the_risk_lies_between_the_two_and_nearer_the_sex_that_lives_longer():
    woman, man, unknown = MODELS["age-sex"].score_many(
        {"age": 90, "sex": sex} for sex in ("female", "male", None)
    )
    assert (woman["probability"] + man["probability"]) / 2 < unknown["probability"] < woman["probability"]


@pytest.mark.parametrize("name", MODELS)
def test_ages_below_65_are_refused_and_those_over_99_are_scored_as_99_with_a_warning(name):
    tests = {rule.name: 26 for rule in MODELS[name].predictors[2:]}
    young, oldest, older = MODELS[name].score_many({"age": age} | tests for age in (64.9, 99.9, 100))
    assert young["status"] == "ineligible"
    assert older["curve"] == oldest["curve"]
    (warning,) = set(older["warnings"]) - set(oldest["warnings"])
    assert "65 to 99" in warning


@pytest.mark.parametrize("name", MODELS)
def test_each_says_that_it_is_composed_and_has_no_stop_gap_for_age(name):
    manifest = MODELS[name].manifest
    assert "not a published score. It is built on population figures" in manifest.cautions[0]
    assert not manifest.goes_by_age
    assert manifest.population_average == (name == "age-sex") == (manifest.bands is None)
    assert ("averaged over ages" in manifest.calibration.method) == (name != "age-sex")


def test_age_sex_is_reported_by_cohort_and_age_band():
    figures = json.loads((bundled_dir() / "age-sex/validation.json").read_text())
    ratios = {each["label"]: each["figures"].get("observed_expected") for each in figures["subgroups"]}
    # The prototype's, whose censoring weights were each cohort's own.
    assert ratios["Three-City"]["value"] == pytest.approx(0.90, rel=0.1)
    assert ratios["PAQUID"]["value"] == pytest.approx(0.97, rel=0.1)
    assert "Three-City, aged 80 and over" in (bundled_dir() / "age-sex/report.html").read_text()
