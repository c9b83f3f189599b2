"""Composing risk from population rates: the rates, the fit, and a site's own files."""

import re
import shutil

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from scipy import integrate, optimize
from statsmodels.miscmodels.ordinal_model import OrderedModel

from dementia_risk import load
from dementia_risk.cli import main
from dementia_training.composition.fitting import Followed, Likelihood, fit_composition
from dementia_training.composition.model import Composition, Ratios
from dementia_training.composition.rates import death_without_dementia, read_rates
from dementia_training.composition.tables import AGES, SEXES, read_entry_ages, read_life_table
from dementia_training.composition.unknown_ages import fit_scores_by_age
from dementia_training.errors import RecipeError
from dementia_training.recipe import read_recipe
from dementia_training.recipe.inputs import InputSpec
from dementia_training.training import train
from tests.documentation import ROOT, code_blocks

RECIPES = ROOT / "training/recipes"
SPEC = read_recipe(RECIPES / "paquid-5y.yaml").composed
RATES, COUNTS = read_rates(SPEC), read_entry_ages(SPEC.entry_ages)
TRUE_RATIOS = Ratios(np.array([0.2, 0.1]), 0.05)


def test_deaths_with_and_without_dementia_add_up_to_the_life_table():
    dying = read_life_table(SPEC.life_table)[-len(AGES) :, 0]
    alive = np.array([1.0, 0.0])
    for onset, death, expected in zip(RATES.dementia[:, 0, 0], RATES.death[:, 0, 0], dying, strict=True):
        flows = np.array([[-onset - death, 0], [onset, -2.84 * death]])
        after = integrate.solve_ivp(lambda _, now, flows=flows: flows @ now, (0, 1), alive, rtol=1e-9).y[
            :, -1
        ]
        assert 1 - after.sum() / alive.sum() == pytest.approx(expected, rel=1e-4)
        alive = after / after.sum()


