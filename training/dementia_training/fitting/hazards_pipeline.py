"""Fits a pipeline with the `hazards` learner: its settings, how far its scores shrink, and its baselines."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort, Rows
from dementia_training.cohort.cox import CoxLikelihood
from dementia_training.cohort.reading import LARGEST_CENSORING_WEIGHT
from dementia_training.export.hazards_head import HazardsHead
from dementia_training.fitting.candidates import Candidate, simplest_as_good
from dementia_training.fitting.monotone_risk import death_bounds, risk_signs, safe_share
from dementia_training.fitting.pipeline import Pipeline, check_events
from dementia_training.fitting.splits import k_fold
from dementia_training.learners.additive import AdditiveScore
from dementia_training.learners.hazards import (
    FollowedSample,
    HazardScores,
    baseline_hazard,
    basis_for,
    cox_likelihood,
    fit_cause,
    shrunk,
)
from dementia_training.learners.interface import Settings
from dementia_training.preprocessing.preparation import Preparation, fit_preparation
from dementia_training.recipe import Recipe

LONGEST_CURVE_YEARS = 10


def fit_hazards_pipeline(
    cohort: Cohort, rows: Rows, recipe: Recipe, candidates: list[Candidate], seed: int
) -> Pipeline[Preparation]:
    """Inner folds give each candidate's out-of-fold scores, which choose it and say how far to shrink it.

    Scores are fitted and judged on follow-up to the horizon. Effects fade, so later years would dilute them.
    """
    assert cohort.follow_up
    horizon_years = cohort.follow_up.horizon_years
    scores = np.empty((len(candidates), len(cohort.outcome), 2))
    for train, test in k_fold(cohort, rows, recipe.validation.inner_folds, seed):
        preparation, sample = _prepare(cohort, train, recipe, seed)
        held_out = preparation.prepared(preparation.of(cohort, test))
        for position, (learner, settings) in enumerate(candidates):
            scores[position, test] = learner.fit(sample.until(horizon_years), settings).score(held_out)

    preparation, sample = _prepare(cohort, rows, recipe, seed)
    to_horizon = sample.until(horizon_years)
    slopes, losses = zip(*(_judged(to_horizon, _tamed(score[rows])) for score in scores), strict=True)
    chosen = simplest_as_good(losses, sample.weight, sample.person)
    dementia, death = (_for_all_rows(slope, recipe.validation.inner_folds) for slope in slopes[chosen])
    scorer, head = fit_curves(sample, candidates[chosen].settings, (dementia, death), horizon_years)
    return Pipeline(preparation, candidates[chosen].description, scorer, head)


def fit_curves(
    sample: FollowedSample, settings: Settings, shrinkage: tuple[float, float], horizon_years: float
) -> tuple[HazardScores, HazardsHead]:
    """Both scores, each multiplied by its `shrinkage`, and the head that goes with them.

    Follow-up past the horizon is used only for the baseline hazards.
    """
    period_ends = _period_ends(sample, horizon_years)
    basis = basis_for(sample, settings)

    def fitted(cause: int, bounds: Floats | None) -> tuple[AdditiveScore, Floats]:
        score = shrunk(fit_cause(basis, sample.until(horizon_years), cause, bounds), shrinkage[cause])
        return score, _period_hazards(sample, cause, basis.design @ score.slopes, period_ends)

    dementia, dementia_hazards = fitted(0, basis.monotone_bounds)
    death, death_hazards = fitted(1, None)

    # Refitting death moves its baseline, and so the share. Each round lowers the share, and 0 is always safe.
    signs, share = risk_signs(basis, sample.inputs), 1.0
    is_held = np.zeros(len(signs), bool)
    while share > 0 and death_hazards.any() and (signs * death.slopes > 0).any():
        safe = safe_share(np.array([dementia_hazards, death_hazards]))
        is_too_steep = signs * death.slopes > safe * signs * dementia.slopes
        if not is_too_steep.any():
            break
        is_held |= is_too_steep
        share = max(0.0, min(share, safe) - 0.01)
        death, death_hazards = fitted(1, death_bounds(signs, dementia.slopes / shrinkage[1], share))

    curve_years = tuple(year for year in period_ends if year <= LONGEST_CURVE_YEARS or year == horizon_years)
    head = HazardsHead(period_ends, np.array([dementia_hazards, death_hazards]), curve_years, horizon_years)
    held_back = tuple(sample.inputs[at].name for at in np.unique(basis.input_of_slope[is_held]))
    return HazardScores(dementia, death, held_back), head


def _prepare(cohort: Cohort, rows: Rows, recipe: Recipe, seed: int) -> tuple[Preparation, FollowedSample]:
    """Selection and adjustment learn from those whose outcome is known. The hazards learn from everyone."""
    check_events(cohort, rows)
    assert cohort.follow_up
    is_adjusted = any(spec.adjust_for for _, _, spec in recipe.listed_inputs)
    reads_outcomes = recipe.select or recipe.modalities or is_adjusted
    # Without follow-up, every row is kept and no censoring weights are estimated.
    source = cohort if reads_outcomes else replace(cohort, follow_up=None)
    preparation, sample = fit_preparation(source, rows, recipe, seed)
    if reads_outcomes:
        everyone = preparation.sample(cohort, rows, cohort.survey_weight[rows], seed)
        sample = replace(everyone, monotone=sample.monotone)
    follow_up = cohort.follow_up.subset(rows)
    assert follow_up.died is not None
    ended_in = np.array([~follow_up.censored & ~follow_up.died, follow_up.died])
    return preparation, FollowedSample(**vars(sample), years=follow_up.years, ended_in=ended_in)


def _tamed(scores: Floats) -> Floats:
    """One held-out row with a wild value would otherwise have everyone's score shrunk."""
    low, high = np.quantile(scores, [0.01, 0.99], axis=0, method="nearest")
    margin = (high - low) / 2
    return scores.clip(low - margin, high + margin)


