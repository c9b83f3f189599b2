"""Dates as charts write them: ISO text that may stop at the year or the month, and that sorts as text."""

import calendar
import math
import os
import re
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

from dementia_risk.errors import DataError

AsOf = date | Literal["last"]

# Sorts after every date: the end of what is still going on.
ONGOING = "9999-12-31"

_DAY = re.compile(r"\d{4}(-\d\d){0,2}", re.ASCII)


def parse_as_of(text: str | None) -> AsOf:
    text = text or os.environ.get("DEMENTIA_RISK_AS_OF")
    if not text:
        return date.today()
    if text == "last":
        return "last"
    if len(text) != len(ONGOING) or not day_of(text):
        raise DataError("as_of must be a date such as 2026-03-31, or `last` for each patient's latest event.")
    return date.fromisoformat(text)


def day_of(moment: str | None) -> str | None:
    """The day, month or year that a date and time names, by the chart's own clock. None if it is no date."""
    return _checked(moment[:10]) if moment else None


@lru_cache(maxsize=65536)
def _checked(day: str) -> str | None:
    try:
        return day if _DAY.fullmatch(day) and date.fromisoformat(first_day(day)) else None
    except ValueError:
        return None


def first_day(day: str) -> str:
    return (day + "-01-01")[:10]


def last_day(day: str) -> str:
    if len(day) == len("2026-03"):
        return f"{day}-{calendar.monthrange(int(day[:4]), int(day[5:]))[1]}"
    return (day + "-12-31")[:10]


def years_before(day: str, years: int) -> str:
    """For comparing only: it may be a 29 February that never was."""
    return f"{max(int(day[:4]) - years, 0):04}{day[4:]}"


def completed_years(birth: str, day: str) -> int:
    """A birth date that stops at the year or month is taken at its middle."""
    birthday = birth[4:] + {4: "-07-01", 7: "-15"}.get(len(birth), "")
    return int(day[:4]) - int(birth[:4]) - (day[4:] < birthday)


def instant(moment: str) -> float:
    """Orders the readings of one day, across time zones."""
    try:
        time = datetime.fromisoformat(moment)
    except ValueError:
        return -math.inf
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
