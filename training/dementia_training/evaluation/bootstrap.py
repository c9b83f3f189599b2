"""The bootstrap behind every interval.

Each figure is a function of weighted totals, so one sparse product gives it for every draw at once. A
*series* is an array whose first axis holds a figure in each repeat of the validation, and then in each draw.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import Estimate
from dementia_training.evaluation.predictions import Predictions

DRAWS = 1000
# Beyond this many people, random groups of them are drawn whole. The variance is the same (Wolter 2007,
# Introduction to Variance Estimation, ch. 2), and time and memory stop growing with the cohort.
MOST_UNITS = 2000
Z_95 = 1.959964

Mask = NDArray[np.bool_]


class Resampler:
    """Draws people with replacement. Each draw reads one repeat, so more repeats never narrow an interval."""

    def __init__(self, predictions: Predictions, seed: int) -> None:
        self.predictions = predictions
        self.repeats = len(predictions.predicted)
        self._is_case = predictions.observed == 1
        random = np.random.default_rng(seed)

        _, person = np.unique(predictions.person, return_inverse=True)
        stratum = np.zeros(person.max() + 1, dtype=bool)
        if predictions.case_control:
            stratum[person[self._is_case]] = True
        unit = np.empty(len(stratum), dtype=np.intp)
        counts: list[NDArray[np.intp]] = []
        for value in np.unique(stratum):
            people = random.permutation(np.flatnonzero(stratum == value))
            units = min(len(people), MOST_UNITS)
            unit[people] = sum(map(len, counts)) + np.arange(len(people)) % units
            drawn = random.integers(units, size=(units, DRAWS)) * DRAWS + np.arange(DRAWS)
            counts.append(np.bincount(drawn.ravel(), minlength=units * DRAWS).reshape(units, DRAWS))
        self._unit = unit[person]
        self._counts = [
            np.ascontiguousarray(part, dtype=float)
            for part in np.array_split(np.vstack(counts), self.repeats, axis=1)
        ]

        # Cases and controls are each scaled back to their stated share of the population.
        self._rescaled = []
        if predictions.case_control:
            for rows in (self._is_case, ~self._is_case):
                total = self._sum(predictions.weight * rows, 0, 1)
                self._rescaled.append((rows, ratio(total[0], total)))

    def totals(self, values: NDArray, cell: ArrayLike, cells: int) -> Floats:
        """The series of sums of `values` in each cell. Both are by row, or by repeat and row."""
        if not self._rescaled:
            return self._sum(values, cell, cells)
        cases, controls = (scale * self._sum(values * rows, cell, cells) for rows, scale in self._rescaled)
        return cases + controls

    def mean(self, values: NDArray, weight: Floats) -> Floats:
        """The series of weighted means of `values`."""
        return ratio(self.totals(values * weight, 0, 1), self.totals(weight, 0, 1))[:, 0]

    def recentre(self, approximate: Floats, exact: ArrayLike) -> Floats:
        """A series computed from binned values, moved onto the exact figure of each repeat."""
        shift = np.asarray(exact) - approximate[: self.repeats]
        draws = np.repeat(shift, [part.shape[1] for part in self._counts])
        return np.concatenate([np.asarray(exact), approximate[self.repeats :] + draws])

    def estimate(self, series: Floats) -> Estimate | None:
        """The mean over repeats with its percentile interval; None where the figure is undefined."""
        repeats, draws = self._defined(series)
        if not len(repeats) or not len(draws):
            return None
        value = float(repeats.mean())
        low, high = np.quantile(draws, [0.025, 0.975]).tolist()
        return Estimate(value, min(low, value), max(high, value))

    def estimates(self, figures: Mapping[str, Floats]) -> dict[str, Estimate]:
        return _defined_only({name: self.estimate(series) for name, series in figures.items()})

    def shares(self, figures: Mapping[str, tuple[Mask, Mask]]) -> dict[str, Estimate]:
        return _defined_only({name: self.share(*masks) for name, masks in figures.items()})

    def share(self, hit: Mask, among: Mask) -> Estimate | None:
        """A proportion, with Wilson's interval at the sample size that the draws imply.

        Percentiles would claim certainty where nobody, or everybody, was a hit (Korn and Graubard 1998).
        """
        weight = self.predictions.weight * among
        repeats, draws = self._defined(self.mean(hit, weight))
        if not len(repeats) or not len(draws):
            return None
        value = float(repeats.mean().clip(0, 1))
        if draws.std() > 1e-12 and 0 < value < 1:
            size = value * (1 - value) / draws.var()
        elif 1e-12 < value < 1 - 1e-12:
            return Estimate(value, value, value)  # a stated prevalence
        else:
            by_person = [np.bincount(self.predictions.person, row) for row in np.atleast_2d(weight)]
            size = np.mean([row.sum() ** 2 / (row @ row) for row in by_person if row.any()])  # Kish
        pull = Z_95**2 / size
        centre, half = value + pull / 2, np.sqrt(pull * value * (1 - value) + pull**2 / 4)
        low, high = np.clip([(centre - half) / (1 + pull), (centre + half) / (1 + pull)], 0, 1).tolist()
        return Estimate(value, min(low, value), max(high, value))

    def _defined(self, series: Floats) -> tuple[Floats, Floats]:
        repeats, draws = series[: self.repeats], series[self.repeats :]
        return repeats[np.isfinite(repeats)], draws[np.isfinite(draws)]

    def _sum(self, values: NDArray, cell: ArrayLike, cells: int) -> Floats:
        shape = self.predictions.predicted.shape
        in_repeats, in_draws = [], []
        for value, where, counts in zip(
            np.broadcast_to(values, shape), np.broadcast_to(cell, shape), self._counts, strict=True
        ):
            if cells == 1:
                by_unit = np.bincount(self._unit, value, minlength=len(counts))[None, :]
            else:
                rows = np.flatnonzero(value)
                by_unit = sparse.csr_array(
                    (value[rows], (where[rows], self._unit[rows])), shape=(cells, len(counts))
                )
            in_repeats.append(by_unit.sum(axis=1))
            in_draws.append((by_unit @ counts).T)
        return np.vstack([*in_repeats, *in_draws])


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """NaN or infinite where the bottom is zero, which `Resampler.estimate` takes as undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(top, bottom)


def _defined_only(figures: Mapping[str, Estimate | None]) -> dict[str, Estimate]:
    return {name: figure for name, figure in figures.items() if figure is not None}
