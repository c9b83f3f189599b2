"""Who enters a cohort from charts, with which inputs, and how they are followed."""

import random
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dementia_risk.errors import DataError
from dementia_risk.records.cohort import Design, extract_cohort
from dementia_risk.records.cohort.follow_up import Periods
from dementia_risk.records.populations import open_population
from tests.charts import fhir, simulated
from tests.charts.cohorts import CONDITIONS, DRUGS, INDEX, YEARLY, Person, Record, extracted, has, write

BOTH = pytest.mark.parametrize("form", ["omop", "export"])
THIN = fhir.models()["thin"].checks


def ends(cohort):
    """Each person's last day of follow-up, and status."""
    rows = cohort.frame.select("years", "status").iter_rows()
    return [(str(INDEX + timedelta(round(years * 365.25) - 1)), status) for years, status in rows]


@BOTH
@pytest.mark.parametrize(
    ("person", "design", "reason"),
    [
        (Person(died="2014-12-31"), {}, "Died before"),
        (Person(died=""), {}, "Died before"),
        (Person(visits=YEARLY[:2]), {}, "Not under observation"),
        (Person(visits=YEARLY[5:]), {}, "Not under observation"),
        (Person(visits=("2014-01-02", *YEARLY[4:])), {}, "Observed for under 365 days"),
        (Person(visits=YEARLY[3:]), {"observed_days": 367}, "Observed for under 367 days"),
        (Person(born="1950-01-01"), {"ages": (65, 90)}, "Not aged 65 to 90"),
        (Person((has("dementia", "2014-12-31"),)), {}, "Dementia before"),
        (Person((has("dementia", None),)), {}, "Dementia with no date"),
        (Person((Record("drug", "donepezil", "2012-01-01"),)), {}, "A dementia medicine"),
        (Person((Record("drug", "donepezil", None),)), {}, "A dementia medicine"),
        (Person((has("memory_complaint", "2014-01-01"),)), {}, "Signs of impairment"),
        (Person((has("delirium", "2014-01-01"),)), {}, "Signs of impairment"),
        (Person((has("parkinsons", "2014-01-01"),)), {"keep_signs": True}, "Parkinson's"),
        (Person((Record("measure", "bmi", "2014-01-01", value=900),)), {}, "An input has an impossible"),
        (Person((has("dementia", "2015-01-30"),)), {"gap_days": 30}, "Had the outcome within the gap"),
    ],
)
def test_each_criterion_is_counted_under_its_own_reason(tmp_path, form, person, design, reason):
    just_in = Person((has("dementia", "2015-01-31"),), visits=YEARLY[2:])
    cohort = extracted(tmp_path / form, form, [Person(), just_in, person], **design)
    assert cohort.frame["id"].to_list() == ["0", "1"]
    assert cohort.flow[0] == ("People in the charts", 4)
    assert cohort.flow[-1][0].startswith(reason)
    assert cohort.flow[-1][1] == 2


def test_a_partial_chart_is_left_out(tmp_path):
    cohort = extracted(
        tmp_path / "in", "export", [Person(), Person((Record("drug", "unknown", "2014-01-01"),))]
    )
    assert cohort.flow[-1] == ("The chart is known to be incomplete", 1)


def test_signs_are_kept_on_request_and_by_a_model_that_predicts_from_them(tmp_path):
    people = [Person(), Person((Record("measure", "mmse", "2014-12-01", value=20),))]
    assert extracted(tmp_path / "a", "omop", people).frame.height == 1
    assert extracted(tmp_path / "b", "omop", people, keep_signs=True).frame["mmse"].to_list() == [None, 20]
    assert extracted(tmp_path / "c", "omop", people, "paquid-mmse-5y").frame["mmse"].to_list() == [None, 20]


@BOTH
def test_follow_up_ends_at_dementia_death_or_the_end_of_observation(tmp_path, form):
    people = [
        Person(),
        Person((has("dementia", "2015-01-01"),)),
        Person((has("dementia", "2019-01-01"), has("dementia", "2017-03-04")), died="2019-06-01"),
        Person(visits=(*YEARLY[:7], "2017-05-05"), died="2017-05-20"),
        Person((Record("drug", "donepezil", "2016-01-01"),)),
        # Neither a diagnosis nor a death brings back someone who had left.
        Person((has("dementia", "2020-06-01"),), YEARLY[:6], ((YEARLY[0], "2017-12-30"),)),
        Person((), YEARLY[:6], ((YEARLY[0], "2017-12-30"),), died="2020-06-01"),
        Person((), YEARLY[:6], ((YEARLY[0], "2017-12-30"),)),
    ]
    assert ends(extracted(tmp_path / form, form, people)) == [
        ("2020-12-31", 0),
        ("2015-01-01", 1),
        ("2017-03-04", 1),
        ("2017-05-20", 2),
        ("2020-12-31", 0),
        *[("2017-12-30", 0)] * 3,
    ]


