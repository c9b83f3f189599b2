"""Training from Python: what `dementia-risk train` runs."""

from pathlib import Path

from threadpoolctl import threadpool_limits

from dementia_training.cohort import read_cohort
from dementia_training.errors import RecipeError
from dementia_training.export.published import build_published
from dementia_training.recipe import Recipe
from dementia_training.report import Run
from dementia_training.runs.steps import Trained, table_path, write_run
from dementia_training.runs.train import train_on


def train(recipe: Recipe, data: str | Path | None, output: Path, *, study: bool = False) -> Trained:
    graph: bytes | None
    if recipe.published:
        if data or study:
            raise RecipeError(f"{recipe.id} holds published weights. To test it on data, use `validate`.")
        manifest, graph = build_published(recipe, recipe.published)
        run = Run.of_published(manifest)
    elif data is None:
        raise RecipeError(f"{recipe.id} is trained on data. Give its path with --data.")
    elif recipe.omop:
        from dementia_training.runs.train_on_omop import train_on_omop

        with threadpool_limits(1):
            run, graph = train_on_omop(recipe, data, study=study)
    else:
        with threadpool_limits(1):
            run, graph = train_on(read_cohort(recipe, table_path(data)), recipe, study=study)
    return write_run(run, graph, output)
