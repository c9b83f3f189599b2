"""One run of `validate`: a finished model, unchanged, on a new cohort."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dementia_risk.model.graph import Outputs
from dementia_risk.model.manifest import Manifest, Outcome
from dementia_risk.model.model import Model
from dementia_risk.model.sequence.model import SequenceModel
from dementia_training.cohort import Cohort, Rows, read_cohort
from dementia_training.errors import CohortError, RecipeError, some_of
from dementia_training.evaluation import Predictions, evaluate
from dementia_training.export.evidence import thresholds_of
from dementia_training.fitting.cross_validation import demographic_baseline
from dementia_training.fitting.splits import Design, design_for
from dementia_training.recipe import Recipe
from dementia_training.recipe.inputs import is_pattern
from dementia_training.recipe.spec import ValidationSpec
from dementia_training.report import Behaviour, Run
from dementia_training.runs.steps import Trained, table_path, write_run
from dementia_training.sequence.reading import checked, credited, read_omop_cohort
from dementia_training.sequence.served import run_served


def validate(model: Model, recipe: Recipe, data: str | Path, output: Path) -> Trained:
    """Test the model on `data`, whose columns the recipe names, and write the report to `output`."""
    check_same_outcome(model.manifest, recipe)
    cohort, outputs, recipe = apply_model(model, recipe, data)
    folds = design_for(cohort, ValidationSpec(seed=recipe.validation.seed))
    baselines, notes = baseline_if_possible(cohort, recipe, folds)
    design = "The model was applied unchanged to everyone in the cohort who is eligible for it."
    if baselines:
        design += f" The baseline was fitted to this cohort, and tested by {folds.description}."
    predictions, earlier = predictions_from(outputs, cohort, cohort.rows), model.manifest.validation
    counts = cohort.count_people(cohort.rows), cohort.count_people(cohort.outcome == 1)
    if earlier.people == counts[0] and earlier.events in (None, counts[1]):
        notes.append(
            "This cohort is the size of the model's own. If it is the same, these figures flatter it."
        )
    run = run_of(model, cohort, recipe, predictions, design=design, baselines=baselines, notes=notes)
    return write_run(run, None, output)


def answers_the_question(outcome: Outcome, recipe: Recipe) -> bool:
    """An outcome column with no stated horizon is taken to be the model's own."""
    return outcome.kind == recipe.outcome.kind and recipe.outcome.horizon_years in (
        None,
        outcome.horizon_years,
    )


def check_same_outcome(manifest: Manifest, recipe: Recipe) -> None:
    """Raise `RecipeError` unless the recipe's outcome is what the model predicts."""
    if recipe.published:
        raise RecipeError(
            f"{recipe.id} holds published weights. --recipe must describe the cohort's columns."
        )
    if not answers_the_question(manifest.outcome, recipe):
        raise RecipeError(
            f"{manifest.id} predicts {_in_words(manifest.outcome)}, but the recipe's outcome is "
            f"{_in_words(recipe.outcome.for_manifest())}. Make `kind` and `horizon_years` under `outcome` "
            "agree with the model. To judge only how it ranks people over another horizon, use `compare`."
        )


def apply_model(model: Model, recipe: Recipe, data: str | Path) -> tuple[Cohort, Outputs, Recipe]:
    """Those who are eligible for the model, its outputs for them, and the recipe as the data amends it."""
    if isinstance(model, SequenceModel):
        if not recipe.omop:
            raise RecipeError(f"{model.manifest.id} reads OMOP, so the recipe needs `omop`.")
        drawn, database = read_omop_cohort(checked(recipe, study=False), data, model)
        return *run_served(model, database, drawn), credited(recipe, database)
    if recipe.omop:
        raise RecipeError(f"{model.manifest.id} is for a table, so the recipe must not have `omop`.")
    cohort = read_cohort(recipe, table_path(data), model.manifest)
    return cohort, model.graph.run(cohort.values), recipe


def predictions_from(outputs: Outputs, cohort: Cohort, rows: Rows) -> Predictions:
    """A finished model's outputs for these rows, paired with what happened."""
    interval = None if outputs.interval is None else outputs.interval[None, rows]
    return cohort.predictions(rows, outputs.value[None, rows], interval)


def baseline_if_possible(
    cohort: Cohort, recipe: Recipe, design: Design
) -> tuple[dict[str, Predictions], list[str]]:
    """The age-and-sex baseline, or a note on why there is none."""
    try:
        return demographic_baseline(cohort, recipe, design), []
    except CohortError:
        return {}, ["There are too few events to fit an age-and-sex baseline."]


def run_of(
    model: Model,
    cohort: Cohort,
    recipe: Recipe,
    predictions: Predictions,
    *,
    design: str,
    baselines: dict[str, Predictions],
    notes: list[str],
) -> Run:
    """What the report is told of a finished model's predictions for this cohort."""
    manifest = replace(model.manifest, bands=recipe.bands or model.manifest.bands)
    seed = recipe.validation.seed
    return Run(
        id=manifest.id,
        title=manifest.title,
        outcome=manifest.outcome,
        population=manifest.population.description,
        data=replace(recipe.data, simulated=recipe.data.simulated or manifest.data.simulated),
        design=design,
        seed=seed,
        manifest=manifest,
        cautions=[*reading_notes(manifest, cohort, recipe), *notes],
        predictions=predictions,
        evaluation=evaluate(predictions, thresholds=thresholds_of(manifest.bands), seed=seed),
        baselines=baselines,
        flow=cohort.flow,
        behaviour=behaviour_of(model, cohort),
    )


def behaviour_of(model: Model, cohort: Cohort) -> Behaviour | None:
    """What the report needs to probe the model; None for a sequence model."""
    if model.manifest.sequence:
        return None
    return Behaviour(
        inputs=cohort.inputs,
        values=cohort.values,
        weight=cohort.weights(cohort.rows).population,
        person=cohort.person,
        predict=lambda values: model.graph.run(values).value,
        contributions=lambda values: model.graph.run(values).contributions,
    )


def reading_notes(manifest: Manifest, cohort: Cohort, recipe: Recipe) -> Iterator[str]:
    """What was assumed in matching the table to the model."""
    yield from cohort.notes
    if manifest.outcome.horizon_years and recipe.outcome.horizon_years is None:
        yield (
            f"The recipe states no horizon. Its outcome ({recipe.outcome.description}) was taken to be the "
            f"model's ({manifest.outcome.description})."
        )
    absent = np.flatnonzero(np.isnan(cohort.values).all(axis=0))
    if names := [cohort.inputs[at].name for at in absent]:
        yield f"Everyone was scored without {some_of(names)}, which the table does not give."
    known = {rule.name for rule in manifest.inputs}
    if names := [name for name in recipe.inputs if name not in known and not is_pattern(name)]:
        yield f"The recipe lists {some_of(names)}, which {manifest.id} does not take."


def _in_words(outcome: Outcome) -> str:
    if outcome.kind == "continuous":
        when = f" at {outcome.horizon_years:g} years" if outcome.horizon_years else ""
        return f"a continuous value{when}"
    return f"a risk within {outcome.horizon_years:g} years" if outcome.horizon_years else "a yes-or-no state"
