"""Reads from timelines when each person was observed, was diagnosed and died."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from dementia_risk.model.sequence.events import day_number
from dementia_risk.model.sequence.visits import NEVER, UNDATED, Ints
from dementia_risk.records.cohort.follow_up import Courses, Periods
from dementia_risk.records.dates import birthday, day_of, first_day
from dementia_risk.records.timeline import Event, Hindsight, Timeline

# FHIR does not say when someone left. They are taken to have left after so long without a record.
LAPSE_DAYS = 730


def courses_of(timelines: Sequence[Timeline], index_date: date) -> Courses:
    """The course of each timeline, which must have been split at the index date."""
    day = index_date.isoformat()
    spans = [
        (person, _number(start), _number(end))
        for person, timeline in enumerate(timelines)
        for start, end in _periods(hindsight_of(timeline), day)
    ]
    periods = Periods(*np.array(spans, np.int64).reshape(-1, len(Periods._fields)).T)
    index = np.full(len(timelines), day_number(index_date))
    return Courses(
        index,
        *periods.around(np.arange(len(timelines)), index),
        diagnosed=first_later_days(timelines, "dementia", day),
        died=np.array([_died(timeline, day) for timeline in timelines]),
    )


def hindsight_of(timeline: Timeline) -> Hindsight:
    """What was set aside of a timeline. One that could not be read has nothing."""
    return timeline.hindsight or Hindsight()


def first_later_days(timelines: Sequence[Timeline], code_set: str, index_date: str) -> Ints:
    """Each person's first day with a code, among the records that were set aside at the index date."""
    days = [
        min((_day_known(event, index_date) for event in hindsight_of(each).of(code_set)), default=NEVER)
        for each in timelines
    ]
    return np.array(days)


def began_before(timeline: Timeline, index_date: str) -> bool:
    """Whether a later record of dementia dates its onset before the index date."""
    return any((event.start or index_date) < index_date for event in hindsight_of(timeline).of("dementia"))


def last_seen(timeline: Timeline) -> int:
    """The last day on which a record or the real end of a period shows that someone was observed."""
    hindsight, today = hindsight_of(timeline), date.today().isoformat()
    days = [*hindsight.contacts, *(end for _, end in hindsight.periods or ())]
    last = max((day for day in days if day <= today), default=None)
    return _number(last) if last else UNDATED


def _periods(hindsight: Hindsight, index_date: str) -> list[tuple[str, str]]:
    """The source's own periods, or else one from the first record to the first long silence.

    Whether it is over on a given day depends only on earlier records, so no outcome can lengthen it.
    """
    if hindsight.periods is not None:
        return hindsight.periods
    today = date.today().isoformat()
    days = sorted(birthday(day) for day in hindsight.contacts if day <= today)
    earlier = [day for day in days if day < index_date]
    if not earlier:
        return []
    lapse = timedelta(LAPSE_DAYS)
    end = date.fromisoformat(earlier[-1]) + lapse
    for day in map(date.fromisoformat, days[len(earlier) :]):
        if day > end:
            break
        end = day + lapse
    return [(earlier[0], end.isoformat())]


def _day_known(event: Event, index_date: str) -> int:
    """An event's own day, or the day that it was written if it claims an earlier one. Else it is UNDATED."""
    for day in (event.start, day_of(event.moment)):
        if day and first_day(day) >= index_date:
            return _number(day)
    return UNDATED


def _died(timeline: Timeline, index_date: str) -> int:
    death = timeline.death
    if death is None:
        # As in `Timeline.finish`, a discharge as "expired" stands in for a date of death.
        days = [event.end or event.start or "" for event in hindsight_of(timeline).of("died")]
        death = max(days, default=None)
    if death is None:
        return NEVER
    return _number(death) if death and first_day(death) >= index_date else UNDATED


def _number(day: str) -> int:
    """A date that stops at the year or the month is taken at its middle, as a birthday is."""
    return day_number(date.fromisoformat(birthday(day)))
