"""Who enters a cohort, with what outcome, weight and inputs."""

import datetime

import numpy as np
import polars as pl
import pytest

from dementia_risk.errors import DementiaRiskError
from dementia_risk.model.sequence.visits import NEVER
from dementia_risk.records.omop.tables import FIELDS
from dementia_risk.records.populations import open_omop
from dementia_training.sequence import simulated
from dementia_training.sequence.database import read_database
from dementia_training.sequence.simulated import ALZHEIMERS, DONEPEZIL_TABLET, FAMILIAL_ALZHEIMERS, MCI
from dementia_training.training import train
from tests.sequence.support import day, drawn_from, recipe

COLD, OTHER_DEMENTIA = simulated.CONDITIONS, 4182210
USUAL = [(COLD, f"2017-0{month}-01") for month in range(1, 5)]
CASE = {"conditions": [*USUAL, (ALZHEIMERS, "2019-01-01")]}
NEXT_VISIT = {"target": "next_visit", "observed_days": 0}


@pytest.fixture
def database(tables):
    """From a description of each person. An event is a concept, a date and perhaps a visit."""

    def build(*people):
        rows = {name: [] for name in ("person", "observation_period", "death", "visit_occurrence")}
        rows |= {"condition_occurrence": [], "drug_exposure": []}
        for number, described in enumerate(people):
            each = {"conditions": USUAL, "observed": ("2015-01-01", "2021-01-01"), "year": 1940} | described
            own = {"person": -(2**62) + number}
            rows["person"].append(own | {"sex_concept": each.get("sex", 8532), "year": each["year"]})
            rows["observation_period"].append(own | dict(zip(("date", "end"), each["observed"], strict=True)))
            rows["death"] += [own | {"date": each["died"]}] if "died" in each else []
            rows["visit_occurrence"] += [
                own | {"id": id, "concept": 0, "date": at} for id, at in each.get("visits", ())
            ]
            for table, key in (("condition_occurrence", "conditions"), ("drug_exposure", "drugs")):
                fields = ("concept", "date", "visit", "source")
                rows[table] += [own | dict(zip(fields, row, strict=False)) for row in each.get(key, ())]
        built = {
            name: pl.DataFrame(own).rename(FIELDS[name], strict=False) for name, own in rows.items() if own
        }
        return built | {name: tables[name] for name in ("concept", "concept_ancestor")}

    return build


def plus(*conditions, **more):
    return {"conditions": [*USUAL, *conditions], **more}


def visits_of(drawn, row):
    histories = drawn.histories.take(np.array([row]))
    return [
        (before, sorted(drawn.codes[code].concept_id for code in np.flatnonzero(bag)))
        for before, bag in zip(histories.days_before.tolist(), histories.bags.toarray(), strict=True)
    ]


@pytest.mark.parametrize(
    ("person", "omop", "reason"),
    [
        ({"observed": ("2016-06-01", "2021-01-01")}, {}, "Observed for under 730 days"),
        ({"observed": ("2015-01-01", "2017-12-31")}, {}, "Not under observation"),
        ({"died": "2017-12-31"}, {}, "Died before"),
        ({"sex": 0}, {}, "No sex"),
        ({"year": 1968}, {}, "Not aged 50"),
        (plus((FAMILIAL_ALZHEIMERS, "2017-12-31")), {}, "Had the outcome before"),
        (plus((ALZHEIMERS, None)), {}, "Had the outcome before"),
        (plus((OTHER_DEMENTIA, "2001-01-01")), {}, "Had another dementia"),
        (plus((0, "2017-01-01", None, "F01.50")), {}, "Had another dementia"),
        (plus((77, "2017-01-01")), {"dementia_concepts": [77]}, "Had another dementia"),
        ({"drugs": [(DONEPEZIL_TABLET, "2017-05-01")]}, {}, "Had another dementia"),
        ({"conditions": USUAL[:3]}, {}, "Fewer than 4 visits"),
        ({"conditions": [*USUAL[:3], (COLD, "2018-01-01")]}, {}, "Fewer than 4 visits"),
        ({"conditions": [*USUAL[:3], (COLD, "2016-01-01")]}, {}, "Fewer than 4 visits"),
        (plus((ALZHEIMERS, "2018-01-30")), {"gap_days": 30}, "Had the outcome within the gap"),
    ],
)
def test_each_exclusion_is_counted_at_its_own_step(database, person, omop, reason):
    drawn = drawn_from(database(CASE, {}, person), recipe(omop))
    assert drawn.database_person.tolist() == [0, 1]
    assert next(step for step in drawn.flow if step.rows_left == 2).reason.startswith(reason)


