"""Splits OMOP rows at an index date, so that no later row can reach a person's inputs."""

from datetime import date

import polars as pl

from dementia_risk.records.dates import ONGOING
from dementia_risk.records.omop.tables import PLACEHOLDER_DAYS, Part

PERIODS = "observation_period"
NO_PERIODS = (
    "The OMOP data has no observation_period table, without which a healthy person cannot be told "
    "from one who left. Export it too."
)
_KEPT_WHOLE = ("person", "death", PERIODS)


def split_at(part: Part, index_date: date) -> tuple[Part, Part]:
    """The rows that are dated before the index date, and the rest, which include those with no date."""
    is_earlier = (pl.col("date") < index_date).fill_null(False)
    earlier, rest = dict(part), dict(part)
    for table, rows in part.items():
        if table not in _KEPT_WHOLE:
            earlier[table], rest[table] = rows.filter(is_earlier), rows.filter(~is_earlier)
    return earlier, rest


def observation_periods(part: Part) -> pl.DataFrame:
    """Each period that has a real start. One without an end is still going on."""
    is_real = ~pl.col("date").is_in(PLACEHOLDER_DAYS)
    return part[PERIODS].filter(is_real).with_columns(pl.col("end").fill_null(date.fromisoformat(ONGOING)))