def test_periods_that_touch_are_joined_and_open_ones_end_with_the_data(tmp_path):
    people = [
        Person(
            periods=(("2017-01-01", "2018-06-30"), ("2010-01-01", "2014-08-31"), ("2014-09-01", "2016-12-31"))
        ),
        Person(periods=(("2010-01-01", "2016-12-30"), ("2017-01-01", "2020-12-31"))),
        *(Person(periods=(("2010-01-01", end),)) for end in ("2099-12-31", "9999-12-31", None)),
    ]
    days = [day for day, _ in ends(extracted(tmp_path / "in", "omop", people))]
    assert days == ["2018-06-30", "2016-12-30", *["2020-12-31"] * 3]


def test_periods_agree_with_a_count_of_single_days():
    rng = np.random.default_rng(0)
    person, start = rng.integers(0, 40, 150), rng.integers(-60, 60, 150)
    periods = Periods(person, start, start + rng.integers(-2, 30, 150))
    found = periods.around(np.arange(40), np.zeros(40, np.int64))
    for who, (first, last) in enumerate(zip(*found, strict=True)):
        days = {day for own, a, b in zip(*periods, strict=True) if own == who for day in range(a, b + 1)}
        if 0 in days:
            assert days >= set(range(first, last + 1)) >= {0}
            assert days.isdisjoint((first - 1, last + 1))
        else:
            assert last < 0 < first


def test_one_stray_date_does_not_move_the_end_of_an_export(tmp_path):
    people = [Person()] * 150 + [Person(visits=(*YEARLY, "2022-06-01", "2099-01-01"))]
    assert set(ends(extracted(tmp_path / "in", "export", people))) == {("2020-12-31", 0)}


def test_dementia_that_was_dated_back_counts_from_when_it_was_recorded(tmp_path):
    people = [Person(), Person((has("dementia", "2013-01-01", written="2017-02-02"),))]
    cohort = extracted(tmp_path / "a", "export", people)
    assert ends(cohort)[1] == ("2017-02-02", 1)
    assert any("counts from when it was recorded: 1." in note for note in cohort.notes)
    assert extracted(tmp_path / "b", "export", people, gap_days=1).frame["id"].to_list() == ["0"]


def test_a_smoking_status_that_ended_later_still_held(tmp_path):
    folder = write(tmp_path / "in", "export", [Person()])
    smoking = fhir.resource(
        "Observation",
        subject={"reference": "Patient/0"},
        code=fhir.coded(fhir.LOINC, "72166-2"),
        valueCodeableConcept=fhir.coded(fhir.SNOMED, "449868002"),
        effectivePeriod={"start": "2014-01-01", "end": "2018-01-01"},
    )
    simulated.write_export(folder, [simulated.Person({}, [smoking], [])])
    assert extract_cohort(folder, THIN, Design(INDEX)).frame["smoking"].to_list() == ["current"]


def day_between(rng, first, last):
    return str(
        INDEX + timedelta(rng.choice([first, last, rng.randint(first, last), rng.randint(first, last)]))
    )


def some_record(rng, names, start, **more):
    kind = rng.choice(["condition", "condition", "drug", "measure"])
    if kind == "measure":
        name, value = rng.choice([("bmi", rng.randint(18, 40)), ("bmi", 900), ("mmse", rng.randint(23, 30))])
        return Record(kind, name, start, value=value, **more)
    return Record(
        kind, rng.choice([n for n in (DRUGS if kind == "drug" else CONDITIONS) if n in names]), start, **more
    )


