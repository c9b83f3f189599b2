"""Models set against chance and each other, as in the Alzheimer's DREAM challenge (Allen et al. 2016)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation import risks
from dementia_training.evaluation.bootstrap import DRAWS, Mask, Resampler
from dementia_training.evaluation.continuous import continuous_series, ranks
from dementia_training.evaluation.predictions import Predictions
from dementia_training.evaluation.ranking import binned_weights
from dementia_training.evaluation.summary import check_outcomes

# A model must beat chance on both, and is ranked on both. Gains are in the first.
DECIDING_FIGURES = {"risk": ("auc", "balanced_accuracy"), "continuous": ("pearson", "spearman")}
# Risks are also ranked on this. Of two models that order people alike, the better calibrated has it lower.
CALIBRATION_FIGURE = "brier"
# From this rank correlation, two models order people alike, as a recalibrated model and its original do.
SAME_ORDER = 0.9999
# The challenge's own settings.
PERMUTATIONS = 10_000
TIED_BELOW_ODDS = 3
SIGNIFICANCE = 0.05
# A large cohort gets fewer permutations, down to this many.
FEWEST_PERMUTATIONS = 2000
MOST_SHUFFLED_VALUES = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Standing:
    name: str
    figures: dict[str, Estimate]
    # One-sided, against chance, for each deciding figure.
    p_values: dict[str, float]
    # The larger of those (the intersection-union test), after Holm's correction for the number of models.
    adjusted_p_value: float
    better_than_chance: bool
    # The median over draws of the mean rank on the deciding figures, and for a risk on calibration.
    rank: Estimate
    # The odds that the leader outranks this model, at most the number of draws; None for the leader.
    posterior_odds: float | None
    tied_with_leader: bool
    gain: Estimate | None


class Resampled:
    """One model's figures in each draw. With one seed, models tested on the same rows share their draws."""

    def __init__(self, predictions: Predictions, seed: int) -> None:
        self._resampler = resampler = Resampler(predictions, seed)
        self.deciding = DECIDING_FIGURES[predictions.kind]
        if predictions.kind == "risk":
            self._series = risks.overall_series(
                resampler, binned_weights(resampler, predictions.weight, risks.BINS)
            )
            flagged, case = _above_average(predictions), predictions.observed == 1
            found, false_alarms = (
                resampler.mean(flagged, predictions.weight * rows) for rows in (case, ~case)
            )
            self._series["balanced_accuracy"] = (found + 1 - false_alarms) / 2
        else:
            self._series = continuous_series(resampler, predictions.weight > 0)
        self.figures = resampler.estimates(self._series)

    def draws(self, figure: str) -> Floats:
        return self._series[figure][-DRAWS:] if figure in self._series else np.full(DRAWS, np.nan)

    def gain_over(self, other: "Resampled") -> Estimate | None:
        """This model's main figure less the other's, paired in each draw."""
        figure = self.deciding[0]
        if figure not in self.figures or figure not in other.figures:
            return None
        gain = np.full(self._resampler.repeats, self.figures[figure].value - other.figures[figure].value)
        return self._resampler.estimate(np.concatenate([gain, self.draws(figure) - other.draws(figure)]))


