"""All that is learned from a set of training rows: selection, the choice of learner, its fit and its head."""

from dataclasses import dataclass, replace

import numpy as np

from dementia_risk.model.graph import Floats
from dementia_risk.model.inputs import Input
from dementia_training.calibration import fit_estimate_head, fit_risk_head
from dementia_training.candidates import Candidate, simplest_as_good
from dementia_training.cohort import Cohort, Rows
from dementia_training.errors import CohortError
from dementia_training.export.builder import GraphBuilder
from dementia_training.export.heads import EstimateHead, Head
from dementia_training.learners.base import Explained, Sample, Scorer
from dementia_training.learners.regression import log_loss
from dementia_training.recipe import Recipe
from dementia_training.resampling import resample
from dementia_training.selection import select
from dementia_training.splits import k_fold

FEWEST_OF_EACH_OUTCOME = 3


@dataclass(frozen=True)
class View:
    """The inputs that selection kept, and the caps on their values."""

    columns: Rows
    inputs: list[Input]
    caps: Floats  # [2, inputs]

    def of(self, cohort: Cohort, rows: Rows) -> Floats:
        return cohort.values[np.ix_(rows, self.columns)]

    def capped(self, values: Floats) -> Floats:
        return values.clip(*self.caps) if np.isfinite(self.caps).any() else values

    def build(self, graph: GraphBuilder, values: str) -> str:
        if np.isfinite(self.caps).any():
            # Comparisons leave a missing value missing, which Clip need not.
            for beyond, cap in zip(("Less", "Greater"), self.caps, strict=True):
                values = graph.op("Where", graph.op(beyond, values, cap), cap, values)
        return values


@dataclass(frozen=True)
class Pipeline:
    view: View
    candidate: Candidate
    scorer: Scorer
    head: Head

    def score(self, values: Floats) -> Floats:
        """From values of the view's inputs."""
        return self.scorer.score(self.view.capped(values))

    def predict(self, values: Floats) -> Floats:
        return self.head(self.score(values))

    def build(self, graph: GraphBuilder, values: str, cohort: Cohort, seed: int) -> Explained:
        """Contributions are against everyone in the cohort, whether or not their outcome is known."""
        rows = cohort.rows
        background = _sample(cohort, rows, cohort.weights(rows).population, self.view, {}, seed)
        return self.scorer.build(graph, self.view.build(graph, values), background)


def fit_pipeline(
    cohort: Cohort, rows: Rows, recipe: Recipe, candidates: list[Candidate], seed: int
) -> Pipeline:
    """Inner folds give every candidate's out-of-fold scores, which choose the learner and fit the head."""
    scores = np.empty((len(candidates), len(cohort.outcome)))
    for train, test in k_fold(cohort, rows, recipe.validation.inner_folds, seed):
        view, sample = _prepare(cohort, train, recipe, seed)
        held_out = view.capped(view.of(cohort, test))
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


def _prepare(cohort: Cohort, rows: Rows, recipe: Recipe, seed: int) -> tuple[View, Sample]:
    if cohort.kind == "risk":
        events = int(cohort.outcome[rows].sum())
        if min(events, len(rows) - events) < FEWEST_OF_EACH_OUTCOME:
            raise CohortError(
                f"A training fold has {events} events among {len(rows)} rows, too few of one outcome to "
                "learn from. Use a larger cohort or another `validation` method."
            )
    weight = cohort.weights(rows).learning
    specs = [recipe.spec_of(rule.name) for rule in cohort.inputs]
    caps = np.array([spec.cap or (-np.inf, np.inf) for spec in specs]).T
    view = View(np.arange(len(specs)), cohort.inputs, caps)
    monotone = {
        rule.name: 1 if spec.monotone == "increasing" else -1
        for rule, spec in zip(cohort.inputs, specs, strict=True)
        if spec.monotone
    }
    sample = _sample(cohort, rows[weight > 0], weight[weight > 0], view, monotone, seed)
    if recipe.select:
        kept = np.sort(select(sample, recipe.select.method, recipe.select.keep))
        view = View(kept, [cohort.inputs[column] for column in kept], caps[:, kept])
        sample = replace(sample, inputs=view.inputs, values=sample.values[:, kept])
    return view, resample(sample, recipe.resample) if recipe.resample else sample


def _sample(
    cohort: Cohort, rows: Rows, weight: Floats, view: View, monotone: dict[str, int], seed: int
) -> Sample:
    return Sample(
        kind=cohort.kind,
        inputs=view.inputs,
        values=view.capped(view.of(cohort, rows)),
        outcome=cohort.outcome[rows],
        weight=weight / weight.mean(),
        person=cohort.person[rows],
        monotone=monotone,
        seed=seed,
    )
