"""Training with the `hazards` learner, on simulated cohorts whose true curves are known."""

import itertools
import math

import numpy as np
import polars as pl
import pytest

from dementia_training.cohort import read_cohort
from dementia_training.errors import RecipeError
from dementia_training.fitting.candidates import candidates_for
from dementia_training.fitting.hazards_pipeline import fit_hazards_pipeline
from dementia_training.simulation import simulate_cohort
from tests.training.support import CLINIC_INPUTS, FIVE_YEARS, recipe, run_training, trained_model

INPUTS = {"age": {}, "mmse": {"monotone": "decreasing"}}
QUICK = {"method": "hold-out"}


def with_outcomes(table, dementia, death, lost, random, power=1.0):
    """Dementia's cumulative hazard is `dementia` x years ^ `power`; death's is `death` x years."""
    years = np.array([lost, random.exponential(1 / dementia) ** (1 / power), random.exponential(1 / death)])
    return table.with_columns(years=years.min(axis=0).round(3), status=years.argmin(axis=0))


def old_drop_out(people, seed=0):
    """The table, and its true hazards. Drop-out doubles with every seven years of age."""
    random = np.random.default_rng(seed)
    age, mmse = random.integers(65, 91, people), 30 - random.binomial(10, 0.25, people)
    dementia = 0.015 * np.exp(0.09 * (age - 75) - 0.2 * (mmse - 28))
    death = 0.03 * np.exp(0.1 * (age - 75) - 0.04 * (mmse - 28))
    lost = np.minimum(random.exponential(14 * np.exp(-0.1 * (age - 75))), 7.5)
    return (
        with_outcomes(pl.DataFrame({"age": age, "mmse": mmse}), dementia, death, lost, random),
        dementia,
        death,
    )


def hazards_recipe(inputs=INPUTS, outcome=FIVE_YEARS, **keys):
    return recipe(outcome=outcome, inputs=inputs, validation=QUICK, **keys)


def fitted(table, study):
    cohort = read_cohort(study, table)
    return fit_hazards_pipeline(cohort, cohort.rows, study, candidates_for(study, len(table)), seed=1)


def test_both_curves_recover_the_truth_although_the_old_drop_out(tmp_path):
    model = trained_model(tmp_path, old_drop_out(100_000)[0], hazards_recipe())
    assert model.manifest.method == "hazards (no bends)"
    assert model.manifest.curve_years == (1, 2, 3, 4, 5, 6, 7)
    new, dementia, death = old_drop_out(2000, seed=1)
    outputs = model.graph.run(new.select("age", "mmse").to_numpy().astype(float))
    for year, group in itertools.product((1, 3, 5), (new["age"] < 75, new["age"] >= 83)):
        left = -np.expm1(-year * (dementia + death)) / (dementia + death)
        for given, hazard in ((outputs.curve, dementia), (outputs.death, death)):
            rows = group.to_numpy()
            assert np.abs(given[rows, year - 1] / (hazard * left)[rows] - 1).mean() < 0.07

    result = model.score({"age": 80, "mmse": 27})
    assert result["curve"][4]["years"] == 5
    assert result["curve"][4]["probability"] == result["probability"]


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """A model with bends, gaps and a category, and the pipeline that it was exported from."""
    table, study = (
        simulate_cohort(3000),
        hazards_recipe(CLINIC_INPUTS, learners=[{"hazards": {"bends": True}}]),
    )
    model = trained_model(tmp_path_factory.mktemp("clinic"), table, study)
    return model, fitted(table, study), read_cohort(study, table).values


def shapley_values(worth, players):
    """By brute force. `worth` takes a mask of the players who are in."""
    values = np.zeros(players)
    for order in itertools.permutations(range(players)):
        is_in = np.zeros(players, bool)
        for player in order:
            values[player] -= worth(is_in)
            is_in[player] = True
            values[player] += worth(is_in)
    return values / math.factorial(players)


