"""Points for the report's curves. Repeats are averaged at each threshold."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import confusion_matrix_at_thresholds

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation.bootstrap import Resampler
from dementia_training.evaluation.continuous import ranks
from dementia_training.evaluation.predictions import Predictions

POINTS = 80


class Curves:
    def __init__(self, predictions: Predictions) -> None:
        known = predictions.weight > 0
        observed, weight = (
            np.tile(column[known], len(predictions.predicted))
            for column in (predictions.observed, predictions.weight)
        )
        _, false_alarms, _, found, risks = confusion_matrix_at_thresholds(
            observed, predictions.predicted[:, known].ravel(), sample_weight=weight / weight.sum()
        )
        self._risks = risks[::-1]
        # Shares of the population, from flagging nobody to flagging everybody.
        self._cases, self._others = np.append(0, found), np.append(0, false_alarms)
        self.prevalence = float(self._cases[-1])
        travelled = self._cases / self.prevalence + self._others / self._others[-1]
        self._shown = np.unique(travelled.searchsorted(np.linspace(0, 2, POINTS)))

    def roc(self) -> tuple[Floats, Floats]:
        return self._others[self._shown] / self._others[-1], self._cases[self._shown] / self.prevalence

    def precision_recall(self) -> tuple[Floats, Floats]:
        cases, others = self._cases[self._shown[1:]], self._others[self._shown[1:]]
        return cases / self.prevalence, cases / (cases + others)

    def net_benefit(self, thresholds: Floats) -> Floats:
        """Cases found per person, less false alarms at each threshold's odds (Vickers and Elkin 2006)."""
        flagged = len(self._risks) - self._risks.searchsorted(thresholds)
        return self._cases[flagged] - self._others[flagged] * thresholds / (1 - thresholds)

    def net_benefit_of_flagging_all(self, thresholds: Floats) -> Floats:
        return self.prevalence - (1 - self.prevalence) * thresholds / (1 - thresholds)


def grouped_means(predictions: Predictions, seed: int) -> list[tuple[float, Estimate]]:
    """For up to ten groups of a continuous estimate: its mean, and the mean that was observed."""
    resampler, known = Resampler(predictions, seed), predictions.weight > 0
    count = int(np.clip(predictions.count_people(known) // (2 * SMALLEST_GROUP), 1, 10))
    group = np.array([ranks(values, predictions.weight) * count for values in predictions.predicted]).astype(
        int
    )
    means = []
    for inside in (known & (group == number) for number in range(count)):
        if min(map(predictions.count_people, inside)) >= SMALLEST_GROUP:
            estimated, observed = (
                resampler.estimate(resampler.mean(values, predictions.weight * inside))
                for values in (predictions.predicted, predictions.observed)
            )
            if estimated and observed:
                means.append((estimated.value, observed))
    return means


class LearningPoint(NamedTuple):
    """The held-out AUC (for a continuous outcome, Pearson's correlation) after training on so many people."""

    people: int
    value: float
