"""Every figure of one validation, with its 95% interval."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.manifest import CalibrationCurve, Estimate
from dementia_training.errors import CohortError
from dementia_training.evaluation import risks
from dementia_training.evaluation.bootstrap import Mask, Resampler
from dementia_training.evaluation.calibration import calibration_curve
from dementia_training.evaluation.continuous import continuous_figures
from dementia_training.evaluation.predictions import Predictions
from dementia_training.evaluation.ranking import binned_weights
from dementia_training.evaluation.risks import BandFigures, ThresholdFigures

MOST_SUBGROUPS = 30


@dataclass(frozen=True)
class SubgroupFigures:
    """A suppressed group has only its name. Sensitivity and specificity are at the lowest threshold."""

    grouping: str
    label: str
    people: int | None = None
    figures: dict[str, Estimate] = field(default_factory=dict)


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
        for subgroup in figures_by_group(resampler, grouping, min(thresholds, default=None))
    ]
    if predictions.kind == "continuous":
        metrics = continuous_figures(resampler, everyone)
        return Evaluation(people=people, rows=rows, metrics=metrics, subgroups=subgroups)
    by_score = binned_weights(resampler, predictions.weight, risks.BINS)
    return Evaluation(
        people=people,
        rows=rows,
        metrics=resampler.estimates(risks.overall_series(resampler, by_score)),
        subgroups=subgroups,
        events=predictions.count_outcomes(everyone)[0],
        observed_rate=resampler.share(predictions.observed == 1, everyone),
        calibration=calibration_curve(resampler, by_score),
        thresholds=[risks.threshold_figures(resampler, risk) for risk in thresholds],
        bands=[risks.band_figures(resampler, *ends) for ends in pairwise([0, *thresholds, 1]) if thresholds],
    )


def check_outcomes(predictions: Predictions) -> None:
    """Raise `CohortError` where too few outcomes are known for any figure."""
    known = predictions.weight > 0
    if predictions.kind == "risk":
        for count, what in zip(predictions.count_outcomes(known), ("had", "stayed free of"), strict=True):
            if not count:
                raise CohortError(
                    f"No events to compare: nobody among the people tested {what} the outcome, so no figure "
                    "can be computed. Check `event` and `horizon_years` under `outcome` in the recipe, "
                    "or use a cohort with more people or longer follow-up."
                )
    if predictions.count_people(known) < SMALLEST_GROUP:
        raise CohortError(
            f"Fewer than {SMALLEST_GROUP} of the people tested have a known outcome. Use a larger cohort."
        )


def figures_by_group(
    resampler: Resampler, grouping: str, threshold: float | None, *, without: Sequence[str] = ()
) -> list[SubgroupFigures]:
    """The figures of each group, with small ones suppressed. Those in `without` must have no weight."""
    predictions = resampler.predictions
    labels, group, sizes = np.unique(predictions.subgroups[grouping], return_inverse=True, return_counts=True)

    def is_large(rows: Mask) -> bool:
        if predictions.kind == "risk":
            return min(predictions.count_outcomes(rows)) >= SMALLEST_GROUP
        return predictions.count_people(rows & (predictions.weight > 0)) >= SMALLEST_GROUP

    def describe(label: str, rows: Mask) -> SubgroupFigures:
        figures = (
            risks.subgroup_figures(resampler, rows, threshold)
            if predictions.kind == "risk"
            else continuous_figures(resampler, rows)
        )
        return SubgroupFigures(grouping, label, predictions.count_people(rows), figures)

    wanted = [at for at in np.argsort(-sizes, kind="stable").tolist() if labels[at] not in without]
    largest = wanted[:MOST_SUBGROUPS]
    shown = [at for at in largest if is_large(group == at)]
    # What is hidden can be worked out from the total, so the hidden groups must be a large cell together.
    if 0 < len(shown) < len(wanted) and not is_large(~np.isin(group, shown)):
        shown.pop()
    subgroups = [
        describe(str(labels[at]), group == at) if at in shown else SubgroupFigures(grouping, str(labels[at]))
        for at in sorted(largest)
    ]
    if 0 < len(shown) < len(wanted):
        subgroups.append(describe("the rest together", np.isin(group, wanted) & ~np.isin(group, shown)))
    return subgroups