@pytest.mark.parametrize("patient", [[88, 1, 22, 1, np.nan], [61, 0, 30, 0, 31.0]])
def test_contributions_are_shapley_values_of_inputs_and_then_of_the_two_scores(clinic, patient):
    model, pipeline, population = clinic
    coalitions = itertools.product((False, True), repeat=5)
    means = {mask: pipeline.score(np.where(mask, patient, population)).mean(axis=0) for mask in coalitions}
    by_input = np.array(
        [shapley_values(lambda mask, cause=cause: means[tuple(mask)][cause], 5) for cause in (0, 1)]
    )
    baseline, own = means[(False,) * 5], means[(True,) * 5]
    by_score = shapley_values(lambda mask: pipeline.head(np.where(mask, own, baseline)[None])[0], 2)

    outputs = model.graph.run(np.array([patient], float))
    np.testing.assert_allclose(outputs.score_contributions[0], by_input[0], atol=1e-9)
    np.testing.assert_allclose(outputs.contributions[0], by_score / (own - baseline) @ by_input, atol=1e-9)
    assert model.manifest.baseline.value + outputs.contributions.sum() == pytest.approx(outputs.value[0])
    assert model.manifest.baseline.score + outputs.score_contributions.sum() == pytest.approx(
        outputs.score[0]
    )


def test_curves_never_fall_and_stay_probabilities_at_any_values(clinic):
    random = np.random.default_rng(0)
    rows = clinic[2][:2000].copy()
    rows[:, [0, 2, 4]] += random.normal(size=(2000, 3)) * 10.0 ** random.integers(0, 6, (2000, 1))
    outputs = clinic[0].graph.run(rows)
    for risks in (outputs.curve, outputs.death):
        assert (np.diff(risks, prepend=0) >= 0).all()
        assert risks.max() <= 1
    assert (outputs.curve + outputs.death).max() <= 1 + 1e-12
    assert np.isfinite(outputs.contributions).all()


@pytest.mark.parametrize(("on_dementia", "power"), [(0.0, 1), (0.1, 1), (0.25, 3)])
def test_a_better_score_never_raises_risk_even_where_it_mainly_postpones_death(on_dementia, power):
    random = np.random.default_rng(2)
    age, mmse = random.integers(65, 96, 4000), random.integers(18, 31, 4000)
    dementia = 0.1 / 5**power * np.exp(0.08 * (age - 75) - on_dementia * (mmse - 26))
    death = 0.05 * np.exp(0.1 * (age - 75) - 0.25 * (mmse - 26))
    table = with_outcomes(
        pl.DataFrame({"age": age, "mmse": mmse}), dementia, death, 0 * death + 11, random, power
    )
    grid = np.array(list(itertools.product(range(40, 121, 5), range(31))), float)

    def largest_rise(inputs):
        pipeline = fitted(table, hazards_recipe(inputs, learners=[{"hazards": {"bends": True}}]))
        return np.diff(pipeline.predict_whole(grid).curve.reshape(17, 31, 10), axis=1).max()

    assert largest_rise(INPUTS) <= 1e-12
    assert largest_rise({"age": {}, "mmse": {}}) > 1e-3


def test_the_limits_name_an_input_whose_effect_on_death_was_held_back(tmp_path):
    table = old_drop_out(4000)[0]
    swapped = table.with_columns(pl.col("status").replace({1: 2, 2: 1}))
    for cohort, is_held in ((table, False), (swapped, True)):
        limits = run_training(tmp_path, cohort, hazards_recipe()).manifest.limits
        assert any("effect of mmse on death was held" in limit for limit in limits) == is_held


def test_monotone_age_leaves_the_hazard_of_death_free():
    table = old_drop_out(4000)[0]
    free, bound = (fitted(table, hazards_recipe({"age": age})) for age in ({}, {"monotone": "increasing"}))
    np.testing.assert_allclose(bound.scorer.death.slopes, free.scorer.death.slopes, rtol=1e-4)


