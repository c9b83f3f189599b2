"""What `train` does for a model of a table, with or without genotypes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from dementia_risk.model.graph import INPUT, Graph
from dementia_training.cohort import Cohort
from dementia_training.export.assembly import assemble, baseline_of
from dementia_training.export.folder import describe
from dementia_training.export.hazards_head import HazardsHead
from dementia_training.export.heads import RiskHead
from dementia_training.export.parity import check_parity
from dementia_training.fitting.candidates import candidates_for
from dementia_training.fitting.cross_validation import (
    Fitter,
    Validated,
    demographic_baseline,
    learning_curve,
    table_fitter,
)
from dementia_training.fitting.pipeline import Pipeline
from dementia_training.fitting.splits import Design
from dementia_training.graph_builder import Explained, GraphBuilder
from dementia_training.learners.additive import KNOT_QUANTILES
from dementia_training.learners.hazards import HazardScores
from dementia_training.preprocessing.preparation import Preparation
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import most_missing
from dementia_training.report import Behaviour, Development, Run
from dementia_training.runs.coefficients import coefficients_of
from dementia_training.runs.gates import EMBEDS_ROWS
from dementia_training.runs.modality_baselines import with_modalities
from dementia_training.runs.steps import candidates_tried, pass_gates

# With fewer by the horizon, the risk of death is too uncertain to be called an estimate.
FEWEST_DEATHS = 10


@dataclass(frozen=True)
class TableTraining:
    """The `Training` of a table."""

    cohort: Cohort
    recipe: Recipe

    def fitter(self, design: Design) -> Fitter:
        return table_fitter(self.cohort, self.recipe, design)

    def described(self, run: Run, design: Design, validated: Validated) -> Run:
        cohort, recipe, final = self.cohort, self.recipe, validated.final
        candidates = {each.description: each for each in candidates_for(recipe, len(cohort.outcome))}
        learner, settings = candidates[final.method]
        per_number = len(KNOT_QUANTILES) if learner.name == "spline" or settings.get("bends") else 1
        development = Development(
            parameters=sum(
                per_number if rule.is_numeric else max(1, len(rule.values) - 1) for rule in cohort.inputs
            ),
            candidates=candidates_tried(candidates, validated),
            steps=_steps(recipe, final),
            learning_curve=learning_curve(cohort, recipe, design) if recipe.validation.learning_curve else [],
            coefficients=coefficients_of(final, cohort, recipe.validation.seed),
        )
        behaviour = Behaviour(
            inputs=final.preparation.inputs,
            values=final.preparation.of(cohort, cohort.rows),
            weight=cohort.weights(cohort.rows).population,
            person=cohort.person,
            predict=final.predict,
        )
        baselines = demographic_baseline(cohort, recipe, design)
        run = replace(run, baselines=baselines, development=development, behaviour=behaviour)
        return with_modalities(run, cohort, recipe, design, final)

    def exported(self, run: Run, pipeline: Pipeline[Preparation], found: dict[str, Any]) -> tuple[Run, bytes]:
        assert run.behaviour
        cohort, recipe, predictors = self.cohort, self.recipe, pipeline.preparation.inputs
        builder = GraphBuilder()
        explained = self._build(builder, pipeline)
        holds_rows = pass_gates([EMBEDS_ROWS], recipe) if explained.embeds_training_rows else []
        serialized = assemble(builder, explained, pipeline.head, [rule.name for rule in predictors])
        baseline = baseline_of(explained, pipeline.head, "The mean score of the training population.")
        graph = Graph(serialized, cohort.kind)
        check_parity(graph, pipeline.predict_whole, predictors, run.behaviour.values, baseline)

        if isinstance(pipeline.head, HazardsHead):
            cautions = (*found["cautions"], *_cautions_on_deaths(cohort))
            found = found | {"curve_years": pipeline.head.curve_years, "cautions": cautions}
        inputs = [*cohort.eligibility_inputs, *predictors]
        manifest = describe(
            recipe,
            inputs if recipe.keep_coding else [structs.replace(rule, coding=None) for rule in inputs],
            most_missing=most_missing(run.behaviour.values, cohort.person),
            baseline=baseline,
            explanation=explained.explanation,
            limits=(*recipe.limits, *holds_rows, *cohort.notes, *_limits_on_deaths(pipeline)),
            **found,
        )
        behaviour = replace(run.behaviour, contributions=lambda values: graph.run(values).contributions)
        run = replace(run, manifest=manifest, behaviour=behaviour, cautions=[*run.cautions, *holds_rows])
        return run, serialized

    def _build(self, graph: GraphBuilder, pipeline: Pipeline[Preparation]) -> Explained:
        """Contributions are against everyone in the cohort, whether or not their outcome is known."""
        cohort, preparation = self.cohort, pipeline.preparation
        weight = cohort.weights(cohort.rows).population
        everyone = preparation.sample(cohort, cohort.rows, weight, self.recipe.validation.seed)
        explained = pipeline.scorer.build(graph, preparation.build(graph, INPUT), everyone)
        return preparation.explained(graph, explained)


def _cautions_on_deaths(cohort: Cohort) -> list[str]:
    follow_up = cohort.follow_up
    assert follow_up
    assert follow_up.died is not None
    if not follow_up.died.any():
        return [
            "The training cohort recorded no deaths. The risk is that of someone who stays alive, "
            "and the 0 given for death is no estimate."
        ]
    died_by_horizon = follow_up.died & (follow_up.years <= follow_up.horizon_years)
    if len(np.unique(cohort.person[died_by_horizon])) < FEWEST_DEATHS:
        return [
            f"The training cohort recorded fewer than {FEWEST_DEATHS} deaths by the horizon. The risk is "
            "close to that of someone who stays alive, and the figure given for death is no estimate."
        ]
    return []


def _limits_on_deaths(pipeline: Pipeline) -> list[str]:
    if not (isinstance(pipeline.scorer, HazardScores) and pipeline.scorer.held_back):
        return []
    return [
        f"The effect of {', '.join(pipeline.scorer.held_back)} on death was held below what was seen, "
        "so that the risk of dementia keeps the direction that `monotone` states."
    ]


def _steps(recipe: Recipe, final: Pipeline) -> list[str]:
    steps = [
        f"Within each training fold, {recipe.validation.inner_folds} inner folds chose the simplest "
        "candidate within one standard error of the best. Imputation and scaling saw training rows only."
    ]
    if recipe.select:
        steps.append(
            f"Up to {recipe.select.keep} inputs were selected in each fold by `{recipe.select.method}`."
        )
    if recipe.resample:
        steps.append(f"Training rows were resampled by `{recipe.resample}`; the calibrator's rows were not.")
    if isinstance(final.head, HazardsHead):
        steps.append(
            "The hazards of dementia and of death were fitted to everyone's follow-up, and each score was "
            "shrunk by its out-of-fold calibration slope. The figures here test the risk of dementia at the "
            "horizon, and not the other years or the risk of death."
        )
    elif isinstance(final.head, RiskHead):
        shape = "a monotone curve" if len(final.head.curve.breaks) else "logistic"
        steps.append(f"The calibrator is {shape}, fitted on out-of-fold scores.")
    else:
        steps.append(f"The {recipe.outcome.coverage:.0%} interval is conformal, from out-of-fold errors.")
    return steps
