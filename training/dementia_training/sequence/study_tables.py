"""The paper's tables for a run: by domain, by minimum visits, by training size and by selection."""

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec.structs import asdict

from dementia_risk.clinical.disclosure import SMALLEST_GROUP
from dementia_training.errors import CohortError
from dementia_training.evaluation import Predictions
from dementia_training.evaluation.comparison import Resampled
from dementia_training.fitting.splits import Design, Split, design_for, thinned
from dementia_training.recipe import Recipe
from dementia_training.report import Table
from dementia_training.report.wording import percent, term, with_interval
from dementia_training.sequence.cohort import SequenceCohort, draw_cohort
from dementia_training.sequence.database import Database
from dementia_training.sequence.fitting import Validated, validate

FIGURES = ("auprc", "auc", "calibration_slope", "observed_expected")
# The paper's 2, 3 and 4, and two for records that are longer than its were.
MINIMUM_VISITS = (2, 3, 4, 8, 16)
TRAINING_SHARES = (0.25, 0.5, 0.75)
_COLUMNS = ("Model", "Prevalence", *(term(name).name for name in FIGURES))

Rows = list[list[str]]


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
    note = "All on the same folds. With no skill, the AUPRC equals the prevalence and the AUC is 0.5."
    return Table("By model and domain", _COLUMNS, _rows(validated.predictions, seed), note)


def by_minimum_visits(
    drawn: SequenceCohort, design: Design, validated: Validated, seed: int
) -> Iterator[Table]:
    tested, fewest, rows = design.tested, drawn.rules.fewest_visits, []
    any_model = next(iter(validated.predictions.values()))
    above = np.ones(len(tested), bool)
    for minimum in [fewest, *(each for each in MINIMUM_VISITS if each > fewest)]:
        kept = drawn.histories.lengths[tested] >= minimum
        # A few people who differ between two rows could be worked out from them.
        is_distinct = minimum == fewest or any_model.count_people(above & ~kept) >= SMALLEST_GROUP
        if is_distinct and min(any_model.count_outcomes(kept)) >= SMALLEST_GROUP:
            models = {name: _among(each, kept) for name, each in validated.predictions.items()}
            rows += _rows(models, seed, str(minimum), _sizes(_among(any_model, kept)))
            above = kept
    note = (
        "The same held-out predictions, among those with at least so many visits in the look-back. A minimum "
        f"that leaves out, or leaves, fewer than {SMALLEST_GROUP} people is not shown."
    )
    if rows:
        yield Table("By minimum visits", ("Visits", "People (cases)", *_COLUMNS), rows, note)


def _among(predictions: Predictions, rows: np.ndarray) -> Predictions:
    return Predictions(
        kind="risk",
        predicted=predictions.predicted[:, rows],
        observed=predictions.observed[rows],
        weight=predictions.weight[rows],
        population_weight=predictions.population_weight[rows],
        person=np.unique(predictions.person[rows], return_inverse=True)[1],
        case_control=predictions.case_control,
    )


def by_training_size(drawn: SequenceCohort, recipe: Recipe, design: Design, validated: Validated) -> Table:
    cohort, seed, rows, notes = drawn.cohort, recipe.validation.seed, [], []
    for share in (1, *reversed(TRAINING_SHARES)):
        splits = [Split(thinned(cohort, train, share, seed), test) for train, test in design.repeats[0]]
        people = f"{np.mean([cohort.count_people(split.train) for split in splits]):,.0f}"
        try:
            own = validated if share == 1 else validate(drawn, recipe, Design([splits], design.description))
            rows += _rows(own.predictions, seed, people)
        except CohortError as error:
            notes.append(f"With {people} people: {error}")
    note = " ".join(["Every model was trained anew on fewer people, and tested on the same people.", *notes])
    return Table("By training size", ("People trained on", *_COLUMNS), rows, note)


def by_variant(database: Database, recipe: Recipe) -> Table:
    assert recipe.omop
    rows, notes = [], []
    for variant, spec in zip(recipe.omop.variants, recipe.omop.varied(), strict=True):
        label = ", ".join(f"{key}: {value}" for key, value in asdict(variant).items() if value)
        try:
            drawn = draw_cohort(database, recipe, spec)
            models = validate(drawn, recipe, design_for(drawn.cohort, recipe.validation)).predictions
            rows += _rows(models, recipe.validation.seed, label, _sizes(next(iter(models.values()))))
        except CohortError as error:
            notes.append(f"With {label}: {error}")
    note = " ".join(["Each cohort was drawn anew, and every model trained and tested on it.", *notes])
    return Table("Other cohorts", ("Cohort", "People (cases)", *_COLUMNS), rows, note)