def test_bends_are_chosen_where_the_hazard_bends():
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    table = with_outcomes(pl.DataFrame({"x0": x}), 0.02 * np.exp(abs(x)), 0 * x + 0.03, 0 * x + 6, random)
    pipeline = fitted(table, hazards_recipe({"x0": {"type": "number"}}))
    assert pipeline.method == "hazards (with bends)"
    low, middle, high = pipeline.predict(np.array([[-2.0], [0], [2]]))
    assert min(low, high) > 3 * middle


def test_survey_weights_undo_biased_sampling():
    everyone = old_drop_out(16_000)[0]
    is_case = pl.col("status") == 1
    sampled = everyone.filter(is_case | (pl.int_range(pl.len()) % 4 == 0)).with_columns(w=400 - 300 * is_case)
    rows = np.array([[70.0, 29], [85, 25]])
    expected = fitted(everyone, hazards_recipe()).predict(rows)
    np.testing.assert_allclose(fitted(sampled, hazards_recipe(weight="w")).predict(rows), expected, rtol=0.08)


def with_noise(table, inputs):
    noise = np.random.default_rng(3).normal(size=(len(table), inputs))
    return table.hstack(pl.DataFrame(noise, schema=[f"x{column}" for column in range(inputs)], orient="row"))


def test_selection_keeps_the_signal_and_adjusted_inputs_export(tmp_path):
    inputs = {"age": {}, "mmse": {"adjust_for": ["x0"]}, "x*": {"type": "number"}}
    inputs["x0"] = {"type": "number", "role": "covariate"}
    study = hazards_recipe(inputs, select={"method": "univariate", "keep": 2})
    model = trained_model(tmp_path, with_noise(old_drop_out(3000)[0], 20), study)
    assert [rule.name for rule in model.manifest.predictors] == ["age", "mmse", "x0"]


def test_scores_of_noise_are_shrunk_to_nearly_nothing():
    table = with_noise(old_drop_out(500)[0], 40)
    pipeline = fitted(table, hazards_recipe({"x*": {"type": "number"}}))
    assert pipeline.score(np.random.default_rng(1).normal(size=(500, 40)))[:, 0].std() < 0.2


def test_shrinkage_gives_a_calibration_slope_near_one_in_small_cohorts():
    slopes = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        x, new = random.normal(size=(500, 20)), random.normal(size=(2000, 20))
        table = pl.DataFrame(x, schema=[f"x{column}" for column in range(20)], orient="row")
        table = with_outcomes(
            table, 0.04 * np.exp(0.7 * x[:, 0]), np.full(500, 0.02), np.full(500, 6), random
        )
        study = hazards_recipe({"x*": {"type": "number"}}, learners=[{"hazards": {"bends": False}}])
        slopes.append(np.polyfit(fitted(table, study).score(new)[:, 0], 0.7 * new[:, 0], 1)[0])
    assert np.median(slopes) == pytest.approx(1, abs=0.12)


def test_a_value_missing_at_random_does_not_lower_the_risk():
    study = hazards_recipe(INPUTS | {"x0": {"type": "number", "optional": True}})
    for seed in range(10):
        table = with_noise(old_drop_out(1500, seed)[0], 1)
        table = table.with_columns(x0=pl.when(pl.int_range(pl.len()) % 10 > 0).then("x0"))
        given, left_out = fitted(table, study).predict(np.array([[78, 27, 0], [78, 27, np.nan]]))
        assert left_out > 0.93 * given


