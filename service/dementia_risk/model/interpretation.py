"""Sets probabilities in context: the band, the calibration evidence and the rate at the patient's age.

The rules are worked out once, as tables by risk and age. One record and a column of them look up the same.
"""

import math
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import CalibrationCurve, Manifest
from dementia_risk.model.result import AgeGroup, Band, Evidence

BANDS: tuple[Band, ...] = ("low", "raised", "high")


class Meaning(NamedTuple):
    band: Band | None  # None where it is withheld, or the model has no bands
    age_group: AgeGroup | None
    warnings: list[str]


class Meanings:
    """What is said of a risk at an age. It changes only at a few risks and ages."""

    def __init__(self, manifest: Manifest) -> None:
        bands, curve = manifest.bands, manifest.calibration
        risks = [bands.raised.risk, bands.high.risk] if bands else []
        if curve:
            risks += [curve.predicted[0], math.nextafter(curve.predicted[-1], math.inf)]
        ages = [rate.from_age for rate in manifest.age_rates[1:]]
        if bands and bands.low_withheld_from_age is not None:
            ages.append(bands.low_withheld_from_age)
        self._risks, self._ages = sorted(risks), sorted(ages)
        self.listed = [
            _meaning(manifest, risk, age)
            for age in [-math.inf, *self._ages]
            for risk in [-math.inf, *self._risks]
        ]
        self._per_age = len(risks) + 1

    def of(self, risk: float, age: float) -> Meaning:
        return self.listed[bisect_right(self._ages, age) * self._per_age + bisect_right(self._risks, risk)]

    def positions(self, risks: Floats, ages: Floats | float) -> NDArray[np.intp]:
        """Each row's place in `listed`."""
        # For so few edges, this is several times quicker than a search.
        position = np.zeros(len(risks), np.uint16)
        for risk in self._risks:
            position += risks >= risk
        for age in self._ages:
            position += (ages >= age) * np.uint16(self._per_age)
        return position.astype(np.intp)


def _meaning(manifest: Manifest, risk: float, age: float) -> Meaning:
    band, age_group, warnings = None, None, []
    if rates := manifest.age_rates:
        rate = rates[sum(age >= later.from_age for later in rates[1:])]
        age_group = AgeGroup(ages=rate.ages, observed=rate.observed, low=rate.low, high=rate.high)
        warnings.append(
            f"This risk is for all ages pooled. At ages {rate.ages} the rate seen was {rate.observed:.1%} "
            f"(95% interval {rate.low:.1%} to {rate.high:.1%})."
        )
    if bands := manifest.bands:
        band = BANDS[(risk >= bands.raised.risk) + (risk >= bands.high.risk)]
        from_age = bands.low_withheld_from_age
        if band == "low" and from_age is not None and age >= from_age:
            band = None
            warnings.append(
                f"No low band is given from age {from_age:g}: this model understates risk at that age."
            )
    if (curve := manifest.calibration) and not curve.stepped:
        lowest, highest = curve.predicted[0], curve.predicted[-1]
        if not lowest <= risk <= highest:
            warnings.append(
                f"Too few people were given risks outside {lowest:.1%} to {highest:.1%} to check this one. "
                "The observed rate shown is for the nearest risk that was checked."
            )
    return Meaning(band, age_group, warnings)


class EvidenceCurve:
    """The calibration curve as straight pieces, level beyond its first and last points."""

    def __init__(self, curve: CalibrationCurve) -> None:
        self._risks = risks = curve.predicted
        self._has_low, self._has_high = bool(curve.low), bool(curve.high)
        columns = [(risks[0], *risks)]
        for rates in (curve.observed, curve.low or curve.observed, curve.high or curve.observed):
            slopes = [
                0.0 if curve.stepped or start == end else (last - first) / (end - start)
                for (start, first), (end, last) in pairwise(zip(risks, rates, strict=True))
            ]
            columns += [(rates[0], *rates), (0.0, *slopes, 0.0)]
        # A piece is the risk where it starts, then each figure's value there and its slope.
        self._pieces = list(zip(*columns, strict=True))
        self._columns = np.array(columns)

    def at(self, risk: float) -> Evidence:
        return self._along(self._pieces[bisect_right(self._risks, risk)], risk)

    def at_each(self, risks: Floats) -> list[Floats | None]:
        """The observed rate and its bounds, as columns."""
        pieces = self._columns.take(self._columns[0, 1:].searchsorted(risks, side="right"), axis=1)
        return list(self._along(pieces, risks).values())  # type: ignore[arg-type]

    def _along(self, piece: tuple[float, ...], risk: float) -> Evidence:
        start, observed, observed_slope, low, low_slope, high, high_slope = piece
        past = risk - start
        return {
            "observed": observed_slope * past + observed,
            "low": low_slope * past + low if self._has_low else None,
            "high": high_slope * past + high if self._has_high else None,
        }
