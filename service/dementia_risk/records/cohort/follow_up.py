"""Who is under observation, who may enter, and how follow-up ends. Tables and sequences share these rules.

They work on columns, with a row for each chance to enter. Days count from 1970-01-01.
"""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_risk.model.sequence.events import day_number
from dementia_risk.model.sequence.visits import NEVER, UNDATED, Ints, person_days

Mask = NDArray[np.bool_]
# Why people are left out, and which rows that applies to.
Criterion = tuple[str, Mask]

DAYS_PER_YEAR = 365.25
CENSORED, DEMENTIA, DEATH = 0, 1, 2
# An observation period often ends at the last record, some days short of the death that ended it.
DEATH_AFTER_OBSERVATION_DAYS = 31
# The data ends when this share of people have had their last record, so that a stray date cannot move it.
_SHARE_ENDED = 0.99


class Periods(NamedTuple):
    """Spans of observation, in any order. An end in the future stands for "still observed"."""

    person: Ints
    start: Ints
    end: Ints

    def joined(self) -> "Periods":
        """In order of person and start, with those that overlap or follow without a day's break as one."""
        order = np.lexsort((self.start, self.person))
        order = order[self.start[order] <= self.end[order]]
        person, start, end = self.person[order], self.start[order], self.end[order]
        if len(person) == 0:
            return Periods(person, start, end)
        reached = np.maximum.accumulate(person_days(person, end))
        firsts = np.flatnonzero(np.append(True, person_days(person, start)[1:] > reached[:-1] + 1))
        return Periods(person[firsts], start[firsts], np.maximum.reduceat(end, firsts))

    def around(self, person: Ints, day: Ints) -> tuple[Ints, Ints]:
        """The first and last day of the unbroken observation that holds each day, or NEVER and UNDATED."""
        periods = self.joined()
        if len(periods.person) == 0:
            return np.full(len(person), NEVER), np.full(len(person), UNDATED)
        begun = person_days(periods.person, periods.start).searchsorted(person_days(person, day), "right") - 1
        holds = (begun >= 0) & (periods.person[begun] == person) & (periods.end[begun] >= day)
        return np.where(holds, periods.start[begun], NEVER), np.where(holds, periods.end[begun], UNDATED)


def end_of_data(last_days: Ints) -> int:
    """The day on which the data ends, from the last day on which each person is known to have been seen."""
    real = last_days[(last_days > UNDATED) & ~is_in_future(last_days)]
    return int(np.quantile(real, _SHARE_ENDED, method="higher")) if len(real) else UNDATED


def is_in_future(days: Ints) -> Mask:
    """Which days have not come yet, and so can only be placeholders."""
    return days > day_number(date.today())


def real_ends(ends: Ints, last_day: int) -> Ints:
    """The ends of observation, with the data's `last_day` in place of each that lies in the future."""
    return np.where(is_in_future(ends), last_day, ends)


class Courses(NamedTuple):
    """What happened around each index day. A day is NEVER if it has not come, and UNDATED if unknown."""

    index_day: Ints
    # The unbroken observation that holds the index day, as `Periods.around` gives it.
    observed_from: Ints
    observed_until: Ints
    diagnosed: Ints
    died: Ints

    def absences(self, observed_days: int, days_ahead: int = 0) -> Iterator[Criterion]:
        """Those who were not there to enter. They must still be there `days_ahead` after the index day."""
        present = self.index_day + days_ahead
        yield "Died before the index date, or on an unknown date", self.died < present
        yield "Not under observation at the index date", self.observed_until < present
        yield (
            f"Observed for under {observed_days} days before the index date",
            self.observed_from > self.index_day - observed_days,
        )

    def diagnosed_in_gap(self, gap_days: int) -> Iterator[Criterion]:
        """Those whose diagnosis was probably under way. It alone looks past the index day, on request."""
        if gap_days:
            yield (
                f"Had the outcome within the gap of {gap_days} days",
                self.diagnosed < self.index_day + gap_days,
            )

    def follow(self, death_after_days: int = DEATH_AFTER_OBSERVATION_DAYS) -> tuple[Floats, Ints]:
        """The years from the index day to the diagnosis, death or the end of observation, and which it was.

        A diagnosis outside observation counts for nothing: those without one were not being watched either.
        """
        until = self.observed_until
        has_died = self.died <= until + death_after_days
        # Someone whose death counts was followed until it, so a diagnosis in those last days counts too.
        has_dementia = self.diagnosed <= np.where(has_died, np.maximum(until, self.died), until)
        # A diagnosis that was entered after death was made in life.
        last_day = np.select(
            [has_dementia, has_died], [np.minimum(self.diagnosed, self.died), self.died], until
        )
        # The last day counts in full, so nobody has a follow-up of no length.
        years = (last_day + 1 - self.index_day) / DAYS_PER_YEAR
        return years, np.select([has_dementia, has_died], [DEMENTIA, DEATH], CENSORED)


def outside_ages(age: Floats, ages: tuple[int, int] | None) -> Iterator[Criterion]:
    """Those whose age on the day before the index date is unknown, or is not among the `ages`."""
    yield "No date of birth", np.isnan(age)
    if ages:
        yield f"Not aged {ages[0]} to {ages[1]}", (age < ages[0]) | (age > ages[1])
