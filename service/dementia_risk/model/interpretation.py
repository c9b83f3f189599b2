"""Sets probabilities in context: the band, the calibration evidence and the rate at the patient's age.

Everything works on columns, so that one record and a table are read by the same code.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Manifest
from dementia_risk.model.result import Band

# Indexed by `Reading.band`; the last is a band that is withheld, or a model without bands.
BANDS: tuple[Band | None, ...] = ("low", "raised", "high", None)
NO_BAND = 3


class Reading(NamedTuple):
    """One row per patient. A column is None where the model has no such figure."""

    band: NDArray[np.intp]
    observed: Floats | None
    observed_low: Floats | None
    observed_high: Floats | None
    age_group: NDArray[np.intp] | None  # position in the manifest's `age_rates`
    warnings: list[tuple[str, NDArray[np.bool_]]]  # each text, and the rows that it concerns


class Interpreter:
    def __init__(self, manifest: Manifest) -> None:
        self._bands = bands = manifest.bands
        self._thresholds = np.array([bands.raised.risk, bands.high.risk] if bands else [])
        self._curve = curve = manifest.calibration
        self._predicted = np.array(curve.predicted if curve else [])
        self._evidence = [
            np.array(points) if points else None
            for points in ((curve.observed, curve.low, curve.high) if curve else (None, None, None))
        ]
        self._age_edges = np.array([rate.from_age for rate in manifest.age_rates[1:]])
        self._age_texts = [
            f"This risk is for all ages pooled. At ages {rate.ages} the rate seen was {rate.observed:.1%} "
            f"(95% interval {rate.low:.1%} to {rate.high:.1%})."
            for rate in manifest.age_rates
        ]

    def read(self, probability: Floats, age: Floats | None) -> Reading:
        warnings = []
        age_group = None
        if self._age_texts and age is not None:
            age_group = self._age_edges.searchsorted(age, side="right")
            warnings += [(text, age_group == group) for group, text in enumerate(self._age_texts)]

        if self._bands is None:
            band = np.full(len(probability), NO_BAND)
        else:
            band = self._thresholds.searchsorted(probability, side="right")
            from_age = self._bands.low_withheld_from_age
            if from_age is not None and age is not None:
                withheld = (band == 0) & (age >= from_age)
                band[withheld] = NO_BAND
                text = f"No low band is given from age {from_age:g}: this model understates risk at that age."
                warnings.append((text, withheld))

        if self._curve and not self._curve.stepped:
            lowest, highest = self._curve.predicted[0], self._curve.predicted[-1]
            text = (
                f"Too few people were given risks outside {lowest:.1%} to {highest:.1%} to check this one. "
                "The observed rate shown is for the nearest risk that was checked."
            )
            warnings.append((text, (probability < lowest) | (probability > highest)))

        observed, low, high = (self._look_up(probability, points) for points in self._evidence)
        return Reading(band, observed, low, high, age_group, warnings)

    def _look_up(self, probability: Floats, points: Floats | None) -> Floats | None:
        if points is None or self._curve is None:
            return None
        if self._curve.stepped:
            return points[self._predicted[1:].searchsorted(probability, side="right")]
        return np.interp(probability, self._predicted, points)