@pytest.mark.parametrize("ratio", [2.5, 0.4])
def test_values_that_go_missing_together_for_a_reason_keep_their_effect(ratio):
    random = np.random.default_rng(0)
    is_missing = random.random(8000) < 0.2
    table = pl.DataFrame(
        {f"x{at}": np.where(is_missing, np.nan, random.normal(size=8000)) for at in range(4)}
    )
    dementia = np.where(is_missing, 0.04 * ratio, 0.04)
    table = with_outcomes(table.fill_nan(None), dementia, np.full(8000, 0.02), np.full(8000, 6), random)
    pipeline = fitted(table, hazards_recipe({"x*": {"type": "number", "optional": True}}))
    given, left_out = pipeline.score(np.array([[0.0] * 4, [np.nan] * 4]))[:, 0]
    assert math.exp(left_out - given) == pytest.approx(ratio, rel=0.2)


def test_one_wild_value_does_not_stop_the_fit():
    table = with_noise(old_drop_out(2000)[0], 1)
    table[0, "x0"] = 1e9
    pipeline = fitted(table, hazards_recipe(INPUTS | {"x0": {"type": "number"}}))
    young, old = pipeline.predict(np.array([[68.0, 29, 0], [88, 25, 0]]))
    assert young < 0.06 < 0.2 < old


def test_a_cohort_with_no_deaths_trains_and_says_so(tmp_path):
    table = old_drop_out(3000)[0].with_columns(pl.col("status") % 2)
    result = trained_model(tmp_path, table, hazards_recipe()).score({"age": 80, "mmse": 28})
    assert result["probability"] == pytest.approx(-math.expm1(-5 * 0.015 * math.exp(0.45)), rel=0.2)
    assert {point["death"] for point in result["curve"]} == {0}
    assert any("recorded no deaths" in warning for warning in result["warnings"])


@pytest.mark.parametrize(("deaths", "warns"), [(2, True), (9, True), (10, False)])
def test_fewer_than_ten_deaths_are_said_to_give_no_estimate(tmp_path, deaths, warns):
    died = (pl.col("status") == 2) & (pl.col("years") <= 5)
    status = pl.when(died & (died.cum_sum() <= deaths)).then(2).otherwise(pl.col("status") % 2)
    table = old_drop_out(1500)[0].with_columns(status=status)
    result = trained_model(tmp_path, table, hazards_recipe()).score({"age": 80, "mmse": 28})
    assert any("fewer than 10 deaths" in warning for warning in result["warnings"]) == warns


@pytest.mark.parametrize(
    ("horizon", "followed", "years"),
    [
        (2.5, 4.2, (1, 2, 2.5, 3, 4)),
        (0.5, 1, (0.5, 1)),
        (5, 30, (*range(1, 11),)),
        (12, 30, (*range(1, 11), 12)),
    ],
)
def test_the_curve_goes_as_far_as_follow_up_and_includes_the_horizon(tmp_path, horizon, followed, years):
    random = np.random.default_rng(0)
    x = random.normal(size=8000)
    table = with_outcomes(pl.DataFrame({"x0": x}), 0.06 * np.exp(x), 0 * x + 0.03, 0 * x + followed, random)
    study = hazards_recipe({"x0": {"type": "number"}}, FIVE_YEARS | {"horizon_years": horizon})
    result = trained_model(tmp_path, table, study).score({"x0": 0})
    curve = {point["years"]: point["probability"] for point in result["curve"]}
    assert tuple(curve) == years
    assert curve[horizon] == result["probability"]
    assert curve[horizon] == pytest.approx(-math.expm1(-0.09 * horizon) * 2 / 3, rel=0.25)


def test_the_curve_stops_where_few_were_followed():
    table = old_drop_out(4000)[0]
    stays = pl.int_range(pl.len()) < 100
    table = table.with_columns(years=pl.when(stays).then(10).otherwise("years"))
    assert fitted(table, hazards_recipe()).head.curve_years[-1] == 7


