"""The ways in which an input is read from a table: from one column, or worked out from several."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
import polars as pl

from dementia_risk.clinical.body_mass import body_mass_index
from dementia_risk.clinical.column_names import usual
from dementia_risk.clinical.inputs import Input
from dementia_risk.model.cells import EITHER_WAY, encode_column, is_blank
from dementia_risk.model.graph import Floats
from dementia_risk.model.row_findings import Rows
from dementia_risk.model.table_dates import read_dates

_EITHER_WAY_HINT = (
    "The file does not show whether the mark in this number is for decimals or thousands: "
    "save it with commas between cells, decimal points and no thousands separators."
)
METRES_IN = {"height_cm": 0.01, "height_m": 1.0, "height_in": 0.0254}
KILOGRAMS_IN = {"weight_kg": 1.0, "weight_lb": 0.45359237}
_NO_PART_IN_READING = {
    **dict.fromkeys(("help", "default", "supported", "trained", "chart", "distribution", "modality")),
    **{"label": "", "optional": False, "unseen": (), "completed_years": False},
}

# Something to say, and the rows to say it of.
Remarks = list[tuple[str, Rows]]


class Read(NamedTuple):
    """One input for some rows."""

    values: Floats  # encoded; NaN where missing or invalid
    invalid: Remarks
    # Answers that are understood, but leave the question open.
    unclear: Remarks


@dataclass(frozen=True)
class Column:
    """One column, and the rule that its cells are read by."""

    header: str
    rule: Input  # with the coding that applies to this column
    certainty: Literal["given", "sure", "likely"] = "sure"
    why: str = ""
    # Why none of the column's values can be trusted.
    doubt: str | None = None

    @property
    def columns(self) -> tuple["Column", ...]:
        return (self,)

    def read(self, frame: pl.DataFrame) -> Read:
        """The column's values."""
        cells = frame[self.header]
        values, invalid = encode_column(cells, self.rule)
        if self.doubt:
            return Read(np.full(len(cells), np.nan), [(self.doubt, invalid | ~np.isnan(values))], [])
        known = usual(self.rule)
        unclear = [
            (why, np.isnan(values) & holds(cells, rf"^\s*({pattern})\s*$"))
            for pattern, why in (known.unclear if known else {}).items()
        ]
        if not invalid.any():
            return Read(values, [], unclear)
        hints = dict(known.hints) if known else {}
        if self.rule.is_numeric:
            hints[EITHER_WAY] = _EITHER_WAY_HINT
        faults = []
        for pattern, hint in hints.items():
            rows = invalid & holds(cells, pattern)
            faults.append((hint, rows))
            invalid = invalid & ~rows
        return Read(values, [*faults, ("", invalid)], unclear)


@dataclass(frozen=True)
class AnyOf:
    """A yes/no input in several columns, such as Stroke and TIA. One yes is enough."""

    columns: tuple[Column, ...]

    def read(self, frame: pl.DataFrame) -> Read:
        """A cell that cannot be read matters only where no other says yes."""
        parts = [column.read(frame) for column in self.columns]
        values = np.fmax.reduce([part.values for part in parts])
        return _without_invalid(
            values, [(why, rows & (values != 1)) for p in parts for why, rows in p.invalid]
        )


@dataclass(frozen=True)
class AgeAtVisit:
    """The age at baseline, which ADNI repeats on every row, plus the years since."""

    columns: tuple[Column, Column]

    def read(self, frame: pl.DataFrame) -> Read:
        """The age on the day of each row."""
        age, years = (column.read(frame) for column in self.columns)
        return _without_invalid(age.values + years.values, age.invalid + _named(self.columns[1], years))


