"""Reads when things happened to each person, from times, ages or dates, and works out what came first."""

from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_risk.model.table_dates import day_comes_first, read_dates
from dementia_risk.records.cohort.follow_up import DAYS_PER_YEAR
from dementia_training.cohort.columns import Columns, as_codes
from dementia_training.errors import CohortError
from dementia_training.recipe.spec import OutcomeSpec

Mask = NDArray[np.bool_]

# No cohort is older, so an earlier date stands for none, as 1900-01-01 often does.
EARLIEST_DATE = date(1920, 1, 1)
# Excel counts days from here. A count that reaches 1970 is 70 years, which is too long for follow-up.
EXCEL_DAY_ZERO = date(1899, 12, 30)
LOWEST_SERIAL = (date(1970, 1, 1) - EXCEL_DAY_ZERO).days
# Dementia could come and go unseen in a longer gap between the last contact and death.
LONG_UNSEEN_YEARS = 2


class Statuses(NamedTuple):
    """What each row's status says. A row with none of the three has no status."""

    event: Mask
    died: Mask
    censored: Mask

    @property
    def recorded(self) -> Mask:
        return self.event | self.died | self.censored


class Timeline(NamedTuple):
    """How each row's follow-up ended, and after how many years: NaN if unknown, negative before the start."""

    years: Floats
    statuses: Statuses
    notes: list[str]


class Clock:
    """Reads an outcome's columns of moments onto one scale: days for dates, or else `time_unit`."""

    def __init__(self, columns: Columns, spec: OutcomeSpec) -> None:
        self._columns, self._spec = columns, spec
        origin = spec.start or spec.visit
        self.has_dates = origin is not None and _holds_dates(self._text(origin))
        self.per_year = DAYS_PER_YEAR if self.has_dates else spec.per_year
        self._day_first = self.has_dates and self._day_comes_first()

    def read(self, name: str) -> Floats:
        """Each row's moment, or NaN. Raises `CohortError` at a cell that holds none."""
        columns, text = self._columns, self._text(name)
        self._refuse_serial_numbers(text)
        if not self.has_dates:
            if _holds_dates(text):
                raise CohortError(
                    f"Column {name} holds dates, so follow-up needs a date to count from. Under `outcome`, "
                    "name the columns of dates as `start` and `end`, in place of `time`."
                )
            return columns.numbers(
                name, (0, 1e9) if name == self._spec.time else None, self._spec.missing_codes
            )
        today = date.today()
        dates = read_dates(text, self._day_first, today)
        is_sound = dates.is_between(EARLIEST_DATE, today).fill_null(False)
        # A year alone would be read as 1 January, which could put a diagnosis before the start.
        is_sound &= ~text.str.contains(r"^\d{4}(\.0)?$").fill_null(False)
        columns.refuse_any(
            name,
            (text.is_not_null() & ~is_sound).to_numpy(),
            f"must hold whole dates from {EARLIEST_DATE.year} to today",
            "Correct it; or, if it stands for no date, list it under the outcome's `missing_codes`.",
        )
        return dates.cast(pl.Int32).cast(pl.Float64).to_numpy()

    def _refuse_serial_numbers(self, text: pl.Series) -> None:
        spec = self._spec
        counts_from_number = bool(spec.start or spec.visit) and not self.has_dates
        # The difference of two counts of days is right, whatever day they count from.
        if (counts_from_number and spec.time_unit == "days") or not _holds_serial_numbers(text):
            return
        message = (
            f"Column {text.name} seems to hold dates as Excel's serial numbers, in which 42005 is "
            "2015-01-01. Format the column as dates, and save the file again."
        )
        if counts_from_number:
            message += " If it holds ages in days instead, set `time_unit: days` under `outcome`."
        elif spec.time:
            message += " Then, under `outcome`, name the dates as `start` and `end`, in place of `time`."
        raise CohortError(message)

    def _text(self, name: str) -> pl.Series:
        labels = self._columns.labels(name)
        is_blank = (labels == "") | np.isin(labels, as_codes(self._spec.missing_codes))
        return pl.Series(name, labels).set(pl.Series(is_blank), None)

    def _day_comes_first(self) -> bool:
        """One order holds for all the columns, so a single 25/03/2015 settles them all."""
        if self._spec.date_order:
            return self._spec.date_order == "day-first"
        texts = [self._text(name) for name in self._spec.moments]
        orders = {day_comes_first(text) for text in texts} - {None}
        if len(orders) == 1:
            return bool(orders.pop())
        for text in texts:
            if not read_dates(text, True, date.today()).equals(read_dates(text, False, date.today())):
                raise CohortError(
                    f"Column {text.name} holds dates whose order is unclear, as 03/04/2015 could be March "
                    "or April. Under `outcome`, set `date_order` to day-first or month-first."
                )
        return True


