"""`hazards`: penalised Cox models of dementia and of death without it, with the curves that `spline` has.

Everyone counts for as long as they were followed, so no censoring weights are needed.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dementia_risk.model.graph import Floats
from dementia_risk.strict_struct import StrictStruct
from dementia_training.cohort.cox import CoxLikelihood
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.additive import AdditiveScore, Basis, Likelihood
from dementia_training.learners.interface import Learner, Settings
from dementia_training.learners.settings import Positive, read_settings
from dementia_training.preprocessing.sample import Sample

# How many standard errors of evidence it takes for a missing value to raise a hazard, and to lower one.
# Lowering takes more, since chance would otherwise reassure people for having left an answer out.
GAP_RAISES_Z = 1.0
GAP_LOWERS_Z = 3.0


@dataclass(frozen=True, kw_only=True)
class FollowedSample(Sample):
    """Training rows with their follow-up, those who were censored included."""

    years: Floats
    # [2, rows]: whether follow-up ended in dementia, and whether in death without it.
    ended_in: NDArray[np.bool_]

    def until(self, last_year: float) -> "FollowedSample":
        """The same rows, with anyone who was followed past `last_year` censored then."""
        ended_in = self.ended_in & (self.years <= last_year)
        return replace(self, years=np.minimum(self.years, last_year), ended_in=ended_in)


class HazardScores(NamedTuple):
    """The log hazard ratios of the two causes, each against the mean of the training rows."""

    dementia: AdditiveScore
    death: AdditiveScore
    # The monotone inputs whose effect on death was held back, so that the risk keeps its direction.
    held_back: tuple[str, ...] = ()

    def score(self, values: Floats) -> Floats:
        """Both scores, as [rows, 2]."""
        design = self.dementia.design(values)
        return np.column_stack(
            [design @ cause.slopes + cause.intercept for cause in (self.dementia, self.death)]
        )

    def build(self, graph: GraphBuilder, values: str, background: Sample) -> Explained:
        """Dementia's score and contributions, with death's beside them."""
        explained = self.dementia.build(graph, values, background)
        return explained._replace(death=self.death.build(graph, values, background))


class _HazardsSettings(StrictStruct, frozen=True):
    bends: bool = True
    smoothing: Positive = 1.0


def basis_for(sample: Sample, settings: Settings) -> Basis:
    """The columns that both causes are fitted on, under a recipe's settings."""
    known = read_settings(settings, _HazardsSettings)
    return Basis(sample, known.smoothing if known.bends else None)


def cox_likelihood(years: Floats, is_event: NDArray[np.bool_], weight: Floats) -> CoxLikelihood:
    """The likelihood of one cause. As in R, someone who leaves on the day of an event was at risk of it."""
    return CoxLikelihood(np.where(is_event, years, np.nextafter(years, np.inf)), is_event, weight)


def fit_cause(
    basis: Basis, sample: FollowedSample, cause: int, bounds: Floats | None = None
) -> AdditiveScore:
    """The score of cause 0, dementia, or of cause 1, death. Any `bounds` on its slopes are [2, slopes].

    A missing value has an effect of its own only where a score test shows one.
    """
    is_event = sample.ended_in[cause]
    cox = cox_likelihood(sample.years, is_event, sample.weight)

    def loss_and_residuals(score: Floats) -> tuple[float, Floats]:
        log_likelihood, residuals = cox.evaluate(score)
        return -log_likelihood, -residuals

    # Each event tells about as much as one observation of unit variance.
    information = max(sample.weight @ is_event, 1.0) / sample.weight.sum()
    likelihood = Likelihood(loss_and_residuals, 0.0, information)
    if bounds is None:
        bounds = np.tile([[-np.inf], [np.inf]], len(basis.signs))
    without_flags = basis.fit(likelihood, np.where(basis.is_gap_flag, 0.0, bounds))

    # Each flag is tested alone, so that inputs which go missing together do not split their evidence.
    residuals = cox.residuals(basis.design @ without_flags.slopes)
    expected_events = np.maximum(sample.weight * is_event - residuals, 0)
    flags = basis.design[:, basis.is_gap_flag]
    excess, error = residuals @ flags, np.sqrt(expected_events @ flags**2)
    is_shown = (excess > GAP_RAISES_Z * error) | (excess < -GAP_LOWERS_Z * error)
    if not is_shown.any():
        return without_flags
    is_held_at_zero = basis.is_gap_flag.copy()
    is_held_at_zero[basis.is_gap_flag] = ~is_shown
    return basis.fit(likelihood, np.where(is_held_at_zero, 0.0, bounds))


def shrunk(score: AdditiveScore, factor: float) -> AdditiveScore:
    """The score multiplied by `factor`."""
    return replace(score, slopes=factor * score.slopes, intercept=factor * score.intercept)


def baseline_hazard(cox: CoxLikelihood, years: Floats, score: Floats, until: Floats) -> Floats:
    """The cumulative hazard at a score of 0, by each time in `until`. `years` are those of `cox`'s rows."""
    own = cox.cumulative_hazards(score)[0] / np.exp(score)
    return np.array([own.max(where=years <= time, initial=0) for time in until])


def _fit(sample: Sample, settings: Settings) -> HazardScores:
    assert isinstance(sample, FollowedSample)
    basis = basis_for(sample, settings)
    return HazardScores(fit_cause(basis, sample, 0, basis.monotone_bounds), fit_cause(basis, sample, 1))


# It is not in a `LEARNERS` list, since those learners give one score, from rows whose outcome is known.
HAZARDS = Learner(
    name="hazards",
    kind="risk",
    fit=_fit,
    complexity=5,
    search_space=({"bends": False}, {"bends": True}),
    keeps_monotone=True,
)