def some_past(rng):
    """Records before the index date, some of which end after it."""
    names = [
        "diabetes",
        "depression",
        "depression",
        "aspirin",
        *rng.sample(["dementia", "delirium", *"abcdef"], 1),
    ]
    records = [Record("stay", "", "2014-12-20", "2015-01-09")]
    for _ in range(rng.randint(0, 5)):
        record = some_record(rng, names, day_between(rng, -1400, -1))
        if record.kind == "measure":
            records.append(record._replace(stay=rng.choice([None, 0, 9])))
        else:
            records.append(record._replace(end=rng.choice([None, record.start, "2016-01-01"])))
    return Person(tuple(records), born=day_between(rng, -32_000, -22_000))


def with_a_future(rng, person, form):
    """The same past, with everything from the index date on drawn afresh."""
    records = [
        each._replace(end=day_between(rng, 0, 2000)) if (each.end or "") >= str(INDEX) else each
        for each in person.records
    ]
    names = [*CONDITIONS, *DRUGS]
    while len(records) < 9:
        records.append(some_record(rng, names, day_between(rng, 0, 2000)))
    # A later stay, to which an earlier measurement may be linked.
    records.append(Record("stay", "", day_between(rng, 0, 30), "2015-03-01"))
    records.append(some_record(rng, set(names) - {"dementia", "donepezil", "unknown"}, None))
    if form != "omop":
        records.append(some_record(rng, names, day_between(rng, -900, -1), written=day_between(rng, 0, 2000)))
    died = rng.choice([None, day_between(rng, 0, 2000)])
    periods = ((YEARLY[0], day_between(rng, 0, 2000)),)
    return person._replace(
        records=tuple(records), died=died, periods=periods, visits=YEARLY[: rng.randint(5, 11)]
    )


@pytest.mark.parametrize("form", ["omop", "export", "bundles"])
def test_nothing_from_the_index_date_on_changes_an_input_or_who_enters(tmp_path, form):
    rng = random.Random(17)
    pasts = [some_past(rng) for _ in range(250)]
    futures = [[with_a_future(rng, person, form) for person in pasts] for _ in range(2)]
    first, *others = (extracted(tmp_path / str(n), form, each) for n, each in enumerate([pasts, *futures]))
    assert 50 < first.frame.height < 240
    for other in others:
        assert other.flow == first.flow
        assert set(other.frame["status"]) == {0, 1, 2}
        assert_frame_equal(other.frame.drop("years", "status"), first.frame.drop("years", "status"))


def test_the_same_people_give_the_same_cohort_as_omop_and_as_fhir(tmp_path):
    rng = random.Random(3)
    people = []
    for _ in range(200):
        person = some_past(rng)
        later = [has("dementia", day_between(rng, 0, 2000))] * rng.randint(0, 1)
        died = rng.choice([None, None, day_between(rng, 2000, 2100)])
        people.append(person._replace(records=(*person.records, *later), died=died))
    omop, export = (extracted(tmp_path / form, form, people) for form in ("omop", "export"))
    assert omop.flow == export.flow
    assert_frame_equal(omop.frame, export.frame)


def test_inputs_are_those_that_were_served_the_day_before(tmp_path):
    people = simulated.people(60)
    simulated.write_export(tmp_path, people.values())
    frame = extract_cohort(tmp_path, THIN, Design(fhir.AS_OF + timedelta(1))).frame
    assert frame.height == 60
    for row in frame.iter_rows(named=True):
        assert row.items() >= people[row["id"]].truth.items()
    [batch] = open_population(tmp_path, fhir.AS_OF).batches()
    served = fhir.inputs_in(batch, fhir.models()["thin"])
    assert frame.select(served.columns).rows() == served.rows()
    assert frame.schema["id"] == pl.String


@BOTH
def test_an_empty_cohort_names_the_criterion_that_emptied_it(tmp_path, form):
    with pytest.raises(DataError, match=r'"Observed for under 9000 days .*" left out 2 of the 2 people'):
        extracted(tmp_path / form, form, [Person(), Person()], observed_days=9000)


def test_what_cannot_give_a_cohort_says_why(tmp_path):
    with pytest.raises(DataError, match="records end before the index date"):
        extracted(tmp_path / "export", "export", [Person(visits=YEARLY[:5])])
    folder = write(tmp_path / "omop", "omop", [Person()])
    with pytest.raises(DataError, match="holds no charts"):
        extract_cohort(folder / "person.csv", THIN, Design(INDEX))
    (folder / "observation_period.csv").unlink()
    with pytest.raises(DataError, match="no observation_period table"):
        extract_cohort(folder, THIN, Design(INDEX))
    with pytest.raises(DataError, match="no time to follow"):
        Design(date.today())
