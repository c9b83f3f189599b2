"""One run of `validate`: a finished model, unchanged, on a new cohort."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dementia_risk.clinical.bands import Bands
from dementia_risk.model.graph import Floats, Outputs
from dementia_risk.model.manifest import Manifest, Outcome
from dementia_risk.model.model import Model
from dementia_risk.model.sequence.model import SequenceModel
from dementia_training.cohort import Cohort, Rows, read_cohort
from dementia_training.cohort.charts import Charts
from dementia_training.errors import CohortError, RecipeError, some_of
from dementia_training.evaluation import Predictions, evaluate
from dementia_training.evaluation.horizons import gives_horizon, in_years, is_other_horizon, value_at
from dementia_training.export.evidence import thresholds_of
from dementia_training.export.provenance import earlier_steps, step_of
from dementia_training.fitting.cross_validation import demographic_baseline
from dementia_training.fitting.splits import Design, design_for
from dementia_training.recipe import Recipe
from dementia_training.recipe.inputs import is_pattern
from dementia_training.recipe.spec import ValidationSpec
from dementia_training.report import Behaviour, Run
from dementia_training.runs.attach import attached, check_attachable
from dementia_training.runs.steps import Trained, table_path, write_run
from dementia_training.sequence.reading import checked, credited, read_omop_cohort
from dementia_training.sequence.served import run_served


def validate(
    model: Model, recipe: Recipe, data: str | Path | Charts, output: Path, *, attach: Path | None = None
) -> Trained:
    """Test the model on `data`, whose columns the recipe names, and write the report to `output`.

    The recipe's horizon is the model's own, or any that its curve reaches. With `attach`, that folder gets a
    new version of the model, which predicts the same and cites this validation.
    """
    if attach:
        check_attachable(model, recipe, attach)
    check_same_outcome(model.manifest, recipe)
    cohort, outputs, recipe = apply_model(model, recipe, data)
    folds = design_for(cohort, ValidationSpec(seed=recipe.validation.seed))
    baselines, notes = baseline_if_possible(cohort, recipe, folds)
    design = "The model was applied unchanged to everyone in the cohort who is eligible for it."
    if baselines:
        design += f" The baseline was fitted to this cohort, and tested by {folds.description}."
    predictions = predictions_from(model.manifest, outputs, recipe, cohort, cohort.rows)
    earlier = model.manifest.validation
    counts = cohort.count_people(cohort.rows), cohort.count_people(cohort.outcome == 1)
    if earlier.people == counts[0] and earlier.events in (None, counts[1]):
        notes.append(
            "This cohort is the size of the model's own. If it is the same, these figures flatter it."
        )
    run = run_of(model, cohort, recipe, predictions, design=design, baselines=baselines, notes=notes)
    if not attach:
        return write_run(run, None, output)
    if output.resolve() != attach.resolve():
        write_run(run, None, output)
    step = step_of("validate", recipe, cohort, data) | {"from_version": model.manifest.version}
    run, graph = attached(model, run, recipe, step)
    return write_run(run, graph, attach, [*earlier_steps(model.folder), step])


def answers_the_question(manifest: Manifest, recipe: Recipe) -> bool:
    """An outcome column with no stated horizon is taken to be the model's own."""
    return manifest.outcome.kind == recipe.outcome.kind and gives_horizon(
        manifest, recipe.outcome.horizon_years
    )


def check_same_outcome(manifest: Manifest, recipe: Recipe) -> None:
    """Raise `RecipeError` unless the recipe's outcome is what the model predicts."""
    if recipe.published:
        raise RecipeError(
            f"{recipe.id} holds published weights. --recipe must describe the cohort's columns."
        )
    if answers_the_question(manifest, recipe):
        return
    gives, remedy = (
        _in_words(manifest.outcome),
        "Make `kind` and `horizon_years` under `outcome` agree with the model.",
    )
    if manifest.curve_years and recipe.outcome.kind == "risk":
        gives += f", and its curve ends at {in_years(manifest.curve_years[-1])}"
        remedy = f"Set `horizon_years` under `outcome` to {manifest.curve_years[-1]:g} or less."
    elif manifest.outcome.horizon_years and manifest.outcome.kind == recipe.outcome.kind == "risk":
        gives += ", and has no curve from which to read another horizon"
    raise RecipeError(
        f"The recipe's outcome is {_in_words(recipe.outcome.for_manifest())}, but {manifest.id} predicts "
        f"{gives}. {remedy} To judge only how it ranks people over another horizon, use `compare`."
    )