def _holds_dates(text: pl.Series) -> bool:
    """Whether most cells are dates. Numbers are times or ages, unless written like 20150131."""
    given = text.drop_nulls().head(1_000)
    is_number = given.cast(pl.Float64, strict=False).is_not_null()
    is_date = given.str.contains(r"^(19|20)\d{6}$") | (~is_number & given.str.contains(r"\d"))
    return is_date.sum() > len(given) / 2


def _holds_serial_numbers(text: pl.Series) -> bool:
    """Whether most cells are the numbers that Excel shows for dates that have lost their format."""
    numbers = text.drop_nulls().head(1_000).cast(pl.Float64, strict=False)
    is_serial = numbers.is_between(LOWEST_SERIAL, (date.today() - EXCEL_DAY_ZERO).days)
    return is_serial.sum() > len(numbers) / 2


def read_timeline(columns: Columns, spec: OutcomeSpec, statuses: Statuses | None) -> Timeline:
    """From one row for each person. `statuses` is None where only `event_at` tells who had the event."""
    clock = Clock(columns, spec)
    start = clock.read(spec.start) if spec.start else np.zeros(len(columns.frame))
    last = spec.end or spec.time
    assert last
    end = clock.read(last)
    if statuses is None:
        assert spec.event_at
        event = _is_filled(columns, spec.event_at, clock, "`status` and `event`")
        statuses = Statuses(event, np.zeros_like(event), ~event)
    event_at = end
    if spec.event_at:
        event_at = _moments_of(columns, spec.event_at, clock, statuses.event)
    timeline = first_of(
        columns, spec, clock, statuses, (start, end, event_at), read_deaths(columns, spec, clock)
    )
    columns.refuse_any(
        last,
        (timeline.years < 0) & ~timeline.statuses.event,
        f"and any death must not come before {spec.start or 'the start'}",
        "Correct the dates, or leave such rows out with `where`.",
    )
    return timeline


def read_deaths(columns: Columns, spec: OutcomeSpec, clock: Clock) -> tuple[Mask, Floats]:
    """Who died by the `death` and `death_at` columns, and when. The moment is NaN where it is not given."""
    died, died_at = np.zeros(len(columns.frame), bool), np.full(len(columns.frame), np.nan)
    if spec.death:
        died = columns.encoded(spec.death, Input(name=spec.death, type="boolean", label=spec.death)) == 1
    elif spec.death_at:
        died = _is_filled(columns, spec.death_at, clock, "`death`")
    if spec.death_at:
        died_at = np.where(died, _moments_of(columns, spec.death_at, clock, died), np.nan)
    return died, died_at


def first_of(
    columns: Columns,
    spec: OutcomeSpec,
    clock: Clock,
    statuses: Statuses,
    moments: tuple[Floats, Floats, Floats],
    deaths: tuple[Mask, Floats],
) -> Timeline:
    """The event if there was one, or else death, or else the last contact.

    `moments` are those of the start, the last contact and the event. An undated death is at the last contact.
    """
    (start, end, event_at), (is_dead, died_at), event = moments, deaths, statuses.event
    if spec.death_at:
        columns.refuse_any(
            spec.death_at,
            event & (event_at > died_at),
            "must not come before the event",
            "Correct the dates.",
        )
    died = statuses.died | (is_dead & statuses.censored)
    left_at = np.where(died & ~np.isnan(died_at), died_at, end)
    years = (np.where(event, event_at, left_at) - start) / clock.per_year
    notes = []
    unseen = int((died & (died_at - end > LONG_UNSEEN_YEARS * clock.per_year)).sum())
    if unseen >= SMALLEST_GROUP:
        notes.append(
            f"{unseen:,} deaths came over {LONG_UNSEEN_YEARS} years after the last contact, and count as "
            "deaths without dementia. Any dementia in that time was missed, so risks may be too low."
        )
    return Timeline(years, Statuses(event, died, statuses.censored & ~died), notes)


def _is_filled(columns: Columns, name: str, clock: Clock, flag_keys: str) -> Mask:
    is_filled = ~np.isnan(clock.read(name))
    if is_filled.all():
        raise CohortError(
            f"Column {name} is filled for everyone, so it cannot tell to whom this happened. Under "
            f"`outcome`, name the column that does with {flag_keys}, or list the value that stands for "
            "never under `missing_codes`."
        )
    return is_filled


def _moments_of(columns: Columns, name: str, clock: Clock, happened: Mask) -> Floats:
    moments = clock.read(name)
    columns.refuse_any(
        name,
        happened & np.isnan(moments),
        "must say when, for everyone to whom it happened",
        "Fill it in: leaving those rows out would bias the risks.",
    )
    return moments
