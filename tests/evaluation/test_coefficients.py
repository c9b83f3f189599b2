"""The report's coefficients and their intervals, against statsmodels on simulated people."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit

from dementia_training.cohort import read_cohort
from dementia_training.fitting.cross_validation import table_fitter
from dementia_training.fitting.splits import design_for
from dementia_training.recipe import read_recipe
from dementia_training.runs.coefficients import coefficients_of

PEOPLE = 1200
INPUTS = "{age: {}, diabetes: {}, region: {type: category, values: [north, east, west]}}"
BINARY = "{description: Dementia, column: case, event: 1}"
FOLLOWED = "{description: Dementia, time: years, status: status, event: 1, competing: [2], horizon_years: 5}"


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    age, diabetes = random.uniform(60, 90, PEOPLE), random.random(PEOPLE) < 0.3
    region = random.choice(["north", "east", "west"], PEOPLE)
    score = 0.08 * (age - 75) + 0.6 * diabetes + 0.4 * (region == "west")
    ends = random.exponential([np.full(PEOPLE, 20), 20 / np.exp(score), np.full(PEOPLE, 25)])
    ends[0] = ends[0].clip(max=10)
    return pl.DataFrame(
        {
            "id": np.arange(PEOPLE),
            "age": age,
            "diabetes": diabetes,
            "region": region,
            "case": (random.random(PEOPLE) < expit(score - 1.5)) * 1,
            "memory": score + random.normal(size=PEOPLE),
            "years": ends.min(axis=0),
            "status": ends.argmin(axis=0),
        }
    )


def columns(frame):
    region = frame["region"].to_numpy()
    return np.column_stack([frame["age"], frame["diabetes"], region == "east", region == "west"])


def fitted(frame, outcome, learner, folder):
    (folder / "recipe.yaml").write_text(
        f"person: id\noutcome: {outcome}\ninputs: {INPUTS}\nlearners: [{learner}]"
    )
    recipe = read_recipe(folder / "recipe.yaml")
    cohort = read_cohort(recipe, frame)
    pipeline = table_fitter(cohort, recipe, design_for(cohort, recipe.validation)).fit(
        rows=cohort.rows, seed=1
    )
    return pipeline, coefficients_of(pipeline, cohort, 1)


def intervals(score):
    return np.array([[each.unpenalised.low, each.unpenalised.high] for each in score.terms])


@pytest.mark.parametrize("learner", ["logistic", "lasso"])
def test_odds_ratios(people, learner, tmp_path):
    pipeline, (score,) = fitted(people, BINARY, learner, tmp_path)
    expected = sm.Logit(people["case"].to_numpy(), sm.add_constant(columns(people))).fit(disp=0)
    assert intervals(score) == pytest.approx(expected.conf_int()[1:], abs=1e-4)
    without, with_diabetes = pipeline.score(np.array([[70.0, 0, 0], [70, 1, 0]]))
    assert score.terms[1].in_model == pytest.approx(with_diabetes - without)
    assert abs(score.terms[1].in_model) < abs(score.terms[1].unpenalised.value)


def test_a_linear_estimate(people, tmp_path):
    _, (score,) = fitted(
        people, "{description: Memory, kind: continuous, column: memory}", "linear", tmp_path
    )
    expected = sm.OLS(people["memory"].to_numpy(), sm.add_constant(columns(people))).fit(cov_type="HC0")
    assert intervals(score) == pytest.approx(expected.conf_int()[1:], abs=1e-4)


def test_hazard_ratios_of_both_causes(people, tmp_path):
    _, scores = fitted(people, FOLLOWED, "{hazards: {bends: false}}", tmp_path)
    years = people["years"].to_numpy()
    for score, code in zip(scores, (1, 2), strict=True):
        is_event = (people["status"].to_numpy() == code) & (years <= 5)
        expected = sm.PHReg(years.clip(max=5), columns(people), is_event, ties="efron").fit()
        assert intervals(score) == pytest.approx(expected.conf_int(), abs=1e-4)


@pytest.mark.parametrize(
    ("outcome", "learner"), [(BINARY, "logistic"), (FOLLOWED, "{hazards: {bends: false}}")]
)
def test_repeating_each_persons_row_does_not_narrow_the_intervals(people, outcome, learner, tmp_path):
    once = intervals(fitted(people, outcome, learner, tmp_path)[1][0])
    thrice = intervals(fitted(pl.concat([people] * 3), outcome, learner, tmp_path)[1][0])
    assert np.diff(thrice) == pytest.approx(np.diff(once), rel=0.08)


def test_an_answer_with_no_events_gets_no_interval(people, tmp_path):
    frame = people.with_columns(case=pl.when(pl.col("region") == "east").then(0).otherwise("case"))
    _, (score,) = fitted(frame, BINARY, "logistic", tmp_path)
    assert [each.unpenalised is None for each in score.terms] == [False, False, True, False]


def test_a_tree_has_none(people, tmp_path):
    assert fitted(people, BINARY, "tree", tmp_path)[1] == []
