"""The paper's tables for a run: by domain, by minimum visits, by training size and by selection."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from msgspec.structs import asdict

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_training.errors import CohortError
from dementia_training.evaluation import Predictions
from dementia_training.evaluation.comparison import Resampled
from dementia_training.fitting.cross_validation import Validated, cross_validate
from dementia_training.fitting.splits import Design, design_for, with_less_training
from dementia_training.recipe import Recipe
from dementia_training.report import Table
from dementia_training.report.wording import percent, term, with_interval
from dementia_training.sequence.cohort import SequenceCohort, draw_cohort
from dementia_training.sequence.database import Database
from dementia_training.sequence.fitting import sequence_fitter

FIGURES = ("auprc", "auc", "calibration_slope", "observed_expected")
# The paper's 2, 3 and 4, and two for records that are longer than its were.
MINIMUM_VISITS = (2, 3, 4, 8, 16)
TRAINING_SHARES = (0.25, 0.5, 0.75)
_COLUMNS = ("Model", "Prevalence", *(term(name).name for name in FIGURES))

Rows = list[list[str]]


def _every_model(validated: Validated) -> dict[str, Predictions]:
    return validated.contenders | {"The simplest that is as good": validated.predictions}


def _validate(cohort: SequenceCohort, recipe: Recipe, design: Design) -> Validated:
    return cross_validate(cohort, recipe, design, sequence_fitter(cohort, recipe))


def _rows(models: Mapping[str, Predictions], seed: int, *group: str) -> Rows:
    rows = []
    for name, predictions in models.items():
        figures = Resampled(predictions, seed).figures
        prevalence = percent(float(np.average(predictions.observed, weights=predictions.weight)))
        rows.append([*group, name, prevalence, *(with_interval(each, figures.get(each)) for each in FIGURES)])
    return rows


def _sizes(predictions: Predictions) -> str:
    everyone = np.ones(len(predictions.observed), bool)
    return f"{predictions.count_people(everyone):,} ({predictions.count_outcomes(everyone)[0]:,})"


def by_model(validated: Validated, seed: int) -> Table:
    """Every model's figures on the same folds."""
    note = "All on the same folds. With no skill, the AUPRC equals the prevalence and the AUC is 0.5."
    return Table("By model and domain", _COLUMNS, _rows(_every_model(validated), seed), note)


def by_minimum_visits(
    cohort: SequenceCohort, design: Design, validated: Validated, seed: int
) -> Iterator[Table]:
    """The figures among those with more and more visits; no table if they are too few."""
    tested, fewest, rows = design.tested, cohort.rules.fewest_visits, []
    any_model = validated.predictions
    above = np.ones(len(tested), bool)
    for minimum in [fewest, *(each for each in MINIMUM_VISITS if each > fewest)]:
        kept = cohort.histories.lengths[tested] >= minimum
        # A few people who differ between two rows could be worked out from them.
        is_distinct = minimum == fewest or any_model.count_people(above & ~kept) >= SMALLEST_GROUP
        if is_distinct and min(any_model.count_outcomes(kept)) >= SMALLEST_GROUP:
            models = {name: _among(each, kept) for name, each in _every_model(validated).items()}
            rows += _rows(models, seed, str(minimum), _sizes(_among(any_model, kept)))
            above = kept
    note = (
        "The same held-out predictions, among those with at least so many visits in the look-back. A minimum "
        f"that leaves out, or leaves, fewer than {SMALLEST_GROUP} people is not shown."
    )
    if rows:
        yield Table("By minimum visits", ("Visits", "People (cases)", *_COLUMNS), rows, note)


def _among(predictions: Predictions, rows: np.ndarray) -> Predictions:
    return replace(
        predictions,
        predicted=predictions.predicted[:, rows],
        observed=predictions.observed[rows],
        weight=predictions.weight[rows],
        population_weight=predictions.population_weight[rows],
        person=np.unique(predictions.person[rows], return_inverse=True)[1],
        subgroups={},
    )


def by_training_size(cohort: SequenceCohort, recipe: Recipe, design: Design, validated: Validated) -> Table:
    """Every model's figures after training on fewer people. `validated` is the run on all of them."""
    seed, rows, notes = recipe.validation.seed, [], []
    for share in (1, *reversed(TRAINING_SHARES)):
        smaller, people = with_less_training(cohort, design, share, seed)
        try:
            own = validated if share == 1 else _validate(cohort, recipe, smaller)
            rows += _rows(_every_model(own), seed, f"{people:,}")
        except CohortError as error:
            notes.append(f"With {people:,} people: {error}")
    note = " ".join(["Every model was trained anew on fewer people, and tested on the same people.", *notes])
    return Table("By training size", ("People trained on", *_COLUMNS), rows, note)


def by_variant(database: Database, recipe: Recipe) -> Table:
    """Every model's figures on each cohort of the recipe's `variants`."""
    assert recipe.omop
    rows, notes = [], []
    for variant, spec in zip(recipe.omop.variants, recipe.omop.varied(), strict=True):
        label = ", ".join(f"{key}: {value}" for key, value in asdict(variant).items() if value)
        try:
            cohort = draw_cohort(database, recipe, spec)
            validated = _validate(cohort, recipe, design_for(cohort, recipe.validation))
            rows += _rows(
                _every_model(validated), recipe.validation.seed, label, _sizes(validated.predictions)
            )
        except CohortError as error:
            notes.append(f"With {label}: {error}")
    note = " ".join(["Each cohort was drawn anew, and every model trained and tested on it.", *notes])
    return Table("Other cohorts", ("Cohort", "People (cases)", *_COLUMNS), rows, note)
