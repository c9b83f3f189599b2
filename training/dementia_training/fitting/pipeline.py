"""All that is learned from a set of training rows: selection, the choice of learner, its fit and its head."""

from dataclasses import dataclass

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort, Rows
from dementia_training.errors import CohortError
from dementia_training.export.heads import EstimateHead, Head
from dementia_training.fitting.calibration import fit_estimate_head, fit_risk_head
from dementia_training.fitting.candidates import Candidate, simplest_as_good
from dementia_training.fitting.splits import k_fold
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.interface import Scorer
from dementia_training.learners.regression import log_loss
from dementia_training.preprocessing.balancing import resample
from dementia_training.preprocessing.preparation import Preparation, fit_preparation
from dementia_training.preprocessing.sample import Sample
from dementia_training.recipe import Recipe

FEWEST_OF_EACH_OUTCOME = 3


@dataclass(frozen=True)
class Pipeline:
    view: Preparation
    candidate: Candidate
    scorer: Scorer
    head: Head

    def score(self, values: Floats) -> Floats:
        """From values of the view's inputs."""
        return self.scorer.score(self.view.prepared(values))

    def predict(self, values: Floats) -> Floats:
        return self.head(self.score(values))

    def build(self, graph: GraphBuilder, values: str, cohort: Cohort, seed: int) -> Explained:
        """Contributions are against everyone in the cohort, whether or not their outcome is known."""
        rows = cohort.rows
        background = self.view.sample(cohort, rows, cohort.weights(rows).population, seed)
        return self.view.explained(
            graph, self.scorer.build(graph, self.view.build(graph, values), background)
        )


def fit_pipeline(
    cohort: Cohort, rows: Rows, recipe: Recipe, candidates: list[Candidate], seed: int
) -> Pipeline:
    """Inner folds give every candidate's out-of-fold scores, which choose the learner and fit the head."""
    scores = np.empty((len(candidates), len(cohort.outcome)))
    for train, test in k_fold(cohort, rows, recipe.validation.inner_folds, seed):
        view, sample = _prepare(cohort, train, recipe, seed)
        held_out = view.prepared(view.of(cohort, test))
        for position, (learner, settings) in enumerate(candidates):
            scores[position, test] = learner.fit(sample, settings).score(held_out)

    chosen = _choose(cohort, rows, scores[:, rows])
    view, sample = _prepare(cohort, rows, recipe, seed)
    learner, settings = candidates[chosen]
    head = fit_head(cohort, rows, scores[chosen, rows], recipe)
    return Pipeline(view, candidates[chosen], learner.fit(sample, settings), head)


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


def _prepare(cohort: Cohort, rows: Rows, recipe: Recipe, seed: int) -> tuple[Preparation, Sample]:
    if cohort.kind == "risk":
        events = int(cohort.outcome[rows].sum())
        if min(events, len(rows) - events) < FEWEST_OF_EACH_OUTCOME:
            raise CohortError(
                f"A training fold has {events} events among {len(rows)} rows, too few of one outcome to "
                "learn from. Use a larger cohort or another `validation` method."
            )
    view, sample = fit_preparation(cohort, rows, recipe, seed)
    return view, resample(sample, recipe.resample) if recipe.resample else sample
