"""`validate` for predictions that another tool has already made, held in a column of the cohort's table."""

from pathlib import Path

from msgspec.structs import replace

from dementia_training.cohort import read_cohort
from dementia_training.cohort.charts import Charts
from dementia_training.errors import CohortError, RecipeError
from dementia_training.evaluation import evaluate
from dementia_training.export.evidence import thresholds_of, with_bands
from dementia_training.fitting.splits import design_for
from dementia_training.recipe import Recipe
from dementia_training.recipe.inputs import InputSpec
from dementia_training.recipe.spec import ValidationSpec
from dementia_training.report import Run
from dementia_training.runs.steps import Trained, table_path, write_run
from dementia_training.runs.validate import baseline_if_possible

PREDICTION = "prediction"


def validate_column(column: str, recipe: Recipe, data: str | Path | Charts, output: Path) -> Trained:
    """Test the predictions in `column` against the recipe's outcome, and write the report to `output`.

    Risks run from 0 to 1. Rows without a prediction are left out, and counted.
    """
    if recipe.published or recipe.omop:
        raise RecipeError("--column needs a table, and a --recipe that describes its outcome's columns.")
    if column.casefold() in map(str.casefold, recipe.outcome.columns):
        raise RecipeError(f"--column: {column} holds the outcome. Name the column of predictions.")
    own = InputSpec(column=column, type="number", label=f"Prediction ({column})", optional=False)
    cohort = read_cohort(replace(recipe, inputs={**recipe.inputs, PREDICTION: own}), table_path(data))
    predicted = cohort.values[:, [rule.name for rule in cohort.inputs].index(PREDICTION)]
    if cohort.kind == "risk" and not 0 <= predicted.min() <= predicted.max() <= 1:
        raise CohortError(
            f"--column: {column} must hold probabilities from 0 to 1, and has values outside that range. "
            "Divide percentages by 100, and turn points or log-odds into risks."
        )
    seed = recipe.validation.seed
    folds = design_for(cohort, ValidationSpec(seed=seed))
    baselines, notes = baseline_if_possible(cohort, recipe, folds)
    predictions = cohort.predictions(cohort.rows, predicted[None, :])
    run = Run(
        id=column,
        title=recipe.title or f"Predictions in the column {column}",
        outcome=replace(recipe.outcome.for_manifest(), interval_coverage=None),
        population=recipe.population.description,
        data=recipe.data,
        design=f"The predictions in {column} were made elsewhere, and taken to be of this outcome.",
        seed=seed,
        cautions=[*cohort.notes, *notes],
        predictions=predictions,
        evaluation=evaluate(predictions, thresholds=thresholds_of(with_bands(recipe).bands), seed=seed),
        baselines=baselines,
        flow=cohort.flow,
        cohort=cohort,
        from_column=True,
    )
    return write_run(run, None, output)