@pytest.mark.parametrize("horizon", [2, 5])
def test_an_effect_that_ends_at_the_horizon_is_not_diluted_by_later_years(horizon):
    random = np.random.default_rng(0)
    x = random.integers(0, 2, 10_000)
    early = random.exponential(1 / (0.02 * 5.0**x))
    years = np.where(early <= horizon, early, horizon + random.exponential(1 / 0.08, 10_000))
    table = pl.DataFrame({"x0": x, "years": years.clip(max=11), "status": (years < 11).astype(int)})
    study = hazards_recipe({"x0": {"type": "boolean"}}, FIVE_YEARS | {"horizon_years": horizon})
    pipeline = fitted(table, study)
    truth = -np.expm1(-horizon * np.array([0.02, 0.1]))
    np.testing.assert_allclose(pipeline.predict(np.array([[0.0], [1]])), truth, rtol=0.12)
    assert pipeline.head.curve_years[-1] == 10


@pytest.mark.parametrize(("years_between_visits", "horizon"), [(2, 5), (3, 5), (1, 2.5)])
def test_outcomes_dated_at_visits_are_spread_over_the_years_between(years_between_visits, horizon):
    random = np.random.default_rng(0)
    x = random.normal(size=20_000)
    table = with_outcomes(pl.DataFrame({"x0": x}), 0.03 * np.exp(x / 2), 0 * x + 0.02, 0 * x + 12, random)
    table = table.with_columns((pl.col("years") / years_between_visits).ceil() * years_between_visits)
    study = hazards_recipe({"x0": {"type": "number"}}, FIVE_YEARS | {"horizon_years": horizon})
    pipeline = fitted(table, study)
    answer = pipeline.predict_whole(np.zeros((1, 1)))
    either = -np.expm1(-0.05 * np.array(pipeline.head.curve_years))
    for given, truth in ((answer.curve[0], 0.6 * either), (answer.death[0], 0.4 * either)):
        np.testing.assert_allclose(np.diff(given, prepend=0), np.diff(truth, prepend=0), rtol=0.2)


def test_years_after_the_last_diagnosis_are_not_free_of_risk():
    table = old_drop_out(2000)[0].filter((pl.col("status") != 1) | (pl.col("years") < 5))
    curve = fitted(table, hazards_recipe()).predict_whole(np.array([[78.0, 27]])).curve[0]
    assert curve[4] < curve[5] < curve[6] < curve[4] + 0.002


CLASSIFIERS_ONLY = [
    {"resample": "under"},
    {"calibration": "monotone"},
    {"sampling": "case-control", "prevalence": 0.1},
    {"outcome": {"description": "Dementia", "column": "status", "event": 1, "horizon_years": 5}},
]


@pytest.mark.parametrize("keys", CLASSIFIERS_ONLY)
def test_what_only_classifiers_do_brings_them_back_or_is_refused(keys):
    assert [each.learner.name for each in candidates_for(hazards_recipe(**keys), 100)] == [
        "logistic",
        "spline",
    ]
    with pytest.raises(RecipeError, match="hazards does not go with"):
        candidates_for(hazards_recipe(learners=["hazards"], **keys), 100)


@pytest.mark.parametrize("learners", [["hazards", "spline"], [{"ensemble": ["hazards", "spline"]}]])
def test_hazards_are_not_mixed_with_classifiers(learners):
    with pytest.raises(RecipeError, match="hazards cannot be"):
        candidates_for(hazards_recipe(learners=learners), 100)


def test_a_named_classifier_gives_no_curve(tmp_path):
    manifest = run_training(tmp_path, old_drop_out(2000)[0], hazards_recipe(learners=["spline"])).manifest
    assert (manifest.method, manifest.curve_years) == ("spline", ())


def test_genetics_is_set_against_hazards_without_it(tmp_path):
    table = with_noise(old_drop_out(2000)[0], 1).rename({"x0": "prs"})
    run = run_training(
        tmp_path, table, hazards_recipe(INPUTS | {"prs": {"type": "number"}}, learners=["hazards"])
    )
    assert [table.title for table in run.tables] == ["What genetics adds"]
