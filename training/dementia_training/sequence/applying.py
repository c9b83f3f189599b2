"""Runs a finished sequence model on a cohort, through the service's own code."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from dementia_risk.model.graph import Outputs
from dementia_risk.model.sequence.scoring import Read, SequenceModel
from dementia_risk.model.sequence.visits import Ints
from dementia_risk.records.populations import open_omop
from dementia_training.cohort import Cohort
from dementia_training.cohort.cohort import Step
from dementia_training.cohort.reading import check_follow_up
from dementia_training.errors import CohortError, RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.omop import OmopSpec
from dementia_training.sequence.cohort import SequenceCohort, draw_cohort
from dementia_training.sequence.database import Database, read_database
from dementia_training.sequence.recipes import checked, credited


def reads_of(model: SequenceModel, database: Database, drawn: SequenceCohort, rows: Ints) -> Iterator[Read]:
    """What the service would make of each row's whole record, later events and all."""
    records = database.records
    records = records.take(np.isin(records.person, drawn.person[rows]))
    records = records.take(records.person.argsort(kind="stable"))
    for person, as_of in zip(drawn.person[rows].tolist(), drawn.as_of[rows].tolist(), strict=True):
        own = records.take(slice(*records.person.searchsorted([person, person + 1])))
        yield model.read(own._replace(person=np.zeros_like(own.person)), as_of)


def apply_on_omop(model: SequenceModel, recipe: Recipe, data: str | Path) -> tuple[Cohort, Outputs, Recipe]:
    complete = checked(recipe, study=False)
    spec = _with_models_rules(model, complete)
    with open_omop(data) as source:
        database = read_database(source, spec)
    if absent := [domain for domain in spec.domains if domain not in database.domains]:
        raise CohortError(f"{model.manifest.id} reads {absent[0]}s, and the data has none. Export them too.")
    drawn = draw_cohort(database, complete, spec)
    cohort = drawn.cohort
    runs = {
        row: model.graph.run_history(cohort.values[row, None], read.history)[:4]
        for row, read in enumerate(reads_of(model, database, drawn, cohort.rows))
        if model.accepts(read)
    }
    if not runs:
        raise CohortError(f"{model.manifest.id} knows too few of this data's codes to score anyone.")
    cohort = cohort.subset(np.array(list(runs)))
    check_follow_up(cohort)
    refused = Step("Refused by the model, as for mostly unknown codes", cohort.count_people(cohort.rows))
    inputs = model.manifest.predictors
    cohort = replace(
        cohort,
        inputs=inputs,
        demographics=list(zip(inputs, cohort.values.T, strict=True)),
        flow=[*cohort.flow, refused],
    )
    return cohort, Outputs(*map(np.concatenate, zip(*runs.values(), strict=True))), credited(recipe, database)


def _with_models_rules(model: SequenceModel, recipe: Recipe) -> OmopSpec:
    """The recipe gives the outcome and the index date; the model, who is eligible and what is read."""
    assert recipe.omop
    rules, entry = model.rules, model.graph.codebook.markers.entry
    if recipe.omop.target != rules.target:
        raise RecipeError(f"{model.manifest.id} has `target: {rules.target}`. Give the recipe the same.")
    youngest, oldest = model.manifest.inputs[model.positions["age"]].supported or recipe.omop.ages
    spec = structs.replace(
        recipe.omop,
        ages=(int(np.ceil(youngest)), int(oldest)),
        domains=rules.domains,
        look_back_days=rules.look_back_days,
        fewest_visits=rules.fewest_visits,
        most_visits=rules.most_visits,
        variants=(),
    )
    return structs.replace(spec, selection="relevant", entry_concepts=entry) if entry else spec
