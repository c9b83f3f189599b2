"""Runs the outer folds, through joblib, and gathers predictions that nothing fitted had seen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import joblib
import numpy as np
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from dementia_risk.model.graph import Floats
from dementia_training.cohort import Cohort
from dementia_training.errors import CohortError
from dementia_training.evaluation import Predictions, auc
from dementia_training.evaluation.continuous import correlation
from dementia_training.evaluation.curves import LearningPoint
from dementia_training.export.heads import EstimateHead
from dementia_training.fitting.candidates import Candidate, candidates_for
from dementia_training.fitting.pipeline import Pipeline, fit_pipeline
from dementia_training.fitting.splits import Design, Split, thinned
from dementia_training.recipe import Recipe

LEARNING_CURVE_SHARES = (0.25, 0.5, 0.75, 1.0)
# Below this many cells over all folds, regressions finish sooner than worker processes would start.
_CELLS_WORTH_WORKERS = 1_000_000
_REGRESSIONS = {"logistic", "spline", "linear"}


class Validated(NamedTuple):
    predictions: Predictions
    # The description of the candidate that each outer fold chose.
    chosen: list[str]
    # Fitted on everyone, where asked for.
    final: Pipeline | None


class _Tested(NamedTuple):
    predicted: Floats
    interval: Floats | None
    chosen: str


def cross_validate(cohort: Cohort, recipe: Recipe, design: Design, *, fit_final: bool = False) -> Validated:
    candidates = candidates_for(recipe, len(cohort.outcome))
    splits = [(repeat, split) for repeat, own in enumerate(design.repeats) for split in own]
    seed = recipe.validation.seed
    tasks: list[tuple] = [(fit_pipeline, cohort, cohort.rows, recipe, candidates, seed)] * fit_final
    tasks += [
        (_test, cohort, split, recipe, candidates, seed + 1 + at) for at, (_, split) in enumerate(splits)
    ]
    is_quick = (
        cohort.values.size * len(tasks) < _CELLS_WORTH_WORKERS
        and not cohort.blocks
        and len(tasks) < 100
        and all(candidate.learner.name in _REGRESSIONS for candidate in candidates)
    )
    results = run_folds(tasks, f"Validating {recipe.title or recipe.id}", in_process=is_quick)
    final = results.pop(0) if fit_final else None

    predicted = np.full((len(design.repeats), len(cohort.outcome)), np.nan)
    interval = np.full((*predicted.shape, 2), np.nan) if cohort.kind == "continuous" else None
    for (repeat, split), tested in zip(splits, results, strict=True):
        predicted[repeat, split.test] = tested.predicted
        if interval is not None:
            interval[repeat, split.test] = tested.interval
    rows = design.tested
    predictions = cohort.predictions(
        rows, predicted[:, rows], None if interval is None else interval[:, rows]
    )
    return Validated(predictions, [tested.chosen for tested in results], final)


def run_folds(tasks: Sequence[tuple], label: str, *, in_process: bool = False) -> list[Any]:
    """Runs each (function, *arguments) on joblib's active back end, showing progress on a terminal."""
    parallel = joblib.Parallel(n_jobs=1 if in_process else None, return_as="generator")
    results = parallel(joblib.delayed(_on_one_thread)(*task) for task in tasks)
    console = Console(stderr=True)
    return list(
        track(results, label, len(tasks), console=console, transient=True, disable=not console.is_terminal)
    )


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    # Sums split across threads round differently, and the same seed must give the same model on any cores.
    with threadpool_limits(1):
        return function(*arguments)


def _test(cohort: Cohort, split: Split, recipe: Recipe, candidates: list[Candidate], seed: int) -> _Tested:
    pipeline = fit_pipeline(cohort, split.train, recipe, candidates, seed)
    score, head = pipeline.score(pipeline.view.of(cohort, split.test)), pipeline.head
    interval = head.interval(score) if isinstance(head, EstimateHead) else None
    return _Tested(head(score), interval, pipeline.candidate.description)


def demographic_baseline(cohort: Cohort, recipe: Recipe, design: Design) -> dict[str, Predictions]:
    """What age and sex alone achieve on the same folds; empty where the table has neither."""
    if not cohort.demographics:
        return {}
    rules, columns = zip(*cohort.demographics, strict=True)
    plain = replace(cohort, inputs=list(rules), values=np.column_stack(columns), blocks=())
    name = " and ".join("age" if rule.name.lower() == "age" else "sex" for rule in rules).capitalize()
    return {name: cross_validate(plain, recipe.plain(name), design).predictions}


def learning_curve(cohort: Cohort, recipe: Recipe, design: Design) -> list[LearningPoint]:
    points = []
    for share in LEARNING_CURVE_SHARES:
        splits = [
            Split(thinned(cohort, train, share, recipe.validation.seed), test)
            for train, test in design.repeats[0]
        ]
        try:
            tested = cross_validate(cohort, recipe, Design([splits], design.description)).predictions
        except CohortError:
            continue  # too few events at this size
        measure = auc if cohort.kind == "risk" else correlation
        people = np.mean([cohort.count_people(split.train) for split in splits])
        points.append(
            LearningPoint(round(people), measure(tested.observed, tested.predicted[0], tested.weight))
        )
    return points