def test_death_without_dementia_agrees_with_an_independent_derivation(shared):
    expected = pl.read_csv(shared / "data/rates/death_without_dementia.csv")
    incidence = pl.read_csv(SPEC.incidence)
    for sex, dying in zip(SEXES, read_life_table(SPEC.life_table)[-len(AGES) :].T, strict=True):
        # That derivation holds each band's rate level.
        level = incidence.filter(sex=sex)["per_1000"].to_numpy()[np.minimum((AGES - 65) // 5, 5)] / 1000
        theirs = expected.filter(sex=sex)["death_hazard_without_dementia"].to_numpy()
        assert death_without_dementia(level, dying, 2.84) == pytest.approx(theirs, rel=0.02)


def test_the_entry_ages_and_the_slope_of_the_mmse_are_those_of_the_data(shared):
    people = pl.read_csv(shared / "data/cohorts/paquid_1000/paquid_1000.csv")
    counts = np.zeros_like(COUNTS)
    np.add.at(counts, (people["e"].to_numpy().clip(65, 95).astype(int) - 65, people["gender"].to_numpy()), 1)
    assert (counts == COUNTS).all()

    visits = pl.read_csv(shared / "data/cohorts/paquid_500/paquid_500.csv", infer_schema_length=None)
    first = visits.sort("age").group_by("ID").first().filter(pl.col("MMSE") >= 18)
    first = first.filter((pl.col("dem") == 0) | (pl.col("age") < pl.col("agedem")))
    ordered = OrderedModel(first["MMSE"].to_numpy(), (first[["age"]].to_numpy() - 75) / 10, distr="logit")
    slope = ordered.fit(method="bfgs", disp=False).params[0]
    assert SPEC.mmse_log_odds_per_decade == pytest.approx(slope, rel=0.05)


def simulated(count, seed):
    """People whose MMSE falls with an age that is then forgotten, followed for up to ten years."""
    random = np.random.default_rng(seed)
    prior = (COUNTS + 0.5).ravel()
    age, sex = np.divmod(random.choice(len(prior), count, p=prior / prior.sum()), 2)
    latent = SPEC.mmse_log_odds_per_decade * (AGES[age] - 75) / 10 + random.logistic(size=count)
    scores = 18.0 + np.digitize(latent, np.linspace(-4.5, 2.5, 12))[:, None]
    hazards = (0.5 * RATES.dementia[age, sex] * TRUE_RATIOS.by_year(scores), RATES.death[age, sex])
    waits = [random.exponential(1 / hazard) for hazard in hazards]
    dementia, death = (np.where(wait < 1, wait + np.arange(10), np.inf).min(axis=1) for wait in waits)
    years = np.minimum.reduce([dementia, death, random.uniform(0, 30, count), np.full(count, 10)])
    return Followed(scores, years, years == dementia, years == death)


def chances_of(people):
    return fit_scores_by_age(people.scores, COUNTS, SPEC).chances(people.scores)


def test_the_fit_recovers_simulated_ratios_without_being_told_the_ages():
    cohorts = (simulated(30_000, seed) for seed in range(3))
    fits = [fit_composition(RATES, people, chances_of(people)).ratios for people in cohorts]
    # One cohort's estimates have a standard deviation of 0.018, so this allows three of their mean's.
    assert np.mean([each.weights for each in fits], axis=0) == pytest.approx(TRUE_RATIOS.weights, abs=0.03)
    assert np.mean([each.fade for each in fits]) == pytest.approx(TRUE_RATIOS.fade, abs=0.03)


def test_the_gradient_is_that_of_the_likelihood():
    people = simulated(300, seed=2)
    loss = Likelihood(RATES, people, chances_of(people)).loss
    at = np.array([0.1, 0.3, 0.08, -0.4, 0.03, 0.2, -0.02])
    assert loss(at)[1] == pytest.approx(optimize.approx_fprime(at, lambda x: loss(x)[0]), abs=1e-5)


@pytest.mark.parametrize("age", [65, 80, 95])
def test_people_of_one_age_average_back_to_the_population(age):
    people = simulated(2000, seed=3)
    chances = chances_of(people)
    rows = np.column_stack([np.tile([age, 0], (2000, 1)), people.scores])
    curves = fit_composition(RATES, people, chances).answer(rows, 5).curve
    expected = Composition(RATES).answer(rows[:1, :2], 5).curve[0]
    assert np.average(curves, axis=0, weights=chances[:, age - 65, 0]) == pytest.approx(expected, rel=0.02)


@pytest.fixture
def site(tmp_path):
    """A folder with the manual's recipe, and the bundled rates under the names that it gives."""
    (tmp_path / "ours.yaml").write_text(code_blocks("docs/models.md", "yaml")[0])
    shutil.copy(SPEC.incidence, tmp_path / "incidence.csv")
    shutil.copy(SPEC.life_table, tmp_path / "life_table.csv")
    return tmp_path


def test_a_site_swaps_in_its_own_rates_with_no_code_and_no_cohort(site):
    bands = "".join(f"{sex},{ages},20\n" for sex in ("Male", "Female") for ages in ("80+", "60-79"))
    (site / "incidence.csv").write_text("Sex,Age,per_1000\n" + bands, encoding="utf-8-sig")
    rows = "".join(f"{age},1e-9,1e-9\n" for age in range(100))
    (site / "life_table.csv").write_text(f"age,female,male\n{rows}100+,1,1\n")
    done = CliRunner().invoke(main, ["train", str(site / "ours.yaml"), "-o", str(site / "model")])
    assert done.exit_code == 0, done.output
    result = load(site / "model").score({"age": 70})
    assert result["probability"] == pytest.approx(1 - np.exp(-5 * 0.02))
    assert "tested on nobody" in result["validation"]
    assert "our region" in result["warnings"][0]


def test_a_site_swaps_its_rates_into_a_model_with_test_scores(shared, site):
    doubled = pl.read_csv(SPEC.incidence).with_columns(pl.col("per_1000") * 2)
    doubled.write_csv(site / "incidence.csv")
    recipe = read_recipe(RECIPES / "paquid-mmse-5y.yaml")
    recipe = replace(
        recipe,
        composed=replace(recipe.composed, incidence=str(site / "incidence.csv")),
        validation=replace(recipe.validation, repeats=1),
    )
    train(recipe, shared / "data/cohorts/paquid_2561/paquid_2561.csv", site / "model")
    ours, bundled = (load(name).score({"age": 67, "mmse": 26}) for name in (site / "model", "paquid-mmse-5y"))
    assert ours["probability"] / bundled["probability"] == pytest.approx(2, rel=0.05)
    assert "failed a check" in ours["warnings"][-1]


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "message"),
    [
        ("incidence", r"female,70-74.*\n", "", "the female incidence has a gap at age 70 to 74"),
        ("incidence", r"\nmale,90\+", "\nmale,90-94", "the male incidence has a gap at age 95 to 99"),
        ("incidence", r"\nmale.*", "", "the male incidence has a gap at age 65 to 99"),
        ("incidence", "female,70-74", "female,70-75", "covers age 75 more than once"),
        ("incidence", "female,70-74", "female,74-70", "line 3: age is '74-70'"),
        ("incidence", "female,70-74", "both,70-74", "line 3: sex is 'both'"),
        *(
            ("incidence", "5.29", rate, f"line 3: per_1000 for female 70-74 is '{rate}', which is impossible")
            for rate in ("0", "-1", "5290", "nan", "inf", "", "few")
        ),
        ("incidence", "5.29", "5,29", "line 3 has more cells than the header"),
        ("incidence", r",(\d+)\.\d+", r",0.0\1", "If the rates are per person"),
        ("incidence", r"(\d?)(\d)\.(\d+)", r"0\1.\2\3", "and if per cent by 10"),
        ("incidence", "12.18", "1.218", "female incidence goes from 5.29 at age 70 to 1.218 at age 75"),
        ("life_table", r"\n65,.*", "\n65,0.99,0.98", "not of surviving it"),
        ("incidence", "per_1000", "rate", "needs one column per_1000"),
        ("incidence", r"(?s).*", "", "needs one column sex"),
        ("life_table", r"\n(70|71|80),.*", "", "the life table has a gap at age 70 to 71, 80"),
        ("life_table", r"\n(5\d|6[0-6]),.*", "", "the life table has a gap at age 65 to 66"),
        ("life_table", r"\n99,.*", "", "the life table has a gap at age 99"),
        ("life_table", r"(\n70,.*)", r"\1\1", "covers age 70 more than once"),
        ("life_table", r"\n70,", "\n70-74,", "Give one row for each year of age"),
        ("life_table", r"\n70,[\d.]+", "\n70,1.5", "female at age 70 is '1.5', which is impossible"),
        ("life_table", r"\n70,.*", "\n70,0.01", "male at age 70 is '', which is impossible"),
    ],
)
def test_a_gap_or_an_impossible_rate_is_named(site, file, pattern, replacement, message):
    path = site / f"{file}.csv"
    path.write_text(re.sub(pattern, replacement, path.read_text()))
    with pytest.raises(RecipeError, match=f"{file}.csv.*{re.escape(message)}"):
        train(read_recipe(site / "ours.yaml"), None, site / "model")
    assert not (site / "model").exists()


