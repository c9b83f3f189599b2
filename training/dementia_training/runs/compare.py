"""One run of `compare`: several recipes or finished models, on the same people and the same folds."""

import dataclasses
import functools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dementia_risk.model.catalog import open_model
from dementia_risk.model.model import Model
from dementia_training.cohort import Cohort, read_cohort
from dementia_training.cohort.charts import Charts
from dementia_training.cohort.cohort import Step
from dementia_training.cohort.drop_out import Covariates
from dementia_training.errors import CohortError, RecipeError
from dementia_training.evaluation.comparison import compare as rank
from dementia_training.export.folder import report_folder, staged
from dementia_training.fitting.cross_validation import cross_validate
from dementia_training.fitting.splits import design_for
from dementia_training.recipe import Recipe, read_recipe
from dementia_training.report.comparison import Comparison, write_comparison
from dementia_training.runs.validate import (
    answers_the_question,
    baseline_if_possible,
    predictions_from,
    reading_notes,
)

# More would leave no permutation p-value small enough to survive the correction.
MOST_ENTRIES = 50


class Entry(NamedTuple):
    """A recipe to train in each fold, or a finished `model` with the recipe that finds its inputs."""

    recipe: Recipe
    model: Model | None


def compare(
    sources: Sequence[str],
    data: Path | Charts,
    output: Path,
    *,
    study: Recipe | None = None,
    baseline: str | None = None,
    each_learner: bool = False,
) -> tuple[Comparison, Path]:
    """Each source is a recipe file, a model folder or a bundled id. `study` defaults to the first recipe."""
    opened = open_entries([*sources, *([baseline] if baseline else [])])
    study = study or next((each for each in opened.values() if isinstance(each, Recipe)), None)
    if study is None or study.published:
        raise RecipeError("Give --recipe, which names the cohort's outcome and columns.")
    names = _names(opened)
    entries = {names[source]: _entry(names[source], each, study) for source, each in opened.items()}
    if each_learner:
        entries = _by_learner(entries, names[baseline] if baseline else None)
    if len(entries) > MOST_ENTRIES:
        raise RecipeError(f"`compare` takes up to {MOST_ENTRIES} recipes and models. Name fewer.")

    cohorts = _on_common_rows(entries, data)
    first = next(iter(cohorts.values()))
    design = design_for(first, study.validation)
    predictions, notes_by_model = {}, {}
    for name, (recipe, model) in entries.items():
        cohort = cohorts[name]
        if model:
            outputs = model.graph.run(cohort.values)
            predictions[name] = predictions_from(model.manifest, outputs, recipe, cohort, design.tested)
            notes_by_model[name] = list(reading_notes(model.manifest, cohort, recipe))
        else:
            predictions[name] = cross_validate(cohort, recipe, design).predictions
    cautions = _each_once(notes_by_model, len(entries))
    if baseline:
        yardstick: str | None = names[baseline]
    else:
        demographic, notes = baseline_if_possible(first, study, design)
        predictions |= demographic
        cautions += notes
        yardstick = next(iter(demographic), None)
    if len(predictions) < 2:
        raise RecipeError("Name at least two recipes or models: the table gives no age-and-sex baseline.")

    finished = {name: entry.model for name, entry in entries.items() if entry.model}
    other_horizon = [
        name for name, model in finished.items() if not answers_the_question(model.manifest, study)
    ]
    comparison = Comparison(
        outcome=study.outcome.for_manifest(),
        data=study.data,
        design=design.description,
        flow=first.flow,
        people=first.count_people(design.tested),
        censoring_method=next(iter(predictions.values())).censoring_method,
        standings=rank(
            predictions, baseline=yardstick, seed=study.validation.seed, on_calibration=not other_horizon
        ),
        baseline=yardstick,
        finished=list(finished),
        other_horizon=other_horizon,
        cautions=cautions,
    )
    folder = report_folder(output)
    with staged(folder) as scratch:
        write_comparison(comparison, scratch)
    return comparison, folder