@dataclass(frozen=True)
class BodyMass:
    """BMI, from a column of heights and one of weights."""

    rule: Input
    columns: tuple[Column, Column]

    def read(self, frame: pl.DataFrame) -> Read:
        """Kilograms over metres squared."""
        height, weight = self.columns
        heights, weights = height.read(frame), weight.read(frame)
        metres = heights.values * METRES_IN[height.rule.name]
        values = body_mass_index(weights.values * KILOGRAMS_IN[weight.rule.name], metres)
        impossible = ("Check the height and the weight.", self.rule.is_invalid(values))
        return _without_invalid(values, [*_named(height, heights), *_named(weight, weights), impossible])


@dataclass(frozen=True)
class AgeFromBirth:
    """Completed years on one day, or on each row's own day if a second column holds it."""

    rule: Input
    columns: tuple[Column, ...]
    # For each column. None where the table does not show it.
    day_first: tuple[bool | None, ...]
    as_of: date

    def read(self, frame: pl.DataFrame) -> Read:
        """A date that could be read two ways counts only where both give the same age."""
        one = self._ages(frame, day_first=True)
        other = self._ages(frame, day_first=False) if None in self.day_first else one
        values = np.fmax(one, other)
        is_given = np.logical_and.reduce([~is_blank(frame[column.header]) for column in self.columns])
        named = " and ".join(f'"{column.header}"' for column in self.columns)
        remedy = "Write dates as 1950-03-24."
        return _without_invalid(
            values,
            [
                (
                    f"The date in {named} could have the day or the month first. {remedy}",
                    abs(one - other) > 0,
                ),
                (f"The date in {named} cannot be read. {remedy}", is_given & np.isnan(values)),
                (f"Check the date in {named}.", self.rule.is_invalid(values)),
            ],
        )

    def _ages(self, frame: pl.DataFrame, *, day_first: bool) -> Floats:
        days = []
        for column, known in zip(self.columns, self.day_first, strict=True):
            dates = read_dates(frame[column.header], day_first if known is None else known, self.as_of)
            days.append(dates.dt.to_string("%Y%m%d").cast(pl.Float64).to_numpy())
        on = days[1] if len(days) > 1 else float(f"{self.as_of:%Y%m%d}")
        # Written as 19500324, two dates differ by 10,000 for each completed year.
        return (on - days[0]) // 10_000


Reading = Column | AnyOf | AgeAtVisit | BodyMass | AgeFromBirth


def shared(readings: Mapping[str, Mapping[str, Reading]]) -> dict[str, dict[str, Reading]]:
    """Each model's readings by input, in which those that read cells alike are one and the same object."""
    # A site's codes are a dict, so a reading cannot be a key. Its `repr` spells out all its fields.
    first: dict[str, Reading] = {}
    return {
        owner: {name: first.setdefault(repr(_for_any_model(each)), each) for name, each in own.items()}
        for owner, own in readings.items()
    }


def _for_any_model(reading: Reading) -> Reading:
    """The reading without what its model makes of a value once that has been read."""
    changes: dict[str, Any] = {}
    if not isinstance(reading, Column):
        changes["columns"] = tuple(map(_for_any_model, reading.columns))
    if isinstance(reading, Column | BodyMass | AgeFromBirth):
        changes["rule"] = msgspec.structs.replace(reading.rule, **_NO_PART_IN_READING)
    return replace(reading, **changes)


def holds(cells: pl.Series, pattern: str) -> Rows:
    """Which cells hold text that matches a regular expression, in any letter case."""
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return np.zeros(len(cells), bool)
    return cells.cast(pl.String).str.contains(f"(?i){pattern}").fill_null(False).to_numpy()


def _named(column: Column, read: Read) -> Remarks:
    """The faults of a column that an input is worked out from."""
    cause = f'It is worked out from "{column.header}", which must be {column.rule.allowed}.'
    return [(f"{cause} {hint}".strip(), rows) for hint, rows in read.invalid]


def _without_invalid(values: Floats, invalid: Remarks) -> Read:
    for _, rows in invalid:
        values = np.where(rows, np.nan, values)
    return Read(values, invalid, [])
