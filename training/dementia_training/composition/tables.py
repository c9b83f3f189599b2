"""Reads the CSV files that a composed model is built from, and refuses gaps and impossible values."""

import csv
import math
import re
from collections.abc import Iterable
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.errors import RecipeError

SEXES = ("female", "male")
# The ages that have rates of their own. Anyone older has those of the last.
FIRST_AGE, LAST_AGE = 65, 99
AGES = np.arange(FIRST_AGE, LAST_AGE + 1)
# Every published series passes this in old age. One that does not was written per person, or per cent.
LEAST_PEAK_PER_1000 = 15.0
# Incidence about doubles every five years. A step beyond these factors is a slip, or a band of too few cases.
STEP_BETWEEN_BANDS = (1 / 3, 8)
# No country comes near this. A table that passes it holds the chances of surviving.
MOST_DYING_AT_FIRST_AGE = 0.2
# An open band, such as 90+, is read as if it were this wide.
OPEN_BAND_YEARS = 5
_BAND = re.compile(r"(\d{1,3})(?:\s*[-\N{EN DASH}]\s*(\d{1,3})|\s*(\+))?")


class Band(NamedTuple):
    """Completed ages from `first` to `last`, which is infinite for an open band."""

    first: int
    last: float
    per_1000: float

    @property
    def middle(self) -> float:
        if math.isinf(self.last):
            return self.first + OPEN_BAND_YEARS / 2
        return (self.first + self.last + 1) / 2


def read_incidence(path: str) -> list[list[Band]]:
    """For each of `SEXES`, its bands from the youngest. The columns are `sex`, `age` and `per_1000`."""
    bands: dict[str, list[Band]] = {sex: [] for sex in SEXES}
    for where, row in _rows(path, ("sex", "age", "per_1000")):
        sex = row["sex"].lower()
        if sex not in bands:
            raise RecipeError(f"{where}: sex is {row['sex']!r}. Write female or male.")
        first, last = _age_band(row["age"], where)
        rate = _number(row["per_1000"])
        if not 0 < rate < 1000:
            raise RecipeError(
                f"{where}: per_1000 for {sex} {row['age']} is {row['per_1000']!r}, which is impossible. "
                "Give new cases per 1,000 people a year, above 0 and below 1,000."
            )
        if last >= FIRST_AGE and first <= LAST_AGE:
            bands[sex].append(Band(first, last, rate))
    for sex, own in bands.items():
        covered = [age for band in own for age in AGES.tolist() if band.first <= age <= band.last]
        _check_each_age_once(covered, AGES.tolist(), f"{path}: the {sex} incidence")
        if len(own) < 2:
            raise RecipeError(f"{path}: the {sex} incidence has one age band. Give at least two.")
        if max(band.per_1000 for band in own) < LEAST_PEAK_PER_1000:
            raise RecipeError(
                f"{path}: the {sex} incidence is under {LEAST_PEAK_PER_1000:g} per 1,000 at every age, which "
                "is impossible. If the rates are per person, multiply them by 1,000, and if per cent by 10."
            )
        for younger, older in pairwise(sorted(own)):
            if not STEP_BETWEEN_BANDS[0] <= older.per_1000 / younger.per_1000 <= STEP_BETWEEN_BANDS[1]:
                raise RecipeError(
                    f"{path}: the {sex} incidence goes from {younger.per_1000:g} at age {younger.first} to "
                    f"{older.per_1000:g} at age {older.first}. Check the decimal points, or widen bands."
                )
    return [sorted(bands[sex]) for sex in SEXES]


