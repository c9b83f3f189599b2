"""The choices that define a cohort."""

from dataclasses import dataclass
from datetime import date

from dementia_risk.errors import DataError

MOST_DAYS = 50_000


@dataclass(frozen=True)
class Design:
    """Inputs are read as of the day before `index_date`, and follow-up begins on it."""

    index_date: date
    # How long someone must have been observed before the index date.
    observed_days: int = 365
    # Those diagnosed within so many days of the index date are left out, as diagnoses already under way.
    gap_days: int = 0
    # The youngest and the oldest, in completed years.
    ages: tuple[int, int] | None = None
    # Whether to keep people with signs of impairment, who get advice in place of a leading risk.
    keep_signs: bool = False

    def __post_init__(self) -> None:
        if self.index_date >= date.today():
            raise DataError(
                f"The index date, {self.index_date}, leaves no time to follow anyone. "
                "Choose one that lies at least the model's horizon before the end of the data."
            )
        for name, days in (("observed_days", self.observed_days), ("gap_days", self.gap_days)):
            if not 0 <= days <= MOST_DAYS:
                raise DataError(f"{name} is {days}. Give a number of days from 0 to {MOST_DAYS:,}.")
        if self.ages and self.ages[0] > self.ages[1]:
            raise DataError(f"ages is {self.ages[0]} to {self.ages[1]}. Give the youngest first.")
