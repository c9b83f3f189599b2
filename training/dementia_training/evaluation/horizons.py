"""Reads a finished model's risk at another horizon than its own, from its curve."""

import numpy as np

from dementia_risk.model.graph import Floats, Outputs
from dementia_risk.model.manifest import Manifest


def gives_horizon(manifest: Manifest, horizon_years: float | None) -> bool:
    """Whether the model has an answer at this horizon. None stands for the model's own."""
    if horizon_years is None or horizon_years == manifest.outcome.horizon_years:
        return True
    return horizon_years <= max(manifest.curve_years, default=0)


def is_other_horizon(manifest: Manifest, horizon_years: float | None) -> bool:
    """Whether this horizon is read from the model's curve, and is not its own."""
    return horizon_years not in (None, manifest.outcome.horizon_years) and gives_horizon(
        manifest, horizon_years
    )


def value_at(manifest: Manifest, outputs: Outputs, horizon_years: float | None) -> Floats:
    """Each row's risk at the horizon; or the model's own answer, if its curve does not give that horizon.

    Between two years of the curve, and before the first, the cumulative hazard rises in a straight line.
    """
    if not is_other_horizon(manifest, horizon_years):
        return outputs.value
    assert outputs.curve is not None and horizon_years
    years = np.array([0, *manifest.curve_years])
    free = np.column_stack([np.ones(len(outputs.curve)), (1 - outputs.curve).clip(min=0)])
    after = years.searchsorted(horizon_years)
    share = (horizon_years - years[after - 1]) / (years[after] - years[after - 1])
    return 1 - free[:, after - 1] ** (1 - share) * free[:, after] ** share


def in_years(years: float) -> str:
    """Such as "1 year" or "2.5 years"."""
    return "1 year" if years == 1 else f"{years:g} years"