def apply_model(model: Model, recipe: Recipe, data: str | Path | Charts) -> tuple[Cohort, Outputs, Recipe]:
    """Those who are eligible for the model, its outputs for them, and the recipe as the data amends it."""
    if isinstance(model, SequenceModel):
        if not recipe.omop or isinstance(data, Charts):
            raise RecipeError(f"{model.manifest.id} reads OMOP, so the recipe needs `omop`.")
        drawn, database = read_omop_cohort(checked(recipe, study=False), data, model)
        return *run_served(model, database, drawn), credited(recipe, database)
    if recipe.omop:
        raise RecipeError(f"{model.manifest.id} is for a table, so the recipe must not have `omop`.")
    cohort = read_cohort(recipe, table_path(data), model.manifest)
    return cohort, model.graph.run(cohort.values), recipe


def predictions_from(
    manifest: Manifest, outputs: Outputs, recipe: Recipe, cohort: Cohort, rows: Rows
) -> Predictions:
    """A finished model's outputs for these rows, at the recipe's horizon, paired with what happened."""
    interval = None if outputs.interval is None else outputs.interval[None, rows]
    value = value_at(manifest, outputs, recipe.outcome.horizon_years)
    return cohort.predictions(rows, value[None, rows], interval)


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
    manifest = replace(model.manifest, bands=_bands_to_test(model.manifest, recipe))
    outcome, horizon_years, seed = manifest.outcome, recipe.outcome.horizon_years, recipe.validation.seed
    if horizon_years and is_other_horizon(manifest, horizon_years):
        description = (
            f"The risk by {in_years(horizon_years)}, from the curve of a model of: {outcome.description}"
        )
        outcome = replace(outcome, description=description, horizon_years=horizon_years)
    return Run(
        id=manifest.id,
        title=manifest.title,
        outcome=outcome,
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
        cohort=cohort,
        behaviour=behaviour_of(model, cohort, horizon_years),
    )


def _bands_to_test(manifest: Manifest, recipe: Recipe) -> Bands | None:
    """The model's thresholds mean nothing at another horizon, even where the recipe repeats them."""
    if not is_other_horizon(manifest, recipe.outcome.horizon_years):
        return recipe.bands or manifest.bands
    return None if thresholds_of(recipe.bands) == thresholds_of(manifest.bands) else recipe.bands


def behaviour_of(model: Model, cohort: Cohort, horizon_years: float | None = None) -> Behaviour | None:
    """What the report needs to probe the model, by default at its own horizon; None for a sequence model."""
    if model.manifest.sequence:
        return None

    def contributions(values: Floats) -> Floats:
        return model.graph.run(values).contributions

    return Behaviour(
        inputs=cohort.inputs,
        values=cohort.values,
        weight=cohort.weights(cohort.rows).population,
        person=cohort.person,
        predict=lambda values: value_at(model.manifest, model.graph.run(values), horizon_years),
        # They add up to the risk at the model's own horizon only.
        contributions=None if is_other_horizon(model.manifest, horizon_years) else contributions,
    )


def reading_notes(manifest: Manifest, cohort: Cohort, recipe: Recipe) -> Iterator[str]:
    """What was assumed in matching the table to the model."""
    yield from cohort.notes
    own, checked_at = manifest.outcome.horizon_years, recipe.outcome.horizon_years
    if own and checked_at and is_other_horizon(manifest, checked_at):
        yield (
            f"Checked at {in_years(checked_at)}, on the model's curve. Its own risk at {in_years(own)} was "
            "not checked, and any bands that go with that risk were not applied."
        )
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
    return (
        f"a risk within {in_years(outcome.horizon_years)}" if outcome.horizon_years else "a yes-or-no state"
    )
