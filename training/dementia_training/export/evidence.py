"""The parts of a manifest that come from validation."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from dementia_risk.clinical.bands import Bands, Threshold
from dementia_risk.model.manifest import Outcome, Validation
from dementia_training.evaluation import Evaluation, Predictions
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import histogram

RISK_BINS = 10


def default_bands(outcome: Outcome) -> Bands | None:
    """Bands for a recipe that states none; None for a continuous outcome."""
    if outcome.kind != "risk":
        return None
    if outcome.horizon_years is None:
        raised, high, basis = 0.1, 0.3, "A default of {:.0%}"
    else:
        raised, high = (round(1 - (1 - risk) ** (outcome.horizon_years / 5), 3) for risk in (0.05, 0.10))
        basis = "A default of {:.1%}, from the five-year thresholds of 5% and 10% at a steady rate"
    reason = basis + "; set the recipe's `bands` from what the site will do for those flagged."
    return Bands(
        raised=Threshold(risk=raised, reason=reason.format(raised)),
        high=Threshold(risk=high, reason=reason.format(high)),
    )


def thresholds_of(bands: Bands | None) -> list[float]:
    """The risks at which the raised and high bands start."""
    return [bands.raised.risk, bands.high.risk] if bands else []


def evidence(
    predictions: Predictions, evaluation: Evaluation, bands: Bands | None, summary: str
) -> dict[str, Any]:
    """Keyword arguments for a manifest. `evaluation` must be at the thresholds of `bands`."""
    found: dict[str, Any] = {
        "validation": Validation(
            level="internal",
            summary=summary,
            people=evaluation.people,
            events=evaluation.events,
            metrics=evaluation.metrics,
        )
    }
    if evaluation.observed_rate:
        weight = np.tile(predictions.population_weight, len(predictions.predicted))
        found["population_risk"] = evaluation.observed_rate.value
        found["risk_distribution"] = histogram(predictions.predicted.ravel(), weight, bins=RISK_BINS)
        found["calibration"] = evaluation.calibration
    if bands:
        raised, high = evaluation.thresholds
        found["bands"] = replace(
            bands, raised=raised.for_manifest(bands.raised.reason), high=high.for_manifest(bands.high.reason)
        )
    return found


def with_bands(recipe: Recipe) -> Recipe:
    """The recipe, with the default bands unless it has its own."""
    return replace(recipe, bands=recipe.bands or default_bands(recipe.outcome.for_manifest()))
