"""One run of `train`, for any kind of model: validate, pass the gates, export."""

from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from dementia_training.cohort import Cohort
from dementia_training.evaluation import Predictions, evaluate
from dementia_training.export.evidence import evidence, thresholds_of
from dementia_training.export.folder import seal
from dementia_training.fitting.cross_validation import Fitter, Validated, cross_validate
from dementia_training.fitting.pipeline import Pipeline
from dementia_training.fitting.splits import Design, design_for
from dementia_training.recipe import Recipe
from dementia_training.report import Run
from dementia_training.report.verdict import failed_checks
from dementia_training.runs.gates import failed_gates
from dementia_training.runs.steps import check_size, conclude, sampling_cautions


class Training(Protocol):
    """A cohort with its recipe, and the three steps in which one kind of model differs from another."""

    @property
    def cohort(self) -> Cohort: ...

    @property
    def recipe(self) -> Recipe: ...

    def fitter(self, design: Design) -> Fitter:
        """How each fold is fitted."""

    def described(self, run: Run, design: Design, validated: Validated) -> Run:
        """The run with its baselines, and with all that the report says of how the model was fitted."""

    def exported(self, run: Run, pipeline: Pipeline, found: dict[str, Any]) -> tuple[Run, bytes]:
        """The run with a manifest that holds the fields in `found`, and a graph that has passed parity."""


def run_training(training: Training, *, study: bool = False) -> tuple[Run, bytes | None]:
    """The run for the report, and the model's graph. A study and a refused export have no graph."""
    cohort, recipe = training.cohort, training.recipe
    check_size(cohort)
    design = design_for(cohort, recipe.validation)
    validated = cross_validate(cohort, recipe, design, training.fitter(design), fit_final=True)
    run = training.described(_evaluated(cohort, recipe, design, validated.predictions), design, validated)
    assert run.evaluation
    export = None if study else partial(_export, training, run, design, validated.final)
    return conclude(run, recipe, failed_gates(cohort, run.evaluation), export)


def _evaluated(cohort: Cohort, recipe: Recipe, design: Design, predictions: Predictions) -> Run:
    outcome, seed = recipe.outcome.for_manifest(), recipe.validation.seed
    return Run(
        id=recipe.id,
        title=recipe.title or outcome.description,
        outcome=outcome,
        population=recipe.population.description,
        data=recipe.data,
        design=f"{design.description[0].upper()}{design.description[1:]}.",
        seed=seed,
        cautions=cohort.notes,
        predictions=predictions,
        evaluation=evaluate(predictions, thresholds=thresholds_of(recipe.bands), seed=seed),
        flow=cohort.flow,
        cohort=cohort,
        tested=design.tested,
    )


def _export(
    training: Training, run: Run, design: Design, pipeline: Pipeline, allowed: list[str]
) -> tuple[Run, bytes]:
    assert run.predictions and run.evaluation
    recipe = training.recipe
    people = "simulated people" if recipe.data.simulated else "people"
    summary = f"Internal validation only: {design.description}, on {run.evaluation.people:,} {people}."
    found = {
        "method": pipeline.method,
        "cautions": (*recipe.cautions, *allowed, *sampling_cautions(recipe), *failed_checks(run)),
        **evidence(run.predictions, run.evaluation, recipe.bands, summary),
    }
    run, graph = training.exported(replace(run, cautions=[*run.cautions, *allowed]), pipeline, found)
    assert run.manifest
    return replace(run, manifest=seal(run.manifest, graph)), graph
