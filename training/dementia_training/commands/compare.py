"""`dementia-risk compare`"""

from collections.abc import Sequence
from pathlib import Path

import click

from dementia_training.cohort.exclusions import describe_flow
from dementia_training.commands.cohort_data import (
    ChartOptions,
    at_horizon,
    chart_options,
    cohort_data,
    recipe_of_model,
)
from dementia_training.commands.options import (
    RECIPE_FILE,
    horizon_option,
    jobs_option,
    output_option,
    source_option,
)
from dementia_training.commands.printing import echo_ranking
from dementia_training.recipe import Recipe, read_recipe
from dementia_training.runs import compare as comparing
from dementia_training.runs.compare_modalities import compare_modalities, has_grid
from dementia_training.runs.steps import table_path


@click.command()
@click.argument("entries", nargs=-1, required=True)
@source_option(required=True)
@chart_options
@horizon_option
@click.option(
    "--recipe", type=RECIPE_FILE, help="Names the outcome, columns and folds.  [default: the first recipe]"
)
@click.option("--baseline", help="The clinical recipe or model to beat.  [default: age and sex]")
@click.option("--each-learner", is_flag=True, help="Enter each of a recipe's listed learners on its own.")
@output_option
@jobs_option
def compare(
    entries: tuple[str, ...],
    data: str,
    charts: ChartOptions,
    horizon_years: float | None,
    recipe: Path | None,
    baseline: str | None,
    each_learner: bool,
    output: Path,
) -> None:
    """Rank ENTRIES on the same people and folds. Each is a recipe file, a model folder or a bundled id.

    One recipe with `stages` or several `modalities` is compared with itself, in each of their combinations.
    """
    named = [*entries, baseline] if baseline else entries
    study = read_recipe(recipe) if recipe else _study_of(named, data, horizon_years)
    source, study = cohort_data(data, charts, at_horizon(study, horizon_years))
    is_alone = len(entries) == 1 and not (recipe or baseline or each_learner) and Path(entries[0]).is_file()
    if is_alone and has_grid(study):
        grid, folder = compare_modalities(study, table_path(source), output)
        tables = [*grid.tables(in_diagnosis=False), *grid.tables(in_diagnosis=True)]
        verdict = grid.verdict
    else:
        comparison, folder = comparing.compare(
            entries, table_path(source), output, study=study, baseline=baseline, each_learner=each_learner
        )
        click.echo(describe_flow(list(comparison.flow)))
        tables, verdict = [comparison.ranking], comparison.verdict
    echo_ranking(tables, verdict, folder)


def _study_of(entries: Sequence[str], data: str, horizon_years: float | None) -> Recipe:
    """The first recipe among the entries, or else the first model's own outcome."""
    opened = list(comparing.open_entries(entries).values())
    recipes = [each for each in opened if isinstance(each, Recipe)]
    models = [each for each in opened if not isinstance(each, Recipe)]
    if recipes and horizon_years:
        raise click.UsageError("--horizon-years is for finished models. A recipe states its own horizon.")
    return recipes[0] if recipes else recipe_of_model(models[0].manifest, data)
