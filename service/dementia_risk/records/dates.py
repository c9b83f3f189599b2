"""Dates as charts write them: ISO text that may stop at the year or the month, and that sorts as text."""

import calendar
import math
import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

# Sorts after every date: the end of what is still going on.
ONGOING = "9999-12-31"

# What systems write for "no date": the zero days of .NET, SQL Server, MUMPS, and Access or Excel.
PLACEHOLDERS = ("0001-01-01", "1753-01-01", "1840-12-31", "1899-12-30", "1899-12-31", "1900-01-01")
LONGEST_SUPPLY_DAYS = 3650

_DAY = re.compile(r"\d{4}(-\d\d){0,2}", re.ASCII)


def is_placeholder(moment: str) -> bool:
    """Whether a date only stands for the lack of one."""
    return moment.startswith(("0001", "9999", *PLACEHOLDERS))


def first_real(*moments: str | None) -> str | None:
    """The first of some dates that is given and is no placeholder."""
    for moment in moments:
        if moment and not is_placeholder(moment):
            return moment
    return None


def day_of(moment: str | None) -> str | None:
    """The day, month or year that a date and time names, by the chart's own clock. None if it is no date."""
    return _checked(moment[:10]) if moment and not moment[10:11].isdigit() else None


def end_of(moment: str | None) -> str | None:
    """The same for the end of a period, where the year 9999 means that it has not ended."""
    return ONGOING if moment and moment.startswith("9999") else day_of(moment)


def days_after(day: str, days: float) -> str | None:
    """The day on which a supply runs out. None if the day or the supply is not known."""
    if not day or not days > 0 or day > "9900":
        return None
    return (date.fromisoformat(last_day(day)) + timedelta(min(days, LONGEST_SUPPLY_DAYS))).isoformat()


@lru_cache(maxsize=65536)
def _checked(day: str) -> str | None:
    if is_placeholder(day):
        return None
    try:
        return day if _DAY.fullmatch(day) and date.fromisoformat(first_day(day)) else None
    except ValueError:
        return None


def first_day(day: str) -> str:
    """The first day of a year or a month. A whole date is unchanged."""
    return (day + "-01-01")[:10]


def last_day(day: str) -> str:
    """The last day of a year or a month. A whole date is unchanged."""
    if len(day) == len("2026-03"):
        return f"{day}-{calendar.monthrange(int(day[:4]), int(day[5:]))[1]}"
    return (day + "-12-31")[:10]


@lru_cache(maxsize=4096)
def years_before(day: str, years: int) -> str:
    """The same date some years earlier. It is for comparing only, since it may be a false 29 February."""
    return f"{max(int(day[:4]) - years, 0):04}{day[4:]}"


def birthday(birth: str) -> str:
    """A whole date of birth. One that stops at the year or month is taken at its middle."""
    return birth + {len("1950"): "-07-01", len("1950-03"): "-15"}.get(len(birth), "")


def completed_years(birth: str, day: str) -> int:
    """The age on a day."""
    years = int(day[:4]) - int(birth[:4])
    return years - 1 if day[4:] < birthday(birth)[4:] else years


def instant(moment: str) -> float:
    """Seconds since 1970, to order the readings of one day across time zones. An unreadable time is first."""
    try:
        time = datetime.fromisoformat(moment)
    except ValueError:
        return -math.inf
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