def _each_once(notes_by_model: dict[str, list[str]], entries: int) -> list[str]:
    """Each distinct note, after the names of the models that it is about, unless it is about every entry."""
    about: dict[str, list[str]] = {}
    for name, notes in notes_by_model.items():
        for note in dict.fromkeys(notes):
            about.setdefault(note, []).append(name)
    return [note if len(names) == entries else f"{', '.join(names)}: {note}" for note, names in about.items()]


def open_entries(sources: Sequence[str]) -> dict[str, Recipe | Model]:
    """Each source as a recipe, if it names a file, and otherwise as a finished model."""
    return {
        source: read_recipe(Path(source))
        if Path(source).suffix.lower() in (".yaml", ".yml") or Path(source).is_file()
        else open_model(source)
        for source in sources
    }


def _names(opened: dict[str, Recipe | Model]) -> dict[str, str]:
    """Each source's id; or, where two share one, the source as it was written."""
    ids = {
        source: (each if isinstance(each, Recipe) else each.manifest).id for source, each in opened.items()
    }
    uses = Counter(ids.values())
    return {source: name if uses[name] == 1 else source for source, name in ids.items()}


def _entry(name: str, source: Recipe | Model, study: Recipe) -> Entry:
    if isinstance(source, Model):
        if source.manifest.outcome.kind != study.outcome.kind:
            raise RecipeError(f"{name} and the recipe differ in the `kind` of outcome. Leave {name} out.")
        return Entry(study, source)
    if source.published or source.composed:
        holds = "published weights" if source.published else "population rates"
        raise RecipeError(f"{name} holds {holds}. Name its model folder or bundled id instead.")
    source = replace(source, outcome=replace(source.outcome, description=study.outcome.description))
    for key in ("outcome", "person", "weight", "prevalence"):
        if getattr(source, key) != getattr(study, key):
            raise RecipeError(
                f"The recipes of {name} and {study.id} differ in `{key}`, so their figures could not be "
                "compared. Make it the same in both."
            )
    return Entry(replace(source, validation=study.validation), None)


def _by_learner(entries: dict[str, Entry], baseline: str | None) -> dict[str, Entry]:
    """A recipe that lists several learners becomes one entry for each. The baseline stays whole."""
    split = {}
    for name, (recipe, model) in entries.items():
        if model or name == baseline or len(recipe.learners or ()) < 2:
            split[name] = entries[name]
            continue
        for learner in recipe.learners or ():
            written = re.sub(r"[{}']", "", str(learner))
            split[f"{name}: {written}"] = Entry(replace(recipe, learners=(learner,)), None)
    return split


def _on_common_rows(entries: dict[str, Entry], data: Path | Charts) -> dict[str, Cohort]:
    if isinstance(data, Charts):
        data = data.common_to(
            (each.recipe, each.model.manifest if each.model else None) for each in entries.values()
        )
    cohorts = {
        name: read_cohort(recipe, data, model.manifest if model else None)
        for name, (recipe, model) in entries.items()
    }
    table_rows = {name: np.asarray(cohort.table_rows) for name, cohort in cohorts.items()}
    common = functools.reduce(np.intersect1d, table_rows.values())
    if not len(common):
        raise CohortError("Nobody is eligible for all of these models at once. Compare fewer of them.")
    step = Step("Not eligible for another of the models", len(common))
    for name, cohort in cohorts.items():
        if len(common) < len(cohort.outcome):
            shared = cohort.subset(table_rows[name].searchsorted(common))
            cohorts[name] = dataclasses.replace(shared, flow=[*cohort.flow, step])
    first = next(iter(cohorts.values()))
    if np.ptp(first.outcome) == 0:
        raise CohortError("Among the people eligible for all of these models, outcomes do not differ.")
    return _under_common_weights(cohorts)


def _under_common_weights(cohorts: dict[str, Cohort]) -> dict[str, Cohort]:
    """Drop-out may depend on the inputs of any entry, so that all are judged against the same outcomes."""
    own = [cohort.drop_out_covariates for cohort in cohorts.values() if cohort.drop_out_covariates]
    if not own:
        return cohorts
    common = functools.reduce(Covariates.joined, own)
    return {name: dataclasses.replace(each, drop_out_covariates=common) for name, each in cohorts.items()}
