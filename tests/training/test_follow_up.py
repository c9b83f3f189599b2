"""One simulated cohort, written in each way that a table can give follow-up, and in ways that mislead."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from dementia_training.cohort import read_cohort
from dementia_training.errors import CohortError, RecipeError
from tests.training.support import recipe, run_training

PEOPLE = 600
RANDOM = np.random.default_rng(0)
AGE = RANDOM.integers(60, 90, PEOPLE)
# Days to each of dementia, death and the last contact. The first is even and the second odd, to avoid ties.
ONSET = 2 * np.ceil(RANDOM.exponential(3000 * np.exp((75 - AGE) / 8))).astype(int)
DEATH = 2 * np.ceil(RANDOM.exponential(3000, PEOPLE)).astype(int) + 1
LOST = RANDOM.integers(200, 4000, PEOPLE)
DAYS = np.minimum.reduce([ONSET, DEATH, LOST])
STATUS = np.select([DAYS == ONSET, DAYS == DEATH], [1, 2], 0)
SEEN, DIED = np.minimum(DEATH, LOST), DEATH <= LOST
START = RANDOM.integers(0, 1000, PEOPLE)
CODES = {"status": "status", "event": 1, "competing": [2]}
IN_DAYS = {"time": "days", "time_unit": "days", **CODES}


def dated(days, given=True, form="%Y-%m-%d"):
    cells = [
        (date(2001, 1, 1) + timedelta(int(day))).strftime(form) for day in START + np.minimum(days, 5000)
    ]
    return pl.Series(np.where(given, cells, ""))


TABLE = pl.DataFrame({"id": np.arange(PEOPLE), "age": AGE, "days": DAYS, "status": STATUS}).with_columns(
    entered=dated(0),
    left=dated(DAYS),
    seen=dated(SEEN),
    diagnosed=dated(ONSET, STATUS == 1),
    buried=dated(DEATH, DIED),
    demented=STATUS == 1,
    dead=DIED,
    days_seen=SEEN,
    exit_age=AGE + DAYS / 365.25,
)


def study(outcome, **keys):
    stated = {"description": "Dementia within 5 years", "horizon_years": 5} | outcome
    return recipe(**{"person": "id", "outcome": stated, "inputs": {"age": {}}} | keys)


def read(outcome, table=TABLE, **keys):
    return read_cohort(study(outcome, **keys), table)


def assert_is_the_cohort(cohort):
    plain = read(IN_DAYS)
    np.testing.assert_allclose(cohort.follow_up.years, plain.follow_up.years, atol=1e-12)
    np.testing.assert_array_equal(cohort.outcome, (STATUS == 1) & (DAYS <= 1826))
    np.testing.assert_array_equal(cohort.follow_up.died, STATUS == 2)
    np.testing.assert_array_equal(cohort.follow_up.censored, STATUS == 0)
    assert [people for _, _, people in cohort.status_codes] == [(code == STATUS).sum() for code in (1, 2, 0)]


FLAGS = {"status": "demented", "event": True, "death": "dead"}
TWO_DATES = {"start": "entered", "end": "left", **CODES}
SEPARATE = {"start": "entered", "end": "seen", "event_at": "diagnosed", "death_at": "buried"}


@pytest.mark.parametrize(
    "outcome",
    [
        TWO_DATES,
        SEPARATE,
        {"start": "age", "end": "exit_age", **CODES},
        {"time": "days", "time_unit": "days", **FLAGS},
        {"time": "days_seen", "event_at": "days", "death_at": "days_seen", "time_unit": "days", **FLAGS},
    ],
)
def test_every_layout_gives_the_same_follow_up(outcome):
    assert_is_the_cohort(read(outcome))


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d%b%Y", "%Y%m%d", "%d.%m.%y", "%Y-%m-%d 00:00"])
def test_dates_show_their_own_order(form):
    table = TABLE.with_columns(entered=dated(0, form=form), left=dated(DAYS, form=form))
    assert_is_the_cohort(read(TWO_DATES, table))


def test_dates_that_could_be_either_way_need_their_order():
    table = TABLE.with_columns(
        entered=pl.lit("01/02/2001"), left=pl.Series([f"01/03/{2002 + day // 365}" for day in DAYS])
    )
    with pytest.raises(CohortError, match="date_order"):
        read(TWO_DATES, table)
    day_first, month_first = (
        read(TWO_DATES | {"date_order": order}, table).follow_up.years
        for order in ("day-first", "month-first")
    )
    assert np.median(day_first - month_first) * 365.25 == pytest.approx(27)


@pytest.mark.parametrize(
    ("outcome", "changed", "message"),
    [
        (TWO_DATES, {"left": dated(-5)}, "must not come before entered"),
        (TWO_DATES, {"left": pl.lit("2010")}, "whole dates"),
        (SEPARATE, {"buried": pl.col("buried").replace("", "1900-01-01")}, "missing_codes"),
        (SEPARATE, {"buried": dated(0, DIED)}, "must not come before the event"),
        (SEPARATE, {"diagnosed": dated(DAYS)}, "filled for everyone"),
        ({"time": "left", **CODES}, {}, "`start` and `end`"),
        (IN_DAYS | {"time_unit": "years"}, {"days": np.minimum(DAYS / 30.4, 60)}, "past the age of"),
        (IN_DAYS | {"time_unit": "years"}, {"days": pl.col("exit_age")}, "age at the end"),
        (
            IN_DAYS,
            {"days": np.where((STATUS == 0) & (DAYS > 1826), np.nan, DAYS)},
            "were censored.*could mean",
        ),
        (IN_DAYS, {"days": np.where((STATUS == 1) & (AGE > 80), np.nan, DAYS)}, "had the event"),
        (IN_DAYS, {"status": pl.col("status").replace(0, None)}, "no row is marked as censored"),
        (IN_DAYS, {"status": pl.when(pl.col("days") < 2500).then("status")}, "differs in length"),
    ],
)
def test_misleading_follow_up_stops_the_run(outcome, changed, message):
    with pytest.raises(CohortError, match=message):
        read(outcome, TABLE.with_columns(**changed))


def test_excels_serial_numbers_are_named_as_such():
    serials = {"entered": 36892 + START, "left": 36892 + START + DAYS}
    for outcome, changed, remedy in [
        (TWO_DATES, serials, "Format the column as dates"),
        (TWO_DATES, {"left": serials["left"]}, "save the file again.$"),
        ({"time": "left", **CODES}, serials, "`start` and `end`"),
        (IN_DAYS | {"time": "left"}, serials, "`start` and `end`"),
    ]:
        with pytest.raises(CohortError, match=f"Excel's serial numbers.*{remedy}"):
            read(outcome, TABLE.with_columns(**changed))
    assert_is_the_cohort(read(TWO_DATES | {"time_unit": "days"}, TABLE.with_columns(**serials)))


def test_a_missing_time_column_points_to_the_dates():
    with pytest.raises(RecipeError, match="`start` and `end`"):
        read(IN_DAYS, TABLE.drop("days"))


def test_blanks_can_be_explained_and_scattered_ones_need_not_be():
    blank_status = TABLE.with_columns(pl.col("status").replace(0, None))
    assert_is_the_cohort(read(IN_DAYS | {"blanks": "censored"}, blank_status))
    assert len(read(IN_DAYS | {"blanks": "leave-out"}, blank_status).outcome) == (STATUS != 0).sum()
    scattered = TABLE.with_columns(
        days=pl.when(pl.col("id") % 10 > 0).then("days"),
        status=pl.when(pl.col("id") % 10 != 1).then("status"),
    )
    assert len(read(IN_DAYS, scattered).outcome) == 0.8 * PEOPLE


@pytest.mark.parametrize("cap", [1825, 1826])
def test_a_study_that_stops_at_five_years_in_days_reaches_five_years(cap):
    capped = read(IN_DAYS, TABLE.with_columns(days=np.minimum(DAYS, cap), status=STATUS * (cap >= DAYS)))
    whole = read(IN_DAYS)
    np.testing.assert_allclose(capped.weights(capped.rows).outcome, whole.weights(whole.rows).outcome)


def test_a_diagnosis_before_the_start_is_left_out_and_counted():
    table = TABLE.with_columns(diagnosed=pl.when(pl.col("id") < 30).then(dated(-9)).otherwise("diagnosed"))
    assert read(SEPARATE, table).flow[-1] == ("Had the outcome already at the start", PEOPLE - 30)


def test_each_code_is_shown_with_its_meaning_and_r_coding_is_queried():
    cohort = read(IN_DAYS | {"competing": []}, TABLE.with_columns(status=1 + (STATUS == 1)))
    assert cohort.status_codes[0] == ("1", "the outcome", (STATUS != 1).sum())
    assert "event: 2" in " ".join(cohort.notes)


VISITS = pl.DataFrame(
    [
        ("ill", 74, 22, "dementia"),
        ("ill", 70, 29, "well"),
        ("ill", 72, 25, "well"),
        ("ill", 73, 25, None),
        ("ill", 76, 20, "dementia"),
        ("well", 80, 28, "well"),
        ("well", 86, 27, "well"),
        ("well", 88, 27, None),
        ("dead", 65, 30, "well"),
        ("dead", 68, None, "died"),
        ("ill at entry", 70, 28, "dementia"),
        ("seen once", 70, 28, "well"),
    ],
    schema=["id", "age", "mmse", "state"],
    orient="row",
)
BY_VISIT = {"visit": "age", "status": "state", "event": "dementia", "competing": ["died"]}


@pytest.mark.parametrize(("onset", "years"), [("midpoint", 3), ("diagnosis", 4)])
@pytest.mark.parametrize("where", [{}, {"mmse": {"at_least": 28}}])
def test_the_first_visit_gives_the_inputs_and_later_ones_the_outcome(onset, years, where):
    cohort = read(BY_VISIT | {"onset": onset}, VISITS, inputs={"age": {}, "mmse": {}}, where=where)
    assert cohort.values.tolist() == [[70, 29], [80, 28], [65, 30]]
    assert cohort.follow_up.years.tolist() == [years, 6, 3]
    assert cohort.follow_up.died.tolist() == [False, False, True]
    assert cohort.outcome.tolist() == [1, 0, 0]
    assert [step.rows_left for step in cohort.flow[-3:]] == [5, 4, 3]
    assert "The event is dated" in " ".join(cohort.notes)


def test_dated_visits_give_the_same_follow_up():
    first = TABLE.with_columns(on="entered", ill=False)
    last = TABLE.with_columns(on=dated(DAYS, STATUS != 2), ill="demented").filter(STATUS != 2)
    outcome = {"visit": "on", "status": "ill", "event": True, "death_at": "buried", "onset": "diagnosis"}
    assert_is_the_cohort(read(outcome, pl.concat([last, first])))


def test_follow_up_from_dates_gives_a_model_of_hazards(tmp_path):
    manifest = run_training(tmp_path, TABLE, study(SEPARATE)).manifest
    assert manifest.method.startswith("hazards")
