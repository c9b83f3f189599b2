"""Censoring weights from a Cox model of who is lost to follow-up.

The old and the impaired drop out sooner. One Kaplan-Meier curve for everyone then gives too little weight to
those of them who stayed well, and overstates their risk (Gerds and Schumacher, Biom J 2006;48:1029).
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.clinical.inputs import Input
from dementia_risk.model.graph import Floats
from dementia_training.cohort.cox import CoxLikelihood
from dementia_training.cohort.weights import LARGEST_CENSORING_WEIGHT, censoring_weights
from dementia_training.errors import some_of

AGE = "age"
# The model has one term for this many rows lost before the horizon, up to `MOST_TERMS`.
LOST_PER_TERM = 10
MOST_TERMS = 30
# Age may bend at its quartiles.
AGE_BENDS = (0.25, 0.5, 0.75)
# A value further from the mean counts as this far, so that an outlier cannot earn a huge weight.
FURTHEST_STANDARD_DEVIATIONS = 5
# The report warns where more than this share of rows had almost no chance of being followed to the horizon.
LARGEST_UNFOLLOWED_SHARE = 0.02


class Covariates(NamedTuple):
    """What drop-out may depend on, as numbers. Several columns may bear the name of one input."""

    names: list[str]
    # [columns, rows], with NaN for missing.
    values: Floats

    @classmethod
    def of(cls, age: Floats | None, inputs: Iterable[tuple[Input, Floats]], rows: int) -> "Covariates":
        """From age and other encoded inputs. Each category, and being missing, gets a column of its own."""
        columns: list[tuple[str, NDArray]] = [] if age is None else [(AGE, age)]
        for rule, values in inputs:
            lacking = np.isnan(values)
            if lacking.all():
                continue
            if len(rule.values) > 2:
                columns += [(rule.name, values == level) for level in range(len(rule.values))]
            elif values is not age:
                columns.append((rule.name, values))
            if lacking.any():
                columns.append((rule.name, lacking))
        matrix = np.array([values for _, values in columns], float).reshape(len(columns), rows)
        return cls([name for name, _ in columns], matrix)

    def subset(self, rows: NDArray[np.intp]) -> "Covariates":
        return Covariates(self.names, self.values.take(rows, axis=1))

    def joined(self, other: "Covariates") -> "Covariates":
        """These columns, and those of the inputs that only `other` has, for the same rows."""
        known = set(self.names)
        added = [at for at, name in enumerate(other.names) if name not in known]
        names = [*self.names, *(other.names[at] for at in added)]
        return Covariates(names, np.vstack([self.values, other.values[added]]))


class DropOut(NamedTuple):
    """The censoring weight of each row, and what the report says of how it was found."""

    weights: Floats
    lost: int
    # The inputs in the Cox model. Without any, the weights are Kaplan-Meier's.
    depends_on: tuple[str, ...] = ()
    limit: float = math.inf
    unfollowed_share: float = 0.0

    @property
    def method(self) -> str:
        if not self.lost:
            return "Nobody was lost before the horizon, so no censoring weights were needed."
        lost = f"Rows lost before the horizon: {self.lost:,}. The rest are weighted by their chance of being"
        if not self.depends_on:
            return (
                f"{lost} followed, from one Kaplan-Meier curve, since too few were lost to model it or no "
                "input went with it. This assumes that drop-out is unrelated to risk."
            )
        cut = int((self.weights >= self.limit).sum())
        return (
            f"{lost} followed, from a Cox model of drop-out on {some_of(list(self.depends_on))}. The largest "
            f"weight is {self.weights.max():.1f}; {cut or 'none'} had to be cut to the limit of "
            f"{self.limit:.0f}. This assumes that, given those inputs, drop-out is unrelated to risk."
        )

    @property
    def cautions(self) -> list[str]:
        if self.unfollowed_share <= LARGEST_UNFOLLOWED_SHARE:
            return []
        return [
            f"Going by {some_of(list(self.depends_on))}, {self.unfollowed_share:.0%} of rows had under a 1 "
            f"in {LARGEST_CENSORING_WEIGHT} chance of being followed to the horizon. Weights cannot make up "
            "for that, so the rates seen in such people are unsure, and may be too high. Shorten "
            "`horizon_years`, or leave them out with `where`."
        ]


def fit_drop_out(
    years: Floats, censored: NDArray[np.bool_], horizon_years: float, weight: Floats, covariates: Covariates
) -> DropOut:
    """One over each row's own chance of still being followed when its outcome became known.

    It is 0 for someone lost before the horizon. Drop-out after the horizon plays no part. `weight` is the
    survey weight, which the result does not include.
    """
    is_lost = censored & (years < horizon_years)
    lost = int(is_lost.sum())
    room = min(MOST_TERMS, lost // LOST_PER_TERM)
    if room and covariates.names:
        likelihood = CoxLikelihood(np.minimum(years, horizon_years), is_lost, weight / weight.mean())
        names, terms = _chosen_terms(likelihood, covariates, room)
        if names:
            own, at_horizon = likelihood.cumulative_hazards(likelihood.fit(terms))
            # The bound of Gruber et al., Am J Epidemiol 2022;191:1640, which loosens as the cohort grows.
            limit = max(LARGEST_CENSORING_WEIGHT, math.sqrt(len(years)) * math.log(len(years)) / 5)
            weights = np.where(own < math.log(limit), np.exp(np.minimum(own, math.log(limit))), limit)
            unfollowed = np.average(at_horizon > math.log(LARGEST_CENSORING_WEIGHT), weights=weight)
            return DropOut(weights * ~is_lost, lost, tuple(dict.fromkeys(names)), limit, float(unfollowed))
    return DropOut(censoring_weights(years, censored, horizon_years, weight), lost)


def _chosen_terms(likelihood: CoxLikelihood, covariates: Covariates, room: int) -> tuple[list[str], Floats]:
    """The names and standardised values of up to `room` terms for the Cox model.

    Age comes first, where it varies. The candidates for the rest are every column, and bends in age. Those
    are taken that go with drop-out more closely than chance would, once age is allowed for.
    """
    names, candidates = list(covariates.names), _standardised(covariates.values)
    chosen = []
    if AGE in names and candidates[names.index(AGE)].any():
        chosen = [names.index(AGE)]
        bends = _bends(candidates[names.index(AGE)])
        candidates = np.vstack([candidates, bends])
        names += [AGE] * len(bends)

    residuals = likelihood.residuals(likelihood.fit(candidates[chosen]))
    strength = _score_test(candidates, residuals, candidates[chosen])
    # About the largest that chance gives among so many, so that thousands of inputs add no noise.
    by_chance = math.sqrt(2 * math.log(len(names) + 1))
    strongest = np.argsort(-strength, kind="stable")[: room - len(chosen)]
    chosen += [at for at in strongest.tolist() if strength[at] > by_chance]
    return [names[at] for at in chosen], candidates[chosen]


def _bends(age: Floats) -> Floats:
    """For each of `AGE_BENDS`, how far each age is above it, standardised."""
    return _standardised(np.maximum(age - np.quantile(age, AGE_BENDS)[:, None], 0))


def _score_test(columns: Floats, residuals: Floats, fitted: Floats) -> Floats:
    """The size of each standardised column's z, were it added to a model of at most one `fitted` term."""
    # Unlike `@`, einsum never uses threads, whose sums would round differently on other cores.
    shared = np.einsum("cr,fr->cf", columns, fitted) / len(residuals)
    own_variance = np.maximum(1 - np.square(shared).sum(axis=1), 0.01)
    return np.abs(np.einsum("cr,r->c", columns, residuals)) / np.sqrt(own_variance * np.sum(residuals**2))


def _standardised(columns: Floats) -> Floats:
    """With mean 0 and variance 1. A missing value takes the mean, and a constant column is all 0."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    for at in np.flatnonzero(np.isnan(centred[:, 0])):
        given = ~np.isnan(columns[at])
        centred[at] = np.where(given, columns[at] - (columns[at, given].mean() if given.any() else 0), 0)
    spread = np.sqrt(np.einsum("cr,cr->c", centred, centred) / centred.shape[1])
    is_constant = centred.min(axis=1) == centred.max(axis=1)
    centred /= np.where(is_constant, np.inf, spread)[:, None]
    return centred.clip(-FURTHEST_STANDARD_DEVIATIONS, FURTHEST_STANDARD_DEVIATIONS, out=centred)
