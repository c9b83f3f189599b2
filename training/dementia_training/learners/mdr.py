"""`mdr`: multifactor dimensionality reduction (Ritchie et al., Am J Hum Genet 2001;69:138)."""

import itertools
import math
from typing import Annotated

import msgspec
import numpy as np

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.errors import RecipeError
from dementia_training.learners.bayes_networks import check_paired
from dementia_training.learners.interface import Learner, Scorer, Settings
from dementia_training.learners.levels import Counter, Factor, OnLevels, TableClassifier
from dementia_training.learners.settings import read_settings
from dementia_training.preprocessing.sample import Sample

MOST_COMBINATIONS = 500_000


class MultifactorReduction(TableClassifier):
    """Pools the cells of `order` inputs into high and low risk, and keeps the inputs that do that best.

    Best is by balanced accuracy (Velez et al., Genet Epidemiol 2007;31:306).
    """

    def __init__(self, order: int = 2) -> None:
        self.order = order

    def _factors(self, count: Counter) -> list[Factor]:
        self.columns_ = max(self._best_by_start(count))[1]
        counts = count(count.outcome, *self.columns_)
        is_high = _excess(counts, count) > 0
        without, with_event = (np.bincount(is_high.ravel(), own.ravel(), 2) + 0.5 for own in counts)
        return [Factor(self.columns_, np.log(with_event / without)[is_high.astype(int)])]

    def _best_by_start(self, count: Counter) -> list[tuple[float, tuple[int, ...]]]:
        """For each choice of all but the last input, every last input is tried in one product."""
        inputs, size = count.outcome, count.sizes.max()
        flags = (
            (count.columns[:-1, None] == np.arange(size)[:, None]).reshape(inputs * size, -1).astype(float)
        )
        outcome = count.columns[-1]
        # Summed over a cell, this is its share of the cases less its share of the controls.
        signed = count.weight * _excess(np.eye(2), count)[outcome]
        found = []
        for start in itertools.combinations(range(inputs - 1), min(self.order, inputs) - 1):
            cells = signed[None]
            for column in start:
                cells = (cells[:, None] * flags[column * size : (column + 1) * size]).reshape(-1, len(signed))
            first = start[-1] + 1 if start else 0
            excess = (flags[first * size :] @ cells.T).reshape(inputs - first, -1)
            accuracy = (1 + excess.clip(0).sum(axis=1)) / 2
            found.append((float(accuracy.max()), (*start, first + int(accuracy.argmax()))))
        return found


def _excess(by_outcome: Floats, count: Counter) -> Floats:
    controls, cases = count(count.outcome).clip(1e-300)
    return by_outcome[1] / cases - by_outcome[0] / controls


class MdrSettings(StrictStruct, frozen=True):
    order: Annotated[int, msgspec.Meta(ge=1, le=4)] = 2


def _fit(sample: Sample, settings: Settings) -> Scorer:
    order = read_settings(settings, MdrSettings).order
    check_paired("mdr", sample)
    if (combinations := math.comb(len(sample.inputs), order)) > MOST_COMBINATIONS:
        raise RecipeError(
            f"learners: mdr would try {combinations:,} combinations, and the limit is {MOST_COMBINATIONS:,}. "
            "Lower `order`, or keep fewer inputs with `select`."
        )
    return OnLevels.fit(MultifactorReduction(order), sample)


LEARNERS = [Learner(name="mdr", kind="risk", fit=_fit, complexity=35, search_space=({"order": 2},))]
