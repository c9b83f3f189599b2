"""Reads a column of dates, in which 03/04/1950 could be March or April."""

import re
from datetime import date
from typing import NamedTuple

import polars as pl

from dementia_risk.clinical.column_names import words_of

_TIME = r"[ t]+\d{1,2}:\d\d.*$"
_UNMISTAKABLE = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")
_SHORT_YEAR = r"^(\w+ \w+) (\d\d)$"


class DateOrder(NamedTuple):
    """Whether a column's dates have the day or the month first."""

    # None where the column does not show it.
    day_first: bool | None
    # Whether any of its cells reads differently in the two orders.
    matters: bool


def day_comes_first(cells: pl.Series) -> bool | None:
    """What the column's own dates or its header show. None if they show neither order, or both."""
    return order_of_dates(cells, date.today()).day_first


def order_of_dates(cells: pl.Series, latest: date) -> DateOrder:
    """What a column shows of the order of day and month. `latest` is as for `read_dates`."""
    distinct = cells.cast(pl.String).unique()
    day_first, month_first = read_dates(distinct, True, latest), read_dates(distinct, False, latest)
    header = words_of(cells.name)
    shows_day = (day_first.is_not_null() & month_first.is_null()).any() or "dd mm" in header
    shows_month = (month_first.is_not_null() & day_first.is_null()).any() or "mm dd" in header
    return DateOrder(None if shows_day == shows_month else shows_day, not day_first.equals(month_first))


def read_dates(cells: pl.Series, day_first: bool, latest: date) -> pl.Series:
    """Null for a cell that is no date. A year of two digits is the last such year up to `latest`."""
    text = cells.cast(pl.String).str.to_lowercase().str.strip_chars().str.replace(_TIME, "")
    # Some GP systems add the age, as in "27/06/1948 (78)".
    text = text.str.replace(r" ?\(\d+\D*\)$", "")
    # A year alone is its first day, as in a chart, so that nobody is taken to be younger than they are.
    text = text.str.replace(r"^(\d{4})(\.0)?$", "$1 01 01")
    text = text.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3").str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
    text = text.str.replace(r"^(\d\d?)([a-z]{3})(\d+)$", "$1 $2 $3").str.replace_all(r"[\s,./-]+", " ")
    is_this_century = text.str.extract(_SHORT_YEAR, 2).cast(pl.Int32, strict=False) <= latest.year % 100
    is_short = ~text.str.contains(r"\d{4}")
    in_full = text.str.replace(_SHORT_YEAR, "$1 20$2").zip_with(
        is_this_century.fill_null(False), text.str.replace(_SHORT_YEAR, "$1 19$2")
    )
    text = in_full.zip_with(is_short.fill_null(False), text)
    dates = pl.Series(dtype=pl.Date).clear(len(text))
    for form in (*_UNMISTAKABLE, "%d %m %Y" if day_first else "%m %d %Y"):
        if dates.null_count() > text.null_count():
            read = text.str.to_date(form, strict=False)
            dates = dates.fill_null(read.set((read.dt.year() < 1800).fill_null(False), None))
    return dates


def looks_like_date(text: str) -> bool:
    """Whether a lower-case cell is a date from 1920 on. Earlier ones are placeholders for no date."""
    month = r"(\d\d?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
    year = r"(19[2-9]\d|20\d\d)"
    forms = rf"{year}[/.-]\d\d?[/.-]\d\d?|\d\d?[ /.-]{month}[ /.-]({year}|\d\d)"
    return bool(re.fullmatch(forms, re.sub(_TIME, "", text)))


def holds_dates(cells: pl.Series) -> bool:
    """Whether a column is headed as dates, or has any."""
    if "date" in words_of(cells.name).split() or cells.dtype.is_temporal():
        return True
    return cells.dtype == pl.String and cells.str.contains(r"\d[ /.-]\w+[ /.-]\d\d").any()
