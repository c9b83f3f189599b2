"""Counts a site's own incidence of dementia by age and sex, as the table that a composed model reads."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.records.cohort.follow_up import DEMENTIA
from dementia_training.composition.tables import FIRST_AGE, SEXES
from dementia_training.errors import CohortError

BAND_STARTS = tuple(range(FIRST_AGE, 95, 5))


class Counted(NamedTuple):
    """New cases, and years at risk, from one birthday up to another."""

    start: int
    end: float
    cases: int
    person_years: float

    @property
    def label(self) -> str:
        return f"{self.start}+" if math.isinf(self.end) else f"{self.start}-{self.end - 1:g}"

    def joined(self, older: "Counted") -> "Counted":
        return Counted(
            self.start, older.end, self.cases + older.cases, self.person_years + older.person_years
        )


def count_incidence(cohort: pl.DataFrame, unobserved_years: float = 0) -> pl.DataFrame:
    """A row for each sex and age band, from a cohort with `age`, `sex`, `years` and `status`.

    Each person's follow-up is shared among the bands through which they age. The first
    `unobserved_years`, in which no case could be counted, are not time at risk.
    """
    rows = []
    for sex in SEXES:
        own = cohort.filter(pl.col("sex") == sex, pl.col("age").is_not_null())
        for band in _large_enough(_by_band(own, unobserved_years), sex):
            rate = 1000 * band.cases / band.person_years
            rows.append((sex, band.label, round(rate, 2), band.cases, round(band.person_years)))
    return pl.DataFrame(rows, ["sex", "age", "per_1000", "cases", "person_years"], orient="row")


def _by_band(cohort: pl.DataFrame, unobserved_years: float) -> list[Counted]:
    # Age is in completed years, so on average a person is half a year older.
    age = cohort["age"].to_numpy() + 0.5
    entered, left = age + unobserved_years, age + cohort["years"].to_numpy()
    is_case = cohort["status"].to_numpy() == DEMENTIA
    bands = []
    for start, end in zip(BAND_STARTS, (*BAND_STARTS[1:], math.inf), strict=True):
        years_in_band = (np.minimum(left, end) - np.maximum(entered, start)).clip(min=0)
        cases = (is_case & (left >= start) & (left < end)).sum()
        bands.append(Counted(start, end, int(cases), float(years_in_band.sum())))
    return bands


def _large_enough(bands: list[Counted], sex: str) -> list[Counted]:
    """A band of few cases would be imprecise, and could point at patients, so it joins its neighbour."""
    merged = [bands[0]]
    for band in bands[1:]:
        if merged[-1].cases < SMALLEST_GROUP:
            merged[-1] = merged[-1].joined(band)
        else:
            merged.append(band)
    if len(merged) > 1 and merged[-1].cases < SMALLEST_GROUP:
        oldest = merged.pop()
        merged[-1] = merged[-1].joined(oldest)
    if len(merged) < 2:
        raise CohortError(
            f"There are too few {sex} cases from age {FIRST_AGE}: the table needs two age bands with "
            f"{SMALLEST_GROUP} each. Choose an earlier --index-date, which gives longer follow-up."
        )
    return merged