def test_outcomes_at_a_horizon_tell_death_from_loss(database):
    people = [
        plus((FAMILIAL_ALZHEIMERS, "2018-01-01")),
        plus((ALZHEIMERS, "2019-12-31")),
        plus((ALZHEIMERS, "2020-01-01")),
        {"observed": ("2015-01-01", "2018-06-01"), "died": "2018-06-10"},
        {"observed": ("2015-01-01", "2018-09-01")},
        plus((ALZHEIMERS, "2019-06-01"), observed=("2015-01-01", "2018-09-01")),
        {"observed": ("2015-01-01", "2019-12-31")},
    ]
    cohort = drawn_from(database(*people), recipe())
    assert cohort.outcome.tolist() == [1, 1, 0, 0, 0, 0, 0]
    # Two of the five still at risk are lost, so each of the other three stands for 5/3.
    assert cohort.weights(cohort.rows).outcome == pytest.approx([1, 5 / 3, 5 / 3, 1, 0, 0, 5 / 3])


def test_periods_that_touch_are_joined_and_an_end_in_the_future_is_the_end_of_the_data(database):
    tables = database(
        CASE, {"observed": ("2015-01-01", "2017-06-30")}, {"observed": ("2015-01-01", "2099-12-31")}
    )
    periods = tables["observation_period"]
    second = periods[1].with_columns(
        observation_period_start_date=pl.lit("2017-07-01"), observation_period_end_date=pl.lit("2018-12-31")
    )
    drawn = drawn_from(tables | {"observation_period": pl.concat([second, periods])}, recipe())
    assert drawn.follow_up.years * 365.25 == pytest.approx([366, 365, 3 * 365 + 2])


def test_without_descendants_only_the_listed_concept_counts(database):
    tables = database(CASE, plus((FAMILIAL_ALZHEIMERS, "2019-01-01")), {})
    assert drawn_from(tables, recipe()).outcome.tolist() == [1, 1, 0]
    assert drawn_from(tables, recipe({"descendants": False})).outcome.tolist() == [1, 0, 0]


def test_by_default_each_person_enters_once_observed_for_the_look_back(database):
    tables = database(
        CASE | {"observed": ("2015-06-01", "2021-01-01")}, {"observed": ("2016-01-01", "2021-01-01")}
    )
    as_of = drawn_from(tables, recipe({"index_date": None})).as_of.astype("M8[D]").tolist()
    assert as_of == [day("2017-05-30"), day("2017-12-30")]


def test_events_without_a_usable_visit_are_grouped_by_date(database):
    stay = [(1, "2017-12-01", 10), (2, "2017-12-03", 10), (3, "2018-01-01", 10)]
    loose = [(4, "2017-12-20", None), (5, "2017-12-20", 404), (6, "2017-12-21", 20), (7, "2017-12-22", 11)]
    person = {"conditions": stay + loose, "visits": [(10, "2017-12-01"), (11, "2018-02-01")]}
    drawn = drawn_from(database(person, CASE | {"visits": [(20, "2017-12-01")]}), recipe())
    assert visits_of(drawn, 0) == [(30, [1, 2]), (11, [4, 5]), (10, [6]), (9, [7])]


