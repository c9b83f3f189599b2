"""Sets a model's risks in context: the band, the rate observed in validation, and what to say of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.bands import BANDS, Band
from dementia_risk.clinical.findings import Finding, finding
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import CalibrationCurve, Manifest
from dementia_risk.model.row_findings import RowFindings, Rows

# The band of each level. The last is for a band that is withheld, or a model that has none.
LEVELS: tuple[Band | None, ...] = (*BANDS, None)
_LOW, _NO_BAND = LEVELS.index("low"), LEVELS.index(None)


class Interpretation(NamedTuple):
    """Each field has an entry for each risk."""

    # Positions in `LEVELS`.
    levels: NDArray[np.intp]
    # The rate observed at that risk and its bounds. Each is None if the model has none.
    evidence: Sequence[Floats | None]
    # Positions in the manifest's `age_rates`, if it has any.
    age_groups: NDArray[np.intp] | None
    warnings: RowFindings


def interpret(
    manifest: Manifest, risks: Floats, ages: Floats | None, no_comfort: Rows | None
) -> Interpretation:
    """`ages` is needed only where the manifest `goes_by_age`. `no_comfort` marks those who get no `low`."""
    warnings: list[tuple[Finding, Rows]] = []
    age_groups = None
    if manifest.age_rates:
        starts = [rate.from_age for rate in manifest.age_rates[1:]]
        age_groups = np.searchsorted(starts, ages, side="right")  # type: ignore[call-overload]
        for group in set(age_groups.tolist()):
            warnings.append((finding("all_ages_pooled", rate=manifest.age_rates[group]), age_groups == group))

    if bands := manifest.bands:
        levels = np.array(bands.starts).searchsorted(risks, side="right")
        if ages is not None and bands.low_withheld_from_age is not None:
            too_old = (levels == _LOW) & (ages >= bands.low_withheld_from_age)
            warnings.append((finding("low_withheld_for_age", age=bands.low_withheld_from_age), too_old))
            levels[too_old] = _NO_BAND
        if no_comfort is not None:
            withheld = (levels == _LOW) & no_comfort
            warnings.append((finding("low_withheld"), withheld))
            levels[withheld] = _NO_BAND
    else:
        levels = np.full(len(risks), _NO_BAND)

    evidence: Sequence[Floats | None] = [None, None, None]
    if curve := manifest.calibration:
        evidence = [_rates_at(curve, rates, risks) for rates in (curve.observed, curve.low, curve.high)]
        lowest, highest = curve.predicted[0], curve.predicted[-1]
        beyond = (risks < lowest) | (risks > highest)
        if not curve.stepped and beyond.any():
            warnings.append((finding("beyond_calibration", lowest=lowest, highest=highest), beyond))
    return Interpretation(levels, evidence, age_groups, RowFindings.from_masks(warnings, len(risks)))


def _rates_at(curve: CalibrationCurve, rates: Sequence[float] | None, risks: Floats) -> Floats | None:
    """Reads the curve, which is level beyond its first and last points."""
    if not rates:
        return None
    if curve.stepped:
        return np.take(rates, np.searchsorted(curve.predicted[1:], risks, side="right"))
    return np.interp(risks, curve.predicted, rates)
