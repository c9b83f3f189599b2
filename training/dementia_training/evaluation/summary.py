"""Every figure of one validation, with its 95% interval."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from dementia_risk.model.manifest import CalibrationCurve, Estimate
from dementia_training.errors import CohortError
from dementia_training.evaluation import risks
from dementia_training.evaluation.calibration import calibration_curve
from dementia_training.evaluation.continuous import continuous_figures
from dementia_training.evaluation.predictions import SMALLEST_CELL, Predictions
from dementia_training.evaluation.resampling import Resampler
from dementia_training.evaluation.risks import BandFigures, ThresholdFigures
from dementia_training.evaluation.tally import binned_tally


@dataclass(frozen=True, kw_only=True)
class SubgroupFigures:
    """`figures` is empty for a small cell. Sensitivity and specificity are at the lowest threshold."""

    grouping: str
    label: str
    people: int | None
    figures: dict[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    people: int
    rows: int
    # A figure that these predictions do not define, such as the slope of a constant, is left out.
    metrics: dict[str, Estimate]
    subgroups: list[SubgroupFigures]
    # The rest is for risks. `events` counts the people who were seen to have the outcome.
    events: int | None = None
    observed_rate: Estimate | None = None
    calibration: CalibrationCurve | None = None
    thresholds: list[ThresholdFigures] = field(default_factory=list)
    bands: list[BandFigures] = field(default_factory=list)


def evaluate(predictions: Predictions, *, thresholds: Sequence[float] = (), seed: int = 1) -> Evaluation:
    """`thresholds` are the risks at which bands start, lowest first."""
    check_outcomes(predictions)
    resampler = Resampler(predictions, seed)
    everyone = np.ones(len(predictions.observed), dtype=bool)
    people, rows = predictions.count_people(everyone), len(everyone)
    subgroups = [
        subgroup
        for grouping in predictions.subgroups
        for subgroup in _subgroups(resampler, grouping, min(thresholds, default=None))
    ]
    if predictions.kind == "continuous":
        metrics = continuous_figures(resampler, everyone)
        return Evaluation(people=people, rows=rows, metrics=metrics, subgroups=subgroups)
    tally = binned_tally(resampler, predictions.weight, risks.BINS)
    return Evaluation(
        people=people,
        rows=rows,
        metrics=resampler.estimates(risks.overall_series(resampler, tally)),
        subgroups=subgroups,
        events=predictions.count_outcomes(everyone)[0],
        observed_rate=resampler.share(predictions.observed == 1, everyone),
        calibration=calibration_curve(resampler, tally),
        thresholds=[risks.threshold_figures(resampler, risk) for risk in thresholds],
        bands=[risks.band_figures(resampler, *ends) for ends in pairwise([0, *thresholds, 1]) if thresholds],
    )


def check_outcomes(predictions: Predictions) -> None:
    known = predictions.weight > 0
    if predictions.kind == "risk":
        for count, what in zip(predictions.count_outcomes(known), ("had", "stayed free of"), strict=True):
            if not count:
                raise CohortError(
                    f"No events to compare: nobody among the people tested {what} the outcome, so no figure "
                    "can be computed. Check `event` and `horizon_years` under `outcome` in the recipe, "
                    "or use a cohort with more people or longer follow-up."
                )
    if predictions.count_people(known) < SMALLEST_CELL:
        raise CohortError(
            f"Fewer than {SMALLEST_CELL} of the people tested have a known outcome. Use a larger cohort."
        )


def _subgroups(resampler: Resampler, grouping: str, threshold: float | None) -> list[SubgroupFigures]:
    predictions = resampler.predictions
    labels = predictions.subgroups[grouping]
    subgroups = []
    for label in np.unique(labels).tolist():
        rows = labels == label
        people, figures = predictions.count_people(rows), {}
        if predictions.kind == "continuous":
            if predictions.count_people(rows & (predictions.weight > 0)) >= SMALLEST_CELL:
                figures = continuous_figures(resampler, rows)
        elif min(predictions.count_outcomes(rows)) >= SMALLEST_CELL:
            figures = risks.subgroup_figures(resampler, rows, threshold)
        shown = people if people >= SMALLEST_CELL else None
        subgroups.append(SubgroupFigures(grouping=grouping, label=label, people=shown, figures=figures))
    return subgroups