def compare(
    models: Mapping[str, Predictions],
    *,
    baseline: str | None = None,
    seed: int = 1,
    on_calibration: bool = True,
) -> list[Standing]:
    """Best first. All predictions are for the same rows; `baseline` names one of them.

    With `on_calibration`, risks are also ranked on the Brier score, which breaks ties too.
    """
    names = list(models)
    check_outcomes(models[names[0]])
    resampled = {name: Resampled(predictions, seed) for name, predictions in models.items()}
    deciding = resampled[names[0]].deciding
    draws = np.array([[resampled[name].draws(figure) for name in names] for figure in deciding])
    if on_calibration and models[names[0]].kind == "risk":
        errors = np.array([resampled[name].draws(CALIBRATION_FIGURE) for name in names])
        # Balanced accuracy moves with a model's level by chance, which must not outweigh its calibration.
        draws = np.concatenate([draws[:, _first_in_same_order(list(models.values()))], -errors[None]])
    by_figure = scipy.stats.rankdata(-np.nan_to_num(draws.round(12), nan=-1), axis=1)
    rank = by_figure.mean(axis=0)
    # The Brier rank, where there is one, breaks ties. Its weight is too small to do more.
    place = rank + 1e-6 * by_figure[len(deciding) :].sum(axis=0)
    order = np.lexsort((place.mean(axis=1), np.median(place, axis=1)))
    wins = (place[order[0]] < place).sum(axis=1) + (place[order[0]] == place).sum(axis=1) / 2
    odds = wins / np.maximum(DRAWS - wins, 1)
    p_values = permutation_p_values(list(models.values()), seed)
    adjusted = holm(p_values.max(axis=1))
    return [
        Standing(
            name=names[at],
            figures=resampled[names[at]].figures,
            p_values=dict(zip(deciding, p_values[at].tolist(), strict=True)),
            adjusted_p_value=float(adjusted[at]),
            better_than_chance=bool(adjusted[at] < SIGNIFICANCE),
            rank=Estimate(*np.quantile(rank[at], [0.5, 0.025, 0.975], method="nearest").tolist()),
            posterior_odds=None if at == order[0] else float(odds[at]),
            tied_with_leader=bool(odds[at] < TIED_BELOW_ODDS),
            gain=resampled[names[at]].gain_over(resampled[baseline])
            if baseline not in (None, names[at])
            else None,
        )
        for at in order
    ]


def _first_in_same_order(models: list[Predictions]) -> list[int]:
    """For each model, the position of the first that orders people as it does, which may be itself."""
    ranked = scipy.stats.rankdata([each.predicted.mean(axis=0) for each in models], axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        is_alike = np.atleast_2d(np.corrcoef(ranked)) > SAME_ORDER
    return (is_alike | np.eye(len(models), dtype=bool)).argmax(axis=1).tolist()


def holm(p_values: Floats) -> Floats:
    """As strict as Bonferroni's correction about false claims, and never less powerful."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def permutation_p_values(models: list[Predictions], seed: int) -> Floats:
    """[models, deciding figures]. A person's rows are not exchangeable, so one is drawn for each person."""
    first, random = models[0], np.random.default_rng(seed)
    shuffled = random.permutation(np.flatnonzero(first.weight > 0))
    rows = shuffled[np.unique(first.person[shuffled], return_index=True)[1]]
    weight, observed = first.weight[rows], first.observed[rows]

    # Each figure rises with a sum of outcome terms times prediction terms: [figures, rows, ...].
    outcome = np.array([observed, observed if first.kind == "risk" else ranks(observed, weight)])
    outcome = weight * (outcome - np.average(outcome, axis=1, weights=weight)[:, None])
    prediction = np.stack([_prediction_terms(model, rows, weight) for model in models], axis=-1)

    seen = outcome[:, None] @ prediction
    rounding = 1e-9 * (np.abs(outcome[:, None]) @ np.abs(prediction))
    at_once = int(np.clip(2_000_000 // len(rows), 1, 500))
    batches = int(np.clip(MOST_SHUFFLED_VALUES // len(rows), FEWEST_PERMUTATIONS, PERMUTATIONS)) // at_once
    as_good = np.zeros((2, len(models)))
    for _ in range(batches):
        orders = random.permuted(np.tile(np.arange(len(rows)), (at_once, 1)), axis=1)
        as_good += (outcome.take(orders, axis=1) @ prediction >= seen - rounding).sum(axis=1)
    return ((as_good + 1) / (batches * at_once + 1)).T


def _prediction_terms(model: Predictions, rows: np.ndarray, weight: Floats) -> Floats:
    predicted = model.predicted[:, rows]
    ranked = np.mean([ranks(values, weight) for values in predicted], axis=0)
    if model.kind == "risk":
        return np.array([ranked, _above_average(model)[:, rows].mean(axis=0)])
    return np.array([predicted.mean(axis=0) - predicted.mean(), ranked])


def _above_average(predictions: Predictions) -> Mask:
    """Each model flags above its own mean risk, so that none is ranked on its intercept."""
    mean = np.average(predictions.predicted, axis=1, weights=predictions.population_weight)
    return predictions.predicted > mean[:, None]
