"""One run of `train`: validate, pass the gates, export, report."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from dementia_risk.model.graph import INPUT, Graph
from dementia_risk.model.manifest import Baseline, Manifest
from dementia_training import report
from dementia_training.cohort import Cohort
from dementia_training.export.assembly import assemble
from dementia_training.export.evidence import evidence, with_bands
from dementia_training.export.folder import describe, seal
from dementia_training.export.heads import RiskHead
from dementia_training.export.parity import check_parity
from dementia_training.fitting.candidates import candidates_for
from dementia_training.fitting.cross_validation import (
    Validated,
    cross_validate,
    demographic_baseline,
    learning_curve,
)
from dementia_training.fitting.pipeline import Pipeline
from dementia_training.fitting.splits import design_for
from dementia_training.graph_builder import GraphBuilder
from dementia_training.learners.regression import KNOT_QUANTILES
from dementia_training.recipe import Recipe
from dementia_training.recipe.input_rules import most_missing
from dementia_training.report import Run
from dementia_training.report.verdict import failed_checks
from dementia_training.runs.gates import EMBEDS_ROWS, failed_gates
from dementia_training.runs.modality_baselines import with_modalities
from dementia_training.runs.steps import (
    check_size,
    conclude,
    evaluated,
    pass_gates,
)


def train_on(cohort: Cohort, recipe: Recipe, *, study: bool = False) -> tuple[Run, bytes | None]:
    check_size(cohort)
    design = design_for(cohort, recipe.validation)
    validated = cross_validate(cohort, recipe, design, fit_final=True)
    predictions, pipeline = validated.predictions, validated.final
    assert pipeline is not None
    recipe = with_bands(recipe)
    curve = learning_curve(cohort, recipe, design) if recipe.validation.learning_curve else []
    run = replace(
        evaluated(cohort, recipe, design, predictions),
        baselines=demographic_baseline(cohort, recipe, design),
        development=replace(_development(cohort, recipe, validated, pipeline), learning_curve=curve),
        behaviour=report.Behaviour(
            inputs=pipeline.view.inputs,
            values=pipeline.view.of(cohort, cohort.rows),
            weight=cohort.weights(cohort.rows).population,
            person=cohort.person,
            predict=pipeline.predict,
        ),
    )
    run = with_modalities(run, cohort, recipe, design, pipeline)
    assert run.evaluation
    export = partial(_export, run, cohort, recipe, pipeline, design.description)
    return conclude(run, recipe, failed_gates(cohort, run.evaluation), None if study else export)


def _development(cohort: Cohort, recipe: Recipe, validated: Validated, final: Pipeline) -> report.Development:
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
    if isinstance(final.head, RiskHead):
        shape = "a monotone curve" if len(final.head.curve.breaks) else "logistic"
        steps.append(f"The calibrator is {shape}, fitted on out-of-fold scores.")
    else:
        steps.append(f"The {recipe.outcome.coverage:.0%} interval is conformal, from out-of-fold errors.")
    chosen = Counter(validated.chosen)
    descriptions = [candidate.description for candidate in candidates_for(recipe, len(cohort.outcome))]
    per_number = len(KNOT_QUANTILES) if final.candidate.learner.name == "spline" else 1
    return report.Development(
        parameters=sum(
            per_number if rule.is_numeric else max(1, len(rule.values) - 1) for rule in cohort.inputs
        ),
        candidates=[
            report.Candidate(each, chosen[each], each == final.candidate.description) for each in descriptions
        ],
        steps=steps,
    )


def _export(
    run: Run, cohort: Cohort, recipe: Recipe, pipeline: Pipeline, design: str, allowed: list[str]
) -> tuple[Run, bytes]:
    assert run.predictions and run.evaluation and run.behaviour
    builder = GraphBuilder()
    explained = pipeline.build(builder, INPUT, cohort, recipe.validation.seed)
    holds_rows = pass_gates([EMBEDS_ROWS] * explained.embeds_training_rows, recipe)
    predictors = pipeline.view.inputs
    serialized = assemble(builder, explained, pipeline.head, [rule.name for rule in predictors])
    baseline = Baseline(
        description="The mean score of the training population.",
        score=explained.baseline_score,
        value=float(pipeline.head(np.array([explained.baseline_score]))[0]),
    )
    graph = Graph(serialized, cohort.kind)
    check_parity(graph, pipeline.predict, predictors, run.behaviour.values, baseline)

    inputs = [*cohort.eligibility_inputs, *predictors]
    summary = f"Internal validation only: {design}, on {run.evaluation.people:,} people."
    manifest: Manifest = describe(
        recipe,
        inputs if recipe.keep_coding else [structs.replace(rule, coding=None) for rule in inputs],
        method=pipeline.candidate.description,
        most_missing=most_missing(run.behaviour.values, cohort.person),
        baseline=baseline,
        explanation=explained.explanation,
        cautions=(*recipe.cautions, *allowed, *sampling_cautions(recipe), *failed_checks(run)),
        limits=(*recipe.limits, *holds_rows, *cohort.notes),
        **evidence(run.predictions, run.evaluation, recipe.bands, summary),
    )
    behaviour = replace(run.behaviour, contributions=lambda values: graph.run(values).contributions)
    cautions = [*run.cautions, *allowed, *holds_rows]
    return replace(
        run, manifest=seal(manifest, serialized), behaviour=behaviour, cautions=cautions
    ), serialized


def sampling_cautions(recipe: Recipe) -> list[str]:
    if recipe.prevalence is None:
        return []
    return [
        f"Built on cases and controls; it holds only where {100 * recipe.prevalence:g}% have the outcome."
    ]
