"""How follow-up ended, how long it lasted, and what each code of the outcome was taken for."""

from dataclasses import dataclass

import numpy as np

from dementia_training.cohort import Cohort
from dementia_training.evaluation.horizons import in_years
from dementia_training.report.disclosure import HIDDEN_NOTE, count_or_hidden, is_small, rows_to_hide
from dementia_training.report.page import Table


@dataclass(frozen=True, kw_only=True)
class FollowUpCounts:
    """People, by what had happened at the horizon. A count is None where it is hidden."""

    horizon_years: float
    events: int
    deaths: int | None
    censored: int
    event_free: int | None
    # Over all follow-up, past the horizon too, from each person's longest row.
    median_years: float
    person_years: int


@dataclass(frozen=True)
class StatusCode:
    """`people` is None where it is hidden."""

    code: str
    meaning: str
    people: int | None


def follow_up_of(cohort: Cohort) -> FollowUpCounts | None:
    """Each person counts once, under the first of event, death, event-free and censored that a row shows."""
    follow_up = cohort.follow_up
    if follow_up is None:
        return None
    reached = follow_up.years >= follow_up.horizon_years
    died = ~follow_up.censored & (follow_up.years <= follow_up.horizon_years)
    of_rows = np.select([cohort.outcome == 1, died, reached], [0, 1, 2], 3)
    of_people, years = np.full(cohort.person.max() + 1, 3), np.zeros(cohort.person.max() + 1)
    np.minimum.at(of_people, cohort.person, of_rows)
    np.maximum.at(years, cohort.person, follow_up.years)
    events, deaths, event_free, censored = np.bincount(of_people, minlength=4).tolist()
    # Events and censoring are totals that other figures rest on, so only these two can hide each other.
    is_hidden = is_small([deaths, event_free]).any()
    return FollowUpCounts(
        horizon_years=follow_up.horizon_years,
        events=events,
        deaths=None if is_hidden else deaths,
        censored=censored,
        event_free=None if is_hidden else event_free,
        median_years=round(float(np.median(years)), 1),
        person_years=round(float(years.sum())),
    )


def status_codes_of(cohort: Cohort) -> list[StatusCode]:
    """The cohort's codes. A small count is hidden with the largest, which no other table repeats."""
    people = np.array([count for _, _, count in cohort.status_codes], dtype=np.intp)
    hidden = rows_to_hide(people[:, None], np.argsort(-people))
    return [
        StatusCode(str(code), meaning, None if hide else int(count))
        for (code, meaning, count), hide in zip(cohort.status_codes, hidden, strict=True)
    ]


def follow_up_table(counts: FollowUpCounts) -> Table:
    """The counts, in words."""
    endings = {
        "Had the outcome": counts.events,
        "Died without it, or had another competing event": counts.deaths,
        "Censored: follow-up ended earlier, so the outcome is unknown": counts.censored,
        "Still alive, followed and free of it": counts.event_free,
    }
    rows = [[ending, count_or_hidden(people)] for ending, people in endings.items()]
    note = (
        f"Median follow-up was {counts.median_years:g} years, with {counts.person_years:,} person-years in "
        "all, counting time past the horizon. Each person counts once."
    )
    if counts.deaths is None:
        note += f" {HIDDEN_NOTE}"
    return Table(
        "Events, deaths and follow-up", [f"By {in_years(counts.horizon_years)}", "People"], rows, note
    )


def status_table(codes: list[StatusCode]) -> Table:
    """The codes, in words."""
    rows = [[each.code, each.meaning, count_or_hidden(each.people)] for each in codes]
    note = "Check these against the data's own dictionary. They count all follow-up, past any horizon too."
    if any(each.people is None for each in codes):
        note += f" {HIDDEN_NOTE}"
    return Table("What each status code was taken for", ["Code", "Taken for", "People"], rows, note)