def test_dementia_drugs_are_no_inputs_and_no_visits_even_where_their_takers_stay(database):
    drugs = [(DONEPEZIL_TABLET, "2017-05-01"), (simulated.DONEPEZIL, "2017-06-01")]
    drugs.append((123, "2017-07-01", None, "Aricept 10 mg"))
    everyone = recipe({"drug_classes": [simulated.DRUG_CLASS]}, population={"excludes": []})
    drawn = drawn_from(database(CASE, {"drugs": drugs}), everyone)
    assert visits_of(drawn, 1) == visits_of(drawn, 0)


def test_without_a_vocabulary_a_drug_that_might_be_for_dementia_is_no_input(database):
    drugs = [(123, "2017-05-01", None, "Metformin 500 mg"), (124, "2017-05-01"), (125, "2017-05-01")]
    tables = database(CASE, {"drugs": drugs})
    del tables["concept"], tables["concept_ancestor"]
    for omop, expected in (
        ({}, [123]),
        ({"dementia_drug_concepts": [999]}, [123, 124, 125]),
        ({"drug_classes": [125]}, [125]),
    ):
        drawn = drawn_from(tables, recipe(omop))
        allowed = [code for code, is_allowed in zip(drawn.codes, drawn.is_allowed, strict=True) if is_allowed]
        assert [code.concept_id for code in allowed if code.domain == "drug"] == expected


def test_drugs_are_read_as_ingredients_and_limited_by_class(tables):
    drawn = drawn_from(tables, recipe({"drug_classes": [simulated.DRUG_CLASS]}))
    drugs = {
        code.concept_id: bool(allowed)
        for code, allowed in zip(drawn.codes, drawn.is_allowed, strict=True)
        if code.domain == "drug"
    }
    assert drugs == {simulated.INGREDIENTS + number: number < 20 for number in range(40)}


def test_the_next_visit_is_predicted_from_earlier_visits_only(database):
    stay = [(8, "2017-07-01", 1), (ALZHEIMERS, "2017-07-04", 1)]
    case = plus((COLD, "2017-05-01"), *stay, (COLD, "2017-09-01"), visits=[(1, "2017-07-01")])
    drawn = drawn_from(database(case, plus((COLD, "2017-06-01"))), recipe(NEXT_VISIT))
    assert drawn.as_of.astype("M8[D]").tolist() == [day("2017-04-30"), day("2017-06-30"), day("2017-05-31")]
    assert drawn.outcome.tolist() == [0, 1, 0]
    # Time runs from the last visit, so the wait for the next one gives nothing away.
    assert visits_of(drawn, 1) == [(before, [COLD]) for before in (120, 89, 61, 30, 0)]
    assert visits_of(drawn, 0) == visits_of(drawn, 2)

    drawn = drawn_from(database(case, plus((COLD, "2017-08-01"))), recipe(NEXT_VISIT | {"gap_days": 70}))
    assert drawn.as_of.astype("M8[D]").tolist() == [day("2017-04-21"), day("2017-05-22")]
    assert drawn.outcome.tolist() == [1, 0]


def test_only_the_papers_protocol_lets_controls_in_without_an_mci_code(database):
    last, mci = (COLD, "2017-09-01"), (MCI, "2017-01-01")
    diagnosis = (ALZHEIMERS, "2017-09-01")
    tables = database(
        plus(mci, diagnosis), plus(diagnosis), plus(mci, last), plus(last), plus((MCI, "2017-09-01"))
    )
    relevant = NEXT_VISIT | {"selection": "relevant", "controls_per_case": 9}
    assert drawn_from(tables, recipe(relevant)).database_person.tolist() == [0, 2]
    paper = drawn_from(tables, recipe(relevant | {"protocol": "paper"}))
    assert paper.database_person.tolist() == [0, 2, 3, 4]
    assert np.average(paper.outcome, weights=paper.weights(paper.rows).outcome) == pytest.approx(0.1)


