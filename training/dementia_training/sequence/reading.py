"""From a recipe with `omop` and a database to a cohort: what such a recipe may say, and its defaults."""

from pathlib import Path

import numpy as np
from msgspec import structs

from dementia_risk.model.sequence.model import SequenceModel
from dementia_risk.records.populations import open_omop
from dementia_training.errors import CohortError, RecipeError
from dementia_training.recipe import Recipe
from dementia_training.recipe.omop import OmopSpec
from dementia_training.sequence.cohort import SequenceCohort, draw_cohort
from dementia_training.sequence.database import Database, read_database

_FOR_TABLES = (
    "inputs",
    "modalities",
    "where",
    "probes",
    "person",
    "weight",
    "prevalence",
    "select",
    "resample",
    "subgroups",
    "age_rates",
)


def read_omop_cohort(
    recipe: Recipe, data: str | Path, model: SequenceModel | None = None
) -> tuple[SequenceCohort, Database]:
    """The cohort of a `checked` recipe, and its database. A `model` sets who is eligible and what is read."""
    spec = _with_models_rules(model, recipe) if model else recipe.omop
    assert spec
    with open_omop(data) as source:
        database = read_database(source, spec)
    if model and (absent := [domain for domain in spec.domains if domain not in database.domains]):
        raise CohortError(f"{model.manifest.id} reads {absent[0]}s, and the data has none. Export them too.")
    return draw_cohort(database, recipe, spec), database


def checked(recipe: Recipe, *, study: bool) -> Recipe:
    """The recipe with the defaults for `omop`. Raises `RecipeError` for keys that only suit a table."""
    spec = recipe.omop
    assert spec
    if spec.follows_paper and not study:
        raise RecipeError(
            "`protocol: paper` lets a model learn how cases were selected, so it runs only with --study. "
            "Remove it to export a model."
        )
    stray = [key for key in _FOR_TABLES if getattr(recipe, key)]
    if recipe.outcome.columns:
        stray.append("`column`, `time` or `status` under outcome")
    if recipe.outcome.kind != "risk":
        stray.append("a continuous outcome")
    if recipe.validation.method not in ("k-fold", "hold-out"):
        stray.append(f"validation by `{recipe.validation.method}`")
    if "signs_of_impairment" in recipe.excludes:
        stray.append("`signs_of_impairment` under excludes")
    if stray:
        raise RecipeError(f"A recipe with `omop` does not take {', '.join(stray)}. See docs/sequences.md.")
    if (spec.target == "horizon") != bool(recipe.outcome.horizon_years):
        raise RecipeError(
            "Give either `horizon_years` under `outcome`, or `target: next_visit` under `omop`."
        )
    population = recipe.population
    if population.excludes is None:
        population = structs.replace(population, excludes=("dementia",))
    # A network takes too long to train for the usual five repeats.
    validation = structs.replace(recipe.validation, repeats=recipe.validation.repeats or 1)
    return structs.replace(recipe, population=population, validation=validation)


def credited(recipe: Recipe, database: Database) -> Recipe:
    """Synthetic data is declared even where the recipe is silent."""
    simulated = recipe.data.simulated or database.is_synthetic
    return structs.replace(recipe, data=structs.replace(recipe.data, simulated=simulated))


def _with_models_rules(model: SequenceModel, recipe: Recipe) -> OmopSpec:
    """The recipe gives the outcome and the index date; the model, who is eligible and what is read."""
    assert recipe.omop
    rules, entry = model.checks.visit_rules, model.graph.codebook.markers.entry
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
