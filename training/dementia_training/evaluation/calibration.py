"""Whether predicted risks match observed rates: slope, intercept and curve (Van Calster et al. 2016)."""

import numpy as np
from scipy.special import expit

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_risk.model.graph import Floats
from dementia_risk.model.manifest import CalibrationCurve
from dementia_training.evaluation.bootstrap import Resampler
from dementia_training.evaluation.ranking import ScoreWeights, log_odds

CURVE_POINTS = 41
# The curve ends where only this share of people, and at least a small cell of them, lie beyond it.
TAIL_SHARE = 0.002
# Knots by the least number of people with the rarer outcome. The quantiles are Harrell's
# (Regression Modeling Strategies, section 2.4.6); no knots is a straight line in the log-odds.
KNOT_QUANTILES = {
    1000: (0.05, 0.275, 0.5, 0.725, 0.95),
    200: (0.05, 0.35, 0.65, 0.95),
    30: (0.1, 0.5, 0.9),
    0: (),
}


def slope(by_score: ScoreWeights) -> Floats:
    """The slope of a logistic regression of the outcome on the predicted log-odds."""
    if len(by_score.score) < 2:
        return np.full(len(np.atleast_2d(by_score.cases)), np.nan)
    return _fit_logistic(by_score, _spline_basis(by_score.score, np.array([])), 0.0)[:, 1]


def intercept(by_score: ScoreWeights) -> Floats:
    """Calibration in the large: the shift in log-odds that fits the outcomes with the slope held at 1."""
    return _fit_logistic(by_score, np.ones((len(by_score.score), 1)), by_score.score)[:, 0]


def calibration_curve(resampler: Resampler, by_score: ScoreWeights) -> CalibrationCurve:
    """The observed rate at each predicted risk, smoothed, with a 95% band."""
    predictions = resampler.predictions
    known = predictions.weight > 0
    people = predictions.count_people(known)
    tail = min(0.25, max(TAIL_SHARE, SMALLEST_GROUP / people))
    lowest, highest = np.quantile(log_odds(predictions.predicted[:, known]), [tail, 1 - tail])
    grid = np.linspace(lowest, highest, CURVE_POINTS if highest - lowest > 0.01 else 1)

    knots = _knots(by_score, min(predictions.count_outcomes(known)))
    coefficients = _fit_logistic(by_score, _spline_basis(by_score.score, knots), 0.0)
    fitted = coefficients @ _spline_basis(grid, knots).T
    observed = np.nanmean(expit(fitted[: resampler.repeats]), axis=0)
    draws = fitted[resampler.repeats :]
    # The draws' own percentiles would repeat the fit's small-sample bias, and cover about 92% of the time.
    # So the band takes their width, in log-odds, around the curve.
    half_width = np.ptp(np.quantile(draws[np.isfinite(draws[:, 0])], [0.025, 0.975], axis=0), axis=0) / 2
    low, high = expit(log_odds(observed) + np.outer([-1, 1], half_width))
    shape = f"a restricted cubic spline with {len(knots)} knots" if len(knots) else "a straight line"
    return CalibrationCurve(
        method=f"Logistic regression of the outcome on {shape} in the predicted log-odds, "
        "with a pointwise 95% band from resampling people",
        predicted=_stored(expit(grid)),
        observed=_stored(observed),
        low=_stored(np.minimum(low, observed)),
        high=_stored(np.maximum(high, observed)),
    )


def _stored(risks: Floats) -> tuple[float, ...]:
    return tuple(float(f"{risk:.6g}") for risk in risks)


def _knots(by_score: ScoreWeights, events: int) -> Floats:
    """Placed by information, not by people: most people have low risks, which say little about the curve."""
    quantiles = next(quantiles for least, quantiles in KNOT_QUANTILES.items() if events >= least)
    cases, others = by_score.cases[0], by_score.others[0]
    rarer = min(cases, others, key=np.sum)
    reached = (rarer / rarer.sum() + (cases + others) / (cases + others).sum()).cumsum() / 2
    knots = np.unique(by_score.score[reached.searchsorted(quantiles)])
    return knots if len(knots) >= 3 else knots[:0]


def _spline_basis(score: Floats, knots: Floats) -> Floats:
    columns = [np.ones(len(score)), score]
    if len(knots):
        cubes = np.maximum(score[:, None] - knots, 0) ** 3
        bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
        columns += list((bends[:, :-1] - bends[:, -1:]).T / (knots[-1] - knots[0]))
    return np.column_stack(columns)


def _fit_logistic(by_score: ScoreWeights, basis: Floats, offset: Floats | float) -> Floats:
    """Newton's method on every member of a series at once; NaN for one that lacks cases or non-cases."""
    cases, others = np.atleast_2d(by_score.cases, by_score.others)
    coefficients = np.zeros((len(cases), basis.shape[1]))
    defined = cases.any(axis=1) & others.any(axis=1)
    total = (cases + others).sum(axis=1).max()
    cases, people = cases / total, (cases + others) / total
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    # Too small to move a fit, but it keeps one finite where the outcomes are perfectly separated.
    ridge = 1e-9 * np.eye(basis.shape[1])

    def converge(active: np.ndarray) -> None:
        for _ in range(60):
            risk = expit(coefficients[active] @ basis.T + offset)
            expected = people[active] * risk
            gradient = (cases[active] - expected) @ basis - coefficients[active] @ ridge
            curvature = ((expected * (1 - risk)) @ products).reshape(-1, *ridge.shape) + ridge
            step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
            # A long step can overshoot into a flat region, so it is cut to 2 in the typical log-odds.
            size = np.sqrt((people[active] * (step @ basis.T) ** 2).sum(axis=1))
            coefficients[active] += step / np.maximum(1, size / 2)[:, None]
            active = active[size > 1e-4]
            if not len(active):
                return

    fitted = np.flatnonzero(defined)
    if len(fitted):
        converge(fitted[:1])
        coefficients[:] = coefficients[fitted[0]]
        converge(fitted)
    coefficients[~defined] = np.nan
    return coefficients