def test_controls_are_matched_by_age_and_weighted_back_to_the_population(tables):
    everyone = drawn_from(tables, recipe({"target": "next_visit", "controls_per_case": 50_000}))
    sample = drawn_from(tables, recipe({"target": "next_visit", "controls_per_case": 2}))
    assert len(sample.outcome) < len(everyone.outcome) / 5
    ages = [np.sort(sample.values[sample.outcome == group, 0]) for group in (0, 1)]
    assert ages[0].mean() == pytest.approx(ages[1].mean(), abs=0.1)
    for age in (65, 75, 85):
        own, truth = sample.values[:, 0] == age, everyone.outcome[everyone.values[:, 0] == age].mean()
        assert np.average(sample.outcome[own], weights=sample.survey_weight[own]) == pytest.approx(truth)


def test_nothing_from_the_index_date_on_changes_the_inputs(tables):
    altered = dict(tables)
    for table in ("measurement", "procedure_occurrence", "drug_exposure", "visit_occurrence"):
        date, concept = (pl.col(FIELDS[table][field]) for field in ("date", "concept"))
        later = tables[table].filter(date >= simulated.INDEX_DATE)
        # Moved to the index date itself, with other codes.
        later = later.with_columns(date.clip(upper_bound=simulated.INDEX_DATE), concept.reverse())
        altered[table] = pl.concat([later[::2], tables[table].filter(date < simulated.INDEX_DATE).reverse()])
    before, after = (drawn_from(each, recipe()) for each in (tables, altered))
    assert before.codes == after.codes
    assert (before.histories.bags != after.histories.bags).nnz == 0
    assert np.array_equal(before.histories.days_before, after.histories.days_before)
    assert before.as_of[0].astype("M8[D]").item() == simulated.INDEX_DATE - datetime.timedelta(1)


def test_data_that_cannot_give_a_cohort_says_why(database):
    with pytest.raises(DementiaRiskError, match=r"no cases.*People in the database: 2"):
        drawn_from(database({}, {}), recipe())
    tables = database(CASE, {})
    for table, column, message in (
        ("observation_period", "observation_period_end_date", "both a start and an end"),
        ("concept_ancestor", "ancestor_concept_id", "no column ancestor_concept_id"),
    ):
        with pytest.raises(DementiaRiskError, match=message):
            drawn_from(tables | {table: tables[table].drop(column)}, recipe())
    del tables["observation_period"]
    with pytest.raises(DementiaRiskError, match="no observation_period"):
        drawn_from(tables, recipe())


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        (recipe(NEXT_VISIT | {"protocol": "paper"}), "only with --study"),
        (recipe(NEXT_VISIT | {"variants": [{"protocol": "paper"}]}), "only with --study"),
        (recipe(outcome={"description": "No horizon"}), "horizon_years"),
        (recipe(inputs={"age": {}}), "does not take inputs"),
        (recipe(validation={"method": "leave-one-out"}), "leave-one-out"),
        (recipe(learners=["forest"]), "forest"),
        (recipe(learners=[{"lstm": {"layers": 2}}]), "layers|sequence"),
    ],
)
def test_a_recipe_that_cannot_be_honoured_is_refused(stated, message, tmp_path):
    with pytest.raises(DementiaRiskError, match=message):
        train(stated, tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("name", "is_synthetic"),
    [("omop-synpuf-1k", True), ("omop-synthea27nj", True), ("omop-mimic-iv-demo", False)],
)
def test_public_databases_are_read_and_say_whether_they_are_synthetic(shared, name, is_synthetic):
    with open_omop(shared / "data/omop" / name) as source:
        database = read_database(source, recipe().omop)
    assert database.is_synthetic == is_synthetic
    # As each SOURCE.md counts the people with Alzheimer's.
    assert (database.first_day((ALZHEIMERS,)) < NEVER).sum() == (162 if "synpuf" in name else 1)
