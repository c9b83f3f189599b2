"""What a recipe with `omop` may say, and the defaults that differ for it."""

from msgspec import structs

from dementia_training.errors import RecipeError
from dementia_training.export.evidence import with_bands
from dementia_training.recipe import Recipe
from dementia_training.sequence.database import Database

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


def checked(recipe: Recipe, *, study: bool) -> Recipe:
    spec = recipe.omop
    assert spec
    if spec.follows_paper and not study:
        raise RecipeError(
            "`protocol: paper` lets a model learn how cases were selected, so it runs only with --study. "
            "Remove it to export a model."
        )
    stray = [key for key in _FOR_TABLES if getattr(recipe, key)]
    stray += ["`column`, `time` or `status` under outcome"] * bool(recipe.outcome.columns)
    stray += ["a continuous outcome"] * (recipe.outcome.kind != "risk")
    stray += [f"validation by `{recipe.validation.method}`"] * (
        recipe.validation.method not in ("k-fold", "hold-out")
    )
    stray += ["`signs_of_impairment` under excludes"] * ("signs_of_impairment" in recipe.excludes)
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
    return with_bands(structs.replace(recipe, population=population, validation=validation))


def credited(recipe: Recipe, database: Database) -> Recipe:
    """Synthetic data is declared even where the recipe is silent."""
    simulated = recipe.data.simulated or database.is_synthetic
    return structs.replace(recipe, data=structs.replace(recipe.data, simulated=simulated))