def _judged(sample: FollowedSample, scores: Floats) -> tuple[tuple[float, float], Floats]:
    """The factor that best calibrates each cause's out-of-fold score, and each row's loss after that."""
    factors, loss = [], np.zeros(len(scores))
    for is_event, score in zip(sample.ended_in, scores.T, strict=True):
        cox = cox_likelihood(sample.years, is_event, sample.weight)
        factors.append(_calibration_slope(cox, score))
        loss += _row_losses(cox, sample.years, is_event, factors[-1] * score)
    return (factors[0], factors[1]), loss


def _calibration_slope(cox: CoxLikelihood, score: Floats) -> float:
    """From 0 to 1: a fitted score needs shrinking if anything, and must not be turned upside down."""

    def gradient(factor: float) -> float:
        return float(cox.residuals(factor * score) @ score)

    if gradient(1) >= 0:
        return 1.0
    if gradient(0) <= 0:
        return 0.0
    return float(optimize.brentq(gradient, 0, 1, xtol=1e-6))


def _for_all_rows(slope: float, inner_folds: int) -> float:
    """The final fit has more rows than the inner folds had, and so needs less shrinking than they did.

    The slope is signal / (signal + noise), and the noise in a fitted score falls as one over its rows.
    """
    return slope / (slope + (1 - slope) * (inner_folds - 1) / inner_folds)


def _row_losses(cox: CoxLikelihood, years: Floats, is_event: NDArray[np.bool_], score: Floats) -> Floats:
    """Each row's negative log-likelihood, with the baseline hazard that fits these scores best."""
    loss = cox.cumulative_hazards(score)[0]
    _, first, time = np.unique(years[is_event], return_index=True, return_inverse=True)
    steps = np.diff((loss / np.exp(score))[is_event][first], prepend=0)
    loss[is_event] -= score[is_event] + np.log(np.maximum(steps, np.finfo(float).tiny))[time]
    return loss


def _period_ends(sample: FollowedSample, horizon_years: float) -> tuple[float, ...]:
    """Each year before the horizon, the horizon, and each later year to which enough people were followed."""
    ends = [*range(1, math.ceil(horizon_years)), horizon_years]
    is_censored = ~sample.ended_in.any(axis=0)
    for year in range(math.floor(horizon_years) + 1, LONGEST_CURVE_YEARS + 1):
        followed = sample.years >= year
        people = len(np.unique(sample.person[followed]))
        followed_or_lost = sample.weight @ (followed | is_censored)
        if people < SMALLEST_GROUP or followed_or_lost > LARGEST_CENSORING_WEIGHT * sample.weight @ followed:
            break
        ends.append(year)
    return tuple(ends)


def _period_hazards(
    sample: FollowedSample, cause: int, score: Floats, period_ends: tuple[float, ...]
) -> Floats:
    """One cause's hazard at a score of 0, summed over each period.

    A period with no events does not show that there is no risk: outcomes are often dated at the next visit.
    So it shares the hazard of the next period that has events, even where that lies past the curve's end.
    """
    is_event = sample.ended_in[cause]
    if not is_event.any():
        return np.zeros(len(period_ends))
    event_years, last_end = sample.years[is_event], period_ends[-1]
    ends = np.array(period_ends, float)
    if event_years.max() > last_end:
        ends = np.append(ends, np.ceil(event_years[event_years > last_end].min()))
    ends_with_events = ends[np.unique(ends.searchsorted(event_years).clip(max=len(ends) - 1))]

    cox = cox_likelihood(sample.years, is_event, sample.weight)
    years = [0.0, *ends_with_events]
    cumulative = [0.0, *baseline_hazard(cox, sample.years, score, ends_with_events)]
    if years[-1] < last_end:
        # The years after the last event of all have none to share, and are given half of one between them.
        at_risk = sample.years >= min(years[-1], sample.years.max())
        cumulative.append(cumulative[-1] + 0.5 / (sample.weight[at_risk] @ np.exp(score[at_risk])))
        years.append(last_end)
    return np.diff(np.interp(period_ends, years, cumulative), prepend=0)
