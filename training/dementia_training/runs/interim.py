"""An early check of a model that has no curve, and so gives no risk for the time that has passed."""

import dataclasses
from pathlib import Path

from dementia_risk.model.manifest import Manifest
from dementia_risk.model.model import Model
from dementia_training.cohort.charts import Charts
from dementia_training.evaluation import evaluate
from dementia_training.evaluation.horizons import in_years
from dementia_training.export.evidence import thresholds_of
from dementia_training.export.folder import staged
from dementia_training.recipe import Recipe
from dementia_training.report.comparison import Comparison, write_comparison
from dementia_training.report.wording import percent
from dementia_training.runs.compare import compare
from dementia_training.runs.steps import table_path
from dementia_training.runs.validate import apply_model, predictions_from

_BANDS = ("low", "raised", "high")


def needs_early_check(manifest: Manifest, horizon_years: float | None) -> bool:
    """Whether this is another horizon than the model's own, and it has no curve from which to read it."""
    own = manifest.outcome.horizon_years
    return bool(own and horizon_years and horizon_years != own and not manifest.curve_years)


def check_early(model: Model, recipe: Recipe, data: str | Charts, output: Path) -> tuple[Comparison, Path]:
    """Report how the model ranks people by the recipe's horizon, and what has happened so far in each band.

    Nothing is said of calibration: outcomes over one period cannot test a risk over another.
    """
    comparison, folder = compare([str(model.folder.resolve())], table_path(data), output, study=recipe)
    cautions = [*_so_far(model, recipe, data), *comparison.cautions]
    comparison = dataclasses.replace(comparison, cautions=cautions)
    with staged(folder) as scratch:
        write_comparison(comparison, scratch)
    return comparison, folder


def _so_far(model: Model, recipe: Recipe, data: str | Charts) -> list[str]:
    manifest = model.manifest
    assert manifest.outcome.horizon_years and recipe.outcome.horizon_years
    own, passed = in_years(manifest.outcome.horizon_years), in_years(recipe.outcome.horizon_years)
    cohort, outputs, recipe = apply_model(model, recipe, data)
    predictions = predictions_from(manifest, outputs, recipe, cohort, cohort.rows)
    evaluation = evaluate(predictions, thresholds=thresholds_of(manifest.bands), seed=recipe.validation.seed)
    notes = [
        f"{manifest.id} gives a risk within {own} and has no curve, so outcomes within {passed} cannot show "
        "whether its risks are too high or too low. Set the shares below against those of the same check "
        "from an earlier index date."
    ]
    for name, band in zip(_BANDS, evaluation.bands, strict=False):
        observed, outcome = band.observed, "too few were followed to say how many had the outcome"
        if observed and observed.low is not None and observed.high is not None:
            interval = f"{percent(observed.low)} to {percent(observed.high)}"
            outcome = f"{percent(observed.value)} ({interval}) had the outcome"
        notes.append(f"In the {name} band, {percent(band.share)} of people, {outcome} within {passed}.")
    return notes
