"""Risk bands, and figures that never contradict them."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec

from dementia_risk.strict_struct import StrictStruct

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]
Band = Literal["low", "raised", "high"]
BANDS: tuple[Band, ...] = ("low", "raised", "high")
# A withheld band is not a low one, so it ranks above it.
BAND_RANK: dict[Band | None, int] = {"low": 0, None: 1, "raised": 2, "high": 3}

_MOST_DECIMALS = 2


class Threshold(StrictStruct, frozen=True, kw_only=True):
    """Where a band starts, and what happened in validation to people at or above it."""

    risk: Probability
    reason: str
    share_flagged: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    positive_predictive_value: float | None = None
    negative_predictive_value: float | None = None


class Bands(StrictStruct, frozen=True, kw_only=True):
    raised: Threshold
    high: Threshold
    low_withheld_from_age: float | None = None

    def __post_init__(self) -> None:
        if self.raised.risk > self.high.risk:
            raise ValueError("the `raised` band must start at or below the `high` band")

    @property
    def starts(self) -> tuple[float, float]:
        """The risks at which `raised` and `high` begin."""
        return self.raised.risk, self.high.risk


def in_100(risk: float, band_starts: Sequence[float] = ()) -> str:
    """A risk as "7 in 100", with a decimal where a whole number would fall in another band, or be 0.

    A risk of 4.96% is low, and so must not read "5 in 100" where `raised` starts at 5%.
    """
    if risk < 0.0005 and all(start >= 0.001 for start in band_starts):
        return "under 0.1 in 100"
    if risk >= 0.995 and all(start <= 0.99 for start in band_starts):
        return "over 99 in 100"
    for decimals in range(0 if risk >= 0.0095 else 1, _MOST_DECIMALS + 1):
        shown = round(100 * risk, decimals)
        crossed = [start for start in band_starts if (shown >= as_percent(start)) != (risk >= start)]
        if not crossed:
            return f"{shown:g} in 100"
    side = "over" if risk >= crossed[0] else "under"
    return f"just {side} {as_percent(crossed[0]):g} in 100"


def as_percent(risk: float) -> float:
    """A risk as a percentage, without the noise by which 100 * 0.07 is a little over 7."""
    return round(100 * risk, 10)
