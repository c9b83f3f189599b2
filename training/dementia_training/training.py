"""Training from Python: what `dementia-risk train` runs."""

from pathlib import Path

from threadpoolctl import threadpool_limits

from dementia_training.cohort import read_cohort
from dementia_training.cohort.charts import Charts
from dementia_training.errors import RecipeError
from dementia_training.export.evidence import with_bands
from dementia_training.export.provenance import step_of
from dementia_training.export.published import build_published
from dementia_training.recipe import Recipe
from dementia_training.report import Run
from dementia_training.runs.composed_training import run_composed
from dementia_training.runs.sequence_training import SequenceTraining
from dementia_training.runs.steps import Trained, table_path, write_run
from dementia_training.runs.table_training import TableTraining
from dementia_training.runs.train import Training, run_training


def train(recipe: Recipe, data: str | Path | Charts | None, output: Path, *, study: bool = False) -> Trained:
    """Validate a recipe on its data, and write the model folder with its report to `output`.

    `data` is a table or `Charts`; for a recipe with `omop`, a folder of OMOP tables or a database's URL; and
    for published weights, None. A `study` skips the export gates and writes only the report. A refused
    export also writes only the report, and the result's `run.refusals` says why.
    """
    if recipe.composed:
        if study:
            raise RecipeError(f"{recipe.id} is composed from rates, and always writes a model. Drop --study.")
        with threadpool_limits(1):
            run, graph = run_composed(recipe, recipe.composed, table_path(data) if data else None)
        return write_run(run, graph, output, [step_of("train", recipe, run.cohort, data)])
    if recipe.published:
        if data or study:
            raise RecipeError(f"{recipe.id} holds published weights. To test it on data, use `validate`.")
        manifest, published_graph = build_published(recipe, recipe.published)
        steps = [step_of("train", recipe, None, None)]
        return write_run(Run.of_published(manifest), published_graph, output, steps)
    if data is None:
        raise RecipeError(f"{recipe.id} is trained on data. Give its path with --data.")
    # Sums split across threads round differently, and the same seed must give the same model on any cores.
    with threadpool_limits(1):
        run, graph = run_training(_read(with_bands(recipe), data, study), study=study)
    return write_run(run, graph, output, [step_of("train", recipe, run.cohort, data)])


def _read(recipe: Recipe, data: str | Path | Charts, study: bool) -> Training:
    if recipe.omop and not isinstance(data, Charts):
        return SequenceTraining.read(recipe, data, study=study)
    return TableTraining(read_cohort(recipe, table_path(data)), recipe)
