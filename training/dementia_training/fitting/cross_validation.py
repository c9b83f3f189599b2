"""The one validation loop: it runs the folds and gathers predictions that nothing fitted had seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import joblib
import numpy as np
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from dementia_training.cohort import Cohort, Rows
from dementia_training.errors import CohortError
from dementia_training.evaluation import Predictions, auc
from dementia_training.evaluation.continuous import correlation
from dementia_training.evaluation.curves import LearningPoint
from dementia_training.export.heads import Predicted
from dementia_training.fitting.candidates import candidates_for, fits_hazards
from dementia_training.fitting.hazards_pipeline import fit_hazards_pipeline
from dementia_training.fitting.pipeline import fit_pipeline
from dementia_training.fitting.splits import Design, Split, with_less_training
from dementia_training.recipe import Recipe

LEARNING_CURVE_SHARES = (0.25, 0.5, 0.75, 1.0)
# Below this many cells over all folds, regressions finish sooner than worker processes would start.
_CELLS_WORTH_WORKERS = 1_000_000
_REGRESSIONS = {"hazards", "logistic", "spline", "linear"}


class Fitted(Protocol):
    """What the loop asks of a model that was fitted on some rows. A `Pipeline` is one."""

    @property
    def method(self) -> str: ...

    @property
    def contenders(self) -> Mapping[str, "Fitted"]: ...

    def answer(self, cohort: Cohort, rows: Rows) -> Predicted: ...


class Fitter(NamedTuple):
    """How a kind of model is fitted."""

    # Takes `rows` and `seed` as keywords, and learns from those rows alone.
    fit: Callable[..., Fitted]
    # Whether folds take turns in this process, and are not shared among workers.
    in_process: bool = False


class Validated(NamedTuple):
    # From each fold's own choice of method.
    predictions: Predictions
    chosen: list[str]
    # By method, for the contenders that every fold could fit.
    contenders: dict[str, Predictions]
    # What the fitter gave for everyone, where that was asked for.
    final: Any


class _Tested(NamedTuple):
    method: str
    predicted: Predicted
    contenders: dict[str, Predicted]


def cross_validate(
    cohort: Cohort, recipe: Recipe, design: Design, fitter: Fitter | None = None, *, fit_final: bool = False
) -> Validated:
    """Fit on the training rows of each split in `design`, and predict its test rows.

    `fitter` defaults to the recipe's learners on the cohort's table. With `fit_final`, one more model is
    fitted on everyone.
    """
    fit, in_process = fitter or table_fitter(cohort, recipe, design)
    seed = recipe.validation.seed
    tasks: list[Callable[[], Any]] = [
        partial(_test, fit, cohort, split, seed + number) for number, split in enumerate(design.splits, 1)
    ]
    if fit_final:
        tasks.insert(0, partial(fit, rows=cohort.rows, seed=seed))  # the longest task starts first
    results = _run_tasks(tasks, f"Validating {recipe.title or recipe.id}", in_process)
    final = results.pop(0) if fit_final else None
    contenders = {
        method: _gathered(cohort, design, [tested.contenders[method] for tested in results])
        for method in results[0].contenders
        if all(method in tested.contenders for tested in results)
    }
    predictions = _gathered(cohort, design, [tested.predicted for tested in results])
    return Validated(predictions, [tested.method for tested in results], contenders, final)


def table_fitter(cohort: Cohort, recipe: Recipe, design: Design) -> Fitter:
    """Fits the recipe's learners to the cohort's table, and to any genotypes."""
    candidates = candidates_for(recipe, len(cohort.outcome))
    folds = len(design.splits)
    is_quick = (
        cohort.values.size * folds < _CELLS_WORTH_WORKERS
        and not cohort.blocks
        and folds < 100
        and all(candidate.learner.name in _REGRESSIONS for candidate in candidates)
    )
    fit = fit_hazards_pipeline if fits_hazards(recipe) else fit_pipeline
    return Fitter(partial(fit, cohort, recipe=recipe, candidates=candidates), in_process=is_quick)


def _test(fit: Callable[..., Fitted], cohort: Cohort, split: Split, seed: int) -> _Tested:
    fitted = fit(rows=split.train, seed=seed)
    contenders = {method: each.answer(cohort, split.test) for method, each in fitted.contenders.items()}
    predicted = contenders.get(fitted.method) or fitted.answer(cohort, split.test)
    return _Tested(fitted.method, predicted, contenders)


def _gathered(cohort: Cohort, design: Design, by_split: list[Predicted]) -> Predictions:
    """Arrange the splits' values, and any intervals, as [repeats, tested rows, ...]."""
    arranged = {}
    for name in ("value", "interval"):
        parts = [getattr(predicted, name) for predicted in by_split]
        if parts[0] is not None:
            whole = np.empty((len(design.repeats), len(cohort.outcome), *parts[0].shape[1:]))
            remaining = iter(parts)
            for repeat, splits in enumerate(design.repeats):
                for split in splits:
                    whole[repeat, split.test] = next(remaining)
            arranged[name] = whole[:, design.tested]
    return cohort.predictions(design.tested, arranged["value"], arranged.get("interval"))


def _run_tasks(tasks: Sequence[Callable[[], Any]], label: str, in_process: bool) -> list[Any]:
    """Run each task on joblib's active back end, showing progress on a terminal."""
    parallel = joblib.Parallel(n_jobs=1 if in_process else None, return_as="generator")
    results = parallel(joblib.delayed(_on_one_thread)(task) for task in tasks)
    console = Console(stderr=True)
    return list(
        track(results, label, len(tasks), console=console, transient=True, disable=not console.is_terminal)
    )


def _on_one_thread(task: Callable[[], Any]) -> Any:
    # Sums split across threads round differently, and the same seed must give the same model on any cores.
    with threadpool_limits(1):
        return task()


def demographic_baseline(cohort: Cohort, recipe: Recipe, design: Design) -> dict[str, Predictions]:
    """What age and sex alone achieve on the same folds; empty where the table has neither."""
    if not cohort.demographics:
        return {}
    rules, columns = zip(*cohort.demographics, strict=True)
    plain = replace(cohort, inputs=list(rules), values=np.column_stack(columns), blocks=())
    name = " and ".join("age" if rule.name.lower() == "age" else "sex" for rule in rules).capitalize()
    return {name: cross_validate(plain, recipe.plain(name), design).predictions}


def learning_curve(cohort: Cohort, recipe: Recipe, design: Design) -> list[LearningPoint]:
    """The main figure after training on fewer people, at each size that has events enough."""
    measure = auc if cohort.kind == "risk" else correlation
    points = []
    for share in LEARNING_CURVE_SHARES:
        smaller, people = with_less_training(cohort, design, share, recipe.validation.seed)
        try:
            tested = cross_validate(cohort, recipe, smaller).predictions
        except CohortError:
            continue
        points.append(LearningPoint(people, measure(tested.observed, tested.predicted[0], tested.weight)))
    return points