def read_life_table(path: str) -> Floats:
    """The yearly probability of death as [ages, sexes], from the table's first age to `LAST_AGE`."""
    by_age = _by_age(path, "the life table", LAST_AGE)
    for age, (where, row) in by_age.items():
        for sex in SEXES:
            if not 0 < _number(row[sex]) < 1:
                raise RecipeError(
                    f"{where}: {sex} at age {age} is {row[sex]!r}, which is impossible. "
                    "Give the probability of dying within the year, above 0 and below 1."
                )
    for sex in SEXES:
        if float(by_age[FIRST_AGE][1][sex]) > MOST_DYING_AT_FIRST_AGE:
            raise RecipeError(
                f"{path}: {sex} at age {FIRST_AGE} is over {MOST_DYING_AT_FIRST_AGE:g}, which is impossible. "
                "Give the probability of dying within the year, not of surviving it."
            )
    return np.array([[float(row[sex]) for sex in SEXES] for _, row in by_age.values()])


def read_entry_ages(path: str) -> Floats:
    """Counts of people as [ages, sexes], from `FIRST_AGE` to the table's last age."""
    by_age = _by_age(path, "the count of entry ages", None)
    for age, (where, row) in by_age.items():
        for sex in SEXES:
            if not FIRST_AGE <= age <= LAST_AGE or not row[sex].isdecimal():
                raise RecipeError(
                    f"{where}: {sex} at age {age} is {row[sex]!r}. Give a count of people, "
                    f"for ages from {FIRST_AGE} to at most {LAST_AGE}."
                )
    return np.array([[float(row[sex]) for sex in SEXES] for _, row in by_age.values()])


def _by_age(path: str, what: str, last_age: int | None) -> dict[int, tuple[str, dict[str, str]]]:
    """The rows of a table of `age`, `female` and `male`, in order of age. Any past `last_age` are ignored."""
    rows = []
    for where, row in _rows(path, ("age", *SEXES)):
        first, last = _age_band(row["age"], where)
        if last_age is not None and first > last_age:
            continue
        if first != last:
            raise RecipeError(f"{where}: age is {row['age']!r}. Give one row for each year of age.")
        rows.append((first, (where, row)))
    ages = [age for age, _ in rows]
    needed = range(min([FIRST_AGE, *ages]), (last_age or max([FIRST_AGE, *ages])) + 1)
    _check_each_age_once(ages, needed, f"{path}: {what}")
    return dict(sorted(rows))


def _rows(path: str, columns: tuple[str, ...]) -> list[tuple[str, dict[str, str]]]:
    """Each row's place, for messages, and its cells."""
    try:
        with Path(path).open(newline="", encoding="utf-8-sig") as file:
            reader = csv.DictReader(file, restval="")
            reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
            rows = [(f"{path}, line {reader.line_num}", row) for row in reader]
    except (OSError, UnicodeError, csv.Error) as error:
        raise RecipeError(f"composed: cannot read {path} ({error}). Name a CSV file in UTF-8.") from error
    for name in columns:
        if reader.fieldnames.count(name) != 1:
            raise RecipeError(f"{path} needs one column {name}. Its header must have {','.join(columns)}.")
    for where, row in rows:
        if None in row:
            raise RecipeError(f"{where} has more cells than the header. Write decimals with a point.")
    cells = [(where, {name: row[name].strip() for name in columns}) for where, row in rows]
    return [(where, row) for where, row in cells if any(row.values())]


def _age_band(text: str, where: str) -> tuple[int, float]:
    match = _BAND.fullmatch(text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise RecipeError(f"{where}: age is {text!r}. Write completed years, such as 70, 70-74 or 90+.")
    return int(match[1]), math.inf if match[3] else int(match[2] or match[1])


def _number(text: str) -> float:
    """NaN, which is in no range, for what is not a number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _check_each_age_once(given: list[int], needed: Iterable[int], what: str) -> None:
    if gaps := sorted(set(needed) - set(given)):
        raise RecipeError(f"{what} has a gap at age {_as_ranges(gaps)}. Add the missing rows.")
    if repeated := sorted({age for age in given if given.count(age) > 1}):
        raise RecipeError(f"{what} covers age {_as_ranges(repeated)} more than once. Keep one row for each.")


def _as_ranges(ages: list[int]) -> str:
    """Such as "70 to 74, 81"."""
    runs = [[age for _, age in run] for _, run in groupby(enumerate(ages), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
