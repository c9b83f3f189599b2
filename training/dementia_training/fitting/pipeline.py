"""All that is learned from a set of training rows: selection, the choice of learner, its fit and its head."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort, Rows
from dementia_training.errors import CohortError
from dementia_training.export.hazards_head import HazardsHead
from dementia_training.export.heads import EstimateHead, Head, Predicted
from dementia_training.fitting.calibration import fit_estimate_head, fit_risk_head
from dementia_training.fitting.candidates import Candidate, simplest_as_good
from dementia_training.fitting.splits import k_fold
from dementia_training.learners.interface import Scorer
from dementia_training.learners.regression import log_loss
from dementia_training.preprocessing.balancing import resample
from dementia_training.preprocessing.preparation import Preparation, fit_preparation
from dementia_training.preprocessing.sample import Sample
from dementia_training.recipe import Recipe

FEWEST_OF_EACH_OUTCOME = 3


class Prepares(Protocol):
    """Leads from a cohort to what a scorer takes: a table's `Preparation`, or a sequence's `KeptCodes`."""

    def of(self, cohort: Any, rows: Rows) -> Any:
        """These rows' values, as patients would give them to the finished model."""

    def prepared(self, given: Any) -> Any:
        """Such values, as the scorer takes them."""


AnyPreparation = TypeVar("AnyPreparation", bound=Prepares)


@dataclass(frozen=True)
class Pipeline(Generic[AnyPreparation]):
    """A fitted model of any kind: values are prepared, then scored, and the head gives the answer."""

    preparation: AnyPreparation
    # The learner and its settings, in words.
    method: str
    scorer: Scorer
    head: Head | HazardsHead
    # By method, every model fitted to the same rows, where the report sets them side by side.
    contenders: Mapping[str, "Pipeline[AnyPreparation]"] = field(default_factory=dict)

    def score(self, given: Any) -> Floats:
        """The score of each row of values, as `preparation.of` gives them."""
        return self.scorer.score(self.preparation.prepared(given))

    def predict(self, given: Any) -> Floats:
        """The probability or estimate for each row of such values."""
        return self.head(self.score(given))

    def predict_whole(self, given: Any) -> Predicted:
        """The same, with any interval or curves."""
        return self.head.answer(self.score(given))

    def answer(self, cohort: Cohort, rows: Rows) -> Predicted:
        """The whole answer for these rows of a cohort."""
        return self.predict_whole(self.preparation.of(cohort, rows))


def fit_pipeline(
    cohort: Cohort, rows: Rows, recipe: Recipe, candidates: list[Candidate], seed: int
) -> Pipeline[Preparation]:
    """Inner folds give every candidate's out-of-fold scores, which choose the learner and fit the head."""
    scores = np.empty((len(candidates), len(cohort.outcome)))
    for train, test in k_fold(cohort, rows, recipe.validation.inner_folds, seed):
        preparation, sample = _prepare(cohort, train, recipe, seed)
        held_out = preparation.prepared(preparation.of(cohort, test))
        for position, (learner, settings) in enumerate(candidates):
            scores[position, test] = learner.fit(sample, settings).score(held_out)

    chosen = _choose(cohort, rows, scores[:, rows])
    preparation, sample = _prepare(cohort, rows, recipe, seed)
    learner, settings = candidates[chosen]
    head = fit_head(cohort, rows, scores[chosen, rows], recipe)
    return Pipeline(preparation, candidates[chosen].description, learner.fit(sample, settings), head)


def fit_head(cohort: Cohort, rows: Rows, score: Floats, recipe: Recipe) -> Head:
    """`score` must come from models that had not seen these rows."""
    outcome, weight = cohort.outcome[rows], cohort.weights(rows).outcome
    if cohort.kind == "risk":
        return fit_risk_head(score, outcome, weight, recipe.calibration)
    return fit_estimate_head(
        score,
        outcome,
        weight,
        people=cohort.count_people(rows),
        coverage=recipe.outcome.coverage,
        possible=recipe.outcome.valid or EstimateHead.possible,
    )


def _choose(cohort: Cohort, rows: Rows, scores: Floats) -> int:
    if len(scores) == 1:
        return 0
    outcome, weight = cohort.outcome[rows], cohort.weights(rows).learning
    if cohort.kind == "risk":
        # Candidates are judged as they would be served, after calibration.
        curves = [fit_risk_head(score, outcome, weight, "logistic").curve for score in scores]
        losses = [log_loss(curve(score), outcome) for curve, score in zip(curves, scores, strict=True)]
    else:
        losses = [np.square(score - outcome) for score in scores]
    return simplest_as_good(losses, weight, cohort.person[rows])


def check_events(cohort: Cohort, rows: Rows) -> None:
    """Raise `CohortError` where these rows hold too few of one outcome to learn a risk from."""
    if cohort.kind == "risk":
        events = int(cohort.outcome[rows].sum())
        if min(events, len(rows) - events) < FEWEST_OF_EACH_OUTCOME:
            raise CohortError(
                f"A training fold has {events} events among {len(rows)} rows, too few of one outcome to "
                "learn from. Use a larger cohort or another `validation` method."
            )


def _prepare(cohort: Cohort, rows: Rows, recipe: Recipe, seed: int) -> tuple[Preparation, Sample]:
    check_events(cohort, rows)
    preparation, sample = fit_preparation(cohort, rows, recipe, seed)
    return preparation, resample(sample, recipe.resample) if recipe.resample else sample
