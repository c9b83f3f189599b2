"""Reads the coefficients of a fitted model, and finds intervals by fitting its terms without the penalty."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort, Rows
from dementia_training.evaluation.regression import Regression, cox_influence, fit_regression
from dementia_training.fitting.pipeline import Pipeline
from dementia_training.learners.additive import AdditiveScore
from dementia_training.learners.hazards import HazardScores, cox_likelihood
from dementia_training.learners.penalised import Linear
from dementia_training.preprocessing.preparation import Preparation
from dementia_training.preprocessing.sample import Sample
from dementia_training.report.coefficients import Coefficient, Coefficients

MOST_INPUTS = 60
# With fewer, Wald's intervals miss too often (Vittinghoff and McCulloch 2007, Am J Epidemiol 165:710).
FEWEST_EVENTS_PER_TERM = 5

_PENALTY = (
    "Each is adjusted for the other inputs, and none is a causal effect. The model's own figures are "
    "penalised, and so have no honest interval. The intervals belong to a refit of the same terms with no "
    "penalty and no stated directions, and do not allow for the choice of inputs or learner. Terms for "
    f"missing values, and for answers that fewer than {SMALLEST_GROUP} people gave, are not listed."
)
_TOO_FEW = (
    f" There is no refit, since it needs {FEWEST_EVENTS_PER_TERM} people with the outcome for each term."
)


class _Contrast(NamedTuple):
    """Two values of the input in one column."""

    column: int
    words: str
    start: float
    end: float


def coefficients_of(pipeline: Pipeline[Preparation], cohort: Cohort, seed: int) -> list[Coefficients]:
    """The coefficients of each of the model's scores. Empty for trees and others that have none."""
    scorer, preparation = pipeline.scorer, pipeline.preparation
    if preparation.width > MOST_INPUTS:
        return []
    if isinstance(scorer, HazardScores):
        sample = preparation.sample(cohort, cohort.rows, cohort.survey_weight, seed)
        return list(_of_hazards(scorer, preparation, cohort, sample))
    if not isinstance(scorer, AdditiveScore | Linear):
        return []
    weight = cohort.weights(cohort.rows).learning
    sample = preparation.sample(cohort, cohort.rows[weight > 0], weight[weight > 0], seed)
    refit = _refit_outcome(_design(scorer, sample.values), sample)
    terms = _terms(scorer, preparation, sample, refit)
    note = f"{_PENALTY} The score then passes through the calibrator.{'' if refit else _TOO_FEW}"
    if cohort.kind == "risk":
        return [Coefficients("Odds of the outcome", "Odds ratio", terms, note)]
    return [Coefficients("Change in the estimate", None, terms, _PENALTY + ("" if refit else _TOO_FEW))]


def _of_hazards(
    scorer: HazardScores, preparation: Preparation, cohort: Cohort, sample: Sample
) -> Iterator[Coefficients]:
    follow_up = cohort.follow_up
    assert follow_up and follow_up.died is not None
    years = np.minimum(follow_up.years, follow_up.horizon_years)
    causes = (
        ("Hazard of dementia", scorer.dementia, cohort.outcome == 1),
        ("Hazard of death without dementia", scorer.death, follow_up.died & (follow_up.years <= years)),
    )
    for title, score, is_event in causes:
        events = cohort.count_people(is_event)
        if events < SMALLEST_GROUP:
            continue
        design, refit = score.design(sample.values), None
        if _supports(events, design):
            influence = None if _is_plain(sample) else cox_influence(years, is_event, sample.weight)
            residuals = cox_likelihood(years, is_event, sample.weight).residuals
            refit = fit_regression(design - design.mean(axis=0), residuals, influence, sample.person)
        note = f"Cause-specific, over follow-up to the horizon. {_PENALTY}{'' if refit else _TOO_FEW}"
        yield Coefficients(title, "Hazard ratio", _terms(score, preparation, sample, refit), note)


def _refit_outcome(design: Floats, sample: Sample) -> Regression | None:
    """Logistic regression for a risk, and least squares for an estimate. The intercept comes last."""
    is_risk = sample.kind == "risk"
    groups = [sample.outcome == 1, sample.outcome == 0] if is_risk else [sample.weight > 0]
    if not _supports(min(_people(sample, rows) for rows in groups), design):
        return None

    def residuals(score: Floats) -> Floats:
        return sample.weight * (sample.outcome - (special.expit(score) if is_risk else score))

    def influence(columns: Floats, score: Floats) -> Floats:
        return columns * residuals(score)[:, None]

    with_intercept = np.column_stack([design, np.ones(len(design))])
    is_plain = is_risk and _is_plain(sample)
    return fit_regression(
        with_intercept, residuals, None if is_plain else influence, sample.person, rows_stand_alone=True
    )


def _terms(
    score: AdditiveScore | Linear, preparation: Preparation, sample: Sample, refit: Regression | None
) -> list[Coefficient]:
    curved = score.breaks if isinstance(score, AdditiveScore) else {}
    terms = []
    for column, words, start, end in _contrasts(sample, list(curved), preparation.is_logged):
        pair = np.zeros((2, len(sample.inputs)))
        pair[:, column] = start, end
        difference = np.diff(_design(score, pair), axis=0)[0]
        unpenalised = None
        if refit and difference.any():
            unpenalised = refit.contrast(np.pad(difference, (0, len(refit.coefficients) - len(difference))))
        rule = sample.inputs[column]
        terms.append(Coefficient(rule.name, rule.label, words, float(difference @ score.slopes), unpenalised))
    return terms


def _contrasts(sample: Sample, curved: list[int], is_logged: np.ndarray) -> Iterator[_Contrast]:
    """A unit of a straight line, the quartiles of a curve, and each answer against the first."""
    for column, (rule, values) in enumerate(zip(sample.inputs, sample.values.T, strict=True)):
        if not rule.is_numeric:
            names = rule.values or ("no", "yes")
            given = [at for at in range(len(names)) if _people(sample, values == at) >= SMALLEST_GROUP]
            for at in given[1:]:
                yield _Contrast(column, f"{names[at]} against {names[given[0]]}", given[0], at)
        elif _people(sample, ~np.isnan(values)) < SMALLEST_GROUP:
            continue
        elif column in curved:
            # Rounded, so that neither is one person's own value.
            low, high = (float(f"{each:.2g}") for each in np.nanquantile(values, [0.25, 0.75]))
            high = high if high > low else low + 1
            scale = "on the log2 scale; " if is_logged[column] else ""
            yield _Contrast(column, f"{high:g} against {low:g} ({scale}a curve)", low, high)
        elif is_logged[column]:
            yield _Contrast(column, "each doubling", 0, 1)
        else:
            yield _Contrast(column, f"per unit ({rule.unit})" if rule.unit else "per unit", 0, 1)


def _design(score: AdditiveScore | Linear, values: Floats) -> Floats:
    return score.design(values) if isinstance(score, AdditiveScore) else score.features.transform(values)


def _supports(events: int, design: Floats) -> bool:
    return 0 < FEWEST_EVENTS_PER_TERM * np.linalg.matrix_rank(design.T @ design, hermitian=True) <= events


def _is_plain(sample: Sample) -> bool:
    """Whether each person is one row of the same weight, so that the usual standard errors hold."""
    return float(np.ptp(sample.weight)) < 1e-12 and len(np.unique(sample.person)) == len(sample.person)


def _people(sample: Sample, rows: Rows | np.ndarray) -> int:
    return len(np.unique(sample.person[rows]))
