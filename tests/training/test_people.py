"""Repeated people are found from the data. Every table is simulated."""

import numpy as np
import polars as pl
import pytest

from dementia_training.cohort import read_cohort
from dementia_training.errors import CohortError
from dementia_training.fitting.splits import design_for
from tests.training.support import binary_table, recipe, run_training

PEOPLE, VISITS = 150, 4


def coin_tosses(noise=0.15, inputs=6, seed=0):
    """Shuffled visits, in which the inputs tell who someone is and nothing else."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(PEOPLE), VISITS))
    values = random.normal(size=(PEOPLE, inputs))[who] + random.normal(0, noise, (len(who), inputs))
    table = pl.DataFrame(values, schema=[f"x{at}" for at in range(inputs)], orient="row")
    return table.with_columns(impaired=random.integers(2, size=PEOPLE)[who]), who


def described(cohort):
    return design_for(cohort, recipe().validation).description


@pytest.mark.parametrize("noise", [0, 0.15, 1])
@pytest.mark.parametrize(
    "written", [lambda who: who * 7, lambda who: who * 1.0, lambda who: [f"S-{each}" for each in who]]
)
def test_an_id_under_any_name_keeps_people_in_one_fold(written, noise):
    table, who = coin_tosses(noise)
    others = {"id": np.arange(len(who)), "family": who // 2, "clinic": who % 25}
    cohort = read_cohort(recipe(), table.with_columns(**others, teilnehmer=pl.Series(written(who))))
    assert cohort.count_people(cohort.rows) == PEOPLE
    assert "teilnehmer" in " ".join(cohort.notes)
    design = design_for(cohort, recipe().validation)
    assert "by person" in design.description
    assert not any(set(who[train]) & set(who[test]) for train, test in design.splits)


def test_an_id_is_found_where_the_outcome_changes_between_visits():
    table, who = coin_tosses()
    outcome = np.random.default_rng(1).integers(2, size=len(who))
    cohort = read_cohort(recipe(), table.with_columns(zz=who, impaired=outcome))
    assert cohort.count_people(cohort.rows) == PEOPLE


@pytest.mark.parametrize(("noise", "inputs"), [(0, 2), (0.15, 6), (0.5, 40)])
def test_near_copies_with_no_id_stop_the_run(noise, inputs):
    with pytest.raises(CohortError, match=r"seem to have several rows.*`person`"):
        read_cohort(recipe(), coin_tosses(noise, inputs)[0])


def test_fixed_traits_betray_people_whose_other_inputs_all_vary():
    table, who = coin_tosses(noise=20, inputs=12)
    random = np.random.default_rng(2)
    fixed = {"x_height": (150, 190), "x_school": (6, 20), "x_male": (0, 2), "x_born": (1930, 1950)}
    table = table.with_columns(**{name: random.integers(*ends, PEOPLE)[who] for name, ends in fixed.items()})
    with pytest.raises(CohortError, match="rows with the same x_height"):
        read_cohort(recipe(), table)


def test_a_person_column_that_numbers_visits_fails_a_gate(tmp_path):
    table, who = coin_tosses()
    table = table.with_columns(visit=np.arange(len(who)), zz=who)
    run = run_training(tmp_path, table, recipe(person="visit", learners=["logistic"]))
    assert any("share a zz" in refusal and "repeated_people" in refusal for refusal in run.refusals)
    assert "by row" in run.design


@pytest.mark.parametrize("seed", range(5))
def test_sites_households_matched_sets_and_measurements_are_not_people(seed):
    random, rows = np.random.default_rng(seed), np.arange(1200)
    table = binary_table(len(rows), slopes=(1.5, -1, 0, 0), seed=seed)
    practice, household = random.integers(80, size=len(rows)), rows // 2
    age = random.integers(60, 95, len(rows))[household]
    table = table.with_columns(
        age=age,
        sex=np.where(rows % 2, "male", "female"),
        x_deprivation=random.normal(size=80)[practice],
        practice=practice,
        household=household,
        born=2020 - age,
        points=(pl.col("truth") * 100).round(),
        risk=pl.col("truth").round(2),
        stratum=pl.Series([f"{years}-{row % 2}" for row, years in enumerate(age)]),
    )
    cohort = read_cohort(recipe(), table)
    assert cohort.count_people(cohort.rows) == len(rows)


def test_a_diagnosis_code_is_no_id_although_its_rows_are_alike():
    table = binary_table(3000, slopes=(3,))
    code = np.random.default_rng(0).permutation(200).reshape(2, 100)[table["impaired"], np.arange(3000) % 100]
    cohort = read_cohort(recipe(), table.with_columns(code=code))
    assert cohort.count_people(cohort.rows) == 3000


@pytest.mark.parametrize("people", [60, 300, 4000])
@pytest.mark.parametrize("slopes", [(30,), (30, 30), (3, 3, 3, 3), (1, 0, 0)])
@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_strong_or_coarse_inputs_are_not_taken_for_repeats(people, slopes, decimals):
    table = binary_table(people, slopes, seed=people).with_columns(pl.col("^x.*$").round(decimals))
    cohort = read_cohort(recipe(), table)
    assert cohort.count_people(cohort.rows) == people


def test_by_person_is_claimed_only_where_a_column_identifies_people():
    table = binary_table()
    assert "by row" in described(read_cohort(recipe(), table))
    assert "by person" in described(read_cohort(recipe(), table.with_row_index("patient_id")))