def test_a_recipe_that_cannot_be_composed_is_refused(site):
    recipe = read_recipe(site / "ours.yaml")
    for change, message in [
        ({"composed": replace(recipe.composed, life_table="lost.csv")}, "cannot read lost.csv"),
        ({"learners": ("spline",)}, "`learners` does not go with"),
        ({"inputs": recipe.inputs | {"bmi": None}}, "the inputs are age and sex"),
        ({"inputs": recipe.inputs | {"mmse": None}}, "mmse is a whole number, and needs `supported`"),
        ({"inputs": recipe.inputs | {"mmse": InputSpec(supported=(18, 30))}}, "Give its path with --data"),
        ({"inputs": recipe.inputs | {"age": None}}, "the rates start at 65"),
        ({"inputs": recipe.inputs | {"mmse": InputSpec(optional=True)}}, "only sex may be `optional`"),
        ({"outcome": replace(recipe.outcome, horizon_years=15)}, "from 1 to 10"),
        ({"bands": load("paquid-5y").manifest.bands}, "Remove its `bands`"),
    ]:
        with pytest.raises(RecipeError, match=message):
            train(replace(recipe, **change), None, site / "model")


def test_a_recipe_for_a_cohort_without_ages_may_keep_its_rates_by_age(tmp_path):
    (tmp_path / "pooled.yaml").write_text(
        """
        outcome: {description: Onset, time: years, status: status, event: 1, competing: [2], horizon_years: 5}
        inputs:
          age: {role: eligibility, supported: [65, 120]}
          mmse: {supported: [18, 30], monotone: decreasing}
        learners: [spline]
        validation: {repeats: 1}
        bands:
          raised: {risk: 0.05, reason: One in twenty.}
          high: {risk: 0.1, reason: Twice that.}
          low_withheld_from_age: 75
        age_rates:
          - {from_age: 65, ages: 65 to 74, observed: 0.02, low: 0.01, high: 0.04}
          - {from_age: 75, ages: 75 and over, observed: 0.08, low: 0.06, high: 0.11}
        """
    )
    people = simulated(3000, seed=4)
    table = {
        "mmse": people.scores[:, 0],
        "years": people.years,
        "status": people.had_dementia + 2 * people.died,
    }
    pl.DataFrame(table).write_csv(tmp_path / "cohort.csv")
    train(read_recipe(tmp_path / "pooled.yaml"), tmp_path / "cohort.csv", tmp_path / "model")
    results = list(load(tmp_path / "model").score_many({"age": age, "mmse": 30} for age in (74.9, 75)))
    assert [(each["band"], each["age_group"]["observed"]) for each in results] == [
        ("low", 0.02),
        (None, 0.08),
    ]
